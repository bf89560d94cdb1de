"""For a purge: which of a claim's words may be what it is purged for. Nobody says, so shape and use tell."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from memorix.core.terms import STOP_WORDS
from memorix.knowledge.claims.sentences import sentences

_SHORTEST = 4
_WORD = re.compile(r"""[^\s"'`“”‘’()\[\]{}<>,;=，。]+""")
_QUOTED = re.compile(r"""(?<!\w)["'`“‘]([^"'`“”‘’\n]{4,200})["'`”’]""")
_LOGIN = r"pass(?:word|wd|phrase|code)?s?|pwd?|pin|logins?|secrets?|credentials?"
_ABOUT_SECRETS = re.compile(rf"(?i)(?<![a-z])(?:{_LOGIN}|keys?|tokens?|(?:log|sign)s? in)(?![a-z])|密码|口令")
_GIVEN = re.compile(rf"(?i)(?<![a-z])(?:{_LOGIN})\b[^,;]{{0,60}}?(?: is| was|:| ?=) ?(\S+?)(?:[,;]|\.?$)")
# Letters with digits, signs that no word has, a long number, or several words in a chain.
_ODD = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{6,}|.*\w[!#$%^&*+~?|]+\w.*|\d{6,}|(?:\w{3,}-){2,}\w{3,}")
# A quantity, a version, a date and a commit have letters and digits too.
_MEASURE = re.compile(
    r"[\d.,]+-?[a-zA-Z]+|[A-Za-z-]*\d+(?:\.\d+)+|\d{4}-[\d:.TZ-]+|(?!\d+$)[\da-f]{7,12}|[\da-f]{40}"
)


class Giveaways(NamedTuple):
    """In lower case. Each set holds the one before it."""

    secrets: frozenset[str] = frozenset()  # look like one
    suspects: frozenset[str] = frozenset()  # names, numbers, and words that stand beside talk of a secret
    own: frozenset[str] = frozenset()  # all that no other claim and no code uses


def giveaways(
    texts: Iterable[str], asides: Iterable[str], names: Set[str], values: Set[str], usual: Set[str]
) -> Giveaways:
    """`texts` are the claim's, and `asides` its reasons and evidence.

    `names` and `values` are those in anchored code. `usual` are the words of the other claims.
    """
    secrets: set[str] = set()
    suspects: set[str] = set()
    own: set[str] = set()
    for text in texts:
        for sentence in sentences(text):
            words = [word for word in words_in(sentence) if not _is_name(word, names)]
            secrets.update(_secrets(sentence, words, values))
            own.update(words)
            is_about_secrets = _ABOUT_SECRETS.search(sentence)
            suspects.update(
                word
                for word in words
                if not _ABOUT_SECRETS.fullmatch(word)
                and (is_about_secrets or word.lower() in values or _stands_out(word, sentence))
            )
    for sentence in (sentence for aside in asides for sentence in sentences(aside)):
        secrets.update(_secrets(sentence, list(words_in(sentence)), values))
    sure = frozenset(word.lower() for word in secrets if not _is_name(word, names))
    return Giveaways(sure, *(sure | ({word.lower() for word in some} - usual) for some in (suspects, own)))


def words_in(text: str) -> Iterator[str]:
    """A path or a login counts piece by piece, and so does a word that stands in a script without spaces."""
    for match in _WORD.finditer(text):
        pieces = re.split(r"[:/@\\]|[\u2e80-\ud7ff]+", match[0])
        for piece in pieces if "/" in match[0] else dict.fromkeys([match[0], *pieces]):
            word = piece.strip(".:!?*_-")
            if len(word) >= _SHORTEST and word.lower() not in STOP_WORDS and word != "REDACTED":
                yield word


def pattern_of(words: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them. A plain word or number must stand alone, and any other may be glued to anything."""
    choices = [
        re.escape(word)
        if _is_odd(word) and not word.isdigit()
        else rf"(?<![a-z\d]){re.escape(word)}(?![a-z\d])"
        for word in sorted(words, key=lambda word: (-len(word), word))
    ]
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def _secrets(sentence: str, words: list[str], values: Set[str]) -> Iterator[str]:
    yield from filter(_is_odd, words)
    if _ABOUT_SECRETS.search(sentence):
        yield from _QUOTED.findall(sentence)
        given = {word for said in _GIVEN.findall(sentence) for word in words_in(said)}
        for word in words:
            if word in given or (word.lower() in values and not _ABOUT_SECRETS.fullmatch(word)):
                yield word


def _is_odd(word: str) -> bool:
    return bool(_ODD.fullmatch(word[:200])) and not _MEASURE.fullmatch(word)


def _stands_out(word: str, sentence: str) -> bool:
    return not word.isalpha() or not (word[1:] if sentence.startswith(word) else word).islower()


def _is_name(word: str, names: Set[str]) -> bool:
    return all(part in names for part in re.split(r"[.:/]+", word.lower().removesuffix("()")))
