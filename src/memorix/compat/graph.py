"""The graph of entities and relations, as claims: how one is worded, and how they are read back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from memorix.knowledge.claims.claim import Claim, fingerprint, wording_key
from memorix.knowledge.claims.notes import Camel, Label, Texts

Name = Annotated[Label, Field(min_length=1)]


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
