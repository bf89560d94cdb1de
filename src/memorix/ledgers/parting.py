"""Keeps checkouts with different origins out of each other's ledger: each gets a copy, and goes on alone."""

import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from fnmatch import fnmatch
from pathlib import Path

from memorix.core.files import make_folder
from memorix.core.ids import new_id
from memorix.repo.identity import Aliases
from memorix.store import backups, registry
from memorix.store.backups import LEDGER_NAME
from memorix.store.registry import KnownPlace
from memorix.store.sqlite import connect, copy, is_corrupt

_LASTING_MARKS = ("git:", "folder:")
_STAGING_NAME = "parting"
_DISPOSABLE = ("index-*", "*.lock", "activity.db*", "probe.db*", "aliases.json", ".memorix-*", "restoring")
_NOT_COPIED = (*_DISPOSABLE, f"{LEDGER_NAME}*", "backups", "set-aside", "passages*")
_JOINED = " joined"  # no origin starts with a space


def has_lasting_mark(seen: KnownPlace) -> bool:
    return (seen.mark or "").startswith(_LASTING_MARKS)


def is_same(data_dir: Path, seen: KnownPlace, found: Aliases) -> bool:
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


def standing(data_dir: Path, places: list[KnownPlace], project: Aliases) -> dict[KnownPlace, Aliases]:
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


class Sharers:
    """The repositories that use one ledger, sorted into projects by their origins as they are now."""

    def __init__(self, db: sqlite3.Connection, data_dir: Path, home: str, project: Aliases) -> None:
        self._db, self._data_dir, self._home, self._project = db, data_dir, home, project
        self._places = {seen.path: seen for seen in registry.places(db, home)}
        there = standing(data_dir, list(self._places.values()), project)
        self._remotes = {
            seen.path: now.remote if now.readable else now.remote or seen.origin
            for seen, now in there.items()
            if now.git_dir
        }
        self._changed = {path for path, now in self._remotes.items() if now != self._places[path].origin}
        self._origins = registry.named(db, home, "origin")
        self._joined = registry.named(db, home, "joined") or self._joined_unrecorded()
        self.groups: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._remotes:
            family = self._family(path)
            self.groups[_JOINED if family in self._joined else family].append(path)

    @property
    def are_settled(self) -> bool:
        return len(self.groups) < 2 and not self._changed and not self._outgrown()

    def settle(self, save: bool) -> set[str]:
        """Within a transaction. Returns the homes whose rows changed. Without `save`, nothing is copied."""
        if self.are_settled:
            return set()
        registry.name(self._db, self._home, "joined", self._joined)
        for origin in self._outgrown():
            registry.give_up_origin(self._db, self._home, origin)
        # The folder, with its indexes and older backups, stays with those that did not change.
        groups = sorted(self.groups.values(), key=lambda paths: bool(self._changed.intersection(paths)))
        homes = [self._waiting_home(paths) for paths in groups]
        for at, paths in reversed(list(enumerate(groups))):
            homes[at] = homes[at] or (self._copied(save) if at else self._home)
            self._move(paths, homes[at])
        return {self._home, *homes}

    def split_off(self) -> str | None:
        """Ends a merge for the project's origin, and returns its new home. None if there was none."""
        if self._project.place not in self._remotes:
            return None
        family = self._family(self._project.place)
        if not set(self._joined) - {family} or family not in self._joined:
            return None
        registry.name(self._db, self._home, "joined", self._joined)
        registry.unname(self._db, self._home, "joined", family)
        home = self._copied(save=True)
        self._move([path for path in self._remotes if self._family(path) == family], home)
        return home

    def _family(self, path: str) -> str:
        """Its origin, or that of the checkout that it is a clone of. Empty if it has none."""
        followed = {path}
        while (source := self._source(path)) and source not in followed:
            followed.add(path := source)
        origin = self._remotes.get(path, self._places[path].origin)
        # Two that have both dropped their origin have nothing left in common.
        return origin or (f" {path}" if path in self._changed else "")

    def _source(self, path: str) -> str | None:
        origin = self._remotes.get(path, self._places[path].origin)
        if not origin or not origin.startswith("file:"):
            return None
        folder = origin.removeprefix("file:")
        if folder not in self._places and (worktree := self._project.look_at(folder, None)):
            folder = worktree.place
        return folder if folder in self._places else None

    def _joined_unrecorded(self) -> list[str]:
        """A merge by release 1.2 left no list of origins, so it stands for all that the ledger has."""
        had = {seen.origin or "" for seen in self._places.values()}
        if len({*self._origins, *had}) < 2 or not registry.took_in_another(self._data_dir, self._home):
            return []
        return [*self._origins, *({""} & had)]

    def _outgrown(self) -> list[str]:
        """The origins that its checkouts have left. A new clone of one may start another project."""
        left = {self._places[path].origin for path in self._changed}
        had = {seen.origin for seen in self._places.values()}
        earlier = {origin for origin in self._origins[:-1] if origin not in self._joined and had != {origin}}
        return [
            origin for origin in self._origins if origin in (left | earlier) - set(self._remotes.values())
        ]

    def _waiting_home(self, paths: list[str]) -> str:
        """The ledger of their new origin, if they have nothing of their own to keep."""
        if any(_kept_in(self._folder)) or (self._folder / LEDGER_NAME).exists():
            return ""
        remotes = filter(None, (self._remotes[path] for path in paths if path in self._changed))
        homes = (home for remote in remotes for home in registry.homes_named(self._db, "origin", remote))
        return next((home for home in homes if home != self._home), "")

    def _move(self, paths: list[str], home: str) -> None:
        db = self._db
        origins = [remote for path in paths if (remote := self._remotes[path]) and not self._source(path)]
        gone = [seen for seen in self._places.values() if seen.path not in self._remotes]
        for seen in (seen for seen in gone if seen.origin in origins):
            registry.put(db, seen._replace(home=home))
        for path in paths:
            registry.put(db, self._places[path]._replace(home=home, origin=self._remotes[path]))
        registry.name(db, home, "origin", origins)
        registry.name(db, home, "former", filter(None, map(self._left_origin, paths)))
        for origin in origins:
            registry.unname(db, home, "former", origin)
            if home != self._home:
                registry.unname(db, self._home, "origin", origin)
        if home != self._home:
            registry.name(db, home, "root", registry.named(db, self._home, "root"))
            registry.name(db, home, "joined", self._joined if paths is self.groups.get(_JOINED) else ())

    def _left_origin(self, path: str) -> str | None:
        return self._places[path].origin if path in self._changed else None

    def _copied(self, save: bool) -> str:
        home = new_id()
        if save:
            _copy_folder(self._folder, self._folder.with_name(home))
        kin = registry.named(self._db, self._home, "kin") or [self._home]
        for one in (home, self._home):
            registry.name(self._db, one, "kin", kin)
        return home

    @property
    def _folder(self) -> Path:
        return self._data_dir / "projects" / self._home


def _kept_in(folder: Path) -> list[Path]:
    """What can't be rebuilt, beside the ledger."""
    return [path for path in folder.glob("*") if not any(fnmatch(path.name, name) for name in _NOT_COPIED)]


def _copy_folder(source: Path, target: Path) -> None:
    staging = source.parent.with_name(_STAGING_NAME)
    shutil.rmtree(staging, ignore_errors=True)  # of a process that was killed
    try:
        make_folder(staging, private=True)
        if (source / LEDGER_NAME).exists():
            _copy_ledger(source / LEDGER_NAME, staging / LEDGER_NAME)
        for path in _kept_in(source):
            if path.is_dir():
                shutil.copytree(path, staging / path.name, symlinks=True)
            else:
                shutil.copy2(path, staging)
        for backup in backups.listed(source)[:1]:
            make_folder(staging / "backups", private=True)
            with suppress(FileNotFoundError):  # a newer one has just replaced it
                shutil.copy2(backup.path, staging / "backups")
        make_folder(target.parent, private=True)
        staging.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy_ledger(source: Path, target: Path) -> None:
    try:
        with closing(connect(source)) as original, closing(connect(target)) as db:
            copy(original, db)
    except sqlite3.DatabaseError as error:
        if not is_corrupt(error):
            raise
        shutil.copy2(source, target)  # so that a restore can salvage from it on either side
