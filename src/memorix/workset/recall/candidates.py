"""Finds candidate claims, by lanes that are independent and bounded whatever the ledger's size."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.workset import tuning
from memorix.workset.recall.query import Query
from memorix.workset.recall.used_in import used_in_like_tasks
from memorix.workset.starts import LikelyFile
from memorix.workset.task import Task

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
    home: str = ""  # the file that it is about, if other code near the task has the same name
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
            if sum(hit.claim.derived == "document" for hit in hits) >= tuning.BY_WORDS:
                hits = memory.matching(self.query.searched, tuning.RULES_BY_WORDS, tuning.MOST_POSTINGS)
                self.add("words", (hit.claim for hit in hits if hit.claim.derived == "document"))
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
        for start in likely[:1]:
            self.add("patterns", self.memory.covering(start.path, tuning.RULES_BY_PATTERN))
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
