"""Places the knowledge map's nodes, with NetworkX. The page draws them as SVG."""

import math
from collections import defaultdict
from typing import Any

import networkx
import numpy as np
from numpy.typing import NDArray

from memorix.knowledge.claims.overviews import KnowledgeMap

_SPACING = 12.5  # between the claims in a cluster
_ROOM_OF_NODE = 36.0  # the radius that a file or a page keeps free, for its label
_ROOM_OF_CLUSTER = 26.0  # what a cluster keeps free beyond its edge
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_WIDER = 2.1  # how many times wider than high the map is, to fit a screen
_MOST_PUSHES = 200  # rounds of pushing overlapping circles apart


def laid_out(graph: KnowledgeMap) -> dict[str, Any]:
    """The map with `x` and `y` on each node, and `radius` too on each cluster. It is the same every time.

    The clusters, files and pages repel each other and are drawn together by their claims' edges. A cluster's
    claims fill its circle.
    """
    members = defaultdict(list)
    for node in graph["nodes"]:
        if node["cluster"] is not None:
            members[f"cluster:{node['cluster']}"].append(node["id"])
    body_of = {node["id"]: node["id"] for node in graph["nodes"]}
    body_of |= {id_: cluster for cluster, ids in members.items() for id_ in ids}
    radii = {cluster: _SPACING * (math.sqrt(len(ids)) + 1) for cluster, ids in members.items()}
    bodies = networkx.Graph()
    bodies.add_nodes_from(body_of.values())
    bodies.add_edges_from((body_of[edge["source"]], body_of[edge["target"]]) for edge in graph["edges"])
    bodies.remove_edges_from([*networkx.selfloop_edges(bodies)])
    room = [radii[body] + _ROOM_OF_CLUSTER if body in radii else _ROOM_OF_NODE for body in bodies]
    places = dict(zip(bodies, _placed(bodies, np.array(room)), strict=True))
    for cluster, ids in members.items():
        for place, id_ in enumerate(ids):
            distance, angle = _SPACING * math.sqrt(place + 0.5) * (len(ids) > 1), place * _GOLDEN_ANGLE
            places[id_] = places[cluster] + distance * np.array([math.cos(angle), math.sin(angle)])

    def at(id_: str) -> dict[str, float]:
        return {"x": round(float(places[id_][0]), 1), "y": round(float(places[id_][1]), 1)}

    return {
        **graph,
        "nodes": [{**node, **at(node["id"])} for node in graph["nodes"]],
        "clusters": [
            {**cluster, **at(name := f"cluster:{cluster['id']}"), "radius": round(radii[name], 1)}
            for cluster in graph["clusters"]
        ],
    }


def _placed(bodies: Any, room: NDArray[np.float64]) -> NDArray[np.float64]:
    """A force-directed layout, then pushed apart until no two circles overlap."""
    if len(room) < 2:
        return np.zeros((len(room), 2))
    # A faint tie to one point keeps what is not connected from drifting away.
    tied = bodies.copy()
    tied.add_weighted_edges_from((0, body, 0.15) for body in bodies)
    found = networkx.spring_layout(tied, k=1.6 / math.sqrt(len(room)), iterations=120, seed=1)
    places = np.array([found[body] for body in bodies], float)
    places -= places.mean(axis=0)
    places *= np.array([_WIDER, 1]) * 0.6 * math.sqrt((room**2).sum() / _WIDER) / (places.std(axis=0) + 1e-9)
    for _ in range(_MOST_PUSHES):
        apart = places[:, None] - places[None]
        distance = np.hypot(apart[..., 0], apart[..., 1]) + 1e-9
        overlap = np.maximum(room[:, None] + room[None] - distance, 0)
        np.fill_diagonal(overlap, 0)
        if overlap.max() < 1:
            break
        places += (apart * (overlap / distance / 2)[..., None]).sum(axis=1)
    return places
