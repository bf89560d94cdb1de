"""Whether a ledger is sound, and whether it can be written to. Neither check changes a record."""

import sqlite3
from contextlib import closing
from pathlib import Path

from memorix.core.clock import system_clock
from memorix.core.errors import MemorixError
from memorix.store import migrations
from memorix.store.ledger import LEDGER_NAME, Ledger
from memorix.store.sqlite import connect, transaction

RESTORE_COMMAND = "memorix backup restore"


def ledger_fault(folder: Path) -> str | None:
    """What is wrong with the ledger in `folder` and what to do about it. It reads the whole file."""
    with closing(Ledger(folder, system_clock)) as ledger:
        try:
            if ledger.last()[0]:
                with ledger._explained(), closing(connect(ledger.path)) as db:
                    migrations.verify(db)
        except MemorixError as error:
            return str(error)
    return None


def write_fault(folder: Path, wait: float = 2.0) -> str | None:
    """Why a claim could not be stored in `folder` now, found by a real write."""
    try:
        with closing(connect(folder / LEDGER_NAME, wait=wait)) as db, transaction(db):
            db.execute("PRAGMA user_version = 0")
    except (sqlite3.Error, OSError) as error:
        return f"Cannot write to {folder / LEDGER_NAME}: {error}."
    return None
