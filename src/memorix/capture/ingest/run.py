"""One ingest: finds what was named and what is always read, and has each read in turn."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.capture.ingest.claude_memory import memory_files
from memorix.capture.ingest.commits import ingest_history
from memorix.capture.ingest.documents import (
    DocumentFile,
    ingest_documents,
    is_ours,
    project_documents,
    text_of,
)
from memorix.capture.ingest.genres import genre_of
from memorix.capture.ingest.keeping import Ingest
from memorix.capture.ingest.sources_page import propose_page
from memorix.capture.passages.commits import keep_commits
from memorix.capture.passages.conversations import Intake
from memorix.capture.passages.transcripts import SUFFIXES, Transcript, identified
from memorix.codegraph.files import Skipped, walk
from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.ingested import HISTORY
from memorix.knowledge.passages.forgetting import is_forgotten, restore_source
from memorix.knowledge.passages.keeping import is_keeping
from memorix.repo.git import GitError

if TYPE_CHECKING:
    from memorix.capture.ingest.ingesting import Ingested
    from memorix.project import Project

_DOCUMENTS = (".md", ".mdc", ".markdown", ".rst", ".txt", ".adoc")
_MOST_NAMED = 500
_READ = ("commits", "documents", "conversations", "unchanged")
_OUTCOMES = (
    *("active", "drafts", "known", "retired", "archived", "restored", "declined"),
    *("outdated", "unreadable"),  # commits that were passed over
    *("passages", "passed_over"),  # the latter counts lines of transcripts
)


def read_project(project: Project, paths: Sequence[str | os.PathLike[str]], transcripts: bool) -> Ingested:
    memory, workspace, intake = project.memory, project.workspace(), Intake(project)
    named = [found for path in paths if path != HISTORY for found in _named(project, Path(path), intake)]
    documents = [one for one in named if isinstance(one, DocumentFile)]
    ingest = Ingest(memory, project.checkout(finish_scan=True))
    if HISTORY in paths:  # as with a document, naming it undoes its removal
        ingest.before.pop(HISTORY, None)
    _read_conversations(
        project, ingest, intake, [one for one in named if isinstance(one, Transcript)], transcripts
    )
    documents += memory_files(project.root, project.environ, ingest.before)
    ingest_documents(
        ingest, {one.locator: one for one in (*project_documents(ingest, workspace), *documents)}.values()
    )
    try:
        ingest_history(ingest)
        if not ingest.before.get(HISTORY, {}).get("removed"):
            intake.counts["passages"] += keep_commits(project, ingest.checkout)
    except GitError as error:
        ingest.warnings.append(f"Not all of the history was read. {error}")
    memory.holdings.note(project.root, ingest.holding)
    memory.usage.count_day(ingest.stored)  # they may be old, but they have had no chance to be used yet
    proposal = propose_page(memory, ingest.checkout, workspace) if workspace else None
    if ingest.counts:
        project.signal("claim_written")
    return {
        "read": {name: ingest.read[name] + intake.counts[name] for name in _READ},
        "counts": {name: ingest.counts[name] + intake.counts[name] for name in _OUTCOMES},
        "claims": ingest.stored,
        "proposal": proposal,
        "warnings": [one_line(redact(warning)) for warning in ingest.warnings],
        "started_following": False,
    }


def _read_conversations(
    project: Project, ingest: Ingest, intake: Intake, named: Sequence[Transcript], is_asked: bool
) -> None:
    if (named or is_asked) and not project.settings.keeps_conversations:
        ingest.warnings.append(f"No conversation was read, since {CONFIG_NAME} says not to keep them.")
        return
    for transcript in named:
        if is_forgotten(project, transcript.key):  # as with a document, naming it undoes its removal
            restore_source(project, transcript.key)
        intake.read(transcript)
    if is_asked or is_keeping(project):
        intake.sweep()
    ingest.warnings += [f"{file} was not read: {cause}." for file, cause in intake.unreadable.items()]
    if is_asked and not (intake.counts or intake.unreadable):
        ingest.warnings.append("Claude Code and Codex have no conversation of this project.")


def _named(project: Project, given: Path, intake: Intake) -> Iterator[DocumentFile | Transcript]:
    """Every path is checked before anything is written."""
    root, shown = project.root, one_line(str(given), 200)
    try:
        place = project.path_of(given).resolve(strict=True)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MemorixError(f"Cannot read {shown}: {cause}. Check the path.") from error
    if place.name.lower().endswith(SUFFIXES):
        if not (transcript := identified(place)) or transcript.is_subagents:
            raise MemorixError(
                f"{shown} is no Claude Code or Codex transcript. For notes, use `memorix import`."
            )
        if not intake.is_ours(transcript):
            raise MemorixError(
                f"{shown} is a conversation in {one_line(transcript.folder, 200)}. Ingest it there."
            )
        yield transcript
        return
    files = _inside(project, place, shown) if place.is_dir() else [place]
    for file in files:
        locator = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        document = DocumentFile(locator, file, genre_of(locator) or "named", asked=True)
        if is_ours(locator, project.workspace()):
            if file == place:
                raise MemorixError(f"Memorix wrote {shown} from what it knows. Name another document.")
            continue
        try:
            if file == place:  # one of a folder's many only gets a warning
                text_of(document, root)
        except Skipped as why:
            raise MemorixError(
                f"Cannot ingest {shown} ({why}). Name a text document of at most 1 MB."
            ) from why
        yield document


def _inside(project: Project, folder: Path, shown: str) -> list[Path]:
    listed = (project.root / path for path in project.checkout().files)
    # Git lists nothing of a folder that it ignores, or that is outside the project.
    files = [file for file in listed if file.is_relative_to(folder)] or [
        folder / path for path in walk(folder)
    ]
    files = [file for file in files if file.suffix.lower() in _DOCUMENTS]
    if not 0 < len(files) <= _MOST_NAMED:
        raise MemorixError(
            f"{shown} holds {len(files)} documents. Name a folder with 1 to {_MOST_NAMED} files that end in"
            f" {', '.join(_DOCUMENTS)}."
        )
    return sorted(files)
