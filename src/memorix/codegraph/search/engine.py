"""Ranks a checkout's files for a task, then the symbols and the tests of the best."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.index.postings import among
from memorix.codegraph.outline import Symbol
from memorix.codegraph.search import covering, files, lanes, symbols
from memorix.codegraph.search.changes import Changes, read_branch
from memorix.codegraph.search.files import is_about_project
from memorix.codegraph.search.history import CommitIndex, FileHistory, read_history
from memorix.codegraph.search.layout import Layout
from memorix.codegraph.search.model import Models, load_models
from memorix.codegraph.search.query import Query
from memorix.codegraph.search.reasons import FileReason, is_named, reason_for
from memorix.codegraph.search.scores import scaled, top
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.search.task_signals import TaskSignals

LANES = (*lanes.LANES, "changes")

_MOST_FILES = 20
_MOST_SYMBOLS = _MOST_TESTS = 3
_MOST_FRAMES = 2  # the innermost in the project
_MOST_LIKELY_SYMBOLS = 12
# Past the first, a symbol or a test is worth its tokens at this chance of being one that the fix changes.
_LEAST_SYMBOL_CHANCE = 0.003
_LEAST_TEST_CHANCE = 0.05
_LEAST_SHARE = 0.03  # of the best symbol's chance
# Set by judgement: the fitted cases mostly name a path in passing, and seldom as the place to work.
_POINTED_ODDS = 30
_LEAST_POINTED = 1.2  # times the best match's chance, for a named file that has none of the task's words
_WORKED_ON_ODDS = 20
_TOGETHER = 0.8
_INLINE_TESTS = b"\n#[cfg(test)]\nmod tests {"  # Rust ends a file with its tests, which are no place to start
# For people: the signals that stand for each lane. The model weighs these and many more.
_SPEAKING_FOR = {
    "words": ("words.dense", "words.title"),
    "phrases": ("phrases.share",),
    "symbols": ("symbols.best",),
    "paths": ("paths.title", "paths.stem_title"),
    "mentions": ("mentions.path", "mentions.module", "mentions.frame", "mentions.best_whole"),
    "twins": ("twins.best",),
    "history": ("history.sum_title", "history.sum_body"),
}


class Found(NamedTuple):
    path: str
    probability: float  # that this is the file to change


class Ranking:
    """`files` is empty if the task isn't about this project. The rest is worked out when it is asked for."""

    def __init__(
        self, checkout: Checkout, found: TaskSignals | None, changes: Changes, models: Models
    ) -> None:
        self.checkout = checkout
        self._found = found
        self._changes = changes
        self._models = models
        self._symbols: dict[str, tuple[Symbol, ...]] = {}
        self._symbol_chances: dict[str, dict[str, float]] = {}
        self._reasons: dict[str, FileReason] = {}
        self._tests: dict[object, list[str]] = {}
        self.files: list[Found] = []
        if found is None:
            return
        named = np.array(lanes.pointed_at(found), int)
        numbers, signals = files.candidates(found, changes.likeliest(found.seed), named)
        if len(numbers):
            chances = models.files.probabilities(signals)
            pointed = among(numbers, named)
            chances[pointed] = np.maximum(_POINTED_ODDS * chances[pointed], _LEAST_POINTED * chances.max())
            chances[lanes.worked_on(found)[numbers]] *= _WORKED_ON_ODDS
            chances *= is_about_project(found, numbers[top(chances, 5)])
            chances = changes.adjust(numbers, chances, found.seed)
            if chances.any() and not (changes.resumes or pointed.any()):
                chances = models.calibrated(signals, chances)
            # Files that are named together are no rivals, so each is nearly as likely as all of them.
            chances[pointed] += _TOGETHER * (chances[pointed].sum() - chances[pointed])
            paths = checkout.corpus.paths
            self.files = [Found(paths[numbers[at]], float(chances[at])) for at in top(chances, _MOST_FILES)]

    def reason(self, path: str) -> FileReason:
        """Why one of `files` is there."""
        assert self._found
        if path not in self._reasons:
            self._reasons[path] = reason_for(
                self._found, path, self.symbols(path), self.checkout, self._changes
            )
        return self._reasons[path]

    def is_named(self, path: str) -> bool:
        file = self.checkout.corpus.number_of_path.get(path)
        return self._found is not None and file is not None and is_named(self._found, file)

    def in_traceback(self) -> set[str]:
        frames = self._found.frames if self._found else []
        return {self.checkout.corpus.paths[own[0]] for own, _ in frames[:_MOST_FRAMES] if len(own) == 1}

    def strengths(self, path: str) -> dict[str, float]:
        """Each lane's evidence for a file, where 1 is the most that it has for any of `files`."""
        numbers = self.checkout.corpus.number_of_path
        if self._found is None or path not in numbers:
            return {}
        compared = [numbers[path], *(numbers[one.path] for one in self.files)]
        return {
            lane: max(float(scaled(self._found.of_files(name)[compared])[0]) for name in names)
            for lane, names in _SPEAKING_FOR.items()
        }

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        if path not in self._symbols:
            self._symbols[path] = tuple(self._rank_symbols(path))
        return self._symbols[path]

    def symbol_chances(self, path: str) -> Mapping[str, float]:
        """For the likelier symbols of this file, the probability that each is the one to change."""
        self.symbols(path)
        return self._symbol_chances.get(path, {})

    def tests(self, starts: Mapping[str, float]) -> list[str]:
        """The test files that cover these files, given each one's probability."""
        key = tuple(starts.items())
        if key not in self._tests:
            self._tests[key] = self._rank_tests(starts)
        return self._tests[key]

    def _rank_symbols(self, path: str) -> Iterable[Symbol]:
        found, file = self._found, self.checkout.corpus.number_of_path.get(path)
        if found is None or file is None or not (defined := self.checkout.symbols(path)):
            return ()
        is_read = found.of_files("phrases.run")[file] or path.endswith(".rs")
        source = self.checkout.source(path) if is_read else None
        places, signals = symbols.candidates(found, file, defined, source or b"")
        chances = self._models.symbols.probabilities(signals) * symbols.has_evidence(signals)
        if source and found.space.source[file] and (inline_tests := source.find(_INLINE_TESTS)) >= 0:
            chances *= [defined[place].start < inline_tests for place in places] | (signals["said"] > 0.5)
        chances *= max(dict(self.files).get(path, 0), _LEAST_SYMBOL_CHANCE)
        likely = top(chances, _MOST_LIKELY_SYMBOLS)[::-1]
        self._symbol_chances[path] = {defined[places[at]].name: float(chances[at]) for at in likely}
        by_name: dict[str, Symbol] = {}  # overloads, or a property's getter and setter, are one name
        for at in top(chances, 2 * _MOST_SYMBOLS):
            if not by_name or chances[at] >= max(_LEAST_SYMBOL_CHANCE, _LEAST_SHARE * chances.max()):
                by_name.setdefault(defined[places[at]].name, defined[places[at]])
        return [*by_name.values()][:_MOST_SYMBOLS]

    def _rank_tests(self, starts: Mapping[str, float]) -> list[str]:
        corpus = self.checkout.corpus
        known = {
            corpus.number_of_path[p]: chance for p, chance in starts.items() if p in corpus.number_of_path
        }
        if self._found is None or not known:
            return []
        numbers, signals = covering.candidates(self._found, known)
        if not len(numbers):
            return []
        chances = self._models.tests.probabilities(signals) * covering.is_tied(signals)
        best = top(chances, _MOST_TESTS)
        return [
            corpus.paths[numbers[at]] for at in best if at == best[0] or chances[at] >= _LEAST_TEST_CHANCE
        ]


class CodeSearch:
    """Keeps, from one call to the next, whatever an edit has not changed."""

    def __init__(self, models: Models | None = None) -> None:
        self._models = models
        self._revision: str | None = None
        self._history = CommitIndex([])
        self._branch: list[str] = []
        self._space: SearchSpace | None = None

    def prepare(self, checkout: Checkout) -> SearchSpace | None:
        """None if nothing is indexed."""
        corpus, revision, last = checkout.corpus, checkout.snapshot.revision, self._space
        if not corpus.paths:
            return None
        if revision != self._revision:
            self._revision, self._history, self._branch = None, CommitIndex([]), []
            # A history takes about a second to read, so the worker that finishes the scan does it.
            if revision and not corpus.pending:
                self._history = read_history(checkout.root, revision, checkout.cache)
                self._revision, self._branch = revision, read_branch(checkout.root, revision)
        if last and last.corpus is corpus and last.file_history.history is self._history:
            return last
        if last and last.layout.paths == corpus.paths:
            layout = last.layout
        else:
            layout = Layout(corpus.paths, checkout.cache, f"layout:{checkout.root}")
        is_kept = last and last.layout is layout and last.file_history.history is self._history
        self._space = SearchSpace(
            corpus, layout, last.file_history if last and is_kept else FileHistory(self._history, layout)
        )
        return self._space

    def rank(self, checkout: Checkout, task: str, using: Collection[str] = LANES) -> Ranking:
        space, query = self.prepare(checkout), Query(task)
        found = lanes.gather(space, query, using) if space else None
        edited, committed = (checkout.changed, self._branch) if "changes" in using else ((), ())
        changes = Changes(checkout.corpus, edited, committed, query)
        return Ranking(checkout, found, changes, self._models or load_models())
