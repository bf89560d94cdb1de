"""Finds claims by the earlier tasks in which they were confirmed or opened, whatever their own words."""

import math
from collections import Counter
from collections.abc import Iterator

from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.workset import tuning
from memorix.workset.recall.query import Query


def used_in_like_tasks(query: Query, memory: Memory) -> Iterator[tuple[Claim, float]]:
    """Each with the cosine that its most similar task lends it."""
    alike: dict[str, float] = {}
    for id_, task in memory.usage.tasks_of_use():
        counts = Counter(terms(task))
        if len(counts.keys() & query.weights.keys()) < tuning.LEAST_TERMS_OF_LIKE_TASK:
            continue
        vector = query.vector(counts)
        shared = sum(weight * query.weights.get(term, 0) for term, weight in vector.items())
        alike[id_] = max(alike.get(id_, 0), shared / (query.norm * math.hypot(*vector.values())))
    for id_ in sorted(alike, key=lambda id_: -alike[id_])[: tuning.BY_LIKE_TASK]:
        if alike[id_] >= tuning.LEAST_COSINE_OF_LIKE_TASK and (claim := memory.get(id_)):
            yield memory.standing(claim), alike[id_] * tuning.SHARE_OF_LIKE_TASK
