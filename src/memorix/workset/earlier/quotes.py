"""Chooses the sentences that say what a thread settled, out of all the turns of its conversation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.knowledge.claims.trust import could_do_harm
from memorix.knowledge.passages.changes import change_since
from memorix.knowledge.passages.index import TURNS_BEFORE
from memorix.knowledge.passages.passage import FIRM, UNSETTLED, Passage, Place, Sentence
from memorix.knowledge.passages.reading import Reading, terms_of
from memorix.knowledge.passages.settling import is_yes
from memorix.workset import tuning
from memorix.workset.earlier.finding import Finder
from memorix.workset.earlier.matching import Wanted
from memorix.workset.lines import NEEDED, Earlier, Reason, Spoken

_ECHO = 0.8  # what the agent's words are worth beside the person's
_LEAD_IN = 0.3  # the worth of a sentence that only says what the rest is about


class _Candidate(NamedTuple):
    passage: Passage
    sentence: Sentence
    reading: Reading
    place: int
    worth: float


def quotation(finder: Finder, found: Passage, width: int, reason: Reason, after: str = "") -> Earlier | None:
    """None if it settled nothing, unless its reason is a mere `match` of the words that were searched for."""
    turns = (
        [found]
        if found.commit
        else finder.store.turns(found.source, found.turn - TURNS_BEFORE, found.turn + TURNS_BEFORE)
    )
    ties = _ties(finder, found, turns)
    candidates = _without_replaced(
        _on_subject(finder.wanted, [*_candidates(finder.wanted, turns, ties)], found)
    )
    chosen, is_cut = _chosen(candidates, width)
    if chosen or reason.ground == "match":
        chosen += _framing(finder.wanted, candidates, chosen, found)
    about = [one for one in turns if ties[one.turn] >= 0.5 or abs(one.turn - found.turn) < 3]
    if len(candidates) > tuning.SENTENCES_OF_LONG_TALK:
        about = [one for one in about if any(one is said.passage for said in chosen)]
    return (
        replace(_line(found, chosen, change_of(finder, about), reason), after=after, is_cut=is_cut)
        if chosen
        else None
    )


def solution(finder: Finder, found: Passage, width: int) -> Earlier | None:
    """What was said about an error, whose words the finder wants. None unless a sentence explains it."""
    turns = finder.store.turns(found.source, found.turn, found.turn + 1)

    def explaining(one: _Candidate) -> _Candidate:
        shared = min(1, sum(finder.wanted.found_in(one.reading.terms).values()))
        cause = max(one.reading.has("finds"), one.reading.has("reason") * 0.7, one.sentence.firmness)
        return one._replace(worth=cause * (0.25 + 0.75 * shared) * one.reading.prose)

    candidates = [
        *map(explaining, _candidates(finder.wanted, turns, dict.fromkeys((one.turn for one in turns), 1)))
    ]
    if max((one.worth for one in candidates), default=0) < NEEDED:
        return None
    return _line(
        found, _chosen(candidates, width)[0], change_of(finder, turns), Reason("memory", "about the error")
    )


def _line(found: Passage, chosen: Sequence[_Candidate], change: str, reason: Reason) -> Earlier:
    said = tuple(
        Spoken(speaker_of(found, one.sentence), one.sentence.text.removeprefix("- "), one.worth, one.place)
        for one in sorted(chosen, key=lambda one: one.place)
    )
    return Earlier(
        found.id, found.short_id, found.kind, found.date, origin_of(found), said, change, reason=reason
    )


def speaker_of(passage: Passage, sentence: Sentence) -> str:
    return "" if passage.commit else "user" if sentence.by == "person" else passage.client.capitalize()


def origin_of(passage: Passage) -> str:
    return f"commit {passage.commit[:7]} by {passage.author}" if passage.commit else ""


def main_place(finder: Finder, turns: Sequence[Passage]) -> tuple[Passage, Place] | None:
    """Of these turns' places, the one where the work is; else the last that was edited."""
    tied = [(passage, place) for passage in turns for place in passage.places if place.tie != "read"]

    def closeness(one: tuple[Passage, Place]) -> tuple[float, bool, int]:
        passage, place = one
        likely = finder.where.of((place.path, place.symbol)) + 0.05 * bool(place.symbol)
        return likely * (3 if place.tie == "edited" else 1), bool(place.wrote), passage.turn

    return max(tied, key=closeness, default=None)


def _ties(finder: Finder, found: Passage, turns: Sequence[Passage]) -> dict[int, float]:
    """By turn, how likely it is on the subject of the one that was found."""
    own = [one for one in turns if found.turn - 1 <= one.turn <= found.turn]
    subject = Wanted(finder.store.index, terms(" ".join(s.text for one in own for s in one.sentences)))
    symbols = {(place.path, place.symbol) for one in own for place in one.places if place.symbol}
    firm_turns = sum(one.is_firm for one in turns)
    ties = {found.turn: 1.0}
    for one in sorted(turns, key=lambda one: abs(one.turn - found.turn))[1:]:
        said = set(terms(" ".join(s.text for s in one.sentences if s.firmness >= FIRM / 2)))
        shared = sum(subject.found_in(said).values()) + sum(finder.wanted.found_in(said).values())
        theirs = {
            (place.path, place.symbol) for place in one.places if place.symbol and place.tie == "edited"
        }
        beside = ties.get(one.turn + (1 if one.turn < found.turn else -1), 0)
        # A conversation that settles little settles it about one thing.
        tie = 1.6 / (firm_turns + 0.5) + 0.25 * beside + 0.7 * shared / math.sqrt(len(said) + 4)
        tie += 0.3 if theirs & symbols else -0.4 * bool(theirs and symbols)
        ties[one.turn] = min(1, max(0, 1.5 * tie - 0.4))
    return ties


def _candidates(wanted: Wanted, turns: Sequence[Passage], ties: dict[int, float]) -> Iterator[_Candidate]:
    every = ((passage, sentence) for passage in turns for sentence in passage.sentences)
    for place, (passage, sentence) in enumerate(every):
        # A commit may be a stranger's, and nobody has looked at it here.
        if sentence.firmness != UNSETTLED and not (passage.commit and could_do_harm(sentence.text)):
            reading = Reading(sentence.text)
            # The longer an exchange, the more of it is on other matters than the task's.
            aside = min(0.6, len(passage.sentences) / 50) / (
                1 + 2 * sum(wanted.found_in(reading.terms).values())
            )
            worth = (
                sentence.firmness
                * ties[passage.turn]
                * (1 - aside)
                * (1 if sentence.by == "person" else _ECHO)
            )
            worth = 0.5 + worth / 2 if passage.commit else worth ** (0.75 if sentence.by == "person" else 1)
            yield _Candidate(passage, sentence, reading, place, worth)


def _on_subject(wanted: Wanted, candidates: list[_Candidate], found: Passage) -> list[_Candidate]:
    """Long talk settles many things. There, a sentence needs the task's words, or those of one that has."""
    crowd = min(1, len(candidates) / tuning.SENTENCES_OF_LONG_TALK - 1)
    if crowd <= 0:
        return candidates

    def closeness(one: _Candidate) -> float:
        return sum(wanted.found_in(one.reading.terms).values()) + 0.2 * (one.passage is found)

    core = max(candidates, key=lambda one: one.worth * closeness(one))

    def weighed(one: _Candidate) -> _Candidate:
        follows = one.passage is core.passage and one.sentence.by == "person"
        tie = closeness(one) / max(closeness(core), 0.2) + 0.5 * follows
        tie += one.reading.share_in(core.reading.terms)
        return one._replace(worth=one.worth * (1 - crowd * (1 - min(1, tie) ** 2)))

    return [*map(weighed, candidates)]


def _without_replaced(candidates: list[_Candidate]) -> list[_Candidate]:
    """When people change their mind about a number, the old one goes. Other changes stay in order."""
    replaced: set[int] = set()
    for turning in candidates:
        if turning.sentence.by != "person" or turning.passage.commit or not turning.passage.is_firm:
            continue
        before = [one for one in candidates if one.place < turning.place and one.worth >= tuning.LEAST_WORTH]
        if not before or not turning.reading.has("reversal"):
            continue
        new = [one for one in candidates if one.passage is turning.passage and one.place >= turning.place]
        new = [one for one in new if one.worth >= tuning.LEAST_WORTH]
        words = terms_of(one.reading for one in new)
        if any(one.reading.numbers and one.sentence.by == "person" for one in new):
            counted = [one for one in before if one.reading.numbers]
            old = max(counted, key=lambda one: (one.reading.share_in(words), one.place), default=None)
            gone = old.reading.numbers.difference(*(one.reading.numbers for one in new)) if old else set()
            replaced.update(one.place for one in counted if one.reading.numbers & gone)
    return [one for one in candidates if one.place not in replaced]


def _chosen(candidates: Sequence[_Candidate], width: int) -> tuple[list[_Candidate], bool]:
    """Those that add most, which an echo doesn't, and whether one that is needed had no room."""
    waiting = [one for one in candidates if one.worth >= tuning.LEAST_WORTH]
    chosen: list[_Candidate] = []
    told: set[str] = set()
    is_cut = False

    def gain(one: _Candidate) -> float:
        news = len(one.reading.terms - told) / max(1, len(one.reading.terms))
        return one.worth * min(1, 1.4 * news + 0.4 * (one.sentence.by == "person"))

    while waiting and gain(best := max(waiting, key=gain)) >= tuning.LEAST_WORTH:
        waiting.remove(best)
        if (size := len(best.sentence.text.encode())) > width and chosen:
            is_cut |= gain(best) >= NEEDED
            continue
        chosen.append(best._replace(worth=gain(best)))
        told |= best.reading.terms
        width -= size
    return chosen, is_cut


def _framing(
    wanted: Wanted, candidates: Sequence[_Candidate], chosen: Sequence[_Candidate], found: Passage
) -> list[_Candidate]:
    """The person's yes to a proposal, and a sentence that names the subject where the rest doesn't."""
    taken = {one.place for one in chosen}
    rest = [one for one in candidates if one.place not in taken]
    proposed = {one.passage.turn + 1 for one in chosen if one.sentence.by == "agent" and one.worth >= NEEDED}
    spoke = {one.passage.turn for one in chosen if one.sentence.by == "person"}
    replies = (
        one for one in rest if one.passage.turn in proposed and one.sentence is one.passage.sentences[0]
    )
    added = [one for one in replies if one.passage.turn - 1 not in spoke and is_yes([one.reading])]
    told = wanted.found_in(frozenset().union(*(one.reading.terms for one in chosen)))

    def news(one: _Candidate) -> float:
        new = sum(weight for term, weight in wanted.found_in(one.reading.terms).items() if term not in told)
        return new * (1 if one.sentence.by == "person" else _ECHO) / (1 + len(one.sentence.text) / 200)

    near = [one for one in rest if -2 <= one.passage.turn - found.turn <= 0 and one not in added]
    near = (
        [one for one in near if one.reading.prose > 0.5 and not one.reading.points_at_code]
        if chosen
        else near
    )
    best = max(near, key=news, default=None)
    if best and news(best) > (sum(told.values()) / 2 if chosen else 0):
        added.append(best)
    return [one._replace(worth=_LEAD_IN) for one in added]


def change_of(finder: Finder, turns: Sequence[Passage]) -> str:
    tied = main_place(finder, turns)
    if not tied or not (change := change_since(finder.checkout, *tied)):
        return ""
    from memorix.knowledge.passages.forgetting import quotable

    subject = change.commit and quotable(finder.project.memory, change.commit, change.subject)
    where = f", in {change.commit[:7]}" * bool(change.commit) + f' "{subject}"' * bool(subject)
    if change.is_undone:
        return f"its change to {change.place} was undone{where}"
    return f"{change.place} has changed since{where}"
