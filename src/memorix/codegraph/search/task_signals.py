"""What the lanes have found for one task, and the lookups that several of them need."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from memorix.codegraph.index.postings import Flags, Floats, Hits, Ints
from memorix.codegraph.search.query import Frame, Query
from memorix.codegraph.search.scores import Signals, leaders, rarity, saturation, total
from memorix.codegraph.search.space import SearchSpace

# A first guess at the files, from the task's text alone. The lanes that follow links set out from it.
_SEED = {
    "words.dense": 2,
    "words.title": 1,
    "symbols.best": 1.5,
    "symbols.names_title": 0.5,
    "paths.title": 0.5,
    "paths.stem_title": 0.5,
    "phrases.share": 0.5,
    "mentions.path": 1.5,
    "mentions.module": 0.5,
    "mentions.frame": 0.7,
    "mentions.best_title": 1,
    "mentions.all_whole": 0.5,
}


class QuotedRuns(NamedTuple):
    """Runs of the task's words whose every pair is in one document."""

    document: Ints
    word: Ints  # where the run starts in the query's words
    weight: Floats


class TaskSignals:
    """A lane that is switched off leaves its signals out, and the others read them as zero."""

    def __init__(self, space: SearchSpace, query: Query) -> None:
        self.space = space
        self.query = query
        self.files: Signals = {}
        self.chunks: Signals = {}
        self.frames: list[tuple[list[int], Frame]] = []  # innermost first, each with the files that it may be
        self.quotes = QuotedRuns(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def of_files(self, name: str) -> Floats:
        return self.files[name] if name in self.files else np.zeros(self.space.files)

    def of_chunks(self, name: str) -> Floats:
        return self.chunks[name] if name in self.chunks else np.zeros(self.space.chunks)

    def mix(self, weights: dict[str, float]) -> Floats:
        return sum((self.of_files(name) * weight for name, weight in weights.items()), np.zeros(1))

    @cached_property
    def seed(self) -> Floats:
        return self.space.relative(self.mix(_SEED))

    @cached_property
    def hits(self) -> Hits:
        """The task's terms in documents."""
        return self.space.corpus.lookup("terms", self.query.terms.hashes)

    @cached_property
    def idf(self) -> Floats:
        return rarity(self.hits, len(self.query.terms.hashes), self.space.live_documents)

    @cached_property
    def known(self) -> Flags:
        """Which terms the project has."""
        return np.bincount(self.hits.term, minlength=len(self.idf)) > 0

    @cached_property
    def symbol_hits(self) -> Hits:
        """The task's terms in the names of symbols."""
        return self.space.corpus.lookup("name_terms", self.query.terms.hashes)

    @cached_property
    def chunk_hits(self) -> Hits:
        """Without the body's commonest terms, which would be most of the work and little of the score."""
        terms = self.query.terms
        is_common = np.bincount(self.hits.term, minlength=len(self.idf)) > max(
            200, self.space.live_documents / 6
        )
        [asked] = np.nonzero(~is_common | (terms.title > 0))
        hits = self.space.corpus.lookup("chunk_terms", terms.hashes[asked])
        return hits._replace(term=asked[hits.term])

    def chunk_scores(self, weights: Floats) -> Floats:
        """BM25 of every chunk, with these weights for the terms."""
        hits = self.chunk_hits
        return total(hits.row, self._chunk_saturation * weights[hits.term], self.space.chunks)

    @cached_property
    def _chunk_saturation(self) -> Floats:
        return saturation(self.chunk_hits.times, self.space.chunk_length[self.chunk_hits.row], b=0.6)

    @cached_property
    def used_names(self) -> dict[str, tuple[Ints, Floats]]:
        """What the best matches, the named symbols and the best tests call or inherit, with weights."""
        space, match = self.space, self.of_chunks("match")
        used: dict[str, tuple[Ints, Floats]] = {}
        for users, scores, count, power in (
            ("matches", match * space.source_chunks, 15, 3),
            ("named", self.of_chunks("named") * space.source_chunks, 10, 1),
            ("tests", match * space.test_chunks, 15, 3),
        ):
            chunks, weights = leaders(scores, count, power, space.corpus.by_path)
            user, names = space.corpus.uses(chunks)
            breadth = np.maximum(np.bincount(user, minlength=len(chunks)), 3)
            used[users] = names, (weights / np.sqrt(breadth))[user]
        return used

    @cached_property
    def name_hits(self) -> Hits:
        """The task's exact words in documents."""
        return self.space.corpus.lookup("words", self.query.names.hashes)

    @cached_property
    def name_idf(self) -> Floats:
        return rarity(self.name_hits, len(self.query.names.hashes), self.space.live_documents)
