"""Open one claim, down to its evidence and history."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

from memorix.codegraph.anchors import AnchorStatus, contradiction, explain
from memorix.codegraph.checkout import Checkout
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import OPENING, in_order
from memorix.knowledge.claims.operations import ConflictJson, conflicts_json, judged, label, quoted
from memorix.knowledge.claims.report import ClaimJson, EvidenceJson, Judge, claim_json, evidence_json, whence
from memorix.knowledge.claims.trust import NOT_APPROVED

if TYPE_CHECKING:
    from memorix.project import Project

_LISTED = 6  # of each list, in the text form
_LINE = 200
_STATED = ("subject", "predicate", "value", "topic_key", "valid_from", "valid_to", "stale_after")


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


class ClaimDetails(ClaimJson):
    subject: str | None
    predicate: str | None
    value: str | None
    alternatives: list[str]
    tags: list[str]
    topic_key: str | None
    review: str
    pinned: bool
    verified: bool
    shared: bool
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
    changes: dict[str, str]  # what happened to each anchor that isn't current
    conflicts: list[ConflictJson]
    sources: list[SourceJson]
    history: list[EventJson]  # the earlier wordings' events too


@operation
def show(project: Project, id: str) -> ClaimDetails:
    """All about one claim, retired or not."""
    memory = project.memory
    claim = memory.find(str(id))
    (verdicts,), complete = judged(project, [claim])
    return {
        **claim_json(
            claim, verdicts, now=memory.now(), complete=complete, branch=Judge(project.checkout).branch(claim)
        ),
        "subject": claim.subject,
        "predicate": claim.predicate,
        "value": claim.value,
        "alternatives": list(claim.alternatives),
        "tags": list(claim.tags),
        "topic_key": claim.topic_key,
        "review": claim.review,
        "pinned": claim.pinned,
        "verified": claim.verified,
        "shared": claim.shared,
        "unshared_changes": claim.unshared,
        "importance": memory.importance(claim),
        "idle_days": memory.usage.idle_days(claim),
        "observed_at": claim.observed_at,
        "valid_from": claim.valid_from,
        "valid_to": claim.valid_to,
        "stale_after": claim.stale_after,
        "successor": claim.successor,
        "set_aside": claim.set_aside,
        "contradicted": any(
            contradiction(project.checkout(), one, claim.text) for one in verdicts if one.edited
        ),
        "links": [other.id for other in memory.linked(claim, 100)],
        "changes": {
            item.anchor.spec: change_of(project.checkout(), claim, item)
            for item in verdicts
            if item.state != "current"
        },
        "conflicts": conflicts_json(memory, claim),
        "sources": _sources(project, claim),
        "history": _history(project, claim),
    }


def show_text(project: Project, id: str, *, served: bool = False) -> str:
    """The same in few words, for an agent or a terminal. `served` logs it as use, as a Workset would."""
    memory, shown = project.memory, show(project, id)
    claim = memory.find(shown["id"])
    if served and claim.unapproved:
        return f"{label(memory, claim)} {NOT_APPROVED}"
    if served:
        memory.served(f"open {claim.id}", {claim.id: "opened by its id"})

    def named(id_: str) -> str:
        return quoted(memory, other) if (other := memory.get(id_)) else id_

    facts = [
        claim.kind,
        claim.retired or shown["status"],
        shown["freshness"],
        f"confidence {shown['confidence']:g}",
        f"importance {shown['importance']:.2f}",
        *([f"confirmed {claim.confirmations}x"] if claim.confirmations else []),
        *(word for word, applies in (("pinned", claim.pinned), ("verified", claim.verified)) if applies),
        *(["shared" + ", with private changes" * claim.unshared] if claim.shared else []),
        *whence(shown["branch"], claim.foreign, bool(claim.unapproved)),
        *(
            word
            for word in (claim.review, f"{claim.scope} scope")
            if word not in ("approved", "project scope")
        ),
    ]
    sections = {
        "Stated": [
            f"{name.replace('_', ' ')}: {value}" for name in _STATED if (value := getattr(claim, name))
        ],
        "In this checkout, superseded by" if claim.set_aside else "Superseded by": [named(claim.successor)]
        if claim.successor
        else [],
        "Conflicts": [
            f"{named(item['id']) if item['id'] else 'disputed'}: {item['why']}" for item in shown["conflicts"]
        ],
        "Alternatives": shown["alternatives"],
        "Anchors": [
            f"{anchor.spec}: {shown['changes'].get(anchor.spec, 'current')}" for anchor in claim.anchors
        ],
        "Linked": list(map(named, shown["links"])),
        "Evidence": [_source_line(source, claim) for source in shown["sources"]],
        "History": [_event_line(event, claim) for event in shown["history"]],
    }
    if claim.retired == "purged":
        return f"{label(memory, claim)} was purged."
    # Quoted, so that no stored line can pass for one of ours.
    lines = [one_line(f"{label(memory, claim)} {', '.join(facts)}")]
    lines += [f"> {one_line(line)}" for line in claim.text.splitlines() if line.strip()]
    for heading, items in sections.items():
        if len(items) > _LISTED + 1:
            items = [items[0], f"({len(items) - _LISTED} more)", *items[1 - _LISTED :]]
        lines += [heading, *(f"- {one_line(item, _LINE)}" for item in items)] if items else []
    return "\n".join(lines)


def concerns(project: Project, id: str) -> list[str]:
    """Why a claim is doubted: what happened to its anchors, and what it is in conflict with."""
    memory = project.memory
    claim = memory.find(id)
    (verdicts,), _ = judged(project, [claim])
    changes = [
        f"{item.anchor.spec} {change_of(project.checkout(), claim, item)}"
        for item in verdicts
        if item.state != "current"
    ]
    return changes + [
        f"conflicts with {label(memory, other)}: {why}" if other else f"disputed: {why}"
        for other, why in memory.conflicts(claim)
    ]


def change_of(checkout: Checkout, claim: Claim, verdict: AnchorStatus) -> str:
    if verdict.state == "moved":
        return f"moved to {verdict.now}"
    change = explain(checkout, verdict, claim.text)
    when = (
        f' in {change.commit[:7]} "{change.subject}"'
        if change.commit
        else ", uncommitted" * change.uncommitted
    )
    return (
        f"{verdict.state}: {change.summary}{when}"
        + "; the code now contradicts the claim" * change.contradicts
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
    shelf = memory.shelf(claim.scope)
    return [
        {
            "id": event["id"],
            "claim": wording.id,
            "kind": event["kind"],
            "at": event["at"],
            "by": event.get("by"),
            "reason": event.get("reason"),
            "text": wording.text if event["kind"] in OPENING else None,
        }
        for wording in reversed(wordings.values())
        for event in in_order(shelf.history(wording))
    ]


def _source_line(source: SourceJson, claim: Claim) -> str:
    revision = (source["snapshot"] or {}).get("revision")
    at = f" at {str(revision)[:7]}" if revision and source["kind"] != "commit" else ""
    words = f': "{source["text"]}"' if source["text"] and source["text"] != claim.text else ""
    locator = source["locator"][:12] if source["kind"] == "commit" else source["locator"]
    return f"{source['id'][:8]} {source['relation']}: {source['kind']} {locator}{at}{words}"


def _event_line(event: EventJson, claim: Claim) -> str:
    words = f' "{one_line(event["text"], 100)}"' if event["text"] and event["claim"] != claim.id else ""
    reason = f": {event['reason']}" if event["reason"] else ""
    return f"{event['at'][:10]} {event['kind']}{words} by {event['by'] or 'unknown'}{reason}"
