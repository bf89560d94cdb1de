"""What a claim's text states: its words, the code that it names, its values, and how it puts them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from http import HTTPStatus
from typing import NamedTuple

from memorix.codegraph.anchors.tokens import number
from memorix.codegraph.anchors.values import quantities
from memorix.codegraph.verdicts.steps import is_literal, is_prose, is_string, is_word
from memorix.core.terms import STOP_WORDS, terms

_LONGEST_TEXT = 2000
_LONGEST_MESSAGE = 240
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*")
_CODE_LIKE = re.compile(r"[A-Za-z\d]_|_[A-Za-z]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_PATH = re.compile(r"(?<!\S)`?[\w.-]+(?:/[\w.-]+)+\.\w{1,5}\b")
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^"'`\n]{1,80})\1(?!\w)""")
_SPELLED = re.compile(
    r"(?<![\w-])-{0,2}\w+(?:[-/.]\w+)+|(?<![\w-])--?[A-Za-z]\w*|(?<!\S)\.\w+|\b[A-Z][A-Z\d_]{2,}\b"
)
_INNER_NUMBER = re.compile(r"(?<![\d.{%])\d+(?:\.\d+)*")
# Words of any note, which point to no line.
_FILLER = frozenset(
    terms(
        """use call function method code make instead rather unless always never keep need still even every
        one way thing like via without whether since whenever already actually silently just else either
        will want means note remember gotcha don won aren wasn anything nothing everything something
        helper happens live defined go goes get give take pass"""
    )
)
_WEAK = frozenset(terms("default return set value new type name true false none null nil error err string"))
# What people write for what code spells otherwise.
_SPELLINGS = {
    "raise throw panic fail reject refuse abort error exception": "raise throw panic bail reject err errorf",
    "strip drop remove delete discard clear": "remove del delete pop clear strip trim discard",
    "cap clamp limit most least bound maximum minimum": "min max limit clamp",
    "skip ignore": "continue skip ignore",
    "case insensitive insensitively lowercase uppercase": "lower upper fold lowercase uppercase ignorecase",
    "order sorted alphabetical": "sort reversed",
    "wait backoff pause": "sleep delay wait",
    "copy": "clone copy",
    "directory folder": "dir cwd chdir mkdir",
    "default enabled disabled": "true false",
    "log logged print warn": "log logger print println eprintln warn warning",
    "swallow catch caught": "except catch rescue recover",
    "retry attempt try": "retry attempt tries",
    "empty missing absent unset": "empty none nil null undefined",
    "prefix start begin": "prefix startswith",
    "suffix end extension": "suffix endswith ext",
}
_ALSO = {term: frozenset(terms(code)) for said, code in _SPELLINGS.items() for term in terms(said)}
_STATUS_NAMES = {status.name.replace("_", "").lower(): str(status.value) for status in HTTPStatus}
_SECONDS = {"millisecond": "0.001", "second": "1", "minute": "60", "hour": "3600", "day": "86400"}


class Value(NamedTuple):
    shown: str
    forms: frozenset[str]  # as code may spell it
    is_sure: bool  # a `1`, or the `3` of `Python 3`, may be there by chance
    is_number: bool = True


class Reading:
    """`subjects` are the names of the anchored code. They say where to look, and not what for."""

    def __init__(self, text: str, subjects: Collection[str] = ()) -> None:
        self.whole = text[:_LONGEST_TEXT]
        self.text = _NAME.sub(
            lambda name: " " if _is_subject(name, subjects) else name[0], _PATH.sub(" ", self.whole)
        )
        self.words = frozenset(_NAME.findall(self.text))
        self.terms = frozenset(term for term in terms(self.text) if not term.isdigit()) - _FILLER
        prose = " ".join(word for word in sorted(self.words) if not _CODE_LIKE.search(word))
        self._plain = sorted(self.terms.intersection(terms(prose)))  # the others are parts of names
        self._lowered = {word.lower() for word in self.words} - STOP_WORDS
        self._matches: dict[str, frozenset[str]] = {}

    @cached_property
    def names(self) -> frozenset[str]:
        """The words that are written as code."""
        quoted = (name for span in re.findall(r"`[^`\n]+`", self.text) for name in _NAME.findall(span))
        called = re.findall(r"(\w+)\((?!s\))", self.text)
        return frozenset((*quoted, *called, *filter(_CODE_LIKE.search, self.words)))

    @cached_property
    def values(self) -> list[Value]:
        found = [Value(shown, frozenset(forms), sure) for shown, forms, sure in quantities(self.text)]
        spelled = [*(text for _, text in _QUOTED.findall(self.text)), *_SPELLED.findall(self.text)]
        return found + [
            Value(text, frozenset([text.lower()]), True, False)
            for text in dict.fromkeys(spelled)
            if not text[0].isdigit() or not any(text in value.shown for value in found)
        ]

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)(?<![\w-])(?:{pattern})\b", self.whole))

    def matched(self, tokens: Iterable[str]) -> frozenset[str]:
        """What of the claim these tokens have: a term, `~` and a synonym's term, or `=` and a whole name."""
        found: set[str] = set()
        for text in tokens:
            if text not in self._matches:
                self._matches[text] = frozenset(self._matching(text))
            found |= self._matches[text]
        return frozenset(found)

    def commented(self, comment: str) -> frozenset[str]:
        """The claim's terms that a comment has, each behind a `#`."""
        return frozenset(f"#{term}" for term in self.terms.intersection(terms(comment)) - _WEAK)

    def is_named(self, name: str) -> bool:
        """Whether the claim has every word of a name."""
        every = frozenset(terms(name))
        parts = every - _FILLER - _WEAK or every
        whole = max(parts, key=len, default="")
        return bool(parts) and (whole in self.terms or (len(parts) > 1 and parts - {whole} <= self.terms))

    def stated(self, tokens: Sequence[str]) -> frozenset[Value]:
        """The claim's values that these tokens have."""
        if not self.values:
            return frozenset()
        forms = forms_in(tuple(tokens))
        strings = [text[1:].lower() for text in tokens if is_string(text) and len(text) <= _LONGEST_MESSAGE]
        run = "".join(tokens).lower() if "-" in tokens else ""  # `--flag` and `ubuntu-latest`, unquoted
        return frozenset(
            value
            for value in self.values
            if value.forms & forms or (not value.is_number and _is_within(value.shown.lower(), strings, run))
        )

    def coverage(self, keys: Iterable[str | Value]) -> float:
        """The part of its plain words that are among them."""
        found = {key.lstrip("~#") for key in keys if isinstance(key, str)}
        wanted = set(self._plain) - _WEAK
        return len(wanted & found) / len(wanted) if wanted else 1.0

    def worth(self, key: str | Value) -> float:
        """How much it says that some code has this of the claim."""
        if isinstance(key, Value):
            return 1.5 if key.is_sure else 0.5
        if key[0] in "=~#":
            return 1.0 if key[0] == "=" else 0.6
        return 0.3 if key in _WEAK else 1.0 if key in self._plain else 0.5

    def _matching(self, text: str) -> Iterator[str]:
        if text in self.names or (is_string(text) and text[1:].lower() in self._lowered):
            yield "=" + text.removeprefix('"').lower()
        for own in _terms_of(text) - _FILLER:
            if own in self.terms:
                yield own
            elif like := next((term for term in self._plain if _is_like(own, term)), None):
                yield like
            elif like := next((term for term in self._plain if own in _ALSO.get(term, ())), None):
                yield "~" + like


def _is_like(own: str, term: str) -> bool:
    """Code shortens words and runs them together: `env` is `environment`, and `isupper` has `upper`."""
    if len(own) >= 3 and term.removeprefix("un").startswith(own):
        return True
    return (len(term) >= 4 and own.startswith(term)) or (len(term) > 4 and own.endswith(term))


def _is_subject(name: re.Match[str], subjects: Collection[str]) -> bool:
    if name[0] not in subjects:
        return False
    around = name.string[max(0, name.start() - 1) : name.end() + 1]
    return not name[0].islower() or "_" in name[0] or around[0] in "`." or around[-1] in "`("


def _is_within(shown: str, strings: list[str], run: str) -> bool:
    if len(shown) < 3 or (shown not in run and not any(shown in text for text in strings)):
        return False
    whole = re.compile(rf"(?<![a-z\d]){re.escape(shown)}(?![a-z\d])")
    return any(map(whole.search, strings)) or ("-" in shown and shown in run)


@lru_cache(maxsize=1 << 14)
def _terms_of(text: str) -> frozenset[str]:
    if is_prose(text) and len(text) > _LONGEST_MESSAGE:
        return frozenset()  # a help text tells of everything
    return frozenset(terms(text[:400])) if is_word(text) or is_literal(text) else frozenset()


@lru_cache(maxsize=1 << 12)
def forms_in(tokens: tuple[str, ...]) -> frozenset[str]:
    """Every value in them: as written, as a product such as `8 * 1024`, or inside a version."""
    forms: set[str] = set()
    for text in tokens:
        if is_string(text):
            forms.add(text[1:].lower())
        elif is_word(text) and (
            code := _STATUS_NAMES.get(text.lower().replace("_", "").removeprefix("status"))
        ):
            forms.add(code)
        if is_literal(text) and len(text) < 40:
            for digits in _INNER_NUMBER.findall(text):
                parts = digits.split(".")
                forms.update(number(".".join(parts[:size]), one_type=True) for size in (2, len(parts)))
                is_version = len(parts) > 2 or (len(parts) > 1 and is_string(text)) or set(parts[1:]) == {"0"}
                forms.update(parts[:1] if is_version and parts[0] != "0" else ())
    return frozenset(forms.union(amounts(tokens)))


def amounts(tokens: Sequence[str]) -> Iterator[str]:
    """Each number, or what a product such as `8 * 1024` or `3 * time.Minute` comes to."""
    product: Decimal | None = None
    for at, text in enumerate(tokens):
        before = tokens[at - 1] if at else ""
        unit = _SECONDS.get(text.lower().removesuffix("s")) if before == "." else None
        factor = unit or (
            text if text[:1].isdigit() and re.fullmatch(r"\d{1,20}(?:\.\d{1,20})?", text) else None
        )
        if factor and product is not None and before == "<<" and text.isdigit() and int(text) < 64:
            product *= 2 ** int(text)
        elif factor:
            product = Decimal(factor) * (1 if product is None else product)
        elif text not in ("*", "<<", ".", "time"):
            product = None
        if product is not None and factor and {"*", "<<"}.isdisjoint(tokens[at + 1 : at + 2]):
            yield number(f"{product:f}", one_type=True)
