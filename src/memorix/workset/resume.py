"""A request to go on with earlier work: which checkpoint it means, and how that reads."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from memorix.capture.conversations.checkpoints import Checkpoint

_LONGEST_REQUEST = 200
_HINT = r"continu|resum|carry|keep|pick|\bgo on|where|what w|finish|继续|接着|続|再開"
_REQUEST = (
    r"(?:(?:hi|hey|hello|ok|okay|so|now|please|good morning|morning|let'?s|let us"
    r"|can (?:you|we)|could you)\W+)*"
    r"(?:continue|resume|carry on|keep (?:going|working)|go on|pick (?:it |this )?up|finish(?= up| what)"
    r"|where (?:were|was|did) (?:we|i|you)|what (?:were|was) (?:we|i|you) (?:doing|working on))\b(?P<rest>.*)"
)
_REQUEST_IN_CJK = r"(?:请|我们|(?:昨日|前回)の(?:作業を)?)?(?:继续|接着|続けて|続き|再開)(?P<rest>.{0,12})"
# "continue statements are parsed wrongly" and "resume upload fails" are tasks of their own.
_GOES_ON = (
    r"\W*$|\W+(?:with|on|from|the|our|my|your|what|where|it|up|off|work|please|\w+ing|le(?:ave|ft)|stop)"
)
_EARLIER = (
    r"\b(?:yesterday|last (?:time|night|week|session)|previous|earlier|le(?:ft|ave) off"
    r"|where (?:were|was)"
    r"|codex|claude|cursor|gemini|copilot)\b|昨|上次|之前|前回"
)
_FILLER = """yesterday last time night week session previous earlier left leave stop stopped start work task
    thing agent conversation codex claude code cursor gemini copilot finish fix s today friday"""
_SAME_SITTING = timedelta(hours=12)
_FILES_NAMED = 6


class Resumption(NamedTuple):
    about: str  # the rest of the request
    earlier: bool  # it points at another conversation, rather than at the last turn


def resumption(request: str) -> Resumption | None:
    text = request.strip().lower().replace("’", "'")
    if len(text) > _LONGEST_REQUEST or not re.search(_HINT, text):
        return None
    if (match := re.fullmatch(_REQUEST, text, re.S)) and re.match(rf"{_GOES_ON}|\W+yesterday", match["rest"]):
        return Resumption(match["rest"], bool(re.search(_EARLIER, text)))
    if not text.isascii() and re.fullmatch(_REQUEST_IN_CJK, text):
        return Resumption("", bool(re.search(_EARLIER, text)))
    return None


def choose(newest_first: Sequence[Checkpoint], asked: Resumption, root: Path) -> Checkpoint | None:
    from memorix.core.terms import terms
    from memorix.knowledge.workspace.workflows.runs import is_here

    here = [
        one
        for one in newest_first
        if (one["task"] or one["summary"] or one["files"]) and is_here(one["worktree"], root)
    ]
    if wanted := set(terms(asked.about)) - set(terms(_FILLER)):

        def shared(one: Checkpoint) -> int:
            return len(
                wanted & {*terms(" ".join([one["task"], one["latest"], one["summary"], *one["files"]]))}
            )

        best = max(here, key=shared, default=None)
        if best and 2 * shared(best) >= len(wanted):
            return best
        if not asked.earlier:
            return None
    # A quick question that was asked after the day's work must not hide it.
    worked = next((one for one in here if one["files"] or one["failing"] or one["summary"]), None)
    return worked if worked and _are_close(here[0], worked) else next(iter(here), None)


def recap(checkpoint: Checkpoint, snapshot: str | None = None) -> list[str]:
    """Its facts, most telling first, each as one safe line. `snapshot` is that of the code now."""
    from memorix.workset.quoting import inert

    files, failing = checkpoint["files"], []
    more = f" and {len(files) - _FILES_NAMED} more" * (len(files) > _FILES_NAMED)
    for one in checkpoint["failing"][:2]:
        label = (
            "Still failing"
            if snapshot in (None, one["snapshot"])
            else "Failed, and the code has changed since"
        )
        detail = f" ({inert(one['detail'], 140)})" if one["detail"] else ""
        failing.append(f"{label}: {inert(one['command'], 140)}{detail}")
    lines = [
        checkpoint["task"] and f"Task: {inert(checkpoint['task'], 240)}",
        *failing,
        f"Edited: {', '.join(inert(path, 100) for path in files[:_FILES_NAMED])}{more}" if files else "",
        checkpoint["latest"] and f"Last request: {inert(checkpoint['latest'], 160)}",
        checkpoint["summary"] and f"Summary: {inert(checkpoint['summary'], 400)}",
    ]
    return [line for line in lines if line]


def _are_close(later: Checkpoint, earlier: Checkpoint) -> bool:
    try:
        return datetime.fromisoformat(later["at"]) - datetime.fromisoformat(earlier["at"]) < _SAME_SITTING
    except (ValueError, TypeError):  # an import's
        return False
