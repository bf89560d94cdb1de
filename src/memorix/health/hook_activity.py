"""What hooks have added to this project's latest conversations, and where they failed."""

from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from memorix.core.clock import minute, timestamp
from memorix.core.text import one_line
from memorix.health.hook_log import hook_failures
from memorix.knowledge.conversation_state import Conversations
from memorix.project import Project

_SHOWN = 10


def hook_activity(project: Project) -> dict[str, Any]:
    settings = project.settings
    with closing(Conversations(settings.data_dir)) as store:
        recent = [row for row in store.recent(500) if str(project.root) in row[2].projects][:_SHOWN]
    conversations = [
        {
            "by": by,
            "at": timestamp(datetime.fromtimestamp(at, UTC)),
            "tokens": one.tokens.get("", 0),
            "task": one.task,
        }
        for by, at, one in recent
    ]
    failures = hook_failures(settings.data_dir, project.root)[:_SHOWN]
    lines = [
        f"{minute(str(one['at']))}  {one_line(str(one['by']).removeprefix('agent:'), 16):16}"
        f"  {one['tokens']} of {settings.hook_budget} tokens  {one_line(str(one['task']), 50)}".rstrip()
        for one in conversations
    ] or ["No hook has seen a conversation here. `memorix setup` connects an agent."]
    lines += [
        one_line(f"{minute(f['at'])}  {f['agent']} {f['event']} failed: {f['error']}") for f in failures
    ]
    return {
        "budget": settings.hook_budget,
        "conversations": conversations,
        "failures": failures,
        "message": "\n".join(lines),
    }
