"""Claims on code that has a namesake elsewhere, as the apps of a monorepo do."""

from collections import defaultdict

from memorix.core.terms import terms
from memorix.workset import tuning
from memorix.workset.recall.candidates import Candidate, Candidates


def without_namesakes(candidates: Candidates) -> list[Candidate]:
    """Leaves out the claims on one of them when the task is about another, and marks the rest."""
    homes: defaultdict[str, set[str]] = defaultdict(set)
    for start in candidates.starts[: tuning.MOST_STARTS]:
        for symbol in (None, *(one.name for one in start.symbols)):
            homes[_name(start.path, symbol)].add(start.path)
    for anchor in (anchor for candidate in candidates for anchor in candidate.claim.anchors):
        if anchor.path in candidates.checkout.files:
            homes[_name(anchor.path, anchor.symbol)].add(anchor.path)
    kept = []
    for candidate in candidates:
        anchors = candidate.claim.anchors
        own = {anchor.path for anchor in anchors if anchor.path in candidates.checkout.files}
        first = next((anchor for anchor in anchors if anchor.path in own), None)
        others = homes[_name(first.path, first.symbol)] - own if first else set()
        if first and others:
            candidate.home = first.path
        if not any(all(_is_preferred(other, path, candidates) for path in own) for other in others):
            kept.append(candidate)
    return kept


def _name(path: str, symbol: str | None) -> str:
    return symbol or path.rpartition("/")[2]


def _is_preferred(path: str, other: str, candidates: Candidates) -> bool:
    """Whether the title has a word that tells their folders apart, and the task none for `other`."""
    query = candidates.query
    if query.names_path(path) and not query.names_path(other):
        return True
    one, two = (set(terms(each.rpartition("/")[0])) for each in (path, other))
    return not query.title.isdisjoint(one - two) and query.weights.keys().isdisjoint(two - one)
