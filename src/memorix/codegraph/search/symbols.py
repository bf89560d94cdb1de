"""The signals that tell which of a file's symbols a task is about."""

import re

import numpy as np

from memorix.codegraph.index.builder import KINDS
from memorix.codegraph.index.postings import Flags, Floats, Ints, term_hash
from memorix.codegraph.outline import Symbol
from memorix.codegraph.search.scores import Signals, any_of, highest, rarity, saturation, scaled, top, total
from memorix.codegraph.search.task_signals import TaskSignals

_CONSTRUCTORS = {"__init__", "__new__", "constructor", "new", "init", "initialize"}
_POINTERS = (
    "match",
    "local_body",
    "said",
    "frame",
    "quoted",
    "used_by_said",
    "called_by_named",
    "best_member",
)
_MOST_CANDIDATES = 60
_MOST_QUOTES = 6
_QUOTE_WORDS = 4


def candidates(found: TaskSignals, file: int, symbols: list[Symbol], source: bytes) -> tuple[Ints, Signals]:
    """Places in `symbols`, which are the file's. `source` may be empty if the task quotes nothing from it."""
    corpus = found.space.corpus
    first = int(corpus.first_chunk[corpus.document_of_file[file]])
    # Row 0 is the text outside any symbol.
    chunks = np.arange(first, first + len(symbols) + 1)
    names = corpus.column("name")[chunks].astype(np.int64)
    signals = _from_lanes(found, chunks) | _within_file(found, chunks) | _said(found, names)
    signals |= _used_elsewhere(found, names)
    signals["frame"] = _frames(found, file, symbols, names)
    signals["quoted"] = quoted(found, file, symbols, source)
    signals |= _neighbours(found, chunks, names, signals) | _shape(found, chunks, symbols)
    lead = np.sum([signals[name] for name in (*_POINTERS, "size")], axis=0)
    best = np.sort(top(lead[1:] + 1e-9, _MOST_CANDIDATES))
    return best, {name: values[best + 1] for name, values in signals.items()}


def has_evidence(signals: Signals) -> Flags:
    """Which candidates the task points at in some way. Being the biggest function is not enough."""
    return any_of(signals, _POINTERS)


def _among_symbols(scores: Floats) -> Floats:
    return scaled(scores, np.arange(len(scores)) > 0)


def _from_lanes(found: TaskSignals, chunks: Ints) -> Signals:
    signals = {
        name: _among_symbols(found.of_chunks(name)[chunks])
        for name in ("match", "title", "name_title", "name_whole")
    }
    signals["match_in_project"] = np.sqrt(found.of_chunks("match")[chunks] / 3)
    signals["match_rank"] = 1 / (1 + (-np.sort(signals["match"])[::-1]).searchsorted(-signals["match"]))
    signals["named"] = np.sqrt(found.of_chunks("named")[chunks])
    return signals


def _within_file(found: TaskSignals, chunks: Ints) -> Signals:
    """BM25 again, where a term counts for as rare as it is in this file."""
    terms, count = found.query.terms, len(chunks)
    hits = found.chunk_hits
    hits = hits.only((hits.row >= chunks[0]) & (hits.row <= chunks[-1]))
    row, length = hits.row - chunks[0], found.space.corpus.column("length")[chunks]
    rare = rarity(hits, len(terms.hashes), count) * found.idf
    counted = saturation(hits.times, length[row] / max(1, length.mean()), b=0.4, k=1.6)
    return {
        "local_body": _among_symbols(total(row, counted * (rare * terms.body)[hits.term], count)),
        "local_title": _among_symbols(total(row, counted * (rare * terms.title)[hits.term], count)),
        "local_rare": _among_symbols(total(row, (rare**2 * (terms.body + terms.title))[hits.term], count)),
        "covered": total(row, hits.times * 1.0, count) / (length + 10),
    }


def _said(found: TaskSignals, names: Ints) -> Signals:
    """Whether the task has the very name."""
    asked = found.query.names
    _, which, namesakes = np.unique(names, return_inverse=True, return_counts=True)
    row, word = np.nonzero(names[:, None] == asked.hashes)
    sure = 1 / np.sqrt(namesakes[which[row]])
    return {
        "said": total(row, sure * (asked.body + asked.title)[word], len(names)),
        "said_title": total(row, sure * asked.title[word], len(names)),
        "namesakes": np.log(namesakes[which]),
    }


def _used_elsewhere(found: TaskSignals, names: Ints) -> Signals:
    """Uses go by name. That follows re-exports for free, and a name with several definitions is divided."""
    corpus, signals = found.space.corpus, {}
    for users, (used, weights) in found.used_names.items():
        row, use = np.nonzero(names[:, None] == used)
        scores = total(row, weights[use], len(names))
        [rows] = np.nonzero(scores)
        rivals, callers = (corpus.frequency(field, names[rows]) for field in ("defines", "used_by"))
        # What everything uses says little about this task.
        scores[rows] /= np.maximum(rivals, 1) * np.log(3 + callers) ** 2
        signals[f"called_by_{users}"] = _among_symbols(scores)
    return signals


def _frames(found: TaskSignals, file: int, symbols: list[Symbol], names: Ints) -> Floats:
    scores = np.zeros(len(names))
    frames = [frame for files, frame in found.frames if file in files]
    lines = np.array([0, *(symbol.line for symbol in symbols)] if frames else [])
    for depth, frame in enumerate(frames):
        # The report may come from another version, so its name counts for more than its line.
        [rows] = np.nonzero(names == term_hash(frame.name) if frame.name else lines <= frame.line)
        if len(rows):
            above = frame.line - lines[rows]
            row = rows[np.where(above < 0, -4 * above, above).argmin()]
            scores[row] = max(scores[row], 1 / np.sqrt(1 + depth))
    return scores


def quoted(found: TaskSignals, file: int, symbols: list[Symbol], source: bytes) -> Floats:
    """Where in the file the task's quotes are. The index knows only that their pairs of words are in it."""
    scores = np.zeros(len(symbols) + 1)
    quotes = found.quotes
    for quote in top(
        quotes.weight * (quotes.document == found.space.corpus.document_of_file[file]), _MOST_QUOTES
    ):
        words = found.query.words[quotes.word[quote] :][:_QUOTE_WORDS]
        places = [at.start() for at in re.finditer(rb"\W{1,80}".join(words), source)][:10]
        for place in places:
            around = [row for row, symbol in enumerate(symbols, 1) if symbol.start <= place < symbol.end]
            scores[around[-1] if around else 0] += quotes.weight[quote] / len(places)
    return np.log1p(scores)


def _neighbours(found: TaskSignals, chunks: Ints, names: Ints, signals: Signals) -> Signals:
    """What is known of a symbol's class, its members, and its callers and callees in the file."""
    corpus, count = found.space.corpus, len(chunks)
    match, said = signals["match"], signals["said"]
    parent = np.arange(count) - corpus.column("parent")[chunks]
    family = np.where(parent > 0, parent, np.arange(count))
    neighbours = {
        "parent_said": said[parent],
        "parent_name": (signals["name_title"] + signals["name_whole"])[parent],
        "family": _among_symbols(total(family, match**3, count)[family]),
        "best_member": highest(parent[1:], match[1:], count),
    }
    distinct, name_of = np.unique(names, return_inverse=True)
    user, used = corpus.uses(chunks)
    used_name = np.minimum(distinct.searchsorted(used), len(distinct) - 1)
    inside = (distinct[used_name] == used) & (name_of[user] != used_name)
    user, used_name = user[inside], used_name[inside]
    uses, users = np.bincount(user, minlength=count), np.bincount(used_name, minlength=len(distinct))
    for name, scores in (("match", match**2), ("said", said)):
        down = highest(used_name, scores[user] / uses[user] ** 0.3, len(distinct))
        up = highest(name_of, scores, len(distinct)) / np.maximum(users, 1) ** 0.3
        neighbours[f"used_by_{name}"] = down[name_of] * np.exp(-signals["namesakes"] / 2)
        neighbours[f"uses_{name}"] = highest(user, up[used_name], count)
    return neighbours | {"users": np.log1p(users[name_of])}


def _shape(found: TaskSignals, chunks: Ints, symbols: list[Symbol]) -> Signals:
    corpus = found.space.corpus
    kind, length = corpus.column("kind")[chunks], corpus.column("length")[chunks] * 1.0
    own = ["", *(symbol.name.rpartition(".")[2] for symbol in symbols)]
    return {
        **{f"is_{name}": (kind == KINDS[name]) * 1.0 for name in ("class", "method", "constant")},
        "is_constructor": np.array([name in _CONSTRUCTORS for name in own], float),
        "is_private": np.array([name[:1] == "_" for name in own], float),
        "length": np.log1p(length),
        "size": np.sqrt(_among_symbols(length)),
        "calls": np.log1p(corpus.column("uses_sizes")[chunks]),
        "symbols": np.full(len(chunks), np.log(len(chunks))),
        "task_length": np.full(len(chunks), np.log1p(len(found.query.terms.texts))),
    }
