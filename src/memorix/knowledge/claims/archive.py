"""Put unused claims out of the way. `curation.restore` is the way back, and their history the audit trail."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, TypedDict

from memorix.core.operations import operation
from memorix.knowledge.claims import ageing
from memorix.knowledge.claims.archiving import archive_unused
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import in_order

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
    due, protected = archive_unused(project.memory, partial(project.checkout, finish_scan=True), by, dry_run)
    return {
        "dry_run": dry_run,
        "archived": [{"id": claim.id, "text": claim.text, "idle_days": days} for claim, days in due],
        "protected": protected,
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
        *_, event = (
            item for item in in_order(memory.shelf(claim.scope).history(claim)) if item["kind"] == "archived"
        )
        return {
            "id": claim.id,
            "text": claim.text,
            "at": event["at"],
            "by": event.get("by"),
            "reason": event.get("reason"),
        }

    archived = [entry(claim) for claim in memory.every(live=False) if claim.retired == "archived"]
    return {"in_use": len(live) - sinking, "sinking": sinking, "archived": archived}
