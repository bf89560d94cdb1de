"""Outlines Markdown and reStructuredText: a section runs to the next heading of its level or a higher one."""

import re
from collections.abc import Iterator
from itertools import accumulate

from memorix.codegraph.outline import Outline, Symbol
from memorix.core import markdown

_Heading = tuple[int, int, int, str]  # its first line and its title's line, both from 0; level; title
_MAX_TITLE = 2000
_MAX_NAME = 200
_EXPLICIT_ID = re.compile(r"\s\{#[\w-]+\}$")


def outline(language: str, source: bytes) -> Outline:
    lines = source.split(b"\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    headings, sound_lines = _markdown(lines) if language == "markdown" else (list(_rst(lines)), len(lines))
    symbols = []
    next_start: dict[int, int] = {}  # by level
    for first, line, level, title in reversed(headings):
        start = offsets[first]
        end = min((at for other, at in next_start.items() if other <= level), default=len(source))
        next_start[level] = start
        if name := _name(title):
            symbols.append(Symbol(name, "section", line + 1, start, start + len(source[start:end].rstrip())))
    coverage = 1.0 if sound_lines == len(lines) else min(0.99, round(offsets[sound_lines] / len(source), 3))
    return Outline("text", tuple(reversed(symbols)), coverage=coverage)


def _name(title: str) -> str:
    """A title as one would quote it: without its badges, and with only the text of its links."""
    text = title.replace("&nbsp;", " ")
    for link, kept in ((r"!\[[^\[\]]*\]", ""), (r"\[([^\[\]]*)\]", r"\1")):
        text = re.sub(link + r"(?:\([^()]*\)|\[[^\[\]]*\])", kept, text)
    return " ".join(text.split())[:_MAX_NAME]


def _markdown(lines: list[bytes]) -> tuple[list[_Heading], int]:
    """The headings, and the number of lines before a fence that is never closed."""
    skipped = _frontmatter_lines(lines)
    found = markdown.blocks("\n" * skipped + b"\n".join(lines[skipped:]).decode("utf-8", "replace"))
    headings = [
        (one.start, one.start, one.level, _EXPLICIT_ID.sub("", one.title[:_MAX_TITLE]))
        for one in found.headings
    ]
    unclosed = (code.start for code in found.code if code.is_unclosed and code.end >= len(lines) - 1)
    return headings, next(unclosed, len(lines))


def _frontmatter_lines(lines: list[bytes]) -> int:
    mark = lines[0].rstrip()
    if mark not in (b"---", b"+++"):
        return 0
    return next((n + 1 for n in range(1, len(lines)) if lines[n].rstrip() in (mark, b"...")), 0)


def _rst(lines: list[bytes]) -> Iterator[_Heading]:
    styles: list[tuple[int, bool]] = []  # a style's level is its place in order of appearance
    used = -1  # the last underline
    for number in range(1, len(lines)):
        rule, title = lines[number].rstrip(), lines[number - 1].rstrip()
        if not _is_rule(rule) or not title or _is_rule(title):
            continue
        above = lines[number - 2].rstrip() if number - 2 > used else b""
        overlined = above == rule
        long_enough = len(rule) >= min(4, len(title.decode("utf-8", "replace")))
        if long_enough and (overlined or not (above or title[:1].isspace())):
            if (rule[0], overlined) not in styles:
                styles.append((rule[0], overlined))
            used = number
            level = styles.index((rule[0], overlined))
            yield number - 1 - overlined, number - 1, level, title[:_MAX_TITLE].decode("utf-8", "replace")


def _is_rule(line: bytes) -> bool:
    return len(line) > 1 and line[:1] in b"=-~^\"'`#*+:._" and not line.strip(line[:1])
