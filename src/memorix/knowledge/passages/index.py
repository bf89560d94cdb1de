"""Finds passages by their words and their code. It lives in the store's file, and is derived from it."""

import math
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.core.text import storable
from memorix.knowledge.passages.passage import COMMITS, FIRM, Passage

# `words` has every passage's own terms. `threads` has the firm ones alone, each with the turns around it,
# since "no, five at most" doesn't say what it is about.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, tokenize = 'ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS threads USING fts5(settled, near, far, names, tokenize = 'ascii');
CREATE TABLE IF NOT EXISTS frequency (term TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS places (
    path TEXT, symbol TEXT, passage INTEGER, weight REAL, PRIMARY KEY (path, symbol, passage)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS places_of_passage ON places (passage);
CREATE TABLE IF NOT EXISTS errors (passage INTEGER, mark INTEGER, PRIMARY KEY (passage, mark)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS errors_by_mark ON errors (mark);
"""
TURNS_BEFORE = 8  # that may say what a passage is about
_ALL = ""  # the term that every passage has
_MOST_NEAR = 400  # terms
_MOST_FAR = 200
_MOST_PLACES = 12
_NEAR, _FAR = 0.9, 0.5  # what a place weighs that another turn touched
_TIES = {"edited": 1, "named": 0.8, "read": 0.7}

Spot = tuple[str, str]  # a path, and a symbol or nothing


class Thread(NamedTuple):
    """A firm passage, as the terms and places of the turns that are about the same."""

    number: int
    source: str
    turn: int
    at: str
    firmness: float
    reverses: bool  # it says that it changes something which was settled before
    settled: frozenset[str]  # the terms of its own firm sentences
    near: frozenset[str]  # with those
    far: frozenset[str]
    names: frozenset[str]  # of its places
    places: dict[Spot, float]

    @property
    def is_commit(self) -> bool:
        return self.source.startswith(COMMITS)


class PassageIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    # Writing.

    def add_words(self, number: int, passage: Passage) -> None:
        own = terms(" ".join(one.text for one in passage.sentences))
        self._db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (number, " ".join(own)))
        self._count(own, 1)
        self._db.executemany("INSERT INTO errors VALUES (?, ?)", ((number, mark) for mark in passage.errors))

    def add_thread(self, number: int, passage: Passage, around: Sequence[tuple[int, Passage]]) -> None:
        """`around` has the turns before it and the one after, each with its number."""
        settled = terms(" ".join(one.text for one in passage.sentences if one.firmness >= FIRM / 2))
        turns = sorted([(number, passage), *around], key=lambda one: abs(one[1].turn - passage.turn + 0.1))
        weights = {other: _closeness(passage, one) for other, one in turns}
        near = self._terms([other for other in weights if weights[other] >= _NEAR], settled, _MOST_NEAR)
        far = self._terms(
            [other for other in weights if weights[other] < _NEAR], [*settled, *near], _MOST_FAR
        )
        far += [term for _, one in turns[:2] for place in one.places[:3] for term in place.terms]
        places = _places((one, weights[other]) for other, one in turns)
        names = terms(" ".join(f"{symbol} {name_of(path)}" for path, symbol in [*places][:4]))
        columns = (" ".join(dict.fromkeys(some)) for some in (settled, near, far, names))
        self._db.execute(
            "INSERT INTO threads (rowid, settled, near, far, names) VALUES (?, ?, ?, ?, ?)",
            (number, *columns),
        )
        self._db.executemany(
            "INSERT INTO places VALUES (?, ?, ?, ?)",
            ((*spot, number, weight) for spot, weight in places.items()),
        )

    def remove_words(self, number: int) -> None:
        self._db.execute("DELETE FROM errors WHERE passage = ?", (number,))
        for (text,) in self._db.execute("SELECT terms FROM words WHERE rowid = ?", (number,)).fetchall():
            self._db.execute("DELETE FROM words WHERE rowid = ?", (number,))
            self._count(own := text.split(), -1)
            self._db.executemany("DELETE FROM frequency WHERE term = ? AND count < 1", zip(set(own)))

    def remove_thread(self, number: int) -> None:
        self._db.execute("DELETE FROM threads WHERE rowid = ?", (number,))
        self._db.execute("DELETE FROM places WHERE passage = ?", (number,))

    def rebuild(self) -> None:
        """A full-text table keeps the terms of a deleted row until it is built again."""
        for table in ("words", "threads"):
            self._db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")

    def _terms(self, numbers: Sequence[int], known: Iterable[str], most: int) -> list[str]:
        rows = dict(
            self._db.execute(f"SELECT rowid, terms FROM words WHERE rowid IN ({marks(numbers)})", numbers)
        )
        left_out = set(known)
        found = (term for number in numbers for term in rows.get(number, "").split() if term not in left_out)
        return [*dict.fromkeys(found)][:most]

    def _count(self, own: Iterable[str], step: int) -> None:
        self._db.executemany(
            "INSERT INTO frequency VALUES (?, ?)"
            " ON CONFLICT (term) DO UPDATE SET count = count + excluded.count",
            ((term, step) for term in {_ALL, *own}),
        )

    # Reading.

    def size(self) -> int:
        """How many passages can be found."""
        return self.frequencies([_ALL]).get(_ALL, 0)

    def has(self, number: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM words WHERE rowid = ?", (number,)).fetchone())

    def frequencies(self, asked: Collection[str]) -> dict[str, int]:
        """In how many passages each term is. One that is in none is left out."""
        return dict(self._db.execute(f"SELECT * FROM frequency WHERE term IN ({marks(asked)})", [*asked]))

    def with_words(self, asked: Collection[str], limit: int, *, firm: bool) -> list[int]:
        """The numbers of the passages that have these terms, best first. A `firm` one need have only some."""
        table = "threads" if firm else "words"
        query = (" OR " if firm else " AND ").join(f'"{term}"' for term in asked)
        found = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY bm25({table}) LIMIT ?"
        return [number for (number,) in self._db.execute(found, (query, limit))] if asked else []

    def at_place(self, path: str, symbol: str | None, limit: int) -> list[int]:
        """The firm passages that are tied most closely to it, the last kept first. None is any symbol."""
        which = "symbol != ''" if symbol is None else "symbol = :symbol"
        found = (
            f"SELECT passage FROM places WHERE path = :path AND {which}"
            " ORDER BY weight DESC, passage DESC LIMIT :limit"
        )
        return [
            number
            for (number,) in self._db.execute(
                found, {"path": storable(path), "symbol": symbol, "limit": limit}
            )
        ]

    def symbols_in(self, path: str, least_weight: float, least_firmness: float) -> list[str]:
        """Those that passages are tied to."""
        found = (
            "SELECT DISTINCT symbol FROM places CROSS JOIN passages ON number = passage"
            " WHERE path = ? AND symbol != '' AND weight >= ? AND firmness >= ?"
        )
        return [
            symbol for (symbol,) in self._db.execute(found, (storable(path), least_weight, least_firmness))
        ]

    def with_error(self, errors: Sequence[int], limit: int) -> list[int]:
        """The passages in which one of these lines was printed, the latest first."""
        found = (
            "SELECT DISTINCT number FROM errors CROSS JOIN passages ON number = passage"
            f" WHERE mark IN ({marks(errors)}) ORDER BY at DESC LIMIT ?"
        )
        return [number for (number,) in self._db.execute(found, (*errors, limit))]

    def threads(self, numbers: Collection[int]) -> Iterator[Thread]:
        asked, places = [*numbers], dict[int, dict[Spot, float]]()
        for path, symbol, number, weight in self._db.execute(
            f"SELECT * FROM places WHERE passage IN ({marks(asked)})", asked
        ):
            places.setdefault(number, {})[path, symbol] = weight
        rows = self._db.execute(
            "SELECT number, source, turn, at, firmness, reverses, settled, near, far, names"
            f" FROM passages CROSS JOIN threads ON threads.rowid = number WHERE number IN ({marks(asked)})",
            asked,
        )
        for number, source, turn, at, firmness, reverses, *columns in rows:
            settled, near, far, names = (frozenset(column.split()) for column in columns)
            yield Thread(
                number,
                source,
                turn,
                at,
                firmness,
                bool(reverses),
                settled,
                near | settled,
                far,
                names,
                places.get(number, {}),
            )


def name_of(path: str) -> str:
    """What people call a file: its name, or its folder's where that is the more telling."""
    *folders, file = path.split("/")
    name = file.partition(".")[0]
    return folders[-1] if folders and name in ("index", "mod", "main", "lib", "__init__") else name


def marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def _closeness(passage: Passage, other: Passage) -> float:
    """How likely another turn is to be about the same."""
    if other is passage:
        return 1
    own, theirs = (
        {(place.path, place.symbol) for place in one.places if place.symbol} for one in (passage, other)
    )
    return _NEAR if other.turn == passage.turn - 1 or other.is_firm or own & theirs else _FAR


def _places(turns: Iterable[tuple[Passage, float]]) -> dict[Spot, float]:
    """The closest first. A turn that touched many places is about each of them less."""
    found: dict[Spot, float] = {}
    for passage, weight in turns:
        spread = math.sqrt(min(1, 3 / max(1, sum(bool(place.symbol) for place in passage.places))))
        for place in passage.places:
            own = round(weight * spread * _TIES[place.tie], 2)
            found[place.path, place.symbol] = max(own, found.get((place.path, place.symbol), 0))
    return dict(sorted(found.items(), key=lambda one: -one[1])[:_MOST_PLACES])
