"""Imports the TypeScript Memorix's export or data directory, or a graph file, and accounts for every row."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from memorix.capture.conversations.checkpoints import checkpoint_record
from memorix.capture.imports.intake import Tally, Text, values
from memorix.capture.imports.notes import import_notes
from memorix.codegraph.checkout import Checkout
from memorix.compat.importer import workspaces
from memorix.compat.importer.graph import graph_lines, graph_notes, is_graph
from memorix.compat.importer.memories import MemoryReader, time_of
from memorix.compat.importer.tables import (
    TYPESCRIPT,
    ProjectIds,
    Row,
    Tables,
    database_in,
    ids_of,
    is_export,
    is_known_as,
    narrowed,
    of_database,
    of_exports,
    owner,
)
from memorix.compat.importer.writing import Anchoring, MemoryWriter
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import IMPORT
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.notes import listed
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.project import Project
from memorix.store.ledger import Record

# Its bookkeeping, and its indexes of code and files, which hold nothing of their own.
_DERIVED = ("meta", "schema_migrations", "code_", "maintenance_", "knowledge_page", "knowledge_proposals")
_WHY_NOT = {
    "team_": "Memorix doesn't orchestrate agents",
    "media_": "Memorix keeps no media",
    "chat_": "Memorix has no chat agent",
    "memory_outcome_": "use is counted afresh",
}
_PROJECTS_NAMED = 20
_DONE = ("completed", "done", "passed")


class Importer:
    def __init__(self, project: Project, named: Sequence[str], tally: Tally) -> None:
        """`named` are the ids to take for this project's, instead of those that its rules give."""
        self._project = project
        self._memory = project.memory
        self._named = ProjectIds.of(named) if named else None
        self._tally = tally

    @cached_property
    def _today(self) -> Checkout:
        return self._project.checkout(finish_scan=True)

    def read_text(self, text: Text, name: str) -> str | None:
        """Returns the name of the format, or None, having read nothing, if it is neither of its two."""
        first: Row = next((value for _, value in values(text, name)), {})
        if is_export(first):
            self._read_exports([export for _, export in values(text, name)], name)
            return "typescript"
        if self._named:
            raise MemorixError(
                f"{name} is not the TypeScript Memorix's, so it has no projects to choose from."
            )
        if not is_graph(first):
            return None
        notes = list(graph_notes(values(text, name), name, self._tally))
        import_notes(self._project, notes, name, self._tally)
        return "graph"

    def _read_exports(self, exports: Sequence[Row], name: str) -> None:
        """An export is of one project, so whoever names the file has chosen it."""
        tables = of_exports(exports, name)
        if self._named:
            tables = self._narrowed(tables, self._named, name)
        elif (its := owner(exports[0])) and not is_known_as(self._today.root, its):
            self._tally.warnings.append(f"{name} was exported from the project {one_line(its, 80)}.")
        self._memories(tables)

    def read_database(self, given: Path, whole_graph: bool) -> None:
        """`given` is the database, or the data directory."""
        path = database_in(given) if given.is_dir() else given
        memory, tally, every = self._memory, self._tally, of_database(path)
        ids = self._named or ids_of(self._today.root, path.parent, tally)
        own = self._narrowed(every, ids, str(path))
        self._memories(own)
        lines = enumerate(graph_lines(every, own, whole_graph, tally), 1)
        notes = list(graph_notes(lines, "its graph", tally, strict=False))
        import_notes(self._project, notes, f"{TYPESCRIPT}graph", tally)
        runs = [_run_record(row, memory.now()) for row in own["knowledge_workflow_runs"]]
        _append_records(memory, "workflow runs", runs, tally)
        spelled = {str(owner(row)) for rows in own.rows.values() for row in rows}
        if files := workspaces.files(own, filter(ids.has, spelled), path.parent, self._today.root, tally):
            workspaces.copy(files, memory, self._project.writable_workspace(), tally)
        self._count_unread(every, ids)

    def _count_unread(self, every: Tables, ids: ProjectIds) -> None:
        for table, rows in every.unread.items():
            if not table.startswith(_DERIVED):
                why = (why for start, why in _WHY_NOT.items() if table.startswith(start))
                count = sum(count for its, count in rows.items() if its is None or ids.has(its))
                self._tally.leave(one_line(table, 60), next(why, "this table is unknown to Memorix"), count)

    def _narrowed(self, tables: Tables, ids: ProjectIds, name: str) -> Tables:
        own, others = narrowed(tables, ids, self._tally), self._tally.other_projects
        if others and not any(ids.has(owner(row)) for rows in own.rows.values() for row in rows):
            listed = ", ".join(
                f"{one_line(its, 80)} ({rows:,})" for its, rows in others.most_common(_PROJECTS_NAMED)
            )
            raise MemorixError(
                f"{name} has no rows of {' or '.join(sorted(ids.names))}, only of {listed}."
                " Run this in that project, or name its id with --from-project."
            )
        return own

    def _memories(self, tables: Tables) -> None:
        tally = self._tally
        items = list({item.key: item for item in MemoryReader(tables, tally).items()}.values())
        anchoring = Anchoring(self._today, tables, tally)
        MemoryWriter(self._memory, tally).write(items, anchoring)
        if anchoring.unchecked:
            tally.warnings.append(
                f"Git's history here lacks the code that {anchoring.unchecked:,} of the memories were written"
                " about. They are shown as unchecked until `memorix claim confirm` ties them to today's."
            )
        import_summaries(self._memory, tables, tally)


def import_summaries(memory: Memory, tables: Tables, tally: Tally) -> None:
    """As checkpoints, not claims: a summary says what was done, not what is true."""
    for table, what in (("compaction_checkpoints", "compaction checkpoints"), ("sessions", "sessions")):
        records = []
        for row in tables[table]:
            # A compaction's columns are known only by their names.
            text = next((str(row[name]) for name in row if "summary" in name.lower() and row[name]), "")
            at = max(filter(None, (time_of(row[name]) for name in row if name.endswith("At"))), default=None)
            conversation = one_line(str(row.get("sessionId") or row.get("id") or ""))
            if not text.strip():
                tally.leave(what, "no summary was written")
            elif not (at and conversation):
                tally.leave(what, "it has no id or no time")
            else:
                id_, agent = digest(TYPESCRIPT, table, str(row.get("id")), at), str(row.get("agent") or "")
                ended = bool(row.get("endedAt"))
                records.append(
                    checkpoint_record(id_, conversation, at, agent=agent, summary=text, ended=ended)
                )
        _append_records(memory, what, records, tally)


def _append_records(memory: Memory, what: str, records: list[Record], tally: Tally) -> None:
    def add(recorder: Recorder, records: list[Record]) -> None:
        for record in records:
            tally.count(what, "stored" if recorder.ledger.append(record) else "skipped")

    for batch in batches(records):
        memory.write("project", IMPORT, partial(add, records=batch))


def _run_record(row: Row, now: str) -> Record:
    """It has no gate results: its verdict was on code that we can't name."""
    run = "r" + digest(TYPESCRIPT, str(row.get("id")))[1:]
    evidence = listed(row.get("selectedEvidenceJson"))
    return {
        "type": "run",
        "id": "r" + digest(run, str(row.get("outcome")))[1:],
        "key": str(row.get("workflowId", "")),
        "run": run,
        "at": time_of(row.get("completedAt")) or time_of(row.get("startedAt")) or now,
        "by": IMPORT,
        "task": one_line(str(row.get("task", ""))),
        "phases": _phases_done(row.get("phaseStateJson")),
        "evidence": [one_line(str(item)) for item in evidence] if isinstance(evidence, list) else [],
        "outcome": row.get("outcome"),
        "reason": one_line(str(row.get("failureReason", ""))),
        "original": row,
    }


def _phases_done(text: object) -> list[str]:
    with suppress(ValueError, RecursionError):  # the row is kept whole all the same
        if isinstance(states := json.loads(str(text)), dict):
            return [
                phase
                for phase, state in states.items()
                if (state.get("status") if isinstance(state, dict) else state) in _DONE
            ]
    return []
