"""Text into search terms: split identifiers, stems, and character pairs for scripts without spaces."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# With Thai, Lao, Burmese and Khmer, which have no spaces either.
_UNSPACED = (
    *("\u3040-\u30ff", "\u3400-\u4dbf", "\u4e00-\u9fff", "\uac00-\ud7af", "\uf900-\ufaff"),
    *("\u0e00-\u0eff", "\u1000-\u109f", "\u1780-\u17ff"),
)
_CJK = "".join(_UNSPACED)
# Vowel signs and points, which `\w` leaves out: Hebrew, Arabic and the scripts of India.
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
# This takes 8 ms to compile, which a hook is spared while it meets only ASCII.
_WORD = rf"[{_CJK}]+|[^\W{_CJK}]+(?:[{_MARKS}]+[^\W{_CJK}]*)*"
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øØłŁđĐðı", "oOlLdDdi", strict=True)) | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)
# A word's script says which stemmer it needs. In the Latin one it can't, and code is English.
_STEMMER_OF_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARMENIAN": "armenian",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_STOP_WORDS = """
    a about above after again also am an and any are as at be because been before being below between
    both but by can cannot could did didn do does doesn doing don down during each few for from further had
    has have having he her here him his how however i if in into is isn it its itself just ll me might more
    most must my no nor not now of off on once only or other our out over own please re same self she should
    so some such than thanks that the their them then there these they this those through to too under until
    up us ve very was we were what when where which while who whom why will with won would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_LONGEST_WORD = 80

_local = threading.local()  # a stemmer keeps state between calls


def words(text: str) -> list[str]:
    """Identifiers, words and runs of CJK characters, as written."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return re.findall(_WORD, unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """The search terms of `text`, in order and with repeats."""
    return [term for word in words(text) for term in word_terms(word)]


@lru_cache(maxsize=1 << 16)
def word_terms(word: str) -> tuple[str, ...]:
    """The terms of one of `words`: `maxRetries` and `MAX_RETRIES` both give max, retri and maxretri."""
    if is_unspaced(word):
        return tuple(word[at : at + 2] for at in range(max(1, len(word) - 1)))
    if len(word) > _LONGEST_WORD:
        return ()
    if not word.isascii() and (plain := unaccented(word)).isascii():
        word = plain
    parts = [part.lower() for part in (_PART.findall(word) if word.isascii() else word.split("_")) if part]
    stems = [_term(part) for part in parts if len(part) > 1 and part not in STOP_WORDS]
    if len(parts) > 1:
        stems.append(_term("".join(parts)))
    return tuple(stems)


def unaccented(word: str) -> str:
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", letters).translate(_PLAIN_LETTERS)


def is_unspaced(term: str) -> bool:
    """Whether it is in a script that has no spaces between its words."""
    return not term.isascii() and any(span[0] <= term[0] <= span[2] for span in _UNSPACED)


def stem(word: str, language: str = "english") -> str:
    if not hasattr(_local, language):
        setattr(_local, language, Stemmer.Stemmer(language, 0))
    stemmed: str = getattr(_local, language).stemWord(word)
    return stemmed


@lru_cache(maxsize=1 << 15)
def _term(word: str) -> str:
    if word.isascii():
        return stem(word)
    script = unicodedata.name(word[-1], "").partition(" ")[0]
    return unaccented(stem(word, _STEMMER_OF_SCRIPT.get(script, "english")) or word)
