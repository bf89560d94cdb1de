"""Imports its export or its data directory, and accounts for every row."""

from collections.abc import Callable, Sequence
from pathlib import Path

from memorix.capture.imports.lines import import_notes
from memorix.capture.imports.tally import Tally
from memorix.codegraph.checkout import Checkout
from memorix.compat.graph_file import graph_notes
from memorix.compat.importer import activity, projects, workspaces
from memorix.compat.importer.anchoring import Anchoring
from memorix.compat.importer.graph import graph_lines
from memorix.compat.importer.memories import Memories
from memorix.compat.importer.tables import Row, Tables, of_database, of_exports
from memorix.compat.importer.writing import Writer
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.events import TYPESCRIPT
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import Workspace

# Its bookkeeping, and its indexes of code and files, which hold nothing of their own.
_DERIVED = ("meta", "schema_migrations", "code_", "maintenance_", "knowledge_page", "knowledge_proposals")
_WHY_NOT = {
    "team_": "Memorix doesn't orchestrate agents",
    "media_": "Memorix keeps no media",
    "chat_": "Memorix has no chat agent",
    "memory_outcome_": "use is counted afresh",
}
_PROJECTS_NAMED = 20


class Importer:
    def __init__(self, memory: Memory, today: Checkout, named: Sequence[str], tally: Tally) -> None:
        """`named` are the ids to take for this project's, instead of those that its rules give."""
        self._memory = memory
        self._today = today
        self._named = projects.Ids.of(named) if named else None
        self._tally = tally

    def exports(self, exports: Sequence[Row], name: str) -> None:
        """An export is of one project, so whoever names the file has chosen it."""
        tables = of_exports(exports, name)
        if self._named:
            tables = self._narrowed(tables, self._named, name)
        elif (its := projects.owner(exports[0])) and not self._ids(None).has(its):
            self._tally.warnings.append(f"{name} was exported from the project {one_line(its, 80)}.")
        self._memories(tables)

    def database(self, path: Path, workspace: Callable[[], Workspace], whole_graph: bool) -> None:
        memory, tally, every = self._memory, self._tally, of_database(path)
        ids = self._named or self._ids(path.parent)
        own = self._narrowed(every, ids, str(path))
        self._memories(own)
        lines = enumerate(graph_lines(every, own, whole_graph, tally), 1)
        notes = list(graph_notes(lines, "its graph", tally, strict=False))
        import_notes(memory, notes, f"{TYPESCRIPT}graph", lambda: self._today, tally)
        activity.import_runs(memory, own["knowledge_workflow_runs"], tally)
        spelled = {str(projects.owner(row)) for rows in own.rows.values() for row in rows}
        if files := workspaces.files(own, filter(ids.has, spelled), path.parent, self._today.root, tally):
            workspaces.copy(files, memory, workspace(), tally)
        for table, rows in every.unread.items():
            if not table.startswith(_DERIVED):
                why = (why for start, why in _WHY_NOT.items() if table.startswith(start))
                count = sum(count for its, count in rows.items() if its is None or ids.has(its))
                tally.leave(one_line(table, 60), next(why, "this table is unknown to Memorix"), count)

    def _ids(self, folder: Path | None) -> projects.Ids:
        return projects.ids_of(self._today.root, folder, self._tally)

    def _narrowed(self, tables: Tables, ids: projects.Ids, name: str) -> Tables:
        own, others = projects.narrowed(tables, ids, self._tally), self._tally.other_projects
        if others and not any(ids.has(projects.owner(row)) for rows in own.rows.values() for row in rows):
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
        items = list({item.key: item for item in Memories(tables, tally).items()}.values())
        anchoring = Anchoring(self._today, tables, tally)
        Writer(self._memory, tally).write(items, anchoring)
        if anchoring.unchecked:
            tally.warnings.append(
                f"Git's history here lacks the code that {anchoring.unchecked:,} of the memories were written"
                " about. They are shown as unchecked until `memorix claim confirm` ties them to today's."
            )
        activity.import_summaries(self._memory, tables, tally)
