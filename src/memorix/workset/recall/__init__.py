"""What memory has to say about a task: the few claims that help, and cautions for those that are doubted.

`candidates` finds claims for the task, `ranking` gives each a chance, and `phrasing` makes lines.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims.memory import Memory
from memorix.store.faults import LedgerError
from memorix.workset import tuning
from memorix.workset.lines import Caution, Known, Line
from memorix.workset.notices import no_memory
from memorix.workset.recall.candidates import LANES, Candidate, Candidates
from memorix.workset.recall.derived import DerivedClaims
from memorix.workset.recall.phrasing import Phraser, reason_of_claim
from memorix.workset.recall.ranking import lifts, rank
from memorix.workset.recall.rules import lenses_instructed
from memorix.workset.starts import LikelyFile
from memorix.workset.task import Task

__all__ = ["LANES", "Recall", "recall"]


@dataclass(frozen=True)
class Recall:
    lines: Sequence[Line] = ()  # best first
    lifts: Mapping[str, float] = field(default_factory=dict)  # by path: how well its claims match, 0 to 1
    considered: Sequence[Candidate] = ()
    instructed: Collection[str] = ()  # the lenses for which the project's documents have their own steps

    @property
    def told(self) -> list[str]:
        return [claim for line in self.lines for claim in line.claims]

    def apart_from(self, commits: Collection[str]) -> list[Line]:
        """Its lines, but for the claims that were derived from these commits."""
        derived = (one.claim for one in self.considered if commits and one.claim.derived == "commit")
        quoted = {claim.id for claim in derived if any(item.locator in commits for item in claim.evidence)}
        return [line for line in self.lines if not (line.claims and quoted.issuperset(line.claims))]


def recall(
    task: Task, likely: Sequence[LikelyFile], memory: Memory, checkout: Checkout, lanes: Collection[str]
) -> Recall:
    """A ledger that can't be read gives a caution, since the code is still worth pointing to."""
    try:
        limits = [*_take_in(memory, checkout)]
        if memory.is_empty:
            return Recall(limits)
        candidates, derived = (
            Candidates(task, likely, memory, checkout, lanes),
            DerivedClaims(task.agent, checkout),
        )
        here = memory.of_this_worktree([one.claim for one in candidates])
        candidates.keep(filter(derived.may_tell, here))
        ranked = rank(candidates)
        told = [one.claim for one in ranked[: tuning.MOST_KNOWN]]
        loaded = [claim for claim in here if derived.is_loaded(claim)]
        lines = _lines(ranked, Phraser(memory, checkout, candidates.query.weights), derived)
    except LedgerError as error:
        return Recall([no_memory(error)])
    if candidates.failure:
        limits.append(Caution("provider", candidates.failure))
    return Recall([*lines, *limits], lifts(candidates), [*candidates], lenses_instructed([*loaded, *told]))


def _take_in(memory: Memory, checkout: Checkout) -> Iterator[Caution]:
    """Indexes what is new in the ledger, and says what is still missing."""
    if not memory.take_in(seconds=1.0, checkout=checkout):
        yield Caution("incomplete", "Memory is still being indexed: claims may be missing.")
    if unread := len(memory.unread()):
        files = f"{unread} shared event file{'s' * (unread > 1)}"
        yield Caution("incomplete", f"{files} could not be read: see `memorix check`.")


def _lines(ranked: Sequence[Candidate], phraser: Phraser, derived: DerivedClaims) -> list[Line]:
    known: list[Known] = []
    cautions: list[Caution] = []
    for candidate in ranked:
        claim = candidate.claim
        may_know, may_doubt = len(known) < tuning.MOST_KNOWN, len(cautions) < tuning.MOST_DOUBTED
        if not (may_know or may_doubt):
            break
        if any(claim.id in caution.claims for caution in cautions):  # as the other side of a conflict
            continue
        reason = reason_of_claim(candidate)
        if caution := phraser.caution(claim, reason, candidate.home):
            if may_doubt and derived.has_room(claim):
                cautions.append(caution)
        elif may_know and not derived.is_loaded(claim) and derived.has_room(claim):
            known.append(phraser.known(claim, reason, candidate.home))
    return [*known, *cautions]
