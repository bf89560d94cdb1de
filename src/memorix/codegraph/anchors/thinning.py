"""Parses a large file quickly, without the definitions that the index or an earlier parse has seen.

A definition is left out only between two others of its owner, and if the lines around it are the same too.
What is left then parses as it would have. Where it doesn't, the whole file is parsed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from zlib import crc32

from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.shapes import Version, text_of, version_of
from memorix.codegraph.outline import Symbol
from memorix.codegraph.providers import language_of

_LARGE = 4000  # bytes


class Thin:
    """One version of a file, of which no more is parsed than is asked for."""

    def __init__(
        self,
        path: str,
        source: bytes,
        symbols: Sequence[Symbol],
        is_sound: bool,
        parsed: Version | None = None,
    ) -> None:
        self.path, self.source, self.is_sound = path, source, is_sound
        self.symbols = symbols  # at their places in `source`; one that was not parsed may have no `line`
        self.parsed = parsed  # its lines keep their numbers

    @cached_property
    def named(self) -> dict[str, list[Symbol]]:
        named: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            named.setdefault(symbol.name, []).append(symbol)
        return named

    def text(self, name: str) -> str:
        return text_of(self.source, self.named.get(name, ()))

    def holding(self, name: str, shallow: bool = False) -> Version:
        """A version in which the symbol has its true shape."""
        if self.parsed and self.parsed.text(name) == self.text(name):
            return self.parsed

        def is_kept(other: Symbol) -> bool:
            if other.name.startswith(f"{name}."):
                return not (shallow and other.kind in ("function", "method"))
            return f"{name}.".startswith(f"{other.name}.")

        part = self.edited(self.source, is_kept).parsed
        return part if part and name in part.places else version_of(self.path, self.source)

    def is_unlike(self, other: "Thin", name: str, shallow: bool) -> bool:
        """Whether a symbol of both has another shape there. As a rule its names tell, which is quicker."""
        if self.text(name) == other.text(name):
            return False
        if not shallow and self.holding(name).has_more_than(name, other.text(name)):
            return True
        ours, theirs = self.holding(name, shallow), other.holding(name, shallow)
        if not shallow and theirs.has_more_than(name, self.text(name)):
            return True
        return ours.shape(name, shallow) != theirs.shape(name, shallow)

    def edited(self, source: bytes, is_kept: Callable[[Symbol], bool] = lambda _: False) -> "Thin":
        """Another version of the file. Only what differs from this one is parsed."""
        spare = _spare(self, source, is_kept) if self.is_sound and len(source) > _LARGE else []
        return (_without(self.path, source, spare) if spare else None) or _whole(self.path, source)


def thin_today(reader: CheckoutReader, path: str) -> Thin:
    """As the index has it."""
    corpus, source = reader.checkout.corpus, reader.source(path) or b""
    note = corpus.notes[corpus.number_of_path[path]] if path in corpus.number_of_path else None
    is_known = note and (note.provider, note.coverage, note.checksum) == ("tree-sitter", 1, crc32(source))
    if not is_known or language_of(path) == "notebook" or b"<" * 7 in source:
        return _whole(path, source)
    return Thin(path, source, reader.checkout.symbols(path), is_sound=True)


def thinned(reader: CheckoutReader, path: str, source: bytes) -> Thin:
    """History is read in order, so a version is most like the one that was asked for before it."""
    last: dict[str, Thin] = reader.once("thinned", dict)
    if len(source) <= _LARGE:
        return _whole(path, source)
    thin = (last.get(path) or thin_today(reader, path)).edited(source)
    last[path] = Thin(path, source, thin.symbols, thin.is_sound)  # without its tree
    return thin


def _whole(path: str, source: bytes) -> Thin:
    version = version_of(path, source)
    return Thin(path, source, version.outline.symbols, _is_sound(version), version)


def _is_sound(version: Version) -> bool:
    is_parsed = version.outline.provider == "tree-sitter" and version.language != "notebook"
    return is_parsed and not version.has_errors


def _spare(
    known: Thin, source: bytes, is_kept: Callable[[Symbol], bool]
) -> list[tuple[Sequence[Symbol], int]]:
    """Each definition that can be left out, with those inside it, and by how many bytes it has moved."""
    symbols, text = known.symbols, known.source
    names, starts = Counter([symbol.name for symbol in symbols]), [symbol.start for symbol in symbols]
    owners = [_owner(symbol) for symbol in symbols]
    spare: list[tuple[Sequence[Symbol], int]] = []
    before: dict[str, Symbol] = {}  # by owner
    at = reached = 0
    counts_places = language_of(known.path) == "go"  # a constant's value may be its place in its block
    while at < len(symbols):
        symbol, owner, after = symbols[at], owners[at], bisect_left(starts, symbols[at].end, at + 1)
        inside = symbols[at:after]
        previous, before[owner], at = before.get(owner), symbol, at + 1
        if not previous or owners[after : after + 1] != [owner] or any(map(is_kept, inside)):
            continue
        if counts_places and symbol.kind == "constant":
            continue
        first = text.rfind(b"\n", 0, previous.end) + 1
        window = text[first : text.find(b"\n", symbols[after].start) + 1 or None]
        if all(names[one.name] == 1 for one in inside) and (place := source.find(window, reached)) >= 0:
            spare.append((inside, place - first))
            reached, at = place + 1, after
    return spare


def _without(path: str, source: bytes, spare: Sequence[tuple[Sequence[Symbol], int]]) -> Thin | None:
    """None if the rest shows that a spared definition has another owner here, or a namesake."""
    pieces, spared, at = [], [], 0
    cuts, removed = [], [0]  # where each was in what is left, and how many bytes are gone up to there
    for symbols, shift in spare:
        start, end = symbols[0].start + shift, symbols[0].end + shift
        pieces += [source[at:start], lines := b"\n" * source.count(b"\n", start, end)]
        cuts.append(start - removed[-1])
        removed.append(removed[-1] + end - start - len(lines))
        spared += [Symbol(one.name, one.kind, 0, one.start + shift, one.end + shift) for one in symbols]
        at = end
    version = Version(path, b"".join((*pieces, source[at:])))
    parsed = version.outline.symbols
    starts = [symbol.start for symbol in parsed]
    for cut, (symbols, _) in zip(cuts, spare, strict=True):
        if (after := bisect_left(starts, cut)) == len(parsed) or _owner(parsed[after]) != _owner(symbols[0]):
            return None
    if not _is_sound(version) or any(one.name in version.places for one in spared):
        return None

    def whole(offset: int) -> int:
        return offset + removed[bisect_left(cuts, offset)]

    spared += [one._replace(start=whole(one.start), end=whole(one.end)) for one in parsed]
    return Thin(path, source, sorted(spared, key=lambda one: (one.start, -one.end)), True, version)


def _owner(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[0]
