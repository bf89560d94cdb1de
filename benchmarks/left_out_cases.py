"""Real changes with the history before each, read once and kept, so that tuning needs no checkout."""

import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import find_repository, git
from memorix.codegraph.files import Skipped, as_source, skip_reason
from memorix.repo.git import read_objects
from memorix.workset.also.history import DEPTH, Landed, Past, Touch, kind_of, landed, past_change
from memorix.workset.review.differences import Difference

# With the commit that it is read at, and the generated files whose names don't show it (model-labelled).
TUNING = {
    "pytest-dev/pytest": ("df87db7b0", ""),
    "pypa/pip": ("6d3092057", ""),
    "pallets/flask": ("2ac89889", ""),
    "psf/black": ("8947c48e", r"black\.schema\.json$"),
    "django/django": ("f05cc5e3d2", ""),
    "colinhacks/zod": ("e516c3baf", ""),
    "sveltejs/svelte": ("15720b16a5", r"svelte/types/index\.d\.ts$|/\.generated/|/(?:errors|warnings)\.js$"),
    "fastify/fastify": ("83e69762a", r"lib/(?:config-?[Vv]alidator|error-serializer)\.js$"),
    "cli/cli": ("44ee17760", r"_mock\.go$"),
    "tokio-rs/axum": ("3d78036d", ""),
    "astral-sh/ruff": ("fca5c7cf2c", r"\.schema\.json$|ty/docs/(?:rules|cli|configuration|environment)\.md$"),
    "rack/rack": ("8bf4eb07", ""),
    "aio-libs/aiohttp": ("495e77836", ""),
    "pylint-dev/pylint": ("3a99b2d72", ""),
    "withastro/starlight": ("3999be7cc", ""),
    "prettier/prettier": ("4f84a93420", ""),
    "rust-lang/rust-clippy": ("e57f468d8f", r"declared_lints\.rs$|lint_configuration\.md$"),
    "sharkdp/fd": ("ee20f42", ""),
}
HELD_BACK = {
    "urllib3/urllib3": ("6a8536b6", ""),
    "python-attrs/attrs": ("c1dc5dcb", ""),
    "sphinx-doc/sphinx": ("e44a40eb2f", ""),
    "pallets/click": ("2c8cd3ac", ""),
    "changesets/changesets": ("5322174b", ""),
    "golangci/golangci-lint": ("6fb5dee38", r"\.jsonschema\.json$"),
    "sidekiq/sidekiq": ("1bb4aa06", ""),
    "google/gson": ("9835b6f90", ""),
    "tj/commander.js": ("ba6d13dd", ""),
}
_WIDEST = 12  # files of a case
_SEARCHED = 600  # changes, for the cases
# The cases are labelled apart from the product, so that what it fails to recognise counts as a miss.
_LABELS = {
    "generated": r"\.lock$|-lock\.(?:json|yaml)$|go\.sum$|\.(?:snap|stderr|fixed|golden)$|\.pb\.go$",
    "test": r"(?:^|/)(?:tests?|testing|__tests__|spec|fixtures|mdtest|__e2e__)/"
    r"|[._](?:test|spec)\.\w+$|/tests?\.rs$",
    "changelog": r"(?i)(?:^|/)(?:\.?change(?:s|log|set)\w*(?:\.d)?|news|releases|whatsnew)"
    r"(?:/|\.(?:md|rst)$)",
}


class Sample(NamedTuple):
    """One repository. A case is the place of a change in `history`, and what it does to each file."""

    history: list[Landed]
    files: set[str]  # after the newest change
    cases: list[tuple[int, list[Touch]]]


class Case(NamedTuple):
    id: str
    touches: list[Touch]
    labels: dict[str, str]  # by path, for those that may be left out
    past: Past
    files: set[str]  # before it; the set is changed for the next case


def cases_of(repo: str, repos: Path, work: Path, count: int) -> Iterator[Case]:
    revision, generated = {**TUNING, **HELD_BACK}[repo]
    kept = work / f"{repo.replace('/', '__')}-{count}.pickle"
    if not kept.exists():
        work.mkdir(parents=True, exist_ok=True)
        if not (clone := kept.with_suffix("")).exists():  # we don't read a bare repository
            git(
                work,
                "clone",
                "-q",
                "--shared",
                "--no-checkout",
                str(find_repository(repos, repo)),
                clone.name,
            )
        kept.write_bytes(pickle.dumps(_sample(clone, revision, count)))
    history, files, cases = pickle.loads(kept.read_bytes())
    changes, undone = [past_change(one, files) for one in history], 0
    patterns = {**_LABELS, "generated": "|".join(filter(None, (_LABELS["generated"], generated)))}
    for at, touches in cases:
        for one in history[undone : (undone := at + 1)]:
            files.difference_update(one.added)
            files.update(one.deleted)
        labels = {
            one.path: label
            for one in touches
            if one.status != "deleted"
            if (label := next((name for name, form in patterns.items() if re.search(form, one.path)), ""))
        }
        yield Case(history[at].id, touches, labels, Past(changes[at + 1 : at + 1 + DEPTH]), files)


def _sample(source: Path, revision: str, count: int) -> Sample:
    """The newest changes that edit source code, but for releases and bumps."""
    history = list(landed(source, f"-{DEPTH + _SEARCHED}", revision, "--"))
    files = set(git(source, "ls-tree", "-rz", "--name-only", revision).split("\0"))
    cases: list[tuple[int, list[Touch]]] = []
    for at, one in enumerate(history[:_SEARCHED]):
        paths = one.added + one.edited + one.deleted
        is_routine = re.search(r"(?i)^(?:merge|\[?ci\]? )|\b(?:bump|release|version packages)\b", one.subject)
        has_source = any(kind_of(path, files) == "source" for path in paths)
        if has_source and not is_routine and len(paths) <= _WIDEST and len(cases) < count:
            cases.append((at, list(_touches(source, one, files))))
    return Sample(history, files, cases)


def _touches(source: Path, one: Landed, files: set[str]) -> Iterator[Touch]:
    for status in ("added", "edited", "deleted"):
        for path in getattr(one, status):
            if kind_of(path, files) not in ("source", "other", "changelog") or skip_reason(path):
                yield Touch(path, status)
                continue
            sides = read_objects(source, [f"{one.id}^:{path}", f"{one.id}:{path}"])
            try:
                old, new = (side and as_source(side, path) for side in sides)
            except Skipped:
                old = new = b""
            yield Difference(path, old, new).touch
