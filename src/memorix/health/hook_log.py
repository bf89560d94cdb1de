"""What hooks have done here. Their failures are in a plain file, since a database is often what failed."""

import json
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from memorix.core.clock import Clock, system_clock, timestamp
from memorix.core.files import write_whole
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.conversation_state import FAILURES_NAME, Conversations

if TYPE_CHECKING:
    from memorix.project import Project

_KEPT = 50
_SHOWN = 10


class HookFailure(TypedDict):
    at: str
    agent: str
    event: str
    folder: str  # where the agent was working
    error: str


class SeenConversation(TypedDict):
    by: str
    at: str
    tokens: int  # that hooks added to it
    task: str


class HookActivity(TypedDict):
    budget: int  # tokens, for one conversation
    conversations: list[SeenConversation]
    failures: list[HookFailure]


def note_failure(
    data_dir: Path, agent: str, event: str, folder: Path, error: str, clock: Clock = system_clock
) -> None:
    at = timestamp(clock())
    failure = HookFailure(at=at, agent=agent, event=event, folder=str(folder.resolve()), error=error)
    entry = {name: one_line(redact(str(value)[:5000]), 400) for name, value in failure.items()}
    kept = [entry, *hook_failures(data_dir)][:_KEPT]
    lines = "".join(f"{json.dumps(one)}\n" for one in kept)
    write_whole(data_dir / FAILURES_NAME, lines.encode(), private=True)


def hook_failures(data_dir: Path, root: Path | None = None, since: str = "") -> list[HookFailure]:
    """Newest first: all of them, or those in the project at `root`, from the timestamp `since` on."""
    try:
        lines = (data_dir / FAILURES_NAME).read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return []
    found: list[HookFailure] = []
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):
            said = json.loads(line)
            found.append(cast(HookFailure, {name: str(said[name]) for name in HookFailure.__annotations__}))
    here = (one for one in found if root is None or Path(one["folder"]).is_relative_to(root))
    return [one for one in here if one["at"] >= since]


def hook_activity(project: "Project") -> HookActivity:
    """What hooks have added to this project's latest conversations, and where they failed."""
    settings = project.settings
    with closing(Conversations(settings.data_dir)) as store:
        recent = [row for row in store.recent(500) if str(project.root) in row[2].projects][:_SHOWN]
    conversations: list[SeenConversation] = []
    for by, seconds, one in recent:
        at = timestamp(datetime.fromtimestamp(seconds, UTC))
        conversations.append({"by": by, "at": at, "tokens": one.tokens.get("", 0), "task": one.task})
    failures = hook_failures(settings.data_dir, project.root)[:_SHOWN]
    return {"budget": settings.hook_budget, "conversations": conversations, "failures": failures}
