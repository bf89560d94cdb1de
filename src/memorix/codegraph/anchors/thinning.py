"""Parses many versions of a large file quickly, without the definitions that an earlier parse has seen.

A definition is left out only between two others of its owner, and if the lines around it are the same too.
What is left then parses as it would have. Where it doesn't, the whole file is parsed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.outline import Symbol

_LARGE = 12_000  # bytes


class Thin(NamedTuple):
    version: Version  # its lines keep their numbers, and a symbol that holds no spared one is whole
    symbols: Sequence[Symbol]  # at their places in the whole source; a spared one has no `line`


class _Spare(NamedTuple):
    symbols: Sequence[Symbol]  # one, and those inside it
    shifts: list[int]  # by how many bytes it has moved, in each source


def thinned(reader: CheckoutReader, path: str, sources: Sequence[bytes], keep: str = "") -> list[Thin]:
    """The sources without the definitions that they all have alike. The symbol `keep` stays whole."""
    seen: dict[str, tuple[bytes, Sequence[Symbol]]] = reader.once("thinned", dict)
    is_large = min(map(len, sources)) > _LARGE
    if is_large and path not in seen:
        _note(seen, path, sources[-1], _whole(path, sources[-1]))
    spare = _spare(*seen[path], sources, keep) if is_large else []
    tried = [_without(path, source, spare, at) for at, source in enumerate(sources)] if spare else [None]
    found = [*filter(None, tried)] if all(tried) else [_whole(path, source) for source in sources]
    if is_large and not keep:  # history is read in order, so the next is most like this one
        _note(seen, path, sources[0], found[0])
    return found


def _whole(path: str, source: bytes) -> Thin:
    version = version_of(path, source)
    return Thin(version, version.outline.symbols)


def _note(seen: dict[str, tuple[bytes, Sequence[Symbol]]], path: str, source: bytes, thin: Thin) -> None:
    seen[path] = source, thin.symbols if _is_sound(thin.version) else ()


def _is_sound(version: Version) -> bool:
    return (
        version.outline.provider == "tree-sitter"
        and version.language != "notebook"
        and not version.has_errors
    )


def _spare(known: bytes, symbols: Sequence[Symbol], sources: Sequence[bytes], keep: str) -> list[_Spare]:
    names, starts = Counter(symbol.name for symbol in symbols), [symbol.start for symbol in symbols]
    spare: list[_Spare] = []
    reached = [0] * len(sources)
    before: dict[str, Symbol] = {}  # by owner
    at = 0
    while at < len(symbols):
        symbol, after = symbols[at], bisect_left(starts, symbols[at].end, at + 1)
        owner, inside = _owner(symbol), symbols[at:after]
        previous, before[owner], at = before.get(owner), symbol, at + 1
        is_kept = f"{keep}.".startswith(f"{symbol.name}.") or symbol.name.startswith(f"{keep}.")
        is_between = previous and after < len(symbols) and _owner(symbols[after]) == owner
        if not (previous and is_between) or is_kept or any(names[one.name] > 1 for one in inside):
            continue
        first = known.rfind(b"\n", 0, previous.end) + 1
        window = known[first : known.find(b"\n", symbols[after].start) + 1 or None]
        places = [source.find(window, start) for source, start in zip(sources, reached, strict=True)]
        if min(places) >= 0:
            spare.append(_Spare(inside, [place - first for place in places]))
            reached, at = [place + 1 for place in places], after
    return spare


def _without(path: str, source: bytes, spare: Sequence[_Spare], which: int) -> Thin | None:
    """None if the rest shows that a spared definition has another owner here, or a namesake."""
    pieces, spared, at = [], [], 0
    cuts, removed = [], [0]  # where each was in what is left, and how many bytes are gone up to there
    for symbols, shifts in spare:
        shift = shifts[which]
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
    return Thin(version, sorted(spared, key=lambda one: (one.start, -one.end)))


def _owner(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[0]
