"""Segments, and the folder of them. Each is what the index knows of some files, as arrays that never change.

The folder needs no lock. A segment appears whole under a new name or not at all, a merge writes its result
before it removes its inputs, and a document that two processes both indexed is merely there twice.

A *document* is one content in one language. Its *chunks* are the text outside any symbol, then each
symbol's own text, in the outline's order.
"""

import json
import logging
import mmap
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorix.codegraph.index.postings import Flags, Ints, renumber, spans
from memorix.codegraph.outline import Symbol
from memorix.core.files import DRAFTS, replacing
from memorix.core.ids import new_id

# Postings whose rows are documents: search terms, exact words, and pairs of neighbouring words.
DOCUMENT_FIELDS = ("terms", "words", "pairs")
# Postings whose rows are chunks: search terms of the text and of the name; names defined and used.
CHUNK_FIELDS = ("chunk_terms", "name_terms", "defines", "used_by")
# Lists, each stored as its items and their number per owner: a chunk's used names, a document's symbols.
_LISTS = {"uses": "uses_sizes", "symbols": "symbols_sizes"}
_PER_DOCUMENT = ("chunks", "symbols_sizes")
_PER_CHUNK = ("length", "kind", "name", "name_length", "parent", "uses_sizes")


class ParseNote(NamedTuple):
    provider: str  # or `skipped`
    coverage: float
    failure: str | None  # or the reason why it was skipped
    unloaded_grammar: str | None
    checksum: int  # of the source
    is_ascii: bool


def unloaded_grammars(notes: Iterable[ParseNote]) -> set[str]:
    """The languages whose grammar did not load when one of these documents was indexed."""
    return {note.unloaded_grammar for note in notes if note.unloaded_grammar}


class Segment:
    def __init__(self, keys: list[str], notes: list[ParseNote], arrays: dict[str, NDArray[Any]]) -> None:
        self.keys = keys
        self.notes = notes
        self.arrays = arrays

    @cached_property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    @cached_property
    def _ends(self) -> dict[str, Ints]:
        return {name: np.cumsum(self.arrays[sizes], dtype=np.int64) for name, sizes in _LISTS.items()}

    def items(self, name: str, owners: Ints) -> tuple[Ints, NDArray[Any]]:
        """The items of those owners' lists, each with its owner's position in `owners`."""
        ends = self._ends[name][owners]
        which, positions = spans(ends - self.arrays[_LISTS[name]][owners], ends)
        return which, self.arrays[name][positions]

    def symbols(self, document: int) -> list[Symbol]:
        end = self._ends["symbols"][document]
        stored = self.arrays["symbols"][end - self.arrays["symbols_sizes"][document] : end]
        return [Symbol(*fields) for fields in json.loads(stored.tobytes())]

    def write(self, path: Path) -> None:
        """All or nothing: the file gets its name once it is whole and on disk."""
        layout = {
            name: (array.dtype.str, len(array), zlib.crc32(array.data)) for name, array in self.arrays.items()
        }
        header = json.dumps({"keys": self.keys, "notes": self.notes, "layout": layout}).encode()
        with replacing(path, private=True) as file:
            file.write(len(header).to_bytes(4, "little") + zlib.crc32(header).to_bytes(4, "little"))
            for part in (memoryview(header), *(array.data for array in self.arrays.values())):
                file.write(part)
                file.write(bytes(-file.tell() % 8))


def read_segment(path: Path) -> Segment:
    """Maps the file, so processes share its pages. Raises ValueError if it is damaged."""
    with path.open("rb") as file:
        try:
            data: mmap.mmap | bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError:  # a file system that maps nothing
            data = file.read()
    at = 8 + int.from_bytes(data[:4], "little")
    if zlib.crc32(data[8:at]) != int.from_bytes(data[4:8], "little"):
        raise ValueError("its header fails its checksum")
    header = json.loads(data[8:at])
    arrays = {}
    for name, (dtype, length, checksum) in header["layout"].items():
        at += -at % 8
        arrays[name] = np.frombuffer(data, dtype, length, at)
        at += arrays[name].nbytes
        if zlib.crc32(arrays[name].data) != checksum:
            raise ValueError(f"its {name} fail their checksum")
    return Segment(header["keys"], list(map(ParseNote._make, header["notes"])), arrays)


def merge(segments: Sequence[Segment], keep: Callable[[str], bool]) -> Segment:
    """One segment with each kept document once."""
    keys: dict[str, ParseNote] = {}
    kept_documents: list[Flags] = []
    for segment in segments:
        kept = [key not in keys and keep(key) for key in segment.keys]
        keys.update(
            (key, note) for key, note, flag in zip(segment.keys, segment.notes, kept, strict=True) if flag
        )
        kept_documents.append(np.array(kept, bool))
    kept_chunks = [
        np.repeat(kept, s.arrays["chunks"]) for s, kept in zip(segments, kept_documents, strict=True)
    ]

    arrays: dict[str, NDArray[Any]] = {}
    for masks, fields, columns, listed in (
        (kept_documents, DOCUMENT_FIELDS, _PER_DOCUMENT, "symbols"),
        (kept_chunks, CHUNK_FIELDS, _PER_CHUNK, "uses"),
    ):
        parts = [(segment.arrays, mask) for segment, mask in zip(segments, masks, strict=True)]
        every = np.concatenate(masks)
        rows = np.split(np.where(every, np.cumsum(every) - 1, -1), np.cumsum([len(mask) for mask in masks]))
        for name in fields:
            arrays[name] = np.concatenate(
                [renumber(part[name], rows[n]) for n, (part, _) in enumerate(parts)]
            )
            arrays[name].sort()
        for name in columns:
            arrays[name] = np.concatenate([part[name][mask] for part, mask in parts])
        arrays[listed] = np.concatenate(
            [part[listed][mask.repeat(part[_LISTS[listed]])] for part, mask in parts]
        )
    return Segment(list(keys), list(keys.values()), arrays)


_log = logging.getLogger(__name__)

# A segment is merged with the smaller ones unless it is this many times their size together, so a byte
# is rewritten a logarithmic number of times.
_GROWTH = 4
_QUICK_MERGE_BYTES = 4_000_000
_ABANDONED_SECONDS = 3600


def save(folder: Path, segment: Segment) -> Path:
    path = folder / f"{new_id()}.segment"
    segment.write(path)
    return path


class SegmentFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._open: dict[Path, Segment] = {}
        self._unsaved: list[Segment] = []

    def present(self) -> list[Segment]:
        """The present segments, largest first; the same objects for as long as they last."""
        while True:
            try:
                found = {
                    path: self._open.get(path) or self._read(path) for path in self.folder.glob("*.segment")
                }
            except FileNotFoundError:
                continue  # merged away since the listing, so its successor is there now
            self._open = {path: segment for path, segment in found.items() if segment}
            return sorted([*self._open.values(), *self._unsaved], key=lambda segment: -segment.size)

    def add(self, segment: Segment) -> None:
        try:
            self._open[save(self.folder, segment)] = segment
        except OSError as error:
            _log.info("Keeping part of the index in memory: %s", error)
            self._unsaved = [merge([segment, *self._unsaved], lambda key: True)]

    def tidy(self, live: Collection[str], *, quick: bool) -> None:
        """Merges small segments, and drops old contents once they far outnumber the `live` ones."""
        segments = [segment for segment in self.present() if segment not in self._unsaved]
        prune = not quick and sum(len(segment.keys) for segment in segments) > 2 * len(live) + 2000
        while segments and not prune:
            largest, rest = segments[0].size, sum(segment.size for segment in segments[1:])
            if largest < _GROWTH * rest and not (quick and largest + rest > _QUICK_MERGE_BYTES):
                break
            del segments[0]
        if not segments:
            return
        try:
            save(self.folder, merge(segments, live.__contains__ if prune else lambda key: True))
            drafts = self.folder.glob(DRAFTS)
            old = [path for path in drafts if abs(time.time() - path.stat().st_mtime) > _ABANDONED_SECONDS]
        except OSError as error:
            _log.warning("The index was not merged: %s", error)
            return
        old += [path for path, segment in self._open.items() if segment in segments]
        segments.clear()
        for path in old:
            self._open.pop(path, None)
            _remove(path)

    def drop_mended(self, grammar_loads: Callable[[str], bool]) -> None:
        """Removes the segments made without a grammar that loads now, so their files are read again."""
        self.present()
        for path, segment in list(self._open.items()):
            if any(map(grammar_loads, unloaded_grammars(segment.notes))):
                del self._open[path]
                _remove(path)

    def close(self) -> None:
        self._open = {}

    def _read(self, path: Path) -> Segment | None:
        try:
            return read_segment(path)
        except ValueError as error:
            _log.info("Rebuilding the damaged index file %s: %s", path, error)
        _remove(path)
        return None


def _remove(path: Path) -> None:
    with suppress(OSError):  # mapped by a process on Windows; a later merge finds it again
        path.unlink()
