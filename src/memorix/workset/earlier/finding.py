"""Finds the threads that bear on a task, and for each the later one that amends it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.knowledge.passages.changes import is_in_history, is_undone
from memorix.knowledge.passages.index import Thread
from memorix.knowledge.passages.keeping import may_quote
from memorix.knowledge.passages.passage import Passage
from memorix.knowledge.passages.settling import chance
from memorix.knowledge.passages.store import LATEST_COMMIT
from memorix.workset import tuning
from memorix.workset.earlier.matching import Signals, Wanted, Whereabouts, signals_of

if TYPE_CHECKING:
    from memorix.project import Project

_RIVALS = slice(1, 6)  # the next best sources, which show what a match by chance looks like
_RIVAL_THREADS = slice(2, 8)
_BESIDE = 4  # turns, in which the firmest piece of a rule may lie
_MOST_CHECKED = 4  # commits, whose lines are looked for in today's code
_MOST_AMENDMENTS = 4  # in a row


class Match(NamedTuple):
    thread: Thread
    chance: float
    signals: Signals


class Finder:
    """For one task. A commit of another branch is never found."""

    def __init__(self, project: Project, checkout: Checkout, wanted: Wanted, where: Whereabouts) -> None:
        self.project, store = project, project.passages
        self.store, self.checkout, self.wanted, self.where = store, checkout, wanted, where
        self.latest_commit = datetime.fromisoformat(store.note(LATEST_COMMIT) or "1970-01-01T00:00Z")
        self._index = store.index
        self._with_conversations = may_quote(project)
        self._passages: dict[int, Passage] = {}
        self._related: dict[int, list[tuple[Thread, Signals]]] = {}

    def passage(self, number: int) -> Passage:
        if number not in self._passages:
            self._passages |= self.store.numbered("number = ?", number)
        return self._passages[number]

    def matches(self) -> list[Match]:
        """The best thread of each source, best first."""
        asked = self.wanted.searched(tuning.MOST_PASSAGE_POSTINGS)
        numbers = {*self._index.with_words(asked, tuning.PASSAGES_BY_WORDS, firm=True), *self._by_place()}
        threads = [*self._index.threads(numbers)]
        rated = [(one, signals_of(one, self.wanted, self.where, self.latest_commit)) for one in threads]
        rated.sort(key=lambda one: (one[1]["cosine"] + one[1]["symbol"] / 10) * (one[0].firmness + 0.5))
        best = [*{thread.source: (thread, signals) for thread, signals in rated}.values()]
        usual = _usual((signals["cosine"] for _, signals in best), _RIVALS)
        for thread, signals in best:
            beside = (
                one
                for one in threads
                if one.source == thread.source and abs(one.turn - thread.turn) <= _BESIDE
            )
            signals["firmness"] = math.log(max(one.firmness for one in beside) + 0.1)
            signals["standout"] = signals["cosine"] / (signals["cosine"] + usual)
        for thread, _, signals in [one for one in _ranked(best) if one.signals["commit"]][:_MOST_CHECKED]:
            places = self.passage(thread.number).places[:2]
            # Given years, the lines of any commit go.
            signals["undone"] = any(is_undone(self.checkout, place) for place in places) / (
                1 + 4 * signals["age"]
            )
        return _ranked(best)

    def is_asked_for(self, match: Match) -> bool:
        """For someone who is looking for it, a thread need only have much of what they name."""
        found = self.wanted.found_in_thread(match.thread)
        return sum(found.values()) >= tuning.SHARE_ASKED_FOR * self.wanted.telling_mass > 0

    def with_all_words(self, limit: int) -> list[Passage]:
        """Also those that settle nothing."""
        found = map(self.passage, self._index.with_words(self.wanted.telling, limit, firm=False))
        return [passage for passage in found if self.may_tell(passage)]

    def is_here(self, thread: Thread) -> bool:
        return self.may_tell(self.passage(thread.number))

    def may_tell(self, passage: Passage) -> bool:
        return is_in_history(self.checkout, passage.commit) if passage.commit else self._with_conversations

    def with_amendments(self, thread: Thread) -> list[Thread]:
        """The last word on its subject, then each earlier one back to itself."""
        chain = [thread]
        while len(chain) <= _MOST_AMENDMENTS and (later := self._amendment(chain[0])):
            chain.insert(0, later)
        return chain

    def amended_by(self, thread: Thread) -> Thread | None:
        """What a thread that speaks of changing a rule changes, which may have parts that still hold."""
        related = self.related(thread) if thread.reverses else []
        return self._closest(
            [(signs, one) for one, signs in related if one.at < thread.at], tuning.BAR_OF_AMENDED
        )

    def related(self, thread: Thread) -> list[tuple[Thread, Signals]]:
        """Threads of other sources that share its words or its code, each with the signs of that."""
        if thread.number not in self._related:
            self._related[thread.number] = self._find_related(thread)
        return self._related[thread.number]

    def _find_related(self, thread: Thread) -> list[tuple[Thread, Signals]]:
        subject = Wanted(self._index, [*sorted(thread.settled), *sorted(thread.names), *sorted(thread.near)])
        asked = subject.searched(tuning.MOST_PASSAGE_POSTINGS)
        numbers = {*self._index.with_words(asked, tuning.PASSAGES_BY_WORDS, firm=True)}
        for path, symbol in [spot for spot in thread.places if spot[1]][:3]:
            numbers.update(self._index.at_place(path, symbol, 2 * tuning.PASSAGES_BY_PLACE))
        others = (one for one in self._index.threads(numbers) if one.source != thread.source)
        related = [(one, self._signs(thread, subject, one)) for one in others]
        usual = _usual((signs["cosine"] for _, signs in related), _RIVAL_THREADS)
        for _, signs in related:
            signs["standout"] = signs["cosine"] / (signs["cosine"] + usual)
        return related

    def _signs(self, thread: Thread, subject: Wanted, other: Thread) -> Signals:
        later = max(thread, other, key=lambda one: one.at)
        settled = (
            weight for term, weight in subject.found_in(other.settled).items() if term in thread.settled
        )
        size = (len(thread.settled) + 8) * (len(other.settled) + 8)
        ours, theirs = (self.wanted.found_in_thread(one) for one in (thread, other))
        length = math.log(len(thread.near) + 10) + math.log(len(other.near) + 10)
        return {
            "bias": 1,
            "cosine": subject.cosine(other, subject.found_in_thread(other)),
            "settled": sum(settled) / size**0.25,
            "symbol": max(
                (tie * other.places.get(spot, 0) for spot, tie in thread.places.items() if spot[1]), default=0
            ),
            "long": max(0, length - 2 * math.log(tuning.TERMS_OF_A_LONG_THREAD)),
            "task": self.wanted.cosine(other, theirs),
            "same_words": sum(min(weight, theirs.get(term, 0)) for term, weight in ours.items())
            / (sum(ours.values()) + 0.5),
            "commit": thread.is_commit or other.is_commit,
            "reverses": later.reverses,
            "firmness": later.firmness,
        }

    def _amendment(self, thread: Thread) -> Thread | None:
        later = [(signs, one) for one, signs in self.related(thread) if one.at > thread.at]
        return self._closest(later, tuning.BAR_OF_AMENDMENT)

    def _closest(self, related: Sequence[tuple[Signals, Thread]], bar: float) -> Thread | None:
        rated = ((chance(signs, tuning.AMENDMENT_WEIGHTS), one) for signs, one in related)
        likely = (one for tie, one in sorted(rated, key=lambda one: -one[0]) if tie >= bar)
        return next(filter(self.is_here, likely), None)

    def _by_place(self) -> Iterable[int]:
        symbols = sorted(self.where.symbols, key=self.where.symbols.__getitem__, reverse=True)
        files = ((path, None) for path in [*self.where.files][:2])
        for path, symbol in (*symbols[: tuning.SYMBOLS_WITH_PASSAGES], *files):
            yield from self._index.at_place(path, symbol, tuning.PASSAGES_BY_PLACE)


def _usual(cosines: Iterable[float], rivals: slice) -> float:
    return max(tuning.LEAST_USUAL_COSINE, fmean([*sorted(cosines, reverse=True), *[0] * rivals.stop][rivals]))


def _ranked(rated: Iterable[tuple[Thread, Signals]]) -> list[Match]:
    found = (Match(thread, chance(signals, tuning.PASSAGE_WEIGHTS), signals) for thread, signals in rated)
    return sorted(found, key=lambda match: (match.chance, match.thread.at), reverse=True)
