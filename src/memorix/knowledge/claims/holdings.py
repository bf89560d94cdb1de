"""What each worktree had at its last ingest, so that one doesn't retire what another still has.

It is kept in the activity file. Without it, the ledger follows the next worktree that is ingested.
"""

import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memorix.core.clock import Clock
from memorix.knowledge.claims.claim import Claim

_KEPT_SECONDS = 14 * 24 * 3600
_TABLE = "CREATE TABLE IF NOT EXISTS holdings (root BLOB PRIMARY KEY, at REAL, held TEXT, borrowed TEXT)"


class Holding(NamedTuple):
    held: set[str]  # the keys of versions of documents, and the ids of commits' claims
    borrowed: set[str]  # the ids of claims that stay for another worktree's sake alone


class Holdings:
    def __init__(self, activity: sqlite3.Connection, clock: Clock) -> None:
        self._db = activity
        self._clock = clock

    def note(self, root: Path, holding: Holding) -> None:
        now = self._clock().timestamp()
        lists = [json.dumps(sorted(names)) for names in holding]
        with suppress(sqlite3.Error):  # the next ingest notes it again
            self._db.execute(_TABLE)
            self._db.execute("DELETE FROM holdings WHERE at < ?", (now - _KEPT_SECONDS,))
            self._db.execute(
                "INSERT OR REPLACE INTO holdings VALUES (?, ?, ?, ?)", (os.fsencode(root), now, *lists)
            )

    def elsewhere(self, root: Path) -> set[str]:
        """What is held by the other worktrees that still exist and were ingested lately."""
        since = self._clock().timestamp() - _KEPT_SECONDS
        rows = self._rows("root, held", "root != ? AND at >= ?", os.fsencode(root), since)
        return {name for other, held in rows if os.path.lexists(other) for name in json.loads(held)}

    def without_borrowed(self, root: Path, claims: list[Claim]) -> list[Claim]:
        """A claim that someone has vouched for is theirs, in every worktree."""
        if not any(claim.derived for claim in claims):
            return claims
        rows = self._rows("root, borrowed", "root = ?", os.fsencode(root))
        borrowed = {id_ for _, ids in rows for id_ in json.loads(ids)}
        return [claim for claim in claims if not (claim.derived and claim.id in borrowed)]

    def _rows(self, columns: str, condition: str, *values: object) -> list[tuple[bytes, str]]:
        try:
            return self._db.execute(f"SELECT {columns} FROM holdings WHERE {condition}", values).fetchall()
        except sqlite3.Error:  # nothing has been ingested
            return []
