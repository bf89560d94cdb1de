"""Finds candidate claims, by lanes that are independent and bounded whatever the ledger's size."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.workset import tuning
from memorix.workset.recall.used_in import used_in_like_tasks
from memorix.workset.starts import LikelyFile
from memorix.workset.task import Task, filler_terms

_PARTICLES = re.compile(r"[\u3040-\u309f的了是在和把被]")
_BOILERPLATE = re.compile(r"<!--(?:(?!<!--).)*?-->|https?://\S+", re.DOTALL)
_NAME = re.compile(r"[\w./\\:-]*\w", re.ASCII)


class Query:
    """The task as recall reads it: its terms, how much each one tells, and the code that it names."""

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


LANES = ("words", "anchors", "links", "embeddings", "pinned")


@dataclass
class Candidate:
    claim: Claim
    lanes: list[str] = field(default_factory=list)
    meaning: float = 0.0  # the cosine of its embedding with the task's
    lent_cosine: float = 0.0  # by a similar task in which it was confirmed or opened
    linked_to: str = ""  # the short id of the claim that brought it along
    # Filled in by ranking:
    shared: tuple[str, ...] = ()  # the task's terms that it has, most telling first
    place: str = ""  # its anchor that is nearest to the task
    named: bool = False  # the task names that anchor
    paths: tuple[str, ...] = ()  # the files that it is about, as far as they were followed
    chance: float = 0.0
    passed: bool = False  # it was worth telling, if there was room
    features: dict[str, float] = field(default_factory=dict)  # what `chance` was made of, and its `bar`


class Candidates:
    """The candidates for one task, each with the lanes that found it."""

    def __init__(
        self,
        task: Task,
        starts: Sequence[LikelyFile],
        memory: Memory,
        checkout: Checkout,
        lanes: Collection[str],
    ) -> None:
        self.memory = memory
        self.checkout = checkout
        self.lanes = lanes
        self.starts = starts if "anchors" in lanes else ()
        self.query = Query(task, memory)
        self.by_id: dict[str, Candidate] = {}
        self.failure: str | None = None
        self._now = memory.now()
        if "words" in lanes and self.query.searched:
            hits = memory.matching(self.query.searched, tuning.BY_WORDS, tuning.MOST_POSTINGS)
            self.add("words", (hit.claim for hit in hits))
        if "words" in lanes:
            self.add("archive", memory.archived(self.query.telling, tuning.FROM_ARCHIVE))
            for claim, cosine in used_in_like_tasks(self.query, memory):
                for candidate in self.add("earlier tasks", [claim]):
                    candidate.lent_cosine = cosine
        self._near_starts()
        if "pinned" in lanes:
            self.add("pinned", [*memory.pinned(), *memory.personal()])
        if "embeddings" in lanes and checkout.settings.embedding_model:
            self._by_meaning(task, checkout.settings.embedding_model)

    def add(self, lane: str, claims: Iterable[Claim]) -> list[Candidate]:
        added = []
        for claim in claims:
            in_use = replace(claim, retired=None) if lane == "archive" else claim
            if in_use.servable(self._now) and claim.kind != "entity":  # that only gives a name
                added.append(candidate := self.by_id.setdefault(claim.id, Candidate(claim)))
                if lane not in candidate.lanes:
                    candidate.lanes.append(lane)
        return added

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.by_id.values())

    def keep(self, claims: Iterable[Claim]) -> None:
        self.by_id = {claim.id: self.by_id[claim.id] for claim in claims}

    def _near_starts(self) -> None:
        best = self.starts[: tuning.STARTS_WITH_CLAIMS]
        likely = [start for start in best if start.probability >= tuning.LEAST_START_WITH_CLAIMS]
        for rank, start in enumerate(likely):
            limit = tuning.BY_PLACE if rank else 2 * tuning.BY_PLACE
            self.add("anchors", claims := self.memory.anchored(start.path, limit))
            # In a file with many claims, those on its likely symbols may not be the newest.
            for symbol in start.symbols[: max(0, 2 - rank)] if len(claims) >= limit else ():
                self.add("anchors", self.memory.anchored(f"{start.path}::{symbol.name}", tuning.BY_PLACE))
        above = (folder for start in likely[:2] for folder in PurePosixPath(start.path).parents[:-1])
        for folder in dict.fromkeys(above):
            self.add("anchors", self.memory.anchored(str(folder), tuning.BY_PLACE))

    def _by_meaning(self, task: Task, model: str) -> None:
        from memorix.knowledge.claims.embeddings import nearest

        try:
            near, waiting = nearest(self.memory, model, task.text, tuning.BY_MEANING)
        except MemorixError as error:
            self.failure = one_line(f"Claims were recalled without embeddings. {error}", 200)
            return
        for claim, cosine in near:
            for candidate in self.add("embeddings", [claim]):
                candidate.meaning = cosine
        if waiting:
            self.failure = (
                f"{waiting} claims are not embedded yet, and were recalled by words and anchors only."
            )
