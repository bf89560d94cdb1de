"""A claim as programs see it, judged against a worktree."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors import Verdict, judge, worst
from memorix.knowledge.claims import Claim, Evidence, Status

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_BY_FRESHNESS = {"unknown": 0.7, "elsewhere": 0.6, "changed": 0.5, "gone": 0.25}
_INCOMPLETE_SCAN = 0.9
_DISPUTED = 0.5
_EVIDENCE_LISTED = 20  # opening the claim gives the rest


class EvidenceJson(TypedDict):
    id: str
    kind: str
    relation: str
    locator: str


class ClaimJson(TypedDict):
    id: str
    alias: str
    text: str
    status: Status
    freshness: str
    anchors: list[dict[str, str | None]]
    evidence: list[EvidenceJson]
    kind: str
    scope: str
    confidence: float
    confirmations: int
    retired: str | None


def verdicts_of(claims: Sequence[Claim], checkout: Callable[[], "Checkout"]) -> list[list[Verdict]]:
    """In one pass. The code is looked at only if one of them is anchored."""
    anchors = [anchor for claim in claims for anchor in claim.anchors]
    verdicts = iter(judge(checkout(), anchors) if anchors else ())
    return [list(islice(verdicts, len(claim.anchors))) for claim in claims]


def claim_json(claim: Claim, verdicts: Sequence[Verdict], *, now: str, complete: bool = True) -> ClaimJson:
    """`complete` is whether the scan behind the verdicts saw the whole project."""
    return {
        "id": claim.id,
        "alias": claim.alias,
        "text": claim.text,
        "status": claim.status(now),
        "freshness": worst(verdicts),
        "anchors": [verdict.to_json() for verdict in verdicts],
        "evidence": [evidence_json(item) for item in claim.evidence[:_EVIDENCE_LISTED]],
        "kind": claim.kind,
        "scope": claim.scope,
        "confidence": confidence(claim, verdicts, complete),
        "confirmations": claim.confirmations,
        "retired": claim.retired,
    }


def doubts(claim: ClaimJson) -> list[str]:
    """The words that a listing must not leave out."""
    states = dict.fromkeys((claim["retired"] or claim["status"], claim["freshness"]))
    return [state for state in states if state not in ("active", "current", "unanchored")]


def evidence_json(item: Evidence) -> EvidenceJson:
    return {"id": item.source, "kind": item.kind, "relation": item.relation, "locator": item.locator}


def confidence(claim: Claim, verdicts: Sequence[Verdict], complete: bool) -> float:
    """The stated confidence, lowered by what this checkout shows. A revert restores it."""
    factor = _BY_FRESHNESS.get(worst(verdicts), 1.0)
    if verdicts and not complete:
        factor *= _INCOMPLETE_SCAN
    if claim.disputed:
        factor *= _DISPUTED
    return round(claim.confidence * factor, 3)
