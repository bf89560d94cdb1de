"""Reads a task: its search terms, and the names, paths and stack frames that it mentions."""

import math
import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from memorix.codegraph.index.builder import split_words
from memorix.codegraph.index.postings import Flags, Floats, Ints, among, hashes, pair_hashes
from memorix.core.terms import STOP_WORDS, terms, word_terms, words

_MOST_TERMS = 300
_MOST_MENTIONS = 150
_MOST_PAIRS = 1500
_LONGEST_TITLE = 300

# Forms ask for versions and platforms, which say nothing of where the fault is.
_BOILERPLATE = re.compile(
    r"<!--(?:(?!<!--).){0,3000}?-->|^[ \t]*+[-*] \[[ xX]\].*?$|^#{1,4} [^\n]{0,60}$"
    r"|^\*\*[\w ?:]{1,60}\*\*:?$"
    r"|^[ \t*-]*+[\w .-]{1,30}(?::|==|  )[ \t]*+v?\d+\.\d[^\n]{0,80}$",
    re.DOTALL | re.MULTILINE,
)
_VERSION = re.compile(r"(?<![\w.])v?\d+(?:\.\d+){1,3}(?:[-.]?(?:alpha|beta|rc|dev|a|b)\.?\d*)?\b")
_URL = re.compile(r"https?://[^\s)>\]]+")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_WORD = re.compile(
    r"(?<![\w.])(?:the|a|an|is|are|to|of|that|when|it|this|be|should|i|with|but)\s", re.IGNORECASE
)
_QUOTED = re.compile(r"`([^`\n]{1,100})`")
_DOTTED = re.compile(r"(?<![\w/])[^\W\d]\w{0,80}(?:(?:\.|::|#)[^\W\d]\w{0,80}){0,12}\(?")
_SEPARATOR = re.compile(r"\.|::|#")
_SHAPED_LIKE_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_PATH = re.compile(
    r"(?<![\w.@/\\-])[\w.@/\\-]{1,300}(?:\.[A-Za-z]\w{0,9}\b|/\w+)|\b[A-Z][a-z]+file\b|\b[A-Z]{6,12}\b"
)
_TOKEN = re.compile(r"[^\W\d][\w-]*+")
_HYPHENATED = re.compile(r"(?<![\w])[a-z]++(?:-[a-z]++)++")
_MESSAGE = re.compile(
    r"""(?i)(?:error|exception|warning|panicked|fatal)\]?(?::| at) ([^\n]{1,200})"""
    r"""|(?<!\w)["'“]([^"'“”\n]{2,200})["'”]"""
)
# Each style of stack frame, and whether its innermost frame comes last.
_FRAMES = (
    (r'File "(?P<path>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<name>\w+))?', True),
    (r"^(?:File )?(?P<path>\S+\.py)c?(?::(?P<line>\d+))?[:,]? in (?:\w+\.)*(?P<name>\w+)", True),
    (
        r"\bat (?:[\w$./<>]+\.)?(?P<name>[\w$<>]+) ?"
        r"\((?P<path>(?:[A-Za-z]:\\[^:\n]{1,300}?|[^()\s]+?)\.\w+):(?P<line>\d+)",
        False,
    ),
    (r"(?<![\w.@/\\(-])(?P<path>[\w.@/\\-]{1,300}\.[a-z]{1,5})(?::|#L|:line )(?P<line>\d+)(?P<name>)", False),
)


class Frame(NamedTuple):
    path: str
    line: int
    name: str
    depth: int  # 0 is where it failed


class Weighted(NamedTuple):
    """Hashed terms, the first line's first, with their weight in the whole task, that line and its prose."""

    texts: list[str]
    hashes: Ints
    whole: Floats
    title: Floats
    prose: Floats

    @property
    def body(self) -> Floats:
        """The whole task, with its sentences counted twice as much as its code and logs."""
        return self.whole + self.prose


class Query:
    def __init__(self, task: str) -> None:
        first, _, rest = task.strip().partition("\n")
        self.raw = task
        # A version matches changelogs and manifests, which is right only where it is the subject.
        self.title = _VERSION.sub(" ", first[:_LONGEST_TITLE]) if rest else first[:_LONGEST_TITLE]
        body = _VERSION.sub(" ", _URL.sub(" ", _BOILERPLATE.sub(" ", rest)))
        self.text = f"{self.title}{first[_LONGEST_TITLE:]}\n{body}"

    @cached_property
    def unfenced(self) -> str:
        return _FENCED.sub("\n", self.text)

    @cached_property
    def messages(self) -> str:
        """What it has in quotes, or after a word such as "Error:"."""
        return "\n".join(map("".join, _MESSAGE.findall(self.text)))

    @cached_property
    def prose(self) -> str:
        lines = self.unfenced.split("\n")[1:]
        return "\n".join([self.title, *(line for line in lines if len(_SENTENCE_WORD.findall(line)) > 1)])

    @cached_property
    def terms(self) -> Weighted:
        def weigh(text: str) -> dict[str, float]:
            return {term: 1 + math.log(times) for term, times in Counter(terms(text)).items()}

        return _weighted(weigh(self.text), weigh(self.title), weigh(self.prose), _MOST_TERMS)

    @cached_property
    def written(self) -> dict[str, str]:
        """For a term, the first word that it is the whole of."""
        distinct = reversed(dict.fromkeys(words(self.text)))
        return {own[-1]: word for word in distinct if (own := word_terms(word))}

    @cached_property
    def names(self) -> Weighted:
        """Words and `Owner.member` pairs as written, weighted by how much they look like code."""
        return _weighted(_names(self.text), _names(self.title), _names(self.prose), _MOST_TERMS)

    @cached_property
    def words(self) -> list[bytes]:
        return split_words(self.text.encode("utf-8", "replace"))

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Neighbouring words, which find error messages and pasted code, and where in `words` they start."""
        pairs = _pairs(self.words)
        places = np.sort(np.unique(pairs, return_index=True)[1])[:_MOST_PAIRS]
        return pairs[places], places

    def pairs_in(self, part: str) -> Flags:
        """Which of `pairs` this part of the task has."""
        return among(self.pairs[0], _pairs(split_words(part.encode("utf-8", "replace"))))

    @cached_property
    def joined(self) -> dict[str, Ints]:
        """Words as one term: "isolation forest" is `IsolationForest`, and `--dry-run` is `dry_run`."""
        said = [word for word in words(self.title.lower()) if word not in STOP_WORDS]
        flags = [name.removeprefix("no-").split("-") for name in _HYPHENATED.findall(self.text)]
        return {
            place: hashes(sorted({term for run in runs for term in word_terms("_".join(run))[-1:]}))
            for place, runs in (("joined", pairwise(said)), ("hyphenated", flags[:_MOST_MENTIONS]))
        }

    @cached_property
    def paths(self) -> list[str]:
        found = (path.replace("\\", "/") for path in _PATH.findall(self.raw))
        return [*dict.fromkeys(found)][:_MOST_MENTIONS]

    @cached_property
    def modules(self) -> list[list[str]]:
        found = dict.fromkeys(
            name.rstrip("(") for name in _DOTTED.findall(self.text) if "." in name or "::" in name
        )
        return [_SEPARATOR.split(name) for name in found][:_MOST_MENTIONS]

    @cached_property
    def frames(self) -> list[Frame]:
        frames = []
        for pattern, innermost_last in _FRAMES:
            found = list(re.finditer(pattern, self.raw, re.MULTILINE))
            for depth, at in enumerate((found[::-1] if innermost_last else found)[:_MOST_MENTIONS]):
                frames.append(
                    Frame(
                        at["path"].replace("\\", "/"), int((at["line"] or "0")[:9]), at["name"] or "", depth
                    )
                )
        return frames


def spellings(text: str) -> list[str]:
    return [spelling(token) for token in _TOKEN.findall(text)[:_MOST_PAIRS]]


def spelling(name: str) -> str:
    """The same for `no-tabs`, `NoTabs` and `no_tabs`."""
    return name.replace("-", "").replace("_", "").lower()


def _pairs(said: list[bytes]) -> Ints:
    hashed = hashes(word.decode(errors="replace") for word in said)
    return pair_hashes(hashed[:-1], hashed[1:])


def _weighted(
    whole: dict[str, float], title: dict[str, float], prose: dict[str, float], most: int
) -> Weighted:
    texts = [*dict.fromkeys([*title, *prose, *whole])][:most]
    return Weighted(
        texts, hashes(texts), *(np.array([part.get(t, 0.0) for t in texts]) for part in (whole, title, prose))
    )


def _names(text: str) -> dict[str, float]:
    quoted = {word for span in _QUOTED.findall(text) for word in re.findall(r"\w+", span)}
    weights: dict[str, float] = {}
    for written, times in Counter(_DOTTED.findall(text)).items():
        for name, weight in _names_in(written, written in quoted):
            weights[name] = weights.get(name, 0) + times * weight
    return {name: math.log1p(weight) for name, weight in weights.items()}


@lru_cache(maxsize=1 << 14)
def _names_in(written: str, is_quoted: bool) -> tuple[tuple[str, float], ...]:
    parts = _SEPARATOR.split(written.rstrip("("))
    if is_quoted or len(parts) > 1 or written.endswith("(") or _SHAPED_LIKE_CODE.search(written):
        names = (*parts, *map(".".join, pairwise(parts)))
        return tuple((name, 1 if len(name) > 2 or name.isupper() else 0.1) for name in names)
    if (len(written) > 2 or written.isupper()) and written.lower() not in STOP_WORDS:
        return ((written, 0.3 if written[0].isupper() else 0.1),)
    return ()
