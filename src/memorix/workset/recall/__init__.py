"""What memory has to say about a task: the few claims that help, and cautions for those that are doubted."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import ClaimJson, Judge, claim_json
from memorix.workset.lens import Lens
from memorix.workset.quoting import excerpt
from memorix.workset.recall.cautions import Caution, Doubts
from memorix.workset.recall.derived import Derived
from memorix.workset.recall.lanes import LANES, Candidate, Gathering
from memorix.workset.recall.phrasing import provenance, reason
from memorix.workset.recall.ranking import lifts, rank
from memorix.workset.starts import Start
from memorix.workset.task import Task

__all__ = ["LANES", "Caution", "Known", "Recall", "recall"]

_MOST_KNOWN = 3
_MOST_DOUBTED = 3
_CLAIM_WIDTH = 240
_COMMIT_WIDTH = 400


@dataclass(frozen=True)
class Known:
    id: str
    short_id: str
    claim: ClaimJson
    text: str  # one safe line: the claim, or its best sentences
    note: str  # where it comes from, like "3f2a91c, confirmed 2x"; may be empty
    reason: str


@dataclass(frozen=True)
class Recall:
    known: list[Known] = field(default_factory=list)  # best first
    cautions: list[Caution] = field(default_factory=list)  # best first
    lifts: dict[str, float] = field(
        default_factory=dict
    )  # path -> how well the claims about it match, 0 to 1
    considered: list[Candidate] = field(default_factory=list)


def recall(
    task: Task,
    lens: Lens,
    starts: Sequence[Start],
    memory: Memory,
    checkout: Checkout,
    lanes: Collection[str],
    is_off_topic: Callable[[str], bool],
) -> Recall:
    """`is_off_topic` rules a claim out by its text, unless it is pinned."""
    found = Recall()
    if lens.name == "small_talk":
        return found
    if not memory.take_in(seconds=1.0, checkout=checkout):
        found.cautions.append(Caution("incomplete", "Memory is still being indexed: claims may be missing."))
    if unread := len(memory.unread()):
        files = f"{unread} shared event file{'s' * (unread > 1)}"
        found.cautions.append(Caution("incomplete", f"{files} could not be read: see `memorix check`."))
    if memory.is_empty:
        return found
    gathering = Gathering(task, starts, memory, checkout, lanes)
    for id_, candidate in list(gathering.candidates.items()):
        if is_off_topic(candidate.claim.text) and not candidate.claim.pinned:
            del gathering.candidates[id_]
    derived = Derived(task.agent, checkout)
    here = memory.of_this_worktree([one.claim for one in gathering.candidates.values()])
    gathering.candidates = {
        claim.id: gathering.candidates[claim.id] for claim in here if derived.may_tell(claim)
    }
    ranked = rank(gathering)
    found.considered.extend(gathering.candidates.values())
    found.lifts.update(lifts(gathering))
    for candidate in ranked:
        candidate.passed = True
    doubts = Doubts(memory, checkout, gathering.query)
    cautions: list[Caution] = []
    for candidate in ranked:
        claim = candidate.claim
        if len(found.known) == _MOST_KNOWN and len(cautions) >= _MOST_DOUBTED:
            break
        if any(claim.id in caution.claims for caution in cautions):
            continue
        if raised := doubts.about(claim, reason(candidate)):
            if len(cautions) < _MOST_DOUBTED and derived.has_room(claim):
                cautions += raised
        elif len(found.known) < _MOST_KNOWN and not derived.is_loaded(claim) and derived.has_room(claim):
            found.known.append(_known(candidate, gathering, doubts.judge))
    found.cautions[:0] = cautions
    if gathering.failure:
        found.cautions.append(Caution("provider", gathering.failure))
    return found


def _known(candidate: Candidate, gathering: Gathering, judge: Judge) -> Known:
    claim, memory, checkout = candidate.claim, gathering.memory, gathering.checkout
    (verdicts,), branch = judge.statuses([claim]), judge.branch(claim)
    # Without its subject, a commit's account of an old fault would read as true today.
    width = _COMMIT_WIDTH if claim.derived == "commit" else _CLAIM_WIDTH
    text, whole = excerpt(claim.text, gathering.query.weights, width)
    return Known(
        id=claim.id,
        short_id=memory.short_id(claim),
        claim=claim_json(
            claim, verdicts, now=memory.now(), complete=checkout.snapshot.complete, branch=branch
        ),
        text=text,
        note=provenance(claim, verdicts, whole, branch),
        reason=reason(candidate),
    )
