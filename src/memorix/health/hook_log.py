"""What hooks have done here. Their failures are in a plain file, since a database is often what failed."""

from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memorix.core.clock import timestamp
from memorix.core.text import one_line
from memorix.knowledge.conversation_state import Conversations

if TYPE_CHECKING:
    from memorix.project import Project

import json
from pathlib import Path
from typing import TypedDict

from memorix.core.clock import Clock, system_clock
from memorix.core.files import make_folder, write_whole
from memorix.core.redaction import redact
from memorix.knowledge.conversation_state import FAILURES_NAME

NAME = FAILURES_NAME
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
    make_folder(data_dir, private=True)
    write_whole(data_dir / NAME, "".join(f"{json.dumps(one)}\n" for one in kept).encode(), private=True)


def hook_failures(data_dir: Path, root: Path | None = None, since: str = "") -> list[HookFailure]:
    """Newest first: all of them, or those in the project at `root`, from the timestamp `since` on."""
    try:
        lines = (data_dir / NAME).read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return []
    found = []
    for line in lines:
        try:
            said = json.loads(line)
            failure = HookFailure(
                at=str(said["at"]),
                agent=str(said["agent"]),
                event=str(said["event"]),
                folder=str(said["folder"]),
                error=str(said["error"]),
            )
        except (ValueError, KeyError, TypeError):
            continue
        if failure["at"] >= since and (root is None or Path(failure["folder"]).is_relative_to(root)):
            found.append(failure)
    return found


def hook_activity(project: "Project") -> HookActivity:
    """What hooks have added to this project's latest conversations, and where they failed."""
    settings = project.settings
    with closing(Conversations(settings.data_dir)) as store:
        recent = [row for row in store.recent(500) if str(project.root) in row[2].projects][:_SHOWN]
    conversations: list[SeenConversation] = [
        {
            "by": by,
            "at": timestamp(datetime.fromtimestamp(at, UTC)),
            "tokens": one.tokens.get("", 0),
            "task": one.task,
        }
        for by, at, one in recent
    ]
    failures = hook_failures(settings.data_dir, project.root)[:_SHOWN]
    return {"budget": settings.hook_budget, "conversations": conversations, "failures": failures}
