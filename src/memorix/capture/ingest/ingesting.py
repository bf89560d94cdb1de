"""Derive claims from what the project already knows, now or as it changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.files import Skipped
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.documents.instructions import CLAUDE_MEMORY
from memorix.knowledge.ingested import HISTORY, is_following, set_following

if TYPE_CHECKING:
    from memorix.capture.ingest.documents import Paper
    from memorix.capture.ingest.transcripts import Homes, Transcript
    from memorix.project import Project

_DOCUMENTS = (".md", ".mdc", ".markdown", ".rst", ".txt", ".adoc")
_MOST_NAMED = 500
_READ = ("commits", "documents", "conversations", "unchanged")
_OUTCOMES = {
    "active": "New claims",
    "drafts": "New drafts, which `memorix knowledge review` lists",
    "known": "Already known",
    "retired": "Retired, since their document no longer says them",
    "archived": "Archived, since later commits changed their code",
    "restored": "Back in use",
    "declined": "Left as someone forgot, replaced, purged or rejected them",
    "outdated": "Commits passed over, since their code has changed again",
    "unreadable": "Commits passed over, since this clone lacks their files",
}


class Ingested(TypedDict):
    read: dict[str, int]  # new commits, changed documents and conversations, and the unchanged of those two
    counts: dict[str, int]  # by what became of each statement
    claims: list[str]  # the ids of the new ones
    proposal: str | None  # the page patch that awaits review
    warnings: list[str]
    message: str


@operation
def ingest(
    project: Project,
    paths: Iterable[str | os.PathLike[str]] = (),
    *,
    transcripts: bool = False,
    follow: bool = True,
) -> Ingested:
    """Derives claims from git history, the usual documents and these `paths`, and follows them from now on.

    A path is a document, a folder of them or a transcript. `transcripts` also reads this project's
    Claude Code and Codex conversations, and Claude Code's memory files.
    """
    from memorix.capture.ingest.documents import Paper
    from memorix.capture.ingest.keeping import Batch
    from memorix.capture.ingest.run import ingest_project
    from memorix.capture.ingest.transcripts import Homes, Transcript, ingest_transcript

    workspace, homes = project.workspace(), Homes(project.root, project.environ)
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    named = [found for path in given if path != HISTORY for found in _named(project, Path(path), homes)]
    papers = [one for one in named if isinstance(one, Paper)]
    talks = {one: True for one in named if isinstance(one, Transcript)}
    batch = Batch(project.memory, project.checkout(finish_scan=True), lambda: None)
    if HISTORY in given:  # as with a document, naming it undoes its removal
        batch.before.pop(HISTORY, None)
    if transcripts:
        talks = dict.fromkeys(homes.transcripts(), False) | talks
        files = {CLAUDE_MEMORY + file.name: file for file in homes.memory_files()}
        # One that was read before may have been deleted since.
        gone = {name: project.home / name for name in batch.before if name.startswith(CLAUDE_MEMORY)}
        papers += [Paper(name, file, "memory") for name, file in (gone | files).items()]
        if not (talks or files):
            batch.warnings.append("Claude Code and Codex have no conversation or memory of this project.")
    for talk, asked in talks.items():
        ingest_transcript(batch, talk, homes, asked)
    proposal = ingest_project(batch, workspace, papers)
    started = follow and not is_following(project.memory)
    set_following(project.memory, follow)
    if batch.counts:
        project.signal("claim")
    read = {name: batch.read[name] for name in _READ}
    counts = {name: batch.counts[name] for name in _OUTCOMES}
    new = ", ".join(f"{name}: {read[name]}" for name in _READ[:-1] if read[name])
    lines = [
        f"Read {new}." if new else "Nothing new to read.",
        *(f"{_OUTCOMES[name]}: {count}." for name, count in counts.items() if count),
        f"A page patch awaits review: `memorix knowledge review show {proposal[:8]}`." if proposal else "",
        "New commits and changed documents will follow by themselves." * started,
    ]
    return {
        "read": read,
        "counts": counts,
        "claims": batch.stored,
        "proposal": proposal,
        "warnings": [one_line(redact(warning)) for warning in batch.warnings],
        "message": "\n".join(filter(None, lines)),
    }


def follow(project: Project, on: bool = True) -> None:
    """From now on, new commits and changed documents are ingested in the background. It doesn't wait."""
    set_following(project.memory, on)
    if on:
        project.signal("unread")


def _named(project: Project, given: Path, homes: Homes) -> Iterator[Paper | Transcript]:
    """Every path is checked before anything is written."""
    from memorix.capture.ingest.documents import Paper, is_ours, text_of
    from memorix.capture.ingest.genres import genre_of
    from memorix.capture.ingest.transcripts import identified

    root, shown = project.root, one_line(str(given), 200)
    try:
        place = project.path_of(given).resolve(strict=True)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MemorixError(f"Cannot read {shown}: {cause}. Check the path.") from error
    if place.suffix == ".jsonl":
        if not (transcript := identified(place)):
            raise MemorixError(
                f"{shown} is no Claude Code or Codex transcript. For notes, use `memorix import`."
            )
        if not homes.is_ours(transcript.folder):
            raise MemorixError(
                f"{shown} is a conversation in {one_line(transcript.folder, 200)}. Ingest it there."
            )
        yield transcript
        return
    files = _inside(project, place, shown) if place.is_dir() else [place]
    for file in files:
        locator = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        paper = Paper(locator, file, genre_of(locator) or "named", asked=True)
        if is_ours(locator, project.workspace()):
            if file == place:
                raise MemorixError(f"Memorix wrote {shown} from what it knows. Name another document.")
            continue
        try:
            if file == place:  # one of a folder's many only gets a warning
                text_of(paper, root)
        except Skipped as why:
            raise MemorixError(
                f"Cannot ingest {shown} ({why}). Name a text document of at most 1 MB."
            ) from why
        yield paper


def _inside(project: Project, folder: Path, shown: str) -> list[Path]:
    from memorix.codegraph.files import walk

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
