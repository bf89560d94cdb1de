"""The task as recall reads it: its terms, how much each one tells, and the code that it names."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memorix.core.languages import prose_terms, synonyms_in, translated_terms
from memorix.core.terms import is_unspaced
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.word_forms import other_forms
from memorix.workset import tuning
from memorix.workset.task import Task, filler_terms

_PARTICLES = re.compile(r"[\u3040-\u309f的了是在和把被吗呢这那们就都也니습세요을를은는]")
_BOILERPLATE = re.compile(r"<!--(?:(?!<!--).)*?-->|https?://\S+", re.DOTALL)
_NAME = re.compile(r"[\w./\\:-]*\w", re.ASCII)


class Match(NamedTuple):
    """A term of the task, as a claim has it."""

    term: str  # the claim's
    share: float  # 1 for the term itself, and less for one that stands in for it


class Query:
    def __init__(self, task: Task, memory: Memory) -> None:
        text = _BOILERPLATE.sub(" ", task.text)
        self.task = task
        self._memory = memory
        self._weight_of: dict[str, float] = {}
        self.title = title = frozenset([*prose_terms(task.title), *translated_terms(task.title)])
        counts = Counter([*prose_terms(text), *translated_terms(task.title)])
        stress = {term: 1 + math.log(count) + (term in title) for term, count in counts.items()}
        kept = sorted(stress, key=lambda term: -stress[term] * prior(term))[: tuning.MOST_TASK_TERMS]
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
        self.searched = {term: stress[term] * prior(term) for term in held[: tuning.MOST_SEARCHED_TERMS]}
        self._stand_ins = self._find_stand_ins()
        for term, others in self._stand_ins.items():
            for other, share in others.items():
                self.searched.setdefault(other, share * stress[term] * prior(other))

    def _find_stand_ins(self) -> dict[str, dict[str, float]]:
        """For the terms of the title, those that claims have in their place. A long report has its own."""
        found: dict[str, dict[str, float]] = {}
        for own, others in synonyms_in(self.task.title):
            for term in own[:1]:
                found.setdefault(term, {}).update(dict.fromkeys(sorted(others), tuning.SHARE_OF_SYNONYM))
        for other, term in other_forms(self._memory, self.task.title, tuning.SHORTEST_STEM).items():
            found.setdefault(term, {})[other] = tuning.SHARE_OF_OTHER_FORM
        held = self._memory.statistics(other for others in found.values() for other in others).frequency
        return {
            term: {other: share for other, share in others.items() if held.get(other)}
            for term, others in found.items()
            if term in self.weights
        }

    def learn(self, wanted: Iterable[str]) -> None:
        """Look up how telling these terms are: from 0 to 1, whatever the size of the ledger."""
        if new := set(wanted) - self._weight_of.keys():
            statistics = self._memory.statistics(new)
            claims = statistics.claims + tuning.IMAGINED_CLAIMS
            for term in new:
                frequency = max(1, statistics.frequency.get(term, 0))
                rarity = math.log(1 + claims / frequency) / math.log(1 + claims)
                self._weight_of[term] = rarity * prior(term)

    def vector(self, counts: Mapping[str, int]) -> dict[str, float]:
        self.learn(counts)
        return {term: (1 + math.log(count)) * self._weight_of[term] for term, count in counts.items()}

    def matches(self, counts: Mapping[str, int]) -> dict[str, Match]:
        """By the task's term. Each term of the claim answers one at most."""
        found = {term: Match(term, 1.0) for term in counts if term in self.weights}
        taken = set(found)
        for term, others in self._stand_ins.items():
            free = [other for other in others if other in counts and other not in taken]
            if free and term not in found:
                taken.add(best := max(free, key=others.__getitem__))
                found[term] = Match(best, others[best])
        return found

    def cosine(self, counts: Mapping[str, int]) -> float:
        """Of the weighted terms. Against Chinese or Japanese, another language is held to the glossary's."""
        vector, matches = self.vector(counts), self.matches(counts)
        shared = sum(self.weights[own] * vector[term] * share for own, (term, share) in matches.items())
        sides = (self.weights, vector)
        if any(map(is_unspaced, self.weights)) == any(map(is_unspaced, vector)):
            return shared / (self.norm * math.hypot(*vector.values()) or 1)
        lengths = (
            math.hypot(*(side[term] * (tuning.UNTRANSLATED if is_unspaced(term) else 1) for term in side))
            for side in sides
        )
        return shared / (math.prod(lengths) or 1)

    def names_path(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if not path.isascii() or " " in path:
            return path in self._text
        if path in self._names:
            return "/" in path or "." in path or f"{path}/" in self._text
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


def prior(term: str) -> float:
    """How much a term tells, whatever the claims: 1 for most."""
    if term in filler_terms() or term.isdigit():
        return tuning.FILLER_WEIGHT
    if term < "\u3040":
        return 1.0
    return tuning.CJK_PARTICLE_WEIGHT if _PARTICLES.search(term) else tuning.CJK_PAIR_WEIGHT
