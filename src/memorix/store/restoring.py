"""Rebuilds a ledger from a backup and its own remains, and puts it in place under running processes."""

from __future__ import annotations

import json
import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.core.clock import Clock
from memorix.core.errors import MemorixError
from memorix.core.files import make_folder, replacing
from memorix.store import backups, faults, migrations
from memorix.store.ledger import ERASURES, LEDGER_NAME, STAGING_NAME, Ledger, Record, encoded, erasures
from memorix.store.sqlite import connect, copy, discard, is_corrupt, peek, tables, transaction

if TYPE_CHECKING:
    from sqlite_utils import Database

_log = logging.getLogger(__name__)

SET_ASIDE = "set-aside"
_START = re.compile(r'\{"type":"')
_STEP = 256  # rows
_LEAST_ROW_BYTES = 40


class Rebuilt(NamedTuple):
    backup: Path | None  # the one that it started from
    unusable: list[Path]  # newer ones that failed their checks
    records: int
    salvaged: int  # of those, what the backup lacked
    set_aside: Path | None
    was_damaged: bool


def restore(
    folder: Path, clock: Clock, is_valid: Callable[[Any], bool], named: Path | None = None
) -> Rebuilt | None:
    """A damaged ledger becomes all that its backup and its remains hold. A sound one goes back to `named`.

    None if it is sound and no backup is named. Either way a purge stays in force.
    """
    if named and (fault := backup_fault(named)):
        raise MemorixError(f"{named} can't be restored: {fault}. `memorix backup list` shows the others.")
    with closing(Ledger(folder, clock)) as ledger, ledger.held(), ledger.explained():
        damaged = _is_damaged(ledger)
        if not (damaged or named):
            return None
        staging = folder / STAGING_NAME
        shutil.rmtree(staging, ignore_errors=True)  # of a restore that was killed
        try:
            with backups.holding(folder):
                newest, unusable = _newest_usable(folder) if damaged else (None, [])
                base = named or newest
                aside = set_aside(ledger.path, folder, clock, "corrupt" if damaged else "replaced")
                with closing(_staged(base, staging, clock)) as db, transaction(db):
                    staged = tables(db)
                    before = staged.table("records").count
                    for remains in filter(None, (newest if named else None, aside)):
                        _take_in(staged, remains, is_valid, everything=damaged)
                    salvaged = staged.table("records").count - before
            # From here on a killed restore finds its result as the newest backup.
            result = backups.take(folder, clock(), "restored", staging / LEDGER_NAME)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        ledger.close()
        _put_in_place(result.path, ledger.path, damaged)
    return Rebuilt(base, unusable, result.records, salvaged, aside, damaged)


def backup_fault(path: Path) -> str | None:
    try:
        with closing(peek(path)) as db:
            if not migrations.version(db, path, len(migrations.MIGRATIONS)):
                return "it is empty"
            backups.check(db)
    except faults.DamagedLedger:
        return "it is not a Memorix ledger"
    except faults.LedgerError:
        return "it is from a newer Memorix"
    except faults.FAILURES as error:
        return str(error).partition(" with text")[0]
    return None


def set_aside(path: Path, folder: Path, clock: Clock, why: str) -> Path | None:
    """Keeps the file's bytes, in a place where only a purge changes them."""
    if not path.exists() or not path.stat().st_size:
        return None
    target = free_name(folder, f"ledger-{clock():%Y-%m-%d}-{why}", ".db")
    with path.open("rb") as original, replacing(target, private=True) as kept:
        shutil.copyfileobj(original, kept)
    return target


def free_name(folder: Path, stem: str, suffix: str = "") -> Path:
    """A path among what was set aside that is not taken."""
    make_folder(folder / SET_ASIDE, private=True)
    path, number = folder / SET_ASIDE / f"{stem}{suffix}", 1
    while path.exists():
        path = path.with_name(f"{stem}-{(number := number + 1)}{suffix}")
    return path


def set_aside_holding(folder: Path, signs: Iterable[str]) -> list[Path]:
    """The files that were set aside and hold any of these strings, which are in lower case."""
    wanted = [sign.encode("utf-8", "replace") for sign in signs if sign]
    kept = sorted(path for path in (folder / SET_ASIDE).rglob("*") if path.is_file())
    return [path for path in kept if any(map(path.read_bytes().lower().__contains__, wanted))]


def rewrite(
    path: Path,
    clock: Clock,
    is_valid: Callable[[Any], bool],
    changes: Callable[[Sequence[Record]], Sequence[Record]],
    signs: Iterable[str],
) -> None:
    """For a purge: puts changed records into a ledger that was set aside.

    A damaged one becomes a sound one of all that can be read from it, if that changes or it holds a sign.
    """
    staging = path.with_name(STAGING_NAME)
    shutil.rmtree(staging, ignore_errors=True)  # of a purge that was killed
    damaged = bool(backup_fault(path))
    try:
        with closing(_staged(None if damaged else path, staging, clock)) as db:
            staged = tables(db)
            records = staged.table("records")
            with transaction(db):
                if damaged:
                    _take_in(staged, path, is_valid, everything=True)
                rows = {(row["type"], row["id"]): row for row in records.rows}
                changed = changes([json.loads(row["body"]) for row in rows.values()])
                for record in changed:
                    records.update(rows[record["type"], record["id"]]["seq"], {"body": encoded(record)})
            staged.vacuum()
        content = path.read_bytes().lower() if damaged else b""
        if changed or any(sign.encode("utf-8", "replace") in content for sign in signs):
            with (staging / LEDGER_NAME).open("rb") as rewritten, replacing(path, private=True) as kept:
                shutil.copyfileobj(rewritten, kept)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _is_damaged(ledger: Ledger) -> bool:
    try:
        ledger.check()
    except faults.DamagedLedger:
        return True
    return False


def _newest_usable(folder: Path) -> tuple[Path | None, list[Path]]:
    unusable: list[Path] = []
    for backup in backups.listed(folder):
        if not backup_fault(backup.path):
            return backup.path, unusable
        unusable.append(backup.path)
    return None, unusable


def _staged(base: Path | None, staging: Path, clock: Clock) -> sqlite3.Connection:
    """A copy of `base` in today's schema."""
    db = connect(staging / LEDGER_NAME)
    try:
        db.execute("PRAGMA secure_delete = ON")
        if base:
            with closing(peek(base)) as original:
                copy(original, db)
        migrations.migrate(db, staging / LEDGER_NAME, migrations.MIGRATIONS, clock())
    except BaseException:
        db.close()
        raise
    return db


def _take_in(ledger: Database, remains: Path, is_valid: Callable[[Any], bool], everything: bool) -> None:
    """Adds the records that `ledger` lacks, or only the purges among them."""
    records, numbers = ledger.table("records"), ledger.table("claim_numbers")
    if everything:  # so that a claim keeps its number
        found = readable_rows(remains, "claim_numbers", "number, claim")
        sound = ({"number": number, "claim": claim} for number, claim in found if isinstance(number, int))
        numbers.insert_all(sound, ignore=True)
    rows = {(row["type"], row["id"]): row for row in records.rows}
    changed = {}
    for record in filter(_has_key, _salvaged(remains)):
        key = record["type"], record["id"]
        if row := rows.get(key):
            is_wanted = _fullness(record) < _fullness(json.loads(row["body"]))
        else:
            is_wanted = everything or record.get("kind") == "purged"
            claim = record.get("claim") if record["type"] == "event" else None
            row = {"seq": len(rows) + 1, "type": record["type"], "id": record["id"], "claim": claim}
        if is_wanted and is_valid(record):
            rows[key] = changed[key] = row | {"body": encoded(record)}
    records.insert_all(changed.values(), replace=True)
    numbers.insert_all(({"claim": row["claim"]} for row in changed.values() if row["claim"]), ignore=True)


def _has_key(record: object) -> bool:
    parts = (record.get("type"), record.get("id")) if isinstance(record, dict) else (None,)
    return all(isinstance(part, str) and part.isprintable() for part in parts)


def _fullness(record: Record) -> tuple[int, int, int]:
    """A record only ever changes by losing something, though a mark may be longer than the word it hides."""
    return len(record.keys() - {ERASURES}), -erasures(record), len(encoded(record))


def _put_in_place(rebuilt: Path, path: Path, damaged: bool) -> None:
    """Through SQLite and into the same file. After a rename, a process that had the old file open would take
    the new one's journal for its own; and Windows refuses to rename an open file.
    """
    if not path.exists():
        discard(path)  # a journal that outlived its ledger
    for emptied in (False, True):
        try:
            with closing(peek(rebuilt)) as source, closing(connect(path)) as db:
                db.execute("PRAGMA secure_delete = ON")
                copy(source, db)
                backups.check(db)
            return
        except sqlite3.Error as error:
            if emptied or not (damaged and (is_corrupt(error) or "readonly" in str(error))):
                raise
            _log.info("SQLite can't write over %s, so it is emptied first: %s", path, error)
            os.truncate(path, 0)


def _salvaged(path: Path) -> Iterator[Any]:
    """The records that SQLite can reach, in order, then those found in the raw bytes. Some come twice."""
    for (body,) in readable_rows(path, "records", "CAST(body AS BLOB)"):
        try:
            yield json.loads(body)
        except (TypeError, ValueError) as error:
            _log.info("A record of %s is garbled: %s", path, type(error).__name__)
    yield from _carved(path)


def readable_rows(path: Path, table: str, columns: str) -> Iterator[Any]:
    """Steps around the pages that are damaged."""
    with closing(peek(path)) as db:
        if _read(db, "PRAGMA writable_schema = ON") is None:  # it then opens a file that was cut short
            return
        if _read(db, f"SELECT 1 FROM sqlite_master WHERE name = '{table}'") != [(1,)]:
            return
        most = path.stat().st_size // _LEAST_ROW_BYTES
        last = _read(db, f"SELECT coalesce(max(rowid), 0) FROM {table}")
        query = f"SELECT {columns} FROM {table} WHERE rowid BETWEEN ? AND ?"
        for start in range(1, min(last[0][0] if last else most, most) + 1, _STEP):
            if (found := _read(db, query, start, start + _STEP - 1)) is not None:
                yield from found
            else:
                for one in range(start, start + _STEP):
                    yield from _read(db, f"SELECT {columns} FROM {table} WHERE rowid = ?", one) or ()


def _read(db: sqlite3.Connection, query: str, *values: int) -> list[Any] | None:
    try:
        return db.execute(query, values).fetchall()
    except sqlite3.Error:
        return None  # the caller counts what is missing


def _carved(path: Path) -> Iterator[Any]:
    """A record that fits in a page lies there in one piece, even if nothing leads to the page any more."""
    text = path.read_bytes().decode("latin-1")
    at = 0
    while found := _START.search(text, at):
        at = found.end()
        piece = text[found.start() : found.start() + 4096]
        try:
            _, length = json.JSONDecoder().raw_decode(piece)
            yield json.loads(piece[:length].encode("latin-1"))
        except (ValueError, RecursionError):
            continue  # cut off by the page's end
        at = found.start() + length
