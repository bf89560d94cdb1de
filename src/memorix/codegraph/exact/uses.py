"""The definitions of a name, and every line that uses it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.exact.text import SCRIPTS, Text, may_define, text_of
from memorix.codegraph.index.postings import among, hashes
from memorix.codegraph.outline import Symbol
from memorix.codegraph.roles import role_of
from memorix.core.terms import terms

Definition = tuple[str, Symbol]

_MOST_FILES = 200
_MOST_PARSED = 8  # of those that the scan has not reached
_ROLES = ("source", "example", "config", "test", "test data", "text", "doc")
_CALL = re.compile(rb"[ \t]*+(?:(?:::)?<[^()\n]{1,120}>|!|\?\.|\.call|\.apply|\.new\b)?[ \t]*+[(`]|\.new\b")
_CALLED_BARE = ("ruby", "shell", "perl", "elixir", "haskell", "ocaml", "clojure", "lisp", "powershell")
_IMPORT = re.compile(
    rb"\s*+(?:import\b|from \S+ import\b|(?:pub )?use |using |export (?:type )?[{*]"
    rb"|#\s*include|.*= require\()"
)
# A prototype, or a method of an interface: a type stands right before the name.
_DECLARATION = re.compile(
    rb"\s*+(?!(?:return|else|new|throw|await|case|do|yield)\b)\w[\w<>\[\],:*& ]*[\w>*&\]] +[*&]*"
)
_TYPED_FIRST = ("c", "cpp", "java", "csharp", "objective-c")
_RECEIVER = re.compile(rb"(\w+)(?:\.|::|->)\Z")


class Place(NamedTuple):
    path: str
    line: int
    kind: Literal["call", "import", "use", "mention"]  # a mention is as a rule in a comment or string
    within: Symbol | None
    text: str


class Uses(NamedTuple):
    definitions: list[Definition]
    namesakes: list[Definition]  # other symbols of the same last name, whose uses may be among the places
    places: list[Place]  # one for each line; the source's first
    unread: int  # files that may hold more: there were too many, or the scan has not reached them

    @property
    def is_whole(self) -> bool:
        return not self.unread


def uses_of(
    checkout: Checkout, name: str, *, as_written: bool = False, among: list[str] | None = None
) -> Uses:
    """`name` is `acquire` or `Pool.acquire`, and need not be defined any more.

    Uses go by the last name, as a whole word, or by all of it `as_written`, as suits `console.log`. One that
    plainly belongs to a namesake is left out. `among` limits the files.
    """
    last = name if as_written else name.rpartition(".")[2]
    paths, unread = holders(checkout, last) if among is None else (among, 0)
    texts = [text for path in paths[:_MOST_FILES] if (text := text_of(checkout, path))]
    unscanned = (text for text in texts if text.path not in checkout.corpus.number_of_path)
    likely = [text.path for text in unscanned if may_define(text.source, last.encode())]
    every = definitions_of(checkout, last, likely[:_MOST_PARSED])
    own = [one for one in every if f".{one[1].name}".endswith(f".{name}")]
    namesakes = [one for one in every if one not in own]
    others = {_owner(symbol) for _, symbol in namesakes} - {_owner(symbol) for _, symbol in own}
    defined = {(path, symbol.line) for path, symbol in every}
    is_function = any(symbol.kind in ("function", "method") for _, symbol in own)
    places = []
    for at, text in enumerate(texts):
        has_symbols = at < _MOST_PARSED or text.path in checkout.corpus.number_of_path
        found = [
            one for one in _places(text, last, others, is_function, has_symbols) if one[:2] not in defined
        ]
        if is_function and len(terms(last)) < 2 and text.path not in dict(own):
            found = _without_variables(text, last, found, all(symbol.kind == "method" for _, symbol in own))
        places += found
    return Uses(own, namesakes, places, unread + len(paths[_MOST_FILES:]))


def definitions_of(checkout: Checkout, name: str, unscanned: Iterable[str] = ()) -> list[Definition]:
    """The source's first. A heading is no definition, nor is a setting's key where code has the name."""
    found = [one for one in checkout.defining(name, unscanned) if one[1].kind != "section"]
    found = [one for one in found if one[1].kind != "key"] or found
    return sorted(found, key=lambda one: (rank_of(checkout, one[0]), one[1].name.count(".")))


def rank_of(checkout: Checkout, path: str) -> int:
    return _ROLES.index(role_of(path, checkout.searched))


def holders(checkout: Checkout, name: str) -> tuple[list[str], int]:
    """The files that may hold `name`, the source's first, and how many there was no time to look into."""
    corpus, words = checkout.corpus, re.findall(r"\w+", name)
    if not words:
        return [], 0
    documents = _with_all(checkout, "words", words)
    # A word that touches a letter or a mark outside ASCII is indexed only by its terms.
    by_terms = _with_all(checkout, "terms", terms(name))
    files = corpus.files_of(by_terms[~among(by_terms, documents)])
    more = [corpus.paths[file] for file in files if not corpus.notes[file].is_ascii]
    more = more if len(more) <= _MOST_FILES else []
    held, unread = checkout.grep([*more, *corpus.pending], words)
    paths = {corpus.paths[file] for file in corpus.files_of(documents)} | set.intersection(*held.values())
    return sorted(paths, key=lambda path: (rank_of(checkout, path), path)), unread


def _with_all(checkout: Checkout, field: str, words: list[str]) -> np.ndarray:
    distinct = set(words)
    return np.flatnonzero(
        np.bincount(checkout.corpus.lookup(field, hashes(distinct)).row) >= max(1, len(distinct))
    )


def _owner(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[0].rpartition(".")[2]


def _whole(name: str, language: str) -> re.Pattern[bytes]:
    """`valid` is not in `valid?`, nor `constructor` in `$constructor`, where those are names of their own."""
    written = re.escape(name.encode())
    inner = rb"\w" + b"$" * (language in SCRIPTS) + b"-" * ("-" in name or language in ("clojure", "lisp"))
    marks = rb"(?![?!](?!=))" if language in ("ruby", "elixir", "clojure") and name[-1] not in "?!" else b""
    before = rb"(?<![%b]%b)" % (b"#" * (language in SCRIPTS) + inner, written) if name[0] != "#" else b""
    if name.endswith("="):  # Ruby's setter is called with a space before its sign
        return re.compile(rb"\b%b ?=(?![=~>])" % re.escape(name[:-1].encode()))
    return re.compile(written + before + (rb"(?![%b])" % inner if name[-1] not in "?!" else b"") + marks)


def _places(text: Text, name: str, others: set[str], is_function: bool, has_symbols: bool) -> Iterator[Place]:
    source, best = text.source, dict[int, Place]()
    found = [*_whole(name, text.language).finditer(source)]
    # Under `import name as alias`, the alias is the name.
    renamed = (re.compile(rb" as (\w+)").match(source, one.end()) for one in found)
    for alias in {as_[1] for as_ in renamed if as_ and _is_imported(text, as_.start())} - {
        name.encode(),
        b"default",
    }:
        found += _whole(alias.decode(), text.language).finditer(source)
    line, counted = 1, 0
    for match in sorted(found, key=re.Match.start):
        line, counted = line + source.count(b"\n", counted, match.start()), match.start()
        start, end = text.line_around(counted)
        within = text.symbol_at(counted) if has_symbols else None
        if receiver := others and _RECEIVER.search(source, max(start, counted - 80), counted):
            owner = receiver[1].decode()
            if (_owner(within) if within and owner in ("self", "this") else owner) in others:
                continue
        kind = _kind(text, match, start, is_function)
        if line not in best or best[line].kind == "mention" or kind == "call":
            words = source[start : min(end, start + 300)].strip().decode(errors="replace")
            best[line] = Place(text.path, line, kind, within, words)
    yield from best.values()


def _without_variables(text: Text, name: str, places: list[Place], is_method: bool) -> list[Place]:
    """Where a function must be imported, a plain word that is no call and no member is another thing."""
    is_imported = any(place.kind == "import" for place in places) or b"import *\n" in text.source
    if (is_imported and not is_method) or text.language not in ("python", "notebook", *SCRIPTS.split()):
        return places
    member = re.compile(rf"\.{re.escape(name)}\b|\{{[^}}]*\b{re.escape(name)}\b[^{{]*\}} *=")
    return [
        one
        if one.kind == "call" or (one.kind == "use" and member.search(one.text))
        else one._replace(kind="mention")
        for one in places
    ]


def _is_imported(text: Text, offset: int) -> bool:
    """Also on a line of its own in the statement's brackets."""
    source = text.source
    opening = max(source.rfind(bracket, 0, offset) for bracket in (b"(", b"{", b")", b"}"))
    starts = (offset, opening) if opening >= 0 and source[opening] in b"({" else (offset,)
    return any(_IMPORT.match(source, *text.line_around(start)) for start in starts)


def _kind(
    text: Text, match: re.Match[bytes], line_start: int, is_function: bool
) -> Literal["call", "import", "use", "mention"]:
    source, at = text.source, match.start()
    if not text.runs_at(at):
        return "use" if text.language == "hcl" else "mention"
    if text.language in _TYPED_FIRST and _DECLARATION.fullmatch(source, line_start, at):
        return "use"
    if _CALL.match(source, match.end()) or (source[at - 1 : at] == b"@" and text.language != "ruby"):
        return "call"
    if _is_imported(text, at):
        return "import"
    is_bare_call = is_function and text.language in _CALLED_BARE and source[at - 1 : at] != b":"
    return "call" if is_bare_call else "use"
