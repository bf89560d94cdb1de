"""Finds and lists claims, and checks them all against the worktree."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NotRequired, TypedDict, get_args

from memorix.core.errors import MemorixError
from memorix.core.languages import prose_terms, translated_terms
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.queries import read_part
from memorix.core.terms import is_unspaced, word_terms, words
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, Review
from memorix.knowledge.claims.memory import Hit, Memory
from memorix.knowledge.claims.report import ListedClaim, reported
from memorix.knowledge.claims.word_forms import other_forms

if TYPE_CHECKING:
    from memorix.project import Project

_POSTINGS = 30_000
_CANDIDATES = 30
_FILTERED_CANDIDATES = 500  # when a date or a review state will rule most of them out
_WORDS_TRIED = 20
_SHORTEST_STEM = 4  # less than a Workset asks, since whoever searches can judge the results
_OTHER_FORM = 0.5  # of a word's weight


class Claims(TypedDict):
    claims: list[ListedClaim]
    more: NotRequired[int]  # of a list without a query: how many the limit left out


@operation
def search(
    project: Project,
    query: str = "",
    limit: int = 10,
    *,
    as_of: str | None = None,
    retired: bool = False,
    review: str | None = None,
) -> Claims:
    """The claims that best match `query`, or with none the newest.

    `as_of` gives those that were believed on that date, `retired` adds those out of use, and `review` keeps
    only those in that review state.
    """
    limit, memory = checked_limit(limit), project.memory
    if review and review not in get_args(Review):
        choices = ", ".join(get_args(Review))
        raise MemorixError(f"There is no state {one_line(review, 40)!r}. Choose from: {choices}.")
    then = _end_of(as_of) if as_of else None
    is_listing, unread = not query.strip(), 0
    if is_listing:
        found, unread = _newest(memory, None if then or review else limit, retired or bool(then))
    else:
        found = _matching(memory, read_part(query), limit, bool(then), retired, review)
    found = memory.of_this_worktree(found)
    if then:
        found = [claim for claim in memory.as_of(then, found) if retired or _is_believed(claim, then)]
    found = [claim for claim in found if not review or claim.review == review]
    listed = reported(project, found[:limit], now=then)
    return {"claims": listed, "more": len(found) - len(listed) + unread} if is_listing else {"claims": listed}


def list_claims(project: Project, review: str | None = None, limit: int = 50) -> Claims:
    """The newest claims that aren't retired, or only those in one review state."""
    return search(project, limit=limit, review=review)


@operation
def check(project: Project) -> Claims:
    """Every claim that isn't retired, judged against this worktree once its scan is complete."""
    claims = project.memory.of_this_worktree(project.memory.every())
    return {"claims": reported(project, claims, finish_scan=True)}


def _newest(memory: Memory, limit: int | None, retired: bool) -> tuple[list[Claim], int]:
    """Last changed first, and how many live claims were not read, since they are past `limit`."""
    live = memory.last_changed(limit) if limit else memory.every()
    # A rejected claim is not live, and is not retired either.
    others = [one for one in memory.every(live=False) if one.text and (retired or not one.retired)]
    found = sorted([*live, *others], key=lambda claim: (claim.touched_at, claim.number), reverse=True)
    return found, memory.count - len(live)


def _matching(
    memory: Memory, query: str, limit: int, past: bool, retired: bool, review: str | None
) -> list[Claim]:
    weights = dict.fromkeys([*prose_terms(query), *translated_terms(query)], 1.0)
    weights = dict.fromkeys(other_forms(memory, query, _SHORTEST_STEM), _OTHER_FORM) | weights
    wanted = max(limit * 3, _FILTERED_CANDIDATES if past or review else _CANDIDATES)
    standings = (True, False) if past or retired or review == "rejected" else (True,)
    hits = [hit for live in standings for hit in memory.matching(weights, wanted, _POSTINGS, live)]
    said = list(dict.fromkeys(words(query.lower())))[:_WORDS_TRIED]
    small = {word for word in said if not word_terms(word) or (len(word) == 1 and is_unspaced(word))}
    if said and not hits and (small or not weights):  # "off" and "7" are in no index
        hits = [Hit(claim, 1.0) for live in standings for claim in memory.holding(said, wanted, live)]
    hits = [hit for hit in hits if past or retired or not hit.claim.retired]

    def worth(hit: Hit) -> float:
        """Importance and the small words settle close calls, and lift no poor match over a good one."""
        held = len(small.intersection(words(hit.claim.text.lower()))) / max(1, len(small))
        return hit.score * (1 + held / 2) * (1 if past else 0.75 + memory.importance(hit.claim) / 4)

    hits.sort(key=worth, reverse=True)
    # A path or a symbol in the query also asks for what is anchored there, in whatever words.
    specs = [word.strip("`'\",").removeprefix("./") for word in query.split()[:_WORDS_TRIED]]
    tied = [claim for spec in specs if re.search(r"[./]", spec) for claim in _about(memory, spec, wanted)]
    tied_ids = {claim.id for claim in tied}
    ordered = sorted([*(hit.claim for hit in hits), *tied], key=lambda claim: claim.id not in tied_ids)
    ordered += memory.on_files_named(query.strip(), wanted)
    return list({claim.id: claim for claim in [*ordered, *memory.archived(weights, limit)]}.values())


def _about(memory: Memory, spec: str, limit: int) -> list[Claim]:
    ruling = memory.covering(spec, limit) if "/" in spec else []
    return [*memory.anchored(spec, limit), *memory.on_files_named(spec, limit), *ruling]


def _is_believed(claim: Claim, then: str) -> bool:
    return claim.retired in (None, "archived") and claim.status(then) in ("active", "disputed")


def _end_of(date: str) -> str:
    from memorix.knowledge.claims.notes import moment  # it loads pydantic

    return moment(date, day_end=True)
