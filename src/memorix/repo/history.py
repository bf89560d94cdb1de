"""A repository's commits and branches, and how the one that is checked out stands to the trunk."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memorix.core.clock import timestamp
from memorix.core.ids import GIT_ID
from memorix.repo.git import GitError, fields, garbled, git

TRUNK_NAMES = ("main", "master", "trunk")


class Commit(NamedTuple):
    id: str
    message: str
    paths: list[str]


def commit_named(root: Path, name: str) -> str | None:
    """The id of the commit that a branch, a tag or the start of an id names here."""
    if not name.isprintable():
        return None
    asked = ("--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    found = git(root, "rev-parse", *asked, ok=(0, 1, 128)).strip()
    return found.decode() if found.isalnum() else None


def worktrees(root: Path) -> list[Path]:
    """All of this repository's, or `root` alone where git knows of none."""
    try:
        trees = [*_worktrees(root)]
    except GitError:
        return [root]
    return trees if root in trees else [root]


def other_worktrees(root: Path) -> list[tuple[Path, str]]:
    """Each with the commit that it has checked out."""
    return [(folder, tip) for folder, tip in _worktrees(root).items() if tip and folder != root]


def _worktrees(root: Path) -> dict[Path, str]:
    """A bare repository is listed too, with no commit."""
    if (root / ".git").is_dir() and not (root / ".git/worktrees").exists():
        return {}
    listing = git(root, "worktree", "list", "--porcelain", timeout=_SECONDS).decode(errors="surrogateescape")
    listed = re.findall(r"(?m)^worktree (.*)(?:\nHEAD (\w+))?", listing)
    return {Path(folder).resolve(): tip for folder, tip in listed}


class Edit(NamedTuple):
    path: str
    old: str  # blob ids; all zeros where there was or is no file
    new: str


def ancestors(root: Path, revision: str, limit: int) -> list[str]:
    """The newest commits that `revision` descends from, itself included, without merges."""
    return git(root, "rev-list", "--no-merges", f"--max-count={limit}", revision, "--").decode().split()


def read_commits(root: Path, ids: Sequence[str]) -> Iterator[Commit]:
    # Each commit is an empty field, its id, its message and its paths, the first after a line break.
    parts = _log(root, ids, "--no-walk=unsorted", "--name-only", "--format=%x00%H%x00%B")
    at = 0
    while at < len(parts):
        end = at + 3
        if parts[at] or end > len(parts):
            raise garbled()
        while end < len(parts) and parts[end]:
            end += 1
        yield Commit(parts[at + 1], parts[at + 2], [path.removeprefix("\n") for path in parts[at + 3 : end]])
        at = end


class Message(NamedTuple):
    commit: str
    seconds: str  # whatever its committer's clock said
    author: str
    text: str

    def at(self, now: datetime) -> str:
        seconds = min(float(self.seconds) if self.seconds.isdecimal() else 0, now.timestamp())
        return timestamp(datetime.fromtimestamp(seconds, UTC))


def messages_since(root: Path, head: str, read: Sequence[str], limit: int) -> list[Message]:
    """Those of the newest commits that none of `read` has, without merges."""
    options = ("--ignore-missing", "--no-merges", f"--max-count={limit}", "--format=%H%x00%ct%x00%an%x00%B")
    parts = _log(root, [head, *(f"^{tip}" for tip in read)], *options)
    return [Message(*parts[at : at + 4]) for at in range(0, len(parts) - 3, 4)]


def diffs_of(root: Path, commits: Sequence[str], paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """By commit and path, the hunks of each of these files that is text."""
    named = sorted({path for path in paths if path.isprintable()})
    options = ("--no-walk=unsorted", "-U2", "--no-prefix")
    parts = _log(root, [*commits, "--", *named] if named else [], *options, "--format=%x00%H", end=b"\0")
    return {commit: _by_file(patch) for commit, patch in pairwise(parts) if GIT_ID.fullmatch(commit)}


def _by_file(patch: str) -> dict[str, str]:
    files = (re.search(r"(?ms)^\+\+\+ ([^\n\t]+)\t?\n(.*)", part) for part in patch.split("\ndiff --git "))
    return {found[1]: found[2] for found in files if found}


def edits_of(root: Path, commits: Sequence[str]) -> dict[str, list[Edit]]:
    """Of regular files, by commit."""
    parts = iter(_log(root, commits, "--no-walk=unsorted", "--raw", "--no-abbrev", "--format=%H"))
    found: dict[str, list[Edit]] = {}
    edits: list[Edit] = []
    for part in parts:
        if part.lstrip("\n").startswith(":"):
            _, mode, old, new, _ = part.split()
            path = next(parts)
            edits += [Edit(path, old, new)] if mode.startswith("100") else []
        else:
            edits = found.setdefault(part.strip(), [])
    return found


def branch_paths(root: Path, revision: str) -> list[str]:
    """The paths changed by the commits of `revision` that no trunk has; none without a trunk."""
    trunks = read_refs(root).trunks.values()
    if not trunks or revision in trunks:
        return []
    listing = git(root, "rev-list", "--no-merges", "--max-count=51", revision, "--not", *trunks, "--")
    own = listing.decode().split()
    if len(own) > 50:  # a line of development of its own, not somebody's work in progress
        return []
    return sorted({path for commit in read_commits(root, own) for path in commit.paths})


def _log(root: Path, revisions: Sequence[str], *options: str, end: bytes = b"") -> list[str]:
    """`end` closes the last field, where git doesn't."""
    if not revisions:  # git would take HEAD
        return []
    # A root, or a shallow clone's boundary, would seem to touch every file.
    asked = ("-c", "log.showRoot=false", "log", "-z", "--no-renames", *options, "--stdin")
    feed = "".join(f"{one}\n" for one in revisions).encode()
    return fields(git(root, *asked, feed=feed, timeout=120) + end)


_MOST_COMMITS = 5000
_SECONDS = 3.0


class Refs(NamedTuple):
    current: str  # empty on a detached HEAD
    tips: dict[str, str]  # of the local branches, by name
    trunks: dict[str, str]  # the tips of what other branches are merged into, local or not
    remotes: dict[str, str]  # of the remote branches that were read


def read_refs(root: Path, with_remotes: bool = False) -> Refs:
    """With all the remote branches, the newest come first. Without, only the remote trunks are read."""
    remote_trunks = [f"refs/remotes/origin/{name}" for name in ("HEAD", *TRUNK_NAMES)]
    wanted = ("--sort=-committerdate", "refs/remotes") if with_remotes else remote_trunks
    form = "--format=%(objectname) %(refname) %(symref) %(HEAD)"
    listing = git(root, "for-each-ref", form, *wanted, "refs/heads", timeout=_SECONDS)
    current, tips, trunks, remotes = "", {}, {}, {}
    for line in listing.decode(errors="replace").splitlines():
        tip, ref, target, mark = line.split(" ", 3)
        if ref.startswith("refs/heads/"):
            tips[name := ref.removeprefix("refs/heads/")] = tip
            current = name if mark == "*" else current
        else:
            remotes[name := (target or ref).removeprefix("refs/remotes/")] = tip
            if ref in remote_trunks:
                trunks[name] = tip
    names = {*TRUNK_NAMES, *(name.removeprefix("origin/") for name in trunks)}
    return Refs(current, tips, trunks | {name: tip for name, tip in tips.items() if name in names}, remotes)


def fork_from_trunk(root: Path, refs: Refs) -> str | None:
    """The last commit of HEAD that a trunk has."""
    if not refs.trunks:
        return None
    return (
        git(root, "merge-base", "HEAD", *refs.trunks.values(), ok=(0, 1), timeout=_SECONDS).decode().strip()
        or None
    )


def unmerged_commits(root: Path, refs: Refs) -> dict[str, str]:
    """The commits that neither HEAD nor a trunk has, each with a local branch that does."""
    options = ("--source", "--format=%H %S", f"--max-count={_MOST_COMMITS}", "--branches")
    listing = git(root, "log", *options, "--not", "HEAD", *refs.trunks.values(), "--", timeout=_SECONDS)
    pairs = (line.partition(" ") for line in listing.decode(errors="replace").splitlines())
    return {commit: name.removeprefix("refs/heads/") for commit, _, name in pairs}
