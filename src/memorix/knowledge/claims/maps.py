"""A map of what some claims rest on and are cited by. It is no graph of the code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypedDict

from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.browsing import selected
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import ListedClaim, reported
from memorix.knowledge.origins import origin_of
from memorix.knowledge.workspace.pages.page import cards

if TYPE_CHECKING:
    from memorix.project import Project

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
    state: str | None  # a claim's: disputed, unserved (a draft, or out of its period), or its freshness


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
    claims, total, _ = selected(project, query, path=path, limit=limit)
    reports = reported(project, claims)
    origins = [origin_of(claim) for claim in claims]
    nodes = [_claim_node(report, origin.id) for report, origin in zip(reports, origins, strict=True)]
    edges = [*_between(project, claims)]
    tied = [
        (path, report["id"])
        for report in reports
        for path in dict.fromkeys(
            str(one["now"] or one["anchor"]).partition("::")[0] for one in report["anchors"]
        )
    ]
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
    return {"clusters": clusters, "nodes": nodes, "edges": edges, "total": total, "left_out": left_out}


def _claim_node(claim: ListedClaim, origin: str) -> Node:
    return {
        "id": f"claim:{claim['id']}",
        "type": "claim",
        "ref": claim["id"],
        "label": one_line(claim["text"], 240),
        "cluster": origin,
        "state": {"disputed": "disputed", "unknown": "unserved"}.get(claim["status"], claim["freshness"]),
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
