"""Reads Markdown, as CommonMark with GitHub's tables. markdown-it-py is imported when a text first needs it.

Lines are counted from 0, and end at `\\n` alone.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

WIKI_LINK = re.compile(r"\[\[(?P<page>[^\[\]|\n]+?)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\](?!\()")

_SIGNS_OF_CODE = ("```", "~~~", "    ", "\t")
_MAY_HOLD_SPANS = re.compile(r"`|\]\(|\[\[|<!--")
_PASTED_HEADING = re.compile(r"(?m)^( {0,3}#{1,6})\xa0")  # a web page's spaces are often no-break ones
_DEEPEST = 100  # the parser gives up on the rest of a text at this depth, and a list takes two levels


class Heading(NamedTuple):
    start: int
    end: int  # the line after it, or after its underline
    level: int
    title: str  # Markdown


class Text(NamedTuple):
    """A paragraph, title, table cell or comment, without the marks of the lists and quotes around it."""

    start: int
    content: str


class Code(NamedTuple):
    """A fenced or an indented block."""

    start: int
    end: int
    language: str
    lines: list[tuple[int, str]]  # numbered, without the fences
    is_unclosed: bool


class Definition(NamedTuple):
    """A line `[label]: target`."""

    start: int
    target: str


class Blocks(NamedTuple):
    headings: list[Heading]  # of the document itself, and not of a quote or a list item
    texts: list[Text]
    code: list[Code]
    definitions: list[Definition]


class Span(NamedTuple):
    kind: Literal["code", "link", "wiki", "comment"]  # an image counts as a link
    line: int  # within its text, on which it ends
    start: int
    end: int
    value: str  # the code, or the link's target


def parser(html: bool = True) -> MarkdownIt:
    """A new one, for a caller that walks the whole tree."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])


def blocks(text: str) -> Blocks:
    """By the block rules alone. Markdown between HTML tags is read, whether or not blank lines set it off."""
    text = _PASTED_HEADING.sub(r"\1 ", text.replace("\r", " "))
    lines = text.split("\n")
    found = Blocks([], [], [], [])
    tokens = _block_parser().parse(text, {"last_comment_end": text.rfind("-->")})
    for at, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type in ("inline", "html_block"):
            found.texts.append(Text(start, token.content))
        elif token.type in ("fence", "code_block"):
            found.code.append(_code(token, start, end))
        elif token.type == "definition":
            found.definitions.append(Definition(start, token.meta["url"]))
        elif token.type == "heading_open" and _is_own_heading(token, lines[start]):
            found.headings.append(Heading(start, end, int(token.tag[1]), tokens[at + 1].content))
    return found


def prose(text: str, first: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that are in no code block, numbered from `first`."""
    code = blocks(text).code if any(sign in text for sign in _SIGNS_OF_CODE) else ()
    inside = {at for block in code for at in range(block.start, block.end)}
    return ((first + at, line) for at, line in enumerate(text.split("\n")) if at not in inside)


def spans(content: str) -> list[Span]:
    """The code spans, links and comments in a `Text`. Those in a link's label come before the link."""
    if not _MAY_HOLD_SPANS.search(content):
        return []
    found: list[Span] = []
    env = {"content": content, "spans": found, "last_comment_end": content.rfind("-->")}
    inline = _inline_parser()
    inline.inline.parse(content, inline, env, [])
    placed, line, at = [], 0, 0
    for span in found:
        line, at = line + content.count("\n", at, span.end), span.end
        placed.append(span._replace(line=line))
    return placed


def _is_own_heading(token: Token, line: str) -> bool:
    if token.markup.startswith("#"):
        return line[:4].lstrip().startswith("#")
    return token.level == 0 and not line.lstrip().startswith("<")  # under HTML, dashes are a rule


def _code(token: Token, start: int, end: int) -> Code:
    is_fenced = token.type == "fence"
    own = token.content.removesuffix("\n").split("\n") if token.content else []
    language = re.split(r"[^\w-]", token.info.strip(), maxsplit=1)[0].lower()
    is_unclosed = is_fenced and len(own) > end - start - 2
    return Code(start, end, language, list(enumerate(own, start + is_fenced)), is_unclosed)


def _plain_parser() -> MarkdownIt:
    """It gives links' targets as they are written, but for their escapes."""
    plain = parser()
    plain.normalizeLink = lambda url: url  # type: ignore[method-assign]
    plain.validateLink = lambda url: True  # type: ignore[method-assign]
    return plain


@cache
def _block_parser() -> MarkdownIt:
    from markdown_it.rules_block import html_block, reference

    def comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        at = state.bMarks[start] + state.tShift[start]
        return _opens_comment(state, at) and html_block(state, start, end, silent)

    def definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        is_footnote = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
        return not is_footnote and reference(state, start, end, silent)

    block = _plain_parser()
    block.options.update(maxNesting=_DEEPEST, inline_definitions=True)
    block.core.ruler.enableOnly(["block"])
    block.block.ruler.at("html_block", comment, {"alt": ["paragraph", "reference", "blockquote"]})
    block.block.ruler.at("reference", definition)
    return block


@cache
def _inline_parser() -> MarkdownIt:
    """Its tokens don't say where they stand, so each rule that matters notes that as it matches."""
    from markdown_it.rules_inline import backtick, image, link

    inline = _plain_parser()
    rules = inline.inline.ruler
    rules.enableOnly(["text", "escape", "backticks", "link", "image", "html_inline"])
    inline.inline.ruler2.enableOnly([])
    rules.before("link", "wiki", _noting("wiki", _wiki_link))
    rules.at("backticks", _noting("code", backtick))
    rules.at("link", _noting("link", link))
    rules.at("image", _noting("link", image))
    rules.at("html_inline", _noting("comment", _inline_comment))
    return inline


def _noting(
    kind: Literal["code", "link", "wiki", "comment"], rule: Callable[[StateInline, bool], bool]
) -> Callable[[StateInline, bool], bool]:
    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        # An image's label is parsed as a text of its own, and a lone backtick makes no token.
        made = next((token for token in state.tokens[count:] if token.type != "text"), None)
        if made and state.src is state.env["content"]:
            value = made.attrs.get("href", made.attrs.get("src", made.content))
            state.env["spans"].append(Span(kind, 0, start, state.pos, str(value)))
        return True

    return noted


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if not (found := WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wiki", "", 0).content = found["page"].strip()
    state.pos = found.end()
    return True


def _inline_comment(state: StateInline, silent: bool) -> bool:
    if not _opens_comment(state, state.pos) or (end := state.src.find("-->", state.pos, state.posMax)) < 0:
        return False
    if not silent:
        state.push("comment", "", 0)
    state.pos = end + len("-->")
    return True


def _opens_comment(state: StateBlock | StateInline, at: int) -> bool:
    """One that is never closed hides nothing."""
    return state.src.startswith("<!--", at) and at < state.env["last_comment_end"]
