"""Derive claims from what the project already knows, now or as it changes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from memorix.core.operations import operation
from memorix.knowledge.ingested import is_following, set_following
from memorix.knowledge.passages.keeping import choice_in, choose

if TYPE_CHECKING:
    from memorix.project import Project


class Ingested(TypedDict):
    read: dict[str, int]  # new commits, changed documents and conversations, and the unchanged of those two
    counts: dict[str, int]  # by what became of each statement
    claims: list[str]  # the ids of the new ones
    proposal: str | None  # the page patch that awaits review
    warnings: list[str]
    started_following: bool


@operation
def ingest(
    project: Project,
    paths: Iterable[str | os.PathLike[str]] = (),
    *,
    transcripts: bool = False,
    follow: bool = True,
) -> Ingested:
    """Derives claims from git history, the usual documents and these `paths`, and follows them from now on.

    A path is a document, a folder of them or a transcript. `transcripts` also keeps this project's
    conversations with agents, past and future, so that Worksets can quote them.
    """
    from memorix.capture.ingest.run import read_project

    done = read_project(
        project, [paths] if isinstance(paths, str | os.PathLike) else list(paths), transcripts
    )
    done["started_following"] = follow and not is_following(project.memory)
    set_following(project.memory, follow)
    if transcripts and project.settings.keeps_conversations:
        choose(project.home, follow or None)
    return done


@operation
def catch_up(project: Project) -> Ingested:
    """Reads the new commits and changed documents, and leaves it as it is whether they are followed."""
    from memorix.capture.ingest.run import read_project

    return read_project(project, [], transcripts=False)


def follow(project: Project, on: bool = True) -> None:
    """From now on, new commits and changed documents are ingested in the background. It doesn't wait."""
    set_following(project.memory, on)
    if not on and choice_in(project.home):
        choose(project.home, None)
    if on:
        project.signal("ingest_due")
