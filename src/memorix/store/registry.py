"""`projects.db`, which says whose each ledger is. Each project's folder has a copy of its own rows."""

import json
import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memorix.core.files import write_whole
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import MERGED_NAME, UNREGISTERED
from memorix.store.sqlite import connect, discard, is_corrupt, locked, transaction, verify

_log = logging.getLogger(__name__)

_COPY_NAME = "aliases.json"
_TABLES = (
    "CREATE TABLE aliases (alias TEXT, home TEXT, PRIMARY KEY (alias, home))",
    "CREATE TABLE places (path TEXT PRIMARY KEY, home TEXT, origin TEXT, head TEXT, mark TEXT)",
)


class Names(NamedTuple):
    """What one ledger is found by."""

    aliases: list[str]
    places: list[list[str | None]]  # path, origin, head and mark


def open_registry(data_dir: Path) -> sqlite3.Connection:
    """One that is missing or empty is made from the projects' copies."""
    db = connect(data_dir / "projects.db")
    try:
        if not _has_tables(db):
            with transaction(db):
                if not _has_tables(db):
                    _fill(db, data_dir)
    except BaseException:
        db.close()
        raise
    return db


def in_memory(data_dir: Path) -> sqlite3.Connection:
    """For a data directory that can't be written to."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    _fill(db, data_dir)
    return db


def drop_if_corrupt(data_dir: Path) -> None:
    """Checked under a lock, so that nobody drops the one that another process has just made."""
    path = data_dir / "projects.db"
    with locked(data_dir / "projects.lock"):
        try:
            with closing(connect(path)) as db:
                verify(db, "integrity_check")
        except sqlite3.DatabaseError as error:
            if not is_corrupt(error):
                raise
            _log.warning("Rebuilding %s, which is corrupt.", path)
            discard(path)


def save_copies(db: sqlite3.Connection, data_dir: Path, homes: Iterable[str]) -> None:
    """Within the transaction that changed these projects' rows."""
    for home in homes:
        aliases = db.execute("SELECT alias FROM aliases WHERE home = ? ORDER BY rowid", (home,))
        places = db.execute("SELECT path, origin, head, mark FROM places WHERE home = ?", (home,))
        names = Names([alias for (alias,) in aliases], [list(place) for place in places])
        write_whole(
            data_dir / "projects" / home / _COPY_NAME, json.dumps(names._asdict()).encode(), private=True
        )


def names_of(home: Path) -> Names:
    try:
        names = Names(**json.loads((home / _COPY_NAME).read_bytes()))
        if all(isinstance(alias, str) for alias in names.aliases) and all(
            isinstance(path, str) and all(isinstance(part, str | None) for part in (origin, head, mark))
            for path, origin, head, mark in names.places
        ):
            return names
    except (OSError, ValueError, TypeError) as error:
        _log.info("No aliases in %s: %s", home, error)
    return Names([], [])


def homes(data_dir: Path) -> list[Path]:
    """The projects' folders. Those with a ledger come first."""
    folders = (home for home in data_dir.glob("projects/*") if home.is_dir() and home.name != UNREGISTERED)
    found = [home for home in folders if not (home / MERGED_NAME).exists()]
    return sorted(found, key=lambda home: (not (home / LEDGER_NAME).exists(), home.name))


def redirect(data_dir: Path, old: str, new: str) -> None:
    """Whatever led to the first ledger leads to the second."""
    with closing(open_registry(data_dir)) as db, transaction(db):
        db.execute("UPDATE OR REPLACE aliases SET home = ? WHERE home = ?", (new, old))
        db.execute("UPDATE places SET home = ? WHERE home = ?", (new, old))
        save_copies(db, data_dir, (new, old))


def _has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'places'").fetchall())


def _fill(db: sqlite3.Connection, data_dir: Path) -> None:
    for table in _TABLES:
        db.execute(table)
    for home in homes(data_dir):
        names = names_of(home)
        db.executemany(
            "INSERT OR IGNORE INTO aliases VALUES (?, ?)", [(one, home.name) for one in names.aliases]
        )
        places = [(path, home.name, *rest) for path, *rest in names.places]
        db.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?, ?)", places)
