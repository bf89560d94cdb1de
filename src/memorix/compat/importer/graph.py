"""Its graph, which names no project, as the lines of a graph file."""

import re
from collections.abc import Iterator

from memorix.capture.imports.tally import Tally
from memorix.compat.importer.tables import Row, Tables
from memorix.knowledge.claims.notes import listed

_POINTER = re.compile(r"\[#\d+\] ")  # to an observation, which is imported itself
_ELSEWHERE = "nothing ties it to this project; --whole-graph takes it"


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
