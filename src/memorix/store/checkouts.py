"""Whether what stands at a path today is the checkout that was registered there."""

from pathlib import Path
from typing import Protocol

from memorix.store import registry
from memorix.store.registry import Place

_LASTING_MARKS = ("git:", "folder:")


class Aliases(Protocol):
    """See `repo.identity.Aliases`."""

    @property
    def place(self) -> str: ...
    @property
    def remote(self) -> str | None: ...
    @property
    def head(self) -> str | None: ...
    @property
    def git_dir(self) -> Path | None: ...
    @property
    def readable(self) -> bool: ...
    @property
    def marks(self) -> list[str]: ...
    def has(self, commit: str) -> bool: ...
    def root_commit(self, since: str | None = None) -> str | None: ...
    def existed_at(self, time_ns: int, *, as_repository: bool) -> bool: ...
    def cloned_from(self) -> "Aliases | None": ...
    def look_at(self, place: str, remote: str | None) -> "Aliases | None": ...


def has_lasting_mark(seen: Place) -> bool:
    return (seen.mark or "").startswith(_LASTING_MARKS)


def is_same(data_dir: Path, seen: Place, found: Aliases) -> bool:
    """It runs no git. Only a folder without git is known by its path alone."""
    if seen.mark in found.marks or (seen.origin and seen.origin == found.remote):
        return True
    if not found.git_dir:
        return not (seen.head or seen.origin or (seen.mark or "").startswith("git:"))
    if has_lasting_mark(seen):
        return False
    inode = (seen.mark or "").partition(":")[0]
    if inode and not any(mark.removeprefix("folder:").startswith(f"{inode}:") for mark in found.marks):
        return False
    return found.existed_at(registry.saved_at(data_dir, seen.home), as_repository=bool(seen.head))


def standing(data_dir: Path, places: list[Place], project: Aliases) -> dict[Place, Aliases]:
    """Those of these places whose checkouts are still there, each with what it is like now."""
    found = {
        seen: project if seen.path == project.place else project.look_at(seen.path, seen.origin)
        for seen in places
    }
    return {
        seen: now
        for seen, now in found.items()
        if now and now.place == seen.path and is_same(data_dir, seen, now)
    }
