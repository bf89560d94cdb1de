"""Keeps hooks from repeating what a conversation has, by keys: claims' ids, and marks for all else."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import crc32

if TYPE_CHECKING:
    from memorix.workset.lines import Line

_SHORT_ID = r"(?<!\w)\[([0-9a-z]{4,32})\]"
_MOST_OF_AN_ANSWER = 100  # ids, and rows


def mark(subject: str) -> str:
    """Never an id, and none of the subject's words reach the disk."""
    return f"#{crc32(subject.encode('utf-8', 'replace')):08x}"


def keys(line: Line) -> list[str]:
    """A claim's line is known by its ids, and any other by its file, command or name."""
    return [*line.claims] or [mark(line.subject)]


def is_told(key: str, known: Collection[str]) -> bool:
    """An answer shows only the start of an id."""
    return any(key.startswith(one) or one.startswith(key) for one in known)


def is_new(line: Line, known: Collection[str]) -> bool:
    return mark(line.row) not in known and not all(is_told(key, known) for key in keys(line))


def in_answer(output: str) -> tuple[list[str], list[str]]:
    """The ids that an answer of our tools or commands shows, and a mark for each of its rows.

    Another process gave that answer, so its text is all there is. Nothing here depends on its wording.
    """
    with suppress(ValueError, RecursionError):
        if isinstance(said := json.loads(output), dict):
            if "outcome" in said and isinstance(id_ := said.get("id"), str) and id_.isalnum():
                return [id_[:32]], []
            output = str(said.get("prompt", output))
    rows = output.splitlines()[:_MOST_OF_AN_ANSWER]
    return re.findall(_SHORT_ID, output)[:_MOST_OF_AN_ANSWER], [*map(mark, rows)]
