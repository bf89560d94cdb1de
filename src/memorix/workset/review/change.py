"""The change in hand: what is uncommitted, and what only this branch has committed, without our own setup."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.search.changes import AGENTS_SETTINGS, OUR_FILE
from memorix.repo.git import differences as differing
from memorix.repo.git import git, object_ids, read_objects
from memorix.repo.history import read_refs
from memorix.workset.also.history import Kind, Touch, kinds_in
from memorix.workset.review.differences import Difference

_MOST_COMMITS = 50  # more make a line of development of its own, not somebody's work in progress
_MOST_READ = 60  # files
_LONG_LIVED = r"(?:[^/]+/)?(?:main|master|trunk|develop(?:ment)?|dev|next|stable|staging)"
_OUR_BLOCK = re.compile(rb"(?s)<!-- memorix:begin -->.*?<!-- memorix:end -->")
_READ_FIRST: tuple[Kind, ...] = ("source", "other", "test", "changelog", "snapshot", "generated")


@dataclass(frozen=True)
class Change:
    checkout: Checkout
    statuses: dict[str, str]  # by path: added, edited or deleted
    differences: dict[str, Difference]  # of as many as are read, the source's first
    commits: list[str]  # its own
    is_cut_short: bool = False  # the branch has more commits than a change does, and they are left out

    @cached_property
    def touches(self) -> list[Touch]:
        kind_of = kinds_in(self.checkout)
        compared = (
            one for one in self.differences.values() if kind_of(one.path) in ("source", "other", "changelog")
        )
        known = {one.path: one.touch for one in compared}
        return [known.get(path) or Touch(path, status) for path, status in self.statuses.items()]


def read_change(checkout: Checkout, request: str = "") -> Change:
    """A `request` may narrow it to what is uncommitted, or to the last commit. Raises GitError."""
    root, head = checkout.root, checkout.snapshot.revision
    commits = (
        _own_commits(checkout)
        if head and not re.search(r"(?i)\b(?:uncommitted|(?:un)?staged)\b", request)
        else []
    )
    if head and re.search(r"(?i)\b(?:last|latest) commit\b", request):
        (parent,) = object_ids(root, [f"{head}^"])
        commits, base = [head] * bool(parent), parent or head
    elif 0 < len(commits) <= _MOST_COMMITS:
        base = _fork(checkout, commits)
    else:
        base = head or ""
    listed = differing(root, [(head, base)])[0] if head and base != head else {}
    workspace = _workspace_folder(checkout)
    paths = [
        path
        for path in sorted({*listed, *checkout.changed})
        if not (
            OUR_FILE.search(path)
            or path.startswith(workspace)
            or _is_litter(path)
            or checkout.hidden_by(path)
        )
    ]
    paths.sort(key=lambda path: _READ_FIRST.index(kinds_in(checkout)(path)))
    blobs = object_ids(root, (f"{base}:{path}" for path in paths if base))
    existed = {path for path, blob in zip(paths, blobs, strict=False) if blob}
    paths = [path for path in paths if path in existed or path in checkout.files]
    statuses = {
        path: "added" if path not in existed else "edited" if path in checkout.files else "deleted"
        for path in paths
    }
    readable = [path for path in paths if is_readable(checkout, path)]
    readable = sorted(readable, key=lambda path: not _may_be_setup(path))[:_MOST_READ]
    differences = {}
    for one in compared(checkout, base, readable):
        if is_setup(one) or (one.status == "edited" and one.old == one.new and one.new):
            del statuses[one.path]
        else:
            differences[one.path] = one
    is_cut_short = len(commits) > _MOST_COMMITS
    return Change(checkout, statuses, differences, [] if is_cut_short else commits, is_cut_short)


def compared(checkout: Checkout, base: str | None, paths: list[str]) -> Iterable[Difference]:
    """Each file against its version in `base`, unless one of the two can't be read."""
    contents = (
        read_objects(checkout.root, (f"{base}:{path}" for path in paths)) if base else [None] * len(paths)
    )
    with checkout_reader(checkout) as reader:
        for path, content in zip(paths, contents, strict=True):
            old = None if content is None else reader.readable(content, path)
            new = checkout.source(path) if path in checkout.files else None
            if (old is None) == (content is None) and (new is None) == (path not in checkout.files):
                yield Difference(path, old, new)


def _own_commits(checkout: Checkout) -> list[str]:
    """Those that no long-lived branch has. On such a branch, those that aren't pushed."""
    refs = read_refs(checkout.root, with_remotes=True)
    every = {**refs.remotes, **refs.tips}
    shared = {name: tip for name, tip in every.items() if re.fullmatch(_LONG_LIVED, name)} | refs.trunks
    if shared.pop(refs.current, None):
        shared = {name: tip for name, tip in shared.items() if name.endswith(f"/{refs.current}")}
    if not shared:
        return []
    asked = (f"--max-count={_MOST_COMMITS + 1}", "HEAD", "--not", *set(shared.values()), "--")
    return git(checkout.root, "rev-list", *asked).decode().split()


def _fork(checkout: Checkout, commits: list[str]) -> str:
    """The newest commit of others that these build on, which after a merge of the trunk is the merged one."""
    parents = git(checkout.root, "rev-parse", *(f"{commit}^@" for commit in commits)).decode().split()
    if not (outside := [one for one in parents if one not in commits]):
        return commits[0]  # the histories are unrelated
    return git(checkout.root, "merge-base", "--independent", *outside).decode().split()[0]


def _workspace_folder(checkout: Checkout) -> tuple[str, ...]:
    return (f"{folder.strip('/')}/",) if (folder := checkout.settings.workspace) else ()


def is_readable(checkout: Checkout, path: str) -> bool:
    """The index has decided for the files that are there. Of a deleted one, only the path can tell."""
    if OUR_FILE.search(path) or path.startswith(_workspace_folder(checkout)):
        return False
    if path in checkout.files:
        return path not in checkout.skipped
    return not checkout.why_left_out(path)


def _is_litter(path: str) -> bool:
    return bool(
        re.search(
            r"(?:^|/)(?:node_modules|__pycache__|\.venv|\.[a-z]+_cache|[^/]*\.egg-info)/|\.DS_Store$", path
        )
    )


def _may_be_setup(path: str) -> bool:
    return bool(AGENTS_SETTINGS.fullmatch(path) or re.fullmatch(r"(?:\.\w+/)?[\w-]+\.md", path))


def is_setup(one: Difference) -> bool:
    if AGENTS_SETTINGS.fullmatch(one.path):
        return b"memorix" in one.went + one.came
    old, new = (_OUR_BLOCK.sub(b"", side) for side in (one.old, one.new))
    return (old, new) != (one.old, one.new) and old.split() == new.split()
