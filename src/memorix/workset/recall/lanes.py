"""Candidate claims, from lanes that are independent of each other and bounded whatever the ledger's size."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.workset.recall.query import Query
from memorix.workset.starts import Start
from memorix.workset.task import Task

LANES = ("words", "anchors", "links", "embeddings", "pinned")

_BY_WORDS = 10
_POSTINGS = 1500
_FROM_ARCHIVE = 3
_BY_MEANING = 8
_NEAR_STARTS = 3
_LEAST_LIKELY_START = 0.05
_PER_PLACE = 3


@dataclass
class Candidate:
    claim: Claim
    lanes: list[str] = field(default_factory=list)
    meaning: float = 0.0  # the cosine of its embedding with the task's
    linked_to: str = ""  # the short id of the claim that brought it along
    # Filled in by ranking:
    shared: tuple[str, ...] = ()  # the task's terms that it has, most telling first
    place: str = ""  # its anchor that is nearest to the task
    named: bool = False  # the task names that anchor
    paths: tuple[str, ...] = ()  # the files that it is about, as far as they were followed
    chance: float = 0.0
    passed: bool = False  # it was worth telling, if there was room
    features: dict[str, float] = field(default_factory=dict)  # what `chance` was made of, and its `bar`


class Gathering:
    """The candidates for one task, each with the lanes that found it."""

    def __init__(
        self, task: Task, starts: Sequence[Start], memory: Memory, checkout: Checkout, lanes: Collection[str]
    ) -> None:
        self.memory = memory
        self.checkout = checkout
        self.lanes = lanes
        self.starts = starts if "anchors" in lanes else ()
        self.query = Query(task, memory)
        self.candidates: dict[str, Candidate] = {}
        self.failure: str | None = None
        self._now = memory.now()
        if "words" in lanes and self.query.searched:
            hits = memory.matching(self.query.searched, _BY_WORDS, _POSTINGS)
            self.add("words", (hit.claim for hit in hits))
        if "words" in lanes:
            self.add("archive", memory.archived(self.query.telling, _FROM_ARCHIVE))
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
                added.append(candidate := self.candidates.setdefault(claim.id, Candidate(claim)))
                if lane not in candidate.lanes:
                    candidate.lanes.append(lane)
        return added

    def _near_starts(self) -> None:
        likely = [start for start in self.starts[:_NEAR_STARTS] if start.probability >= _LEAST_LIKELY_START]
        for rank, start in enumerate(likely):
            limit = _PER_PLACE if rank else 2 * _PER_PLACE
            self.add("anchors", claims := self.memory.anchored(start.path, limit))
            # In a file with many claims, those on its likely symbols may not be the newest.
            for symbol in start.symbols[: max(0, 2 - rank)] if len(claims) >= limit else ():
                self.add("anchors", self.memory.anchored(f"{start.path}::{symbol.name}", _PER_PLACE))
        above = (folder for start in likely[:2] for folder in PurePosixPath(start.path).parents[:-1])
        for folder in dict.fromkeys(above):
            self.add("anchors", self.memory.anchored(str(folder), _PER_PLACE))

    def _by_meaning(self, task: Task, model: str) -> None:
        from memorix.knowledge.claims.embeddings import nearest

        try:
            near, waiting = nearest(self.memory, model, task.text, _BY_MEANING)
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
