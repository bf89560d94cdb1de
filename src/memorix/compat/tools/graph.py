"""Answers the nine graph tools, which the TypeScript Memorix took from the reference memory server."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from memorix.compat import graph as graphs
from memorix.compat.camel import Camel
from memorix.compat.graph import Entity, Graph, Name, Node, Relation, observed
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, fingerprint, wording_key
from memorix.knowledge.claims.curation import forget
from memorix.knowledge.claims.notes import Texts, listed, validated
from memorix.store.ledger import redacted
from memorix.surfaces.mcp.calls import Call
from memorix.surfaces.wording.claims import answer_text

_Model = TypeVar("_Model", bound=BaseModel)


class _Addition(Camel):
    entity_name: Name
    contents: Texts


class _Deletion(Camel):
    entity_name: Name
    observations: Texts


def create_entities(call: Call) -> str:
    """One that is there keeps its type, and gains the observations that it lacks."""
    entities, graph = _each(call, "entities", Entity), graphs.load_graph(call.project)
    notes, new, seen = [], [], set()
    for entity in entities:
        key = wording_key(entity.name)
        node = graph.nodes.get(key)
        is_known = bool(node and node.declared) or key in seen
        notes += entity.notes()[is_known:]
        new += [] if is_known else [entity.model_dump(by_alias=True)]
        seen.add(key)
    return _added(call, notes, new)


def create_relations(call: Call) -> str:
    relations = _each(call, "relations", Relation)
    answers = graphs.add_to_graph(call.project, [one.note() for one in relations], call.by)
    return _json([one.model_dump(by_alias=True) for one, new in zip(relations, answers, strict=True) if new])


def add_observations(call: Call) -> str:
    additions, graph = _each(call, "observations", _Addition), graphs.load_graph(call.project)
    notes, added = [], []
    for one in additions:
        if not (node := graph.node(one.entity_name)):
            raise MemorixError(
                f"There is no entity {one_line(one.entity_name, 80)!r}, so nothing was stored."
                " Add it with create_entities."
            )
        new = [text for text in dict.fromkeys(one.contents) if not _saying(node, [text])]
        notes += [observed(node.name, text) for text in new]
        added.append({"entityName": node.name, "addedObservations": new})
    return _added(call, notes, added)


def delete_entities(call: Call) -> str:
    names, graph = _names(call, "entityNames"), graphs.load_graph(call.project)
    nodes = list(filter(None, map(graph.node, names)))
    own = [claim for node in nodes for claim in (node.declared, *node.observations) if claim]
    kept = sum(len(node.mentions) for node in nodes)
    tagged = f" Memories that are only tagged with the name stay ({kept}); memorix_resolve retires them."
    return _removed(call, [*own, *graph.touching(names)], tagged if kept else "")


def delete_observations(call: Call) -> str:
    deletions, graph = _each(call, "deletions", _Deletion), graphs.load_graph(call.project)
    nodes = ((graph.node(one.entity_name), one.observations) for one in deletions)
    return _removed(call, [claim for node, texts in nodes if node for claim in _saying(node, texts)])


def delete_relations(call: Call) -> str:
    wanted = {_edge(**one.note()) for one in _each(call, "relations", Relation)}
    relations = graphs.load_graph(call.project).relations
    return _removed(call, [claim for claim in relations if _edge(**vars(claim)) in wanted])


def read_graph(call: Call) -> str:
    graph = graphs.load_graph(call.project)
    nodes = sorted(graph.nodes.values(), key=lambda node: not node.declared)
    return _json(graphs.graph_json(call.project, nodes, graph.relations))


def search_nodes(call: Call, query: str) -> str:
    graph = graphs.load_graph(call.project)
    return _around(call, graph, graphs.matching_nodes(graph, query))


def open_nodes(call: Call) -> str:
    names, graph = _names(call, "names"), graphs.load_graph(call.project)
    return _around(call, graph, list({node.name: node for node in map(graph.node, names) if node}.values()))


def _around(call: Call, graph: Graph, nodes: Sequence[Node]) -> str:
    return _json(graphs.graph_json(call.project, nodes, graph.touching(node.name for node in nodes)))


def _added(call: Call, notes: list[dict[str, Any]], result: object) -> str:
    answers = graphs.add_to_graph(call.project, notes, call.by)
    return "\n".join([_json(result), *(answer_text(one) for one in answers if one and one["conflicts"])])


def _removed(call: Call, claims: Sequence[Claim], more: str = "") -> str:
    """Forgets them, which `restore` undoes."""
    ids = dict.fromkeys(claim.id for claim in claims)
    for id_ in ids:
        forget(call.project, id_, reason="It was deleted from the graph.", by=call.by)
    done = f"Claims retired: {len(ids)}." if ids else "Nothing in the graph matches, so nothing was deleted."
    return done + more + call.place


def _saying(node: Node, texts: Sequence[str]) -> list[Claim]:
    wanted = {wording_key(redact(text)) for text in texts}
    return [claim for claim in node.observations if wording_key(graphs.said_of(claim)) in wanted]


def _edge(subject: str, predicate: str, value: str, **_: object) -> str:
    return fingerprint(f"{subject}\0{predicate}\0{value}".replace("_", " "))


def _each(call: Call, name: str, model: type[_Model]) -> list[_Model]:
    items = listed(call.arguments.get(name))
    if not items or not all(isinstance(item, dict) for item in items):
        fields = ", ".join(field.alias or key for key, field in model.model_fields.items())
        raise MemorixError(f"Give `{name}`, a list of objects with {fields}.")
    return [validated(model, item) for item in items]


def _names(call: Call, name: str) -> list[str]:
    if not (names := list(map(str, listed(call.arguments.get(name))))):
        raise MemorixError(f"Give `{name}`, a list of entities' names.")
    return names


def _json(value: object) -> str:
    return json.dumps(redacted(value), ensure_ascii=False)


TOOLS = (
    *(create_entities, create_relations, add_observations, delete_entities, delete_observations),
    *(delete_relations, read_graph, search_nodes, open_nodes),
)
