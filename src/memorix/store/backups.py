"""Verified copies of a ledger, a bounded number of them, in the folder beside it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from memorix.core.files import replace
from memorix.store.sqlite import connect, copy, discard, failure, locked, verify

LEDGER_NAME = "ledger.db"
AUTOMATIC = "auto"

# A serial number orders them, since the clock may jump.
_NAME = re.compile(r"(\d+)-(\d{4}-\d\d-\d\dT\d{6}Z)-(\d+)-([a-z0-9-]+)\.db")
_TIME = "%Y-%m-%dT%H%M%SZ"
_LATEST_KEPT = 2
_DAYS_KEPT = 3  # the last automatic one of each, before those
_OTHERS_KEPT = 3  # by command, before a migration, after a purge or a restore
_GROWTH = 1.1  # so the copying costs a constant amount for each record
_FEW_RECORDS = 5000
_LONGEST_WAIT = 300  # seconds, for another process's backup


class Backup(NamedTuple):
    path: Path
    serial: int
    at: datetime
    records: int
    label: str


def listed(folder: Path) -> list[Backup]:
    """Of the ledger in `folder`, newest first."""
    try:
        names = os.listdir(folder / "backups")  # noqa: PTH208 (this runs on every call)
    except OSError:
        return []
    found = [
        Backup(
            folder / "backups" / it[0], int(it[1]), datetime.fromisoformat(_spelled(it[2])), int(it[3]), it[4]
        )
        for it in map(_NAME.fullmatch, names)
        if it
    ]
    return sorted(found, key=lambda backup: -backup.serial)


def is_due(folder: Path, records: int, now: datetime) -> bool:
    """After a tenth more records, or any more and an hour; a day, for a large ledger."""
    newest = next(iter(listed(folder)), None)
    if newest is None:
        return records > 0
    age = timedelta(hours=1 if records <= _FEW_RECORDS else 24)
    return records > newest.records * _GROWTH or (records != newest.records and abs(now - newest.at) >= age)


def take(folder: Path, now: datetime, label: str, source: Path | None = None) -> Backup:
    """Copies what the ledger, or `source`, has committed. The copy is named once it passes the checks."""
    with holding(folder, 0 if label == AUTOMATIC else _LONGEST_WAIT):
        taken = _take(folder, now, label, source or folder / LEDGER_NAME)
        _rotate(listed(folder))
        return taken


def start_over(folder: Path, now: datetime) -> None:
    """For a purge. Records are only ever added, so one new backup holds all that the old ones should."""
    with holding(folder):
        fresh = _take(folder, now, "after-purge", folder / LEDGER_NAME)
        for old in fresh.path.parent.iterdir():
            if old != fresh.path and old.is_file():
                old.unlink()


@contextmanager
def holding(folder: Path, wait: float = _LONGEST_WAIT) -> Iterator[None]:
    """Keeps other processes from adding or removing a backup."""
    with locked(folder / "backups.lock", wait):
        yield


def check(db: sqlite3.Connection) -> int:
    """Reads a whole ledger, and raises if it is corrupt. Returns how many records it has."""
    verify(db, "integrity_check")
    query = "SELECT count(*), total(NOT json_valid(body)), coalesce(max(seq), 0) FROM records"
    records, garbled, last = db.execute(query).fetchone()
    if garbled or records != last:
        raise failure(sqlite3.SQLITE_CORRUPT, f"{int(garbled) + last - records} records are unreadable")
    return int(records)


def _take(folder: Path, now: datetime, label: str, source: Path) -> Backup:
    draft = folder / "backups" / "draft"
    discard(draft)  # of a process that was killed
    try:
        # A connection of its own, since one that holds the write lock can't be a backup's source.
        with closing(connect(source)) as original, closing(connect(draft)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            copy(original, db)
            records = check(db)
        serial = max((backup.serial for backup in listed(folder)), default=0) + 1
        at = now.astimezone(UTC).replace(microsecond=0)
        path = draft.with_name(f"{serial}-{at:{_TIME}}-{records}-{label}.db")
        replace(draft, path)
    finally:
        discard(draft)
    return Backup(path, serial, at, records, label)


def _rotate(backups: list[Backup]) -> None:
    automatic = [backup for backup in backups if backup.label == AUTOMATIC]
    others = [backup for backup in backups if backup.label != AUTOMATIC]
    days = {backup.at.date(): backup for backup in automatic[:1]}
    for backup in automatic:
        days.setdefault(backup.at.date(), backup)
    kept = {*automatic[:_LATEST_KEPT], *list(days.values())[: 1 + _DAYS_KEPT], *others[:_OTHERS_KEPT]}
    for backup in set(backups) - kept:
        backup.path.unlink(missing_ok=True)


def _spelled(time: str) -> str:
    """With the colons that a name on Windows can't have."""
    return f"{time[:13]}:{time[13:15]}:{time[15:]}"
