"""Finds the claims that a claim repeats or contradicts. Conflicts are derived, so a merge shows them too."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from memorix.core.languages import prose_terms
from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.compare import Comparison, Statement, are_apart, compare, may_meet
from memorix.knowledge.claims.compare.clauses import read
from memorix.knowledge.claims.compare.replacements import keys_of, replacements
from memorix.knowledge.claims.index.catalogue import Catalogue, claim_terms, line_keys, subject_key
from memorix.knowledge.claims.sources import COMMITS, tool_row


class _Effort(NamedTuple):
    """The most that one write does, however many claims there are."""

    postings: int
    compared: int
    share: float  # that a neighbour must have of the claim's rarest terms, by weight


_THOROUGH = _Effort(postings=5000, compared=16, share=0.15)
_BULK = _Effort(postings=120, compared=3, share=0.35)
_BULK_FROM = 1000  # claims; it depends on the ledger alone, so a rebuilt index finds the same
_WEIGHED_TERMS = 8
_IMAGINED_CLAIMS = 200  # so that among a few claims no term counts as common
_SAME_MATTER = 20
_MOST_UNDECIDED = 2
_LEAST_CLOSENESS = 0.4  # the share of the two claims' terms, by weight, that both have


def neighbours(catalogue: Catalogue, claim: Claim) -> list[Claim]:
    """The live claims that are close enough in words, or have the same subject, to be worth comparing."""
    own = claim_terms(claim)
    statistics = catalogue.statistics(own)
    effort = _BULK if claim.imported and statistics.claims > _BULK_FROM else _THOROUGH
    size = statistics.claims + _IMAGINED_CLAIMS
    worth = {term: math.log(size / (statistics.frequency.get(term, 0) + 1)) for term in own}
    # The very rarest is left out: it is likely the value in which the two differ.
    least = effort.share * sum(sorted(worth.values(), reverse=True)[1 : _WEIGHED_TERMS + 1])
    shared = catalogue.candidates(worth, statistics, effort.compared + 1, effort.postings)
    close = [row for row, weight in shared.items() if weight >= least and row != claim.number]
    same_subject = catalogue.rows(key, _SAME_MATTER) if (key := subject_key(claim)) else []
    ended = {term for one in replacements(claim.text) for term in (*one.old, *terms(one.shown))}
    left_behind = [row for term in sorted(ended) for row in catalogue.rows(term, _SAME_MATTER)]
    rows = dict.fromkeys([*close[: effort.compared], *same_subject, *left_behind])
    return catalogue.claims(row for row in rows if row != claim.number)


def undecided(catalogue: Catalogue, claim: Claim) -> list[Claim]:
    """The claims that it is so close to that it may repeat or replace them, though no rule says so."""
    rivals = catalogue.rivals(claim.number)
    near = [
        one for one in neighbours(catalogue, claim) if one.number not in rivals and _can_conflict(claim, one)
    ]
    said = {one.id: set(prose_terms(one.text)) for one in (claim, *near)}
    statistics = catalogue.statistics(set().union(*said.values()))
    size = statistics.claims + _IMAGINED_CLAIMS

    def weight(held: set[str]) -> float:
        return sum(math.log(size / max(2, statistics.frequency.get(term, 0))) for term in held)

    def closeness(other: Claim) -> float:
        if any(one.concerns(read(other.text)) for one in replacements(claim.text)):
            return 1.0
        shared = said[claim.id] & said[other.id]
        if len(shared) < 2 or _both_hold(claim, other) or are_apart(_statement(claim), _statement(other)):
            return 0.0
        return 2 * weight(shared) / (weight(said[claim.id]) + weight(said[other.id]))

    closest = sorted(near, key=closeness, reverse=True)[:_MOST_UNDECIDED]
    return [other for other in closest if closeness(other) >= _LEAST_CLOSENESS]


def later_word(catalogue: Catalogue, claim: Claim) -> Claim | None:
    """A newer claim that says that something which this one speaks of was replaced."""
    note = read(claim.text)
    rows = {row for key in keys_of(note.keys) for row in catalogue.rows(f"ends:{key}", _SAME_MATTER)}
    for other in catalogue.claims(sorted(rows, reverse=True)):
        is_newer = (other.observed_at, other.number) > (claim.observed_at, claim.number)
        may_tell = _can_conflict(claim, other) and not are_apart(_statement(claim), _statement(other))
        if is_newer and may_tell and any(one.concerns(note) for one in replacements(other.text)):
            return other
    return None


def compared(claim: Claim, other: Claim) -> Comparison:
    return _compare(_statement(claim), _statement(other))


def note_conflicts(catalogue: Catalogue, claim: Claim, near: Iterable[Claim]) -> None:
    """Records what `claim` is in conflict with. `near` are the claims to compare words with."""
    found = _conflicts(catalogue, claim, near)
    for other in catalogue.claims(found):
        for one, rival in ((claim, other), (other, claim)):
            # Worded from each side, so that it reads the same whichever came first.
            comparison = compared(one, rival)
            why = comparison.why if comparison.relation == "conflict" else found[other.number]
            catalogue.add_conflict(one.number, rival.number, why)


def _conflicts(catalogue: Catalogue, claim: Claim, near: Iterable[Claim]) -> dict[int, str]:
    found, said = {}, _statement(claim)
    for other in near:
        if (
            not may_meet(said, _statement(other))
            or _both_hold(claim, other)
            or not _can_conflict(claim, other)
        ):
            continue
        if (comparison := compared(claim, other)).relation == "conflict" and _is_of_substance(claim, other):
            found[other.number] = comparison.why
    for key in line_keys(claim):
        for other in catalogue.keyed(key, _SAME_MATTER):
            if other.number in found or not _can_conflict(claim, other):
                continue
            if (comparison := compared(claim, other)).relation == "conflict":
                found[other.number] = comparison.why
            elif comparison.relation != "same":
                matter = "one topic key" if key.startswith("topic:") else "one claim"
                found[other.number] = f"two versions of {matter}"
    found |= _disputes(catalogue, claim)
    found.pop(claim.number, None)
    return found


def _is_of_substance(claim: Claim, other: Claim) -> bool:
    """Whether a conflict remains once the ways of documents are allowed for."""
    if "document" not in (claim.derived, other.derived):
        return True
    are_both = claim.derived == other.derived
    if are_both and claim.globs != other.globs and (claim.is_confined or other.is_confined):
        return False  # a rule for some files is an exception to one for others
    return compared(_plainly(claim, are_both), _plainly(other, are_both)).relation == "conflict"


def _plainly(claim: Claim, is_among_documents: bool) -> Claim:
    """Without its headings, since "Build: A" doesn't deny "Build: B"."""
    text = claim.text
    for heading in (claim.when or "").split("; ") if claim.derived else ():
        text = text.removeprefix(f"{heading}: ")
    if is_among_documents:
        # They list many ways to run one program, and a capital after a label makes no name.
        text = re.sub(r"`([^`\s]+)[^`]*`", r"`\1`", text)
        text = re.sub(r"(?<=[^\w\s,] )[A-Z][a-z]+\b", lambda word: word[0].lower(), text)
    return replace(claim, text=text)


def _disputes(catalogue: Catalogue, claim: Claim) -> dict[int, str]:
    """The conflicts that someone has declared, from either side."""
    found = {}
    for dispute in claim.disputes:
        if dispute.against and (against := catalogue.by_id(dispute.against)) and against.live:
            found[against.number] = dispute.reason
    for id_ in claim.ids if claim.corrected else ():
        for other in catalogue.keyed(f"against:{id_}"):
            found[other.number] = next(item.reason for item in other.disputes if item.against == id_)
    return found


def same_period(claim: Claim, other: Claim) -> bool:
    """False if one had ended when the other began: then both can be right."""
    return not any(
        ended.valid_to
        and ended.valid_to <= (begun.valid_from or begun.observed_at)
        and not (begun.valid_to and not begun.valid_from)
        for ended, begun in ((claim, other), (other, claim))
    )


def _both_hold(claim: Claim, other: Claim) -> bool:
    """An entity may stand in one relation to many others, and two commits both happened."""
    return claim.kind == other.kind == "relation" or (_records_a_commit(claim) and _records_a_commit(other))


def _records_a_commit(claim: Claim) -> bool:
    return any(row and row.table == COMMITS for row in map(tool_row, claim.evidence))


def _can_conflict(claim: Claim, other: Claim) -> bool:
    ruled_distinct = set(claim.distinct) & set(other.ids) or set(other.distinct) & set(claim.ids)
    reviewed = claim.review == other.review == "approved"  # a draft casts no doubt on what is accepted
    return (
        claim.id != other.id and other.live and reviewed and not ruled_distinct and same_period(claim, other)
    )


@lru_cache(maxsize=64)  # a write asks of the same neighbours whether it repeats, then whether it conflicts
def _compare(one: Statement, other: Statement) -> Comparison:
    return compare(one, other) if may_meet(one, other) else Comparison("unrelated", "about different code")


def _statement(claim: Claim) -> Statement:
    if not (said := vars(claim).get("statement")):  # in a long run, each claim is a neighbour of many
        specs = tuple([anchor.spec for anchor in claim.anchors])
        said = vars(claim)["statement"] = Statement(
            claim.text, claim.subject, claim.predicate, claim.value, specs
        )
    return said
