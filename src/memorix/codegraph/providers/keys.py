"""Outlines config files: each key is a symbol, named by its dotted path, that covers the key and its value.

These scanners only find where things are. Unlike a parser they read on through comments, template syntax
and half-written values, and count what they could not read.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memorix.codegraph.outline import Outline, Symbol

MAX_DEPTH = 8
MAX_KEYS = 2000
_MAX_NAME = 300

_QUOTED = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'"""
_TOML_PART = rb"(?:[\w\x80-\xff-]++|" + _QUOTED + rb")"
_TOML_KEY = _TOML_PART + rb"(?:[ \t]*+\.[ \t]*+" + _TOML_PART + rb")*+"
_YAML_ENTRY = (
    rb"((?:-(?:[ \t]++|$))*+)"
    rb"(?:(?:&\S++ ++)?(%b|[^\s#\"'\[{|>](?:(?! #).){0,200}?)[ \t]*+:(?:[ \t]++|$))?(.*)" % _QUOTED
)


@dataclass(slots=True)
class _Key:
    path: tuple[bytes, ...]
    start: int
    end: int


class _Bracket(NamedTuple):
    closer: bytes
    path: tuple[bytes, ...] | None  # of the keys inside; None if they are not listed
    key: _Key | None  # whose value it opens


_Scan = tuple[list[_Key], int]  # the keys, and the number of bytes that made no sense


def outline(language: str, source: bytes) -> Outline:
    scanners = {"json": _json, "toml": _toml, "yaml": _yaml, "ini": _ini, "properties": _properties}
    found, broken = scanners[language](source)
    found = [key for key in found if len(key.path) <= MAX_DEPTH and 0 < sum(map(len, key.path)) <= _MAX_NAME]
    kept = sorted(sorted(found, key=lambda key: len(key.path))[:MAX_KEYS], key=lambda key: key.start)
    line_starts = [0, *(match.end() for match in re.finditer(rb"\n", source))]
    symbols = tuple(
        Symbol(
            b".".join(key.path).decode("utf-8", "replace"),
            "key",
            bisect_right(line_starts, key.start),
            key.start,
            key.end,
        )
        for key in kept
    )
    # A key beyond the limit is unknown, not absent, so the limit lowers coverage too.
    share = max(0.0, 1 - broken / max(len(source), 1)) * (len(kept) / len(found) if found else 1)
    return Outline("text", symbols, coverage=1.0 if share == 1 else min(0.99, round(share, 3)))


def _unquoted(name: bytes) -> bytes:
    return name[1:-1] if len(name) > 1 and name[:1] in b"\"'" and name[0] == name[-1] else name


def _lines(source: bytes) -> Iterator[tuple[int, bytes]]:
    """Each line that isn't blank, from its first visible character, with that character's offset."""
    return ((match.start(), match[0].rstrip()) for match in re.finditer(rb"\S[^\n]*", source))


def _json(source: bytes) -> _Scan:
    """Takes comments, trailing commas and bare keys. An array is one value: its records are data."""
    token = rb"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|(" + _QUOTED + rb"""|[{}\[\],:]|[^\s{}\[\],:"']++|["'][^\n]*)"""
    keys, broken = [], 0
    around: list[_Bracket] = []
    key = previous = None
    end = sound = 0
    for match in re.finditer(token, source):
        if not (text := match[1]):
            continue
        path = around[-1].path if around else ()
        if text == b":" and previous and around:
            broken += key is not None  # a comma is missing
            if path is not None:
                key = _Key((*path, _unquoted(previous[1])), previous.start(), match.end())
                keys.append(key)
        elif text in (b"{", b"["):
            inner = key.path if key else None if around else ()
            listed = text == b"{" and inner is not None and len(inner) < MAX_DEPTH
            around.append(_Bracket(b"}" if text == b"{" else b"]", inner if listed else None, key))
            key = None
        elif text in (b",", b"}", b"]"):
            broken += previous is not None and previous[1] == b":"
            key, sound = None, match.end()
            if text != b"," and around:
                closer, _, key = around.pop()
                broken += closer != text
            elif not around:
                broken += 1
        elif not around and previous:
            broken += len(text)
        previous, end = match, match.end()
        if key:
            key.end = end
    for unclosed in filter(None, (bracket.key for bracket in around)):
        unclosed.end = end
    return keys, broken + (len(source) - sound + 1 if around else 0)


def _toml(source: bytes) -> _Scan:
    statement = re.compile(
        rb"#[^\n]*|\[\[?[ \t]*+(%b)[ \t]*+\]\]?|(%b)[ \t]*+=|\S[^\n]*" % (_TOML_KEY, _TOML_KEY)
    )
    keys, broken, at = [], 0, 0
    table = None
    while match := statement.search(source, at):
        at = match.end()
        if match[1]:
            keys.append(table := _Key(_toml_path(match[1]), match.start(), at))
        elif match[2]:
            key = _Key((table.path if table else ()) + _toml_path(match[2]), match.start(), at)
            keys.append(key)
            if not _toml_value(source, key, keys):
                broken += key.end - key.start
            at = key.end
            if table:
                table.end = at
        elif not match[0].startswith(b"#"):
            broken += len(match[0])
    return keys, broken


def _toml_path(written: bytes) -> tuple[bytes, ...]:
    return tuple(map(_unquoted, re.findall(_TOML_PART, written)))


def _toml_value(source: bytes, key: _Key, keys: list[_Key]) -> bool:
    """Extends `key` over its value, adds the keys of an inline table, and says whether the value is whole."""
    token = re.compile(
        rb'#[^\n]*|(%b)[ \t]*+=|"""(?s:[^\\]|\\.)*?(?:"{3,5}|\Z)|\'\'\'(?s:.*?)(?:\'{3,5}|\Z)|%b'
        rb"""|[\n\[\]{},]|[^\s\[\]{},#"']++|(["'][^\n]*)""" % (_TOML_KEY, _QUOTED)
    )
    equals, whole = key.end, True
    around: list[_Key | None] = []  # what each open bracket is the value of; None within an array
    current: _Key | None = key
    for match in token.finditer(source, key.end):
        text = match[0]
        if text == b"\n" and not around:
            break
        if text[:1] in b"#\n":
            continue
        if match[2] or (text[:3] in (b'"""', b"'''") and not text[3:].endswith(text[:3])):
            whole = False
        if match[1] and around and around[-1] and len(around) < MAX_DEPTH:
            keys.append(current := _Key(around[-1].path + _toml_path(match[1]), *match.span()))
        elif text in (b"[", b"{"):
            around.append(current)
            current = None
        elif text in (b"]", b"}") and around:
            current = around.pop()
        elif text == b",":
            current = None
        key.end = match.end()
        if current:
            current.end = key.end
    return whole and not around and key.end > equals


def _yaml(source: bytes) -> _Scan:
    """Block style. Keys in a list's items are named without an index; a flow collection is one value."""
    keys, broken = [], 0
    around: list[tuple[int, _Key]] = []  # the open keys, each with its column
    scalar: _Scalar | None = None
    for at, line in _lines(source):
        column = at - source.rfind(b"\n", 0, at) - 1
        end = at + len(line)
        if scalar and scalar.goes_on_with(line, column):
            if line.startswith(b"#") and scalar.lines[0][:1] not in b"|>":
                continue
            scalar.lines.append(line)
        elif line.startswith((b"#", b"{{", b"{%")):
            continue
        else:
            broken += scalar.broken_before(at) if scalar else 0
            scalar = None
            if column == 0 and re.match(rb"(?:---|\.\.\.)(?:\s|$)|%", line):
                around.clear()
                continue
            dashes, name, value = _yaml_entry(line)
            # A list may stand at its key's own indentation.
            while around and around[-1][0] >= column + bool(dashes):
                around.pop()
            if name:
                column += len(dashes)
                if len(around) < MAX_DEPTH:
                    path = (*(around[-1][1].path if around else ()), _unquoted(name))
                    keys.append(_Key(path, at + len(dashes), end))
                    around.append((column, keys[-1]))
            elif not dashes and not around and line[:1] not in b"[{":
                broken += len(line)
            if value:
                scalar = _Scalar(column if name or dashes else column - 1, at, [value])
        for _, key in around:
            key.end = end
    return keys, broken + (scalar.broken_before(len(source)) if scalar else 0)


def _yaml_entry(line: bytes) -> tuple[bytes, bytes | None, bytes]:
    """A line's list dashes, its key, and its value without anchors, tags or a comment in its place."""
    match = re.match(_YAML_ENTRY, line)
    assert match is not None
    dashes, name, value = match.groups()
    return dashes, name, re.sub(rb"^(?:[&!]\S*+\s*+)*+(?:#.*)?", b"", value)


class _Scalar(NamedTuple):
    """The YAML value that is being read."""

    column: int
    start: int
    lines: list[bytes]

    def goes_on_with(self, line: bytes, column: int) -> bool:
        return column > self.column or (line[:1] in b"]}" and self.lines[0][:1] in b"[{")

    def broken_before(self, end: int) -> int:
        return 0 if _yaml_is_whole(self.lines) else end - self.start


def _yaml_is_whole(lines: list[bytes]) -> bool:
    first = lines[0][:1]
    if first in b"\"'":
        return re.match(_QUOTED, b" ".join(lines)) is not None
    if first in b"[{":
        bare = re.sub(_QUOTED + rb"|\s#.*", b"", b"\n".join(lines))
        return bare.count(b"[") + bare.count(b"{") == bare.count(b"]") + bare.count(b"}")
    # Plain text can't hold a key. One that seems to is indented wrongly.
    return first in b"|>" or not any(re.search(rb":(?:\s|$)", line.partition(b" #")[0]) for line in lines[1:])


def _ini(source: bytes) -> _Scan:
    keys, broken = [], 0
    section = key = None
    key_column = 0
    for at, line in _lines(source):
        if line[:1] in b"#;":
            continue
        column, end = at - source.rfind(b"\n", 0, at) - 1, at + len(line)
        if key and column > key_column:
            key.end = end
        elif header := re.fullmatch(rb"\[(.+)\]\s*+(?:[#;].*)?", line[:_MAX_NAME]):
            keys.append(section := _Key((header[1].strip(),), at, end))
            key = None
        elif name := re.match(rb"[^=:\[]+", line):
            keys.append(key := _Key((*(section.path if section else ()), name[0].strip()), at, end))
            key_column = column
        else:
            broken += len(line)
        if section:
            section.end = end
    return keys, broken


def _properties(source: bytes) -> _Scan:
    entry = rb"(?m)^[ \t]*+(?:export ++)?((?:[^\s#!=:\\]|\\.)(?:[^\s=:\\]|\\.)*+)(?:[^\\\n]|\\(?s:.))*+"
    found = re.finditer(entry, source)
    return [_Key((match[1],), match.start(1), match.start() + len(match[0].rstrip())) for match in found], 0
