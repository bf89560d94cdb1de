"""Changes that await review. A proposal is a ledger record, and so is the one verdict on it."""

from collections.abc import Sequence
from typing import Literal

from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.redaction import redact
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.workspace.review.patches import Patch
from memorix.store.ledger import Ledger, Record

Outcome = Literal["accepted", "rejected", "superseded"]
MAINTENANCE = "maintenance"  # the author of what the jobs do


def propose(
    memory: Memory,
    kind: str,
    key: str,
    *,
    title: str,
    reason: str,
    signature: str = "",
    claims: Sequence[str] = (),
    evidence: Sequence[str] = (),
    patch: Patch | None = None,
    by: str = "memorix",
) -> str | None:
    """Returns the id of the pending proposal, or None if this very change was rejected.

    `key` is what it is about: one proposal for it is pending at most, and a different one supersedes that.
    `signature` is the gist of the change, without what varies between runs, such as the time.
    """
    key, gist = redact(key), digest(kind, signature)
    base = patch and patch["base"]

    def known(ledger: Ledger) -> tuple[bool, str | None]:
        if was_rejected(ledger, kind, key, signature):
            return True, None
        waiting = [one for one in pending(ledger, key) if one.get("signature") == gist]
        found = next((one["id"] for one in waiting if (one.get("patch") or {}).get("base") == base), None)
        return found is not None, found

    def add(recorder: Recorder) -> str | None:
        settled, id_ = known(recorder.ledger)
        if settled and id_:
            return id_
        _supersede(recorder.ledger, key, recorder.at, by)
        # A claim may have been purged since the caller read it, and its words must not come back.
        if settled or any(
            (claim := recorder.catalogue.by_id(one)) and claim.retired == "purged" for one in claims
        ):
            return None
        said = {"title": title, "reason": reason, "claims": list(claims), "evidence": list(evidence)}
        record = {"type": "proposal", "id": (id_ := new_id()), "key": key, "kind": kind, "signature": gist}
        recorder.ledger.append(
            {**record, "at": recorder.at, "by": by, **said, **({"patch": patch} if patch else {})}
        )
        return id_

    ledger = memory.ledger
    settled, id_ = known(ledger)
    # Asking again takes no lock and writes nothing.
    return id_ if settled and (id_ or not pending(ledger, key)) else memory.write("project", by, add)


def was_rejected(ledger: Ledger, kind: str, key: str, signature: str) -> bool:
    gist = digest(kind, signature)
    same = [one for one in ledger.records("proposal", redact(key)) if one.get("signature") == gist]
    return bool(same) and outcome(ledger, same[-1]["id"]) == "rejected"


def last_rejected(ledger: Ledger, key: str) -> str | None:
    """The id of the latest proposal about `key`, if that was rejected."""
    last = next(reversed(ledger.records("proposal", redact(key))), None)
    return last["id"] if last and outcome(ledger, last["id"]) == "rejected" else None


def propose_again(recorder: Recorder, id_: str) -> str:
    """A verdict is final, so a copy of the proposal takes its place in the queue."""
    record = recorder.ledger.record("proposal", id_)
    if not record or "kind" not in record:
        raise MemorixError(f"[{id_[:8]}] was purged, and can't be proposed again.")
    _supersede(recorder.ledger, record["key"], recorder.at, recorder.by)
    recorder.ledger.append({**record, "id": (copy := new_id())})
    return copy


def withdraw(memory: Memory, key: str, by: str = "memorix") -> None:
    """Takes back the pending proposal about `key`, if there is one: it is no longer needed."""
    if pending(memory.ledger, redact(key)):
        memory.write(
            "project", by, lambda recorder: _supersede(recorder.ledger, redact(key), memory.now(), by)
        )


def pending(ledger: Ledger, key: str | None = None) -> list[Record]:
    """Oldest first. A purged proposal has no kind, and is not among them."""
    return [
        one for one in ledger.records("proposal", key) if "kind" in one and not outcome(ledger, one["id"])
    ]


def outcome(ledger: Ledger, id_: str) -> str | None:
    verdict = ledger.record("verdict", id_)
    return str(verdict["outcome"]) if verdict else None


def decide(ledger: Ledger, id_: str, result: Outcome, at: str, by: str, reason: str | None = None) -> None:
    """For use inside a write. The verdict takes its proposal's id, so there can be only one."""
    why = {"reason": reason} if reason else {}
    ledger.append({"type": "verdict", "id": id_, "outcome": result, "at": at, "by": by, **why})


def _supersede(ledger: Ledger, key: str, at: str, by: str) -> None:
    for old in pending(ledger, key):
        decide(ledger, old["id"], "superseded", at, by)
        # Nobody ruled on it, and a page proposed anew after each claim would fill the ledger with copies.
        ledger.blank(
            [{name: value for name, value in old.items() if name not in ("patch", "claims", "evidence")}]
        )
