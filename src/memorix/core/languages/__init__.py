"""What people write, as against code: the words that say nothing, and those that stand for one another."""

import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memorix.core.terms import is_unspaced, stem, unaccented, word_terms, words

# Tried on a text that is too short to show its language.
COMMON_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch")
_LETTERS = {"german": "äöüß", "french": "èêàç", "spanish": "ñáíó", "portuguese": "ãõç", "polish": "ąęłśż"}
_LONGEST_ENTRY = 9  # characters of a Chinese or Japanese word in the glossary
_LONGEST_PHRASE = 3  # words


class _FunctionWords(NamedTuple):
    own: frozenset[str]  # which show that a text is in the language
    every: frozenset[str]  # without their accents


class _Glossary(NamedTuple):
    # By the stems of a word or a phrase: its length, and the terms of like meaning.
    synonyms: dict[tuple[str, ...], list[tuple[int, frozenset[str]]]]
    english: dict[str, str]  # by Chinese or Japanese word
    phrases: dict[str, str]  # the first word of its row, by the two words of a phrase


def prose_terms(text: str) -> list[str]:
    """`terms`, without the words that say nothing in the text's own language."""
    idle = [_function_words()[name].every for name in languages_of(text)]
    return [
        term
        for word in words(text)
        if not (idle and any(_plain(word) in listed for listed in idle))
        for term in word_terms(word)
    ]


def languages_of(text: str) -> list[str]:
    """The names of the stemmers, other than English, that the text shows signs of."""
    said = {word.lower() for word in words(text) if not word.isupper()}
    letters = set() if text.isascii() else set(text.lower())
    return [
        name
        for name, listed in _function_words().items()
        if not (listed.own.isdisjoint(said) and letters.isdisjoint(_LETTERS.get(name, "")))
    ]


def translated_terms(text: str) -> list[str]:
    """The English terms for those of its Chinese and Japanese words that the glossary has."""
    runs = () if text.isascii() else filter(is_unspaced, words(text))
    return [term for run in runs for word in _in_english(run) for term in word_terms(word)]


def phrase_terms(text: str) -> list[str]:
    """The glossary's one word for each of its phrases: `pr` for "pull request"."""
    said, phrases = words(text.lower()), _glossary().phrases
    pairs = (f"{first}_{second.removesuffix('s')}" for first, second in pairwise(said))
    return [term for pair in pairs if pair in phrases for term in word_terms(phrases[pair])]


def synonyms_in(text: str) -> Iterator[tuple[list[str], frozenset[str]]]:
    """The terms of each word or phrase that the glossary has, with the terms that may stand for it."""
    said = [one for word in words(text) for one in (_in_english(word) if is_unspaced(word) else [word])]
    stems = [stem(word.lower()) for word in said]
    for at in range(len(said)):
        for end in range(at + 1, min(at + _LONGEST_PHRASE, len(said)) + 1):
            for length, others in _glossary().synonyms.get(tuple(stems[at:end]), ()):
                if len("_".join(said[at:end])) >= length:  # "custom" is no form of "customer"
                    yield [term for word in said[at:end] for term in word_terms(word)[-1:]], others


def _in_english(run: str) -> Iterator[str]:
    """The longest word at each place."""
    english, at = _glossary().english, 0
    while at < len(run):
        tried = (run[at : at + length] for length in range(_LONGEST_ENTRY, 1, -1))
        if word := next(filter(english.__contains__, tried), ""):
            yield english[word]
        at += len(word) or 1


def _plain(word: str) -> str:
    return word.lower() if word.isascii() else unaccented(word.lower())


@cache
def _function_words() -> dict[str, _FunctionWords]:
    found = {}
    for name, listed in tomllib.loads(_read("function_words.toml")).items():
        own = listed.partition("|")[0]
        found[name] = _FunctionWords(frozenset(own.split()), frozenset(unaccented(listed).split()))
    return found


@cache
def _glossary() -> _Glossary:
    glossary = _Glossary({}, {}, {})
    for row in _read("glossary.txt").splitlines():
        if row and not row.startswith("#"):
            english, _, unspaced = (part.split() for part in row.partition("|"))
            terms = frozenset(term for word in english if word.isalnum() for term in word_terms(word)[-1:])
            for entry in (word.removeprefix("~") for word in english):
                stems = tuple(map(stem, entry.split("_")))
                glossary.synonyms.setdefault(stems, []).append((len(entry), terms))
            glossary.phrases.update({one.removesuffix("s"): english[0] for one in english if "_" in one})
            glossary.english.update(dict.fromkeys(unspaced, english[0]))
    return glossary


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
