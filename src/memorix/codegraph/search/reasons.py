"""Says in a few words why a file is a start: the surest piece of evidence that is true of it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.index.postings import among, hashes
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
_MOST_WORDS = 3
_LEAST_SHARE = 0.3  # of the best word's score
_REPEATED = 3
# The words that hold a sentence together or complain, beyond those that search ignores. They are rare in
# code, which makes them look telling.
_FILLER = """
    able across actually against almost along already although always among another anybody anymore anyone
    anything anyway anywhere apparently around away bad basically behave behavior behaviour believe better
    came certain clearly come completely correct currently definitely despite different easy either else
    enough especially etc even ever every everyone everything exactly example expected fine following
    getting go goes going gone good got great guess happen hello hi hope idea incorrect indeed instead kind
    know later least less let likely little look lot made many may maybe mean much neither never nice nobody
    nothing often ok okay one ones otherwise per perhaps possible pretty probably problem properly quite
    rather really right said say see seem several shall similar simply since somebody somehow someone
    something sometimes somewhere soon still stuff suppose sure take therefore thing think though throughout
    thus tried try two unable unexpected unfortunately unless unlike upon usually via weird well whatever
    whenever whereas wherever whether whole whose within without yet aren couldn hasn haven shouldn wasn
    weren wouldn cant dont doesnt
"""


class FileReason(NamedTuple):
    text: str
    is_named: bool  # the task names or quotes the file or its code, and doesn't merely match it


def reason_for(
    found: TaskSignals, path: str, shown: Sequence[Symbol], checkout: Checkout, changes: Changes
) -> FileReason:
    file = checkout.corpus.number_of_path[path]
    named = _mention(found, file) or _name(found, file, shown, checkout) or _quote(found, file, checkout)
    reason = named or _words(found, file)
    has_history = found.of_files("history.sum_body")[file]
    otherwise = "changed by similar commits" if has_history else "related to files that match"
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


def _words(found: TaskSignals, file: int) -> str | None:
    """The task's words, as written, that say most about this file.

    Any file has some word in a comment. So a word must be in a name here, look like code, or be repeated.
    """
    terms, corpus, count = found.query.terms, found.space.corpus, len(found.idf)
    document, named = corpus.document_of_file[file], found.symbol_hits
    own = found.hits.only(found.hits.row == document)
    times = total(own.term, own.times * 1.0, count)
    in_path = among(terms.hashes, hashes(terms_of(corpus.paths[file].rpartition(".")[0])))
    in_names = np.bincount(named.term[corpus.document_of_chunk[named.row] == document], minlength=count) > 0
    scores = (np.log1p(times) + 2 * in_path + in_names) * found.idf * (terms.body + 2 * terms.title)
    chosen: list[str] = []
    best = 0.0
    for at in top(scores, 6 * _MOST_WORDS):
        term = terms.texts[at]
        word = found.query.written.get(term, "") if term.isascii() else term
        if not word or word.isdigit() or term in general_terms() or term in _filler():
            continue
        is_code = len(word_terms(word)) > 1 or f"`{word}`" in found.query.text or not term.isascii()
        is_telling = in_path[at] or in_names[at] or is_code or times[at] >= _REPEATED
        if (
            is_telling
            and scores[at] >= _LEAST_SHARE * best
            and not any(term in word_terms(w) for w in chosen)
        ):
            chosen = [other for other in chosen if word_terms(other)[-1] not in word_terms(word)] + [word]
            best = max(best, scores[at])
    if chosen:
        return f"matches {', '.join(chosen[:_MOST_WORDS])}"
    return "matches some words" if times.any() or in_path.any() else None


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms_of(_FILLER))
