"""Loads a language's grammar and query on first use, and runs them within a time limit."""

import importlib
import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import tree_sitter

from memorix.codegraph.providers.languages import Grammar

_CHUNK = 16_384


class ParserError(Exception):
    """tree-sitter can't serve this file. The message says why."""


class Loaded(NamedTuple):
    language: tree_sitter.Language
    query: tree_sitter.Query


def load(grammar: Grammar) -> Loaded:
    loaded = _load_once(grammar)
    if isinstance(loaded, str):
        raise ImportError(loaded)
    return loaded


def loads(grammar: Grammar) -> bool:
    return isinstance(_load_once(grammar), Loaded)


@cache
def _load_once(grammar: Grammar) -> Loaded | str:
    package = _package(grammar)
    try:
        module = importlib.import_module(f"tree_sitter_{grammar.wheel}")
        language = tree_sitter.Language(getattr(module, grammar.entry)())
        tree_sitter.Parser(language)  # refuses a grammar that was built for another tree-sitter
    except Exception as error:  # noqa: BLE001 - a broken wheel can raise anything, and the caller reports it
        return f"{package} does not load ({error})"
    folder = Path(__file__).with_name("queries")
    try:
        text = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in grammar.queries.split())
        return Loaded(language, tree_sitter.Query(language, text))
    except (OSError, ValueError) as error:
        return f"our query does not fit the installed {package} ({error})"


@cache
def version(grammar: Grammar) -> str:
    """Like `tree-sitter-python 0.25.0`."""
    package = _package(grammar)
    dialect = grammar.entry.removeprefix("language").removesuffix(f"_{grammar.wheel}").replace("_", "/")
    # Importing importlib.metadata takes longer than parsing most files, so look beside the module first.
    site = Path(importlib.import_module(f"tree_sitter_{grammar.wheel}").__file__ or "").parent.parent
    if len(found := list(site.glob(f"tree_sitter_{grammar.wheel}-*.dist-info"))) == 1:
        return f"{package}{dialect} {found[0].stem.partition('-')[2]}"
    from importlib import metadata

    return f"{package}{dialect} {metadata.version(package)}"


def _package(grammar: Grammar) -> str:
    return f"tree-sitter-{grammar.wheel.replace('_', '-')}"


def timer(seconds: float) -> Callable[..., bool]:
    """A progress callback that turns true after this much CPU time, however busy the machine is."""
    wall, cpu = time.monotonic() + seconds, time.thread_time() + seconds
    return lambda *_: time.monotonic() > wall and time.thread_time() > cpu


def prepare(grammar: Grammar, source: bytes) -> bytes:
    """What the parser is given in place of `source`. Every byte keeps its offset."""
    for pattern, filler in (*grammar.repairs, *grammar.later_repairs):
        repaired = bytearray(source)
        for match in re.finditer(pattern, source):
            repaired[match.start(1) : match.end(1)] = filler * len(match[1])
        source = bytes(repaired)
    # Several grammars take a last line with no line end for an error.
    return source if source.endswith(b"\n") else source + b"\n"


def parse(
    grammar: Grammar, source: bytes, expired: Callable[..., bool], part: tree_sitter.Range | None = None
) -> tree_sitter.Tree:
    parser = tree_sitter.Parser(load(grammar).language, included_ranges=[part] if part else [])
    finished = False

    # Only a source that is read through a callback can be interrupted. Running dry stops a slow lexer too,
    # but the finished tree goes on reading its text from here. It must not refer to the tree, which the
    # garbage collector can't see through.
    def read(offset: int, _: object) -> bytes:
        return b"" if not finished and expired() else source[offset : offset + _CHUNK]

    try:
        tree = parser.parse(read, progress_callback=expired)
    except ValueError as error:
        raise ParserError("parsing took too long" if expired() else f"the parser failed ({error})") from error
    if expired():
        raise ParserError("parsing took too long")
    finished = True
    return tree
