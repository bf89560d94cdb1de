"""One version of a file, and the shape of each symbol in it."""

import hashlib
import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache

from memorix.codegraph import providers
from memorix.codegraph.anchors.dialects import reader_name
from memorix.codegraph.anchors.syntax import Reader
from memorix.codegraph.anchors.tokens import END, Token, code_tokens, comment_mark, plain_tokens
from memorix.codegraph.outline import Symbol
from memorix.codegraph.providers.lite import outline as lite_outline

# Raise it whenever some symbol's tokens change, or where it starts or ends. Every stored anchor must then
# be hashed again from its old text, so for one language, change its dialect's revision instead.
SCHEME = "3.5"
_WORD = re.compile(rb"[A-Za-z_]\w*")
_CONFLICT = re.compile(rb"(?ms)^<{7} .*?(?:^>{7} |\Z)")
_SIDES = re.compile(rb"(?ms)^<{7} [^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7} [^\n]*\n?")
# What a kept text needs around it to parse: a method its class, a key its object.
_FRAMES = (
    "%s",
    "class Frame {\n%s\n}",
    "<?php\n%s",
    "<?php\nclass Frame {\n%s\n}",
    "{\n%s\n}",
    "const %s;",
    "var (\n%s\n)",
    "type (\n%s\n)",
    "const frame = {\n%s\n}",
    "interface Frame {\n%s\n}",
    "type Frame interface {\n%s\n}",
    "enum Frame {\n%s\n}",
)


class Version:
    def __init__(self, path: str, source: bytes, lite: bool = False, revised: bool = True) -> None:
        """`lite` reads code without its grammar, to compare it with a version that the grammar fails on.

        Without `revised`, it is read as before its dialect's revision, to compare it with a shape from then.
        """
        self.path, self.source, self._revised = path, source, revised
        self.language = providers.language_of(path)
        self._parsed = None if lite else providers.parse(path, source, revised)
        if lite and self.language:
            self.outline = lite_outline(self.language, source)
        else:
            self.outline = self._parsed.outline if self._parsed else providers.outline(path, source)
        if self._parsed and self.outline.coverage < 1 and not self.is_torn:
            # Macros, or syntax that is too new, can cost a parser most of a sound file.
            indexed = providers.outline(path, source)
            if indexed.provider == "lite":
                self._parsed, self.outline = None, indexed
        self.is_lite = self.outline.provider == "lite"
        reader = "markdown" if self.language == "markdown" else "plain"
        self.scheme = f"{SCHEME} {reader_name(self._parsed.grammar) if self._parsed else reader}"
        self.places: dict[str, list[int]] = {}
        for place, symbol in enumerate(self.outline.symbols):
            self.places.setdefault(symbol.name, []).append(place)
        self._shapes: dict[tuple[str, bool], str] = {}

    @cached_property
    def unrevised(self) -> "Version":
        return Version(self.path, self.source, revised=False)

    def symbols(self, name: str) -> list[Symbol]:
        """Overloads, or a property's getter and setter, are one anchor."""
        return [self.outline.symbols[place] for place in self.places.get(name, ())]

    def size(self, name: str) -> int:
        return sum(symbol.end - symbol.start for symbol in self.symbols(name))

    def text(self, name: str) -> str:
        return text_of(self.source, self.symbols(name))

    def tokens(self, name: str, shallow: bool = False) -> list[Token]:
        """`shallow` leaves out the functions inside it."""
        tokens: list[Token] = []
        for place in self.places.get(name, ()):
            symbol = self.outline.symbols[place]
            inner = self._functions_in(place) if shallow else []
            if parsed := self._parsed:
                without = {node.id for at in inner for node in (parsed.nodes[at], *parsed.attributes[at])}
                nodes = (*parsed.attributes[place], parsed.nodes[place])
                tokens += Reader(self.source, parsed.grammar, self._revised).tokens(
                    nodes, parsed.names[place], without
                )
            else:
                tokens += plain_tokens(self.source, symbol.start, symbol.end, self.language, name)
            tokens.append(Token(END, 0, 0))
        return tokens

    def shape(self, name: str, shallow: bool = False) -> str:
        if (name, shallow) not in self._shapes:
            self._shapes[name, shallow] = shape_of(token.text for token in self.tokens(name, shallow))
        return self._shapes[name, shallow]

    def has_more_than(self, name: str, text: str) -> bool:
        """Whether the symbol uses an identifier more often than `text` does, which proves another shape."""
        if not self._parsed or self.has_errors:
            return False
        at = self._parsed.tree.root_node.descendant_for_byte_range
        own = [word for one in self.symbols(name) for word in _WORD.finditer(self.source, one.start, one.end)]
        extra = Counter([word[0] for word in own]) - Counter(_WORD.findall(text.encode()))
        for word in own:
            if word[0] in extra and not ((node := at(*word.span())) and node.type.endswith("identifier")):
                del extra[word[0]]
        return bool(extra)

    def _functions_in(self, place: int) -> list[int]:
        symbols, inner = self.outline.symbols, []
        for at in range(place + 1, len(symbols)):
            if symbols[at].start >= symbols[place].end:
                break
            if symbols[at].kind in ("function", "method"):
                inner.append(at)
        return inner

    @property
    def has_errors(self) -> bool:
        if self._conflicts:
            return True
        return self.outline.coverage < 1 or ((self.is_lite or self.language == "notebook") and self.is_torn)

    @cached_property
    def _conflicts(self) -> list[tuple[int, int]]:
        return [match.span() for match in _CONFLICT.finditer(self.source)] if b"<" * 7 in self.source else []

    @cached_property
    def is_torn(self) -> bool:
        """Cut off or in the middle of a merge, as opposed to written in a syntax that the grammar lacks."""
        if self._conflicts:
            return True
        if self.language in ("hcl", "sql"):
            return self.outline.coverage < 1
        if self.language == "notebook" and self.source.lstrip().startswith(b"{"):
            return True  # its JSON could not be read
        if self.language is None or (not self._parsed and not comment_mark(self.language)):
            return False
        if self._parsed and not self._parsed.tree.root_node.has_error:
            return False
        texts = [token.text for token in code_tokens(self.source, 0, len(self.source), self.language)]
        return any(texts.count(opening) != texts.count(closing) for opening, closing in ("()", "[]", "{}"))

    def may_hide(self, name: str) -> bool:
        """Whether a symbol that the outline lacks could be in a part that was not understood."""
        if not self.has_errors and not self.outline.failure:
            return False
        own = re.escape(name.rpartition(".")[2].encode("utf-8", "replace"))
        for match in re.finditer(rb"(?<!\w)%s(?!\w)" % own, self.source):
            if not self._parsed:
                return True
            node = self._parsed.tree.root_node.descendant_for_byte_range(*match.span())
            if node and "comment" not in node.type and node.parent and node.parent.has_error:
                return True
            while node and not node.is_error:
                node = node.parent
            if node:
                return True
        return False

    def has_errors_at(self, name: str) -> bool:
        """In the symbol, around it, or just after it, where the parser puts the rest of a broken one."""
        if any(start < s.end and s.start < end for start, end in self._conflicts for s in self.symbols(name)):
            return True
        if not self._parsed or not self.has_errors:
            return self.has_errors
        for place in self.places.get(name, ()):
            node = self._parsed.nodes[place]
            if node.has_error or self.source.endswith(b":", 0, node.end_byte):  # a body is yet to come
                return True
            after = next((s.start for s in self.outline.symbols[place:] if s.start >= node.end_byte), None)
            around = node
            while around.parent:
                sibling = around.next_sibling
                while sibling and (after is None or sibling.start_byte < after):
                    if sibling.is_error or sibling.is_missing:
                        return True
                    sibling = sibling.next_sibling
                around = around.parent
                if around.is_error:
                    return True
        return False


def text_of(source: bytes, symbols: Iterable[Symbol]) -> str:
    """With the first line's indentation, so that it can be parsed again."""
    pieces = []
    for symbol in symbols:
        margin = source[source.rfind(b"\n", 0, symbol.start) + 1 : symbol.start]
        pieces.append((b"" if margin.strip() else margin) + source[symbol.start : symbol.end].rstrip())
    return b"\n".join(pieces).decode("utf-8", "replace")


def sides_of_conflict(source: bytes) -> list[bytes]:
    """A file in a merge conflict as each side has it. Empty for any other file."""
    if b"<" * 7 not in source or not _SIDES.search(source):
        return []
    return [_SIDES.sub(side, source) for side in (rb"\1", rb"\2")]


def shape_of(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0\0".join(texts).encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


# A syntax tree takes some 25 times the memory of its source, so few large ones are kept.
_small_version, _large_version = lru_cache(maxsize=32)(Version), lru_cache(maxsize=4)(Version)


def version_of(path: str, source: bytes, lite: bool = False) -> Version:
    return (_small_version if len(source) < 100_000 else _large_version)(path, source, lite)


def framed(path: str, name: str, text: str, lite: bool) -> tuple[Version, str] | None:
    """A symbol's kept text as a file of its own, and the symbol's name there."""
    own = name.rpartition(".")[2]
    # Python can't be moved to the margin without changing the strings that span lines.
    indented = providers.language_of(path) in ("python", "notebook") and text[:1].isspace()
    for frame in ("class Frame:\n%s",) if indented else _FRAMES:
        body = text if indented or providers.language_of(path) != "yaml" else textwrap.dedent(text)
        version = Version(path, (frame % body + "\n").encode(), lite)
        names = [other for other in version.places if other == name or other.rpartition(".")[2] == own]
        if names and not version.has_errors:
            return version, names[0]
    return None
