"""Among many claims, which matches are too loose to tell an agent that has not asked."""

from collections.abc import Collection

from memorix.workset import tuning
from memorix.workset.cues.collecting import waits_for_error
from memorix.workset.recall.candidates import Candidate


def is_loose(candidate: Candidate) -> bool:
    claim = candidate.claim
    if claim.derived or claim.pinned or candidate.linked_to or candidate.lent_cosine:
        return False
    if "embeddings" in candidate.lanes:
        return False
    if candidate.named and candidate.chance >= tuning.LEAST_CHANCE_OF_NAMED:
        return False
    # An error's claim comes with the error, unless the prompt has much of it.
    words = count_words(candidate.shared) - 2 * waits_for_error(claim)
    bars = tuning.LEAST_CHANCE_IN_A_CROWD
    return candidate.chance < bars.get(min(words, max(bars)), 1)


def count_words(shared: Collection[str]) -> int:
    """A joined name is one word, though its parts are terms too."""
    return sum(not any(term in other and term != other for other in shared) for term in shared)
