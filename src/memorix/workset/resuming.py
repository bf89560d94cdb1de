"""The Workset for going on from a checkpoint."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from memorix.capture.conversations.checkpoints import Checkpoint
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.workset.context import context_by_lanes
from memorix.workset.lines import NOTHING, Workset
from memorix.workset.pipeline import LANES
from memorix.workset.quoting import inert
from memorix.workset.resume import recap

if TYPE_CHECKING:
    from memorix.project import Project

_SHARE = 0.6  # of the budget, at most


def go_on(
    project: Project,
    checkpoint: Checkpoint,
    budget: int,
    agent: str | None,
    build: Callable[[str, int], Workset] | None = None,
) -> Workset:
    """The checkpoint, and then the Workset of its task as the code and the claims are now.

    `build` makes that Workset from a task and a budget. By default it is recorded as served.
    """
    build = build or partial(context_by_lanes, project, lanes=LANES, agent=agent)
    when = inert(", ".join(filter(None, (checkpoint["agent"], one_line(checkpoint["at"])[:10]))), 60)
    head, shown = "", []
    for line in recap(checkpoint, project.checkout().snapshot.id):
        longer = f"{head or f'Last time ({when})'}\n- {line}"
        if count_tokens(longer) <= (budget * _SHARE if head else budget - 1):
            head = longer
            shown.append(line)
    # The files that it edited say more of where the work is than its words do.
    said = (
        checkpoint["task"] or checkpoint["summary"][:1000],
        checkpoint["latest"],
        *checkpoint["files"][:3],
    )
    task = "\n".join(filter(None, said))
    room = budget - count_tokens(head)
    while True:
        workset = build(task, max(room, 1))
        if not head:
            return workset
        prompt = f"{head}\n{workset['prompt']}" if workset["prompt"] not in ("", NOTHING) else head
        if (tokens := count_tokens(prompt)) <= budget:
            break
        room -= tokens - budget
    facts = {"conversation": checkpoint["conversation"], "agent": checkpoint["agent"], "at": checkpoint["at"]}
    return {
        **workset,
        "prompt": prompt,
        "tokens": tokens,
        "budget": budget,
        "checkpoint": {**facts, "lines": shown},
    }
