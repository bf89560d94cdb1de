"""Among many claims some share a word with any task, so a match must be closer than among few."""

from collections.abc import Collection

from memorix.knowledge.claims.memory import Memory
from memorix.workset import tuning
from memorix.workset.cues.collecting import waits_for_error
from memorix.workset.recall.candidates import Candidate, Candidates


def is_crowded(memory: Memory) -> bool:
    """The latest claims usually show it, unless an ingest has just derived many."""
    latest = (memory.last_changed(most * tuning.MOST_COUNTED_FOR_A_CROWD) for most in (1, 8))
    return any(sum(not claim.derived for claim in some) > tuning.MOST_UNCROWDED for some in latest)


def without_chance_matches(rated: list[Candidate], candidates: Candidates) -> list[Candidate]:
    """A hook is stricter, since it has later moments too. An agent that asks may have no hooks."""
    task = candidates.query.task

    def is_kept(one: Candidate) -> bool:
        if _has_other_grounds(one):
            return True
        is_short = len(task.subject) <= tuning.MOST_TERMS_FOR_ONE_WORD
        is_tied = is_short or one.named or one.features["place"] or _count_words(one.shared) > 1
        return bool(is_tied) and not (task.is_overheard and _is_loose(one))

    kept = [*filter(is_kept, rated)]
    is_the_same = all(one in kept or one.chance < one.features["bar"] for one in rated)
    return rated if is_the_same or not is_crowded(candidates.memory) else kept


def _is_loose(candidate: Candidate) -> bool:
    if candidate.named and candidate.chance >= tuning.LEAST_CHANCE_OF_NAMED:
        return False
    # An error's claim comes with the error, unless the prompt has much of it.
    words = _count_words(candidate.shared) - 2 * waits_for_error(candidate.claim)
    bars = tuning.LEAST_CHANCE_IN_A_CROWD
    return candidate.chance < bars.get(min(words, max(bars)), 1)


def _has_other_grounds(candidate: Candidate) -> bool:
    claim, by_meaning = candidate.claim, "embeddings" in candidate.lanes
    return bool(claim.derived or claim.pinned or candidate.linked_to or candidate.lent_cosine or by_meaning)


def _count_words(shared: Collection[str]) -> int:
    """A joined name is one word, though its parts are terms too."""
    return sum(not any(term in other and term != other for other in shared) for term in shared)
