"""What happened to one file: its lines, symbols and signatures. Layout and comments are no change."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple, get_args

from memorix.codegraph.anchors.shapes import Version, version_of
from memorix.codegraph.anchors.tokens import code_tokens
from memorix.codegraph.outline import Symbol
from memorix.codegraph.verdicts.steps import is_code
from memorix.workset.also.history import Touch, kind_of

How = Literal["signature", "removed", "renamed", "widened", "edited", "new"]  # the gravest first

_MOST_COMPARED = 4000  # lines, from the first that differs to the last
_ALIKE = 0.9  # the share of its tokens that a renamed symbol keeps
_LONGEST_SIGNATURE = 2500  # bytes
_BRANCHES = (
    "if",
    "elif",
    "else",
    "unless",
    "case",
    "when",
    "match",
    "catch",
    "except",
    "&&",
    "||",
    "and",
    "or",
)
_INLINE_TEST = re.compile(rb"#\[(?:[\w:]*test\b|cfg\(test)|\bassert(?:_\w+)?!\(|^\s*>>> ", re.MULTILINE)
_DEPENDENCY = re.compile(
    rb"\d\.[\dx*]|[<>=~^]=? ?\d|workspace|catalog:|^\s*gem |^\s*\"[\w.\[\]-]+\",\s*$", re.M
)
_UPKEEP = re.compile(
    rb"(?i)\b(?:perf\w*|speeds? ?up|faster|quadratic|optimi[sz]\w+|typing|type (?:hint|annotation)s?|chore"
    rb"|refactor\w*|trivial|misc|internal|contrib|packaging|vendor)\b"
)
_BEFORE_PARAMETERS = r"(?:[?!=:*] |async |function |< [^{};]{0,300}?> |\[ [^(){};]{0,200}?\] ){0,4}"
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_OPTIONAL = re.compile(r"=$|\.\.\.|^[*/]|^&\w+$|^\w+\?")


class Changed(NamedTuple):
    symbol: Symbol  # as it is now, unless it was removed
    how: How  # a signature is "widened" if every call that fitted still does
    was: str = ""  # the name that it had


class Difference:
    def __init__(self, path: str, old: bytes | None, new: bytes | None) -> None:
        """A side is None where the file doesn't exist, and empty where it can't be read."""
        self.path, self.old, self.new = path, old or b"", new or b""
        self.status = "added" if old is None else "deleted" if new is None else "edited"

    @cached_property
    def hunks(self) -> list[tuple[bytes, bytes, range]]:
        """The text that went, the text that came, and the numbers of its lines."""
        old, new = self.old.splitlines(keepends=True), self.new.splitlines(keepends=True)
        head = _alike(old, new)
        old, new = old[head:], new[head:]
        tail = _alike(old[::-1], new[::-1])
        old, new = old[: len(old) - tail], new[: len(new) - tail]
        if max(len(old), len(new)) > _MOST_COMPARED:  # matching is quadratic at worst
            was, now = set(old), set(new)
            gone = b"".join(line for line in old if line not in now)
            come = (
                (b"", line, range(at, at + 1)) for at, line in enumerate(new, head + 1) if line not in was
            )
            return [(gone, b"", range(0)), *come]
        return [
            (b"".join(old[a:b]), b"".join(new[c:d]), range(head + c + 1, head + max(d, c + 1) + 1))
            for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        ]

    @property
    def went(self) -> bytes:
        return b"".join(hunk[0] for hunk in self.hunks)

    @property
    def came(self) -> bytes:
        return b"".join(hunk[1] for hunk in self.hunks)

    @property
    def has_test(self) -> bool:
        """Whether it adds one of those that stand among the code."""
        return is_code(self.path) and bool(_INLINE_TEST.search(self.came))

    @cached_property
    def symbols(self) -> list[Changed]:
        """The gravest first. The members of a class that came or went as a whole are left out."""
        old, new = self._versions
        found = [
            Changed(new.symbols(name)[0], _how(old, new, name))
            for name in self._differing
            if name in old.places and name in new.places
        ]
        come, gone = _only_in(new, old), _only_in(old, new)
        bodies = {name: _body(new, name) for name in come if gone}
        for name in gone:
            body = _body(old, name)
            if heir := next((one for one in come if _is_renamed(body, bodies[one])), None):
                come.remove(heir)
                found.append(Changed(new.symbols(heir)[0], "renamed", name))
            elif not new.may_hide(name):
                found.append(Changed(old.symbols(name)[0], "removed", name))
        found += (Changed(new.symbols(name)[0], "new") for name in come)
        order = get_args(How)
        return sorted(
            found, key=lambda one: (order.index(one.how), one.symbol.kind == "class", one.symbol.line)
        )

    @cached_property
    def touch(self) -> Touch:
        may_lock = bool(_DEPENDENCY.search(self.went + self.came))
        if not is_code(self.path):
            says_upkeep = kind_of(self.path, ()) == "changelog" and _UPKEEP.search(
                f"{self.path} ".encode(errors="replace") + self.came
            )
            return Touch(self.path, self.status, may_lock=may_lock, says_upkeep=bool(says_upkeep))
        old, new = self._tokens(*self._versions), self._tokens(*self._versions[::-1])
        gained, lost = new - old, old - new
        is_same = not (gained or lost or self._differing)
        return Touch(
            self.path,
            "reworded" if is_same and self.status == "edited" and self.new else self.status,
            gained=gained.total(),
            lost=lost.total(),
            branches=sum(gained[word] for word in _BRANCHES),
            bodies=sum(one.how == "edited" and one.symbol.kind != "class" for one in self.symbols),
            has_test=self.has_test,
            may_lock=may_lock,
        )

    @cached_property
    def _versions(self) -> tuple[Version, Version]:
        return version_of(self.path, self.old), version_of(self.path, self.new)

    @cached_property
    def _differing(self) -> list[str]:
        old, new = self._versions
        return [
            name
            for name in {**new.places, **old.places}
            if old.text(name) != new.text(name) and old.shape(name, True) != new.shape(name, True)
        ]

    def _tokens(self, version: Version, other: Version) -> Counter[str]:
        """Those of the symbols that differ, and of what differs between symbols."""
        tokens = [token for name in self._differing for token in version.tokens(name, True)]
        for gap in (_gaps(version) - _gaps(other)).elements():
            tokens += code_tokens(gap, 0, len(gap), version.language)
        return Counter(token.text for token in tokens if token.text[:1] > " ")


def _gaps(version: Version) -> Counter[bytes]:
    gaps, at = Counter[bytes](), 0
    for symbol in version.outline.symbols:
        gaps[version.source[at : symbol.start]] += 1
        at = max(at, symbol.end)
    return gaps + Counter([version.source[at:]])


def _alike(some: list[bytes], others: list[bytes]) -> int:
    pairs = enumerate(zip(some, others, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(some), len(others)))


def _only_in(version: Version, other: Version) -> list[str]:
    names = {name: None for name in version.places if name not in other.places}
    return [name for name in names if name.rpartition(".")[0] not in names]


class _Body(NamedTuple):
    place: tuple[str, str]  # its kind and its owner
    size: int
    tokens: Counter[str]


def _body(version: Version, name: str) -> _Body:
    tokens = Counter(token.text for token in version.tokens(name))
    return _Body((version.symbols(name)[0].kind, name.rpartition(".")[0]), tokens.total(), tokens)


def _is_renamed(was: _Body, now: _Body) -> bool:
    if was.place != now.place or min(was.size, now.size) < _ALIKE * max(was.size, now.size):
        return False
    shared = (was.tokens & now.tokens).total()
    return shared >= _ALIKE * (was.size + now.size - shared)


def _how(old: Version, new: Version, name: str) -> How:
    if new.symbols(name)[0].kind not in ("function", "method"):
        return "edited"
    (before, result_before), (after, result) = _signature(old, name), _signature(new, name)
    if (before, result_before) == (after, result):
        return "edited"
    if before[-1:] == after[-1:] and "".join(before[-1:]).startswith("**"):
        before, after = before[:-1], after[:-1]
    kept = all(now in (was, f"{was}=") for was, now in zip(before, after, strict=False))
    fits = kept and len(after) >= len(before) and all(map(_OPTIONAL.search, after[len(before) :]))
    return "widened" if fits and result == result_before else "signature"


def _signature(version: Version, name: str) -> tuple[list[str], str]:
    """Each parameter, with `=` for its default, and what the function returns."""
    symbol, language = version.symbols(name)[-1], version.language
    source = version.source[symbol.start : min(symbol.end, symbol.start + _LONGEST_SIGNATURE)]
    if language == "rust":  # a lifetime would read as the start of a string
        source = re.sub(rb"'\w+\b(?!')", b"", source)
    tokens = code_tokens(source, 0, len(source), language)
    text = " ".join('"' if token.text[:1] in '"`' else token.text for token in tokens if token.text[:1] > " ")
    own = re.escape(name.rpartition(".")[2].rstrip("?!"))
    if not (found := re.search(rf"(?<![\w@])(?<!@ )\b{own} {_BEFORE_PARAMETERS}\( ", text)):
        return [], ""  # it lists no parameters in brackets
    parameters, awaited = [""], [")"]
    rest = iter(text[found.end() :].replace("= >", "=>").replace("- >", "->").split())
    for word in rest:
        if word in awaited:
            del awaited[len(awaited) - 1 - awaited[::-1].index(word) :]
        elif word in _CLOSERS:
            awaited.append(_CLOSERS[word])
        if not awaited:
            break
        if word == "," and len(awaited) == 1:
            parameters.append("")
        elif not parameters[-1].endswith("="):
            parameters[-1] += ":" if word == "=" and len(awaited) > 1 else word
    result = "async " * ("async" in text[: found.end()].split())
    if language == "python":  # its annotations bind no caller
        parameters = [re.sub(r":[^=]*", "", one) for one in parameters]
    elif language == "ruby":
        parameters = [re.sub(r":.+", ":=", one) for one in parameters]
    else:
        result += "".join(takewhile(lambda word: word not in ("{", "=>", ";", "=", "where"), rest))
    return [*filter(None, parameters)], result
