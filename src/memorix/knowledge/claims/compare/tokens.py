"""A sentence into tokens, by the lists of `vocabulary.toml`: words, quantities, versions, paths and names."""

import re
import tomllib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from memorix.core.terms import word_terms

CJK = r"\u3040-\u30ff\u3400-\u9fff"


def stem(word: str) -> str:
    return (word_terms(word) or (word,))[-1] if word.isascii() and word.isalpha() else word


class Vocabulary:
    def __init__(self) -> None:
        table = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
        rows = [row for value in table.values() if isinstance(value, list) for row in value]
        rows += [value for value in table.values() if isinstance(value, str)]
        entries = {entry for row in rows for entry in row.split()} - {"*", "|"}
        # Keyed by a phrase's words, and for Chinese and Japanese by the entry itself.
        self.phrases = {tuple(entry.split("_")): entry for entry in entries if "_" in entry}
        self.phrase_starts = {phrase[0] for phrase in self.phrases}
        self.entries = frozenset(entries)
        self.cjk = sorted((entry for entry in entries if re.match(f"[{CJK}]", entry)), key=len, reverse=True)

        self._synonyms = {
            stem(word): stem(row.split()[0]) for row in table["synonyms"] for word in row.split()
        }
        self.noise, self.negations, self.conditions, self.auxiliaries, self.hedges, self.pronouns = (
            frozenset(table[name].split())
            for name in ("noise", "negations", "conditions", "auxiliaries", "hedges", "pronouns")
        )
        self.light, self.generic, self.many, self.verbs, self.qualifiers, self.attributes = (
            frozenset(self.meaning(word) for word in table[name].split())
            for name in ("light", "generic", "many", "verbs", "qualifiers", "attributes")
        )
        self.placing, self.numbered, self.labels, self.measures, self.adjectives = (
            frozenset(self.meaning(word) for word in table[name].split())
            for name in ("placing", "numbered", "labels", "measures", "adjectives")
        )
        self.acquainting = frozenset(table["acquainting"].split())
        self.categories = frozenset(map(self.meaning, table["categories"].split()))
        self.reaching = frozenset(map(self.meaning, table["reaching"].split()))
        self.bounds = {self.meaning(word): row.split()[0] for row in table["bounds"] for word in row.split()}
        self.answering = frozenset(
            (self.meaning(verb), preposition)
            for verb, _, preposition in (entry.partition("+") for entry in table["answering"].split())
        )
        self.poles = {
            word: (row.split()[0], side == 0)
            for row in table["opposites"]
            for side, half in enumerate(row.split("|"))
            for word in half.split()
            if word != "*"
        }
        self.choices = {word: row.split()[0] for row in table["alternatives"] for word in row.split()}
        self.numbers = {
            word: value
            for spelled in (table["numbers"]["words"].split(), table["numbers"]["han"])
            for value, word in enumerate(spelled)
        } | {"两": 2}
        self.units: dict[str, tuple[str, float]] = {
            name + plural: (dimension, size)
            for names, (dimension, size) in table["units"].items()
            for name in names.split()
            for plural in (("", "s") if len(name) > 1 and name.isascii() else ("",))
        }

    def meaning(self, word: str) -> str:
        """One key for a lower-case word, its inflections and its synonyms."""
        key = stem(word)
        return self._synonyms.get(key, key)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


class Token(NamedTuple):
    kind: str  # word, name, code, path, version, clock, mark, or a quantity's dimension
    word: str  # in lower case
    key: str  # equal for tokens that mean the same
    exact: str  # equal only where it is safe to merge two claims
    shown: str


def _by_24_hours(time: re.Match[str]) -> str:
    return f"{int(time[1]) % 12 + 12 * (time[3] in 'pP'):02}{time[2] or ':00'}"


# Each with what a sentence must hold, in lower case, for the pattern to be worth trying.
_REWRITES: tuple[tuple[str, str, str | Callable[[re.Match[str]], str]], ...] = (
    ("can", r"(?i)\bcan['’]t\b|\bcannot\b", "can not"),
    ("won", r"(?i)\bwon['’]t\b", "will not"),
    ("", r"[nN]['’][tT]\b", " not"),
    ("", r"(?=['’(*])(?:(?<=\w)['’](?:s|ll)\b|\(\)|(?<![\w*])\*\*(?=\w[^*]*\*\*)|(?<=\w)\*\*(?![\w*]))", ""),
    (
        "",
        r" (?=(?:second|minute|hour|day|night|week|month|year)\b)(?:(?<=\bevery )|(?<=\ba )|(?<=\ban ))",
        " 1 ",
    ),
    ("per 1 ", r"\bper 1 ", "per "),
    ("每", r"每(?=秒|分钟|小时|天|周)", "每1"),
    ("hourly", r"\bhourly\b", "every 1 hour"),
    ("ly", r"\b(?:daily|nightly)(?=\W*$)", "every 1 day"),
    ("weekly", r"\bweekly(?=\W*$)", "every 1 week"),
    ("midnight", r"\bat midnight\b", "at 00:00"),
    ("m", r"(?=\d)\b(\d\d?)(:\d\d)? ?([apAP])[mM]\b", _by_24_hours),
    ("noon", r"\bat noon\b", "at 12:00"),
    ("ship", r"\bships? with\b", "includes"),
    ("twice", r"\btwice\b", "2 times"),
    ("once", r"(?<!least )(?<!most )(?<!exactly )(?<!at )\bonce(?=\W*$| (?:at|per|on|in|every)\b)", "1 time"),
    (":", r"(?<![/\w.])(?:localhost)?:(?=\d{2,5}\b(?!/))", "port "),
)
_compiled = cache(re.compile)
_LETTER = rf"[^\W{CJK}]"


@cache
def _pattern() -> re.Pattern[str]:
    known = vocabulary()
    units = "|".join(map(re.escape, sorted(known.units, key=len, reverse=True)))
    spelled = "|".join(word for word in known.numbers if word.isascii())
    return re.compile(
        rf"""`(?P<quoted>[^`]+)`
        |(?P<url>[a-z]+://[^\s`]*[\w/])
        |(?P<clock>\d\d?:\d\d(?::\d\d)?|\d{{4}}-\d\d-\d\d)(?!{_LETTER})
        |(?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}}|\d+\.x)(?![/-]|{_LETTER})
        |(?P<number>-?\d+(?:,\d{{3}})*(?:\.\d+)?|(?i:{spelled})\b|[一二两三四五六七八九十](?=[次秒天个分小回]))
            (?:[ -]?(?P<unit>(?i:{units})))?(?![A-Za-z0-9_]|[-/.]{_LETTER})
        |(?P<word>(?:--?|[~.]{{0,4}}/\.?|[.$@\#])?{_LETTER}+(?:(?:[-./\\]|::|/\.){_LETTER}+)*(?:/|\+\+|\#)?)
        |(?P<cjk>{"|".join(known.cjk)}|[\u30a0-\u30ff]+|[{CJK}])
        |(?P<mark>!(?=[=\w])|[^\s.!"'“”‘’`。、「」])""",
        re.VERBOSE,
    )


def tokens_of(sentence: str) -> list[Token]:
    lowered = sentence.lower()
    for hint, pattern, replacement in _REWRITES:
        if hint in lowered:
            sentence = _compiled(pattern).sub(replacement, sentence)
    found: list[Token] = []
    for match in _pattern().finditer(sentence):
        shown = match[0]
        if (group := match.lastgroup) == "word":
            found += _word(shown, not found)
        elif group == "quoted":
            found.append(_quoted(match["quoted"]))
        elif match["url"]:
            found.append(Token("path", shown.lower(), shown.rstrip("/"), shown.rstrip("/"), shown))
        elif match["number"]:
            found.append(_quantity(match["number"], match["unit"], shown))
        elif match["cjk"]:
            found.append(Token("word", shown, vocabulary().meaning(shown), shown, shown))
        else:
            key = shown.removeprefix("v")
            found.append(Token(match.lastgroup or "mark", key, key, key, shown))
    return _with_phrases(found)


@lru_cache(maxsize=1 << 12)
def _quoted(code: str) -> Token:
    inner = tokens_of(code)
    if len(inner) == 1 and inner[0].kind not in ("word", "name"):
        return inner[0]
    return Token("code", code.lower(), code.lower(), code, code)


def _quantity(number: str, unit: str | None, shown: str) -> Token:
    known = vocabulary()
    digits = str(known.numbers.get(number.lower(), number)).replace(",", "")
    if not unit:
        # Kept as written: 3.1 and 3.10 are two versions, and a long id is no float.
        return Token("version" if "." in digits else "count", digits, digits, digits, shown)
    dimension, size = known.units[unit.lower()]
    amount = f"{float(digits) * size:.15g}"
    key = amount if dimension == "count" else f"{amount} {dimension}"
    # Megabits and mebibytes are not megabytes, and "5m" may be metres or millions.
    vague = unit if unit.lower() == "m" or (dimension == "size" and unit[-1] == "b") or "iB" in unit else ""
    return Token(dimension, key, key, key + vague, shown)


@lru_cache(maxsize=1 << 15)
def _word(shown: str, first: bool) -> tuple[Token, ...]:
    known = vocabulary()
    word = shown.lower()
    if word in known.entries or shown.isalpha():
        named = shown[1:] != word[1:] or (shown != word and not first)
        stressed = word in known.negations or word in known.auxiliaries  # "MUST NOT"
        if named and (not stressed or shown in ("GET", "None")):
            return (
                Token("name", word, known.meaning(word) if word in known.entries else word, shown, shown),
            )
        return (Token("word", word, known.meaning(word), _singular(word), shown),)
    if re.search(
        r"[/\\]|^\.|\.(?:[a-z]{1,2}|[a-z]{1,2}ml|json|txt|cfg|ini|lock|java|csv|prisma|proto|[jt]sx|cpp|sql|log|conf)$",
        shown,
    ):
        path = shown.replace("\\", "/").removeprefix("./").rstrip("/")
        return (Token("path", word, path, path, shown),)
    if re.fullmatch(r"[A-Za-z][a-z]*(?:-[a-z]+)+", shown):
        parts = ("not" if part == "non" else part for part in word.split("-"))
        return tuple(token for part in parts for token in _word(part, False))
    return (Token("code", word, word, shown, shown),)


def _singular(word: str) -> str:
    return word[:-1] if word.endswith("s") and stem(word) == stem(word[:-1]) else word


def _with_phrases(tokens: list[Token]) -> list[Token]:
    known = vocabulary()
    joined = []
    at = 0
    while at < len(tokens):
        token, length = tokens[at], 1
        for size in (3, 2) if token.word in known.phrase_starts else ():
            parts = tokens[at : at + size]
            if phrase := known.phrases.get(tuple(part.word for part in parts)):
                exact = "-".join(part.exact for part in parts)
                token = Token("word", phrase, known.meaning(phrase), exact, " ".join(p.shown for p in parts))
                length = len(parts)
                break
        joined.append(token)
        at += length
    return joined
