"""The signals that tell which test files cover the start files, for this task."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from memorix.codegraph.index.postings import Flags, Floats, Ints, hashes
from memorix.codegraph.search.scores import Signals, any_of, leaders, rarity, scaled, top, total
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.search.task_signals import TaskSignals

_MOST_CANDIDATES = 40
_LEAST_SHARE = 0.1  # of the best start's probability; the tests of a weaker one never win
_FROM_LANES = (
    *("words.body", "words.dense", "words.exact_whole", "words.exact_title", "phrases.share"),
    *("symbols.best", "symbols.name_title", "symbols.names_title", "paths.whole", "paths.name_whole"),
    *("history.sum_title", "history.sum_body", "history.churn", "history.recent", "prior.seed"),
)
_FREELY_NAMED = (".py", ".ts", ".tsx")
_SUPPORT = r"conftest|fixture|helper|util|mock|sample|example|data|__init__|\.d\.ts"
_LEADS = {"prior.seed": 1, "is_start": 3, "twin": 2, "together": 1, "uses": 1, "imports": 1, "near": 0.5}


def candidates(found: TaskSignals, starts: Mapping[int, float]) -> tuple[Ints, Signals]:
    """`starts` gives each start file's probability."""
    is_test = _may_be_tests(found.space)
    signals: Signals = defaultdict(lambda: np.zeros(found.space.files))
    for start, probability in starts.items():
        if probability >= _LEAST_SHARE * max(starts.values()):
            for name, scores in _ties(found, start, is_test).items():
                signals[name] += probability * scores
    signals |= {name: scaled(found.files[name], is_test) for name in _FROM_LANES if name in found.files}
    signals |= {name: found.files[name] for name in ("prior.size", "mentions.path") if name in found.files}
    lead = sum((signals[name] * weight for name, weight in _LEADS.items()), np.zeros(1))
    files = np.sort(top(lead * is_test, _MOST_CANDIDATES))
    return files, {name: scores[files] for name, scores in signals.items()}


def is_tied(signals: Signals) -> Flags:
    """Which candidates have to do with a start file. Sharing words with the task is not enough."""
    return any_of(signals, ("is_start", "twin", "imports", "together", "uses", "beside"))


@lru_cache(maxsize=1)
def _may_be_tests(space: SearchSpace) -> Flags:
    """Runners can be told unusual names, so a file among the tests also counts by what it holds."""
    is_a, corpus = space.layout.is_a, space.corpus
    hits = corpus.lookup("name_terms", hashes(["test"]))
    named = space.sum_of_chunks(hits.row, np.ones(len(hits.row)))
    hits = corpus.lookup("words", hashes(["test", "it", "describe"]))
    called = space.by_file(hits.row, hits.times.astype(float))
    found = is_a["test"].copy()
    for file in np.flatnonzero(is_a["test data"] & ((named > 1) | (called > 1))).tolist():
        path = space.layout.paths[file]
        count = named if path.endswith(".py") else called
        found[file] = count[file] > 1 and path.endswith(_FREELY_NAMED) and not re.search(_SUPPORT, path)
    return found


def _ties(found: TaskSignals, start: int, is_test: Flags) -> Signals:
    """How closely each test is tied to one file."""
    space = found.space
    corpus, layout, file_history = space.corpus, space.layout, space.file_history
    path = layout.paths[start]
    hits, count = layout.with_terms(layout.modules[start][-1], whole_path=False)
    same_name = total(hits.row, 1 / np.maximum(layout.name_lengths[hits.row], count), space.files)
    hits, count = layout.with_terms(path.rpartition(".")[0], whole_path=True)
    idf = rarity(hits.only(is_test[hits.row]), count, int(is_test.sum()))
    near = scaled(total(hits.row, idf[hits.term], space.files), is_test)

    hits = corpus.lookup("used_by", layout.module_names[start])
    imports = (space.sum_of_chunks(hits.row, np.ones(len(hits.row))) > 0) & is_test
    changes = file_history.changes_of(file_history.commit[file_history.file == start])[1]
    together = total(file_history.file[changes], file_history.share[changes], space.files) * is_test
    folder = path.rpartition("/")[0] + "/"
    below = np.zeros(space.files)
    if folder.count("/") > 1:  # the paths are sorted, and "0" follows "/"
        below[bisect_left(layout.paths, folder) : bisect_left(layout.paths, folder[:-1] + "0")] = 1
    return {
        "is_start": (np.arange(space.files) == start) * 1.0,
        "twin": same_name * near,
        "near": near,
        "below": below,
        "beside": (layout.folder == layout.folder[start]) * 1.0,
        "imports": imports / np.sqrt(max(1, imports.sum())),
        "imports_at_all": imports * 1.0,
        "together": together / (together.max() + 1),
        "only_together": together / np.sqrt((file_history.churn + 2) * (file_history.churn[start] + 2)),
        "uses": scaled(_uses(found, start), is_test),
    }


def _uses(found: TaskSignals, start: int) -> Floats:
    """Which files name the start's best symbols, or their classes."""
    corpus = found.space.corpus
    chunks = corpus.chunks(np.array([start]))[1][1:]
    best, weights = leaders(found.of_chunks("match")[chunks] + found.of_chunks("named")[chunks] / 2, 6, 2)
    chunks = np.concatenate([chunks[best], chunks[best] - corpus.column("parent")[chunks[best]]])
    hits = corpus.lookup("words", corpus.column("name")[chunks].astype(np.int64))
    weights = np.tile(weights, 2) / np.sqrt(3 + np.bincount(hits.term, minlength=len(chunks)))
    return found.space.by_file(hits.row, weights[hits.term] * np.log1p(hits.times))
