"""The lanes that spread from the best matches to the source that they call, import or inherit.

Edges go by name. That follows re-exports for free, and a name with several definitions is divided.
"""

import numpy as np

from memorix.codegraph.index import postings
from memorix.codegraph.index.postings import Floats, Ints
from memorix.codegraph.search.evidence import Evidence
from memorix.codegraph.search.scores import highest, leaders, rarity, total


def graph(found: Evidence) -> None:
    space, folder = found.space, found.space.layout.folder
    _spread(
        found,
        "graph.used",
        *leaders(found.of_chunks("match") * space.source_chunks, 15, 3, space.corpus.by_path),
    )
    _spread(
        found,
        "graph.used_by_named",
        *leaders(found.of_chunks("named") * space.source_chunks, 10, 1, space.corpus.by_path),
    )
    strength = (found.seed * space.source) ** 6
    found.files["graph.folder"] = space.relative(total(folder, strength, 0)[folder] - strength)
    found.files["graph.folder_best"] = highest(folder, strength, space.files)[folder]


def tests(found: Evidence) -> None:
    space, layout = found.space, found.space.layout
    _spread(
        found,
        "tests.used",
        *leaders(found.of_chunks("match") * space.test_chunks, 15, 3, space.corpus.by_path),
    )
    near = np.zeros(space.files)
    for file, weight in zip(*leaders(found.seed * layout.is_a["test"], 5, 6), strict=True):
        hits, count = layout.with_terms(layout.paths[file].rpartition(".")[0], whole_path=True)
        alike = total(hits.row, rarity(hits, count, space.files)[hits.term], space.files)
        near = np.maximum(near, weight * space.relative(alike))
    found.files["tests.near"] = near


def _spread(found: Evidence, signal: str, chunks: Ints, weights: Floats) -> None:
    """Passes each chunk's weight on to the source that defines what it uses."""
    space, corpus = found.space, found.space.corpus
    user, used = corpus.uses(chunks)
    names, which = np.unique(used, return_inverse=True)
    breadth = np.maximum(np.bincount(user, minlength=len(chunks)), 3)
    weight = total(which, (weights / np.sqrt(breadth))[user], len(names))
    # What everything uses says little about this task.
    weight /= np.log(3 + np.bincount(corpus.lookup("used_by", names).term, minlength=len(names))) ** 2

    symbols = corpus.lookup("defines", names)
    symbols = symbols.only(space.source_chunks[symbols.row])
    passed = weight[symbols.term] / np.bincount(symbols.term)[symbols.term]
    modules = postings.lookup(space.layout.provides, names)
    modules = modules.only(space.source[modules.row])
    imported = total(modules.row, weight[modules.term] / np.bincount(modules.term)[modules.term], space.files)

    reached = found.chunks[signal] = total(symbols.row, passed, space.chunks)
    found.files[signal] = space.relative(space.sum_of_chunks(symbols.row, passed) + imported)
    both = np.sqrt(reached[symbols.row]) * found.of_chunks("match")[symbols.row]
    found.files[f"{signal}_and_matching"] = space.relative(space.best_of_chunks(symbols.row, both))
