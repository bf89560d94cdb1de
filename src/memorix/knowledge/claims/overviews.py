"""Many claims at once: when they were learned, where in the repository they lie, and what they rest on."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.browsing import selected
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import ListedClaim, condition, reported
from memorix.knowledge.claims.tally import STALE, tally_of
from memorix.knowledge.origins import origin_of
from memorix.knowledge.workspace.pages.page import cards

if TYPE_CHECKING:
    from memorix.project import Project


_FEWEST_DAYS = 14
_MOST_PERIODS = 60
_MOST_TILES = 40  # of one folder
_MOST_TROUBLED = 12
_LEVELS = 3
_OPENED_SHARE = 0.04  # of the whole; a smaller folder is too small to be drawn with its parts


class Period(TypedDict):
    start: str
    in_use: int  # of the claims learned then
    drafts: int
    retired: int


class Timeline(TypedDict):
    days: int  # the length of a period
    periods: list[Period]
    earlier: int  # claims from before the first


class Tile(TypedDict):
    path: str
    kind: str  # folder, file, missing (claims name it, but it isn't here) or rest (a folder's smallest parts)
    files: int
    claims: int  # in use, each once; the next five add up to it
    holds: int
    check: int
    contradicted: int
    unsure: int  # its code is on another branch, or can't be checked
    unjudged: int  # not reached yet; ask again for more
    parts: list[Tile]


class RepositoryMap(Tile):
    troubled: list[Tile]  # the files with most stale claims, which may be too small to be drawn
    more_troubled: int


class _Counted(NamedTuple):
    """The rows of the claims in use."""

    paths: dict[str, set[int]]
    groups: dict[str, set[int]]
    stale: dict[str, int]  # by path


@operation
def claim_timeline(project: Project) -> Timeline:
    """How many claims were learned in each period up to today, and how many of those are still in use."""
    today = date.fromisoformat(project.memory.now()[:10])
    learned = [
        (max(0, (today - _day(day, today)).days), *counts)
        for shelf in project.memory.shelves()
        for day, *counts in shelf.catalogue.facets.days()
    ]
    span = max([_FEWEST_DAYS, *(age + 1 for age, *_ in learned)])
    days = next((length for length in (1, 7) if span <= length * _MOST_PERIODS), 30)
    starts = (
        today - timedelta((back + 1) * days - 1) for back in range(min(_MOST_PERIODS, -(-span // days)))
    )
    periods = [Period(start=start.isoformat(), in_use=0, drafts=0, retired=0) for start in starts]
    earlier = 0
    for age, in_use, drafts, retired in learned:
        if age // days < len(periods):
            periods[age // days]["in_use"] += in_use
            periods[age // days]["drafts"] += drafts
            periods[age // days]["retired"] += retired
        else:
            earlier += in_use + drafts + retired
    return {"days": days, "periods": periods[::-1], "earlier": earlier}


@operation
def repository_map(project: Project, path: str = "") -> RepositoryMap:
    """A folder and its larger parts, three deep, each with how many claims it has in use, by verdict."""
    tally = tally_of(project.memory, checkout := project.checkout())
    groups = tally.groups()
    unused, stale = tally.drafts | groups.pop("borrowed"), set().union(*(groups[name] for name in STALE))
    paths = {at: rows - unused if unused else rows for at, rows in tally.paths.items()}
    counted = _Counted(paths, groups, {at: len(rows & stale) for at, rows in paths.items()})
    path = path.strip().removeprefix("./").strip("/")
    places = {at: False for at, rows in counted.paths.items() if rows} | dict.fromkeys(checkout.files, True)
    inside = {at: here for at, here in places.items() if not path or f"{at}/".startswith(f"{path}/")}
    if path and not inside:
        raise MemorixError(f"There is no folder {one_line(path, 200)!r} in this worktree.")
    troubled = sorted((at for at in inside if counted.stale.get(at)), key=lambda at: (-counted.stale[at], at))
    return {
        **_tile(counted, path, inside, _LEVELS, _OPENED_SHARE * _weight(counted, inside)),
        "troubled": [_tile(counted, at, {at: inside[at]}, 0, 0) for at in troubled[:_MOST_TROUBLED]],
        "more_troubled": len(troubled[_MOST_TROUBLED:]),
    }


def _tile(counted: _Counted, path: str, places: dict[str, bool], levels: int, least: float) -> Tile:
    """`places` says of each path at or under `path` whether it is a file of the worktree."""
    start = len(path) + bool(path)
    parts: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for at, here in places.items():
        if at != path:
            parts[at[:start] + at[start:].partition("/")[0]][at] = here
    if len(parts) == 1 and levels < _LEVELS and path not in places:
        ((only, held),) = parts.items()
        if only not in held:  # `src` holds nothing but `src/app`
            return _tile(counted, only, held, levels, least)
    kind = "missing" if path and not any(places.values()) else "file" if places.get(path) else "folder"
    tile = _counts(counted, path, kind, places)
    if levels and _weight(counted, places) >= least:
        weight = Counter({part: _weight(counted, held) for part, held in parts.items()})
        shown = [part for part, _ in weight.most_common(_MOST_TILES)]
        tile["parts"] = [_tile(counted, part, parts.pop(part), levels - 1, least) for part in shown]
        if rest := {at: here for held in parts.values() for at, here in held.items()}:
            tile["parts"].append(_counts(counted, path, "rest", rest))
    return tile


def _weight(counted: _Counted, places: Iterable[str]) -> int:
    return sum(1 + len(counted.paths.get(at, ())) + 4 * counted.stale.get(at, 0) for at in places)


def _counts(counted: _Counted, path: str, kind: str, places: dict[str, bool]) -> Tile:
    rows: set[int] = set().union(*(counted.paths.get(at, ()) for at in places))
    doubted = {name: len(rows & own) for name, own in counted.groups.items()}
    return {
        "path": path,
        "kind": kind,
        "files": sum(places.values()),
        "claims": len(rows),
        "holds": len(rows) - sum(doubted.values()),
        "check": doubted["check"],
        "contradicted": doubted["contradicted"],
        "unsure": doubted["unsure"],
        "unjudged": doubted["unjudged"],
        "parts": [],
    }


def _day(text: str, otherwise: date) -> date:
    """A teammate's event may hold any text."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        return otherwise


_MOST_FILES = 60
_MOST_PAGES = 20


class Cluster(TypedDict):
    id: str  # the origin's
    kind: str  # conversation, document, import, history or direct


class Node(TypedDict):
    id: str  # `claim:`, `file:` or `page:`, then `ref`
    type: str  # claim, file or page
    ref: str  # a claim's id, a path, or a page's name in the workspace
    label: str
    cluster: str | None  # where a claim was born
    state: str | None  # a claim's: disputed, unserved (a draft, or out of its period), or its condition


class Edge(TypedDict):
    source: str
    target: str
    type: str  # anchored (claim to file), cites (page to claim), conflicts or links (claim to claim)


class KnowledgeMap(TypedDict):
    clusters: list[Cluster]
    nodes: list[Node]
    edges: list[Edge]
    total: int  # claims that match; the nodes hold the latest
    left_out: int  # files and pages of those claims, beyond the most connected


@operation
def knowledge_map(project: Project, query: str = "", *, path: str = "", limit: int = 80) -> KnowledgeMap:
    """The latest live claims that match, by where each was born, with their files and pages.

    Every edge has a claim at one end. What the code index knows, such as imports and calls, is not in it.
    """
    claims, page = selected(project, query, path=path, limit=limit, standing="live")
    reports = reported(project, claims)
    origins = [origin_of(claim) for claim in claims]
    nodes = [_claim_node(report, origin.id) for report, origin in zip(reports, origins, strict=True)]
    edges = [*_between(project, claims)]
    specs = ((str(one["now"] or one["anchor"]), claim["id"]) for claim in reports for one in claim["anchors"])
    tied = list(dict.fromkeys((spec.partition("::")[0], id_) for spec, id_ in specs))
    cited, titles = _citations(project, claims)
    left_out = 0
    for type_, pairs, most in (("file", tied, _MOST_FILES), ("page", cited, _MOST_PAGES)):
        counts = Counter(ref for ref, _ in pairs)
        kept = dict(counts.most_common(most))
        left_out += len(counts) - len(kept)
        for ref in kept:
            label = titles[ref] if type_ == "page" else one_line(ref)
            nodes.append(
                Node(id=f"{type_}:{ref}", type=type_, ref=ref, label=label, cluster=None, state=None)
            )
        edges += [
            Edge(source=f"claim:{id_}", target=f"file:{ref}", type="anchored")
            if type_ == "file"
            else Edge(source=f"page:{ref}", target=f"claim:{id_}", type="cites")
            for ref, id_ in pairs
            if ref in kept
        ]
    clusters = [Cluster(id=id_, kind=kind) for id_, kind in dict(origins).items()]
    return {
        "clusters": clusters,
        "nodes": nodes,
        "edges": edges,
        "total": page["total"],
        "left_out": left_out,
    }


def _claim_node(claim: ListedClaim, origin: str) -> Node:
    return {
        "id": f"claim:{claim['id']}",
        "type": "claim",
        "ref": claim["id"],
        "label": one_line(claim["text"], 240),
        "cluster": origin,
        "state": {"disputed": "disputed", "unknown": "unserved"}.get(claim["status"], condition(claim)),
    }


def _between(project: Project, claims: list[Claim]) -> Iterator[Edge]:
    memory, shown = project.memory, {claim.id for claim in claims}
    for claim in claims:
        rivals = [other for other, _ in memory.conflicts(claim) if other]
        for type_, others in (("conflicts", rivals), ("links", memory.linked(claim))):
            for other in others:
                if other.id in shown and claim.id < other.id:
                    yield {"source": f"claim:{claim.id}", "target": f"claim:{other.id}", "type": type_}


def _citations(project: Project, claims: list[Claim]) -> tuple[list[tuple[str, str]], dict[str, str]]:
    """Each page's name with a claim that it cites, and the pages' titles."""
    workspace = project.usable_workspace()
    pages = cards(workspace) if workspace else []
    ids = {id_[:8]: claim.id for claim in claims for id_ in claim.ids}
    pairs = [(card.name, ids[id_[:8]]) for card in pages for id_ in card.claims if id_[:8] in ids]
    citing = {name for name, _ in pairs}
    return [*dict.fromkeys(pairs)], {card.name: card.title for card in pages if card.name in citing}
