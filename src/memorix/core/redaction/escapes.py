"""Looks for a secret as it reads once its escapes, colours and invisible characters are undone."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable

Span = tuple[int, int]

_NEAR = 100  # characters; more than a line of a private key
_NAMED = {"n": "\n", "r": "\r", "t": "\t", "quot": '"', "apos": "'", "lt": "<", "gt": ">", "amp": "&"}
# The look-ahead lets the search skip ordinary characters quickly.
_ESCAPE = (
    r"(?=[^\w \n.,()=])(?:"
    r"(?:\x1b|\\{1,4}(?:u001[bB]|x1[bB]|033|e))\[[0-?]{0,40}[@-~]"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?:\\{1,4}u00|%(?:25)?|&#x(?=..;))(?P<hex>[0-7][0-9A-Fa-f])(?:(?<=x..);)?"
    r"|&#(?P<decimal>[3-9]\d);"
    r"|&(?P<entity>quot|apos|lt|gt|amp);"
    r"""|\\{1,7}(?P<escaped>["'/_nrt])"""
    r"""|(?P<shell>'"'"'|'\\'')"""
    r")"
)


def through_escapes(find: Callable[[str], Iterable[Span]], text: str, whole: bool = False) -> list[Span]:
    """What `find` finds in `text`, as it is written and as it reads: near its escapes, or in the `whole`."""
    spans = list(find(text))
    pieces: list[str] = []
    # Where each escape ends in the plain text, and how much longer the written text is up to there.
    ends, shifts, at = [0], [0], 0
    for escape in re.finditer(_ESCAPE, text):
        pieces += [text[at : escape.start()], meaning := _meaning(escape)]
        at = escape.end()
        shifts.append(shifts[-1] + len(escape[0]) - len(meaning))
        ends.append(at - shifts[-1])
    plain = "".join(pieces) + text[at:]
    for first, stop in [(0, len(plain))] if whole and pieces else _lines_around(plain, ends[1:]):
        for start, end in ((first + a, first + b) for a, b in find(plain[first:stop])):
            last = bisect_left(ends, end)
            # Of the escapes that end where the secret does, only one that stands for a character is in it.
            last -= last == len(ends) or ends[last] != end or not pieces[2 * last - 1]
            spans.append((start + shifts[bisect_right(ends, start) - 1], end + shifts[last]))
    return spans


def _lines_around(text: str, places: list[int]) -> list[Span]:
    stretches: list[Span] = []
    for place in places:
        first, stop = stretches[-1] if stretches else (0, 0)
        if stop == len(text) or place + _NEAR <= stop:
            continue
        end = text.find("\n", place + _NEAR) + 1 or len(text)
        start = text.rfind("\n", 0, max(0, place - _NEAR)) + 1
        if stretches and start <= stop:
            stretches[-1] = (first, end)
        else:
            stretches.append((start, end))
    return stretches


def _meaning(escape: re.Match[str]) -> str:
    if escape["hex"] or escape["decimal"]:
        return chr(int(escape["hex"], 16) if escape["hex"] else int(escape["decimal"]))
    name = escape["entity"] or escape["escaped"] or ("'" if escape["shell"] else "")
    return _NAMED.get(name, name)
