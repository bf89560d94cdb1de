"""Save and list checkpoints: where conversations left their work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from memorix.capture.conversations.checkpoints import (
    Checkpoint,
    checkpoint_record,
    checkpoints,
    read_checkpoint,
)
from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.store.ledger import Ledger, redacted
from memorix.workset.resume import choose, resumption

if TYPE_CHECKING:
    from memorix.project import Project


@operation
def save_checkpoint(
    project: Project,
    conversation: str,
    *,
    agent: str = "",
    task: str = "",
    latest: str = "",
    summary: str = "",
    files: Sequence[str] = (),
    failing: Sequence[Mapping[str, object]] = (),
    ended: bool = False,
) -> Checkpoint:
    """It takes the place of the conversation's earlier ones. Saying the same again adds nothing.

    An agent's summary is kept for as long as the task is the same, since a hook has none to give.
    """
    if not conversation.strip():
        raise MemorixError("A checkpoint needs the id of its conversation.")
    record = checkpoint_record(
        new_id(),
        conversation,
        timestamp(project.clock()),
        agent=agent,
        worktree=str(project.root),
        task=task,
        latest=latest,
        summary=summary,
        files=files,
        failing=failing,
        ended=ended,
    )
    new = read_checkpoint(redacted(record))
    with closing(Ledger(project.home, project.clock)) as ledger, ledger.writing():
        for old in checkpoints(ledger, new["conversation"]):
            if not summary and old["worktree"] == new["worktree"] and old["task"] in ("", new["task"]):
                record["summary"] = new["summary"] = old["summary"]
            if {**old, "id": new["id"], "at": new["at"]} == new:
                return old
        ledger.append(record)
    return new


def end_conversation(project: Project, conversation: str, summary: str, agent: str) -> Checkpoint:
    """Adds an agent's summary to whatever a hook has kept of the same conversation."""
    kept: dict[str, Any] = {"agent": agent}
    with closing(Ledger(project.home, project.clock)) as ledger:
        for old in checkpoints(ledger, conversation)[:1]:
            kept = {name: old[name] for name in ("agent", "task", "latest", "files", "failing")}
    return save_checkpoint(project, conversation, summary=summary, ended=True, **kept)


@operation
def list_checkpoints(project: Project, limit: int = 10) -> list[Checkpoint]:
    """The last checkpoint of each conversation, newest first, from all of the project's worktrees."""
    limit = checked_limit(limit)
    with closing(Ledger(project.home, project.clock)) as ledger:
        return checkpoints(ledger)[:limit]


def checkpoint_meant(project: Project, request: str, apart_from: str | None = None) -> Checkpoint | None:
    """The one that a request such as "continue" refers to, leaving out one conversation's own."""
    if not (asked := resumption(request)):
        return None
    with closing(Ledger(project.home, project.clock)) as ledger:
        others = [one for one in checkpoints(ledger) if one["conversation"] != apart_from]
    return choose(others, asked, project.root)
