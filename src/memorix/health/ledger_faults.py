"""Whether a ledger is sound, and whether it can be written to. Neither check changes a record."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from memorix.core.clock import system_clock
from memorix.core.errors import MemorixError
from memorix.project import Project
from memorix.store.faults import UNREGISTERED
from memorix.store.ledger import Ledger
from memorix.store.sqlite import connect, is_busy, transaction

_WAIT = 2.0  # seconds, for another process
_ROOM = 128 * 1024  # bytes that storing a claim may need, with its journal


def ledger_fault(folder: Path) -> str | None:
    """What is wrong with the ledger in `folder` and what to do about it. It reads the whole file."""
    with closing(Ledger(folder, system_clock)) as ledger:
        try:
            ledger.check()
        except MemorixError as error:
            return str(error)
    return None


def require_readable(folder: Path) -> None:
    with closing(Ledger(folder, system_clock, wait=_WAIT)) as ledger:
        ledger.last()


def why_writes_fail(project: Project) -> str | None:
    """Found by trying, for the project's claims and the user's. None if both can be stored now."""
    for shelf in map(project.memory.shelf, ("project", "user")):
        if fault := write_fault(shelf.folder) or index_fault(shelf.index):
            return fault
    return None


def write_fault(folder: Path, wait: float = _WAIT) -> str | None:
    """Why a claim could not be stored in `folder` now, found by a real write. It makes no folder."""
    with closing(Ledger(folder, system_clock, wait=wait)) as ledger:
        try:
            if os.path.lexists(folder) or folder.name == UNREGISTERED:
                ledger.probe()
            with ledger.explained():
                _grow(ledger.path)
        except MemorixError as error:
            return str(error)
    return None


def index_fault(index: Path) -> str | None:
    """A write needs the claim index's lock too. Its other faults stop no write."""
    try:
        if index.exists():
            with closing(connect(index, wait=_WAIT)) as db, transaction(db):
                pass
    except (sqlite3.Error, OSError) as error:
        if is_busy(error):
            return f"Another process has held {index} for over {_WAIT:g} s. Try again when it is done."
    return None


def _grow(ledger: Path) -> None:
    """The probe rewrites a page, which still works where no file can get any larger."""
    with tempfile.TemporaryFile(dir=next(filter(Path.is_dir, ledger.parents))) as scratch:
        scratch.seek(ledger.stat().st_size if ledger.exists() else 0)
        scratch.write(os.urandom(_ROOM))  # a file system may compress zeros away
        scratch.flush()
