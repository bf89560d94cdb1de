"""Turns sources and their outlines into a segment."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import get_args

import numpy as np

from memorix.codegraph.index import postings
from memorix.codegraph.index.postings import Ints, Postings, term_hash
from memorix.codegraph.index.segment import ParseNote, Segment
from memorix.codegraph.outline import Outline, Relation, Symbol, SymbolKind, with_last_lines
from memorix.core.redaction import redact
from memorix.core.terms import terms

KINDS: dict[str, int] = {kind: code for code, kind in enumerate(("file", *get_args(SymbolKind)))}
SKIPPED = "skipped"

# Splitting bytes is several times quicker than a regular expression over text.
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))
_MODULE_PARTS = re.compile(r"[\w-]+")
_SOURCE_SUFFIX = re.compile(r"\.(?:[cm]?[jt]sx?|h|hh|hpp|rb|php|sh|vue|svelte)$")


def split_words(source: bytes) -> list[bytes]:
    return source.translate(_ONLY_WORDS).split()


def module_name(*parts: str) -> str:
    """The name under which files use a module, apart from the names of symbols."""
    return "/" + "/".join(parts)


@lru_cache(maxsize=1 << 17)
def _word_hashes(word: bytes) -> tuple[int, ...]:
    """The hash of the exact word, then those of its search terms."""
    text = word.decode("utf-8", "replace")
    return (term_hash(text), *map(term_hash, terms(text)))


@lru_cache(maxsize=1 << 16)
def _used_names(kind: str, target: str) -> tuple[int, ...]:
    """Edges go by name, which follows re-exports and needs no rules per language."""
    if kind != "imports":
        return (term_hash(target), term_hash("<" + target)) if kind == "inherits" else (term_hash(target),)
    module, _, name = target.rpartition("::") if "::" in target else (target, "", "")
    parts = _MODULE_PARTS.findall(_SOURCE_SUFFIX.sub("", module))
    names = [module_name(*parts[-2:])] if parts else []
    if name:
        names += [name, module_name(*parts[-1:], name)]
    return tuple(map(term_hash, names))


class Builder:
    def __init__(self) -> None:
        self.keys: list[str] = []
        self.bytes = 0
        self._notes: list[ParseNote] = []
        self._symbols: list[bytes] = []
        self._chunks: list[int] = []
        self._vocabulary: dict[bytes, int] = defaultdict(count().__next__)
        self._words: list[int] = []
        self._runs: list[tuple[int, int]] = []  # a chunk, and how many of the next words are its own
        self._kind: list[int] = []
        self._name: list[int] = []
        self._parent: list[int] = []  # how many chunks back the enclosing one is
        self._name_terms: list[tuple[int, ...]] = []
        self._defines: list[tuple[int, int]] = []
        self._uses: list[tuple[int, ...]] = []

    def skip(self, key: str, reason: str) -> None:
        self.add(key, b"", Outline(SKIPPED, failure=reason))

    def add(self, key: str, source: bytes, outline: Outline) -> None:
        first = len(self._kind)
        symbols = [
            symbol._replace(name=redact(symbol.name)) if symbol.kind in ("key", "section") else symbol
            for symbol in with_last_lines(outline.symbols, source)
        ]
        self.keys.append(key)
        self.bytes += len(source)
        parsed = outline.provider, round(outline.coverage, 3), outline.failure, outline.unloaded_grammar
        self._notes.append(ParseNote(*parsed, zlib.crc32(source), source.isascii()))
        self._symbols.append(json.dumps(symbols, separators=(",", ":")).encode())
        self._chunks.append(len(symbols) + 1)
        self._add_names(symbols)
        self._add_uses(outline.relations, len(symbols) + 1)
        spaced = source.translate(_ONLY_WORDS)
        number = self._vocabulary.__getitem__
        for chunk, start, end in self._own_text(symbols, len(source)):
            words = spaced[start:end].split()
            self._words += map(number, words)
            self._runs.append((first + chunk, len(words)))

    def _add_names(self, symbols: Sequence[Symbol]) -> None:
        self._kind.append(KINDS["file"])
        self._name.append(0)
        self._name_terms.append(())
        for symbol in symbols:
            parts = [symbol.name] if symbol.kind == "section" else symbol.name.split(".")
            own, *own_terms = _word_hashes(parts[-1].encode("utf-8", "replace"))
            self._defines.append((own, len(self._kind)))
            if len(parts) > 1:
                self._defines.append((term_hash(".".join(parts[-2:])), len(self._kind)))
            self._kind.append(KINDS[symbol.kind])
            self._name.append(own)
            self._name_terms.append(tuple(own_terms))

    def _add_uses(self, relations: Sequence[Relation], chunks: int) -> None:
        uses: list[tuple[int, ...]] = [()] * chunks
        for kind, target, source in relations:
            uses[source + 1] += _used_names(kind, target)
        self._uses += uses

    def _own_text(self, symbols: Sequence[Symbol], size: int) -> Iterator[tuple[int, int, int]]:
        """Gives each stretch of the file to the innermost symbol around it, and notes their nesting."""
        open_chunks = [(0, size)]
        self._parent.append(0)
        at = 0
        for chunk, symbol in enumerate(symbols, 1):
            while len(open_chunks) > 1 and open_chunks[-1][1] <= symbol.start:
                closed, end = open_chunks.pop()
                yield closed, at, end
                at = max(at, end)
            yield open_chunks[-1][0], at, symbol.start
            at = max(at, symbol.start)
            self._parent.append(chunk - open_chunks[-1][0])
            open_chunks.append((chunk, symbol.end))
        for closed, end in reversed(open_chunks):
            yield closed, at, end
            at = max(at, end)

    def segment(self) -> Segment:
        runs = np.array(self._runs, np.int64).reshape(-1, 2)
        words = np.array(self._words, np.int64)
        chunk_of_word = np.repeat(runs[:, 0], runs[:, 1])
        document_of_chunk = np.repeat(np.arange(len(self.keys)), self._chunks)
        document_of_word = document_of_chunk[chunk_of_word]

        sizes, flat = _flatten([_word_hashes(word) for word in self._vocabulary])
        starts = np.cumsum(sizes) - sizes
        exact = flat[starts][words]
        word_of_term, positions = postings.spans(starts[words] + 1, (starts + sizes)[words])
        found, chunk_of_term = flat[positions], chunk_of_word[word_of_term]
        name_sizes, name_terms = _flatten(self._name_terms)
        uses_sizes, uses = _flatten(self._uses)
        defines = np.array(self._defines, np.int64).reshape(-1, 2)
        arrays = {
            "terms": postings.build(found, document_of_chunk[chunk_of_term]),
            "words": postings.build(exact, document_of_word),
            "pairs": _pairs(exact, document_of_word),
            "chunk_terms": postings.build(found, chunk_of_term),
            "name_terms": postings.build(name_terms, np.repeat(np.arange(len(name_sizes)), name_sizes)),
            "defines": postings.build(defines[:, 0], defines[:, 1]),
            "used_by": postings.build(uses, np.repeat(np.arange(len(uses_sizes)), uses_sizes)),
            "chunks": np.array(self._chunks, np.int32),
            "length": np.bincount(chunk_of_term, minlength=len(self._kind)).astype(np.int32),
            "kind": np.array(self._kind, np.int8),
            "name": np.array(self._name, np.uint32),
            "name_length": name_sizes.astype(np.int32),
            "parent": np.array(self._parent, np.int32),
            "uses": uses.astype(np.uint32),
            "uses_sizes": uses_sizes.astype(np.int32),
            "symbols": np.frombuffer(b"".join(self._symbols), np.uint8),
            "symbols_sizes": np.array([len(record) for record in self._symbols], np.int32),
        }
        return Segment(self.keys, self._notes, dict(arrays))  # type: ignore[arg-type]


def _flatten(lists: Sequence[tuple[int, ...]]) -> tuple[Ints, Ints]:
    return np.fromiter(map(len, lists), np.int64, len(lists)), np.fromiter(
        chain.from_iterable(lists), np.int64
    )


def _pairs(words: Ints, documents: Ints) -> Postings:
    together = documents[1:] == documents[:-1]
    return postings.build(postings.pair_hashes(words[:-1], words[1:])[together], documents[1:][together])
