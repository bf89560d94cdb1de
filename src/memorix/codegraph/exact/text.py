"""A file's text by offset: its lines, its symbols, and where its strings and comments are."""

import re
from bisect import bisect_right
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Symbol
from memorix.codegraph.providers import LANGUAGES, language_of, lite

SCRIPTS = "javascript typescript tsx component"
# What Lite's rules leave out, since it can't hide a definition. A quote inside it would hide a use.
_LITERALS = (
    (r"/(?<![^\s(=,:!&|?\[]/)(?![/*>= ])(?:\[(?:[^\]\\\n]|\\.)*+\]|[^/\\\n\[]|\\.)++/", f"{SCRIPTS} ruby"),
    (r"`(?s:\$\{(?:[^{}`]|`[^`]*+`|\{[^{}]*+\})*+\}|[^`\\]|\\.)*+`", SCRIPTS),
    (r"`[^`]*+`", "go"),
    (r"%[wWq](?:\[[^\]]*+\]|\([^)]*+\)|\{[^}]*+\})", "ruby"),
    (r'r(?P<hashes>#++)"(?s:.*?)"(?P=hashes)', "rust"),
    (r'"(?!"")(?:[#$]\{[^{}\n]*+\}|[^"\\\n]|\\(?s:.))*+"', "ruby kotlin groovy shell elixir dart"),
    (r"<<[<~-]?['\"]?(?P<tag>[A-Z_]{2,}+)\b(?s:.*?)\n[ \t]*+(?P=tag)\b", "ruby php shell perl"),
)
_CODE_IN_STRING = re.compile(rb"(?:[$#]\{|\\\()[^{}]*(?:\{[^{}]*\}[^{}]*)*\Z")
_CODE_IN_FORMAT = re.compile(rb"(?<!\{)\{[^{}]*\Z")
_IS_FORMAT = re.compile(rb"(?:\b(?:[fF][rR]?|[rR][fF])|\$@?)\Z")
_NO_DEFINITION = re.compile(
    rb"\s*+(?:(?:import|from|return|use|if|raise|throw|await)\b|[#*]|//|(?!func ).*[=(\"'])"
)
_KEYWORD = re.compile(
    rb"\b(?:def|class|fn|func?|function|struct|type|enum|trait|interface|module|const|let|var)\b"
)
_BODY_FOLLOWS = re.compile(rb" = (?:async|function|\()|(?:<.*>)?\(.*\).*\{\s*$")


def may_define(content: bytes, word: bytes) -> bool:
    """At a glance, in any language: the word starts a line, follows a keyword or a type, or opens a block."""
    for found in islice(re.finditer(re.escape(word) + rb"(?!\w)(?=(.{0,300}))", content), 50):
        before = content[max(0, found.start() - 200) : found.start()].rpartition(b"\n")[2]
        if re.match(rb"\w", before[-1:]) or _NO_DEFINITION.match(before):
            continue
        is_typed = before[:1].isalpha() and found[1].startswith(b"(")
        if not before or is_typed or _KEYWORD.search(before) or _BODY_FOLLOWS.match(found[1]):
            return True
    return False


class Span(NamedTuple):
    start: int
    end: int
    is_string: bool  # or else a comment


class Text:
    def __init__(self, checkout: Checkout, path: str, source: bytes) -> None:
        self._checkout = checkout
        self.path = path
        self.source = source
        self.language = language_of(path) or "text"
        self.is_code = LANGUAGES[self.language].role == "code" or self.language == "sql"

    def line_at(self, offset: int) -> int:
        return self.source.count(b"\n", 0, offset) + 1

    def line_around(self, offset: int) -> tuple[int, int]:
        end = self.source.find(b"\n", offset)
        return self.source.rfind(b"\n", 0, offset) + 1, end if end >= 0 else len(self.source)

    def symbol_at(self, offset: int) -> Symbol | None:
        """The innermost one."""
        symbols = self._checkout.symbols(self.path) if self.path in self._checkout.searched else []
        before = symbols[: bisect_right(symbols, offset, key=lambda symbol: symbol.start)]
        return next((symbol for symbol in reversed(before) if offset < symbol.end), None)

    @cached_property
    def lowered(self) -> bytes:
        return self.source.lower()

    @cached_property
    def spans(self) -> list[Span]:
        found = _lexicon(self.language).finditer(self.source) if self.is_code else ()
        return [Span(*match.span(), match["comment"] is None) for match in found]

    def span_at(self, offset: int) -> int | None:
        """Its place among `spans`."""
        at = bisect_right(self.spans, offset, key=lambda span: span.start) - 1
        return at if at >= 0 and offset < self.spans[at].end else None

    def runs_at(self, offset: int) -> bool:
        """Whether this is code, which it may also be between the braces of a string."""
        if (at := self.span_at(offset)) is None:
            return self.is_code
        start, _, is_string = self.spans[at]
        is_format = _IS_FORMAT.search(self.source, max(0, start - 3), start)
        inside = _CODE_IN_FORMAT if is_format else _CODE_IN_STRING
        if self.language in ("shell", "php", "perl", "kotlin") and self.source[offset - 1] == ord("$"):
            return is_string
        is_plain = self.language in ("python", "notebook") and not is_format
        return (
            is_string and not is_plain and bool(inside.search(self.source, max(start, offset - 200), offset))
        )


def text_of(checkout: Checkout, path: str) -> Text | None:
    kept = checkout.memo.setdefault("texts", {})
    if path not in kept:
        if len(kept) > 256:
            kept.clear()
        source = checkout.source(path)
        kept[path] = None if source is None else Text(checkout, path, source)
    text: Text | None = kept[path]
    return text


@cache
def _lexicon(language: str) -> re.Pattern[bytes]:
    # A component's markup uses its script's names, so here it is code.
    like = {"notebook": "python", "component": "typescript", "sql": "lua"}.get(language, language)
    rules = [rule for rule in lite.UNREAD if rule.serves(like)]
    comments = [rule.pattern for rule in rules if rule.kind == "comment"]
    comments += {"hcl": [r"(?:#|//)[^\n]*+"], "php": [r"#(?!\[)[^\n]*+"]}.get(language, [])
    strings = [pattern for pattern, languages in _LITERALS if like in languages.split()]
    strings += [rule.pattern for rule in rules if rule.kind == "string"]
    either = "|".join([f"(?P<comment>{'|'.join(comments)})", *strings])
    # The look-ahead passes over most bytes with one test.
    return re.compile(rf"(?=[\"'`/#<=%;({{r-])(?:{either})".encode())
