"""`projects.db`, which says whose each ledger is. Each project's folder has a copy of its own rows.

An alias is `SORT:VALUE`. The sorts are:

- `origin` and `root` (a first commit), which lead to the ledger;
- `former`, an origin that its checkouts have left;
- `joined`, an origin that shares it because of a merge, or nothing for a project without one;
- `kin`, a name common to the ledgers that parted from one;
- `unrelated`, another ledger, which the user has ruled out as this project's.
"""

import json
import logging
import re
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memorix.core.files import write_whole
from memorix.core.ids import new_id
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import MERGED_NAME, UNREGISTERED
from memorix.store.sqlite import connect, discard, is_corrupt, locked, transaction, verify

_log = logging.getLogger(__name__)

_COPY_NAME = "aliases.json"
_DISPLACED = "//"  # with an id, it follows the path of a checkout in whose place another stands
_MOST_DISPLACED = 3  # of one project at one path, where a build server may clone it anew each time
_TABLES = (
    "CREATE TABLE aliases (alias TEXT, home TEXT, PRIMARY KEY (alias, home))",
    "CREATE TABLE places (path TEXT PRIMARY KEY, home TEXT, origin TEXT, head TEXT, mark TEXT)",
)


class KnownPlace(NamedTuple):
    """What stood at a path when we last looked."""

    path: str
    home: str
    origin: str | None
    head: str | None
    mark: str | None

    @property
    def last_path(self) -> str:
        return last_path(self.path)


class Names(NamedTuple):
    """What one ledger is found by."""

    aliases: list[str]
    places: list[list[str | None]]  # path, origin, head and mark


def last_path(path: str) -> str:
    """Where the checkout of a row was last seen."""
    return re.sub(f"{_DISPLACED}[0-9a-z]+$", "", path)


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


def saved_at(data_dir: Path, home: str) -> int:
    """When the project's rows last changed, in nanoseconds. If that is not known, now."""
    try:
        return (data_dir / "projects" / home / _COPY_NAME).stat().st_mtime_ns
    except OSError:
        return time.time_ns()


def took_in_another(data_dir: Path, home: str) -> bool:
    return any(
        note.read_bytes().strip() == home.encode() for note in data_dir.glob(f"projects/*/{MERGED_NAME}")
    )


def place(db: sqlite3.Connection, path: str) -> KnownPlace | None:
    row = db.execute("SELECT * FROM places WHERE path = ?", (path,)).fetchone()
    return KnownPlace(*row) if row else None


def places(db: sqlite3.Connection, home: str) -> list[KnownPlace]:
    return [
        KnownPlace(*row) for row in db.execute("SELECT * FROM places WHERE home = ? ORDER BY rowid", (home,))
    ]


def marked(db: sqlite3.Connection, marks: Iterable[str]) -> list[KnownPlace]:
    return [
        KnownPlace(*row)
        for mark in marks
        for row in db.execute("SELECT * FROM places WHERE mark = ?", (mark,))
    ]


def put(db: sqlite3.Connection, seen: KnownPlace) -> None:
    db.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?)", seen)


def displace(db: sqlite3.Connection, seen: KnownPlace) -> None:
    """Frees its path. The row stays, since the checkout may have been moved and turn up elsewhere."""
    db.execute("UPDATE places SET path = ? WHERE path = ?", (seen.path + _DISPLACED + new_id(), seen.path))
    earlier = [one for one in places(db, seen.home) if one.last_path == seen.path]
    for one in earlier[:-_MOST_DISPLACED]:
        drop(db, one)


def drop(db: sqlite3.Connection, seen: KnownPlace) -> None:
    db.execute("DELETE FROM places WHERE path = ?", (seen.path,))


def named(db: sqlite3.Connection, home: str, sort: str) -> list[str]:
    """The values of its aliases of one sort, oldest first."""
    query = "SELECT alias FROM aliases WHERE home = ? AND alias GLOB ? ORDER BY rowid"
    return [alias.partition(":")[2] for (alias,) in db.execute(query, (home, f"{sort}:*"))]


def homes_named(db: sqlite3.Connection, sort: str, value: str) -> list[str]:
    query = "SELECT home FROM aliases WHERE alias = ? ORDER BY rowid"
    return [home for (home,) in db.execute(query, (f"{sort}:{value}",))]


def name(db: sqlite3.Connection, home: str, sort: str, values: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO aliases VALUES (?, ?)", [(f"{sort}:{one}", home) for one in values])


def unname(db: sqlite3.Connection, home: str, sort: str, value: str) -> None:
    db.execute("DELETE FROM aliases WHERE alias = ? AND home = ?", (f"{sort}:{value}", home))


def give_up_origin(db: sqlite3.Connection, home: str, origin: str) -> None:
    unname(db, home, "origin", origin)
    name(db, home, "former", [origin])


def redirect(data_dir: Path, old: str, new: str) -> None:
    """Whatever led to the first ledger leads to the second, and stays there though the origins differ."""
    with closing(open_registry(data_dir)) as db, transaction(db):
        joined = [origin for home in (old, new) for origin in named(db, home, "origin") or [""]]
        name(db, new, "joined", joined)
        db.execute("UPDATE OR REPLACE aliases SET home = ? WHERE home = ?", (new, old))
        db.execute("UPDATE places SET home = ? WHERE home = ?", (new, old))
        save_copies(db, data_dir, (new, old))


def rule_out(data_dir: Path, home: str, other: str) -> None:
    with closing(open_registry(data_dir)) as db, transaction(db):
        name(db, home, "unrelated", [other])
        save_copies(db, data_dir, [home])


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
