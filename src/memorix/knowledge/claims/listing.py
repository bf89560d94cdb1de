"""The newest claims with their review state."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict, get_args

from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, Review
from memorix.knowledge.claims.operations import label, reported
from memorix.knowledge.claims.report import ClaimJson
from memorix.knowledge.workspace.review.operations import doubts_of

if TYPE_CHECKING:
    from memorix.project import Project


class ListedClaim(ClaimJson):
    review: str


class ClaimList(TypedDict):
    claims: list[ListedClaim]
    message: str


@operation
def list_claims(project: Project, review: str | None = None, limit: int = 50) -> ClaimList:
    """The newest claims that aren't retired, with their review state, or only those in one state."""
    if review and review not in get_args(Review):
        raise MemorixError(
            f"There is no state {one_line(review, 40)!r}. Choose from: {', '.join(get_args(Review))}."
        )
    limit = checked_limit(limit)
    memory = project.memory
    live = memory.every() if review else _latest(project, limit)
    held = [*live, *(claim for claim in memory.every(live=False) if not claim.retired)]
    found = sorted(
        (one for one in held if not review or one.review == review),
        key=lambda one: one.touched_at,
        reverse=True,
    )
    listed: list[ListedClaim] = [
        {**judged, "review": claim.review}
        for claim, judged in zip(found, reported(project, found[:limit]), strict=False)
    ]
    lines = [
        f"{label(memory, claim)} {one_line(claim.review):12} {one_line(claim.text, 140)}{doubts_of(judged)}"
        for claim, judged in zip(found, listed, strict=False)
    ]
    more = len(found) - limit + (0 if review else memory.count - len(live))
    lines += [f"And {more} more."] * (more > 0)
    return {"claims": listed, "message": "\n".join(lines) or "There are no such claims."}


def _latest(project: Project, limit: int) -> list[Claim]:
    """Each ledger's last touched live claims, found without decoding the rest."""
    return [
        claim
        for catalogue in (shelf.catalogue for shelf in project.memory.shelves())
        for claim in catalogue.claims(
            row for _, row in catalogue.facets.select("in-use", {}, (), (), None, limit)[1]
        )
    ]
