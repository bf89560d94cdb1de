"""A name as the users of a language write it, and the symbols that it may stand for."""

import re
from collections.abc import Iterable
from functools import lru_cache

from memorix.codegraph import providers
from memorix.codegraph.anchors.likeness import respelled
from memorix.codegraph.outline import Symbol

# Which languages, a pattern, and what replaces it. They apply in this order, and "" is every language.
_REWRITES = (
    ("", r"^(?:(?:async|def|class|struct|enum|interface|trait|func|fn|fun|function|const) +)+", ""),
    ("", r"^(?:self|this)\.|^\$this->", ""),
    ("go", r"\((?:\w+ )?\*?(\w+)(?:\[.*\])?\)[. ]", r"\1."),
    ("rust", r"^<(\w+)(?:<.*>)? as .*>::", r"\1."),
    ("objective-c", r"^[-+]?\[(\w+) (\w+)[\w:]*\]$", r"\1.\2"),
    ("objective-c", r"^(\w+):(?:\w+:)*$", r"\1"),
    ("javascript tsx component", r"^<([A-Z][\w.]*) ?/?>$", r"\1"),
    ("javascript typescript tsx", r"\.prototype(?=\.)", ""),
    ("typescript tsx", r"\[['\"](\w+)['\"]\]", r".\1"),
    ("kotlin", r"\.Companion(?=\.)", ""),
    ("java kotlin scala", r"(?<=\w)\$(?=[A-Z])", "."),
    ("hcl", r'^(\w+) +"([\w-]+)"(?: +"([\w-]+)")?(?: *\{)?$', r"\1.\2.\3"),
    ("hcl", r"^resource\.|(?<=^var)iable(?=\.)|(?<=^local)s(?=\.)", ""),
    ("sql", r"(?i)^(?:table|view|procedure|trigger|index) +|[\"`\[\]]", ""),
    ("make", r"^(?:make|just) +", ""),
    ("make shell cmake docker", r"^\$[({](\w+)[)}]$", r"\1"),
    ("css", r"^var\((.*)\)$", r"\1"),
    ("css", r"^(?:--|[.#%$@])", ""),
    ("shell php perl powershell ruby docker", r"(?:^|(?<=::)|(?<=#))[$@%]+|^\\", ""),
    ("erlang elixir", r"/\d+$", ""),
    ("clojure lisp schema", r"(?<=\w)/(?=\w)", "."),
    ("lua erlang python", r"(?<=\w):(?=\w)", "."),
    (
        "",
        r"(?<!operator)(?:::)?<[\w\s,.:?*&'<>\[\]]*?>+(?=$|[.:#(])|(?<=\w)\[[^\[\]]*\]|(?<!operator)\(.*\)$",
        "",
    ),
    ("rust", r"!$", ""),
)
_SEPARATOR = re.compile(r"\.|::|(?<=\w)#|->|\\")
_PART = re.compile(r"[#~$]?\w[\w$-]*[?!=']?|operator\W{1,3}")
_ANY_CASE = ("sql", "powershell")
_OWN_MEMBER = rb"(?:(?<![\w.>])|(?<=self\.)|(?<=this\.)|(?<=this->))%b(?!\w)"
_LONGEST = 300
_NAMESPACE = rb"(?m)^[ \t(]*(?:package|namespace|module|defmodule|ns) +([\w.:\\]+)"


@lru_cache(maxsize=1024)
def parts_of(written: str, language: str | None) -> tuple[str, ...]:
    """`net::Pool<T>::acquire(int)` is net, Pool and acquire."""
    name = written.strip()[:_LONGEST]
    for languages, pattern, replacement in _REWRITES:
        if not languages or language in languages.split():
            name = re.sub(pattern, replacement, name)
    return _split(name, language)


def _split(name: str, language: str | None) -> tuple[str, ...]:
    return tuple(filter(None, _SEPARATOR.split(name.lower() if language in _ANY_CASE else name)))


def readings(written: str) -> set[tuple[str, ...]]:
    """In whichever language it is written. Nothing if it is a name in none, as a command or a sum is not."""
    languages = {language for names, _, _ in _REWRITES for language in names.split()}
    found = {parts_of(written, language) for language in (None, *languages)}
    return {parts for parts in found if parts and all(map(_PART.fullmatch, parts))}


def symbols_called(symbols: Iterable[Symbol], written: str, path: str) -> list[str]:
    """The qualified names in one file that `written` may stand for."""
    symbols = list(symbols)
    if sections := [s.name for s in symbols if s.kind == "section" and slug(s.name) == slug(written)]:
        return list(dict.fromkeys(sections))
    language = providers.language_of(path)
    parts = parts_of(written, language)
    names = {symbol.name: _split(symbol.name, language) for symbol in symbols}
    classes = {symbol.name for symbol in symbols if symbol.kind == "class"}
    for start in range(len(parts)):
        rest, qualifier = parts[start:], parts[start - 1] if start else ""
        is_module = respelled(qualifier) in modules_of(path)
        # What stands before a class, or in lower case before a function, is a namespace or a schema.
        is_namespace = (
            rest[0] in classes or language in ("sql", "kotlin") or f"{qualifier.lower()}::" in written
        )
        if start and not (is_module or is_namespace):
            continue
        found = [name for name, own in names.items() if own == rest]
        if not found and (not start or is_module):
            found = [name for name, own in names.items() if own[-len(rest) :] == rest]
        if found:
            return found
    return []


def owner_called(symbols: Iterable[Symbol], written: str, path: str, source: bytes) -> list[str]:
    """For a member that is no symbol, such as a struct's field or a resource's `arn`: what has it."""
    symbols, language = list(symbols), providers.language_of(path)
    *owner, member = parts_of(written, language) or ("",)
    names = symbols_called(symbols, ".".join(owner), path) if owner else []
    said = re.compile(_OWN_MEMBER % re.escape(member.encode("utf-8", "replace")))
    having = (
        symbol.name
        for symbol in symbols
        if symbol.name in names
        and (
            (language == "hcl" and symbol.name.count(".") > 0)
            or (symbol.kind == "class" and said.search(source, symbol.start, symbol.end))
        )
    )
    return list(dict.fromkeys(having))


def is_qualified_rightly(written: str, path: str, symbol: Symbol, source: bytes) -> bool:
    """Whether what stands before the symbol's name is its own module or namespace, and not a library's."""
    language = providers.language_of(path)
    parts, own = parts_of(written, language), _split(symbol.name, language)
    qualifiers = parts[: parts.index(own[0])] if own[0] in parts else ()
    if not qualifiers:
        return True
    if language == "sql":
        return (
            qualifiers[-1] in ("public", "dbo") or qualifiers[-1].encode(errors="replace") in source.lower()
        )
    heading = source[symbol.start : symbol.end].lower().partition(b"(")[0].partition(b"\n")[0]
    declared = b" ".join([*re.findall(_NAMESPACE, source), heading]).decode("utf-8", "replace")
    return respelled(qualifiers[-1]) in {*modules_of(path), *map(respelled, re.findall(r"\w+", declared))}


def modules_of(path: str) -> set[str]:
    return {*map(respelled, re.split(r"[/.]", path)), "crate"} - {""}


def slug(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.lower())
