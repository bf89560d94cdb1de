"""Commits behind a revision, and the paths that a branch has changed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorix.repo.git import fields, garbled, git

_TRUNKS = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")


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


def messages_since(root: Path, head: str, read: Sequence[str], limit: int) -> list[tuple[str, str, str]]:
    """The id, time and message of the newest commits that none of `read` has, without merges."""
    options = ("--ignore-missing", "--no-merges", f"--max-count={limit}", "--format=%H%x00%ct%x00%B")
    parts = _log(root, [head, *(f"^{tip}" for tip in read)], *options)
    return list(zip(parts[::3], parts[1::3], parts[2::3], strict=False))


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
    trunks = git(root, "for-each-ref", "--format=%(objectname)", *_TRUNKS).decode().split()
    if not trunks or revision in trunks:
        return []
    listing = git(root, "rev-list", "--no-merges", "--max-count=51", revision, "--not", *trunks, "--")
    own = listing.decode().split()
    if len(own) > 50:  # a line of development of its own, not somebody's work in progress
        return []
    return sorted({path for commit in read_commits(root, own) for path in commit.paths})


def _log(root: Path, revisions: Sequence[str], *options: str) -> list[str]:
    if not revisions:  # git would take HEAD
        return []
    # A root, or a shallow clone's boundary, would seem to touch every file.
    asked = ("-c", "log.showRoot=false", "log", "-z", "--no-renames", *options, "--stdin")
    return fields(git(root, *asked, feed="".join(f"{one}\n" for one in revisions).encode(), timeout=120))
