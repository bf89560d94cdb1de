"""Looks over what is known and proposes what would improve it. It changes no claim and writes no file."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from memorix.codegraph.checkout import Checkout
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.compare.clauses import read
from memorix.knowledge.claims.conflicts import compared, same_period
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import judgements
from memorix.knowledge.workspace.folder import MEMORY, Workspace
from memorix.knowledge.workspace.pages.compiling import plan
from memorix.knowledge.workspace.review import proposals
from memorix.knowledge.workspace.workflows.improvements import analyse

MOST_EXAMINED = 1000  # claims
_SIGHTINGS, _DAYS = 3, 2
_MANY_CLAIMS = 3

_Offers = Iterator[str | None]  # files a proposal at each step, and gives its id
_LEAST_SHARED = 3  # words that carry meaning
_LEAST_OVERLAP = 0.6
_FILLERS = read("a an the is are by ,").keys


class Proposed(TypedDict):
    id: str
    kind: str
    title: str
    reason: str


class Reflection(TypedDict):
    proposed: list[Proposed]  # new in this run
    examined: int  # claims
    claims: int
    complete: bool  # False if it stopped at a cap; the next run goes on from there


def look_over(
    memory: Memory, checkout: Callable[[], Checkout], workspace: Workspace | None, by: str, limit: int
) -> Reflection:
    """Makes at most `limit` new proposals, and examines at most `MOST_EXAMINED` claims, the newest first."""
    memory.expire()
    ledger = memory.ledger
    waiting = {one["id"] for one in proposals.pending(ledger)}
    proposed: list[Proposed] = []

    def take(offers: _Offers) -> bool:
        """False at the cap."""
        for id_ in offers:
            if id_ and id_ not in waiting and (record := ledger.record("proposal", id_)):
                waiting.add(id_)
                proposed.append(
                    {"id": id_, "kind": record["kind"], "title": record["title"], "reason": record["reason"]}
                )
            if len(proposed) >= limit:
                return False
        return True

    now = memory.now()
    # The user's own claims are left alone: a proposal would copy their words into this project's ledger.
    claims = [claim for claim in memory.live() if claim.scope != "user" and _is_settled(claim, now)]
    below = memory.usage.resume_point()
    remaining = [claim for claim in reversed(claims) if below is None or claim.number < below]
    examined = 0
    complete = True
    if workspace:
        here = checkout()
        with workspace.locked():  # or a compile could write a page between our reading and our proposing it
            memory.expire()
            complete = take(_files(memory, here, workspace, by))
    for claim in remaining[:MOST_EXAMINED] if complete else ():
        if not take(_about(memory, claim, checkout, by)):
            break
        examined += 1
        below = claim.number
    memory.usage.resume_at(below if examined < len(remaining) else None)
    complete = complete and examined == len(remaining)
    return {"proposed": proposed, "examined": examined, "claims": len(claims), "complete": complete}


def _files(memory: Memory, checkout: Checkout, workspace: Workspace, by: str) -> _Offers:
    """Stale pages first, since they mislead; then subjects that have no page; then workflows."""
    # The jobs compile a private workspace by themselves, so they have nothing to ask about its pages.
    due = plan(memory, checkout, workspace) if workspace.versioned or by != proposals.MAINTENANCE else []
    for change in sorted(due, key=lambda change: change.before is None):
        if change.before is not None or (len(change.claims) >= _MANY_CLAIMS and change.path != MEMORY):
            yield change.propose(memory, by)
    yield from analyse(memory, workspace)


def _about(memory: Memory, claim: Claim, checkout: Callable[[], Checkout], by: str) -> _Offers:
    if claim.confirmations + 1 >= _SIGHTINGS and claim.kind not in ("mini-skill", "relation"):
        events = memory.history(claim)
        days = {event["at"][:10] for event in events if event["kind"] in ("asserted", "revised", "confirmed")}
        if len(days) >= _DAYS and not judgements([claim], checkout)[0].doubts:
            reason = f"Seen {claim.confirmations + 1} times on {len(days)} days; worth making a mini-skill"
            yield _propose(memory, "lesson", [claim], reason, by)
    for other in memory.neighbours(claim):
        if _is_settled(other, memory.now()) and likely_duplicates(claim, other):
            kept, dropped = keeper_first(claim, other)
            yield _propose(
                memory, "merge", [kept, dropped], f'Likely the same as "{one_line(dropped.text, 140)}"', by
            )


def _propose(memory: Memory, kind: str, claims: Sequence[Claim], reason: str, by: str) -> str | None:
    ids = [claim.id for claim in claims]
    key, title = " ".join([kind, *sorted(ids)]), one_line(claims[0].text, 140)
    return proposals.propose(memory, kind, key, title=title, reason=reason, claims=ids, by=by)


def _is_settled(claim: Claim, now: str) -> bool:
    """Drafts and conflicts are in the queue already."""
    return claim.servable(now) and not claim.disputed


def likely_duplicates(one: Claim, other: Claim) -> bool:
    """One may add a few words, but neither may have a word, a value or a "not" in the other's place."""
    ruled_apart = set(one.distinct) & set(other.ids) or set(other.distinct) & set(one.ids)
    paths, other_paths = ({anchor.path for anchor in claim.anchors} for claim in (one, other))
    elsewhere = paths - other_paths and other_paths - paths
    if ruled_apart or elsewhere or not same_period(one, other):
        return False
    relation = compared(one, other).relation
    if relation != "unrelated":
        return relation == "same"
    if (bag := _bag(one.text)) == _bag(other.text):  # where order matters, another is a conflict
        return len(bag) >= _LEAST_SHARED
    (words, stance), (other_words, other_stance) = _gist(one.text), _gist(other.text)
    few, many = sorted((words, other_words), key=len)
    return (
        stance == other_stance and few <= many and len(few) >= max(_LEAST_SHARED, _LEAST_OVERLAP * len(many))
    )


def keeper_first(one: Claim, other: Claim) -> list[Claim]:
    """The team's wording stays; else the one that says more, so that nothing is lost."""
    return sorted(
        (one, other), key=lambda claim: (not claim.shared, -len(_gist(claim.text)[0]), claim.number)
    )


def _bag(text: str) -> frozenset[str]:
    return read(text).keys - _FILLERS


def _gist(text: str) -> tuple[set[str], set[object]]:
    """Its words, and what must be equal in a duplicate: values, conditions, orders, yes and no."""
    words: set[str] = set()
    stance: set[object] = set()
    for clause in read(text).clauses:
        words |= clause.topic.keys()
        stance |= {key for key, token in clause.topic.items() if token.kind not in ("word", "name")}
        stance |= {(question, answer) for question, (answer, _) in clause.poles.items()}
        stance |= {("if", key) for key in clause.condition}
        stance |= {("not", frozenset(clause.topic))} if clause.negated else set()
        stance |= {tuple(map(frozenset, clause.order))} if clause.order else set()
    return words, stance
