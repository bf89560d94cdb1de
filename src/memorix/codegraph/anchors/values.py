"""The values and names that a claim states, and whether a file still has them."""

import re
import zlib
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import NamedTuple

from memorix.codegraph.anchors.shapes import Version
from memorix.codegraph.anchors.tokens import number
from memorix.core.redaction import redact
from memorix.core.terms import terms, word_terms

_NUMBER = re.compile(
    r"(?<![\w.#])(-?)(0[xX][\da-fA-F]{1,30}"
    r"|\d{1,30}(?:[,_]\d{3}){0,9}(?:\.\d{1,30}){0,3}(?:[eE][+-]?\d{1,2}\b)?)[ -]?([A-Za-z]*)",
    re.ASCII,
)
# Numbers that name something: `issue 12`, or `Python 3` inside a sentence. `Python 3.11` is telling enough.
_LABEL = re.compile(r"\b(?i:issue|pr|bug|ticket|lines?|cell|step|section|rfc|pep) $|[a-z,] [A-Z][a-z]+ $")
_INNER = re.compile(r"\d+(?:\.\d+)*")
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^"'`\n]{1,60})\1""", re.ASCII)
_WORD = re.compile(r"[A-Za-z][\w./-]{0,60}\w", re.ASCII)
_SMALL = "zero one/once/a/an two/twice three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: str(count) for count, words in enumerate(_SMALL.split()) for word in words.split("/")}
_COUNTS |= {"fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "sixty": "60"}
_COUNTS |= {"ninety": "90", "hundred": "100", "thousand": "1000"}
_COUNT = re.compile(rf"(?i)\b({'|'.join(_COUNTS)})\b(?=[ -]([a-z]+)|)", re.ASCII)
# What a quantity may be multiplied by, where the code counts in another unit.
_UNITS = {
    r"ms|millis\w*": ("0.001",),
    r"s|secs?|seconds?": ("1000",),
    r"mins?|minutes?": ("60", "60000"),
    r"h|hrs?|hours?": ("60", "3600", "3600000"),
    r"days?": ("24", "86400", "86400000"),
    r"weeks?": ("7", "168", "604800", "604800000"),
    r"years?": ("365", "31536000"),
    r"k|ki?b|kilobytes?": ("1000", "1024"),
    r"mi?b|megabytes?|million": ("1000000", "1048576"),
    r"gi?b|gigabytes?": ("1000000000", "1073741824"),
    r"%|percent": ("0.01",),
    r"xx": ("100",),  # a class of HTTP statuses
}


def replaced(stated: dict[str, bool], old: str, new: str) -> str | None:
    """The stated value that `old` has and `new` lacks. It may be a number inside: `30s`, `>=3.11`, `10L`."""
    if old not in stated and _INNER.sub("0", old) == _INNER.sub("0", new):
        pairs = zip(_INNER.findall(old), _INNER.findall(new), strict=True)
        old, new = next((pair for pair in pairs if pair[0] != pair[1]), (old, old))
    return old if old in stated and new not in stated else None


def is_stated(stated: dict[str, bool], value: str) -> bool:
    """Surely, and either whole or as its only number."""
    inner = _INNER.findall(value)
    return bool(stated.get(value) or (len(inner) == 1 and len(value) < 20 and stated.get(inner[0])))


def stated_values(claim: str) -> dict[str, bool]:
    """Each with whether it is surely meant as a value. A plain word, or a `1`, may be there by chance."""
    words = _WORD.findall(claim)
    values = dict.fromkeys((*words, *(word.lower() for word in words)), False)
    for _, (value, *others), is_sure in quantities(claim):
        values[value] = values.get(value) or is_sure
        for other in others:
            values[other] = values.get(other) or other.startswith("-")
    return values | {text: True for _, text in _QUOTED.findall(claim)}


def vanished(claim: str, then: str, source: bytes) -> str | None:
    """A value that the claim surely states, that its code had, and that is nowhere in the file any more."""
    text = source.decode("utf-8", "replace")
    for value, is_sure in stated_values(claim).items():
        written = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w)")
        if is_sure and written.search(then) and not written.search(text):
            return value
    return None


class Quantity(NamedTuple):
    shown: str
    forms: list[str]  # its own number, then what it comes to in other units
    is_sure: bool


def quantities(claim: str) -> list[Quantity]:
    found = []
    for match in _COUNT.finditer(claim):
        count, unit = _COUNTS[match[1].lower()], match[2] or ""
        others = _in_other_units(count, unit)
        is_article = match[1].lower() in ("a", "an")
        if not is_article or (others and unit != "second"):  # `a second caller` is no duration
            shown = f"{match[1]} {unit}" if is_article else match[1]
            found.append(Quantity(shown, [count, *others], bool(others) or int(count) > 2))
    for match in _NUMBER.finditer(claim):
        sign, digits, unit = match.groups()
        value = number(digits.replace(",", ""), one_type=True)
        labels = "." not in value and _LABEL.search(claim[max(0, match.start() - 30) : match.start()])
        is_sure = not (labels or (value in ("0", "1") and not (sign or unit == "s")))
        others = _in_other_units(value, "%" if claim[match.end(2) :][:1] == "%" else unit)
        found.append(Quantity(sign + digits, [value, *others, *([sign + value] if sign else [])], is_sure))
    return found


def _in_other_units(value: str, unit: str) -> list[str]:
    if not re.fullmatch(r"\d+(?:\.\d+)?", value):
        return []
    factors = next((own for names, own in _UNITS.items() if re.fullmatch(names, unit.lower())), ())
    return [number(f"{Decimal(value) * Decimal(factor):f}", one_type=True) for factor in factors]


_MOST_WATCHED = 8
_MARKS = 10
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:# |//|/\*|\* |-- ).*")
_VALUE = r"""(?:"[^"\n]{1,60}"|'[^'\n]{1,60}'|-?\d[\w.]{0,30}+|(?i:true|false)\b)"""
# `timeout = 30`, `"timeout": 30`, `timeout: int = 30`, `sleep(30)`, `retries < 30`, `EXPOSE 30`
_GLUE = r"""["'\]]{0,2}(?:(?::[\w\[\]|. ]{1,40}?)?\s*+(?:[:?]?=|[=!<>]=|=>|[:<>(,])[\s(]*+|[ \t]++)"""
_SETTING = re.compile(rf"(?<![\w-])([A-Za-z_][\w-]{{1,60}}+)(?={_GLUE}({_VALUE}))")


def watch(source: bytes, claim: str, names: Iterable[str]) -> tuple[str, ...]:
    """`names` are those in the claim that are no symbols. An entry is `name`, or `name value`."""
    present = [name for name in names if len(name) > 2 and name.encode() in source]
    if not claim:
        return tuple(present[:_MOST_WATCHED])
    text = _code(source)
    present = [name for name in present if _has(text, name)]
    topic, stated = set(terms(claim)), stated_values(claim)
    watched = []
    for name, values in _settings(text).items():
        if name in present and len(values) == 1:
            watched += [f"{name} {value}" for value in values]
            continue
        said = [value for value in sorted(values) if value in stated or is_stated(stated, value)]
        if said and topic.intersection(word_terms(name.replace("-", "_"))):
            sure = [value for value in said if is_stated(stated, value) or _is_choice(text, name, values)]
            watched += [f"{name} {value}" for value in sure]
    watched = [entry for entry in watched if _is_harmless(entry)]
    valued = {entry.partition(" ")[0] for entry in watched}
    return tuple([*watched, *(name for name in present if name not in valued)][:_MOST_WATCHED])


class Loss(NamedTuple):
    name: str
    value: str
    now: list[str] | None  # its present values; None if the name itself is gone

    @property
    def fact(self) -> str:
        name, value, now = self
        if now is None:
            return f"{name} is no longer there"
        return f"{name}: `{value}` became `{now[0]}`" if len(now) == 1 else f"{name} is no longer `{value}`"


def lost(source: bytes, watched: Iterable[str]) -> list[Loss]:
    """The entries that fail."""
    text = _code(source)
    failed = []
    for entry in watched:
        name, _, value = entry.partition(" ")
        if not _has(text, name):
            failed.append(Loss(name, value, None))
        elif value:
            found = re.findall(rf"(?<![\w-]){re.escape(name)}{_GLUE}({_VALUE})", text)
            if value not in (values := list(dict.fromkeys(map(_canonical, found)))):
                failed.append(Loss(name, value, [now for now in values if _is_harmless(f"{name} {now}")]))
    return failed


def marks_of(version: Version) -> tuple[str, ...]:
    """A sample of the file's own words that most edits leave alone."""
    words = set(re.findall(r"\w{4,40}", redact("\n".join(version.places)))) - {"REDACTED"}
    if len(words) < _MARKS:
        start = redact(version.source[:4000].decode("utf-8", "ignore"))
        words.update(re.findall(r"\b[^\W\d]\w{3,39}\b", _COMMENT_LINE.sub("", start).replace("REDACTED", "")))
    chosen = sorted(words, key=lambda word: (len(word) < 7, zlib.crc32(word.encode())))[:_MARKS]
    return tuple(word for word in chosen if redact(word) == word)


def share_of_marks(source: bytes, marks: Collection[str]) -> float:
    return sum(mark.encode() in source for mark in marks) / len(marks) if marks else 0.0


def is_rewritten(source: bytes, marks: Collection[str]) -> bool:
    return len(marks) >= _MARKS and not share_of_marks(source, marks)


def _code(source: bytes) -> str:
    return _COMMENT_LINE.sub("", source.decode("utf-8", "replace"))


def _has(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _settings(text: str) -> dict[str, set[str]]:
    settings: dict[str, set[str]] = {}
    for name, value in _SETTING.findall(text):
        settings.setdefault(name, set()).add(_canonical(value))
    return settings


def _is_choice(text: str, name: str, values: set[str]) -> bool:
    """Whether it is only ever assigned one value, as in `mode = "lazy"`: then a plain word may mean that."""
    assigned = re.search(rf"""(?<![\w-]){re.escape(name)}["']?\s*[:=][^=]""", text)
    return bool(assigned) and len(values) == 1 and not set(terms(name)).intersection(terms(*values))


def _canonical(value: str) -> str:
    return value[1:-1] if value[0] in "\"'" else number(value, one_type=True)


def _is_harmless(entry: str) -> bool:
    name, _, value = entry.partition(" ")
    setting = f'{name} = "{value}"'
    return redact(setting) == setting
