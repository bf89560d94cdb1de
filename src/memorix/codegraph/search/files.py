"""The files that might be where to start, and whether the task is about this project at all."""

import math
from functools import cache

import numpy as np

from memorix.codegraph.index.postings import Flags, Ints, distinct
from memorix.codegraph.search.scores import Signals, top
from memorix.codegraph.search.task_signals import TaskSignals
from memorix.core.terms import terms

# Beside the seed, what may bring a file into the running. Being changed often is not enough.
_LEADS = {
    "prior.seed": 1,
    "history.sum_title": 0.15,
    "history.sum_body": 0.15,
    "history.words_title": 0.15,
    "history.with_samples": 0.1,
    "twins.best": 0.15,
    "paths.stem_whole": 0.1,
    "mentions.frame": 0.3,
}
_DECLARING = (".h", ".d.ts", ".pyi", ".rbs", ".rbi")
_MOST_SOURCES, _MOST_OTHERS = 52, 10


def candidates(found: TaskSignals, *also: Ints) -> tuple[Ints, Signals]:
    source = found.space.source
    lead = found.mix(_LEADS)
    lead += (lead > 0) * 0.4 * found.of_files("history.tested")
    others = lead * ~source * (1 + found.files["prior.asked"])
    files = distinct(top(lead * source, _MOST_SOURCES), top(others, _MOST_OTHERS), *also)
    space = found.space
    imported = space.layout.module_names[files].ravel()
    importers = space.corpus.frequency("used_by", imported).reshape(-1, 2).sum(1)
    return files, {name: scores[files] for name, scores in found.files.items()} | {
        "prior.imported": np.log1p(importers) / math.log(2 + space.files),
        "prior.declares": np.array([space.layout.paths[file].endswith(_DECLARING) for file in files], float),
    }


_ANY_TASK = """add allow best broken bug change error explain fail find fix get give help issue like list make
    need new remove set show support tell update use want way work write wrong"""
# A logistic fit of commit subjects against benchmarks/data/off_topic.txt, on whole and on cut-down
# repositories. The bar turns away about one real subject in a hundred.
_TOGETHER, _IN_NAMES, _MENTION, _SIZE, _BAR = 6.9, 6.3, 3.9, 1.05, -3.7
_REPORT_TOGETHER, _REPORT_KNOWN = 6, 0.6


@cache
def general_terms() -> frozenset[str]:
    """Those that any task might have."""
    return frozenset(terms(_ANY_TASK))


def is_about_project(found: TaskSignals, best: Ints) -> bool:
    """Something always matches best, even for "plan my trip".

    A larger project has more words by chance, so more must meet in one symbol of the `best` files.
    """
    space, asked = found.space, found.query.terms
    if found.of_files("mentions.path").any() or found.frames:
        return True
    specific = np.array([term not in general_terms() for term in asked.texts], bool)
    # A task of such words alone may still be about a function called `update`.
    title = (asked.title > 0) & (specific if (specific & (asked.title > 0)).any() else True)
    if not title.any() and not specific.any():
        return bool(found.of_files("mentions.best_whole").any())
    hits = space.corpus.lookup("name_terms", asked.hashes[title])
    in_paths = space.layout.has_terms(asked.hashes[title])
    in_names = in_paths | (np.bincount(hits.term[space.source_chunks[hits.row]], minlength=len(in_paths)) > 0)
    score = (
        _TOGETHER * math.log1p(_most_together(found, best, title))
        + _IN_NAMES * in_names.sum() / max(1, len(in_names))
        + _MENTION * found.of_files("mentions.best_whole").max()
        - _SIZE * math.log1p(space.corpus.document_lengths[space.source_documents].sum())
    )
    if score > _BAR or (in_names.any() and in_names.all()):
        return True
    # A report may be little more than an example, whose words don't meet in any one symbol.
    is_report = "\n```" in found.query.text or _most_together(found, best, specific) >= _REPORT_TOGETHER
    return bool(is_report and found.known.mean() >= _REPORT_KNOWN)


def _most_together(found: TaskSignals, files: Ints, wanted: Flags) -> int:
    hits = found.chunk_hits
    together = np.bincount(hits.row[wanted[hits.term]], minlength=found.space.chunks)
    return int(together[found.space.corpus.chunks(files)[1]].max(initial=0))
