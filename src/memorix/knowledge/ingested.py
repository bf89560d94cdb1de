"""What has been ingested: ledger records that are written in the same transaction as the claims.

A record's `key` is its origin, and its `marks` give the claim that each statement became.
"""

from typing import Any

from memorix.core.ids import new_id
from memorix.knowledge.claims.memory import Memory
from memorix.store.ledger import Ledger, Record

TYPE = "ingested"
HISTORY = "git-history"
_FOLLOWING = ":following"


def note(ledger: Ledger, key: str, at: str, **details: Any) -> None:
    """For use inside a write."""
    ledger.append({"type": TYPE, "id": new_id(), "key": key, "at": at, **details})


def latest(ledger: Ledger, key: str) -> Record:
    """Empty if there is none."""
    return next(reversed(ledger.records(TYPE, key)), {})


def marks(*records: Record) -> dict[str, str]:
    """A record may have come from anyone's export, so what is malformed counts as missing."""
    tables = [table for record in records if isinstance(table := record.get("marks"), dict)]
    return {mark: id_ for table in tables for mark, id_ in table.items() if isinstance(id_, str)}


def is_following(memory: Memory) -> bool:
    return latest(memory.ledger, _FOLLOWING).get("on") is True


def set_following(memory: Memory, on: bool) -> None:
    if is_following(memory) != on:
        memory.write(
            "project", "ingest", lambda recorder: note(recorder.ledger, _FOLLOWING, recorder.at, on=on)
        )
