"""Reads whatever records a ledger still holds, however it is damaged."""

import json
import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from memorix.store.sqlite import peek

_log = logging.getLogger(__name__)

_START = re.compile(r'\{"type":"')
_STEP = 256  # rows
_LEAST_ROW_BYTES = 40


def records(path: Path) -> Iterator[Any]:
    """Those that SQLite can reach, in order, then those found in the raw bytes. Some come twice."""
    for (body,) in rows(path, "records", "CAST(body AS BLOB)"):
        try:
            yield json.loads(body)
        except (TypeError, ValueError) as error:
            _log.info("A record of %s is garbled: %s", path, type(error).__name__)
    yield from _carved(path)


def rows(path: Path, table: str, columns: str) -> Iterator[Any]:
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
