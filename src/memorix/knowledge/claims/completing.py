"""Completes an anchor as it is typed: the paths and symbols of this worktree."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import nsmallest
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors.model import spec_of
from memorix.codegraph.roles import role_of
from memorix.core.operations import operation

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

_MOST = 8
_SHORTEST_NAME = 3
_MOST_FILES = 4000  # whose symbols are listed; in the others, only a whole name is found


class Completion(TypedDict):
    anchor: str
    kind: str  # folder, file or the symbol's kind


class Completions(TypedDict):
    completions: list[Completion]


@operation
def complete_anchor(project: Project, text: str = "") -> Completions:
    """Of any part of a path, of a symbol's name, or of `path::Symbol`. A whole path gives its symbols."""
    checkout = project.checkout()
    path, mark, name = text.strip().replace("\\", "/").removeprefix("./").partition("::")
    if mark or path in checkout.files:
        files = [(path, "file")] if path in checkout.files else _best(checkout, path, _paths(checkout))[:3]
        own = [(spec_of(at, one.name), one.kind) for at, _ in files for one in checkout.symbols(at)]
        found = _best(checkout, name, own) if name else own
    else:
        found = _best(checkout, path, _paths(checkout)) if path else []
        if len(path) >= _SHORTEST_NAME and "/" not in path:
            exact = [(spec_of(at, one.name), one.kind) for at, one in checkout.defining(path)]
            found = _best(checkout, path, [*found, *exact, *_symbols(checkout)])
    return {"completions": [{"anchor": spec, "kind": kind} for spec, kind in found[:_MOST]]}


def _best(checkout: Checkout, typed: str, choices: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Those whose own name starts so come first, tests after other code, and then the shortest."""
    wanted = typed.lower()

    def rank(choice: tuple[str, str]) -> tuple[object, ...]:
        path, _, symbol = choice[0].partition("::")
        whole = (symbol or path).lower()
        name = whole.rpartition("." if symbol else "/")[2]
        starts = name.startswith(wanted) or whole.startswith(wanted)
        is_test = role_of(path, checkout.files) == "test"
        return not starts, is_test, bool(symbol), len(name), len(choice[0]), choice[0]

    def searched(spec: str) -> str:
        path, _, symbol = spec.lower().partition("::")
        return (symbol if "." in wanted else symbol.rpartition(".")[2]) or path

    fitting = {one for one in choices if wanted in searched(one[0])}
    return nsmallest(_MOST, fitting, key=rank)


def _paths(checkout: Checkout) -> list[tuple[str, str]]:
    folders = {path[:at] for path in checkout.files for at, sign in enumerate(path) if sign == "/"}
    return [*((path, "file") for path in checkout.files), *((path, "folder") for path in folders)]


def _symbols(checkout: Checkout) -> list[tuple[str, str]]:
    if Completion not in checkout.memo:
        paths = sorted(checkout.corpus.paths, key=lambda path: role_of(path, checkout.files) != "source")
        checkout.memo[Completion] = [
            (spec_of(path, one.name), one.kind)
            for path in paths[:_MOST_FILES]
            for one in checkout.symbols(path)
            if one.kind not in ("section", "key")
        ]
    return list(checkout.memo[Completion])
