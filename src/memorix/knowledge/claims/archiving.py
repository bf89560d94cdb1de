"""Archives the claims that have gone unused, and tells what is in the archive. `restore` is the way back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypedDict

from memorix.core.operations import operation
from memorix.knowledge.claims import ageing
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.knowledge.claims.report import Judge

if TYPE_CHECKING:
    from memorix.project import Project


class IdleClaim(TypedDict):
    id: str
    text: str
    idle_days: int


class Archiving(TypedDict):
    dry_run: bool
    archived: list[IdleClaim]  # by this run, or that it would
    protected: dict[str, int]  # idle for as long, but kept: why, and how many


class ArchivedClaim(TypedDict):
    id: str
    text: str
    at: str
    by: str | None
    reason: str | None


class ArchiveStatus(TypedDict):
    in_use: int
    sinking: int
    archived: list[ArchivedClaim]


@operation
def archive(project: Project, *, dry_run: bool = False, by: str = "api") -> Archiving:
    """Archives the claims that went unused for 60 days of use, unless something protects them."""
    memory = project.memory
    if not dry_run:
        # Rules leave the archive, and so do the claims that have been served from there.
        archived = (one for one in memory.every(live=False) if one.retired == "archived")
        wanted = [one for one in archived if ageing.is_rule(one) or memory.usage.is_served_since_written(one)]
        _write_each(memory, by, wanted, _restore)
    live = memory.every()
    idle = {claim.id: memory.usage.idle_days(claim) for claim in live}
    overdue = [claim for claim in live if idle[claim.id] >= ageing.ARCHIVED_AFTER]
    statuses = Judge(partial(project.checkout, finish_scan=True)).statuses(overdue)
    protections = list(map(ageing.protection, overdue, statuses))
    due = [claim for claim, protection in zip(overdue, protections, strict=True) if not protection]

    def put_away(recorder: Recorder, claim: Claim) -> None:
        recorder.event("archived", claim, reason=f"Unused for {idle[claim.id]} days of use.")

    if not dry_run:
        due = _write_each(memory, by, due, put_away)
    return {
        "dry_run": dry_run,
        "archived": [{"id": claim.id, "text": claim.text, "idle_days": idle[claim.id]} for claim in due],
        "protected": dict(Counter(filter(None, protections))),
    }


@operation
def archive_status(project: Project) -> ArchiveStatus:
    """How many claims are in use or sinking, and who archived each of the others, when and why."""
    memory = project.memory
    live = memory.every()
    sinking = sum(
        memory.usage.idle_days(claim) >= ageing.SINKS_AFTER
        and not (claim.pinned or claim.verified or ageing.is_rule(claim))
        for claim in live
    )

    def entry(claim: Claim) -> ArchivedClaim:
        *_, event = (item for item in memory.history(claim) if item["kind"] == "archived")
        return {
            "id": claim.id,
            "text": claim.text,
            "at": event["at"],
            "by": event.get("by"),
            "reason": event.get("reason"),
        }

    archived = [entry(claim) for claim in memory.every(live=False) if claim.retired == "archived"]
    return {"in_use": len(live) - sinking, "sinking": sinking, "archived": archived}


def _restore(recorder: Recorder, claim: Claim) -> None:
    recorder.restore(claim, "Rules don't age." if ageing.is_rule(claim) else "It was used again.")


def _write_each(
    memory: Memory, by: str, claims: list[Claim], change: Callable[[Recorder, Claim], None]
) -> list[Claim]:
    """Returns those that it changed. One that another process has written to since we looked is left."""

    def write(batch: list[Claim], recorder: Recorder) -> list[Claim]:
        untouched = [claim for claim in batch if recorder.catalogue.by_id(claim.id) == claim]
        for claim in untouched:
            change(recorder, claim)
        return untouched

    return [one for batch in batches(claims) for one in memory.write("project", by, partial(write, batch))]
