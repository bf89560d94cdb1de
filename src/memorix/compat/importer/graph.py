"""Reads a graph as notes: the reference MCP memory server's file, or the TypeScript Memorix's tables."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from memorix.capture.imports.intake import Tally, located
from memorix.capture.imports.notes import NoteLine
from memorix.compat.graph import Entity, Relation
from memorix.compat.importer.tables import Row, Tables
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.notes import Note, listed, validated

_WHAT = {"entity": "entities", "relation": "relations"}
_MARKER = "_aim"  # the type of the line with which mcp-knowledge-graph starts each of its files
_POINTER = re.compile(r"\[#\d+\] ")  # to an observation, which is imported itself
_ELSEWHERE = "nothing ties it to this project; --whole-graph takes it"


def is_graph(first: dict[str, Any]) -> bool:
    has_its_keys = bool({"entityType", "relationType", "entities"} & first.keys())
    return "text" not in first and (has_its_keys or first.get("type") in (*_WHAT, _MARKER))


def graph_notes(
    values: Iterable[tuple[int, dict[str, Any]]], name: str, tally: Tally, strict: bool = True
) -> Iterator[NoteLine]:
    """Unless it is `strict`, a bad line is counted and left out."""
    for line, value in values:
        with located(f"{name}, line {line}"):
            try:
                notes = [(fields, validated(Note, fields)) for fields in _fields(value)]
            except MemorixError as error:
                if strict:
                    raise
                tally.leave(_WHAT[value["type"]], str(error).rstrip("."))
                continue
        for fields, note in notes:
            yield NoteLine(
                line, note, _WHAT.get(fields.get("kind", ""), "entities' observations"), undated=True
            )


def _fields(value: dict[str, Any]) -> list[dict[str, Any]]:
    if value.get("type") == _MARKER:
        return []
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


def graph_lines(every: Tables, own: Tables, whole: bool, tally: Tally) -> Iterator[Row]:
    """Where projects share the graph, ours has what its memories name, and what only that leads to."""
    ours, anyones = ({row.get("entityName") for row in rows["observations"]} for rows in (own, every))
    whole = whole or len(own["observations"]) == len(every["observations"])
    relations = [(row.get("fromEntity"), row.get("toEntity"), row) for row in every["graph_relations"]]
    reached = set(ours)
    while more := {
        name for *ends, _ in relations if reached.intersection(ends) for name in ends if name not in anyones
    }.difference(reached):
        reached |= more
    for row in every["graph_entities"]:
        held = listed(row.get("observations"))
        said = [text for text in map(str, held if isinstance(held, list) else ()) if not _POINTER.match(text)]
        if row.get("entityType") == "auto" and not said:
            if row.get("name") in ours:
                tally.count("entities", "kept as tags")
        elif whole or row.get("name") in reached:
            yield {**row, "type": "entity", "observations": said}
        else:
            tally.leave("entities", _ELSEWHERE)
    for start, end, row in relations:
        if whole or {start, end} <= reached:
            yield {"type": "relation", "from": start, "to": end, "relationType": row.get("relationType")}
        else:
            tally.leave("relations", _ELSEWHERE)
