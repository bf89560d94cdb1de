"""The verdicts on all of a project's anchored claims, reached a little at a time and kept between runs."""

from __future__ import annotations

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from typing import TYPE_CHECKING

from memorix import __version__
from memorix.codegraph.anchors import Anchor
from memorix.codegraph.verdicts.model import RULES, USERS, Judgement
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.report import judgements

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.index.catalogue import Catalogue
    from memorix.knowledge.claims.memory import Memory

# The verdicts, then `check` for code that can't be seen from here, then those that are still to be reached.
GROUPS = ("holds", "check", "contradicted", "unsure", "unjudged")
STALE = ("check", "contradicted")
_PLAIN = ("holds", "current")
_BORROWED = ("borrowed", "")  # derived from what only another worktree has
_SECONDS = 0.3  # a call; the next goes on from there
_FIRST_STEP, _STEP = 10, 40  # claims; one whose code has gone can take seconds
_FEW = 2000  # claims, which are all judged again after any edit
_UNSAVED_SECONDS = 5.0
_WORTH_SAVING = 0.05  # seconds


class Tally:
    """By catalogue row.

    A new claim whose files are byte for byte what they were counts as holding until its turn comes. One that
    was in doubt stays so until its next turn. Any other is `unjudged` once a file under it has changed.
    """

    def __init__(self, checkout: Checkout) -> None:
        self._key = "tally " + digest(RULES, __version__, str(checkout.root))
        kept = json.loads(checkout.cache.get(self._key) or "{}")
        self.paths = _as_sets(kept.get("paths", {}))  # where each claim's code is now
        self._grounds = _as_sets(kept.get("grounds", {}))  # the other files that it rests on
        self.drafts: set[int] = set(kept.get("drafts", ()))
        self._version: str | None = kept.get("version")
        self._stamps: dict[int, str] = dict(zip(kept.get("rows", ()), kept.get("stamps", ()), strict=True))
        # The group and the freshness of each that is not plain.
        self._findings = {row: (group, state) for row, group, state in kept.get("findings", ())}
        self._unsteady: set[int] = set(kept.get("unsteady", ()))  # any edit may change their verdict
        self._urgent: dict[int, None] = dict.fromkeys(kept.get("urgent", ()))  # the last is next
        self._later: dict[int, None] = dict.fromkeys(kept.get("later", ()))
        self._unsaved = 0.0
        self.news = 0  # how often judging has changed what it says
        for path, blob in kept.get("files", {}).items():
            if checkout.files.get(path) != blob:
                self._urgent |= dict.fromkeys((*self.paths.get(path, ()), *self._grounds.get(path, ())))
        self._later |= dict.fromkeys(sorted(self._stamps if len(self._stamps) <= _FEW else self._unsteady))

    @property
    def waiting(self) -> int:
        return len(self._urgent.keys() | self._later.keys()) if self._urgent else len(self._later)

    def groups(self) -> dict[str, set[int]]:
        """All but `holds`, which has the rest."""
        found: dict[str, set[int]] = {group: set() for group in (*GROUPS[1:], _BORROWED[0])}
        for row, (group, _) in self._findings.items():
            found.get(group, set()).add(row)
        found["unjudged"] = self._urgent.keys() - set().union(*found.values())
        return found

    def rows(self, group: str) -> set[int]:
        groups = self.groups()
        if group == "holds":
            return set(self._stamps).difference(*groups.values())
        return set().union(*(groups[name] for name in (STALE if group == "stale" else (group,))))

    def counts(self) -> dict[str, int]:
        """Of the claims in use, by group."""
        others = {group: len(rows - self.drafts) for group, rows in self.groups().items()}
        holding = len(self._stamps) - len(self.drafts) - sum(others.values())
        return {group: count for group in GROUPS if (count := others.get(group, holding))}

    def freshness(self) -> dict[str, int]:
        """Of the claims that were judged, by their worst anchor's state."""
        states = Counter(state for _, state in self._findings.values())
        states["current"] += len(self._stamps) - len(self._findings.keys() | self._urgent.keys())
        return {state: count for state, count in states.items() if state and count}

    def under(self, path: str) -> set[int]:
        """The claims about a file, or about a folder and all that is in it."""
        inside = f"{path}/" if path else ""
        return set().union(*(rows for at, rows in self.paths.items() if at == path or at.startswith(inside)))

    def doubt_all(self) -> None:
        self._later |= dict.fromkeys(self._stamps)

    def follow(self, memory: Memory, checkout: Checkout) -> None:
        """Takes in the claims that were stored, tied anew or retired."""
        if self._version == memory.version:
            return
        version, catalogue = memory.version, _catalogue(memory)
        stamps = catalogue.facets.stamps() if catalogue else {}
        self._drop({row for row, stamp in self._stamps.items() if stamps.get(row) != stamp})
        new = [row for row, stamp in stamps.items() if self._stamps.get(row) != stamp]
        places = catalogue.facets.places(new) if catalogue and new else []
        # File by file, so that each is parsed once. Those that are missing come first: they may have moved.
        for path, blob, rows in sorted(places, key=lambda place: place[0] not in checkout.files):
            self.paths[path].update(rows)
            (self._later if checkout.files.get(path) == blob else self._urgent).update(dict.fromkeys(rows))
        self.drafts = catalogue.facets.drafts() & stamps.keys() if catalogue else set()
        self._stamps, self._version = stamps, version

    def advance(self, memory: Memory, checkout: Checkout, seconds: float) -> None:
        """Judges claims until the time is up, and always a few."""
        started, catalogue = time.monotonic(), _catalogue(memory)
        size = 1 if self.waiting > _FEW else min(_STEP, _FIRST_STEP)
        while catalogue and (self._urgent or self._later):
            rows = dict.fromkeys(islice(chain(reversed(self._urgent), reversed(self._later)), size))
            claims = catalogue.claims(rows)
            here = {claim.id for claim in memory.of_this_worktree(claims)}
            for claim, own in zip(claims, judgements(claims, lambda: checkout), strict=True):
                self._note(checkout, claim, own, is_here=claim.id in here)
            for row in rows:
                self._urgent.pop(row, None)
                self._later.pop(row, None)
            if (spent := time.monotonic() - started) >= seconds:
                break
            size = min(_STEP, 2 * size) if spent < seconds / 4 else size
        self._unsaved += time.monotonic() - started
        if self._unsaved > (_UNSAVED_SECONDS if self._urgent or self._later else _WORTH_SAVING):
            self._save(checkout)

    def _note(self, checkout: Checkout, claim: Claim, own: Judgement, is_here: bool) -> None:
        row, was = claim.number, self._findings.pop(claim.number, _PLAIN)
        group = "unsure" if own.doubts and not own.is_stale else own.verdict
        if (finding := (group, own.freshness) if is_here else _BORROWED) != _PLAIN:
            self._findings[row] = finding
        self.news += finding != was or row in self._urgent
        if was[1] != "current":  # it may have been counted where it had moved to
            for rows in self.paths.values():
                rows.discard(row)
        for status in own.statuses:
            self.paths[status.anchor.path].discard(row)
        for status in own.statuses:
            self.paths[status.path].add(row)
        grounds = None if own.freshness == "gone" else _grounds_of(checkout, claim)
        for ground in grounds or ():
            self._grounds[ground.path].add(row)
        reaches_far = any(one.kind in (USERS, "folder") or one.is_sql_symbol for one in claim.anchors) or any(
            one.kind == USERS for one in grounds or ()
        )
        is_steady = grounds is not None and not (reaches_far or own.doubts or own.freshness == "moved")
        (self._unsteady.discard if is_steady and not claim.derived else self._unsteady.add)(row)

    def _drop(self, rows: set[int]) -> None:
        for held in (self._unsteady, *self.paths.values(), *self._grounds.values()) if rows else ():
            held -= rows
        for row in rows:
            for table in (self._findings, self._urgent, self._later):
                table.pop(row, None)

    def _save(self, checkout: Checkout) -> None:
        state = {
            "version": self._version,
            "rows": [*self._stamps],
            "stamps": [*self._stamps.values()],
            "paths": self.paths,
            "grounds": self._grounds,
            "files": {path: checkout.files.get(path) for path in (*self.paths, *self._grounds)},
            "findings": [(row, *finding) for row, finding in self._findings.items()],
            "drafts": self.drafts,
            "unsteady": self._unsteady,
            "urgent": [*self._urgent],
            "later": [*self._later],
        }
        checkout.cache.put(self._key, json.dumps(state, default=list, separators=(",", ":")))
        self._unsaved = 0


def tally_of(memory: Memory, checkout: Checkout, *, judging: bool = True) -> Tally:
    """The one that this checkout keeps, after some `judging`. A long backlog is left to `advance`."""
    memory.take_in(checkout=checkout)
    if Tally not in checkout.memo:
        checkout.memo[Tally] = Tally(checkout)
    tally: Tally = checkout.memo[Tally]
    tally.follow(memory, checkout)
    if judging and tally.waiting <= _FEW:
        tally.advance(memory, checkout, _SECONDS)
    return tally


def _grounds_of(checkout: Checkout, claim: Claim) -> list[Anchor] | None:
    """None where they would have to be traced only for this: no file has changed since it was stored."""
    untraced = [anchor for anchor in claim.anchors if anchor.resolved and not anchor.traced]
    if not untraced:
        return [ground for anchor in claim.anchors for ground in anchor.grounds]
    if untraced[0].commit == checkout.snapshot.revision and not checkout.changed:
        return None
    return traced_grounds(checkout, claim)


def traced_grounds(checkout: Checkout, claim: Claim) -> list[Anchor] | None:
    """The other code that a claim rests on. None if git can't tell."""
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.codegraph.verdicts.grounding import grounds_of
    from memorix.repo.git import GitError

    with checkout_reader(checkout) as reader:
        try:
            return grounds_of(reader, claim.text, claim.anchors)
        except GitError:  # judging the claim has logged it
            return None


def _as_sets(lists: dict[str, Iterable[int]]) -> defaultdict[str, set[int]]:
    return defaultdict(set, {path: set(rows) for path, rows in lists.items()})


def _catalogue(memory: Memory) -> Catalogue | None:
    """The user's own claims have no anchors."""
    return next((shelf.catalogue for shelf in memory.shelves() if not shelf.personal), None)
