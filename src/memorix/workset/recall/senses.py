"""Tells a claim that is about a task's word from one that only happens to have it."""

import re
from collections.abc import Mapping

from memorix.core.terms import word_terms
from memorix.knowledge.claims.claim import Claim
from memorix.workset import tuning
from memorix.workset.recall.query import Match, prior
from memorix.workset.task import Task, lens_of_term

_DETERMINER = r"(?:the|an?|its|their|your|our|this|that|each|every|all|any)"
_WORD_AND_OBJECT = re.compile(rf"(?i)\b({_DETERMINER} )?([a-z]+)(?=( {_DETERMINER} )?)")


def is_coincidence(claim: Claim, matches: Mapping[str, Match], task: Task) -> bool:
    """Whether they share only words that say nothing, or a single one in two senses.

    "Release the connection" does something to a connection, and "the 3.2 release" is a thing. Had the task
    been about that object, it would share a second word.
    """
    telling = {own: match for own, match in matches.items() if prior(own) > tuning.FILLER_WEIGHT}
    if len(telling) != 1:
        return not telling and all(prior(own) < tuning.FILLER_WEIGHT for own in matches)
    [(own, match)] = telling.items()
    uses = _takes_an_object(f"{claim.text} {claim.when or ''}", match.term)
    if not (uses and all(uses)):
        return False
    if (lens := lens_of_term().get(own)) in task.lenses:
        return lens not in Task(claim.text).lenses
    return not any(own in word_terms(clause.partition(" ")[0]) for clause in task.clauses)


def _takes_an_object(text: str, term: str) -> list[bool]:
    """For each time that the text has the term."""
    uses = _WORD_AND_OBJECT.findall(text)
    return [bool(after and not before) for before, word, after in uses if term in word_terms(word)]
