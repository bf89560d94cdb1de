"""The freshness of every live claim in one checkout, worked out a little at a time."""

import time
from collections import defaultdict

from memorix.codegraph.anchors import worst
from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import verdicts_of

GROUPS = ("current", "stale", "unsure", "unjudged")
_GROUP_OF = {"current": "current", "moved": "current", "changed": "stale", "gone": "stale"}
_STEP = 100  # claims; each step may run git

_Finding = tuple[str, list[tuple[str, str]]]  # the group, and the paths that its code moved from and to


class Census:
    """Of the project's anchored claims, by catalogue row.

    One whose files are byte for byte what they were is current at no cost. The others are `unjudged` until
    `advance` reaches them.
    """

    def __init__(self, memory: Memory, checkout: Checkout, findings: dict[str, _Finding]) -> None:
        self.version = memory.version
        self.findings = findings  # by stamp, so that they outlive a write
        self.paths: defaultdict[str, set[int]] = defaultdict(set)
        self.groups: dict[str, set[int]] = {group: set() for group in GROUPS}
        self._waiting: list[int] = []
        self._stamps: dict[int, str] = {}
        if catalogue := _catalogue(memory):
            self._count(catalogue, checkout)

    def advance(self, memory: Memory, checkout: Checkout, seconds: float) -> None:
        """Judges claims until the time is up, and always a few."""
        deadline, catalogue = time.monotonic() + seconds, _catalogue(memory)
        while catalogue and self._waiting:
            step = self._waiting[-_STEP:]
            claims = catalogue.claims(step)
            for claim, own in zip(claims, verdicts_of(claims, lambda: checkout), strict=True):
                moves = [(one.anchor.path, one.path) for one in own if one.path != one.anchor.path]
                self.findings[self._stamps[claim.number]] = _GROUP_OF.get(worst(own), "unsure"), moves
                self._settle(claim.number)
            del self._waiting[-_STEP:]
            if time.monotonic() >= deadline:
                return

    def under(self, path: str) -> set[int]:
        """The claims about a file, or about a folder and all that is in it."""
        inside = f"{path}/" if path else ""
        return set().union(*(rows for at, rows in self.paths.items() if at == path or at.startswith(inside)))

    def _count(self, catalogue: Catalogue, checkout: Checkout) -> None:
        doubted: dict[int, None] = {}  # by path, so that each file is parsed once
        for path, blob, rows in catalogue.facets.places():
            self.paths[path].update(rows)
            if checkout.files.get(path) != blob:
                doubted |= dict.fromkeys(rows)
        self.groups["unjudged"] = set(doubted)
        self.groups["current"] = self.under("") - self.groups["unjudged"]
        self._stamps = catalogue.facets.stamps(doubted)
        for row in doubted:
            if self._stamps.get(row) in self.findings:
                self._settle(row)
            elif row in self._stamps:  # else another process has just removed it
                self._waiting.append(row)

    def _settle(self, row: int) -> None:
        group, moves = self.findings[self._stamps[row]]
        self.groups["unjudged"].discard(row)
        self.groups[group].add(row)
        for old, _ in moves:
            self.paths[old].discard(row)
        for _, new in moves:
            self.paths[new].add(row)


def census(memory: Memory, checkout: Checkout, seconds: float) -> Census:
    """The one that this checkout keeps, after some more judging."""
    kept: Census | None = checkout.memo.get(Census)
    if kept is None or kept.version != memory.version:
        kept = checkout.memo[Census] = Census(memory, checkout, kept.findings if kept else {})
    kept.advance(memory, checkout, seconds)
    return kept


def _catalogue(memory: Memory) -> Catalogue | None:
    """The user's own claims have no anchors."""
    return next((shelf.catalogue for shelf in memory.shelves() if not shelf.personal), None)
