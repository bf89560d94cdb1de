"""One worktree's view of the segments: its files, and nothing else that they hold.

Every lookup and statistic leaves out other branches' contents, so a result doesn't depend on what was
indexed before.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorix.codegraph.index import postings
from memorix.codegraph.index.builder import SKIPPED, Builder
from memorix.codegraph.index.postings import Flags, Floats, Hits, Ints
from memorix.codegraph.index.segment import CHUNK_FIELDS, ParseNote, Segment
from memorix.codegraph.outline import Symbol


class Corpus:
    """Files are numbered by path; documents and chunks run on from one segment to the next."""

    def __init__(self, segments: Sequence[Segment], keys: Mapping[str, str]) -> None:
        self.segments = list(segments) or [Builder().segment()]
        self._first_document = np.cumsum([0, *(len(segment.keys) for segment in self.segments)])
        self._first_chunk = np.cumsum([0, *(len(segment.arrays["kind"]) for segment in self.segments)])
        numbers = {key: n for n, key in enumerate(key for segment in self.segments for key in segment.keys)}
        notes = [note for segment in self.segments for note in segment.notes]

        self.paths: list[str] = []
        self.notes: list[ParseNote] = []
        self.pending: list[str] = []
        self.skipped: dict[str, str] = {}
        documents = []
        for path, key in keys.items():
            number = numbers.get(key)
            if number is None:
                self.pending.append(path)
            elif notes[number].provider == SKIPPED:
                self.skipped[path] = notes[number].failure or SKIPPED
            else:
                self.paths.append(path)
                self.notes.append(notes[number])
                documents.append(number)
        self.document_of_file: Ints = np.array(documents, np.int64)
        self.live_documents: Flags = np.zeros(len(notes), bool)
        self.live_documents[self.document_of_file] = True
        self._columns: dict[str, NDArray[Any]] = {}

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = np.concatenate([segment.arrays[name] for segment in self.segments])
        return self._columns[name]

    @cached_property
    def number_of_path(self) -> dict[str, int]:
        return {path: file for file, path in enumerate(self.paths)}

    @cached_property
    def first_chunk(self) -> Ints:
        """Of each document."""
        return np.asarray(np.cumsum(self.column("chunks"), dtype=np.int64) - self.column("chunks"), np.int64)

    @cached_property
    def document_of_chunk(self) -> Ints:
        return np.repeat(np.arange(len(self.live_documents)), self.column("chunks"))

    @cached_property
    def live_chunks(self) -> Flags:
        return self.live_documents[self.document_of_chunk]

    @cached_property
    def document_lengths(self) -> Floats:
        return np.bincount(self.document_of_chunk, self.column("length"), len(self.live_documents)).astype(
            float
        )

    def by_path(self, chunks: Ints) -> Ints:
        """Sorts them as their files sort. Their own numbers depend on what was indexed first."""
        return self._first_file[self.document_of_chunk[chunks]]

    @cached_property
    def _first_file(self) -> Ints:
        first = np.full(len(self.live_documents), len(self.paths), np.int64)
        documents, files = np.unique(self.document_of_file, return_index=True)
        first[documents] = files
        return first

    def lookup(self, field: str, terms: Ints) -> Hits:
        by_chunk = field in CHUNK_FIELDS
        found = [postings.lookup(segment.arrays[field], terms) for segment in self.segments]
        for hits, first in zip(found, self._first_chunk if by_chunk else self._first_document, strict=False):
            np.add(hits.row, first, out=hits.row)
        hits = found[0] if len(found) == 1 else Hits(*map(np.concatenate, zip(*found, strict=True)))
        if self.live_documents.all():
            return hits
        return hits.only((self.live_chunks if by_chunk else self.live_documents)[hits.row])

    def frequency(self, field: str, terms: Ints) -> Ints:
        """How many documents or chunks have each term."""
        if not self.live_documents.all():
            return np.bincount(self.lookup(field, terms).term, minlength=len(terms))
        bounds = (postings.bounds(segment.arrays[field], terms) for segment in self.segments)
        return np.asarray(sum(end - start for start, end in bounds))

    def uses(self, chunks: Ints) -> tuple[Ints, Ints]:
        """The names that those chunks call, import or inherit, each with its user's position in `chunks`."""
        owners, names = [], []
        for n, segment in enumerate(self.segments):
            [inside] = np.nonzero((chunks >= self._first_chunk[n]) & (chunks < self._first_chunk[n + 1]))
            which, used = segment.items("uses", chunks[inside] - self._first_chunk[n])
            owners.append(inside[which])
            names.append(used)
        return np.concatenate(owners), np.concatenate(names).astype(np.int64)

    def chunks(self, files: Ints) -> tuple[Ints, Ints]:
        """The chunks of those files, each with its file's position in `files`."""
        documents = self.document_of_file[files]
        first = self.first_chunk[documents]
        return postings.spans(first, first + self.column("chunks")[documents])

    def symbols(self, file: int) -> list[Symbol]:
        document = self.document_of_file[file]
        n = int(self._first_document.searchsorted(document, "right")) - 1
        return self.segments[n].symbols(int(document - self._first_document[n]))

    def files_of(self, documents: Ints) -> Ints:
        times = np.bincount(documents, minlength=len(self.live_documents))
        return np.flatnonzero(times[self.document_of_file])
