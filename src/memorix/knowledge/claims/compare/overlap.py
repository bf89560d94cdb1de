"""What two clauses have in common, and whether what is left over makes them two facts."""

from dataclasses import dataclass

from memorix.knowledge.claims.compare.clauses import Note
from memorix.knowledge.claims.compare.grammar import Clause
from memorix.knowledge.claims.compare.vocabulary import vocabulary


@dataclass(frozen=True)
class Setting:
    """What is around two clauses."""

    one: Note
    other: Note
    anchored: frozenset[str]  # the terms of the code that both are tied to
    apart: bool  # each is tied to code of its own


def is_minor(a: Clause, rest_a: set[str], b: Clause, rest_b: set[str], shared: set[str]) -> bool:
    """Whether the words left over are a detail that one side adds, and not a different subject or case."""
    known = vocabulary()
    two_subjects = a.subject and b.subject and not a.subject & b.subject and a.passive == b.passive
    if two_subjects and (rest_a & a.subject or rest_b & b.subject):
        return False
    if rest_a & known.generic and rest_b & known.generic:
        return False
    rest_a, rest_b = rest_a - known.generic, rest_b - known.generic
    if (rest_a or a.poles.keys() - b.poles.keys()) and (rest_b or b.poles.keys() - a.poles.keys()):
        return False
    clause, rest = (a, rest_a) if rest_a else (b, rest_b)
    if rest & (clause.condition | known.qualifiers):
        return False
    if any(clause.topic[key].kind not in ("word", "name") for key in rest):
        return False
    # With one word in common, one more makes another subject: "the build", "a cold build".
    return len(rest) <= (len(shared) + 1) // 2 and not (len(shared) < 2 and rest & clause.subject)
