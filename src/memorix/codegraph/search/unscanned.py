"""Picks the files worth parsing for a task before the first scan is done, by paths and a bounded grep."""

import math
from collections import Counter

from memorix.codegraph.checkout import Checkout, best_holders
from memorix.codegraph.roles import role_of
from memorix.codegraph.search.query import Query
from memorix.core.terms import terms

_GREP_SECONDS = 0.45
_WANTED = {"source": 30, "test": 8, "doc": 3, "config": 3}
_CONSIDERED = 400


def promising_files(checkout: Checkout, task: str) -> list[str]:
    """Pending files, best first."""
    query, pending = Query(task), checkout.corpus.pending
    names = query.names
    weights = names.whole + names.prose + 3 * names.title
    words = [name for _, name in sorted(zip(-weights, names.texts, strict=True)) if len(name) > 2]
    holders, _ = checkout.grep(pending, words, _GREP_SECONDS)

    scores: Counter[str] = Counter()
    for ranked in (best_holders(holders, len(pending)), _by_path(query, pending)):
        scores.update({path: 10_000 // (20 + place) for place, path in enumerate(ranked[:_CONSIDERED])})
    mentioned = tuple("/" + "/".join(path.split("/")[-2:]) for path in query.paths)
    scores.update({path: 1000 for path in pending if f"/{path}".endswith(mentioned)})

    room = Counter(_WANTED)
    chosen = []
    for path, _ in scores.most_common():
        role = role_of(path, checkout.files)
        if room[role] > 0:
            room[role] -= 1
            chosen.append(path)
    return chosen


def _by_path(query: Query, paths: list[str]) -> list[str]:
    lowered = [path.lower() for path in paths]
    scores: Counter[str] = Counter()
    for term in [*dict.fromkeys(terms(query.prose))][:30]:
        found = (
            [path for path, low in zip(paths, lowered, strict=True) if term in low] if len(term) > 2 else []
        )
        weight = math.log(1 + len(paths) / max(1, len(found))) * (2 if term in terms(query.title) else 1)
        scores.update(dict.fromkeys(found, round(100 * weight)))
    return [path for path, _ in scores.most_common()]
