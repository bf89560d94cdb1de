"""The task as recall reads it: its terms, how much each one tells, and the code that it names."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from memorix.core.terms import terms
from memorix.knowledge.claims.memory import Memory
from memorix.workset import tuning
from memorix.workset.task import Task, filler_terms

_PARTICLES = re.compile(r"[\u3040-\u309f的了是在和把被]")
_BOILERPLATE = re.compile(r"<!--(?:(?!<!--).)*?-->|https?://\S+", re.DOTALL)
_NAME = re.compile(r"[\w./\\:-]*\w", re.ASCII)


class Query:
    def __init__(self, task: Task, memory: Memory) -> None:
        text = _BOILERPLATE.sub(" ", task.text)
        self._memory = memory
        self._weight_of: dict[str, float] = {}
        self.title = title = frozenset(terms(task.title))
        counts = Counter(terms(text))
        stress = {term: 1 + math.log(count) + (term in title) for term, count in counts.items()}
        kept = sorted(stress, key=lambda term: -stress[term] * _prior(term))[: tuning.MOST_TASK_TERMS]
        self.learn(kept)
        self.weights = {term: stress[term] * self._weight_of[term] for term in kept}
        self.norm = math.hypot(*self.weights.values())
        self._names = {name.replace("\\", "/") for name in _NAME.findall(text)}
        self._names |= {part for name in self._names for part in re.split(r"::?", name)}
        self._parts = {part for name in self._names if "/" not in name for part in name.split(".")}
        self._paths = [name for name in self._names if "/" in name]
        self._text = text
        by_weight = sorted(self.weights, key=lambda term: -self.weights[term])
        self.telling = {term: self.weights[term] for term in by_weight[: tuning.MOST_SEARCHED_TERMS]}
        frequency = memory.statistics(self.weights).frequency
        held = [term for term in by_weight if frequency.get(term)]
        self.searched = {term: stress[term] * _prior(term) for term in held[: tuning.MOST_SEARCHED_TERMS]}

    def learn(self, wanted: Iterable[str]) -> None:
        """Look up how telling these terms are: from 0 to 1, whatever the size of the ledger."""
        if new := set(wanted) - self._weight_of.keys():
            statistics = self._memory.statistics(new)
            claims = statistics.claims + tuning.IMAGINED_CLAIMS
            for term in new:
                frequency = max(1, statistics.frequency.get(term, 0))
                rarity = math.log(1 + claims / frequency) / math.log(1 + claims)
                self._weight_of[term] = rarity * _prior(term)

    def vector(self, counts: Mapping[str, int]) -> dict[str, float]:
        self.learn(counts)
        return {term: (1 + math.log(count)) * self._weight_of[term] for term, count in counts.items()}

    def names_path(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not path.isascii() or " " in path:
            return path in self._text
        if path in self._names:
            return "/" in path or "." in path
        is_in_many_folders = name.startswith(("__init__.", "index.", "mod.", "main."))
        if name in self._names and "." in name and not is_in_many_folders:
            return True
        return any(named.endswith(f"/{path}") or path.endswith(f"/{named}") for named in self._paths)

    def names_symbol(self, symbol: str) -> bool:
        """A plain word like `get` or `Pool` names nothing by itself; `Pool.get` and `get_user` do."""
        *owners, name = symbol.split(".")
        if name not in self._parts:
            return False
        if owners and owners[-1] in self._parts:
            return True
        distinctive = "_" in name.strip("_") or (name[1:] != name[1:].lower() and not name.isupper())
        return distinctive or (not owners and (f"`{name}`" in self._text or f"{name}()" in self._text))


def _prior(term: str) -> float:
    if term in filler_terms() or term.isdigit():
        return tuning.FILLER_WEIGHT
    if term.isascii() or term[0] < "\u3040":
        return 1.0
    return tuning.CJK_PARTICLE_WEIGHT if _PARTICLES.search(term) else tuning.CJK_PAIR_WEIGHT
