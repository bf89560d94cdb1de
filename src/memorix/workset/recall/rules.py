"""The chance that a statement of a document applies to a task.

A rule seldom has many of a task's words. Its headings, the files that it covers and whether it tells
the reader to do something say as much as its own words do.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from memorix.core.globs import covers
from memorix.core.languages import phrase_terms, prose_terms, translated_terms
from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.workset import tuning
from memorix.workset.recall.candidates import Candidate, Candidates
from memorix.workset.recall.query import Match
from memorix.workset.recall.senses import is_coincidence
from memorix.workset.task import Task, activity_terms, filler_terms, lens_of_term

_COMMAND = re.compile(r"`[a-z.][\w./-]* [^`]+`")
_HEADINGS = re.compile(r"^(?:[^:.;]{1,60}: )+")


def is_instruction(claim: Claim) -> bool:
    """Whether it says what to do, and doesn't only describe."""
    return claim.kind in ("convention", "decision") or bool(_COMMAND.search(claim.text))


def lenses_instructed(claims: Iterable[Claim]) -> set[str]:
    """The kinds of task that these documents' instructions have in their headings or first words."""
    rules = (claim for claim in claims if claim.derived == "document" and is_instruction(claim))
    said = {term for one in rules for term in terms(f"{one.when or ''} {' '.join(one.text.split()[:4])}")}
    return {lens for lens in lens_of_term().values() if said.issuperset(terms(lens))}


def rules_to_tell(rated: Iterable[Candidate]) -> list[Candidate]:
    """The documents' statements that reach their bar: instructions first, and each kind best first."""
    passed = [one for one in rated if one.claim.derived == "document" and _passes(one)]
    passed.sort(key=lambda one: (-one.chance, one.claim.number))
    passed = [one for one in passed if one.chance >= tuning.SHARE_OF_BEST_RULE * passed[0].chance]
    instructions = [one for one in passed if is_instruction(one.claim)]
    descriptions = [one for one in passed if not is_instruction(one.claim)]
    if not instructions:
        return descriptions
    # A description gets a line behind the best instruction, where its chance puts it.
    rest = [*instructions[1:], *descriptions[: tuning.MOST_DESCRIPTIONS]]
    return [instructions[0], *sorted(rest, key=passed.index)]


def _passes(candidate: Candidate) -> bool:
    """Without other grounds, one word in common carries only an instruction, and only far over the bar."""
    is_sure = is_instruction(candidate.claim) and candidate.chance >= tuning.BAR_OF_ONE_WORD
    has_grounds = candidate.features["grounds"] or candidate.named or candidate.meaning >= tuning.EVEN_MEANING
    return candidate.chance >= candidate.features["bar"] and bool(has_grounds or is_sure)


def rule_features(
    candidate: Candidate, counts: Mapping[str, int], candidates: Candidates
) -> dict[str, float]:
    """Those that `tuning.RULE_WEIGHTS` has beside the cosine, and whether there are `grounds` to tell it."""
    claim, query = candidate.claim, candidates.query
    matches = query.matches(counts)
    asked = {} if is_coincidence(claim, matches, query.task) else matches
    asked = {term: one for term, one in asked.items() if term in query.title}
    heading = "".join(_HEADINGS.findall(claim.text)[:1])
    around = set(_terms(f"{claim.when or ''} {heading}"))
    in_headings = {term: one.share for term, one in asked.items() if one.term in around}
    activity = max((share for term, share in in_headings.items() if term in activity_terms()), default=0)
    covered = _share_covered(claim, candidates)
    sentences = re.split(r"[.;] ", claim.text.removeprefix(heading)) if asked else ()
    weight = sum(query.weights[term] * one.share for term, one in asked.items())
    headed = math.hypot(*(query.weights[term] * share for term, share in in_headings.items())) / (
        query.norm or 1
    )
    is_placed = bool(asked) and (activity > 0 or max(headed, covered or 0) >= tuning.GROUNDS_ALONE)
    return {
        "sentence": max((query.cosine(Counter(_terms(heading + one))) for one in sentences), default=0),
        "instructs": math.log1p(weight) * is_instruction(claim),
        "activity": activity,
        "covered": covered or 0.0,
        "not covered": float(covered is not None and covered < tuning.NOT_COVERED),
        "on named code": float(
            claim.kind == "convention" and any(query.names_path(one.path) for one in claim.anchors)
        ),
        "has code": float("`" in claim.text),
        "grounds": _share_enough(claim, matches, query.task) or (is_instruction(claim) and is_placed),
    }


def _share_enough(claim: Claim, matches: Mapping[str, Match], task: Task) -> bool:
    """Two words beside the "add" or "update" of any task. For an instruction, a kind of work will do."""
    verbs = {term for clause in task.clauses for term in terms(clause.partition(" ")[0])} & filler_terms()
    shared = matches.keys() - verbs
    return len(shared) > 1 or (is_instruction(claim) and not activity_terms().isdisjoint(shared))


def _terms(text: str) -> list[str]:
    return [*prose_terms(text), *translated_terms(text), *phrase_terms(text)]


def _share_covered(claim: Claim, candidates: Candidates) -> float | None:
    """The chance that the work is in a file that it covers. None if it covers all, or doesn't say."""
    if not claim.is_confined:
        return None
    starts = candidates.starts[: tuning.MOST_STARTS]
    return min(1.0, sum(start.probability for start in starts if covers(claim.globs, start.path)))
