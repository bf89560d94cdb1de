"""Takes what can still be read from a damaged passage file, since clients delete their transcripts."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorix.knowledge.passages import store as file_format
from memorix.knowledge.passages.passage import Passage
from memorix.store.sqlite import peek

if TYPE_CHECKING:
    from memorix.project import Project

_PAGE_COUNT = slice(28, 32)  # in SQLite's header; with zero there, it goes by the file's size
_PAGE_OF_ROWS = 13  # the first byte of one


def salvage(project: Project, is_late: Callable[[], bool] = lambda: False) -> None:
    """It goes on where it stopped. Commits and the transcripts that still exist are read again as usual."""
    store = project.passages
    if not (damaged := store.path.with_name(file_format.UNREAD_NAME)).exists():
        return
    from memorix.knowledge.passages.forgetting import is_forgotten

    with store.explained(), suppress(FileNotFoundError):  # another process has finished it
        erased = _erased(damaged)
        with store.writing():
            store.keep_out(erased)
        found: dict[str, list[Passage]] = defaultdict(list)
        for passage in _passages(damaged):
            if is_late():
                return
            if not passage.commit:
                found[passage.source].append(passage)
        for source, turns in found.items():
            if is_late():
                return
            is_shown = not is_forgotten(project, source)
            with store.writing():
                if damaged.exists():  # or an erasure has come between
                    store.adopt(file_format.Progress(source), sorted(turns, key=attrgetter("turn")), is_shown)
        damaged.replace(damaged.with_name(file_format.DAMAGED_NAME))


def _erased(damaged: Path) -> list[tuple[str]]:
    with suppress(sqlite3.Error), closing(peek(damaged)) as db:
        db.execute("PRAGMA writable_schema = ON")  # it then opens a file that was cut short
        return db.execute("SELECT id FROM erased").fetchall()
    return []


def _passages(damaged: Path) -> Iterator[Passage]:
    from memorix.store.restoring import readable_rows

    read = partial(readable_rows, damaged, "passages", file_format.COLUMNS)
    for row in read() if any(read()) else _rows_of_each_page(damaged):
        with suppress(sqlite3.DatabaseError):  # it is garbled, or another table's
            yield file_format.passage_in(*row)


def _rows_of_each_page(damaged: Path) -> Iterator[Any]:
    """Where nothing leads to the rows any more, a copy gets a new first page that points to each in turn."""
    content = bytearray(damaged.read_bytes())
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.execute(file_format.PASSAGES)
        (size,) = db.execute("PRAGMA page_size").fetchone()
        content[:size] = db.serialize()[:size]
        content[_PAGE_COUNT] = bytes(4)
        db.deserialize(content)
        for page, kind in enumerate(content[::size], 1):
            with suppress(sqlite3.Error):
                if kind == _PAGE_OF_ROWS:
                    db.executescript(
                        f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = {page}"
                        " WHERE type = 'table'; PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON"
                    )
                    yield from db.execute(
                        f"SELECT {file_format.COLUMNS} FROM passages NOT INDEXED"
                    ).fetchall()
