"""Its database or its export as plain rows, with whatever tables and columns that version had."""

import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from memorix.core.errors import MemorixError
from memorix.knowledge.claims.notes import listed

Row = dict[str, Any]

DATABASE = "memorix.db"
SIGNATURE = b"SQLite format 3\0"
_READ = (
    *("observations", "observation_code_refs", "sessions", "compaction_checkpoints", "mini_skills"),
    *("graph_entities", "graph_relations", "knowledge_claims", "knowledge_claim_evidence"),
    *("knowledge_claim_events", "knowledge_workspaces", "knowledge_workflows", "knowledge_workflow_runs"),
    *("long_term_memories", "long_term_memory_evidence", "long_term_memory_events", "knowledge_pages"),
)
# Its code index is large, and of use only to learn which place a memory's code reference means.
_REFERRED = {"code_files": "fileId", "code_symbols": "symbolId"}
_TRIES = 20


@dataclass
class Tables:
    rows: dict[str, list[Row]]
    unread: dict[str, Counter[str | None]] = field(default_factory=dict)  # rows, by their project's id

    def __getitem__(self, name: str) -> list[Row]:
        return self.rows.get(name, [])

    def grouped(self, name: str, column: str) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self[name]:
            groups.setdefault(str(row.get(column)), []).append(row)
        return groups


def is_export(first: Row) -> bool:
    return "observations" in first and not {"text", "entityType"} & first.keys()


def of_exports(exports: Sequence[Row], name: str) -> Tables:
    rows: dict[str, list[Row]] = {"observations": [], "sessions": []}
    for export, key in product(exports, rows):
        items = listed(export.get(key))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise MemorixError(f'{name}: "{key}" must be a list of objects. Export it again.')
        rows[key] += items
    return Tables(rows)


def database_in(folder: Path) -> Path:
    for path in (folder / DATABASE, folder / "data" / DATABASE):
        if path.is_file():
            return path
    if (folder / "observations.json").exists():
        raise MemorixError(
            f"{folder} is from before the TypeScript Memorix used SQLite. Run its `transfer export`,"
            " and import that file."
        )
    raise MemorixError(
        f"{folder} has no {DATABASE}. Name the TypeScript Memorix's data directory (~/.memorix/data),"
        " an export or a JSON Lines file."
    )


def of_database(path: Path) -> Tables:
    """Reads a copy: SQLite writes beside a database in WAL mode even when it only reads it."""
    try:
        with tempfile.TemporaryDirectory(prefix="memorix-") as folder:
            copy = Path(folder, DATABASE)
            _copy(path.resolve(), copy)
            with closing(sqlite3.connect(copy)) as db:
                db.text_factory = lambda data: data.decode("utf-8", "replace")
                tables = _read(db)
    except OSError as error:
        raise MemorixError(f"Cannot copy {path} to read it: {error}. Check access and free space.") from error
    except sqlite3.Error as error:
        raise MemorixError(f"Cannot read {path}: {error}. Import a backup of it, or an export.") from error
    if "observations" not in tables.rows:
        raise MemorixError(
            f"{path} is no database of the TypeScript Memorix: it has no table of observations."
            " To move a ledger of ours, use `memorix export`."
        )
    return tables


def _copy(path: Path, copy: Path) -> None:
    """A log that only grew meanwhile still fits the database. One that was checkpointed may not."""
    for _ in range(_TRIES):
        before = _state(path)
        shutil.copyfile(path, copy)
        for suffix in ("-wal", "-journal"):
            Path(f"{copy}{suffix}").unlink(missing_ok=True)
            try:
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            except FileNotFoundError:
                continue
        if _state(path) == before:
            return
    raise MemorixError(f"{path} keeps changing. Stop the TypeScript Memorix, and import it again.")


def _state(path: Path) -> tuple[int, int, bytes]:
    about = path.stat()
    try:
        with Path(f"{path}-wal").open("rb") as log:
            header = log.read(32)  # it gets a new salt when the log starts again
    except FileNotFoundError:
        header = b""
    return about.st_mtime_ns, about.st_size, header


def _read(db: sqlite3.Connection) -> Tables:
    listing = (
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        " AND sql NOT LIKE 'CREATE VIRTUAL%' ORDER BY name"
    )
    names = [name for (name,) in db.execute(listing)]
    tables = Tables({name: _rows(db, f"SELECT * FROM {name}") for name in _READ if name in names})
    for name in (name for name in names if name not in _READ):
        table = '"{}"'.format(name.replace('"', '""'))
        columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
        if name in _REFERRED and "id" in columns:
            wanted = json.dumps([row.get(_REFERRED[name]) for row in tables["observation_code_refs"]])
            query = f"SELECT * FROM {table} WHERE id IN (SELECT value FROM json_each(?))"
            tables.rows[name] = _rows(db, query, wanted)
        owner = next((column for column in ("projectId", "project_id") if column in columns), "NULL")
        tables.unread[name] = Counter(dict(db.execute(f"SELECT {owner}, count(*) FROM {table} GROUP BY 1")))
    return tables


def _rows(db: sqlite3.Connection, query: str, *values: str) -> list[Row]:
    """As its export spells them: keys in camel case, and no nulls."""
    cursor = db.execute(query, values)
    names = [to_camel(name) if "_" in name else name for name, *_ in cursor.description]
    return [
        {
            name: value.decode("utf-8", "replace") if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
            if value is not None
        }
        for row in cursor
    ]
