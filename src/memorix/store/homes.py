"""Finds the folder that holds a project's ledger, by the project's aliases."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol

from memorix.core.errors import MemorixError
from memorix.core.files import make_folder
from memorix.core.ids import new_id
from memorix.store import registry
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import UNREGISTERED
from memorix.store.sqlite import is_busy, is_corrupt, is_unwritable, transaction

_log = logging.getLogger(__name__)

_MOST_CLONE_HOPS = 4


class Aliases(Protocol):
    """See `repo.identity.Aliases`."""

    @property
    def place(self) -> str: ...
    @property
    def origin(self) -> str | None: ...
    @property
    def head(self) -> str | None: ...
    @property
    def readable(self) -> bool: ...
    def has(self, commit: str) -> bool: ...
    def root_commit(self, since: str | None = None) -> str | None: ...
    def folder_mark(self) -> str | None: ...
    def cloned_from(self) -> "Aliases | None": ...


class _Place(NamedTuple):
    """What stood at a path when we last looked."""

    home: str
    origin: str | None
    head: str | None
    mark: str | None


def project_home(data_dir: Path, aliases: Aliases) -> Path:
    """The project's private folder, named by its ledger's random id.

    Where nothing can be written it may not exist: reading then finds nothing, and a write says why it fails.
    """
    try:
        make_folder(data_dir, private=True)
        try:
            return _home(data_dir, aliases)
        except sqlite3.DatabaseError as error:
            if not is_corrupt(error):
                raise
        registry.drop_if_corrupt(data_dir)
        return _home(data_dir, aliases)
    except (OSError, sqlite3.Error) as error:
        if is_busy(error):
            raise MemorixError(
                f"Another process is holding {data_dir / 'projects.db'}. Try again."
            ) from error
        if not is_unwritable(error) or isinstance(error, FileExistsError | NotADirectoryError):
            raise MemorixError(
                f"Cannot use the data directory {data_dir}: {error}."
                " Set MEMORIX_DATA_DIR to a folder that you can write to."
            ) from error
        _log.info("The project can't be registered: %s", error)
    with closing(registry.in_memory(data_dir)) as db:
        home = data_dir / "projects" / _resolve(db, data_dir, aliases, _MOST_CLONE_HOPS, save=False)
    return home if os.path.isdir(home) else data_dir / "projects" / UNREGISTERED  # noqa: PTH112 (it never raises)


def is_registered(data_dir: Path, aliases: Aliases) -> bool:
    """For a folder without git. Unlike `project_home`, it leaves no trace of one that isn't."""
    if not data_dir.is_dir():
        return False
    try:
        with closing(registry.open_registry(data_dir)) as db:
            query = "SELECT 1 FROM places WHERE path = ? OR mark = ?"
            return bool(db.execute(query, (aliases.place, aliases.folder_mark())).fetchone())
    except (OSError, sqlite3.Error):
        return True  # `project_home` copes with that


def _home(data_dir: Path, aliases: Aliases) -> Path:
    with closing(registry.open_registry(data_dir)) as db:
        home = data_dir / "projects" / _resolve(db, data_dir, aliases, _MOST_CLONE_HOPS, save=True)
    make_folder(home, private=True)
    return home


def _resolve(db: sqlite3.Connection, data_dir: Path, project: Aliases, hops: int, save: bool) -> str:
    seen = _place(db, project.place)
    mark = project.folder_mark()
    if seen and (not project.readable or seen[1:] == (project.origin, project.head, mark)):
        return seen.home

    # Git is asked before the lock is taken, so that a long history holds up no other project.
    last_head = seen.head if seen and seen.head and project.has(seen.head) else None
    # Unshallowing brings a root that lies behind the last head, so walk it all until one is known.
    root = project.root_commit(since=last_head if seen and _named(db, seen.home, "root") else None)
    kept = seen.home if seen and (last_head or _is_same_project(db, seen, project, root)) else None
    source = project.cloned_from() if hops and not kept else None
    kept = _resolve(db, data_dir, source, hops - 1, save) if source else kept
    try:
        with transaction(db):
            if (latest := _place(db, project.place)) and latest != seen:
                return latest.home  # another process got here first
            home = _choose(db, data_dir, project, root, mark, kept)
            names = [f"root:{root}"] if root else []
            if project.origin and not source and not (seen and seen[:2] == (home, project.origin)):
                names.append(f"origin:{project.origin}")
            db.executemany("INSERT OR IGNORE INTO aliases VALUES (?, ?)", [(name, home) for name in names])
            place = (project.place, home, project.origin, project.head, mark)
            db.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?)", place)
            if save:
                registry.save_copies(db, data_dir, {home, *([seen.home] if seen else [])})
    except (sqlite3.OperationalError, OSError) as error:
        if not kept:
            raise
        _log.info("Could not note the project's new aliases: %s", error)
        return kept
    return home


def _is_same_project(db: sqlite3.Connection, seen: _Place, project: Aliases, root: str | None) -> bool:
    """For a path whose repository, if it had one, no longer holds the commit that we last saw there."""
    if seen.origin and seen.origin == project.origin:
        return True
    if seen.head is None:
        return seen.origin is None or project.origin is None
    return f"root:{root}" in _named(db, seen.home, "root")


def _choose(
    db: sqlite3.Connection,
    data_dir: Path,
    project: Aliases,
    root: str | None,
    mark: str | None,
    kept: str | None,
) -> str:
    by_origin = _homes(db, f"origin:{project.origin}") if project.origin else []
    if kept:
        # A project keeps its ledger even on gaining a remote that has another: merging is by command.
        has_ledger = (data_dir / "projects" / kept / LEDGER_NAME).exists()
        return kept if not by_origin or kept in by_origin or has_ledger else by_origin[0]
    if by_origin:
        return by_origin[0]
    related = _homes(db, f"root:{root}") if root else []
    without_origin = [home for home in related if not _named(db, home, "origin")]
    if without_origin:
        return without_origin[0]
    if len(related) == 1 and not project.origin:  # with an origin of its own it is a fork
        return related[0]
    moved = db.execute("SELECT home FROM places WHERE mark = ?", (mark,)).fetchone()
    return str(moved[0]) if moved else new_id()


def _place(db: sqlite3.Connection, path: str) -> _Place | None:
    row = db.execute("SELECT home, origin, head, mark FROM places WHERE path = ?", (path,)).fetchone()
    return _Place(*row) if row else None


def _homes(db: sqlite3.Connection, alias: str) -> list[str]:
    return [
        home for (home,) in db.execute("SELECT home FROM aliases WHERE alias = ? ORDER BY rowid", (alias,))
    ]


def _named(db: sqlite3.Connection, home: str, sort: str) -> list[str]:
    rows = db.execute("SELECT alias FROM aliases WHERE home = ? AND alias LIKE ?", (home, f"{sort}:%"))
    return [alias for (alias,) in rows]
