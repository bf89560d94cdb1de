"""An observation of the TypeScript Memorix, as the fields of a claim."""

import re
from typing import Any

from memorix.core.limits import MOST_ITEMS
from memorix.core.redaction import redact
from memorix.knowledge.claims.notes import Camel, Texts

KINDS = {
    "decision": "decision",
    "trade-off": "decision",
    "gotcha": "gotcha",
    "problem-solution": "fix",
    "how-it-works": "how-it-works",
    "why-it-exists": "reasoning",
    "reasoning": "reasoning",
}
ALTERNATIVE = "Alternative considered: "
_TELLING = 8  # characters; a shorter value may be in the text by chance
_STOPS = ".!?:;。！？"


class Observation(Camel):
    """A row of its export, or the arguments of its store tool."""

    title: str | None = None
    narrative: str | None = None
    type: str | None = None
    entity_name: str | None = None
    facts: Texts
    files_modified: Texts
    concepts: Texts
    related_commits: Texts
    related_entities: Texts
    topic_key: str | None = None
    visibility: str | None = None


def text_of(title: str | None, narrative: str | None, facts: list[str]) -> str:
    """The title, the narrative and the facts that add something, each ending like a sentence."""
    title, narrative = (title or "").strip(), (narrative or "").strip()
    parts = [narrative] if narrative.startswith(title) else [title, narrative]
    told = " ".join(parts)
    for fact in map(str.strip, facts):
        value = fact.partition(": ")[2]
        if not (fact.startswith(ALTERNATIVE) or fact in told or (len(value) >= _TELLING and value in told)):
            parts.append(fact)
    *others, last = [part for part in parts if part] or [""]
    return redact("\n".join([*(part if part[-1] in _STOPS else f"{part}." for part in others), last]))


def note_fields(row: Observation, commit: str | None = None) -> dict[str, Any]:
    """The same as what `remember` takes."""
    commits = [one for one in (commit, *row.related_commits) if one and re.fullmatch(r"\w+", one)]
    return {
        "text": text_of(row.title, row.narrative, row.facts),
        "kind": KINDS.get((row.type or "").lower()),
        "anchors": row.files_modified[:MOST_ITEMS],
        "tags": list(dict.fromkeys([row.entity_name, *row.concepts, *row.related_entities]))[:MOST_ITEMS],
        "alternatives": [
            fact.removeprefix(ALTERNATIVE) for fact in row.facts if fact.startswith(ALTERNATIVE)
        ],
        "topic_key": row.topic_key,
        "evidence": [{"kind": "commit", "locator": one, "hash": one} for one in commits[:MOST_ITEMS]],
        "scope": "workspace" if row.visibility == "personal" else None,
        "review": "draft" if row.type == "probe" else None,
    }
