"""Look through any number of claims: a filtered page of them, their conflicts, and what their code did."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypedDict, Unpack

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.details import change_of
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.index.census import GROUPS, Census, census
from memorix.knowledge.claims.index.facets import STANDINGS
from memorix.knowledge.claims.operations import judged, reported
from memorix.knowledge.claims.report import ClaimJson

if TYPE_CHECKING:
    from memorix.project import Project

_JUDGING_SECONDS = 0.3  # a call; the next goes on from there
_LARGEST_PAGE = 200
_MOST_TERMS = 12
_ID = re.compile(r"\[?([a-z][0-9a-z]{3,39})\]?")


class Filters(TypedDict, total=False):
    standing: str  # in-use (the default), disputed, draft, pinned, retired or all
    kind: str
    scope: str
    freshness: str  # current, stale, unsure, unjudged or unanchored
    path: str  # a file or a folder


class BrowsedClaim(ClaimJson):
    short_id: str
    review: str
    pinned: bool
    shared: bool
    touched_at: str


class ClaimPage(TypedDict):
    claims: list[BrowsedClaim]
    total: int  # that match
    offset: int
    unjudged: int  # claims that a filter by freshness has yet to reach; ask again for more


class SideBySide(TypedDict):
    id: str  # in the review queue
    why: str
    claims: list[BrowsedClaim]  # one, for a dispute that gives only a reason


class ConflictPage(TypedDict):
    conflicts: list[SideBySide]
    total: int
    offset: int


class CodeChange(TypedDict):
    anchor: str
    state: str
    now: str | None
    commit: str  # at which the claim was tied to it
    change: str  # in words; empty if it is current
    diff: str  # unified; a current anchor has one if only its layout or comments changed
    code: str  # as it was learned, if there is no diff
    note: str


class CodeChanges(TypedDict):
    anchors: list[CodeChange]


@operation
def browse_claims(
    project: Project, query: str = "", *, offset: int = 0, limit: int = 25, **filters: Unpack[Filters]
) -> ClaimPage:
    """The claims that pass every filter and have all the words of `query`, last changed first.

    An id, a path or `path::Symbol` may stand for the words.
    """
    claims, total, unjudged = selected(project, query, offset=offset, limit=limit, **filters)
    return {"claims": browsed(project, claims), "total": total, "offset": offset, "unjudged": unjudged}


@operation
def list_conflicts(project: Project, offset: int = 0, limit: int = 10) -> ConflictPage:
    """The open conflicts, newest first, each with its sides judged against this worktree."""
    from memorix.knowledge.workspace.review.items import queue

    _require_page(offset, limit)
    found = [item for item in reversed(queue(project.memory)) if item.kind == "conflict"]
    page = found[offset : offset + limit]
    sides = iter(browsed(project, [claim for item in page for claim in item.claims]))
    return {
        "conflicts": [
            {"id": item.id, "why": item.reason, "claims": [next(sides) for _ in item.claims]} for item in page
        ],
        "total": len(found),
        "offset": offset,
    }


@operation
def code_changes(project: Project, id: str) -> CodeChanges:
    """For each of a claim's anchors, the diff of its code since the claim was learned or last confirmed."""
    from memorix.codegraph.anchors.explaining import code_diff

    claim = project.memory.find(str(id))
    (verdicts,), _ = judged(project, [claim])
    checkout = project.checkout()
    return {
        "anchors": [
            {
                "anchor": verdict.anchor.spec,
                "state": verdict.state,
                "now": verdict.now,
                "commit": verdict.anchor.commit,
                "change": "" if verdict.state == "current" else change_of(checkout, claim, verdict),
                "diff": (shown := code_diff(checkout, verdict)).diff,
                "code": shown.code,
                "note": shown.note,
            }
            for verdict in verdicts
        ]
    }


def counted_in(project: Project, checkout: Checkout) -> Census:
    project.memory.take_in(checkout=checkout)
    return census(project.memory, checkout, _JUDGING_SECONDS)


@operation
def selected(
    project: Project,
    query: str = "",
    standing: str = "in-use",
    kind: str = "",
    scope: str = "",
    freshness: str = "",
    path: str = "",
    offset: int = 0,
    limit: int = 25,
) -> tuple[list[Claim], int, int]:
    """The page of claims, how many match in all, and how many a filter by freshness has not reached."""
    _require_page(offset, limit)
    _require_choice("standing", standing, STANDINGS)
    _require_choice("freshness", freshness, ("", *GROUPS, "unanchored"))
    memory = project.memory
    equal = {name: value for name, value in (("kind", kind), ("scope", scope)) if value}
    among, unjudged, counted = None, 0, cache(lambda: counted_in(project, project.checkout()))
    if freshness == "unanchored":
        equal["stamp"] = ""
    elif freshness:
        groups = counted().groups
        among, unjudged = groups[freshness], len(groups["unjudged"])
    if path := path.strip().removeprefix("./").strip("/"):
        inside = counted().under(path)
        among = inside if among is None else among & inside
    query = query.strip()
    named = {shelf: _named(shelf.catalogue, query) for shelf in memory.shelves()}
    is_place = any(named.values()) and not _ID.fullmatch(query)
    wanted = [] if is_place else list(dict.fromkeys(terms(query)))[:_MOST_TERMS]
    total, latest = 0, []
    for shelf, own in named.items():
        if query and not (own or wanted):
            continue
        rows = set() if shelf.personal and among is not None else among
        count, found = shelf.catalogue.facets.select(standing, equal, wanted, own, rows, offset + limit)
        total += count
        latest += [(at, row, shelf.catalogue) for at, row in found]
    latest.sort(key=lambda entry: entry[:2], reverse=True)
    page = (catalogue.at(row) for _, row, catalogue in latest[offset : offset + limit])
    claims = [claim for claim in page if claim]
    here = memory.holdings.without_borrowed(project.root, claims)
    return here, total - len(claims) + len(here), unjudged


def browsed(project: Project, claims: Sequence[Claim]) -> list[BrowsedClaim]:
    return [
        {
            **report,
            "short_id": project.memory.short_id(claim),
            "review": claim.review,
            "pinned": claim.pinned,
            "shared": claim.shared,
            "touched_at": claim.touched_at,
        }
        for claim, report in zip(claims, reported(project, claims), strict=True)
    ]


def _named(catalogue: Catalogue, query: str) -> list[int]:
    """The rows that the query names by an anchor, or by the start of an id."""
    if id_ := _ID.fullmatch(query):
        return [claim.number for claim in catalogue.by_prefix(id_[1], 5)]
    return [
        row
        for live in (True, False)
        for row in catalogue.rows(f"anchor:{query.removeprefix('./')}", live=live)
    ]


def _require_page(offset: int, limit: int) -> None:
    if offset < 0 or not 1 <= limit <= _LARGEST_PAGE:
        raise MemorixError(f"Give an offset of 0 or more, and a limit from 1 to {_LARGEST_PAGE}.")


def _require_choice(name: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        listed = ", ".join(filter(None, choices))
        raise MemorixError(f"There is no {name} {one_line(given, 40)!r}. Choose from: {listed}.")
