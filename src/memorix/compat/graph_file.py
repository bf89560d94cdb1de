"""The file of the reference MCP memory server: a line of JSON for each entity and each relation."""

from collections.abc import Iterable, Iterator
from typing import Any

from memorix.capture.imports.lines import Line
from memorix.capture.imports.tally import Tally
from memorix.capture.imports.values import located
from memorix.compat.graph import Entity, Relation
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.notes import Note, listed, validated

_WHAT = {"entity": "entities", "relation": "relations"}


def is_graph(first: dict[str, Any]) -> bool:
    has_its_keys = bool({"entityType", "relationType", "entities"} & first.keys())
    return "text" not in first and (has_its_keys or first.get("type") in ("entity", "relation"))


def graph_notes(
    values: Iterable[tuple[int, dict[str, Any]]], name: str, tally: Tally, strict: bool = True
) -> Iterator[Line]:
    """Unless it is `strict`, a bad line is counted and left out."""
    for line, value in values:
        try:
            with located(f"{name}, line {line}"):
                notes = [(fields, validated(Note, fields)) for fields in _fields(value)]
        except MemorixError as error:
            if strict:
                raise
            tally.leave(_WHAT[value["type"]], str(error).partition(": ")[2].rstrip("."))
            continue
        for fields, note in notes:
            yield Line(line, note, _WHAT.get(fields.get("kind", ""), "entities' observations"), undated=True)


def _fields(value: dict[str, Any]) -> list[dict[str, Any]]:
    if value.get("type") == "entity":
        return validated(Entity, value).notes()
    if value.get("type") == "relation":
        return [validated(Relation, value).note()]
    parts = {kind: listed(value.get(key)) for kind, key in _WHAT.items()}  # as `read_graph` gives them
    if "entities" not in value or not all(
        isinstance(items, list) and all(isinstance(item, dict) for item in items) for items in parts.values()
    ):
        raise MemorixError('its "type" is neither "entity" nor "relation".')
    return [
        note for kind, items in parts.items() for item in items for note in _fields(item | {"type": kind})
    ]
