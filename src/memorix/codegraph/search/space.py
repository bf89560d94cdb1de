"""A corpus, its layout and its history side by side, with the statistics that no task changes."""

from functools import cached_property

import numpy as np

from memorix.codegraph.index.builder import KINDS
from memorix.codegraph.index.corpus import Corpus
from memorix.codegraph.index.postings import Flags, Floats, Ints
from memorix.codegraph.search.history import FileHistory
from memorix.codegraph.search.layout import Layout
from memorix.codegraph.search.scores import Signals, highest, total


class SearchSpace:
    def __init__(self, corpus: Corpus, layout: Layout, file_history: FileHistory) -> None:
        self.corpus = corpus
        self.layout = layout
        self.file_history = file_history
        self.files = len(corpus.paths)
        self.documents = len(corpus.live_documents)
        self.chunks = len(corpus.document_of_chunk)
        self.live_documents = int(corpus.live_documents.sum())
        self.source = layout.source

    def relative(self, scores: Floats) -> Floats:
        return self.layout.relative(scores)

    def by_file(self, documents: Ints, weights: Floats) -> Floats:
        return total(documents, weights, self.documents)[self.corpus.document_of_file]

    def sum_of_chunks(self, chunks: Ints, weights: Floats) -> Floats:
        """Per file."""
        return self.by_file(self.corpus.document_of_chunk[chunks], weights)

    def best_of_chunks(self, chunks: Ints, weights: Floats) -> Floats:
        """Per file."""
        best = highest(self.corpus.document_of_chunk[chunks], weights, self.documents)
        return best[self.corpus.document_of_file]

    def best_chunk(self, scores: Floats) -> Floats:
        """Per file, from a score for every chunk."""
        return np.maximum.reduceat(scores, self.corpus.first_chunk)[self.corpus.document_of_file]

    @cached_property
    def source_documents(self) -> Flags:
        return self._documents_among(self.source)

    @cached_property
    def source_chunks(self) -> Flags:
        return self.source_documents[self.corpus.document_of_chunk]

    @cached_property
    def test_chunks(self) -> Flags:
        return self._documents_among(self.layout.is_a["test"])[self.corpus.document_of_chunk]

    @cached_property
    def document_length(self) -> Floats:
        """Against the mean of the source's."""
        return _against_mean(self.corpus.document_lengths, self.source_documents)

    @cached_property
    def chunk_length(self) -> Floats:
        return _against_mean(self.corpus.column("length").astype(float), self.source_chunks)

    @cached_property
    def priors(self) -> Signals:
        is_a, corpus = self.layout.is_a, self.corpus
        length, every = corpus.column("length") * 1.0, np.arange(self.chunks)
        is_logic = (corpus.column("kind") == KINDS["function"]) | (corpus.column("kind") == KINDS["method"])
        size = corpus.document_lengths[corpus.document_of_file] + 20
        return {
            "prior.logic": self.sum_of_chunks(every, length * is_logic) / size,
            "prior.longest": np.log1p(self.best_chunk(length * is_logic) / 50),
            "prior.calls": np.sqrt(self.sum_of_chunks(every, corpus.column("uses_sizes") * 1.0) / size),
            "prior.size": np.log(0.02 + self.document_length[self.corpus.document_of_file]),
            "prior.folder_file": self.layout.stands_for_folder.astype(float),
            "prior.source": self.source.astype(float),
            **{
                f"prior.{role}": (is_a[role] & ~self.source).astype(float)
                for role in is_a
                if role != "source"
            },
        }

    def _documents_among(self, files: Flags) -> Flags:
        found = np.zeros(self.documents, bool)
        found[self.corpus.document_of_file[files]] = True
        return found


def _against_mean(lengths: Floats, among: Flags) -> Floats:
    return lengths / max(1.0, float(lengths[among].mean()))
