"""A segment: what the index knows of some files' contents, as arrays that never change.

A *document* is one content in one language. Its *chunks* are the text outside any symbol, then each
symbol's own text, in the outline's order.
"""

import json
import mmap
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorix.codegraph.index.postings import Flags, Ints, renumber, spans
from memorix.codegraph.outline import Symbol
from memorix.core.files import replacing

# Postings whose rows are documents: search terms, exact words, and pairs of neighbouring words.
DOCUMENT_FIELDS = ("terms", "words", "pairs")
# Postings whose rows are chunks: search terms of the text and of the name; names defined and used.
CHUNK_FIELDS = ("chunk_terms", "name_terms", "defines", "used_by")
# Lists, each stored as its items and their number per owner: a chunk's used names, a document's symbols.
_LISTS = {"uses": "uses_sizes", "symbols": "symbols_sizes"}
_PER_DOCUMENT = ("chunks", "symbols_sizes")
_PER_CHUNK = ("length", "kind", "name", "name_length", "parent", "uses_sizes")

Note = tuple[str, float, str | None]  # provider or `skipped`; parser coverage; the failure or reason


class Segment:
    def __init__(self, keys: list[str], notes: list[Note], arrays: dict[str, NDArray[Any]]) -> None:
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
    return Segment(header["keys"], header["notes"], arrays)


def merge(segments: Sequence[Segment], keep: Callable[[str], bool]) -> Segment:
    """One segment with each kept document once."""
    keys: dict[str, Note] = {}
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
