"""A named state of the code, and how much of it the index has seen."""

import json
import logging
import sqlite3
from dataclasses import asdict, dataclass, replace
from typing import Any

from memorix.codegraph.worktree import WorktreeState
from memorix.store.sqlite import transaction

_KEPT = 200  # of each worktree
_KEPT_IN_ALL = 5000  # since worktrees come and go
_TABLE = """CREATE TABLE IF NOT EXISTS snapshots (
    worktree TEXT NOT NULL, epoch INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (worktree, epoch))"""


@dataclass(frozen=True)
class Completeness:
    indexed: int
    pending: int  # not scanned yet
    limits: tuple[str, ...]  # the settings that cut the scan short
    skipped: dict[str, int]  # why -> how many files
    providers: dict[str, int]  # provider -> how many files it outlined
    parser_coverage: float  # the mean share of a file that parsed
    errors: tuple[str, ...]


@dataclass(frozen=True)
class Snapshot:
    id: str  # the same for the same revision and content
    provider: str
    revision: str | None
    fingerprint: str
    worktree: WorktreeState
    changed_paths: int
    time: str
    completeness: Completeness
    confidence: float = 1.0  # in its symbols, from 0 to 1
    epoch: int = 1  # counts the states that this worktree has been seen in
    previous: str | None = None

    @property
    def complete(self) -> bool:
        """Whether every file that belongs in the index is in it."""
        seen = self.completeness
        return not (seen.pending or seen.limits or seen.skipped.get("unreadable"))

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return {**record, "complete": self.complete}


def place(activity: sqlite3.Connection, worktree: str, snapshot: Snapshot) -> Snapshot:
    """`snapshot` with its place in the worktree's sequence, recorded if the activity file is free."""
    try:
        activity.execute(_TABLE)
        row = activity.execute(
            "SELECT record FROM snapshots WHERE worktree = ? ORDER BY epoch DESC LIMIT 1", (worktree,)
        ).fetchone()
        if row:
            last = json.loads(row[0])
            if last["id"] == snapshot.id:
                return replace(snapshot, time=last["time"], epoch=last["epoch"], previous=last["previous"])
            snapshot = replace(snapshot, epoch=last["epoch"] + 1, previous=last["id"])
        with transaction(activity):
            activity.execute(
                "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)",
                (worktree, snapshot.epoch, json.dumps(snapshot.to_json())),
            )
            activity.execute(
                "DELETE FROM snapshots WHERE worktree = ? AND epoch <= ?", (worktree, snapshot.epoch - _KEPT)
            )
            activity.execute(
                "DELETE FROM snapshots WHERE rowid <= (SELECT max(rowid) FROM snapshots) - ?", (_KEPT_IN_ALL,)
            )
    except sqlite3.Error as error:
        logging.getLogger(__name__).info("The snapshot was not recorded: %s", error)
    return snapshot
