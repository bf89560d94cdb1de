"""The arguments of the TypeScript Memorix's store tool, as ours."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import from_json

from memorix.compat.importer.observations import Observation, note_fields
from memorix.knowledge.claims.notes import Texts, listed, validated

_FromJson = BeforeValidator(lambda value: from_json(value) if isinstance(value, str) else value)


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


_NAMES = {field.alias for field in _Arguments.model_fields.values()}


def translated(arguments: dict[str, Any], root: Path) -> dict[str, Any]:
    """Where a call has both spellings of something, ours wins."""
    if not _NAMES & arguments.keys():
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
    ours = {name: value for name, value in arguments.items() if name not in _NAMES}
    return {name: value for name, value in fields.items() if value} | ours


def _is_in(root: Path, path: str) -> bool:
    file = root / path.replace("\\", "/")
    return os.path.lexists(file) and file.parent.resolve().is_relative_to(root)
