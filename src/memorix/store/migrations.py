"""The ledger's schema, as ordered steps. Append a step to change it; never edit one that has shipped."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memorix.core.clock import timestamp
from memorix.store import backups
from memorix.store.faults import DamagedLedger, LedgerError
from memorix.store.sqlite import transaction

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
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not tables:
        return 0
    if "schema_migrations" not in tables:
        raise DamagedLedger(path, "not a Memorix ledger, and was left untouched")
    applied: int = db.execute("SELECT coalesce(max(version), 0) FROM schema_migrations").fetchone()[0]
    if applied > known:
        raise LedgerError(
            f"{path} was written by a newer Memorix (schema {applied}; this one knows {known}),"
            " and was left untouched. Upgrade Memorix.",
            "the ledger is from a newer Memorix; upgrade it",
        )
    return applied


def migrate(db: sqlite3.Connection, path: Path, steps: Sequence[Migration], now: datetime) -> None:
    """Applies the pending steps, each in one transaction and after a backup."""
    from sqlite_utils import Database

    while True:
        with transaction(db):
            # Read under the lock: another process may have done the step while we waited.
            applied = version(db, path, len(steps))
            if applied == len(steps):
                return
            if applied:
                backups.take(path.parent, now, f"schema-{applied}")
            tables = Database(db, execute_plugins=False)
            columns = {"version": int, "name": str, "applied_at": str}
            tables.create_table("schema_migrations", columns, pk="version", if_not_exists=True)
            steps[applied].apply(tables)
            row = (applied + 1, steps[applied].name, timestamp(now))
            db.execute("INSERT INTO schema_migrations VALUES (?, ?, ?)", row)
