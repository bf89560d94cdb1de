"""Going on with earlier work: which checkpoint a task means, and how that checkpoint reads."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from memorix.capture.conversations.checkpoints import Checkpoint, last_of_each, newest
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.store.ledger import Ledger
from memorix.workset import tuning
from memorix.workset.lines import HEADINGS, Reason, Recap, Start, prompt
from memorix.workset.quoting import inert
from memorix.workset.task import Resumption, Task, read_task

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

_SAME_SITTING = timedelta(hours=12)
_FILES_NAMED = 6
_EDITED = Reason("named", "edited last time")
_ASKED_FOR = Reason("news", "the task asks to go on from the last checkpoint")


def checkpoint_meant(project: Project, task: Task, apart_from: str | None = None) -> Checkpoint | None:
    """The one that a task such as "continue" refers to, leaving out one conversation's own."""
    if not task.resumption:
        return None
    from memorix.knowledge.workspace.workflows.runs import is_here

    with closing(Ledger(project.home, project.clock)) as ledger:
        every = newest(ledger, by_task=True)
    here = [
        one
        for one in every
        if one["conversation"] != apart_from
        and (one["task"] or one["summary"] or one["files"])
        and is_here(one["worktree"], project.root)
    ]
    return _choose(here, task.resumption) if here else None


def _choose(newest_first: Sequence[Checkpoint], asked: Resumption) -> Checkpoint | None:
    def shared(one: Checkpoint) -> int:
        said = " ".join([one["task"], one["latest"], one["summary"], *one["files"]])
        return len(asked.subject.intersection(terms(said)))

    if asked.subject:
        best = max(newest_first, key=shared)
        if 2 * shared(best) >= len(asked.subject):
            return best
        if not asked.earlier:
            return None
    # A quick question that was asked after the day's work must not hide it.
    last, *_ = newest_first = last_of_each(newest_first)
    # Whoever went on with a task has its files too, and knows better what still fails.
    current = (one for one in newest_first if one is last or one["task"] != last["task"] or one["files"])
    worked = next((one for one in current if one["files"] or one["failing"] or one["summary"]), None)
    return worked if worked and _are_close(last, worked) else last


def _are_close(later: Checkpoint, earlier: Checkpoint) -> bool:
    try:
        return datetime.fromisoformat(later["at"]) - datetime.fromisoformat(earlier["at"]) < _SAME_SITTING
    except (ValueError, TypeError):  # an import's
        return False


def task_in_hand(checkpoint: Checkpoint, agent: str | None) -> Task:
    """With the files that it edited, which say more of where the work is than its words do."""
    said = (
        checkpoint["task"] or checkpoint["summary"][:1000],
        checkpoint["latest"],
        *checkpoint["files"][:3],
    )
    return read_task("\n".join(filter(None, said)), agent)


def where_left(checkout: Checkout, checkpoint: Checkpoint, starts: Sequence[Start]) -> list[Start]:
    """The files that the task edited last come first, with the symbols that are still uncommitted there."""
    from memorix.workset.review.change import compared, is_readable
    from memorix.workset.review.lines import changed_symbols

    ranked = {one.path: one.symbols for one in starts}
    edited = [path for path in checkpoint["files"] if path in checkout.files and is_readable(checkout, path)]
    edited = [path for path in ranked if path in edited] + [path for path in edited[:3] if path not in ranked]
    dirty = compared(checkout, checkout.snapshot.revision, [one for one in edited if one in checkout.changed])
    symbols = ranked | {one.path: own for one in dirty if (own := changed_symbols(one))}
    first = [Start(path, 1.0, symbols.get(path, ()), reason=_EDITED) for path in edited]
    return [*first, *(one for one in starts if one.path not in edited)][: tuning.MOST_STARTS]


def last_time(checkpoint: Checkpoint, checkout: Checkout, budget: int) -> list[Recap]:
    """As much of the recap as leaves room for the rest of a Workset. The task and a failure may take all."""
    from memorix.capture.conversations.learned import content_of

    now = (content_of(checkout), checkout.snapshot.id)  # 1.2.0 noted the latter
    when = inert(", ".join(filter(None, (checkpoint["agent"], one_line(checkpoint["at"])[:10]))), 60)
    shown: list[Recap] = []
    for line in recap(checkpoint, f"{HEADINGS['checkpoint']} ({when})", now):
        share = 1 if len(shown) <= bool(checkpoint["failing"]) else tuning.RECAP_SHARE
        if count_tokens(prompt([*shown, line])) <= budget * share:
            shown.append(line)
    return shown


def recap(checkpoint: Checkpoint, heading: str, now: Sequence[str] = ()) -> list[Recap]:
    """Its facts, most telling first. `now` has the names of the code as it is."""
    files, failing = checkpoint["files"], []
    more = f" and {len(files) - _FILES_NAMED} more" * (len(files) > _FILES_NAMED)
    for one in checkpoint["failing"][:2]:
        label = (
            "Still failing" if not now or one["snapshot"] in now else "Failed, and the code has changed since"
        )
        detail = f" ({inert(one['detail'], 140)})" if one["detail"] else ""
        failing.append(f"{label}: {inert(one['command'], 140)}{detail}")
    facts = [
        checkpoint["task"] and f"Task: {inert(checkpoint['task'], 240)}",
        *failing,
        f"Edited: {', '.join(inert(path, 100) for path in files[:_FILES_NAMED])}{more}" if files else "",
        checkpoint["latest"] and f"Last request: {inert(checkpoint['latest'], 160)}",
        checkpoint["summary"] and f"Summary: {inert(checkpoint['summary'], 400)}",
    ]
    return [Recap(fact, heading, reason=_ASKED_FOR) for fact in facts if fact]
