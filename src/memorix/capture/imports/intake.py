"""What every import shares: reading a file's JSON objects, and the tally of what became of them."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from memorix.core.errors import MemorixError
from memorix.core.text import decode

_PIECE = 1 << 20  # bytes
_NO_OBJECT = 'no JSON object. Give one to a line, like {"text": "...", "anchors": ["src/app.py"]}'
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


class Pieces:
    """A file's text, some lines at a time, as often as it is asked for."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name, self._start = stream, name, stream.tell()
        self._end = stream.seek(0, os.SEEK_END)  # what is added later was not checked

    def __iter__(self) -> Iterator[str]:
        at = self._start
        while at < self._end:
            try:
                self._stream.seek(at)
                data = self._stream.read(min(_PIECE, self._end - at))
                # A byte of UTF-16 may look like a line's end, so that is read whole.
                finish = self._stream.read if b"\0" in data else self._stream.readline
                data += finish(self._end - at - len(data))
            except OSError as error:
                raise MemorixError(f"Cannot read {self._name}: {error.strerror}.") from error
            if not data:
                raise MemorixError(f"{self._name} was cut short while it was being read.")
            at += len(data)
            yield decode(data)


Text = str | Pieces


def values(whole: Text, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects one to a line, or spread over lines, or in an array: however a tool or a person left them."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    pieces = iter([whole] if isinstance(whole, str) else whole)
    text, line, counted, at = "", 1, 0, 0
    in_array = False
    while gap := _GAP.match(text, at):
        at = gap.end()
        line += text.count("\n", counted, at)
        counted = at
        if at == len(text):
            text, counted, at = next(pieces, ""), 0, 0
            if not text:
                break
        elif text[at] == "[]"[in_array]:
            at, in_array = at + 1, not in_array
        elif text[at] != "{":
            cause = "a merge marker. Finish the merge" if _MERGE_MARKER.match(text, at) else _NO_OBJECT
            raise MemorixError(f"{name}, line {line}: this is {cause}.")
        else:
            try:
                value, at = decoder.raw_decode(text, at)
            except json.JSONDecodeError as error:
                is_cut = error.pos == len(text) or error.msg.startswith("Unterminated")
                # Twice as much each time, so that one huge object is not parsed again and again.
                if is_cut and (more := "".join(islice(pieces, 1 + (len(text) - at) // _PIECE))):
                    start = text.rfind("\n", 0, at) + 1
                    text, counted, at = text[start:] + more, at - start, at - start
                    continue
                noticed = line + text.count("\n", at, error.pos)
                where = f"line {line}" + f" (noticed on line {noticed})" * (noticed != line)
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                raise MemorixError(
                    f"{name}, {where}: invalid JSON at column {error.colno}: {cause}."
                ) from None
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
