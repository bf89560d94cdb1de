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


def ancestors(root: Path, revision: str, limit: int) -> list[str]:
    """The newest commits that `revision` descends from, itself included, without merges."""
    return git(root, "rev-list", "--no-merges", f"--max-count={limit}", revision, "--").decode().split()


def read_commits(root: Path, ids: Sequence[str]) -> Iterator[Commit]:
    if not ids:
        return
    output = git(
        root,
        *("-c", "log.showRoot=false"),  # a root, or a shallow clone's boundary, seems to touch every file
        *("log", "--no-walk=unsorted", "--stdin", "-z", "--name-only", "--no-renames", "--encoding=UTF-8"),
        "--format=%x00%H%x00%B",
        feed="\n".join(ids).encode(),
        timeout=120,
    )
    # Each commit is an empty field, its id, its message and its paths, the first after a line break.
    parts = fields(output)
    at = 0
    while at < len(parts):
        end = at + 3
        if parts[at] or end > len(parts):
            raise garbled()
        while end < len(parts) and parts[end]:
            end += 1
        yield Commit(parts[at + 1], parts[at + 2], [path.removeprefix("\n") for path in parts[at + 3 : end]])
        at = end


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
