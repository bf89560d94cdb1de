"""How well a thread matches a task, by their words and by the code that both lead to."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.knowledge.passages.index import PassageIndex, Spot, Thread
from memorix.workset import tuning
from memorix.workset.task import filler_terms

Signals = dict[str, float]


class Whereabouts(NamedTuple):
    """Where the work is likely to be, each place with its probability."""

    files: Mapping[str, float] = {}
    symbols: Mapping[Spot, float] = {}

    def of_symbol(self, spot: Spot) -> float:
        """A method has a share of its class's probability."""
        path, name = spot
        return min(1, self.symbols.get(spot, 0) + self.symbols.get((path, name.rpartition(".")[0]), 0) / 3)

    def of(self, spot: Spot) -> float:
        return self.of_symbol(spot) + self.files.get(spot[0], 0) / 20


class Wanted:
    """The terms of a task or of a thread, each with its weight from 0 to 1, and others that mean the same."""

    def __init__(self, index: PassageIndex, own: Iterable[str]) -> None:
        asked = [*dict.fromkeys(own)][: tuning.MOST_TASK_TERMS]
        alike = {term: [other for other in _synonyms().get(term, ()) if other not in asked] for term in asked}
        self._frequency = index.frequencies({*asked, *(other for some in alike.values() for other in some)})
        self._size = index.size() + tuning.IMAGINED_PASSAGES
        self.weights = {term: self._weight(term) for term in asked}
        # By another word: the term that it stands for, and what it is worth as that.
        self._stand_ins = {
            other: (term, tuning.SYNONYM_WEIGHT * min(self.weights[term], self._weight(other)))
            for term, some in alike.items()
            for other in some
        }
        self._own, self._others = frozenset(self.weights), frozenset(self._stand_ins)
        self._found: dict[int, dict[str, float]] = {}
        self.mass = 0.5 + sum(
            weight * (1 if term in self._frequency else 0.5) for term, weight in self.weights.items()
        )

    @property
    def telling(self) -> list[str]:
        """Its terms, apart from those of any talk if it has others."""
        return [term for term in self.weights if _usualness(term) == 1] or [*self.weights]

    @property
    def telling_mass(self) -> float:
        return math.fsum(self.weights[term] for term in self.telling)

    def searched(self, most_postings: int) -> list[str]:
        """The rarest, as many as can be looked up quickly."""
        found: list[str] = []
        for term in sorted(
            self._frequency, key=lambda term: (self._frequency[term] / _usualness(term), term)
        ):
            if (most_postings := most_postings - self._frequency[term]) < 0 and len(found) > 1:
                break
            found.append(term)
        return found[: tuning.MOST_SEARCHED_TERMS]

    def found_in(self, some: frozenset[str] | set[str]) -> dict[str, float]:
        """Which of its terms are there, in one word or another, and what each is worth."""
        others = sorted((self._stand_ins[word] for word in self._others & some), key=itemgetter(1))
        return dict(others) | {term: self.weights[term] for term in self._own & some}

    def found_in_thread(self, thread: Thread) -> dict[str, float]:
        if thread.number not in self._found:
            found = self._found[thread.number] = self.found_in(thread.near) | self.found_in(thread.names)
            for term, weight in self.found_in(thread.far).items():
                if weight * tuning.FAR_WEIGHT > found.get(term, 0):
                    found[term] = weight * tuning.FAR_WEIGHT
        return self._found[thread.number]

    def cosine(self, thread: Thread, found: Mapping[str, float]) -> float:
        """Nearly: a long thread's length counts for less than it would."""
        return float(math.fsum(found.values()) / math.sqrt(self.mass) / (_length(thread) + 30) ** 0.25)

    def _weight(self, term: str) -> float:
        rarity = math.log(self._size / (self._frequency.get(term, 0) + 0.5)) / math.log(self._size)
        return float((rarity * _usualness(term)) ** 0.8)


def signals_of(thread: Thread, wanted: Wanted, where: Whereabouts, latest: datetime) -> Signals:
    """A commit's age counts from the `latest` one. What needs other threads, or the code, is left at 0."""
    places = thread.places.items()
    symbol = _scaled(max((tie * where.of_symbol(spot) for spot, tie in places), default=0), 0.005)
    has_symbol = any(name for _, name in thread.places)
    years = (latest - datetime.fromisoformat(thread.at)).days / 365
    settled = math.log1p(math.fsum(wanted.found_in(thread.settled).values()))
    # A long thread shares words with any task, so the match must be in what it settled, or in its code.
    long = min(1, max(0, math.log((_length(thread) + 10) / tuning.TERMS_OF_A_LONG_THREAD) / 0.6))
    return {
        "bias": 1,
        "cosine": wanted.cosine(thread, wanted.found_in_thread(thread)),
        "long": long,
        "long_settled": long * settled,
        "long_symbol": long * symbol,
        "long_task": long * math.log(wanted.mass),
        "task_length": math.log(wanted.mass),
        "symbol": symbol,
        "file": _scaled(max((tie * where.files.get(path, 0) for (path, _), tie in places), default=0), 0.02),
        "elsewhere": has_symbol * (1 - symbol) * max(where.symbols.values(), default=0),
        "commit": thread.is_commit,
        "wide": thread.is_commit * math.log(max(1, len(places))),
        "age": thread.is_commit * min(1, max(0, years - 0.5)),
        "firmness": 0,
        "standout": 0,
        "undone": 0,
    }


def weightiest(found: Mapping[str, float], most: int = 3) -> Collection[str]:
    return sorted(found, key=lambda term: (-found[term], term))[:most]


def _length(thread: Thread) -> float:
    return len(thread.near) + len(thread.far) * tuning.FAR_WEIGHT**2


def _scaled(probability: float, unlikely: float) -> float:
    """From 0 to 1, on a log scale that flattens out below `unlikely`."""
    return math.log1p(probability / unlikely) / math.log1p(1 / unlikely)


def _usualness(term: str) -> float:
    """Less than 1 for a word of any talk or any task."""
    return tuning.EVERYDAY_WEIGHT if term in _everyday() else 0.5 if term in filler_terms() else 1


@cache
def _everyday() -> frozenset[str]:
    return frozenset(terms(_words()["everyday"]))


@cache
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for group in (dict.fromkeys(terms(line)) for line in _words()["synonyms"].splitlines()):
        for term in group:
            found.setdefault(term, []).extend(other for other in group if other != term)
    return found


@cache
def _words() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
