"""The graph of entities and relations, as claims: how each part is worded, read back and changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import Field

from memorix.compat.camel import Camel
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import Answer
from memorix.knowledge.claims.claim import Claim, fingerprint, wording_key
from memorix.knowledge.claims.notes import Label, Note, Texts, validated
from memorix.knowledge.claims.report import doubts, reported
from memorix.knowledge.claims.writing import remember
from memorix.project import Project

Name = Annotated[Label, Field(min_length=1)]
_MOST_ENTITIES = 200
_MOST_LINES = 1000  # observations, and again relations


class Entity(Camel):
    name: Name
    entity_type: Label | None = None
    observations: Texts

    def notes(self) -> list[dict[str, Any]]:
        text = f"{self.name} is an entity" + (f" of type {self.entity_type}." if self.entity_type else ".")
        own = {"text": text, "kind": "entity", "subject": self.name, "value": self.entity_type}
        return [own, *(observed(self.name, text) for text in self.observations)]


class Relation(Camel):
    start: Name = Field(alias="from")
    end: Name = Field(alias="to")
    relation_type: Label | None = None

    def note(self) -> dict[str, Any]:
        how = self.relation_type or "relates_to"
        said = {"subject": self.start, "predicate": how, "value": self.end}
        return {"text": f"{self.start} {how.replace('_', ' ')} {self.end}.", "kind": "relation", **said}


def observed(name: str, text: str) -> dict[str, Any]:
    """It names its entity, since a Workset shows it alone. After a colon, it would read as a rival value."""
    return {"text": f"{name} — {text.strip()}", "subject": name}


@dataclass
class Node:
    name: str
    declared: Claim | None = None
    observations: list[Claim] = field(default_factory=list)  # those whose subject it is
    mentions: list[Claim] = field(default_factory=list)  # those whose first tag it is


class Graph:
    """Names are compared as claims are: `Ada` is `ada`, but `userId` is not `userID`."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.nodes: dict[str, Node] = {}
        self.relations: list[Claim] = []
        for claim in claims:
            name = claim.subject or next(iter(claim.tags), None)
            if claim.kind == "relation":
                self.relations.append(claim)
            elif name and not name.startswith("when:"):
                node = self.nodes.setdefault(wording_key(name), Node(name))
                if claim.kind == "entity":
                    node.name, node.declared = name, claim
                else:
                    (node.observations if claim.subject else node.mentions).append(claim)

    def node(self, name: str) -> Node | None:
        """The one of that name, or else one whose name differs in case alone."""
        alike = (node for node in self.nodes.values() if fingerprint(node.name) == fingerprint(name))
        return self.nodes.get(wording_key(name)) or next(alike, None)

    def touching(self, names: Iterable[str]) -> list[Claim]:
        keys = set(map(fingerprint, names))
        return [
            claim
            for claim in self.relations
            if keys & {fingerprint(claim.subject or ""), fingerprint(claim.value or "")}
        ]


class EntityJson(TypedDict):
    name: str
    entityType: str
    observations: list[str]
    cautions: NotRequired[list[str]]


class GraphJson(TypedDict):
    entities: list[EntityJson]
    relations: list[dict[str, str]]
    omitted: NotRequired[str]


@operation
def load_graph(project: Project) -> Graph:
    memory, now = project.memory, project.memory.now()
    return Graph(claim for claim in memory.live() if claim.servable(now))


def matching_nodes(graph: Graph, query: str) -> list[Node]:
    """Those whose name, type or claims hold the query, or failing that each of its words."""
    texts = [
        (node, " ".join([node.name, *(claim.text for claim in _claims(node))]).casefold())
        for node in graph.nodes.values()
    ]
    wanted = query.casefold().strip()
    whole = [node for node, text in texts if wanted in text]
    return whole or [node for node, text in texts if all(word in text for word in wanted.split())]


def graph_json(project: Project, nodes: Sequence[Node], relations: Sequence[Claim]) -> GraphJson:
    """In the shape that the reference memory server gives, with a caution for each claim in doubt."""
    shown: list[Node] = []
    lines = 0
    for node in nodes[:_MOST_ENTITIES]:
        if shown and (lines := lines + len(_claims(node))) > _MOST_LINES:
            break
        shown.append(node)
    edges = relations[:_MOST_LINES]
    claims = [*(claim for node in shown for claim in _claims(node)), *edges]
    doubted = {one["id"]: ", ".join(doubts(one)) for one in reported(project, claims) if doubts(one)}
    graph: GraphJson = {
        "entities": [_entity(node, doubted) for node in shown],
        "relations": [
            {"from": claim.subject or "", "to": claim.value or "", "relationType": claim.predicate or ""}
            | ({"caution": doubted[claim.id]} if claim.id in doubted else {})
            for claim in edges
        ],
    }
    if (more := (len(nodes) - len(shown), len(relations) - len(edges))) != (0, 0):
        graph["omitted"] = "{} entities and {} relations. Search for them, or open them.".format(*more)
    return graph


def add_to_graph(project: Project, notes: Sequence[Mapping[str, Any]], by: str) -> list[Answer | None]:
    """None for each that was there already. All are checked before the first is stored."""
    texts = [validated(Note, note).text for note in notes]
    answers: list[Answer | None] = []
    for text, note in zip(texts, notes, strict=True):
        details = {name: value for name, value in note.items() if name != "text"}
        stands = any(claim.servable(project.memory.now()) for claim in project.memory.worded(text))
        answers.append(None if stands else remember(project, text, by=by, **details))
    return answers


def said_of(claim: Claim) -> str:
    return claim.text.removeprefix(f"{claim.subject} — ")


def _claims(node: Node) -> list[Claim]:
    return [*filter(None, [node.declared]), *node.observations, *node.mentions]


def _entity(node: Node, doubted: Mapping[str, str]) -> EntityJson:
    titles = (f"[#{one.alias}] {one_line(one.text.splitlines()[0], 160)}" for one in node.mentions)
    entity: EntityJson = {
        "name": node.name,
        "entityType": node.declared.value or "" if node.declared else "auto",
        "observations": [*map(said_of, node.observations), *titles],
    }
    if cautions := [
        f"#{one.alias} ({doubted[one.id]}) {one_line(said_of(one), 80)}"
        for one in _claims(node)
        if one.id in doubted
    ]:
        entity["cautions"] = cautions
    return entity
