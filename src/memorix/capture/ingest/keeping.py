"""Turns statements into claims. Unlike `remember`, it confirms nothing and undoes no one's decision."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from memorix.capture.ingest.statements import Statement
from memorix.codegraph.checkout import Checkout
from memorix.core.globs import EVERYWHERE
from memorix.core.operations import stop_if_cancelled
from memorix.knowledge import ingested
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.activity import Holding
from memorix.knowledge.claims.claim import Claim, fingerprint
from memorix.knowledge.claims.events import in_order
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import Cited
from memorix.knowledge.claims.writing import anchor_field, find_known, record_opening
from memorix.store.records import Event, Fields, Source

BY = "ingest"
_T = TypeVar("_T")


class Ingest:
    """One ingest: what it works on, and what it has done."""

    def __init__(self, memory: Memory, checkout: Checkout) -> None:
        self.memory = memory
        self.checkout = checkout
        self.ledger = memory.ledger
        records = self.ledger.records(ingested.TYPE)
        self.before = {str(record.get("key")): record for record in records}  # each origin's latest
        self.marks = ingested.marks(*records)
        self.elsewhere = memory.holdings.elsewhere(checkout.root)
        self.holding = Holding(set(), set())
        self.read: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.stored: list[str] = []
        self.warnings: list[str] = []

    def write(self, change: Callable[["Keeper"], _T]) -> _T:
        stop_if_cancelled()
        return self.memory.write(
            "project", BY, lambda recorder: change(Keeper(self, recorder)), self.checkout
        )


class Keeper:
    """For use inside one transaction."""

    def __init__(self, ingest: Ingest, recorder: Recorder) -> None:
        self._ingest = ingest
        self.recorder = recorder
        self.catalogue = recorder.catalogue

    def note(self, origin: str, **details: Any) -> None:
        ingested.note(self._ingest.ledger, origin, self.recorder.at, **details)

    def keep(self, statement: Statement, cited: Source, observed_at: str | None = None) -> str:
        """The id of the claim that says this, which may be one that someone has retired."""
        known, near = self.catalogue.by_id(self._ingest.marks.get(statement.mark, "")), None
        # A mark is blind to case, so it speaks only for a claim whose words can't be compared.
        if not known or (known.text and fingerprint(known.text) == fingerprint(statement.text)):
            # The draft has no date, so it also meets a claim that someone has ended.
            known, near = find_known(self.recorder, Claim("", text=statement.text, anchors=statement.anchors))
        id_ = (
            self._meet(known, statement, cited) if known else self._open(statement, cited, observed_at, near)
        )
        self._ingest.marks[statement.mark] = id_
        return id_

    def withdraw(self, id_: str, locator: str, reason: str) -> None:
        """A document no longer says it."""
        claim = self.catalogue.by_id(id_)
        if claim and claim.retired in (None, "archived"):
            sources = {item.source for item in claim.evidence if item.locator == locator}
            if sources and not curation.detach(self.recorder, claim, sources, reason):
                self._ingest.counts["retired"] += 1
            self.recorder.shelf.absorb()

    def is_our_doing(self, claim: Claim, did: Callable[[Event], bool]) -> bool:
        """Whether the latest such event of a claim is an ingest's, and so an ingest's to undo."""
        events = [event for event in in_order(self.recorder.shelf.history(claim)) if did(event)]
        return bool(events) and events[-1].get("by") == BY

    def _open(
        self, statement: Statement, cited: Source, observed_at: str | None, near: list[Claim] | None
    ) -> str:
        fields = {
            "text": statement.text,
            "kind": statement.kind,
            "when": statement.when,
            "globs": list(statement.globs),
            "observed_at": observed_at,
            "review": "draft" if statement.doubt else None,
            **anchor_field(statement.anchors),
        }
        stated = {name: value for name, value in fields.items() if value}
        id_ = record_opening(self.recorder, stated, [Cited(cited, "derives")], reason=statement.doubt)
        claim = self._settled(self.recorder.now(id_, near), cited)
        self._ingest.counts["active" if claim.review == "approved" else "drafts"] += 1
        self._ingest.stored.append(id_)
        return id_

    def _meet(self, claim: Claim, statement: Statement, cited: Source) -> str:
        counts = self._ingest.counts
        back = claim.retired in ("forgotten", "archived") and self.is_our_doing(
            claim, lambda event: event["kind"] == claim.retired
        )
        # An agent's words may be our own, served to it earlier: they are no evidence for a known claim.
        if cited["kind"] == "observation" or not (claim.live or (back and claim.review != "rejected")):
            counts["known" if claim.live else "declined"] += 1
            return claim.id
        if back:
            self.recorder.restore(claim, "Its source says it again.")
        changes = self._changes(claim, statement, cited)
        is_cited = any(item.locator == cited["locator"] for item in claim.evidence)
        if not is_cited or changes.keys() - {"anchors"}:
            self.recorder.event("amended", claim, [Cited(cited, "derives")], set=changes)
        for item in claim.evidence if not is_cited and (back or "anchors" in changes) else ():
            if item.relation == "derives":
                self.recorder.event("detached", claim, source=item.source, reason="Its source has moved.")
        counts["restored" if back else "known"] += 1
        self._settled(self.recorder.now(claim.id), cited)
        return claim.id

    def _changes(self, claim: Claim, statement: Statement, cited: Source) -> Fields:
        changes: Fields = {}
        if claim.derived == "commit" == cited["kind"]:  # the commit was amended or rebased
            changes["anchors"] = [anchor.to_json() for anchor in statement.anchors]
        review = "draft" if statement.doubt else "approved"
        is_only_source = all(item.locator == cited["locator"] for item in claim.evidence)
        if claim.derived == "document" == cited["kind"]:
            changes |= _placed(claim, statement, is_only_source)
        # Of two documents, one that is sure outweighs one that is not.
        decides = is_only_source or (review == "approved" and cited["kind"] == "document")
        if review != claim.review and decides and self.is_our_doing(claim, _sets_review):
            changes["review"] = review
        return changes

    def _settled(self, claim: Claim, cited: Source) -> Claim:
        """Two lines of one document are no conflict, nor is a commit with anything: it is history."""
        if not claim.disputed or not claim.derived:
            return claim
        rivals = self.catalogue.claims(self.catalogue.rivals(claim.number))
        distinct = [
            rival.id
            for rival in rivals
            if "commit" in (claim.derived, rival.derived)
            or any(item.locator == cited["locator"] for item in rival.evidence)
        ]
        if distinct:
            at_odds = claim.derived == "commit" and any(rival.derived != "commit" for rival in rivals)
            changes = {"review": "draft"} if at_odds else {}
            reason = "It disagrees with what is known." if at_odds else None
            self.recorder.event(
                "amended", claim, distinct=[] if at_odds else distinct, set=changes, reason=reason
            )
        return self.recorder.now(claim.id)


def _placed(claim: Claim, statement: Statement, is_only_source: bool) -> Fields:
    """The changes to where and when a document's claim applies. What two documents say, holds for both."""
    globs, changes = statement.globs, Fields()
    if not is_only_source and globs != claim.globs:
        globs = tuple(dict.fromkeys([*(claim.globs or [EVERYWHERE]), *(globs or [EVERYWHERE])]))
    if globs != claim.globs:
        changes["globs"] = list(globs)
    if is_only_source and (statement.when or None) != claim.when:
        changes["when"] = statement.when or None
    # Its folder's anchor may have stood for the patterns.
    kept = [one for one in claim.anchors if one.found or one.spec in {own.spec for own in statement.anchors}]
    if changes and is_only_source and len(kept) < len(claim.anchors):
        changes["anchors"] = [anchor.to_json() for anchor in kept]
    return changes


def _sets_review(event: Event) -> bool:
    return not {"review", "text"}.isdisjoint(event.get("set", ()))
