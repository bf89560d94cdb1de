"""The provider that needs no grammar: patterns find the definitions, and indentation says where they end."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from memorix.codegraph.outline import Outline
from memorix.codegraph.providers import imports, lite_rules
from memorix.codegraph.providers.lite_rules import CONTROL, KEYWORDS, WORD
from memorix.codegraph.providers.nesting import Definition, Use, nest

CONFIDENCE = 0.6
_FLAGS = re.ASCII | re.MULTILINE
_LONGEST_LINE = 2000  # a longer one is generated: minified code or data


def outline(language: str, source: bytes) -> Outline:
    text = source.decode("latin-1")
    commentless, code, sound = _blank(language, text)
    lines = code.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    last_lines = _last_lines(lines)
    definitions: list[Definition] = []
    uses = list(_imports(language, commentless, code))
    names = set()
    for number, kind, match in _definitions(language, code, lines, offsets):
        first, last = number, last_lines[number]
        while first and re.match(
            r"\s*+(?:@(?!end|interface|implementation)\w|#\[|\[[A-Z].*\]$|template ?<)", lines[first - 1]
        ):
            if definitions and definitions[-1][4] >= first:
                break
            first -= 1
        start = offsets[first] + _indent(lines[first])
        end = offsets[last] + len(lines[last].rstrip(" \t"))
        if kind == "local":
            definitions.append((start, end, kind, "", number + 1, None))
            continue
        name = re.sub(r"<.*>|\.prototype\b", "", match["name"])
        name = name if language in ("shell", "lisp", "clojure") else re.sub("::?", ".", name)
        if owner := match.groupdict().get("owner"):
            name = f"{owner}.{name}"
        line = bisect_right(offsets, match.start("name"))
        definitions.append((start, end, kind, _unicode(name), line, None))
        if kind == "constant" and last > number:
            definitions.append((offsets[number + 1], end, "local", "", line, None))
        names.add(match.end("name"))
        if kind in ("class", "scope"):
            uses += ((start, "inherits", base) for base in _bases(language, kind, code, match))
    for call in re.finditer(rf"(?<![\w$\x80-\xff])({WORD})!?\(|@({WORD})", code, _FLAGS):
        word = call[1] or call[2]
        if word not in KEYWORDS and call.start() + len(word) not in names and (call[1] or language != "ruby"):
            uses.append((call.start(), "calls", _unicode(word)))
    nested = nest(definitions, uses)
    sound = min(sound, _unclosed(code))
    coverage = 1.0 if sound == len(code) else min(0.99, round(sound / len(code), 3))
    return Outline("lite", nested.symbols, nested.relations, coverage, CONFIDENCE)


def _unicode(latin: str) -> str:
    return latin if latin.isascii() else latin.encode("latin-1").decode("utf-8", "replace")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


@cache
def _unread(language: str) -> re.Pattern[str]:
    rules = [rule for rule in lite_rules.UNREAD if rule.serves(language)]
    comments, strings = (
        "|".join(r.pattern for r in rules if r.kind == kind) for kind in ("comment", "string")
    )
    return re.compile(f"(?P<comment>{comments})|{strings}", re.ASCII)


def _blank(language: str, text: str) -> tuple[str, str, int]:
    """The text without comments, the same without what is in strings, and where either is left open."""
    commentless: list[str] = []
    code: list[str] = []
    at, sound = 0, len(text)
    for match in _unread(language).finditer(text):
        before, found = text[at : match.start()], match[0]
        blank = "\n".join(" " * len(line) for line in found.split("\n"))
        if match["comment"] is None:
            # The closing quote stays, so that a definition that ends in a string covers it.
            inside = blank[1:-1] if "\n" not in found else blank[1:-1].rpartition("\n")[0] + "\n"
            blank = ('"' + inside).ljust(len(found) - 1, "\0" if "\n" in found else " ") + '"' * (
                len(found) > 1
            )
        commentless += (before, found if match["comment"] is None else blank)
        code += (before, blank)
        if match["unclosed"] is not None or match.groupdict().get("open") is not None:
            sound = match.start()
        at = match.end()
    return "".join(commentless) + text[at:], "".join(code) + text[at:], sound


def _unclosed(code: str) -> int:
    """Where the first bracket opens that is never closed."""
    opened = []
    for bracket in re.finditer(r"([({\[])|[)}\]]", code):
        if bracket[1]:
            opened.append(bracket.start())
        elif opened:
            opened.pop()
    return opened[0] if opened else len(code)


def _last_lines(lines: list[str]) -> list[int]:
    """For each line, the last line of the block that it opens: what is indented, and what closes it."""
    last_lines = list(range(len(lines)))
    blocks: list[tuple[int, int]] = []  # indentation and first line
    previous = 0
    continues = re.compile(r"[)\]}{>=|]|(?:end|where|rescue|ensure)\b(?! ?=)")
    for number, line in enumerate(lines):
        text = line.strip(" \t")
        if not text or re.match(r"#(?:if|else|elif|endif)|(?:public|private|protected):$", text):
            continue
        if not text.startswith("\0"):  # which marks the last line of a long string
            indent = _indent(line)
            joins = continues.match(text) is not None
            while blocks and blocks[-1][0] >= indent + joins:
                last_lines[blocks.pop()[1]] = previous
            if not joins:
                blocks.append((indent, number))
        previous = number
    for _, first in blocks:
        last_lines[first] = previous
    return last_lines


@cache
def _rules(language: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(r.kind, re.compile(r.pattern, re.ASCII)) for r in lite_rules.DEFINITIONS if r.serves(language)]


def _definitions(
    language: str, code: str, lines: list[str], offsets: list[int]
) -> Iterator[tuple[int, str, re.Match[str]]]:
    modifiers = re.compile(rf"[ \t]*+{lite_rules.MODIFIERS}", re.ASCII)
    closure = re.compile(
        r"(?:=>|\b(?:function|func) ?\([^\n]{0,200}) *+\{ *+$"
        r"|\bfunction ?\([^()\n]*+\) *+$| do(?: \|.{0,80}\|)?$"
    )
    depth = 0  # of round brackets: `timeout=30` inside them is an argument
    for number, line in enumerate(lines):
        if not line or len(line) > _LONGEST_LINE or line.isspace():
            continue
        lead = modifiers.match(code, offsets[number])
        assert lead is not None
        depth = depth if line[0] in " \t\0" and language != "go" else 0
        for kind, pattern in _rules(language):
            match = pattern.match(code, lead.end())
            if match and match["name"] not in CONTROL and not (kind == "constant" and depth > 0):
                yield number, kind, match
                break
        else:
            if language != "elixir" and (match := closure.search(line)):
                yield number, "local", match
        depth += line.count("(") - line.count(")")


def _bases(language: str, kind: str, code: str, match: re.Match[str]) -> list[str]:
    header = code[match.end("name") : match.end("name") + 300].partition("{")[0].partition("\n")[0]
    if language == "rust" and kind == "scope":
        header = "extends " + match[0][4:].rpartition(" for ")[0]
    elif language in ("python", "cython"):
        header = re.sub(r"\b\w++ ?=.*|\).*", "", header).replace("(", " extends ", 1)
    count = 1
    while count:
        header, count = re.subn(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]", "", header)
    listed = re.match(r" *(?:extends|implements|with|is|[:<])(.*)", header.partition(" where ")[0])
    parts = re.split(r"[,+]|\b(?:implements|with)\b", listed[1]) if listed else []
    return [_unicode(word) for part in parts for word in re.findall(WORD, part, re.ASCII)[-1:]]


def _imports(language: str, text: str, code: str) -> Iterator[Use]:
    for rule in lite_rules.IMPORTS:
        for match in re.finditer(rule.pattern, text, _FLAGS) if rule.serves(language) else ():
            if code[match.start() : match.start("module")].strip() == "" and language != "go":
                continue  # it is inside a string
            module = _unicode(match["module"])
            targets = [module]
            if rule.kind == "path":
                targets = imports.expand(module)
            elif rule.kind == "sibling" and not module.startswith("."):
                targets = [f"./{module}"]
            elif rule.kind == "members":
                members = re.findall(rf"(?:^|[,(])\s*+(?:type )?({WORD})", match["members"], re.ASCII)
                targets = [f"{module}::{_unicode(member)}" for member in members] or targets
            yield from ((match.start("module"), "imports", target) for target in targets)
