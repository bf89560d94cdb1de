"""Look through any number of claims: a filtered page of them, their conflicts, and what their code did."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, TypedDict, Unpack

from memorix.codegraph.anchors.model import Obstacle
from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.languages import prose_terms
from memorix.core.operations import operation
from memorix.core.terms import words
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.details import change_of
from memorix.knowledge.claims.index.catalogue import STANDINGS, Catalogue
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import ListedClaim, judgements, reported

if TYPE_CHECKING:
    from memorix.project import Project


GROUPS = ("current", "stale", "unsure", "unjudged")
_GROUP_OF = {None: "current", "changed": "stale", "gone": "stale"}  # by a judgement's trouble
_JUDGING_SECONDS = 0.3  # a call; the next goes on from there
_LARGEST_PAGE = 200
_MOST_TERMS = 12
_ID = re.compile(r"\[?([a-z][0-9a-z]{3,39})\]?")
_STEP = 100  # claims; each step may run git

_Finding = tuple[str, list[tuple[str, str]]]  # the group, and the paths that its code moved from and to


class Filters(TypedDict, total=False):
    standing: str  # in-use (the default), disputed, draft, pinned, retired or all
    kind: str
    scope: str
    freshness: str  # current, stale, unsure, unjudged or unanchored
    path: str  # a file or a folder


class ClaimPage(TypedDict):
    claims: list[ListedClaim]
    total: int  # that match
    offset: int
    unjudged: int  # claims that a filter by freshness has yet to reach; ask again for more


class SideBySide(TypedDict):
    id: str  # in the review queue
    why: str
    claims: list[ListedClaim]  # one, for a dispute that gives only a reason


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
    obstacle: Obstacle | None  # why nothing was compared
    lines_cut: int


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
    return {"claims": reported(project, claims), "total": total, "offset": offset, "unjudged": unjudged}


@operation
def list_conflicts(project: Project, offset: int = 0, limit: int = 10) -> ConflictPage:
    """The open conflicts, newest first, each with its sides judged against this worktree."""
    from memorix.knowledge.workspace.review.items import queue

    _require_page(offset, limit)
    found = [item for item in reversed(queue(project.memory)) if item.kind == "conflict"]
    page = found[offset : offset + limit]
    sides = iter(reported(project, [claim for item in page for claim in item.claims]))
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
    (judgement,) = judgements([claim], project.checkout)
    checkout = project.checkout()
    return {
        "anchors": [
            {
                "anchor": status.anchor.spec,
                "state": status.state,
                "now": status.now,
                "commit": status.anchor.commit,
                "change": "" if status.state == "current" else change_of(checkout, claim, judgement, status),
                "diff": (shown := code_diff(checkout, status)).diff,
                "code": shown.code,
                "obstacle": shown.obstacle,
                "lines_cut": shown.lines_cut,
            }
            for status in judgement.places
        ]
    }


@operation
def selected(
    project: Project, query: str = "", *, offset: int = 0, limit: int = 25, **filters: Unpack[Filters]
) -> tuple[list[Claim], int, int]:
    """The page of claims, how many match in all, and how many a filter by freshness has not reached."""
    standing, freshness = filters.get("standing", "in-use"), filters.get("freshness", "")
    _require_page(offset, limit)
    _require_choice("standing", standing, STANDINGS)
    _require_choice("freshness", freshness, ("", *GROUPS, "unanchored"))
    equal = {name: str(value) for name in ("kind", "scope") if (value := filters.get(name))}
    if freshness == "unanchored":
        equal["stamp"] = ""
    among, unjudged = _rows_by_code(project, freshness, filters.get("path", ""))
    memory, query = project.memory, query.strip()
    named = {shelf: _named(shelf.catalogue, query) for shelf in memory.shelves()}
    is_place = any(named.values()) and not _ID.fullmatch(query)
    wanted = [] if is_place else list(dict.fromkeys(prose_terms(query)))[:_MOST_TERMS]
    total, latest = 0, []
    for shelf, own in named.items():
        if query and not (own or wanted):  # "off" and "7" are in no index
            said = words(query)[:_MOST_TERMS]
            own += [one.number for one in shelf.catalogue.holding(said, _LARGEST_PAGE, True) if said]
            if not own:
                continue
        rows = set() if shelf.personal and among is not None else among
        count, found = shelf.catalogue.facets.select(standing, equal, wanted, own, rows, offset + limit)
        total += count
        latest += [(at, row, shelf.catalogue) for at, row in found]
    latest.sort(key=lambda entry: entry[:2], reverse=True)
    page = (catalogue.at(row) for _, row, catalogue in latest[offset : offset + limit])
    claims = [claim for claim in page if claim]
    here = memory.of_this_worktree(claims)
    return here, total - len(claims) + len(here), unjudged


def _rows_by_code(project: Project, freshness: str, path: str) -> tuple[set[int] | None, int]:
    """The rows that are so fresh and under that path, or None for any; and how many are still unjudged."""
    path = path.strip().removeprefix("./").strip("/")
    if freshness not in GROUPS and not path:
        return None, 0
    tally = tally_freshness(project.memory, project.checkout())
    if freshness not in GROUPS:
        return tally.under(path), 0
    rows = tally.groups[freshness]
    return rows & tally.under(path) if path else rows, len(tally.groups["unjudged"])


def _named(catalogue: Catalogue, query: str) -> list[int]:
    """The rows that the query names by an anchor, or by the start of an id."""
    if id_ := _ID.fullmatch(query):
        return [claim.number for claim in catalogue.by_prefix(id_[1], 5)]
    keys = [f"anchor:{query.removeprefix('./')}", *[f"file:{query.lower()}"] * ("." in query)]
    return [row for key in keys for live in (True, False) for row in catalogue.rows(key, live=live)]


def _require_page(offset: int, limit: int) -> None:
    if offset < 0 or not 1 <= limit <= _LARGEST_PAGE:
        raise MemorixError(f"Give an offset of 0 or more, and a limit from 1 to {_LARGEST_PAGE}.")


def _require_choice(name: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        listed = ", ".join(filter(None, choices))
        raise MemorixError(f"There is no {name} {one_line(given, 40)!r}. Choose from: {listed}.")


class FreshnessTally:
    """The freshness of the project's anchored claims in one checkout, by catalogue row.

    One whose files are byte for byte what they were counts as current until `advance` has looked at the other
    code that it rests on, which comes last. The others are `unjudged` until then.
    """

    def __init__(self, memory: Memory, checkout: Checkout, findings: dict[str, _Finding]) -> None:
        self.version = memory.version
        self.findings = findings  # by stamp, so that they outlive a write
        self.paths: defaultdict[str, set[int]] = defaultdict(set)
        self.groups: dict[str, set[int]] = {group: set() for group in GROUPS}
        self._waiting: list[int] = []
        self._stamps: dict[int, str] = {}
        if catalogue := _catalogue(memory):
            self._count(catalogue, checkout)

    def advance(self, memory: Memory, checkout: Checkout, seconds: float) -> None:
        """Judges claims until the time is up, and always a few."""
        deadline, catalogue = time.monotonic() + seconds, _catalogue(memory)
        while catalogue and self._waiting:
            step = self._waiting[-_STEP:]
            claims = catalogue.claims(step)
            for claim, own in zip(claims, judgements(claims, lambda: checkout), strict=True):
                moves = [(one.anchor.path, one.path) for one in own.statuses if one.path != one.anchor.path]
                self.findings[self._stamps[claim.number]] = _GROUP_OF.get(own.trouble, "unsure"), moves
                self._settle(claim.number)
            del self._waiting[-_STEP:]
            if time.monotonic() >= deadline:
                return

    def under(self, path: str) -> set[int]:
        """The claims about a file, or about a folder and all that is in it."""
        inside = f"{path}/" if path else ""
        return set().union(*(rows for at, rows in self.paths.items() if at == path or at.startswith(inside)))

    def _count(self, catalogue: Catalogue, checkout: Checkout) -> None:
        doubted: dict[int, None] = {}  # by path, so that each file is parsed once
        for path, blob, tied in catalogue.facets.places():
            self.paths[path].update(tied)
            if checkout.files.get(path) != blob:
                doubted |= dict.fromkeys(tied)
        self.groups["unjudged"] = set(doubted)
        self.groups["current"] = self.under("") - self.groups["unjudged"]
        rows = [*sorted(self.groups["current"]), *doubted]
        self._stamps = catalogue.facets.stamps(rows)
        for row in rows:
            if self._stamps.get(row) in self.findings:
                self._settle(row)
            elif row in self._stamps:  # else another process has just removed it
                self._waiting.append(row)

    def _settle(self, row: int) -> None:
        group, moves = self.findings[self._stamps[row]]
        self.groups["unjudged"].discard(row)
        self.groups["current"].discard(row)
        self.groups[group].add(row)
        for old, _ in moves:
            self.paths[old].discard(row)
        for _, new in moves:
            self.paths[new].add(row)


def tally_freshness(memory: Memory, checkout: Checkout) -> FreshnessTally:
    """The one that this checkout keeps, after some more judging."""
    memory.take_in(checkout=checkout)
    kept: FreshnessTally | None = checkout.memo.get(FreshnessTally)
    if kept is None or kept.version != memory.version:
        kept = checkout.memo[FreshnessTally] = FreshnessTally(memory, checkout, kept.findings if kept else {})
    kept.advance(memory, checkout, _JUDGING_SECONDS)
    return kept


def _catalogue(memory: Memory) -> Catalogue | None:
    """The user's own claims have no anchors."""
    return next((shelf.catalogue for shelf in memory.shelves() if not shelf.personal), None)
