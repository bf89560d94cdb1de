"""The TypeScript Memorix's database or export as plain rows, and which of them are this project's."""

import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from memorix.capture.imports.intake import Tally
from memorix.compat.camel import Camel
from memorix.core.errors import MemorixError
from memorix.core.text import decode
from memorix.knowledge.claims.notes import Texts, listed
from memorix.repo.identity import aliases, normalise_origin

TYPESCRIPT = "typescript-memorix:"  # starts the locator of what came from the TypeScript Memorix
Row = dict[str, Any]

DATABASE = "memorix.db"
_READ = (
    *("observations", "observation_code_refs", "sessions", "compaction_checkpoints", "mini_skills"),
    *("graph_entities", "graph_relations", "knowledge_claims", "knowledge_claim_evidence"),
    *("knowledge_claim_events", "knowledge_workspaces", "knowledge_workflows", "knowledge_workflow_runs"),
    *("long_term_memories", "long_term_memory_evidence", "long_term_memory_events", "knowledge_pages"),
)
# Its code index is large, and of use only to learn which place a memory's code reference means.
_REFERRED = {"code_files": "fileId", "code_symbols": "symbolId"}
_TRIES = 20
_ALIASES = ".project-aliases.json"
_BY_FOLDER = ("local/", "untracked/")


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


class _Group(Camel):
    canonical: str
    aliases: Texts
    root_paths: Texts
    git_remote: str | None = None


class _Groups(BaseModel):
    groups: list[_Group]


class ProjectIds(NamedTuple):
    """The ids under which it knew this project."""

    names: frozenset[str]

    @classmethod
    def of(cls, names: Collection[str]) -> "ProjectIds":
        # It keeps a remote's case, so one repository may have several spellings. Folders are what they are.
        return cls(frozenset(name if name.startswith(_BY_FOLDER) else name.lower() for name in names))

    def has(self, name: object) -> bool:
        return ProjectIds.of([str(name)]).names <= self.names


def ids_of(root: Path, folder: Path | None, tally: Tally) -> ProjectIds:
    """By its own rules, and by the alias file in its data directory, `folder`."""
    here = aliases(root)
    places = {root, Path(here.place)}  # a worktree, and the main one
    by_folder = {prefix + place.name for prefix in _BY_FOLDER for place in places}
    own = {_remote_id(here.origin)} if here.origin else by_folder
    names = set(own)
    for group in _groups(folder / _ALIASES, tally) if folder else ():
        roots = set(map(Path, group.root_paths))
        same_remote = group.git_remote and normalise_origin(group.git_remote, root) == here.origin
        if not (roots & places or same_remote):
            continue
        members = {group.canonical, *group.aliases}
        if roots & places:
            names |= by_folder & members
        if len(roots - places) <= (not roots & places):  # one folder has had all these names
            names |= {name for name in members if not _is_namesake(name, own)}
    return ProjectIds.of(names)


def is_known_as(root: Path, name: str) -> bool:
    return ids_of(root, None, Tally()).has(name)


def _is_namesake(name: str, own: set[str]) -> bool:
    """It also groups ids that merely end alike, such as acme/api and other/api."""
    remotes = (other for other in own if not other.startswith(_BY_FOLDER))
    last = name.rpartition("/")[2].lower()
    return not name.startswith(_BY_FOLDER) and any(other.rpartition("/")[2] == last for other in remotes)


def _remote_id(origin: str) -> str:
    path = origin.removeprefix("file:") if origin.startswith("file:") else origin.partition("/")[2]
    return path.strip("/").removesuffix(".git").lower()


def _groups(path: Path, tally: Tally) -> list[_Group]:
    try:
        return _Groups.model_validate_json(decode(path.read_bytes())).groups
    except FileNotFoundError:
        return []
    except (OSError, ValidationError):
        tally.warnings.append(f"{path} can't be read, so this project's earlier ids were not looked for.")
        return []


def owner(row: Row) -> str | None:
    name = row.get("projectId", row.get("originProjectId"))
    return None if name is None else str(name)


def narrowed(tables: Tables, ids: ProjectIds, tally: Tally) -> Tables:
    """Without other projects' rows. One that names no project is reached through its parent, or not."""
    kept: dict[str, list[Row]] = {}
    for name, rows in tables.rows.items():
        kept[name] = []
        for row in rows:
            if (its := owner(row)) is None or ids.has(its) or is_portable(row):
                kept[name].append(row)
            elif not name.startswith("code_"):
                tally.other_projects[its] += 1
    return Tables(kept, tables.unread)


def is_portable(row: Row) -> bool:
    """A long-term memory that follows its user into every project."""
    return row.get("scope") == "user" and row.get("portability") == "portable"
