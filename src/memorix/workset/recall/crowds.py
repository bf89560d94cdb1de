"""Among many claims some share a word with any task, so a match must be closer than among few."""

from collections.abc import Collection

from memorix.workset import tuning
from memorix.workset.cues.collecting import waits_for_error
from memorix.workset.recall.candidates import Candidate, Candidates


def without_chance_words(rated: list[Candidate], candidates: Candidates) -> list[Candidate]:
    """Leaves out those that are tied to no code and have one word of a longer task."""
    if len(candidates.query.task.subject) <= tuning.MOST_TERMS_FOR_ONE_WORD:
        return rated
    kept = [
        one
        for one in rated
        if _has_other_grounds(one) or one.named or one.features["place"] or _count_words(one.shared) > 1
    ]
    if all(one in kept or one.chance < one.features["bar"] for one in rated):
        return rated
    latest = candidates.memory.last_changed(tuning.MOST_COUNTED_FOR_A_CROWD)
    return kept if sum(not claim.derived for claim in latest) > tuning.MOST_UNCROWDED else rated


def is_loose(candidate: Candidate) -> bool:
    """Whether a hook leaves it for a later moment. An agent that asks may have no hooks, and gets it."""
    if _has_other_grounds(candidate):
        return False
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
