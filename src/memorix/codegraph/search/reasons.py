"""Says in a few words why a file is a start: the surest piece of evidence that is true of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Symbol
from memorix.codegraph.search.changes import Changes
from memorix.codegraph.search.files import general_terms
from memorix.codegraph.search.scores import top, total
from memorix.codegraph.search.symbols import quoted
from memorix.codegraph.search.task_signals import TaskSignals
from memorix.core.terms import terms as terms_of
from memorix.core.terms import word_terms

_NAMED = "named in the task"
_SURE_NAME = 0.5  # a name that looks like code, and has few other definitions
_SURE_QUOTE = 4.0  # as many pairs of words that no other source file has
_WEAK_MATCH = 0.6
_MOST_WORDS = 3
_LEAST_SHARE = 0.3  # of the best word's score


class FileReason(NamedTuple):
    text: str
    is_named: bool  # the task names or quotes the file or its code, and doesn't merely match it


def reason_for(
    found: TaskSignals, path: str, shown: Sequence[Symbol], checkout: Checkout, changes: Changes
) -> FileReason:
    file = checkout.corpus.number_of_path[path]
    named = _mention(found, file) or _name(found, file, shown, checkout) or _quote(found, file, checkout)
    reason = named or _link(found, file, checkout) or _words(found, file)
    has_history = found.of_files("history.sum_body")[file]
    otherwise = "changed by similar commits" if has_history else "used by code that matches"
    return FileReason("; ".join(filter(None, (changes.describe(file), reason))) or otherwise, bool(named))


def _mention(found: TaskSignals, file: int) -> str | None:
    if any(files == [file] and frame.name for files, frame in found.frames):
        return "in the traceback"
    return _NAMED if is_named(found, file) else None


def is_named(found: TaskSignals, file: int) -> bool:
    """Whether the task has its path, or its module's name."""
    return bool(max(found.of_files("mentions.path")[file], found.of_files("mentions.module")[file]) > 0.5)


def _name(found: TaskSignals, file: int, shown: Sequence[Symbol], checkout: Checkout) -> str | None:
    if found.of_files("mentions.best_whole")[file] ** 2 < _SURE_NAME:
        return None
    chunks = checkout.corpus.chunks(np.array([file]))[1][1:]
    name = checkout.symbols(checkout.corpus.paths[file])[found.chunks["named"][chunks].argmax()].name
    if shown and name in (shown[0].name, shown[0].name.rpartition(".")[0]):
        return _NAMED
    return f"the task names {name.rpartition('.')[2]}"


def _quote(found: TaskSignals, file: int, checkout: Checkout) -> str | None:
    if np.expm1(found.of_files("phrases.run")[file]) < _SURE_QUOTE:
        return None
    source = checkout.source(checkout.corpus.paths[file]) or b""
    return "quoted in the task" if quoted(found, file, [], source).any() else None


def _link(found: TaskSignals, file: int, checkout: Checkout) -> str | None:
    """Edges go by name, so one is stated only if the name has no other definition."""
    if found.seed[file] >= _WEAK_MATCH or not found.of_files("graph.used_by_named")[file]:
        return None
    space, corpus = found.space, found.space.corpus
    named = top(found.of_chunks("named") * space.source_chunks, 3, space.corpus.by_path)
    named = named[corpus.document_of_chunk[named] != corpus.document_of_file[file]]
    user, used = corpus.uses(named)
    hits = corpus.lookup("defines", used)
    is_here = corpus.document_of_chunk[hits.row] == corpus.document_of_file[file]
    users = user[hits.term[is_here & (np.bincount(hits.term)[hits.term] == 1)]]
    if not len(users):
        return None
    chunk = named[users.min()]
    document = corpus.document_of_chunk[chunk]
    path = corpus.paths[corpus.files_of(np.array([document]))[0]]
    return f"used by {checkout.symbols(path)[chunk - corpus.first_chunk[document] - 1].name}"


def _words(found: TaskSignals, file: int) -> str | None:
    """The task's words, as written, that say most about this file."""
    terms, layout = found.query.terms, found.space.layout
    hits = found.hits.only(found.hits.row == found.space.corpus.document_of_file[file])
    in_path = set(terms_of(layout.paths[file].rpartition(".")[0]))
    counted = total(hits.term, np.log1p(hits.times), len(terms.texts))
    counted += [2 * (term in in_path) for term in terms.texts]
    scores = counted * found.idf * (terms.body + 2 * terms.title)
    chosen: list[str] = []
    for at in top(scores, 4 * _MOST_WORDS):
        term = terms.texts[at]
        word = found.query.written.get(term, "") if term.isascii() else term
        is_telling = scores[at] >= _LEAST_SHARE * scores.max() and term not in general_terms()
        if (
            word
            and is_telling
            and not word.isdigit()
            and not any(term in word_terms(other) for other in chosen)
        ):
            chosen = [other for other in chosen if word_terms(other)[-1] not in word_terms(word)] + [word]
    return (
        f"matches {', '.join(chosen[:_MOST_WORDS])}"
        if chosen
        else "matches the task"
        if scores.any()
        else None
    )
