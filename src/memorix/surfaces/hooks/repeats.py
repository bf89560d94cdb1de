"""Keeps hooks from repeating what a conversation has, by keys: claims' ids, and marks for all else."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING
from zlib import crc32

if TYPE_CHECKING:
    from memorix.workset.lines import Line

_ID = "[0-9a-z]{4,32}"
_SHORT_ID = rf"(?<!\w)\[({_ID})\]"
# Of a JSON answer: the fields that hold claims' ids, and those that hold a line's subject or its text.
_CLAIM_FIELDS = ("claims.id", "cautions.claims", "earlier.id")
_SUBJECT_FIELDS = (
    "start.path",
    "also.path",
    "pages.id",
    "workflows.id",
    "verify.command",
    "cautions.text",
    "checkpoint.lines",
)
_MOST_OF_AN_ANSWER = 100  # ids, and marks
_NEW_TASK = "#new task"


def mark(subject: str) -> str:
    """Never an id, and none of the subject's words reach the disk."""
    return f"#{crc32(subject.encode('utf-8', 'replace')):08x}"


def standing(id_: str) -> str:
    """The mark of a claim that was told among the standing rules."""
    return mark(f"standing {id_}")


def begin_task(told: list[str]) -> None:
    """What is told from here on is for a new task."""
    told[:] = [*(key for key in told if key != _NEW_TASK), _NEW_TASK]


def since_the_task(told: list[str]) -> list[str]:
    return told[told.index(_NEW_TASK) + 1 :] if _NEW_TASK in told else told


def keys(line: Line) -> list[str]:
    """The line of a claim or a passage is known by its ids, and any other by its file, command or name."""
    own = [*line.claims] or [line.subject if line.section == "earlier" else mark(line.subject)]
    return own + [mark(line.subject + line.asked)] * bool(line.asked)


def is_told(key: str, known: Collection[str]) -> bool:
    """An answer shows only the start of an id."""
    return any(key.startswith(one) or one.startswith(key) for one in known)


def is_new(line: Line, known: Collection[str]) -> bool:
    was_shown = any(mark(form) in known for form in (line.row, line.text, line.subject + line.reason.text))
    return not was_shown and not all(is_told(key, known) for key in keys(line))


def in_answer(output: str) -> tuple[list[str], list[str]]:
    """The ids of the claims that an answer of our tools or commands shows, and marks for the rest of it.

    Another process gave that answer, so its output is all there is. JSON is read by its fields. Text is
    taken to write a claim's id as `[id]`, and any other line is known only while it is worded the same.
    """
    try:
        said = json.loads(output)
    except (ValueError, RecursionError):
        said = None
    if not isinstance(said, dict):
        ids, subjects = re.findall(_SHORT_ID, output), output.splitlines()
    else:
        own = _texts(said, "id") if "outcome" in said or "evidence" in said else []
        ids = [id_ for id_ in (*own, *_texts_at(said, _CLAIM_FIELDS)) if re.fullmatch(_ID, id_)]
        starts = zip(_texts(said, "start", "path"), _texts(said, "start", "reason"), strict=False)
        subjects = [*_texts_at(said, _SUBJECT_FIELDS), *map("".join, starts)]
    return ids[:_MOST_OF_AN_ANSWER], [*map(mark, subjects[:_MOST_OF_AN_ANSWER])]


def _texts_at(said: object, paths: Iterable[str]) -> list[str]:
    return [text for path in paths for text in _texts(said, *path.split("."))]


def _texts(value: object, *path: str) -> list[str]:
    """The texts at this path, through any lists. A pipe may have given the JSON any shape."""
    items = value if isinstance(value, list) else [value]
    if not path:
        return [item for item in items if isinstance(item, str)]
    return [text for item in items if isinstance(item, dict) for text in _texts(item.get(path[0]), *path[1:])]
