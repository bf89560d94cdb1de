"""Gives each checkout the wording of a claim, and the anchors, that its code bears out.

A claim is often confirmed, revised or retired because its code has changed. `CodeChange` holds such an event.
It doesn't count in a checkout that still has the code from before it, or lacks the branch that made it.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import Anchor, BranchPoint, is_in_place
from memorix.codegraph.verdicts import with_settings
from memorix.core.ids import GIT_ID
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import ARCHIVING, FORMAT, IMPORT, OPENING, fields_of, in_order
from memorix.knowledge.claims.fold import State, fold
from memorix.knowledge.claims.trust import trust
from memorix.repo.history import TRUNK_NAMES
from memorix.store.ledger import Ledger
from memorix.store.records import AnchorJson, Event

if TYPE_CHECKING:
    from memorix.codegraph.anchors.branches import Branches
    from memorix.codegraph.checkout import Checkout


# `code_changes` has a row for each anchor that a change left behind, and whether this checkout is
# before that change while the file is `blob`. Paths are JSON.
SCHEMA = """
CREATE TABLE IF NOT EXISTS code_changes (
    claim TEXT, event TEXT, at TEXT, path TEXT, anchor TEXT, made_on TEXT, blob TEXT, holds INTEGER);
CREATE INDEX IF NOT EXISTS code_changes_by_claim ON code_changes (claim);
CREATE INDEX IF NOT EXISTS code_changes_by_file ON code_changes (path, blob);
CREATE INDEX IF NOT EXISTS code_changes_holding ON code_changes (claim) WHERE holds;
CREATE TABLE IF NOT EXISTS views (claim TEXT PRIMARY KEY, view TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS views_progress (only INTEGER PRIMARY KEY, stamp TEXT, version TEXT);
"""
TABLES = ("code_changes", "views", "views_progress")
_RETIRING = ("superseded", "forgotten")
_HELD = """
    SELECT claim, event FROM code_changes WHERE claim IN (SELECT claim FROM code_changes WHERE holds)
    GROUP BY claim, event HAVING min(holds) ORDER BY min(at), event
"""

History = Callable[[str], list[Event]]  # a claim's events and its twins', by any of their ids


class View(NamedTuple):
    """How one claim differs in this checkout from the fold of all its events."""

    suspended: Sequence[str] = ()  # the events that don't retire it here
    anchors_before: str | None = None  # it has the anchors that this event replaced
    stands_in: str | None = None  # the claim that takes its place here

    def state(self, events: Iterable[Event]) -> State:
        # A suspended event stays, since others are ordered by it.
        counted: list[Event] = [
            {**one, "kind": "amended"} if one["id"] in self.suspended else one for one in events
        ]
        state = fold(counted)
        if state.get("retired") == "purged":
            return state
        for event, before in _with_anchors_before(counted) if self.anchors_before else ():
            if event["id"] == self.anchors_before:
                state["anchors"] = before
        if self.stands_in and "retired" not in state:
            state |= {"retired": "superseded", "successor": self.stands_in, "set_aside": True}
        return state


class CodeChange(NamedTuple):
    event: Event
    left: list[Anchor]  # the code from before it; without a `kind`, only that very blob counts


class Wordings:
    """The changes and views in one worktree's claim index."""

    def __init__(self, db: sqlite3.Connection, history: History) -> None:
        self._db = db
        self._history = history

    def has_code_changes(self) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM code_changes UNION ALL SELECT 1 FROM views LIMIT 1").fetchall()
        )

    def progress(self) -> tuple[str, str]:
        """The stamp of the code and claims that the views were worked out for, and a digest of the views."""
        return self._db.execute("SELECT stamp, version FROM views_progress").fetchone() or ("", "")

    def view(self, ids: Iterable[str]) -> View:
        query = "SELECT view FROM views WHERE claim IN (SELECT value FROM json_each(?))"
        found = self._db.execute(query, (json.dumps([*ids]),)).fetchone()
        return View(*json.loads(found[0])) if found else View()

    def drop_code_changes(self, ids: Sequence[str]) -> None:
        self._db.executemany("DELETE FROM code_changes WHERE claim = ?", [(id_,) for id_ in ids])

    def note_code_changes(self, ids: Sequence[str], events: Sequence[Event]) -> None:
        """For a claim that has entered the index."""
        rows = [
            (
                min(ids),
                event["id"],
                event["at"],
                *map(json.dumps, (anchor.path, anchor.to_json(), event.get("on"))),
            )
            for event, left in self._code_changes(events)
            for anchor in left
        ]
        self._db.executemany("INSERT INTO code_changes VALUES (?, ?, ?, ?, ?, ?, '?', 0)", rows)

    def follow(self, checkout: Checkout, stamp: str) -> list[str]:
        """Works out the views for this checkout, and returns the claims whose view has changed."""
        self._judge_code_changes(checkout)
        held: dict[str, set[str]] = {}
        for claim, event in self._db.execute(_HELD).fetchall():
            held.setdefault(claim, set()).add(event)
        views: dict[str, View] = {}
        for claim, events in held.items():
            if not views.get(claim, View()).stands_in:
                changes = [
                    change
                    for change in self._code_changes(self._history(claim))
                    if change.event["id"] in events
                ]
                views |= self._views_of(claim, changes, checkout)
        new = {claim: json.dumps(view) for claim, view in views.items() if view != View()}
        old = dict(self._db.execute("SELECT claim, view FROM views"))
        self._db.execute("DELETE FROM views")
        self._db.executemany("INSERT INTO views VALUES (?, ?)", new.items())
        version = digest(json.dumps(sorted(new.items()))) if new else ""
        self._db.execute("INSERT OR REPLACE INTO views_progress VALUES (1, ?, ?)", (stamp, version))
        return sorted({claim for claim, _ in old.items() ^ new.items()})

    def _judge_code_changes(self, checkout: Checkout) -> None:
        """Only those whose file has changed since they were last judged."""

        @cache
        def branches() -> Branches:
            from memorix.codegraph.anchors.branches import Branches

            return Branches(checkout)

        def is_unmerged(made_on: object) -> bool:
            point = _as_branch_point(made_on)
            return bool(point.branch and branches().unmerged([point]))

        for quoted, judged in self._db.execute("SELECT DISTINCT path, blob FROM code_changes").fetchall():
            path = json.loads(quoted)
            blob = checkout.files.get(path) or ("folder" if checkout.is_on_disk(path) else "")
            if blob == judged:
                continue
            rows = self._db.execute(
                "SELECT rowid, anchor, made_on FROM code_changes WHERE path = ? AND blob = ?",
                (quoted, judged),
            )
            found = [
                (
                    blob,
                    _holds(checkout, Anchor.from_json(json.loads(anchor)))
                    or is_unmerged(json.loads(made_on)),
                    row,
                )
                for row, anchor, made_on in rows.fetchall()
            ]
            self._db.executemany("UPDATE code_changes SET blob = ?, holds = ? WHERE rowid = ?", found)

    def _views_of(self, claim: str, held: Sequence[CodeChange], checkout: Checkout) -> dict[str, View]:
        """Of a claim whose `held` changes left behind the code that is here, and of its later wordings."""
        events = self._history(claim)
        if not held or _holds_everywhere(events):
            return {}
        unanswered = [change for change in held if not _answers(checkout, _last_anchors(events), change)]
        if rival := next(filter(None, (change.event.get("rival") for change in unanswered)), None):
            return {claim: View(stands_in=rival)}
        retied = [change for change in unanswered if "anchors" in fields_of(change.event)]
        # If this checkout has edited the code too, the anchors from before the branch are the nearest.
        in_place = [change for change in reversed(retied) if _all_hold(checkout, change.left)]
        earlier = next(iter([*in_place, *retied]), None)
        views: dict[str, View] = {}
        suspended = []
        for event in (event for event in _readable(events) if event["kind"] in _RETIRING):
            later = self._later_wordings(claim, event)
            change = next((change for change in held if change.event["id"] == event["id"]), None)
            # It may have been confirmed on the other code first, and revised there afterwards.
            if not change and any(not _all_hold(checkout, _last_anchors(its)) for its in later.values()):
                change = earlier
            if not change or any(_stands_here(checkout, its, change) for its in later.values()):
                continue
            suspended.append(event["id"])
            views |= {
                id_: View(stands_in=claim) for id_, its in later.items() if not _is_independent(checkout, its)
            }
        return {**views, claim: View(tuple(suspended), earlier.event["id"] if earlier else None)}

    def _later_wordings(self, claim: str, event: Event) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        waiting = [event.get("successor")]
        for id_ in waiting:
            events = self._history(id_) if id_ else []
            first = min((one["claim"] for one in events), default=claim)
            if first != claim and first not in found:
                found[first] = events
                waiting += [one.get("successor") for one in _readable(events) if one["kind"] == "superseded"]
        return found

    def _code_changes(self, events: Sequence[Event]) -> Iterator[CodeChange]:
        if len(events) < 2 or any(event["kind"] == "purged" for event in events):
            return
        for event, before in _with_anchors_before(events):
            if isinstance(rival := event.get("rival"), str):
                before = _last_anchor_fields(
                    [one for one in self._history(rival) if one["at"] <= event["at"]]
                )
            anchors = with_settings(map(Anchor.from_json, before))
            if isinstance(outdated := event.get("outdated"), dict):
                left = [
                    _as_marked(anchor, outdated[anchor.spec]) for anchor in anchors if anchor.spec in outdated
                ]
            else:
                after = self._anchors_after(event)
                left = [anchor for anchor in anchors if any(_is_reshaped(anchor, other) for other in after)]
            if left:
                yield CodeChange(event, [replace(anchor, text="", twins=(), grounds=()) for anchor in left])

    def _anchors_after(self, event: Event) -> list[Anchor]:
        """Those that it set, or that its claim's new wording came with."""
        if event["kind"] == "superseded" and (successor := event.get("successor")):
            revisions = _readable(self._history(successor))
            return _last_anchors([one for one in revisions if event["claim"] in one.get("replaces", ())][:1])
        return _last_anchors([event])


def _readable(events: Iterable[Event]) -> list[Event]:
    return [event for event in in_order(events) if event["format"] <= FORMAT]


def _with_anchors_before(events: Iterable[Event]) -> Iterator[tuple[Event, list[AnchorJson]]]:
    anchors: list[AnchorJson] = []
    for event in _readable(events):
        yield event, anchors
        anchors = fields_of(event).get("anchors", anchors) or []


def _anchor_sets(events: Iterable[Event]) -> list[list[AnchorJson]]:
    return [fields_of(one)["anchors"] or [] for one in _readable(events) if "anchors" in fields_of(one)]


def _last_anchor_fields(events: Iterable[Event]) -> list[AnchorJson]:
    return next(reversed(_anchor_sets(events)), [])


def _last_anchors(events: Iterable[Event]) -> list[Anchor]:
    return with_settings(map(Anchor.from_json, _last_anchor_fields(events)))


def _as_marked(anchor: Anchor, blob: object) -> Anchor:
    return Anchor(anchor.path, anchor.symbol, blob=blob) if blob and isinstance(blob, str) else anchor


def _is_reshaped(old: Anchor, new: Anchor) -> bool:
    is_read_alike = new.scheme == old.scheme or new.scheme.startswith(f"{old.scheme} /")
    comparable = old.resolved and is_read_alike and (old.spec, old.shallow) == (new.spec, new.shallow)
    return (
        comparable
        and (old.shape != new.shape or not set(old.watched) <= set(new.watched))
        and old.blob != new.blob
    )


def _holds(checkout: Checkout, anchor: Anchor) -> bool:
    return (
        is_in_place(checkout, anchor) if anchor.resolved else checkout.files.get(anchor.path) == anchor.blob
    )


def _all_hold(checkout: Checkout, anchors: Iterable[Anchor]) -> bool:
    return all(_holds(checkout, anchor) for anchor in anchors)


def _answers(checkout: Checkout, anchors: Sequence[Anchor], change: CodeChange) -> bool:
    """Whether these anchors are about the code that the change left behind, as it is here."""

    def is_about(anchor: Anchor, left: Anchor) -> bool:
        if anchor.spec != left.spec:
            return False
        # A file that nothing is watched in would hold with any content.
        is_telling = left.resolved and (anchor.symbol or anchor.watched or anchor.kind == "folder")
        return _holds(checkout, anchor) if is_telling else checkout.files.get(anchor.path) == anchor.blob

    return all(any(is_about(anchor, left) for anchor in anchors) for left in change.left)


def _holds_everywhere(events: Iterable[Event]) -> bool:
    """Whether someone brought it back in a checkout that had set it aside."""
    return any(event.get("everywhere") for event in events)


def _stands_here(checkout: Checkout, events: Sequence[Event], change: CodeChange) -> bool:
    sets = ([Anchor.from_json(anchor) for anchor in one] for one in _anchor_sets(events))
    return _holds_everywhere(events) or any(_answers(checkout, anchors, change) for anchors in sets)


def _is_independent(checkout: Checkout, events: Sequence[Event]) -> bool:
    """It only won a conflict, and has code of its own that stands here."""
    anchors = _last_anchors(events)
    openings = {event["kind"] for event in events if event["kind"] in OPENING}
    return "asserted" in openings and bool(anchors) and _all_hold(checkout, anchors)


class HeldEvents(NamedTuple):
    """The events under one claim id."""

    own: list[Event]  # in the ledger
    shared: list[Event]  # in this worktree's files

    @property
    def all(self) -> list[Event]:
        if not self.shared:
            return self.own
        return list({event["id"]: event for event in (*self.shared, *self.own)}.values())

    @property
    def is_ours(self) -> bool:
        return any(event["kind"] in OPENING for event in self.own)


def state_of(twins: Sequence[HeldEvents], view: View, ledger: Ledger) -> State:
    state = view.state(event for held in twins for event in held.all)
    own = [event for held in twins for event in held.own]
    shared = [event for held in twins for event in held.shared]
    if any(event["kind"] in OPENING for event in shared):
        settled = {*(event["id"] for event in shared), *view.suspended}
        # Of a purged claim, only the purge is left to tell.
        kinds = {event["kind"] for event in own if event["id"] not in settled}
        unshared = "purged" in kinds if state.get("retired") == "purged" else bool(kinds - set(ARCHIVING))
        state |= {"shared": True, "unshared": unshared}
    elif "text" in state and (points := _branch_points(own, ledger)):
        state["branch_points"] = points
    return state | trust(state, own, shared) if shared else state


def _branch_points(events: Sequence[Event], ledger: Ledger) -> list[BranchPoint]:
    """Where it was stated or confirmed. Empty if one of those places is the trunk, or is not known."""
    found = [_branch_point(event, ledger) for event in events if event["kind"] in (*OPENING, "confirmed")]
    is_local = all(any(point) and point.branch not in TRUNK_NAMES for point in found)
    return sorted(set(found)) if is_local else []


def _branch_point(event: Event, ledger: Ledger) -> BranchPoint:
    if event.get("by") in (IMPORT, "ingest"):  # it was said somewhere else, and only taken in here
        return BranchPoint()
    match event.get("on"), event.get("evidence"):
        case None, [{"snapshot": str(snapshot)}, *_]:
            return _as_branch_point(["", (ledger.record("snapshot", snapshot) or {}).get("revision")])
    return _as_branch_point(event.get("on"))


def _as_branch_point(stored: object) -> BranchPoint:
    """A commit's id reaches git's command line, and the event may come from an imported file."""
    match stored:
        case [str(branch), str(commit)]:
            return BranchPoint(branch, commit if GIT_ID.fullmatch(commit) else "")
    return BranchPoint()
