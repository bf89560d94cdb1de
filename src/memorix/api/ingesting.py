"""Derive claims from what the project already knows, now or as it changes."""

from memorix.api.jobs import signal
from memorix.api.project import Project
from memorix.capture.ingest.progress import set_following


def follow(project: Project, on: bool = True) -> None:
    """From now on, new commits and changed documents are ingested in the background. It doesn't wait."""
    set_following(project.memory, on)
    if on:
        signal(project, "unread")
