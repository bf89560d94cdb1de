"""Answers the TypeScript Memorix's session tools, from checkpoints."""

from pydantic import Field

from memorix.capture.conversations.checkpointing import end_conversation, list_checkpoints
from memorix.capture.conversations.checkpoints import Checkpoint
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.notes import Camel, validated
from memorix.surfaces.mcp.calls import Call

_EVERY = 10_000
_SUMMARY_LISTED = 800


class _Start(Camel):
    session_id: str | None = None
    join_team: bool = False


class _End(Camel):
    session_id: str
    summary: str = ""


class _Listing(Camel):
    id: str | None = None
    limit: int = Field(3, ge=1)


def session_start(call: Call) -> str:
    """It stores nothing: a session that has done nothing is no place to continue from."""
    asked = validated(_Start, call.arguments)
    session = one_line(redact(asked.session_id or call.conversation or f"sess-{new_id()[:10]}"), 200)
    lines = [f"Session {session}, in {one_line(str(call.project.root))}."]
    lines += ["There is no team to join: Memorix doesn't orchestrate agents."] * asked.join_team
    if earlier := list_checkpoints(call.project, 2):
        lines += ["Earlier sessions, in their agents' words:", *map(_line, earlier)]
    return "\n".join([*lines, "Call memorix_project_context with your task."])


def session_end(call: Call) -> str:
    asked, project = validated(_End, call.arguments), call.project
    session = one_line(redact(asked.session_id), 200)
    if not asked.summary.strip():
        return f"Session {session} has ended. With no `summary`, nothing was kept."
    end_conversation(project, session, asked.summary, call.client)
    return f"Session {session} has ended, and its summary is kept.{call.place}"


def session_context(call: Call) -> str:
    listed = list_checkpoints(call.project, validated(_Listing, call.arguments).limit)
    return "\n".join(map(_line, listed)) or "No session has left a checkpoint."


def compaction_checkpoint(call: Call) -> str:
    if not (wanted := validated(_Listing, call.arguments).id):
        return session_context(call)
    for one in list_checkpoints(call.project, _EVERY):
        if wanted in (one["id"], one["conversation"]):
            return _line(one, None)
    raise MemorixError(f"No checkpoint has the id {one_line(wanted, 40)!r}. Leave out `id` to list them.")


def _line(checkpoint: Checkpoint, width: int | None = _SUMMARY_LISTED) -> str:
    parts = {
        "Task": checkpoint["task"],
        "Summary": checkpoint["summary"],
        "Files": ", ".join(checkpoint["files"]),
        "Was failing": ", ".join(one["command"] for one in checkpoint["failing"]),
    }
    who = ", ".join(filter(None, [checkpoint["conversation"], checkpoint["agent"], checkpoint["at"][:10]]))
    said = (f"{name}: {one_line(text, width)}" for name, text in parts.items() if text)
    return f"- [{one_line(who)}] {' | '.join(said)}"


VIEWS = (session_start, session_end, session_context, compaction_checkpoint)
