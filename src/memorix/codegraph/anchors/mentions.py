"""The paths and identifiers in a claim's text, and the one place that each of them names."""

import builtins
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from memorix.codegraph import providers
from memorix.codegraph.anchors.idioms import in_idiom
from memorix.codegraph.anchors.locating import Place, at_line, files_called, narrowed, places_called, relative
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.spelling import symbols_called
from memorix.codegraph.outline import Symbol
from memorix.codegraph.roles import role_of
from memorix.core.terms import terms

_LONGEST_TEXT = 20_000
_MOST_NAMES = 40
_MOST_LOOKUPS = 16
_MOST_LOOKUPS_UNSCANNED = 4  # each is a grep
_MOST_RIVALS = 6
_LEAST_SHARED = 3  # words of a text, in code that it doesn't name beyond doubt
_SUBJECT = re.compile(r"(?:The )?([A-Za-z]{5,})\b", re.ASCII)
_URL = re.compile(r"\b[a-z]{2,10}://\S+|\[REDACTED\]")
_MENTION = re.compile(
    r"(?<![\w$])(?P<path>(?:[A-Za-z]:)?[\w.@~+/\\-]++)"
    r"(?:(?::|#L|\"?,? \(?line )(?P<line>\d{1,9})|(?:::|#)(?P<inside>[\w$]++(?:(?:\.|::|-)[\w$]++)*+))?",
    re.ASCII,
)
_NAME = re.compile(r"(?<![\w$/\\-])[A-Za-z_$][\w$]*+(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*+)*+(?![/\\])", re.ASCII)
_CODE_LIKE = re.compile(r"[A-Za-z\d]_|_[A-Za-z]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_HYPHENATED = re.compile(r"(?<![\w.-])\w++(?:\.\w++)*+-[\w.-]*\w")
_CAPITALISED = re.compile(
    r"(?:(?<![\w.])(?P<constant>[A-Z]{5,})|\b(?i:the|an?|each|every) (?P<class>[A-Z][a-z]{3,}))(?!\w|\.\w)",
    re.ASCII,
)
_CUE = r"(?:class|struct|interface|enum|trait|function|method|constant|decorator|fixture)"
# Words that are often a symbol's whole name, but more often just words.
_EVERYDAY = frozenset(
    """add all any api app apply args base bool build call check class clean clear client close code
    command config connect context convert copy count create data debug default delete dict done empty
    end error event execute exit false fetch field file filter find first flag float format function get
    handle handler help id index info init input int item items join key keys last len length limit line
    list load lock log main make map match max merge message method min mode model module name new next
    nil node none null number object open options order output parse path print process query read
    release remove render request reset response result retry return run save schema search send server
    service session set settings setup size sort source split start state status step stop store str
    string task test text time token true type update url use user validate value values version view
    wait warning work write
    """.split()  # noqa: SIM905
)


class Mentions(NamedTuple):
    places: list[Place]
    loose: list[str]  # code-like names that are no symbol of ours


class _Name(NamedTuple):
    parts: tuple[str, ...]
    marked: bool  # by backticks, a call's parentheses or a word such as `class`
    called: bool

    @property
    def is_code(self) -> bool:
        return self.marked or len(self.parts) > 1 or bool(_CODE_LIKE.search(self.parts[0]))


def mentions(reader: CheckoutReader, text: str, given: Sequence[Place]) -> Mentions:
    text = _URL.sub(" ", text[:_LONGEST_TEXT])
    lookups = _MOST_LOOKUPS if reader.checkout.snapshot.complete else _MOST_LOOKUPS_UNSCANNED
    spelled, text = in_idiom(reader, text, given, lookups)
    places, pointed, text = _paths(reader, text, [place.path for place in given])
    places += spelled
    files = [
        path for path in dict.fromkeys(place.path for place in (*given, *places)) if path in reader.files
    ]
    nearby = [(path, symbol) for path in files[:8] for symbol in reader.symbols(path)]
    near_names = {symbol.name.rpartition(".")[2] for _, symbol in nearby}
    names = _names(text)
    loose, rivals = [], []
    for name in [name for name in names if name.is_code][:_MOST_NAMES]:
        found = _fitting(name, nearby) if name.parts[-1] in near_names else []
        if owned := [place for place in found if place in given]:
            found = owned
        elif not found and lookups and _is_distinctive(name):
            lookups -= 1
            found = reader.once(("mention", name.parts), lambda: _anywhere(reader, name))  # noqa: B023
        rivals += [found] * (len(found) > 1)
        if len(found) == 1:
            places.append(found[0])
        elif name.parts[-1].lower() not in _EVERYDAY and (name.marked or _CODE_LIKE.search(name.parts[-1])):
            loose.append(name.parts[-1])
    for word in dict.fromkeys(_HYPHENATED.findall(text)):  # how config files spell their keys
        keys = [
            Place(path, s.name) for path, s in nearby if s.kind == "key" and f".{s.name}".endswith(f".{word}")
        ]
        places += keys if len(keys) == 1 else []
    for match in islice(_CAPITALISED.finditer(text), lookups):
        places += reader.once(("capitalised", match[0]), partial(_capitalised, reader, match))
    if not any(place.symbol for place in (*given, *places)):
        # With nothing else to go on, a rare word that a named file defines is what the claim is about.
        rare = [name for name in names if name.parts[0] in near_names and not name.is_code]
        for name in rare:
            found = _fitting(name, nearby)
            if len(found) == 1 and len(name.parts[0]) > 3 and name.parts[0].lower() not in _EVERYDAY:
                places += found
    if not given and not places:
        places += _borne_out(reader, text, rivals)
    # A line number is soon out of date, so it counts only where no name says more.
    specific = {place.path for place in (*given, *places) if place.symbol}
    places += [place for place in pointed if place.path not in specific]
    return Mentions(list(dict.fromkeys(places)), list(dict.fromkeys(loose)))


def _paths(reader: CheckoutReader, text: str, given: list[str]) -> tuple[list[Place], list[Place], str]:
    """The files that the text names, the symbols at its line numbers, and the text without them."""
    places: list[Place] = []
    pointed: list[Place] = []

    def take(match: re.Match[str]) -> str:
        written = match["path"].rstrip(".-").lstrip("@")
        nested = bool(re.search(r"[/\\]", written))
        if not nested and not (
            providers.language_of(written) and ("." in written or written.endswith("file"))
        ):
            return match[0]
        path = relative(reader, written) or ""
        paths = files_called(reader, path)
        paths = [other for other in paths if other in given] or paths
        if len(paths) != 1:
            if path in reader.folders and ("/" in path or written.endswith("/")):
                places.append(Place(path))
            return " " if paths or (nested and "." in written) else match[0].replace("/", " ")
        names = symbols_called(reader.symbols(paths[0]), match["inside"], paths[0]) if match["inside"] else []
        places.append(Place(paths[0], names[0] if len(names) == 1 else None))
        if match["line"] and (source := reader.source(paths[0])):
            pointed.append(
                Place(paths[0], at_line(source, reader.checkout.symbols(paths[0]), int(match["line"])))
            )
        return " "

    rest = _MENTION.sub(take, text)
    return places, pointed, rest


def _names(text: str) -> list[_Name]:
    quoted = bytearray(len(text))
    for span in re.finditer(r"`[^`\n]{1,80}`", text):
        if len(span[0].split()) < 4:
            quoted[span.start() : span.end()] = b"\1" * len(span[0])
    marked: dict[tuple[str, ...], bool] = {}
    calls = set()
    for match in _NAME.finditer(text):
        parts = tuple(re.split(r"\.|::|#|->", match[0]))
        before, after = text[max(0, match.start() - 12) : match.start()], text[match.end() : match.end() + 12]
        own = len(parts) > 1 and parts[0] in ("self", "this", "cls", "$this")
        called = after.startswith("(") and not before.endswith(".") and not after.startswith("(s)")
        cued = match[0][0].isupper() and bool(
            re.search(rf"\b{_CUE} $", before) or re.match(rf" {_CUE}\b", after)
        )
        parts = parts[own:]
        marked[parts] = marked.get(parts, False) or bool(quoted[match.start()]) or own or called or cued
        if called:
            calls.add(parts)
    return [_Name(parts, mark, parts in calls) for parts, mark in marked.items()]


def _is_distinctive(name: _Name) -> bool:
    """Enough so to be looked for in the whole project."""
    last = name.parts[-1]
    if len(name.parts) > 1:
        return len(last) > 1
    everyday = last in _EVERYDAY or last.lower() in ("true", "false", "none")
    return len(last) > 2 and (not everyday or (name.called and not hasattr(builtins, last)))


def _anywhere(reader: CheckoutReader, name: _Name) -> list[Place]:
    candidates = reader.defining(".".join(name.parts[-2:]))
    if not candidates and len(name.parts) > 1:
        candidates = reader.defining(name.parts[-1])
    if len(name.parts) == 1 and not _CODE_LIKE.search(name.parts[0]):
        # `timeout` in backticks is more likely a parameter than the one key or attribute of that name.
        candidates = [
            (path, s)
            for path, s in candidates
            if s.kind != "key" and (s.kind != "constant" or "." not in s.name)
        ]
    if len(name.parts) == 1 and name.parts[0] in _EVERYDAY:
        candidates = [(path, s) for path, s in candidates if s.kind == "function" and "." not in s.name]
    found = _fitting(name, candidates)
    if not found and len(name.parts) > 1:
        found = list(_modules(reader, name.parts)) or places_called(reader, ".".join(name.parts))
    elif not found and name.parts[0].isupper():
        found = [place for place in places_called(reader, name.parts[0]) if place.symbol != name.parts[0]]
    return narrowed(
        reader, [place for place in found if role_of(place.path, reader.files) == "source"] or found
    )


def _borne_out(reader: CheckoutReader, text: str, rivals: list[list[Place]]) -> list[Place]:
    """For a text that names nothing surely: of the code that it may name, what has the most of its words."""
    subject = _SUBJECT.match(text)
    if subject and subject[1].lower() not in _EVERYDAY and reader.checkout.snapshot.complete:
        defined = reader.once(("defining", subject[1]), lambda: reader.checkout.defining(subject[1])[:200])
        rivals = [
            *rivals,
            [Place(path, one.name) for path, one in defined if one.kind in ("function", "method")],
        ]
    said = set(terms(text))
    for places in rivals:
        usable = {place for place in places if role_of(place.path, reader.files) == "source"}
        if len(usable) > _MOST_RIVALS:
            continue
        scored = sorted((len(said & _terms_in(reader, place)), place) for place in usable if place.symbol)
        if (
            scored
            and scored[-1][0] >= _LEAST_SHARED
            and (len(scored) == 1 or scored[-1][0] > scored[-2][0] + 1)
        ):
            return [scored[-1][1]]
    return []


def _terms_in(reader: CheckoutReader, place: Place) -> set[str]:
    source = reader.source(place.path) or b""
    texts = (source[one.start : one.end] for one in reader.symbols(place.path) if one.name == place.symbol)
    return set(terms(b" ".join(texts).decode("utf-8", "replace"))) - set(terms(place.symbol or ""))


def _capitalised(reader: CheckoutReader, match: re.Match[str]) -> list[Place]:
    """`TIMEOUT` or `the Scheduler`, if one source file defines it and it isn't the product's own name."""
    word = match[match.lastgroup or 0]
    found = [
        Place(path, word)
        for path, symbol in reader.defining(word)
        if (symbol.name, symbol.kind) == (word, match.lastgroup) and role_of(path, reader.files) == "source"
    ]
    return found if len(found) == 1 and word.lower() not in found[0].path.split("/") else []


def _fitting(name: _Name, candidates: list[tuple[str, Symbol]]) -> list[Place]:
    """Those that agree with the qualifiers best: as written, as modules, or as a variable of that class."""
    ranked: dict[int, list[Place]] = {}
    classes = {symbol.name for _, symbol in candidates if symbol.kind == "class"}
    for path, symbol in candidates:
        own = symbol.name.split(".")
        if (
            own[-1] != name.parts[-1]
            or symbol.kind == "section"
            or (symbol.kind == "key" and not name.is_code)
        ):
            continue
        shared = min(len(own), len(name.parts))
        qualifiers = name.parts[:-shared]
        if tuple(own[-shared:]) == name.parts[-shared:] and set(qualifiers) <= {
            *re.split(r"[/.]", path),
            "crate",
        }:
            # A constructor has its class's name, and the class comes first.
            rank = 1 if len(own) > shared and symbol.kind == "method" and own[-2] == own[-1] else 0
        elif len(own) > 1 and own[-2].lower() == name.parts[-2].replace("_", "").lower():
            rank = 2
        elif (
            symbol.kind == "method"
            and _CODE_LIKE.search(own[-1])
            and (name.parts[-2].islower() or name.parts[-2] in classes)
        ):
            rank = 3  # called on a variable, or inherited
        elif len(own) == 1 and name.parts[0] in path.split("/") and _CODE_LIKE.search(own[0]):
            rank = 3  # exported by its package
        else:
            continue
        ranked.setdefault(rank, []).append(Place(path, symbol.name))
    return list(dict.fromkeys(ranked[min(ranked)])) if ranked else []


def _modules(reader: CheckoutReader, parts: tuple[str, ...]) -> Iterator[Place]:
    for path in files_called(reader, "/".join(parts) + ".py"):
        yield Place(path)
