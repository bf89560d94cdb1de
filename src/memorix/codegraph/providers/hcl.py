"""Outlines Terraform and other HCL: blocks and their arguments, named by the address that refers to them."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from memorix.codegraph.outline import Outline, Symbol, with_plain_spaces

COMMENT = rb"(?:#|//)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_INNER = rb'"(?:[^"\\\n]|\\.)*+"'
STRING = (
    rb'"(?:[$%%]\{(?:%b|[^"{}]|\{[^{}]*+\}){0,2000}+\}|[^"\\\n]|\\.)*+"' % _INNER
    + rb"|<<-?(?P<tag>\w++)\n(?:[^\n]*+\n)*?(?:[ \t]*+(?P=tag)(?!\S)|[^\n]*+\Z)"
)

_TOKEN = re.compile(rb'(?P<comment>%b)|%b|(?P<open>")|[\w\x80-\xff-]++|[=!<>]=|=>|\n|\S' % (COMMENT, STRING))
_PREFIXES = {"resource": (), "locals": ("local",), "variable": ("var",), "dynamic": ()}
_MAX_DEPTH = 8


@dataclass(slots=True)
class _Item:
    """A block or an argument."""

    path: tuple[str, ...]
    start: int
    end: int
    is_block: bool
    depth: int  # of the brackets around it


def outline(language: str, source: bytes) -> Outline:
    items, sound = _items(with_plain_spaces(source))
    line_starts = [0, *(match.end() for match in re.finditer(rb"\n", source))]
    symbols = tuple(
        Symbol(".".join(item.path), "key", bisect_right(line_starts, item.start), item.start, item.end)
        for item in items
        if item.path != ("local",) and len(item.path) <= _MAX_DEPTH
    )
    coverage = 1.0 if sound == len(source) else min(0.99, round(sound / len(source), 3))
    return Outline("text", symbols, coverage=coverage)


def _items(source: bytes) -> tuple[list[_Item], int]:
    """With the place from which on the file makes no sense."""
    items: list[_Item] = []
    around: list[_Item] = []
    head: list[re.Match[bytes]] = []  # the words of the line so far
    depth, sound, end = 0, len(source), 0
    for token in _TOKEN.finditer(source + b"\n"):
        text = token[0]
        if token["comment"]:
            continue
        if token["open"] or (text in (b")", b"]", b"}") and not depth):
            sound = min(sound, token.start())
            continue
        if text in (b"\n", b"}"):
            while around and around[-1].depth >= depth:
                around.pop().end = end
        is_in_body = not around or (around[-1].is_block and around[-1].depth == depth - 1)
        if head and is_in_body and text in (b"=", b"{") and len(around) <= _MAX_DEPTH:
            words = [word[0].strip(b'"').decode("utf-8", "replace") for word in head]
            own = (*_PREFIXES.get(words[0], words[:1]), *words[1:]) if text == b"{" else words
            path = (*(around[-1].path if around else ()), *own)
            items.append(_Item(path or (words[0],), head[0].start(), len(source), text == b"{", depth))
            around.append(items[-1])
        head = [*head[-3:], token] if re.match(rb'[\w"\x80-\xff]', text) else []
        depth += (text in (b"(", b"[", b"{")) - (text in (b")", b"]", b"}"))
        end = end if text == b"\n" else token.end()
    return items, min(sound, around[0].start) if around else sound
