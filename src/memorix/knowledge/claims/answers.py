"""What became of a claim that was stored or acted on: the one result of all those operations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import judgements

if TYPE_CHECKING:
    from memorix.knowledge.claims.memory import Memory
    from memorix.project import Project


# What exactly happened. An answer's `outcome` is the coarser word that programs rely on.
Effect = Literal[
    "stored",
    "replaced",  # it is stored in place of `others`
    "amended",  # its words stay, and something else about it changed
    "nothing-to-amend",
    "brought-back",  # it was retired, as `state` says, and has been stated again
    "repeated",  # it was known, and saying it again confirmed it
    "echoed",  # it had just been served, so saying it again confirmed nothing
    "rejected-before",
    "not-borne-out",  # it was said again, but there is an `objection`
    "confirmed",
    "just-served",  # so confirming it without new evidence counted for nothing
    "disputed",
    "won",  # against `others`, which are superseded
    "both-hold",  # it and `others`
    "marked",  # it is pinned, unpinned, forgotten or restored, as the outcome says
    "already",  # it was as `state` says, so nothing was done
    "purged",  # with `others`, its earlier wordings
    "promoted",
    "already-a-skill",
    "demoted",  # to what `state` says
    "no-skill",
]


class Mention(TypedDict):
    """As much of a claim as it takes to name it."""

    id: str
    short_id: str
    text: str


class ConflictJson(TypedDict):
    id: str | None  # None for a dispute that gives only a reason
    text: str | None
    why: str


class Rival(Mention):
    freshness: str
    trouble: str | None  # the state of the code that puts it in doubt


class ObjectionJson(TypedDict):
    """Why the code doesn't bear a claim's words out."""

    reason: str
    is_gone: bool  # the code is, rather than different


class Remains(TypedDict):
    """What a purge could not reach."""

    holders: list[str]  # the short ids of other claims whose own wording has some of what was erased
    copies: list[str]  # files, those that the claim was imported from included
    tools: list[str]  # other tools that it was imported from
    projects: list[str]  # whose ledgers have the claim too
    had_secret: bool
    was_shared: bool


class Particulars(TypedDict, total=False):
    """What only some answers have."""

    state: str
    objection: ObjectionJson
    lost_anchors: bool  # the claims that it replaced were tied to code, and it is not
    unbound: dict[str, list[str]]  # it has no anchor: the code that it names, and what each name could be
    unreadable_file: str  # an anchor waits until this half-written file can be read
    awaits_review: bool
    ended_on: str
    kept_elsewhere: bool  # it is retired only where its code has changed
    not_promoted: bool  # its new wording is in a conflict
    remains: Remains
    close: list[Mention]  # older claims that it may repeat or replace: only the caller can tell


class Answer(Mention, Particulars):
    alias: str
    outcome: str  # of `remember`: stored, confirmed, revised or conflict; else what was done, or `unchanged`
    effect: Effect
    anchors: list[str]
    confirmations: int
    others: list[Mention]
    conflicts: list[ConflictJson]
    rivals: list[Rival]  # the claims among those conflicts
    unshared: bool  # the team has it, but not this change


def answer(
    project: Project,
    claim: Claim,
    outcome: str,
    effect: Effect,
    others: Sequence[Claim] = (),
    **particulars: Unpack[Particulars],
) -> Answer:
    memory = project.memory
    rivals = [other for other, _ in memory.conflicts(claim) if other]
    judged = judgements(rivals, project.checkout)
    wordings = [claim, *filter(None, map(memory.get, claim.replaces))]
    return {
        **mention(memory, claim),
        "alias": claim.alias,
        "outcome": outcome,
        "effect": effect,
        "anchors": [anchor.spec for anchor in claim.anchors],
        "confirmations": claim.confirmations,
        "others": [mention(memory, other) for other in others],
        "conflicts": conflicts_json(memory, claim),
        "rivals": [
            {**mention(memory, rival), "freshness": own.freshness, "trouble": own.trouble}
            for rival, own in zip(rivals, judged, strict=True)
        ],
        "unshared": outcome not in ("unchanged", "purged") and any(one.unshared for one in wordings),
        **particulars,
    }


def mention(memory: Memory, claim: Claim) -> Mention:
    return {"id": claim.id, "short_id": memory.short_id(claim), "text": claim.text}


def conflicts_json(memory: Memory, claim: Claim) -> list[ConflictJson]:
    return [
        {"id": other.id if other else None, "text": other.text if other else None, "why": why}
        for other, why in memory.conflicts(claim)
    ]


def label(memory: Memory, claim: Claim) -> str:
    """How an error names a claim."""
    return f"[{memory.short_id(claim)}]"
