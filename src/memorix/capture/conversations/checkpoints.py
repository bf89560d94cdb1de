"""Checkpoints in the ledger: where a conversation left its work, so that another can go on with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.store.ledger import Ledger, Record, items_in, redacted, text_in

if TYPE_CHECKING:
    from memorix.project import Project


_MOST_FILES = 40
_MOST_FAILING = 5
_LONGEST_TASK = 600
_LONGEST_SUMMARY = 20_000


class Failing(TypedDict):
    command: str
    detail: str
    snapshot: str  # of the code that it failed on


class Checkpoint(TypedDict):
    id: str
    conversation: str
    agent: str
    at: str
    worktree: str  # empty if it is not known, and then it counts for all
    task: str
    latest: str  # the last request that followed up on the task
    summary: str  # in the agent's words, if it gave any
    files: list[str]  # that it edited, latest first
    failing: list[Failing]
    ended: bool


class Progress(TypedDict, total=False):
    """What a conversation may say of its work."""

    agent: str
    task: str
    latest: str
    summary: str
    files: Sequence[str]
    failing: Sequence[Mapping[str, object]]
    ended: bool


def checkpoint_record(
    id: str, conversation: str, at: str, worktree: str = "", **said: Unpack[Progress]
) -> Record:
    return {
        "type": "checkpoint",
        "id": id,
        "key": one_line(conversation, 200),
        "at": at,
        "agent": one_line(said.get("agent", ""), 40),
        "worktree": worktree,
        "task": one_line(redact(said.get("task", "")), _LONGEST_TASK),
        "latest": one_line(redact(said.get("latest", "")), _LONGEST_TASK),
        "summary": redact(said.get("summary", "")).strip()[:_LONGEST_SUMMARY],
        "files": list(said.get("files", ())[:_MOST_FILES]),
        "failing": [_failing(one) for one in said.get("failing", ())[:_MOST_FAILING]],
        "ended": said.get("ended", False),
    }


def newest(ledger: Ledger, conversation: str | None = None, by_task: bool = False) -> list[Checkpoint]:
    """The ledger's `last_of_each`, newest first."""
    every = map(read_checkpoint, ledger.records("checkpoint", conversation)[::-1])
    return last_of_each(sorted(every, key=lambda one: one["at"], reverse=True), by_task)


def last_of_each(newest_first: Iterable[Checkpoint], by_task: bool = False) -> list[Checkpoint]:
    """Of each conversation in each worktree, or of each of its tasks."""
    last: dict[tuple[str, ...], Checkpoint] = {}
    for one in newest_first:
        last.setdefault((one["conversation"], one["worktree"], one["task"] * by_task), one)
    return [*last.values()]


def read_checkpoint(record: Record) -> Checkpoint:
    """An import may have brought a record of any shape."""
    return Checkpoint(
        id=text_in(record, "id"),
        conversation=text_in(record, "key"),
        agent=text_in(record, "agent"),
        at=text_in(record, "at"),
        worktree=text_in(record, "worktree"),
        task=text_in(record, "task"),
        latest=text_in(record, "latest"),
        summary=text_in(record, "summary"),
        files=items_in(record, "files", str),
        failing=[_failing(one) for one in items_in(record, "failing", dict)],
        ended=record.get("ended") is True,
    )


def _failing(said: Mapping[str, Any]) -> Failing:
    command, detail, snapshot = (text_in(said, name) for name in ("command", "detail", "snapshot"))
    return Failing(command=command, detail=detail, snapshot=snapshot)


@operation
def save_checkpoint(project: Project, conversation: str, **said: Unpack[Progress]) -> Checkpoint:
    """It takes the place of the conversation's earlier ones. Saying the same again adds nothing.

    An agent's summary is kept for as long as the task is the same, since a hook has none to give.
    """
    if not conversation.strip():
        raise MemorixError("A checkpoint needs the id of its conversation.")
    record = checkpoint_record(new_id(), conversation, timestamp(project.clock()), str(project.root), **said)
    new = read_checkpoint(redacted(record))
    with closing(Ledger(project.home, project.clock)) as ledger, ledger.writing():
        for old in newest(ledger, new["conversation"]):
            is_same_work = old["worktree"] == new["worktree"] and old["task"] in ("", new["task"])
            if is_same_work and not said.get("summary"):
                record["summary"] = new["summary"] = old["summary"]
            if {**old, "id": new["id"], "at": new["at"]} == new:
                return old
        ledger.append(record)
    return new


def end_conversation(project: Project, conversation: str, summary: str, agent: str) -> Checkpoint:
    """Adds an agent's summary to whatever a hook has kept of the same conversation."""
    kept: dict[str, Any] = {"agent": agent}
    with closing(Ledger(project.home, project.clock)) as ledger:
        for old in newest(ledger, conversation)[:1]:
            kept = {name: old[name] for name in ("agent", "task", "latest", "files", "failing")}
    return save_checkpoint(project, conversation, summary=summary, ended=True, **kept)


@operation
def list_checkpoints(project: Project, limit: int | None = 10) -> list[Checkpoint]:
    """The last checkpoint of each conversation, newest first, from all of the project's worktrees."""
    limit = None if limit is None else checked_limit(limit)
    with closing(Ledger(project.home, project.clock)) as ledger:
        return newest(ledger)[:limit]
