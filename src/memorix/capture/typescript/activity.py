"""What its agents did, as opposed to what they learned: sessions, compactions and workflow runs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from memorix.capture.tally import Tally
from memorix.capture.typescript.memories import ORIGIN, time_of
from memorix.capture.typescript.tables import Row, Tables
from memorix.core.text import one_line
from memorix.knowledge.claims import digest
from memorix.knowledge.events import IMPORT
from memorix.knowledge.memory import Memory
from memorix.knowledge.notes import listed
from memorix.knowledge.shelf import Shelf

_RUNS = "workflow runs"
_DONE = ("completed", "done", "passed")


class Summary(NamedTuple):
    what: str
    conversation: str
    agent: str
    text: str
    at: str


def summaries(tables: Tables, tally: Tally) -> Iterator[Summary]:
    for table, what in (("sessions", "sessions"), ("compaction_checkpoints", "compaction checkpoints")):
        for row in tables[table]:
            # Its versions differ in what they call a checkpoint's text and time.
            text = next((str(row[name]) for name in row if "summary" in name.lower() and row[name]), "")
            at = max(filter(None, (time_of(row[name]) for name in row if name.endswith("At"))), default=None)
            conversation = one_line(str(row.get("sessionId") or row.get("id") or ""))
            if not text.strip():
                tally.leave(what, "no summary was written")
            elif not (at and conversation):
                tally.leave(what, "it has no id or no time")
            else:
                yield Summary(what, conversation, str(row.get("agent") or ""), text, at)


def import_runs(memory: Memory, rows: list[Row], tally: Tally) -> None:
    def add(shelf: Shelf) -> None:
        for row in rows:
            tally.count(_RUNS, "stored" if shelf.ledger.append(_run(row, memory.now())) else "skipped")

    if rows:
        memory.write("project", add)


def _run(row: Row, now: str) -> dict[str, Any]:
    """It has no gate results: its verdict was on code that we can't name."""
    run = "r" + digest(ORIGIN, str(row.get("id")))[1:]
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
