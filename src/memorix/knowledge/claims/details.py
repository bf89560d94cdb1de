"""Opens one claim, down to its evidence and history, and tells when claims were served."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from memorix.codegraph.anchors import AnchorStatus
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.verdicts import Doubt, Judgement, change_behind
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.knowledge.claims.activity import Serving
from memorix.knowledge.claims.answers import ConflictJson, Mention, conflicts_json, mention
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import OPENING
from memorix.knowledge.claims.report import EvidenceJson, Judge, ListedClaim, evidence_json
from memorix.knowledge.claims.seen import mark_of

if TYPE_CHECKING:
    from memorix.project import Project


class SourceJson(EvidenceJson):
    hash: str | None
    snapshot: dict[str, Any] | None
    text: str | None


class EventJson(TypedDict):
    id: str
    claim: str
    kind: str
    at: str
    by: str | None
    reason: str | None
    text: str | None


class ClaimDetails(ListedClaim):
    seen: str  # an action that is given this is refused if the claim or its code has changed since
    when: str | None
    subject: str | None
    predicate: str | None
    value: str | None
    alternatives: list[str]
    tags: list[str]
    topic_key: str | None
    verified: bool
    unshared_changes: bool
    importance: float
    idle_days: int
    observed_at: str
    valid_from: str | None
    valid_to: str | None
    stale_after: str | None
    successor: str | None
    set_aside: bool  # it is superseded only in this checkout
    contradicted: bool  # the code has replaced a value that it states
    links: list[str]
    changes: dict[str, str]  # what happened to each anchor that isn't current, and to other code in doubt
    conflicts: list[ConflictJson]
    sources: list[SourceJson]
    history: list[EventJson]  # the earlier wordings' events too
    mentions: dict[str, Mention]  # the other claims that it names, by their ids


class Concerns(NamedTuple):
    """Why a claim is doubted."""

    changes: dict[str, str]  # what happened to each anchor that isn't current
    conflicts: list[tuple[Mention | None, str]]  # the other side, if there is one, and why


class Servings(TypedDict):
    served: list[Serving]


@operation
def show(project: Project, id: str) -> ClaimDetails:
    """All about one claim, retired or not."""
    memory = project.memory
    claim = memory.find(str(id))
    judge = Judge(project.checkout)
    judgement = judge.judgement(claim)
    linked, conflicts = memory.linked(claim, 100), conflicts_json(memory, claim)
    named = [claim.successor, *(one["id"] for one in conflicts), *(other.id for other in linked)]
    return {
        **judge.listed(memory, claim, judgement, memory.now()),
        "seen": mark_of(claim, judge, judgement),
        "when": claim.when,
        "subject": claim.subject,
        "predicate": claim.predicate,
        "value": claim.value,
        "alternatives": list(claim.alternatives),
        "tags": list(claim.tags),
        "topic_key": claim.topic_key,
        "verified": claim.verified,
        "unshared_changes": claim.unshared,
        "importance": memory.importance(claim),
        "idle_days": memory.usage.idle_days(claim),
        "observed_at": claim.observed_at,
        "valid_from": claim.valid_from,
        "valid_to": claim.valid_to,
        "stale_after": claim.stale_after,
        "successor": claim.successor,
        "set_aside": claim.set_aside,
        "contradicted": judgement.verdict == "contradicted",
        "links": [other.id for other in linked],
        "changes": _changes(judge, judgement),
        "conflicts": conflicts,
        "sources": _sources(project, claim),
        "history": _history(project, claim),
        "mentions": {id_: mention(memory, other) for id_ in named if id_ and (other := memory.get(id_))},
    }


@operation
def open_claim(project: Project, id: str, by: str = "api") -> ClaimDetails:
    """`show` for an agent: it counts as use, as a Workset would, unless the claim is held back."""
    shown = show(project, id)
    if not shown["awaits_approval"]:
        project.memory.served(f"open {shown['id']}", {shown["id"]: "opened by its id"})
        project.memory.usage.note_use(by, shown["id"])
    return shown


@operation
def concerns(project: Project, ids: Sequence[str]) -> list[Concerns]:
    memory, judge = project.memory, Judge(project.checkout)
    claims = [*map(memory.find, ids)]
    return [
        Concerns(
            _changes(judge, judgement),
            [(mention(memory, other) if other else None, why) for other, why in memory.conflicts(claim)],
        )
        for claim, judgement in zip(claims, judge.judgements(claims), strict=True)
    ]


@operation
def served(project: Project, limit: int = 10) -> Servings:
    """The latest Worksets that showed a claim, newest first."""
    return {"served": project.memory.usage.log(checked_limit(limit))}


def _changes(judge: Judge, judgement: Judgement) -> dict[str, str]:
    return {
        one.anchor.spec: change_of(judge.checkout(), judgement, one)
        for one in judgement.places
        if one.state != "current"
    }


def change_of(checkout: Checkout, judgement: Judgement, status: AnchorStatus) -> str:
    if status.state == "moved":
        return f"moved to {status.now}"
    doubt = next((doubt for doubt in judgement.doubts if doubt.status == status), None)
    change = change_behind(checkout, doubt or Doubt(status))
    when = ", uncommitted" * change.uncommitted
    if change.commit:
        when = f' in {change.commit[:7]} "{change.subject}"'
    return (
        f"{status.state}: {change.summary}{when}"
        + "; the code now contradicts the claim" * change.contradicts
        + "; the claim doesn't rest on that" * (doubt is None)
    )


def _sources(project: Project, claim: Claim) -> list[SourceJson]:
    ledger = project.memory.shelf(claim.scope).ledger
    return [
        {
            **evidence_json(item),
            "hash": item.hash,
            "snapshot": ledger.record("snapshot", item.snapshot) if item.snapshot else None,
            "text": (ledger.record("source", item.source) or {}).get("text"),
        }
        for item in claim.evidence
    ]


def _history(project: Project, claim: Claim) -> list[EventJson]:
    memory = project.memory
    wordings = {claim.id: claim}
    waiting = list(claim.replaces)
    for id_ in waiting:
        if (earlier := memory.get(id_)) and earlier.id not in wordings:
            wordings[earlier.id] = earlier
            waiting += earlier.replaces
    histories: list[list[EventJson]] = [
        [
            {
                "id": event["id"],
                "claim": wording.id,
                "kind": event["kind"],
                "at": event["at"],
                "by": event.get("by"),
                "reason": event.get("reason"),
                "text": wording.text if event["kind"] in OPENING else None,
            }
            for event in memory.history(wording)
        ]
        for wording in reversed(wordings.values())
    ]
    # Wordings may take turns. One gives way before the next one opens.
    return list(heapq.merge(*histories, key=lambda event: (event["at"], event["kind"] == "revised")))
