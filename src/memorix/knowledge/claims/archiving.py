"""Archives the claims that have gone unused. Each gets an event that says who did it and why."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from memorix.capture.imports.intake import batches
from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims import ageing
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.report import verdicts_of


def archive_unused(
    memory: Memory, checkout: Callable[[], Checkout], by: str, dry_run: bool = False
) -> tuple[list[tuple[Claim, int]], dict[str, int]]:
    """Returns those archived, with their idle days, and how many were kept for each reason."""
    if not dry_run:
        _bring_back(memory, by)
    live = memory.every()
    idle = {claim.id: memory.usage.idle_days(claim) for claim in live}
    overdue = [claim for claim in live if idle[claim.id] >= ageing.ARCHIVED_AFTER]
    protections = list(map(ageing.protection, overdue, verdicts_of(overdue, checkout)))
    due = [claim for claim, protection in zip(overdue, protections, strict=True) if not protection]

    def change(shelf: Shelf, claims: Sequence[Claim]) -> list[Claim]:
        recorder = Recorder(shelf, memory.now(), by)
        untouched = [claim for claim in claims if shelf.catalogue.by_id(claim.id) == claim]  # since we looked
        for claim in untouched:
            recorder.event("archived", claim, reason=f"Unused for {idle[claim.id]} days of use.")
        return untouched

    if not dry_run:
        due = [
            claim
            for batch in batches(due)
            for claim in memory.write("project", partial(change, claims=batch))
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

    def change(shelf: Shelf, claims: Sequence[Claim]) -> None:
        recorder = Recorder(shelf, memory.now(), by)
        for claim in claims:
            if shelf.catalogue.by_id(claim.id) == claim:
                recorder.restore(claim, "Rules don't age." if ageing.is_rule(claim) else "It was used again.")

    for batch in batches(wanted):
        memory.write("project", partial(change, claims=batch))
