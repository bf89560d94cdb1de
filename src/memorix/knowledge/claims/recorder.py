"""Appends the events of one write, with their author, time, sources, snapshot and branch."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar, Unpack, cast

from memorix.codegraph.anchors import Anchor, BranchPoint, judge
from memorix.codegraph.verdicts import with_settings
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.knowledge.claims.claim import Claim, Evidence
from memorix.knowledge.claims.events import OPENING, new_event
from memorix.knowledge.claims.fold import fold
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.sources import Cited
from memorix.knowledge.claims.trust import NOT_APPROVED
from memorix.repo.git import GitError, git
from memorix.repo.history import fork_from_trunk, read_refs
from memorix.store.ledger import Ledger
from memorix.store.records import EventDetails, Reference

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


_BATCH = 500
_T = TypeVar("_T")


class _Place(NamedTuple):
    point: BranchPoint
    fork: str | None = None  # where its branch left the trunk; None on the trunk itself


class Recorder:
    """`Memory.write` hands one out for the length of its transaction."""

    def __init__(self, shelf: Shelf, at: str, by: str, checkout: Checkout | None = None) -> None:
        self.shelf = shelf
        self.at = at
        self.by = by
        self.checkout = None if shelf.personal else checkout  # the user's ledger knows no project's code
        self._snapshot_kept = False

    @property
    def ledger(self) -> Ledger:
        return self.shelf.ledger

    @property
    def catalogue(self) -> Catalogue:
        return self.shelf.catalogue

    def dated(self, at: str) -> Recorder:
        """For what an import knows to have happened at another time."""
        return Recorder(self.shelf, at, self.by, self.checkout)

    @property
    def is_on_side_branch(self) -> bool:
        return self._place.fork is not None

    def event(
        self,
        kind: str,
        claim: Claim | None,
        cited: Iterable[Cited] = (),
        *,
        inherited: Iterable[Evidence] = (),
        set: Mapping[str, object] | None = None,
        **details: Unpack[EventDetails],
    ) -> str:
        """Adds an event to a claim, or with None opens a new one. Returns the claim's id."""
        id_, earlier = (self.shelf.own_id(claim), self.shelf.precedents(claim)) if claim else (new_id(), [])
        evidence = [*map(self._keep, cited), *map(_reference, inherited)]
        stated, is_told = set or {}, "outdated" in details
        if claim and claim.unapproved and (kind == "confirmed" or stated.get("review") == "approved"):
            details["approves"] = self._approval(claim)
        if claim and kind == "superseded" and not is_told:
            details["outdated"] = self.outdated(claim)
        if claim and "anchors" in stated and self.checkout and not is_told:
            latest = Claim.from_state(fold(self.shelf.history(claim))).anchors
            details["outdated"] = self._changed(latest)
        if (kind in (*OPENING, "confirmed") or details.get("outdated")) and self._place.point.branch:
            details.setdefault("on", self._place.point)
        event = new_event(kind, id_, earlier, self.at, self.by, evidence, set, **details)
        if is_told or kind == "superseded":  # even if empty: an event without it is judged by its anchors
            event["outdated"] = details["outdated"]
        self.ledger.append(event)
        return id_

    def restore(self, claim: Claim, reason: str | None) -> None:
        kind = "unarchived" if claim.retired == "archived" else "restored"
        self.event(kind, claim, reason=reason, everywhere=claim.set_aside)

    def outdated(self, claim: Claim) -> dict[str, str]:
        """The anchors whose code is not here, each with the trunk's blob if only its file differs."""
        found = self._changed(claim.anchors)
        if not (self.checkout and (fork := self._place.fork)):
            return found
        for anchor in claim.anchors:
            here = self.checkout.files.get(anchor.path)
            if anchor.spec not in found and here and here != anchor.blob:
                asked = ("rev-parse", "-q", "--verify", f"{fork}:{anchor.path}")
                if (blob := git(self.checkout.root, *asked, ok=(0, 1)).decode().strip()) not in ("", here):
                    found[anchor.spec] = blob
        return found

    def now(self, id_: str, near: Sequence[Claim] | None = None) -> Claim:
        """The claim as it stands under the lock, this write's events included."""
        self.shelf.absorb(near=near)
        if self.checkout:
            self.shelf.follow(self.checkout)
        claim = self.catalogue.by_id(id_)
        if claim is None:
            raise MemorixError(f"The claim {id_} is in another ledger: a user's and a project's don't mix.")
        if claim.retired == "purged":
            raise MemorixError(f"The claim {id_} was purged, and nothing can bring it back. Store it anew.")
        return claim

    def _changed(self, anchors: Sequence[Anchor]) -> dict[str, str]:
        statuses = judge(self.checkout, with_settings(anchors)) if self.checkout else []
        left = (one.anchor for one in statuses if one.state in ("moved", "changed", "gone", "elsewhere"))
        return {anchor.spec: "" for anchor in left if anchor.resolved}

    def _approval(self, claim: Claim) -> str | None:
        if self.by.partition(":")[0].partition("#")[0] == "agent":
            raise MemorixError(f"{claim.id[:8]} {NOT_APPROVED} An agent can't give that.")
        return claim.unapproved

    @cached_property
    def _place(self) -> _Place:
        head = self.checkout.snapshot.revision if self.checkout else None
        if not (self.checkout and head):
            return _Place(BranchPoint())
        try:
            refs = read_refs(self.checkout.root)
            if not refs.current or refs.current in refs.trunks:
                return _Place(BranchPoint(refs.current))
            fork = fork_from_trunk(self.checkout.root, refs)
        except GitError as error:
            logging.getLogger(__name__).info("Writing without the branch's name: %s", error)
            return _Place(BranchPoint())
        return _Place(BranchPoint(refs.current, head if head != fork else ""), fork)

    def _keep(self, cited: Cited) -> Reference:
        source = cited.source
        self.ledger.append({**source, "at": self.at})
        snapshot = self.checkout.snapshot if self.checkout else None
        if snapshot and not self._snapshot_kept:
            self.ledger.append({"type": "snapshot", **snapshot.to_json()})
            self._snapshot_kept = True
        names = (source["id"], source["kind"], cited.relation, source["locator"], source["hash"])
        return _reference(Evidence(*names, snapshot.id if snapshot else None))


def _reference(evidence: Evidence) -> Reference:
    return cast("Reference", {name: value for name, value in evidence._asdict().items() if value is not None})


def batches(items: Iterable[_T], size: int = _BATCH) -> Iterator[list[_T]]:
    """For a long run of writes: a transaction for each batch, so that others can write meanwhile."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
