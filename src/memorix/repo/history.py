"""A repository's commits and branches, and how the one that is checked out stands to the trunk."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memorix.repo.git import fields, garbled, git

TRUNK_NAMES = ("main", "master", "trunk")
_TRUNKS = ("refs/remotes/origin/HEAD", *(f"refs/heads/{name}" for name in TRUNK_NAMES))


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
