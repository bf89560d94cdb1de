"""Store claims, search them, and check them against the worktree."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypedDict, Unpack

from memorix.codegraph.anchors import AnchorStatus, worst
from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.queries import read_part
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.activity import Serving
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.dates import moment
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.report import ClaimJson, Judge, claim_json, verdicts_of
from memorix.knowledge.claims.revising import Objection
from memorix.knowledge.claims.sources import observation
from memorix.knowledge.claims.writing import Written, prepare, write

if TYPE_CHECKING:
    from memorix.project import Project

_SEARCH_POSTINGS = 30_000
_PAST_CANDIDATES = 500
_SPECS_TRIED = 20
_QUOTED = 120
_RIVALS_QUOTED = 2


class Details(TypedDict, total=False):
    """What may be said beside a claim's text. Dates are ISO 8601; the last two also take a span, `30d`."""

    kind: str | None
    scope: str | None
    subject: str | None
    predicate: str | None
    value: str | None
    alternatives: Sequence[str]
    tags: Sequence[str]
    evidence: Sequence[str | Mapping[str, str]]  # `[RELATION:]KIND:LOCATOR`, or an object with those
    links: Sequence[str]
    topic_key: str | None
    supersedes: str | Sequence[str]
    remove_anchors: Sequence[str]  # of the claim that it supersedes
    reason: str | None
    review: str | None
    confidence: float | None
    pinned: bool | None
    observed_at: str | None
    valid_from: str | None
    valid_to: str | None
    stale_after: str | None


class ConflictJson(TypedDict):
    id: str | None  # None for a dispute that gives only a reason
    text: str | None
    why: str


class Answer(TypedDict):
    """What became of a claim."""

    id: str
    outcome: str  # of `remember`: stored, confirmed, revised or conflict; else what was done, or `unchanged`
    message: str
    anchors: list[str]
    conflicts: list[ConflictJson]


class Claims(TypedDict):
    claims: list[ClaimJson]


class Servings(TypedDict):
    served: list[Serving]


@operation
def remember(
    project: Project, text: str, anchors: Sequence[str] = (), *, by: str = "api", **details: Unpack[Details]
) -> Answer:
    """Stores a claim, or confirms or revises the one that it meets. `by` names who says so."""
    from memorix.knowledge.claims.notes import Note, validated

    if unknown := details.keys() - Details.__annotations__:
        raise MemorixError(
            f"A claim has no {min(unknown)!r}. It may have: {', '.join(Details.__annotations__)}."
        )
    note = validated(Note, {"text": text, "anchors": anchors, **details}, project.clock())
    memory = project.memory
    checkout = cache(project.checkout)
    entry = prepare(memory, note, observation(note.text, by), checkout)
    if entry.unresolved:
        raise MemorixError(" ".join(map(str, entry.unresolved[:3])) + " Nothing was stored.")
    here = None if entry.scope == "user" else checkout()
    written = memory.write(
        entry.scope,
        lambda shelf: write(Recorder(shelf, memory.now(), by, here), entry, memory.usage.just_served),
    )
    project.signal("claim")
    return answer(project, written.claim, written.outcome, _message(memory, written))


@operation
def search(
    project: Project, query: str, limit: int = 10, *, as_of: str | None = None, retired: bool = False
) -> Claims:
    """The claims that best match `query`, or were believed on the date `as_of`. `retired` adds the rest."""
    limit = checked_limit(limit)
    if not query.strip():
        raise MemorixError("The query is empty. Give some words, or list every claim with `memorix check`.")
    query, memory = read_part(query), project.memory
    then = moment(as_of, day_end=True) if as_of else None
    weights = dict.fromkeys(terms(query), 1.0)
    wanted = max(limit * 3, _PAST_CANDIDATES if then else 30)
    hits = memory.matching(weights, wanted, _SEARCH_POSTINGS)
    if then or retired:
        hits += memory.matching(weights, wanted, _SEARCH_POSTINGS, live=False)
    # Importance settles close calls; it must not lift a poor match over a good one.
    hits.sort(key=lambda hit: -hit.score * (1 if then else 0.75 + memory.importance(hit.claim) / 4))
    # A path or a symbol in the query also asks for what is anchored there, in whatever words.
    specs = [word.strip("`'\",").removeprefix("./") for word in query.split()[:_SPECS_TRIED]]
    tied = [claim for spec in specs if re.search(r"[./]", spec) for claim in memory.anchored(spec, wanted)]
    tied_ids = {claim.id for claim in tied}
    ordered = sorted([*(hit.claim for hit in hits), *tied], key=lambda claim: claim.id not in tied_ids)
    found = list({claim.id: claim for claim in [*ordered, *memory.archived(weights, limit)]}.values())
    found = memory.holdings.without_borrowed(project.root, found)
    if then:
        found = [claim for claim in memory.as_of(then, found) if retired or _believed(claim, then)]
    return {"claims": reported(project, found[:limit], now=then)}


@operation
def check(project: Project) -> Claims:
    """Every claim that isn't retired, judged against this worktree once its scan is complete."""
    claims = project.memory.holdings.without_borrowed(project.root, project.memory.every())
    return {"claims": reported(project, claims, finish_scan=True)}


@operation
def served(project: Project, limit: int = 10) -> Servings:
    """The latest Worksets that showed a claim, newest first."""
    return {"served": project.memory.usage.log(checked_limit(limit))}


def is_doubted(claim: ClaimJson) -> bool:
    """What `check --strict` fails on."""
    return claim["freshness"] in ("changed", "gone") or claim["status"] == "disputed"


def judged(
    project: Project, claims: Sequence[Claim], finish_scan: bool = False
) -> tuple[list[list[AnchorStatus]], bool]:
    """Each claim's verdicts, and whether the scan behind them is complete."""
    if not any(claim.anchors for claim in claims):
        return [[] for _ in claims], True
    checkout = project.checkout(finish_scan=finish_scan)
    return verdicts_of(claims, lambda: checkout), checkout.snapshot.complete


def reported(
    project: Project, claims: Sequence[Claim], now: str | None = None, finish_scan: bool = False
) -> list[ClaimJson]:
    verdicts, complete = judged(project, claims, finish_scan)
    now, judge = now or project.memory.now(), Judge(project.checkout)
    return [
        claim_json(claim, own, now=now, complete=complete, branch=judge.branch(claim))
        for claim, own in zip(claims, verdicts, strict=True)
    ]


def conflicts_json(memory: Memory, claim: Claim) -> list[ConflictJson]:
    return [
        {"id": other.id if other else None, "text": other.text if other else None, "why": why}
        for other, why in memory.conflicts(claim)
    ]


def answer(project: Project, claim: Claim, outcome: str, message: str) -> Answer:
    """The message gains what the claim is up against. Each surface adds its own way to settle that."""
    conflicts = project.memory.conflicts(claim)
    sentences = [message, *(_against(project, *conflict) for conflict in conflicts[:_RIVALS_QUOTED])]
    if len(conflicts) > _RIVALS_QUOTED:
        sentences.append("Open it to see its other conflicts.")
    if outcome not in ("unchanged", "purged") and (
        claim.unshared or any((old := project.memory.get(id_)) and old.unshared for id_ in claim.replaces)
    ):
        sentences.append(
            f"The team gets this with `memorix knowledge share {project.memory.short_id(claim)}`."
        )
    if conflicts:
        sentences.append("It is served as a conflict until that is resolved.")
    return {
        "id": claim.id,
        "outcome": outcome,
        "message": " ".join(sentences),
        "anchors": [anchor.spec for anchor in claim.anchors],
        "conflicts": conflicts_json(project.memory, claim),
    }


def label(memory: Memory, claim: Claim) -> str:
    return f"[{memory.short_id(claim)}]"


def quoted(memory: Memory, claim: Claim) -> str:
    return f'{label(memory, claim)} "{one_line(claim.text, _QUOTED)}"'


def _against(project: Project, other: Claim | None, why: str) -> str:
    why = one_line(why, _QUOTED).rstrip(".")
    if other is None:
        return f"It is disputed: {why}."
    (verdicts,), _ = judged(project, [other])
    doubt = {"changed": ", whose code has changed since", "gone": ", whose code is gone"}
    return f"It conflicts with {quoted(project.memory, other)}{doubt.get(worst(verdicts), '')}: {why}."


def _believed(claim: Claim, then: str) -> bool:
    return claim.retired in (None, "archived") and claim.status(then) in ("active", "disputed")


def _message(memory: Memory, written: Written) -> str:
    claim, name = written.claim, label(memory, written.claim)
    if written.objection and not written.superseded:
        return (
            f"Not confirmed: the code doesn't bear out {quoted(memory, claim)}: {written.objection}."
            f" {_way_out(written.objection)}"
        )
    if written.echo and claim.review == "rejected":
        return f"Already known as {name}, and rejected in review."
    if written.echo and written.outcome == "revised":
        return f"Nothing changed in {name}. To say that it still holds, confirm it."
    if written.echo:
        return (
            f"Already known: {name} was just served, so repeating it confirms nothing."
            " If you checked it against the code, confirm it by its id."
        )
    if written.superseded:
        done = (
            f"Stored {name} in place of {', '.join(quoted(memory, old) for old in written.superseded[:3])}."
        )
    elif written.was:
        done = f"Brought back {name}, which had been {written.was}."
    elif written.outcome == "confirmed":
        done = f"Already known: confirmed {quoted(memory, claim)} ({claim.confirmations}x)."
    else:
        done = f"Changed {name}." if written.outcome == "revised" else f"Stored {name}."
    return " ".join([done, *_remarks(written, memory.now())])


def _remarks(written: Written, now: str) -> Iterator[str]:
    """On what the claim is tied to, and on what keeps it from being served as known."""
    claim = written.claim
    if specs := [one_line(anchor.spec) for anchor in claim.anchors]:
        more = f" and {len(specs) - 3} more" if len(specs) > 3 else ""
        yield f"Anchored to {', '.join(specs[:3])}{more}."
    elif any(old.anchors for old in written.superseded):
        yield "It is tied to no code, so nothing checks it."
    if waiting := next((anchor.path for anchor in claim.anchors if anchor.waiting), None):
        yield f"{one_line(waiting)} is half-written, so the claim is checked once that can be read again."
    if written.objection:
        yield f"The code doesn't bear it out: {written.objection}."
    if written.superseded and claim.review != "approved":
        yield "It is not served until it is approved."
    elif written.superseded and claim.valid_to and claim.valid_to <= now:
        yield f"It ended on {claim.valid_to[:10]}, so it is not served."


def _way_out(objection: Objection) -> str:
    if objection.change:
        return "Revise it, or confirm it by its id with a reason."
    return "Give the anchors that it is about now, or revise or retire it."
