"""Arithmetic on arrays of scores, which the lanes share."""

from collections.abc import Callable

import numpy as np

from memorix.codegraph.index.postings import Flags, Floats, Hits, Ints

Signals = dict[str, Floats]
Order = Callable[[Ints], Ints]


def total(rows: Ints, weights: Floats, size: int) -> Floats:
    return np.bincount(rows, weights, size).astype(float, copy=False)


def highest(rows: Ints, weights: Floats, size: int) -> Floats:
    best = np.zeros(size)
    np.maximum.at(best, rows, weights)
    return best


def any_of(signals: Signals, names: tuple[str, ...]) -> Flags:
    """The candidates that have at least one of these signals."""
    return np.asarray(np.any([signals[name] for name in names], axis=0))


def top(scores: Floats, count: int, order: Order | None = None) -> Ints:
    """The places of the best positive scores, best first; of equals, the earlier, or the first by `order`."""
    # Of many scores, a sample gives a floor that leaves few to sort.
    sample = scores[::16]
    floor = np.partition(sample, -count)[-count] if len(sample) > 4 * count else 0
    [places] = np.nonzero(scores >= floor if floor > 0 else scores > 0)
    if order:
        places = places[np.argsort(order(places), kind="stable")]
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def leaders(scores: Floats, count: int, power: int, order: Order | None = None) -> tuple[Ints, Floats]:
    """`top`, each with a weight: 1 for the best, and falling the faster the higher `power` is."""
    best = top(scores, count, order)
    return best, (scores[best] / scores[best[:1]]) ** power


def scaled(scores: Floats, among: Flags | bool = True) -> Floats:
    """1 for the best of those `among`."""
    best = (scores * among).max(initial=0)
    return scores / best if best > 0 else scores


def rarity(hits: Hits, terms: int, rows: int) -> Floats:
    """BM25's inverse document frequency of each term."""
    found = np.bincount(hits.term, minlength=terms)
    odds: Floats = (rows - found + 0.5) / (found + 0.5)
    return np.log(1 + odds)


def saturation(times: Ints, relative_length: Floats, b: float = 0.75, k: float = 1.2) -> Floats:
    """BM25's weight for a term's count in a row."""
    return times * (k + 1) / (times + k * (1 - b + b * relative_length))
