"""Reads the JSON values of an import file one at a time, each with its line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memorix.core.errors import MemorixError

_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_MERGE_MARKER = re.compile(r"<{7}|={7}|>{7}|\|{7}")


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
