"""Archives the claims that have gone unused, and tells what is in the archive. `restore` is the way back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.checkout import Checkout
from memorix.core.operations import operation
from memorix.knowledge.claims import ageing
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.knowledge.claims.report import anchor_statuses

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


def archive_unused(
    memory: Memory, checkout: Callable[[], Checkout], by: str, dry_run: bool = False
) -> tuple[list[tuple[Claim, int]], dict[str, int]]:
    """Returns those archived, with their idle days, and how many were kept for each reason."""
    if not dry_run:
        _bring_back(memory, by)
    live = memory.every()
    idle = {claim.id: memory.usage.idle_days(claim) for claim in live}
    overdue = [claim for claim in live if idle[claim.id] >= ageing.ARCHIVED_AFTER]
    protections = list(map(ageing.protection, overdue, anchor_statuses(overdue, checkout)))
    due = [claim for claim, protection in zip(overdue, protections, strict=True) if not protection]

    def change(recorder: Recorder, claims: Sequence[Claim]) -> list[Claim]:
        # Another process may have written to one since we looked.
        untouched = [claim for claim in claims if recorder.catalogue.by_id(claim.id) == claim]
        for claim in untouched:
            recorder.event("archived", claim, reason=f"Unused for {idle[claim.id]} days of use.")
        return untouched

    if not dry_run:
        due = [
            claim
            for batch in batches(due)
            for claim in memory.write("project", by, partial(change, claims=batch))
        ]
    return [(claim, idle[claim.id]) for claim in due], dict(Counter(filter(None, protections)))


def _bring_back(memory: Memory, by: str) -> None:
    """Takes rules out of the archive, and the claims that have been served from there."""
    wanted = [
        claim
        for claim in memory.every(live=False)
        if claim.retired == "archived"
        and (ageing.is_rule(claim) or memory.usage.is_served_since_written(claim))
    ]

    def change(recorder: Recorder, claims: Sequence[Claim]) -> None:
        for claim in claims:
            if recorder.catalogue.by_id(claim.id) == claim:
                recorder.restore(claim, "Rules don't age." if ageing.is_rule(claim) else "It was used again.")

    for batch in batches(wanted):
        memory.write("project", by, partial(change, claims=batch))
