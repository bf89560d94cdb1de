"""Look through any number of claims: a filtered page of them, their conflicts, and what their code did."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, TypedDict, Unpack

from memorix.codegraph.anchors import AnchorStatus, judge
from memorix.codegraph.anchors.explaining import code_diff
from memorix.codegraph.anchors.model import Obstacle
from memorix.codegraph.verdicts.model import USERS
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import Mention, mention
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.details import change_of
from memorix.knowledge.claims.index.catalogue import STANDINGS, Catalogue
from memorix.knowledge.claims.report import ListedClaim, judgements, reported
from memorix.knowledge.claims.tally import GROUPS, Tally, tally_of, traced_grounds
from memorix.knowledge.claims.typing_ahead import rows_matching, rows_placed
from memorix.knowledge.sharing.outgoing import PRIVATE_SCOPES
from memorix.knowledge.workspace.review.items import mark_of_item, queue

if TYPE_CHECKING:
    from memorix.project import Project


_LARGEST_PAGE = 200


class Filters(TypedDict, total=False):
    standing: str  # in-use (the default), live (with drafts), disputed, draft, pinned, retired or all
    kind: str
    scope: str
    verdict: str  # one of the tally's groups, stale (to check or contradicted) or unanchored
    path: str  # a file or a folder, or the start of the name of one


class ClaimPage(TypedDict):
    claims: list[ListedClaim]
    total: int  # that match
    offset: int
    unjudged: int  # claims that a filter by verdict has yet to reach; ask again for more
    others: int  # that would match but for their standing
    file: str | None  # the file or folder of the worktree that the filter by path names


class SideBySide(TypedDict):
    id: str  # in the review queue
    why: str
    seen: str
    claims: list[ListedClaim]  # one, for a dispute that gives only a reason


class ConflictPage(TypedDict):
    conflicts: list[SideBySide]
    total: int
    offset: int


class PrivateClaims(TypedDict):
    claims: list[Mention]
    more: int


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
    bears: bool  # it puts the claim in doubt


class Users(TypedDict):
    symbol: str
    users: list[str]  # when the claim was tied to the code


class CodeChanges(TypedDict):
    anchors: list[CodeChange]
    grounds: list[CodeChange]  # the constants, defaults and callees that it rests on
    users: list[Users]  # for a claim about who uses something


@operation
def browse_claims(
    project: Project, query: str = "", *, offset: int = 0, limit: int = 25, **filters: Unpack[Filters]
) -> ClaimPage:
    """The claims that pass every filter and have all the words of `query`, last changed first.

    An id, a path or `path::Symbol` may stand for the words.
    """
    claims, page = selected(project, query, offset=offset, limit=limit, **filters)
    return {**page, "claims": reported(project, claims)}


@operation
def list_conflicts(project: Project, offset: int = 0, limit: int = 10) -> ConflictPage:
    """The open conflicts, newest first, each with its sides judged against this worktree."""

    _require_page(offset, limit)
    found = [item for item in reversed(queue(project.memory)) if item.kind == "conflict"]
    page = found[offset : offset + limit]
    marks = [mark_of_item(project, item) for item in page]  # first, so that none is newer than what is shown
    sides = iter(reported(project, [claim for item in page for claim in item.claims]))
    return {
        "conflicts": [
            {"id": item.id, "why": item.reason, "seen": seen, "claims": [next(sides) for _ in item.claims]}
            for item, seen in zip(page, marks, strict=True)
        ],
        "total": len(found),
        "offset": offset,
    }


@operation
def private_claims(project: Project) -> PrivateClaims:
    """The newest of those in use that could be shared, and are not."""
    memory = project.memory
    fit = (one for one in memory.live() if one.review == "approved" and one.scope not in PRIVATE_SCOPES)
    found = [claim for claim in fit if not claim.shared][::-1]
    return {
        "claims": [mention(memory, one) for one in found[:_LARGEST_PAGE]],
        "more": len(found[_LARGEST_PAGE:]),
    }


@operation
def code_changes(project: Project, id: str) -> CodeChanges:
    """The diff of each anchor, and of what else the claim rests on, since it was learned or confirmed."""
    claim, checkout = project.memory.find(str(id)), project.checkout()
    (judgement,) = judgements([claim], lambda: checkout)
    doubted = {doubt.status.anchor.spec for doubt in judgement.doubts}

    def changed(status: AnchorStatus) -> CodeChange:
        shown = code_diff(checkout, status)
        return {
            "anchor": status.anchor.spec,
            "state": status.state,
            "now": status.now,
            "commit": status.anchor.commit,
            "change": "" if status.state == "current" else change_of(checkout, judgement, status),
            "diff": shown.diff,
            "code": shown.code,
            "obstacle": shown.obstacle,
            "lines_cut": shown.lines_cut,
            "bears": status.anchor.spec in doubted,
        }

    grounds = traced_grounds(checkout, claim) or []
    traced = judge(checkout, [one for one in grounds if one.kind != USERS])
    places = {one.anchor.spec: one for one in (*traced, *judgement.places)}
    anchors = [places.pop(spec) for spec in dict.fromkeys(anchor.spec for anchor in claim.anchors)]
    return {
        "anchors": list(map(changed, anchors)),
        "grounds": sorted(map(changed, places.values()), key=lambda one: not one["bears"]),
        "users": [
            {"symbol": one.symbol or "", "users": list(one.marks)} for one in grounds if one.kind == USERS
        ],
    }


@operation
def selected(
    project: Project, query: str = "", *, offset: int = 0, limit: int = 25, **filters: Unpack[Filters]
) -> tuple[list[Claim], ClaimPage]:
    """The page's claims, and all else about it."""
    standing, verdict = filters.get("standing", "in-use"), filters.get("verdict", "")
    _require_page(offset, limit)
    _require_choice("standing", standing, STANDINGS)
    _require_choice("verdict", verdict, ("", *GROUPS, "stale", "unanchored"))
    equal = {name: str(value) for name in ("kind", "scope") if (value := filters.get(name))}
    if verdict == "unanchored":
        equal["stamp"], verdict = "", ""
    memory, query, checkout = project.memory, query.strip(), project.checkout()
    path = filters.get("path", "").strip().replace("\\", "/").removeprefix("./").strip("/")
    is_there = bool(path) and any(f"{one}/".startswith(f"{path}/") for one in checkout.files)
    tally = tally_of(memory, checkout) if query or path or verdict else None
    total, others, latest = 0, 0, []
    for shelf in memory.shelves():
        catalogue, own = shelf.catalogue, None if shelf.personal else tally
        wanted = [rows_matching(catalogue, query, own.paths if own else {})] if query else []
        if path:
            wanted.append(_at_path(catalogue, own, path, is_there) if own else set())
        if verdict:
            wanted.append(own.rows(verdict) if own else set())
        rows = set.intersection(*wanted) if wanted else None
        count, found = catalogue.facets.select(standing, equal, rows, offset + limit)
        total += count
        others += catalogue.facets.select("all", equal, rows, 0)[0] - count if query or path else 0
        latest += [(at, row, catalogue) for at, row in found]
    latest.sort(key=lambda entry: entry[:2], reverse=True)
    page = (catalogue.at(row) for _, row, catalogue in latest[offset : offset + limit])
    claims = [claim for claim in page if claim]
    here = memory.of_this_worktree(claims)
    return here, {
        "claims": [],
        "total": total - len(claims) + len(here),
        "offset": offset,
        "unjudged": len(tally.rows("unjudged")) if tally and verdict else 0,
        "others": others,
        "file": path if is_there else None,
    }


def _at_path(catalogue: Catalogue, tally: Tally, path: str, is_there: bool) -> set[int]:
    if not is_there:
        return rows_placed(catalogue, path, tally.paths)
    retired = catalogue.facets.starting(f"anchor:{path}/", live=False)
    return tally.under(path).union(retired, catalogue.rows(f"anchor:{path}", live=False))


def _require_page(offset: int, limit: int) -> None:
    if offset < 0 or not 1 <= limit <= _LARGEST_PAGE:
        raise MemorixError(f"Give an offset of 0 or more, and a limit from 1 to {_LARGEST_PAGE}.")


def _require_choice(name: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        listed = ", ".join(filter(None, choices))
        raise MemorixError(f"There is no {name} {one_line(given, 40)!r}. Choose from: {listed}.")
