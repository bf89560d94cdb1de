"""A repository's local branches, and how the one that is checked out stands to the trunk."""

from pathlib import Path
from typing import NamedTuple

from memorix.repo.git import git

TRUNK_NAMES = ("main", "master", "trunk")
_REMOTE = "refs/remotes/origin/"
_MOST_COMMITS = 5000
_SECONDS = 3.0


class Refs(NamedTuple):
    current: str  # empty on a detached HEAD
    tips: dict[str, str]  # of the local branches, by name
    trunks: dict[str, str]  # the tips of what other branches are merged into, local or not


def read_refs(root: Path) -> Refs:
    wanted = ("refs/heads", *(_REMOTE + name for name in ("HEAD", *TRUNK_NAMES)))
    listing = git(
        root, "for-each-ref", "--format=%(objectname) %(refname) %(symref) %(HEAD)", *wanted, timeout=_SECONDS
    )
    rows = [line.split(" ", 3) for line in listing.decode(errors="replace").splitlines()]
    local = {
        ref.removeprefix("refs/heads/"): row for row in rows if (ref := row[1]).startswith("refs/heads/")
    }
    trunks = {
        (target or ref).removeprefix("refs/remotes/"): tip
        for tip, ref, target, _ in rows
        if ref.startswith(_REMOTE)
    }
    names = {*TRUNK_NAMES, *(name.removeprefix("origin/") for name in trunks)}
    trunks |= {name: row[0] for name, row in local.items() if name in names}
    current = next((name for name, row in local.items() if row[3] == "*"), "")
    return Refs(current, {name: row[0] for name, row in local.items()}, trunks)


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
