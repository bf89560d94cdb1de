"""What has been ingested: ledger records that are written in the same transaction as the claims."""

from typing import Any

from memorix.core.ids import new_id
from memorix.knowledge.memory import Memory
from memorix.store.ledger import Ledger, Record

TYPE = "ingested"
_FOLLOWING = ":following"


def note(ledger: Ledger, key: str, at: str, **details: Any) -> None:
    """For use inside a write."""
    ledger.append({"type": TYPE, "id": new_id(), "key": key, "at": at, **details})


def latest(ledger: Ledger, key: str) -> Record:
    """Empty if there is none."""
    return next(reversed(ledger.records(TYPE, key)), {})


def is_following(memory: Memory) -> bool:
    return latest(memory.shelf("project").ledger, _FOLLOWING).get("on") is True


def set_following(memory: Memory, on: bool) -> None:
    if is_following(memory) != on:
        memory.write("project", lambda shelf: note(shelf.ledger, _FOLLOWING, memory.now(), on=on))
