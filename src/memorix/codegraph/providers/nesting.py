"""Assembles an outline from the definitions, uses and imports that a provider found anywhere in a file."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple, cast

from memorix.codegraph.outline import Relation, RelationKind, Symbol, SymbolKind

# Besides the kinds of symbol, a definition can be:
#   property  a method, but only outside functions (`{ save: () => {} }`)
#   module    a class that doesn't qualify the classes inside it (a Ruby module, a C typedef)
#   scope     no symbol, but its name qualifies what is inside (`impl Pool`)
#   local     no symbol, and its variables are none either (a closure)
# Its fields: start, end, kind, name, the name's line, and whatever the provider wants back.
Definition = tuple[int, int, str, str, int, Any]
Use = tuple[int, RelationKind, str]

_MAX_DEPTH = 24
_MAX_NAME = 300


class Nested(NamedTuple):
    symbols: tuple[Symbol, ...]
    relations: tuple[Relation, ...]
    extras: list[Any]  # the last field of each symbol's definition


def nest(definitions: list[Definition], uses: Iterable[Use]) -> Nested:
    definitions = sorted(definitions, key=lambda found: (found[0], -found[1]))
    symbols, extras = _qualify(definitions)
    if scopes := [found for found in definitions if found[2] == "scope"]:
        uses = _credit_scopes(scopes, symbols, uses)
    return Nested(tuple(symbols), relate(symbols, uses), extras)


def relate(symbols: list[Symbol], uses: Iterable[Use]) -> tuple[Relation, ...]:
    """Gives each use to the innermost symbol around it."""
    edges, holders = _holders(symbols)
    unique = dict.fromkeys([(kind, target, holders[bisect_right(edges, at)]) for at, kind, target in uses])
    return tuple(map(tuple.__new__, repeat(Relation), unique))  # three times faster than Relation(...)


def _qualify(definitions: list[Definition]) -> tuple[list[Symbol], list[Any]]:
    symbols, extras = [], []
    around: list[tuple[int, str, str]] = []  # the end, kind and name prefix of each open definition
    for start, end, kind, name, line, extra in definitions:
        # Constants hold no constants: in `a = b = 1` and `var a, b = f()` they are siblings.
        while around and (around[-1][0] <= start or kind == around[-1][1] == "constant"):
            around.pop()
        _, outer, prefix = around[-1] if around else (0, "", "")
        in_function = outer in ("function", "method", "local")
        if len(around) > _MAX_DEPTH or len(name) > _MAX_NAME or (in_function and kind == "constant"):
            continue
        if kind == "local" or (in_function and kind == "property"):
            around.append((end, "local", prefix))
            continue
        if outer == "module" and kind in ("class", "module"):
            prefix = ""
        if kind == "property" or (
            kind == "function" and (outer in ("class", "module", "scope") or "." in name)
        ):
            kind = "method"
        around.append((end, kind, f"{prefix}{name}."))
        if kind != "scope":
            symbol_kind = cast("SymbolKind", "class" if kind == "module" else kind)
            symbols.append(Symbol(prefix + name, symbol_kind, line, start, end))
            extras.append(extra)
    return symbols, extras


def _credit_scopes(scopes: list[Definition], symbols: list[Symbol], uses: Iterable[Use]) -> Iterable[Use]:
    """Moves the base named in `impl Read for Pool` into `Pool`, if this file defines it."""
    classes = {symbol.name: symbol.start for symbol in symbols if symbol.kind == "class"}
    starts = [scope[0] for scope in scopes]
    for at, kind, target in uses:
        if kind == "inherits" and (index := bisect_right(starts, at)):
            _, end, _, name, _, _ = scopes[index - 1]
            inner = bisect_right(symbols, at, key=lambda symbol: symbol.start)
            if at < end and not (inner and symbols[inner - 1].start > starts[index - 1]):
                at = classes.get(name, at)
        yield at, kind, target


def _holders(symbols: list[Symbol]) -> tuple[list[int], list[int]]:
    """Cuts the file at every symbol's edges: `holders[n]` is the innermost symbol just before `edges[n]`."""
    edges: list[int] = []
    holders = [-1]
    around: list[int] = []

    def close() -> None:
        edges.append(max(symbols[around.pop()].end, edges[-1]))
        holders.append(around[-1] if around else -1)

    for index, symbol in enumerate(symbols):
        while around and symbols[around[-1]].end <= symbol.start:
            close()
        around.append(index)
        edges.append(symbol.start)
        holders.append(index)
    while around:
        close()
    return edges, holders


_COMMENT = r"//[^\n]*|/\*.*?\*/"
_NOT_THE_PATH = r"\s+as\s+\w+|\s*=>\s*\w+|\b(?:import|use|static|function|const)\s+"
_MAX_LENGTH = 20_000


def import_targets(statement: str) -> list[str]:
    """One target for each name that the statement imports, through any nesting of braces."""
    text = re.sub(_COMMENT, "", statement[:_MAX_LENGTH], flags=re.DOTALL)
    text = "".join(re.sub(_NOT_THE_PATH, "", " ".join(text.split())).split())
    prefixes, targets = [""], []
    for part, mark in re.findall(r"([^{},;]*)([{},;]|$)", text):
        if mark == "{":
            prefixes.append(prefixes[-1] + part)
        elif part:
            targets.append(_target(prefixes[-1] + part))
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()
    return targets


def _target(path: str) -> str:
    separator = "::" if "::" in path else "\\" if "\\" in path else "."
    module, _, name = path.removeprefix(separator).rpartition(separator)
    if not module:
        return name
    return module if name in ("*", "_", "self") else f"{module}::{name}"
