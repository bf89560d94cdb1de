"""The project's latest changes, each as it reached the branch: a merged pull request is one change."""

import json
import logging
import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from memorix.codegraph.files import skip_reason
from memorix.codegraph.roles import role_of
from memorix.codegraph.snapshot import digest
from memorix.repo.git import GitError, fields, git

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

Kind = Literal["changelog", "test", "snapshot", "generated", "source", "other"]
Aim = Literal["fix", "feature", "upkeep", ""]

DEPTH = 1000
_WIDEST = 40  # files; more make a sweep, which shows no habit
_FORMAT = 3
_LOG = (
    r"change(?:s|logs?|sets?)|news(?:fragments)?|history|release[-_]?notes|releases|whats[-_]?new|unreleased"
)
_CHANGELOG = re.compile(
    rf"(?i)(?:^|/)(?:(?:\w+[-_])?(?:{_LOG})(?:[-_.][\w.-]+)?\.(?:md|mdx|markdown|rst|txt|adoc|rdoc|org)$"
    rf"|(?-i:CHANGES|CHANGELOG|ChangeLog|NEWS|HISTORY)$|\.?(?:upcoming_)?(?:{_LOG})(?:\.d|_unreleased)?/)"
)
SNAPSHOT_ENDINGS = (".snap", ".ambr", ".golden", ".stderr", ".stdout", ".fixed", ".expected")
_SNAPSHOTS = re.compile(r"(?:^|/)(?:_*snapshots?_*|golden|baselines)/")
_TEST_DATA = re.compile(r"(?:^|/)(?:(?!latest)\w*tests?|_*fixtures_*)/")
_UPKEEP = re.compile(
    r"(?i)^(?:chore|docs?|ci|build|style|refactor|tests?|perf|revert|release|bump|maint|mnt|cln|typ\w*)\b"
    r"|\b(?:typos?|lint\w*|clippy|mypy|docstrings?|comments?|refactor\w*|clean ?up|pre-commit|unused)\b"
)
_FIX = re.compile(r"(?i)\b(?:(?:bug|hot)?fix\w*|bugs?|crash\w*|regression|avoid|prevent|handle|correct\w*)\b")
_FEATURE = re.compile(r"(?i)\b(?:feat\w*|add\w*|support\w*|implement\w*|allow\w*|introduc\w+|enh)\b")


class Touch(NamedTuple):
    """What the change in hand does to one file. The counts are of tokens of code."""

    path: str
    status: str = "edited"  # or added, deleted, or reworded: in comments and layout only
    gained: int = 0
    lost: int = 0
    branches: int = 0  # among those gained
    bodies: int = 0  # the functions and constants that it edits
    has_test: bool = False  # of those that stand among the code, as in Rust
    may_lock: bool = True  # it may name a dependency
    says_upkeep: bool = False  # as a changelog entry, it tells of work that changes no behaviour


class Landed(NamedTuple):
    id: str
    subject: str
    added: list[str]
    edited: list[str]
    deleted: list[str]


class PastChange(NamedTuple):
    id: str
    aim: Aim
    kinds: dict[str, Kind]  # by path, of what it added or edited; nothing for a sweep
    added: list[str]


class Past:
    """Newest first."""

    def __init__(self, changes: list[PastChange]) -> None:
        self.changes = changes

    @cached_property
    def by_path(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, change in enumerate(self.changes):
            for path in change.kinds:
                found.setdefault(path, []).append(at)
        return found


KindOf = Callable[[str], Kind]
_Why = Callable[[str], str | None]


def kinds_in(checkout: "Checkout") -> KindOf:
    """`kind_of`, with the project's own word on what is vendored or generated."""
    return partial(kind_of, files=checkout.files, why=checkout.why_left_out)


def kind_of(path: str, files: Container[str], why: _Why = skip_reason) -> Kind:
    role = role_of(path, files)
    if (path.endswith(SNAPSHOT_ENDINGS) or _SNAPSHOTS.search(path)) and role != "source":
        return "snapshot"
    if role in ("test", "test data") or (role != "source" and _TEST_DATA.search(path)):
        return "test"
    if (skipped := why(path)) == "generated":
        return "generated"
    if role == "source" and skipped != "vendored":
        return "source"
    return (
        "changelog"
        if role != "example" and _CHANGELOG.search(path) and not path.startswith(".github/w")
        else "other"
    )


def folder_of(path: str) -> str:
    """With its slash; empty for the root."""
    return path[: path.rfind("/") + 1]


def landed(root: Path, *asked: str, feed: bytes | None = None) -> Iterator[Landed]:
    """What `git log` finds for these arguments, each against its first parent."""
    options = ("-z", "-m", "--first-parent", "--no-renames", "--name-status", "--format=%x00%H%x00%s%x00%b")
    # A root, or a shallow clone's boundary, would seem to add every file.
    parts = fields(git(root, "-c", "log.showRoot=false", "log", *options, *asked, feed=feed, timeout=20))
    at = 0
    while at + 4 <= len(parts):
        commit, subject, body = parts[at + 1 : at + 4]
        one = Landed(
            commit, (subject.startswith("Merge ") and body.partition("\n")[0]) or subject, [], [], []
        )
        at += 4
        while at + 1 < len(parts) and (status := parts[at].strip()):
            {"A": one.added, "D": one.deleted}.get(status, one.edited).append(parts[at + 1])
            at += 2
        yield one


def past_change(one: Landed, files: Container[str], why: _Why = skip_reason) -> PastChange:
    """It keeps none of the message's words."""
    aims: dict[Aim, re.Pattern[str]] = {"upkeep": _UPKEEP, "fix": _FIX, "feature": _FEATURE}
    aim: Aim = next((aim for aim, words in aims.items() if words.search(one.subject)), "")
    if len(paths := one.added + one.edited) + len(one.deleted) > _WIDEST:
        return PastChange(one.id, aim, {}, [])
    return PastChange(one.id, aim, {path: kind_of(path, files, why) for path in paths}, one.added)


def read_past(checkout: "Checkout") -> Past:
    """One entry of the cache serves a worktree, and only new commits are read when HEAD moves."""
    if Past not in checkout.memo:
        selected_by = digest(checkout.settings.exclude_patterns, checkout.files.get(".gitattributes"))
        revision, key = checkout.snapshot.revision, f"past {_FORMAT} {selected_by} {checkout.root}"
        changes = [PastChange(*row) for row in json.loads(checkout.cache.get(key) or "[]")]
        if not revision:
            changes = []
        elif not changes or changes[0].id != revision or (checkout.root / ".git/shallow").exists():
            # The oldest may have been a shallow clone's boundary.
            changes = _caught_up(checkout, revision, {one.id: one for one in changes[:-1]})
            checkout.cache.put(key, json.dumps(changes))
        checkout.memo[Past] = Past(changes)
    past: Past = checkout.memo[Past]
    return past


def _caught_up(checkout: "Checkout", revision: str, known: dict[str, PastChange]) -> list[PastChange]:
    try:
        ids = git(checkout.root, "rev-list", "--first-parent", f"-{DEPTH}", revision, "--").decode().split()
        if unread := "".join(f"{id_}\n" for id_ in ids if id_ not in known):
            read = landed(checkout.root, "--no-walk=unsorted", "--stdin", feed=unread.encode())
            known |= {one.id: past_change(one, checkout.files, checkout.why_left_out) for one in read}
    except GitError as error:
        logging.getLogger(__name__).info("No habits are learned from history: %s", error)
        return []
    return [known[id_] for id_ in ids if id_ in known]
