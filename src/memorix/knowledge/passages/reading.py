"""Reads one sentence for the cues in `cues.toml`: whether it lays down a rule, asks, proposes or agrees."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from memorix.core.terms import STOP_WORDS, terms, words

_COUNTS = (
    "zero",
    "",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_NUMBER = re.compile(rf"\d+|\b(?:{'|'.join(filter(None, _COUNTS))}|twenty|half|once|twice)\b")
_FILE_OR_LINE = re.compile(
    r"\w\.[a-z]{1,4}:\d|\b[Ll]ines? ~?\d|\w/[\w-]+/[\w./-]+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
)
_NO_QUANTITY = re.compile(r"^(?:- )?\d+[.)] |#\d+|:\d[\d-]*|\blines? ~?[\d-]+|\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_LITERAL = re.compile(r'`|\w_\w|[a-z][A-Z]|\b[A-Z]{3,}\b|(?<!\w)[-.]{1,2}\w|"[^"]{1,30}"')
_OPTION = re.compile(r"(?:- )?(?:option ([1-9a-e])\b|([1-9a-e])[.):] )")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_THEN = r"(?=[.,!:;)]| (?:please|it is|then|but|and|is|with)\b|$)"
_CHOICE = re.compile(
    rf"^(?:\w+[,.] )?#?([1-5a-e]){_THEN}"
    rf"|\b(?:option|go with|going with|number|take|pick|do) \(?#?([1-5a-e]){_THEN}"
    rf"|\bthe ({'|'.join(_ORDINALS)})(?: one| option|(?=[.,!;]|$))"
)


class Reading:
    def __init__(self, text: str) -> None:
        self.text = text
        self._plain = re.sub(r"`[^`]*`", "code", text).lower().replace("’", "'")
        self._cues: dict[str, bool] = {}

    def has(self, cue: str) -> bool:
        if cue not in self._cues:
            self._cues[cue] = bool(_pattern(cue).search(self._plain))
        return self._cues[cue]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    def share_in(self, others: frozenset[str]) -> float:
        return len(self.terms & others) / (len(self.terms) + 1)

    @cached_property
    def numbers(self) -> frozenset[str]:
        """Its quantities, in digits."""
        found = _NUMBER.findall(_NO_QUANTITY.sub("", self.text.lower()))
        return frozenset(str(_COUNTS.index(one)) if one in _COUNTS else one for one in found)

    @property
    def prose(self) -> float:
        """From 0 for code, a log or a table's row, to 1 for a sentence with its share of small words."""
        said = words(self._plain)
        return min(1, 4 * sum(word in STOP_WORDS for word in said) / (len(said) + 1))

    @property
    def points_at_code(self) -> bool:
        """A report on the work of the moment names files and lines, as a rule seldom does."""
        return bool(_FILE_OR_LINE.search(self.text))

    @property
    def has_literal(self) -> bool:
        return bool(_LITERAL.search(self.text))

    @property
    def option(self) -> int:
        """Which of several it begins, from 1; else 0."""
        return _number(_OPTION.match(self._plain))

    @property
    def choice(self) -> int:
        """Which option it picks, from 1; else 0."""
        return _number(_CHOICE.search(self._plain))


def terms_of(readings: Iterable[Reading]) -> frozenset[str]:
    return frozenset().union(*(one.terms for one in readings))


def _number(found: re.Match[str] | None) -> int:
    if not found:
        return 0
    word = next(filter(None, found.groups()))
    return int(word) if word.isdigit() else (_ORDINALS if len(word) > 1 else tuple("abcde")).index(word) + 1


@cache
def _pattern(cue: str) -> re.Pattern[str]:
    return re.compile("|".join(_cues()[cue]))


@cache
def _cues() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
