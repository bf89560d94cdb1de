"""Outlines SQL of any dialect: each statement that creates, alters or drops something is a symbol.

It is named without its schema, and in lower case, since SQL doesn't tell `Orders` from `orders`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from memorix.codegraph.outline import Outline, Symbol, SymbolKind, with_plain_spaces

COMMENT = rb"--[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|(?<![^\n;])[ \t]*+#(?!-?>)[^\n]*"
STRING = rb"(?<!\w)[Ee]'(?:[^'\\]|\\[\s\S]|'')*+'|'(?:[^']|'')*+'"
QUOTED_NAME = rb'"[^"\n]{1,200}"|`[^`\n]{1,200}`|\[[A-Za-z_][\w ]{0,200}\]'

# A `DO $$ ... $$` block is read, since migrations wrap their statements in one.
_UNREAD = re.compile(
    rb'%b|(?P<placeholder>\{\{[^{}\n]*+\}\}|\$\{\w++\})|(?P<kept>"(?:\{\{[^{}\n]*+\}\}|[^"\n])*+"|`[^`\n]*+`)'
    rb"|(?P<do>(?i:\bDO)\s++(?P<mark>\$\w*+\$))"
    rb"|(?P<text>%b|(?<!\w)(?P<tag>\$\w{0,40}\$)[\s\S]*?(?:(?P=tag)|(?P<unclosed>\Z)))|(?P<open>')"
    % (COMMENT, STRING)
)
_DELIMITER = re.compile(rb"(?im)^DELIMITER ++([^\s;\w]{1,3}|;;)")
_NAME = rb"(?:%b|[\w\x80-\xff@][\w\x80-\xff$@]*+)" % QUOTED_NAME
_PATH = rb"(?:%b\s*+\.\s*+)*+(?P<name>%b)" % (_NAME, _NAME)
_IF = rb"(?:IF\s++(?:NOT\s++)?EXISTS\s++)?"
_KINDS: dict[bytes, SymbolKind] = {
    **dict.fromkeys(b"table view type domain".split(), "class"),
    **dict.fromkeys(b"function procedure proc trigger policy aggregate macro package".split(), "function"),
    **dict.fromkeys(b"index sequence".split(), "constant"),
}
_HEAD = re.compile(
    rb"(?im)(?:^|(?<=;))[ \t]*+(?P<verb>CREATE|ALTER|DROP)\s++"
    rb"(?:(?:OR|REPLACE|ALTER|GLOBAL|LOCAL|TEMP\w*|UNLOGGED|MATERIALIZED|RECURSIVE|UNIQUE|(?:NON)?CLUSTERED"
    rb"|VIRTUAL|FOREIGN|EXTERNAL|CONSTRAINT|FULLTEXT|(?:NON)?EDITIONABLE|SQL\s++SECURITY\s++\w++"
    rb"|(?:DEFINER|ALGORITHM)\s*+=\s*+\S++)\s++){0,6}"
    rb"(?P<what>%b)\s++(?:(?:CONCURRENTLY|BODY)\s++)?%b(?:ONLY\s++)?(?!ON\s)%b"
    % (b"|".join(_KINDS), _IF, _PATH)
)
_NO_COLUMN = (
    rb"(?!(?:PRIMARY|FOREIGN|UNIQUE|CHECK|LIKE|EXCLUDE|FULLTEXT)\b|(?:KEY|INDEX)\s++(?:\S++\s*+)?\(\D)"
)
_MEMBER = re.compile(rb"(?i)\s*+()(?:CONSTRAINT\s++)?%b(?P<name>%b)" % (_NO_COLUMN, _NAME))
_ACTION = re.compile(
    rb"(?i)\s*+()(?:ADD|DROP|ALTER|MODIFY|CHANGE|RENAME(?!\s++TO\b))\s++(?:(?:COLUMN|CONSTRAINT)\s++)?%b%b"
    rb"(?P<name>%b)" % (_IF, _NO_COLUMN, _NAME)
)
_BATCH_END = re.compile(rb"(?im)^[ \t]*+(?:(?P<go>GO|/)|DELIMITER\b.*)[ \t]*+$")
_NESTING = re.compile(
    rb"(?i)\b(?:(?P<opens>BEGIN(?!\s*+;|\s++TRAN)|CASE)|END\s++(?:IF|LOOP|WHILE|REPEAT)|(?P<closes>END"
    rb"(?:\s++CASE)?))"
    rb"\b|(?P<semicolon>;)"
)


class _Span(NamedTuple):
    start: int
    end: int


def outline(language: str, source: bytes) -> Outline:
    code, sound = _blanked(with_plain_spaces(source))
    line_starts = [0, *(match.end() for match in re.finditer(rb"\n", source))]
    heads = list(_HEAD.finditer(code))
    routines = [*(head.start() for head in heads if _KINDS[head["what"].lower()] == "function"), len(code)]
    symbols: list[Symbol] = []
    end = 0
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        if head.start() < end:
            continue  # a routine's own scratch table
        kind, name = _KINDS[head["what"].lower()], plain_name(head["name"])
        has_body = kind == "function" and head["verb"].lower() != b"drop"
        next_routine = routines[bisect_right(routines, head.start())] if has_body else None
        end = _end(code, head.end(), following.start() if following else len(code), next_routine)
        found: list[tuple[str, SymbolKind, _Span]] = [(name, kind, _Span(head.start("verb"), end))]
        if head["what"].lower() == b"table":
            found += [(f"{name}.{own}", "constant", span) for own, span in _members(code, head, end)]
        symbols += [Symbol(own, of, bisect_right(line_starts, span.start), *span) for own, of, span in found]
        if code.count(b"(", head.end(), end) != code.count(b")", head.end(), end):
            sound = min(sound, head.start())
    coverage = 1.0 if sound == len(source) else min(0.99, round(sound / len(source), 3))
    return Outline("text", tuple(symbols), coverage=coverage)


def plain_name(written: bytes) -> str:
    return written.strip(b'"`[]').decode("utf-8", "replace").lower()


def _blanked(source: bytes) -> tuple[bytes, int]:
    """Without comments or what is in strings, and where a string is left open."""
    for custom in set(_DELIMITER.findall(source)[:100]):  # MySQL's way to end a routine
        source = source.replace(custom, b";".ljust(len(custom)))
    code, sound, at, open_block = bytearray(source), len(source), 0, b""
    while match := _UNREAD.search(source, at):
        at = match.end()
        if match["do"]:
            open_block = match["mark"]
        elif match["tag"] == open_block:
            at, open_block = match.end("tag"), b""
        elif match["open"] or match["unclosed"] is not None:
            sound = min(sound, match.start())
        elif not match["kept"] or b"{{" in match[0]:
            filler = b"?" if match["text"] else b"_" if match["placeholder"] or match["kept"] else b" "
            code[match.start() : at] = filler * len(match[0])
    return bytes(code), sound


def _end(code: bytes, start: int, following: int, next_routine: int | None) -> int:
    """After its semicolon; without one, where its batch ends or the next definition starts.

    A routine's body may hold semicolons and other definitions, so for one `next_routine` is given.
    """
    limit = next_routine or following
    if batch := _BATCH_END.search(code, start, limit):
        limit = batch.start()
    depth = 0
    for match in () if next_routine and batch and batch["go"] else _NESTING.finditer(code, start, limit):
        depth += bool(next_routine) * (bool(match["opens"]) - bool(match["closes"]))
        if match["semicolon"] and depth <= 0:
            return match.end()
    return start + len(code[start:limit].rstrip())


def _members(code: bytes, head: re.Match[bytes], end: int) -> Iterator[tuple[str, _Span]]:
    """The columns and named constraints that a statement on a table defines or changes."""
    is_new = head["verb"].lower() == b"create"
    opening = re.compile(rb"\s*+\(" if is_new else b"").match(code, head.end())
    if not opening:
        return
    start, depth = opening.end(), 0
    for mark in re.compile(rb"[(),;]|\Z").finditer(code, start, end):
        depth += (mark[0] == b"(") - (mark[0] == b")")
        if depth < 0 or (not depth and mark[0] != b")"):
            if member := (_MEMBER if is_new else _ACTION).match(code, start, mark.start()):
                length = len(code[start : mark.start()].rstrip())
                yield plain_name(member["name"]), _Span(member.start(1), start + length)
            if mark[0] != b",":
                return
            start = mark.end()
