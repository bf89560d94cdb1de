"""Takes what can still be read from a damaged passage file, since clients delete their transcripts."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.knowledge.passages import store as file_format
from memorix.knowledge.passages.passage import Passage
from memorix.store.sqlite import peek

if TYPE_CHECKING:
    from memorix.project import Project

_PAGE_COUNT = slice(28, 32)  # in SQLite's header; with zero there, it goes by the file's size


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

    if not any(readable_rows(damaged, "passages", "1")):
        _mend_first_page(damaged)
    for row in readable_rows(damaged, "passages", file_format.COLUMNS):
        with suppress(sqlite3.DatabaseError):
            yield file_format.passage_in(*row)


def _mend_first_page(damaged: Path) -> None:
    """That page only lists the tables. The passages are the first of them, so they start on the second."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(file_format.PASSAGES)
        first = bytearray(db.serialize()[: db.execute("PRAGMA page_size").fetchone()[0]])
    first[_PAGE_COUNT] = bytes(4)
    with damaged.open("r+b") as file:
        file.write(first)
