"""Text into search terms: split identifiers, stems, and character pairs for scripts without spaces."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# With Thai, Lao, Burmese and Khmer, which have no spaces either.
_CJK = (
    r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
)
_WORD = re.compile(rf"[{_CJK}]+|[^\W{_CJK}]+")
_IS_CJK = re.compile(rf"[{_CJK}]")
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
    return _WORD.findall(text if text.isascii() else unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """The search terms of `text`, in order and with repeats."""
    return [term for word in words(text) for term in word_terms(word)]


@lru_cache(maxsize=1 << 16)
def word_terms(word: str) -> tuple[str, ...]:
    """The terms of one of `words`: `maxRetries` and `MAX_RETRIES` both give max, retri and maxretri."""
    if _IS_CJK.match(word):
        return tuple(word[at : at + 2] for at in range(max(1, len(word) - 1)))
    if len(word) > _LONGEST_WORD:
        return ()
    parts = [part.lower() for part in (_PART.findall(word) if word.isascii() else word.split("_")) if part]
    stems = [_stem(part) for part in parts if len(part) > 1 and part not in STOP_WORDS]
    if len(parts) > 1:
        stems.append(_stem("".join(parts)))
    return tuple(stems)


def _stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    stem: str = _local.stemmer.stemWord(word)
    return stem
