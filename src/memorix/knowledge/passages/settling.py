"""Judges each sentence's firmness: how likely it is to state something that was settled.

A person's rule is firm, and so is the agent's echo of it. An agent's proposal is firm only once the person's
next words accept it. `python -m benchmarks.earlier_fit` fits the weights.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

from memorix.core.limits import LONGEST_PASSAGE
from memorix.knowledge.passages.passage import FIRM, UNSETTLED, Passage, Sentence
from memorix.knowledge.passages.reading import Reading, terms_of

Signals = dict[str, float]

PERSON: Signals = {
    "bias": -5.41,
    "norm": 1.33,
    "bound": 0.81,
    "exception": 0.45,
    "contrast": 0.47,
    "stays": 1.47,
    "condition": 0.53,
    "reason": 0.46,
    "decision": 0.86,
    "reversal": 0.42,
    "question": -1.0,
    "number": 0.55,
    "prose": 0.91,
    "points_at_code": -1.17,
    "introduces": -0.74,
    "of_tests": -1.34,
    "length": 0.69,
    "acknowledged": 0.9,
    "objects": 0.48,
    "was_asked": 0.48,
    "edits": 0.31,
    "crowd": -0.45,
    "asks": -0.68,
    "errand": -1.07,
    "wish": 0.54,
    "oneself": -0.61,
    "repeated": 1.76,
    "echoed": 0.69,
}
AGENT: Signals = {
    "bias": -7.27,
    "norm": 0.87,
    "bound": 0.73,
    "exception": 0.26,
    "contrast": 0.45,
    "stays": 0.67,
    "condition": 0.56,
    "reason": -0.79,
    "question": -1.56,
    "number": 1.17,
    "literal": 0.53,
    "prose": 1.51,
    "points_at_code": -0.94,
    "introduces": -0.71,
    "of_tests": -1.03,
    "length": 1.22,
    "reports": -1.08,
    "acknowledges": 1.29,
    "rule": 1.54,
    "edits": 0.81,
    "done": -0.86,
    "crowd": -0.71,
    "finds": 1.25,
    "position": -0.42,
    "item": 0.91,
    "repeats": 2.77,
    "recaps": 0.37,
    "accepted": 1.56,
    "took": 0.27,
    "answers": -0.65,
}
# Set by judgement. No answer shows that a commit's message was heard, but all of it is meant to last.
_COMMIT_ODDS = 2.6
_TYPED = 6  # sentences; in a longer message, each counts for less
_AGREED = 0.6
_FINDING = 0.3  # a cause that the agent found

_WORDING = (
    "norm",
    "bound",
    "exception",
    "contrast",
    "stays",
    "condition",
    "reason",
    "decision",
    "reversal",
    "question",
)
_CLOSING = 6  # sentences of an answer, which the next prompt may reply to
_OPENING = 4  # sentences of an answer, in which the agent says what it has understood


def judged(passage: Passage, before: Sequence[Passage], following: Passage | None) -> tuple[Sentence, ...]:
    """`before` are the turns that led up to it, which have been judged."""
    exchange = Exchange(passage, before, following)
    found = [*exchange.firmness_of_person, *map(exchange.firmness_of_agent, range(len(exchange.agent)))]
    return tuple(
        one._replace(firmness=round(value, 2)) for one, value in zip(passage.sentences, found, strict=True)
    )


def chance(signals: Mapping[str, float], weights: Mapping[str, float], odds: float = 0) -> float:
    return 1 / (1 + math.exp(-odds - sum(weight * signals[name] for name, weight in weights.items())))


class Exchange:
    """The person speaks first in a passage, and then the agent."""

    def __init__(self, passage: Passage, before: Sequence[Passage], following: Passage | None) -> None:
        self._is_commit = bool(passage.commit)
        self._has_edits = any(place.tie == "edited" for place in passage.places)
        self._settled = terms_of(
            Reading(said.text) for one in before for said in one.sentences if said.firmness >= FIRM
        )
        self._asked = [*map(Reading, before[-1].said_by("agent")[-_CLOSING:])] if before else []
        self.person = [*map(Reading, passage.said_by("person"))]
        self.agent = [*map(Reading, passage.said_by("agent"))]
        self._reply = [*map(Reading, following.said_by("person")[:3])] if following else []
        self._is_acknowledged = any(one.has("acknowledges") for one in self.agent[:1])

    @cached_property
    def signals_of_person(self) -> list[Signals]:
        answer = terms_of(self.agent[: 2 * _OPENING])
        rules = sum(one.has("norm") or one.has("reversal") for one in self.person)
        shared = {
            "acknowledged": self._is_acknowledged,
            "objects": any(one.has("objects") for one in self.person[:2]),
            "was_asked": any(one.has("question") for one in self._asked[-2:]),
            "was_offered": any(one.has("proposes") or one.has("alternatives") for one in self._asked),
            "edits": self._has_edits,
            "crowd": math.log(max(1, len(self.person) / _TYPED)),
            "asks": any(one.has("question") for one in self.person),
        }
        return [
            {
                **_wording(one),
                **shared,
                **{cue: one.has(cue) for cue in ("errand", "wish", "later", "oneself")},
                "goes_on": one.share_in(self._settled | terms_of(self._asked)),
                "repeated": one.share_in(answer),
                "echoed": one.share_in(answer) * self._is_acknowledged,
                "among_rules": rules > (one.has("norm") or one.has("reversal")),
            }
            for one in self.person
        ]

    @cached_property
    def firmness_of_person(self) -> list[float]:
        return [chance(signals, PERSON, _COMMIT_ODDS * self._is_commit) for signals in self.signals_of_person]

    def signals_of_agent(self, at: int) -> Signals:
        one, rule = self.agent[at], max(self.firmness_of_person)
        return {
            **_wording(one),
            "reports": one.has("reports"),
            "acknowledges": self._is_acknowledged and at < _OPENING,
            "rule": rule,
            "edits": self._has_edits,
            "done": self._has_edits * rule,
            "crowd": math.log(max(1, len(self.agent) / _TYPED)),
            "finds": one.has("finds"),
            "position": math.log1p(at),
            "item": one.text.startswith("- "),
            "repeats": one.share_in(terms_of(self.person)) * rule,
            "recaps": one.share_in(self._settled),
            "accepted": self._offers[at] and self._is_accepted,
            "took": at < _OPENING and is_yes(self.person),
            "answers": self.person[-1].has("question"),
        }

    def firmness_of_agent(self, at: int) -> float:
        if self.is_unsettled(at):
            return UNSETTLED
        firmness = chance(self.signals_of_agent(at), AGENT)
        is_finding = (
            self.agent[at].has("finds")
            and len(self.agent[at].terms) > 4
            and self.agent[at].text[-1] not in ":?"
        )
        return max(firmness, _FINDING * is_finding, _AGREED * self._was_agreed(at))

    def _was_agreed(self, at: int) -> bool:
        """Whether it is the very option that the person picked, or a definite proposal that got a yes."""
        one = self.agent[at]
        if self._choice and one.option == self._choice:
            return True
        is_definite = (one.numbers or one.has("norm")) and not (one.has("question") or one.points_at_code)
        return self._is_accepted and one.has("proposes") and bool(is_definite)

    def is_unsettled(self, at: int) -> bool:
        """A proposal that nobody took up, or something that the person's next words turned down."""
        if self._choice and any(self._options):
            return self._options[at] != self._choice and (self._offers[at] or bool(self._options[at]))
        if self._offers[at]:
            # Of several options, a plain yes can only mean the one that was recommended.
            return not self._is_accepted or (bool(self._options[at]) and self._has_alternatives)
        is_echo = self._is_acknowledged and at < _OPENING
        return not is_echo and max(self.firmness_of_person) < 2 * FIRM and self._is_refused

    @cached_property
    def _offers(self) -> list[bool]:
        """For each of the agent's sentences, whether it belongs to a proposal."""
        found: list[bool] = []
        for one, option in zip(self.agent, self._options, strict=True):
            goes_on = any(found) and not one.has("reports") and not one.has("acknowledges")
            found.append(one.has("proposes") or goes_on or bool(option and option == self._choice))
        return found

    @cached_property
    def _options(self) -> list[int]:
        """For each of the agent's sentences, the option that it belongs to. A heading's option goes on."""
        found: list[int] = []
        heading = 0
        for one in self.agent:
            if one.option:
                heading = one.option if one.text.lower().startswith("option") or len(one.terms) < 8 else 0
            elif one.has("question") or one.has("recommends"):
                heading = 0
            found.append(one.option or heading)
        return found

    @cached_property
    def _has_alternatives(self) -> bool:
        return any(one.has("alternatives") for one in self.agent)

    @cached_property
    def _choice(self) -> int:
        return next(filter(None, (one.choice for one in self._reply)), 0)

    @cached_property
    def _is_accepted(self) -> bool:
        return is_yes(self._reply) and (bool(self._choice) or not self._is_refused)

    @cached_property
    def _is_refused(self) -> bool:
        return any(one.has("objects") for one in self._reply[:1])


def reverses(passage: Passage) -> bool:
    if passage.firmness < FIRM / 2:
        return False
    said = (*passage.said_by("person")[: 2 * _TYPED], *passage.said_by("agent")[:_OPENING])
    return any(Reading(text).has("reversal") for text in said)


def is_yes(said: Sequence[Reading]) -> bool:
    return any(one.has("accepts") for one in said[:1]) or any(one.choice for one in said[:3])


def within_bound(sentences: Sequence[Sentence]) -> tuple[Sentence, ...]:
    """Of a long exchange, what reads like a rule or a finding, and the start and end of each one's words."""
    if sum(len(one.text) for one in sentences) <= LONGEST_PASSAGE:
        return tuple(sentences)
    answer = sum(one.by == "person" for one in sentences)

    def distance(at: int) -> float:
        one = Reading(sentences[at].text)
        is_telling = any(map(one.has, ("norm", "decision", "reason", "finds")))
        near = min(abs(at - edge) for edge in (0, answer - 0.5, len(sentences) - 1))
        return near / (4 if is_telling else 1) / (2 if at < answer else 1)

    kept, size = [], 0
    for at in sorted(range(len(sentences)), key=distance):
        if (size := size + len(sentences[at].text)) <= LONGEST_PASSAGE:
            kept.append(at)
    return tuple(sentences[at] for at in sorted(kept))


def _wording(one: Reading) -> Signals:
    return {
        "bias": 1,
        **{cue: one.has(cue) for cue in _WORDING},
        "number": bool(one.numbers),
        "literal": one.has_literal,
        "prose": one.prose,
        "points_at_code": one.points_at_code,
        "introduces": one.text.endswith(":"),
        "of_tests": one.has("of_tests"),
        "length": math.log1p(min(len(one.terms), 12)),
    }
