"""What every import shares: reading a file's JSON objects, and the tally of what became of them."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from memorix.core.errors import MemorixError

_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_MERGE_MARKER = re.compile(r"<{7}|={7}|>{7}|\|{7}")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)  # the ids of those that it wrote to
    kinds: dict[str, Counter[str]] = field(default_factory=dict)  # the counts again, by what they count
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # by what, and why
    other_projects: Counter[str] = field(default_factory=Counter)  # rows, by their project's id
    progress: Callable[[int, int], None] | None = None  # gets memories done and memories to do

    def count(self, what: str, outcome: str, number: int = 1) -> None:
        self.counts[outcome] += number
        self.kinds.setdefault(what, Counter())[outcome] += number

    def leave(self, what: str, why: str, number: int = 1) -> None:
        if number:
            self.count(what, "left out", number)
            self.left_out[what, why] += number


def values(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects one to a line, or spread over lines, or in an array: however a tool or a person left them."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    line, counted, at = 1, 0, 0
    in_array = False
    while gap := _GAP.match(text, at):
        at = gap.end()
        line += text.count("\n", counted, at)
        counted = at
        if at == len(text):
            break
        if text[at] == "[]"[in_array]:
            at, in_array = at + 1, not in_array
            continue
        if text[at] != "{":
            cause = "a merge marker. Finish the merge" if _MERGE_MARKER.match(text, at) else None
            cause = (
                cause or 'no JSON object. Give one to a line, like {"text": "...", "anchors": ["src/app.py"]}'
            )
            raise MemorixError(f"{name}, line {line}: this is {cause}.")
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            where = (
                f"line {line}" if error.lineno == line else f"line {line} (noticed on line {error.lineno})"
            )
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise MemorixError(f"{name}, {where}: invalid JSON at column {error.colno}: {cause}.") from None
        except (RecursionError, ValueError):
            raise MemorixError(
                f"{name}, line {line}: the JSON is nested too deep, or a number is too long."
            ) from None
        yield line, value
    if in_array:
        raise MemorixError(f"{name} ends inside an array, so it was cut short. Import the whole file.")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Puts where it happened in front of an error."""
    try:
        yield
    except MemorixError as error:
        raise MemorixError(f"{place}: {error}") from None
