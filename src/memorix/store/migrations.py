"""The ledger's schema, as ordered steps. Append a step to change it; never edit one that has shipped.

A step is written with sqlite-utils, but not run by its `Migrations`: that keeps its own table in place of
`schema_migrations`, and looks for pending steps before it has the write lock.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memorix.core.clock import timestamp
from memorix.store import backups
from memorix.store.faults import DamagedLedger, LedgerError
from memorix.store.sqlite import tables, transaction

if TYPE_CHECKING:
    from sqlite_utils import Database

# SQLite uses an index on an expression only for a query that spells it the same.
KEY = "json_extract(body, '$.key')"
KEYED = "type NOT IN ('event', 'source', 'snapshot')"


class Migration(NamedTuple):
    name: str
    apply: Callable[[Database], None]


def _records(db: Database) -> None:
    records = db.create_table(
        "records",
        {"seq": int, "type": str, "id": str, "claim": str, "body": str},
        pk="seq",
        not_null=("type", "id", "body"),
    )
    records.create_index(["type", "id"], unique=True)
    records.create_index(["claim"])
    db.execute(f"CREATE INDEX records_by_key ON records (type, {KEY}) WHERE {KEYED}")
    numbers = db.create_table("claim_numbers", {"number": int, "claim": str}, pk="number", not_null=["claim"])
    numbers.create_index(["claim"], unique=True)


MIGRATIONS = (Migration("records", _records),)


def version(db: sqlite3.Connection, path: Path, known: int) -> int:
    """How many steps the ledger has had. Refuses a file that this release must not write to."""
    names = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not names:
        return 0
    if "schema_migrations" not in names:
        raise DamagedLedger(path, "not a Memorix ledger, and was left untouched")
    applied: int = db.execute("SELECT coalesce(max(version), 0) FROM schema_migrations").fetchone()[0]
    if applied > known:
        raise LedgerError(
            f"{path} was written by a newer Memorix (schema {applied}; this one knows {known}),"
            " and was left untouched.",
            "Upgrade Memorix.",
            "the ledger is from a newer Memorix; upgrade it",
        )
    return applied


def migrate(db: sqlite3.Connection, path: Path, steps: Sequence[Migration], now: datetime) -> None:
    """Applies the pending steps, each in one transaction and after a backup."""
    ledger = tables(db)
    while True:
        with transaction(db):
            # Read under the lock: another process may have done the step while we waited.
            applied = version(db, path, len(steps))
            if applied == len(steps):
                return
            if applied:
                backups.take(path.parent, now, f"schema-{applied}")
            columns = {"version": int, "name": str, "applied_at": str}
            done = ledger.create_table("schema_migrations", columns, pk="version", if_not_exists=True)
            steps[applied].apply(ledger)
            done.insert({"version": applied + 1, "name": steps[applied].name, "applied_at": timestamp(now)})
