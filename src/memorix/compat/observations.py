"""An observation of the TypeScript Memorix, stored or given to its store tool, as the fields of a claim."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import from_json

from memorix.compat.camel import Camel
from memorix.core.limits import MOST_ITEMS
from memorix.core.redaction import redact
from memorix.knowledge.claims.notes import Texts, listed, validated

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
_FromJson = BeforeValidator(lambda value: from_json(value) if isinstance(value, str) else value)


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


class _Progress(BaseModel):
    feature: str
    status: str


class _LongTerm(BaseModel):
    scope: str = "project"
    applicability: str | None = None
    tags: Texts


class _Attachment(BaseModel):
    url: str


class _Arguments(Observation):
    progress: Annotated[_Progress | None, _FromJson] = None
    long_term: Annotated[_LongTerm | None, _FromJson] = None
    attachments: Annotated[list[_Attachment], BeforeValidator(listed)] = Field(default_factory=list)
    override_read_only: Any = None  # taken and unused: nothing is read-only


STORE_ARGUMENTS = {field.alias for field in _Arguments.model_fields.values()}


def translated(arguments: dict[str, Any], root: Path) -> dict[str, Any]:
    """Where a call has both spellings of something, ours wins."""
    if not STORE_ARGUMENTS & arguments.keys():
        return arguments
    theirs = validated(_Arguments, arguments)
    if theirs.progress:
        theirs.facts.append(f"{theirs.progress.feature} is {theirs.progress.status.replace('-', ' ')}.")
    if theirs.long_term and theirs.long_term.applicability:
        theirs.facts.append(f"Applies: {theirs.long_term.applicability}")
    fields = note_fields(theirs)
    # The files that a change touched include those that it deleted, and some outside the project.
    fields["anchors"] = [path for path in fields["anchors"] if _is_in(root, path)]
    fields["evidence"] += [{"kind": "document", "locator": item.url} for item in theirs.attachments]
    if theirs.long_term:
        fields["tags"] += theirs.long_term.tags
        if theirs.long_term.scope == "user":
            fields |= {"scope": "user", "anchors": []}
    if not fields["scope"] and "team" in (theirs.visibility, theirs.long_term and theirs.long_term.scope):
        fields["scope"] = "team"
    ours = {name: value for name, value in arguments.items() if name not in STORE_ARGUMENTS}
    return {name: value for name, value in fields.items() if value} | ours


def _is_in(root: Path, path: str) -> bool:
    file = root / path.replace("\\", "/")
    return os.path.lexists(file) and file.parent.resolve().is_relative_to(root)
