"""What every provider says about a file: its symbols, their relations, and how far to trust them."""

import re
from collections.abc import Iterable
from itertools import accumulate, repeat
from typing import Literal, NamedTuple

SymbolKind = Literal["function", "method", "class", "constant", "key", "section"]
RelationKind = Literal["imports", "calls", "inherits"]

_WIDE_SPACE = re.compile(rb"\xc2\xa0|\xe2\x80[\x80-\x8b\xaf]|\xe2\x81[\x9f\xa0]|\xe3\x80\x80|\xef\xbb\xbf")


class Symbol(NamedTuple):
    """A definition. Interfaces, structs, enums, traits and type aliases are of the kind `class`."""

    name: str  # `Class.method`, without its module or package; `a.b` for a config key; a heading's text
    kind: SymbolKind
    line: int  # of its name, from 1
    start: int  # its bytes in the source, decorators and attributes included
    end: int
    last_line: int = 0  # known to a `Checkout`, and left to it by the providers


def with_plain_spaces(source: bytes) -> bytes:
    """Code that was pasted from a page has no-break and other wide spaces. Every byte keeps its offset."""
    return source if source.isascii() else _WIDE_SPACE.sub(lambda space: b" " * len(space[0]), source)


def with_last_lines(found: Iterable[Symbol], source: bytes) -> list[Symbol]:
    symbols = [*found]
    ends = sorted({max(0, symbol.end - 1) for symbol in symbols})
    breaks = map(source.count, repeat(b"\n"), [0, *ends], ends)
    lines = dict(zip(ends, accumulate(breaks), strict=True))
    return [tuple.__new__(Symbol, (*one[:5], lines[max(0, one.end - 1)] + 1)) for one in symbols]


class Relation(NamedTuple):
    """A use of a name, as written: nothing is resolved yet.

    For `imports` the target is the module, followed by `::` and the name where one is imported:
    `..models::Model`, `./pool::acquire`, `net/http`. For the others it is the last name: `acquire`.
    """

    kind: RelationKind
    target: str
    source: int  # the index of the innermost symbol that holds it, or -1


class Outline(NamedTuple):
    provider: str
    symbols: tuple[Symbol, ...] = ()  # by start, a parent before its children; a name may repeat
    relations: tuple[Relation, ...] = ()  # no repeats
    coverage: float = 1.0  # the share of the file that parsed without error
    confidence: float = 1.0
    failure: str | None = None  # why the preferred provider did not serve
    unloaded_grammar: str | None = None  # its language, if the failure is that the grammar did not load
