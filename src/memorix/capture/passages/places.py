"""Ties what a turn or a commit touched and named to today's files and symbols."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from memorix.capture.passages.clients import Touched
from memorix.codegraph.anchors.locating import Place as Named
from memorix.codegraph.anchors.mentions import mentions
from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.anchors.thinning import thinned
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Symbol
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import storable
from memorix.knowledge.passages.changes import line_mark
from memorix.knowledge.passages.passage import Place

_MOST_PLACES = 16
_MOST_NAMED = 6
_MOST_WRITTEN = 8  # lines that are kept of an edit, as hashes
_MOST_TERMS = 24
_MOST_LINES = 80  # that are read of one
_SHORTEST_LINE = 8  # characters; a shorter one is in every function
_MOST_HOLDERS = 3  # a line that more symbols have points to none
_SURE = 60  # the votes of a changed line that one symbol has


class _Holders(NamedTuple):
    of_line: dict[bytes, list[str]]  # of a file: the innermost symbols that have it
    whole: set[bytes]  # the lines that are a symbol by themselves


class Locator:
    """For one ingest. It knows a symbol by its lines, so an old edit is found after a rename too."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._holders = lru_cache(maxsize=64)(self._read_holders)
        self._shape = lru_cache(maxsize=4096)(self._read_shape)

    def edited(
        self, touches: Iterable[Touched], then: Callable[[str], bytes | None] | None = None
    ) -> list[Place]:
        """`then` gives a file as the edit left it, for an edit whose lines are all gone today."""
        found: list[Place] = []
        for touch in touches:
            if not (path := self.path(touch.path)):
                continue
            if not touch.is_edit:
                found.append(Place(path, "", "read"))
                continue
            places = _edited(path, touch, self._holders(path)) if touch.before or touch.after else []
            if not places and then and (source := then(touch.path)):
                with checkout_reader(self._checkout) as reader:
                    past = _holders(source, thinned(reader, touch.path, source).symbols)
                today = {symbol.name for symbol in self._checkout.symbols(path)}
                places = [place for place in _edited(path, touch, past) if place.symbol in today]
            found += places or [Place(path, "", "edited", _marks(_written(touch)))]
        return merged(found)

    def named(self, text: str, near: Sequence[Place]) -> list[Place]:
        """`near` are the places in hand, which settle a name that many files have."""
        given = [Named(path) for path in dict.fromkeys(place.path for place in near)]
        with checkout_reader(self._checkout) as reader:
            found = mentions(reader, text, given).places
        files = self._checkout.files
        return [Place(path, symbol or "", "named") for path, symbol in found if path in files][:_MOST_NAMED]

    def with_shape(self, place: Place, is_seen: bool) -> Place:
        if not place.symbol or place.shape:
            return place
        return place._replace(shape=self._shape(place.path, place.symbol), is_seen=is_seen)

    def path(self, given: str) -> str | None:
        """The one file whose path ends most like this, which may be another worktree's or an older one."""
        if given in self._checkout.files:
            return given
        parts = PurePath(given.replace("\\", "/")).parts[::-1]
        with checkout_reader(self._checkout) as reader:
            alike = reader.by_name.get(parts[0].lower(), []) if parts else []
        # One path must end with the other. Any folder outside the project may have a `README.md`.
        fitting = [path for path in alike if all(map(str.__eq__, path.split("/")[::-1], parts))]
        fitting = [path for path in fitting if "/" in path or not PurePath(given).is_absolute()]
        inside = [path for path in fitting if path.count("/") < len(parts)]
        return max(inside, key=len) if inside else fitting[0] if len(fitting) == 1 else None

    def _read_holders(self, path: str) -> _Holders:
        return _holders(self._checkout.source(path) or b"", self._checkout.symbols(path))

    def _read_shape(self, path: str, symbol: str) -> str:
        with checkout_reader(self._checkout) as reader:
            version = reader.version(path)
        return version.shape(symbol) if version and symbol in version.places else ""


def merged(places: Iterable[Place]) -> list[Place]:
    """Each once, by its strongest tie. Of two edits, the later one's lines count."""
    strength = ("read", "named", "edited").index
    found: dict[tuple[str, str], Place] = {}
    for place in places:
        if storable(place.path) != place.path or redact(place.path) != place.path:
            continue
        known = found.get(key := (place.path, place.symbol))
        if not known or strength(place.tie) > strength(known.tie) or place.wrote:
            found[key] = place
    return sorted(found.values(), key=lambda place: (-strength(place.tie), not place.symbol))[:_MOST_PLACES]


def _edited(path: str, touch: Touched, holders: _Holders) -> list[Place]:
    """The symbols that have the edit's lines. Those that only stood around it may be a neighbour's."""
    before, after = _lines(touch.before), _lines(touch.after)
    changed = set(before) ^ set(after)
    votes: Counter[str] = Counter()
    for line in dict.fromkeys((*before, *after)):
        is_neighbour = line in holders.whole and line not in changed
        names = [] if is_neighbour else holders.of_line.get(line, [])
        for name in names if len(names) <= _MOST_HOLDERS else ():
            votes[name] += (_SURE if line in changed else _SURE // 10) // len(names)
    least = min(max(votes.values(), default=0), _SURE)
    said = _terms(line for line in (*after, *before) if line in changed)
    return [
        Place(path, name, "edited", _marks(own), said)
        for name, count in votes.most_common(3)
        if count >= least
        for own in [[line for line in _written(touch) if name in holders.of_line.get(line, [name])]]
    ]


def _holders(source: bytes, symbols: Sequence[Symbol]) -> _Holders:
    holders = _Holders({}, set())
    waiting, around, start = [*reversed(symbols)], list[Symbol](), 0
    for line in source.split(b"\n"):
        end = start + len(line)
        while waiting and waiting[-1].start < end:
            around.append(waiting.pop())
        while around and around[-1].end <= start:
            around.pop()
        holders.of_line.setdefault(line.strip(), []).append(around[-1].name if around else "")
        if around and start <= around[-1].start and around[-1].end <= end:
            holders.whole.add(line.strip())
        start = end + 1
    return holders


def _written(touch: Touched) -> list[bytes]:
    before = set(_lines(touch.before))
    return [line for line in _lines(touch.after) if line not in before]


def _terms(lines: Iterable[bytes]) -> tuple[str, ...]:
    """Of the names and comments alone, since a string may be a secret that redaction doesn't know."""
    code = b"\n".join(islice(lines, _MOST_WRITTEN)).decode(errors="replace")[:1000]
    bare = re.sub(r"""(["'`]).*?\1|\[REDACTED\]""", " ", redact(code))
    return tuple(dict.fromkeys(terms(bare)))[:_MOST_TERMS]


def _marks(lines: Iterable[bytes]) -> tuple[int, ...]:
    return tuple(map(line_mark, islice(lines, _MOST_WRITTEN)))


def _lines(text: str) -> list[bytes]:
    first = text.encode("utf-8", "replace").split(b"\n", _MOST_LINES)[:_MOST_LINES]
    return [line for line in map(bytes.strip, first) if len(line) >= _SHORTEST_LINE]
