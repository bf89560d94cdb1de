"""What its agents did, as opposed to what they learned: sessions, compactions and workflow runs."""

import json
from contextlib import suppress
from functools import partial

from memorix.capture.conversations.checkpoints import checkpoint_record
from memorix.capture.imports.tally import Tally, batches
from memorix.compat.importer.memories import time_of
from memorix.compat.importer.tables import Row, Tables
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import IMPORT, TYPESCRIPT
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.notes import listed
from memorix.store.ledger import Record

_DONE = ("completed", "done", "passed")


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
        _append(memory, what, records, tally)


def import_runs(memory: Memory, rows: list[Row], tally: Tally) -> None:
    _append(memory, "workflow runs", [_run(row, memory.now()) for row in rows], tally)


def _append(memory: Memory, what: str, records: list[Record], tally: Tally) -> None:
    def add(shelf: Shelf, records: list[Record]) -> None:
        for record in records:
            tally.count(what, "stored" if shelf.ledger.append(record) else "skipped")

    for batch in batches(records):
        memory.write("project", partial(add, records=batch))


def _run(row: Row, now: str) -> Record:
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
