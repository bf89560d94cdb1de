"""A claim's state in one worktree: the fold of its events, and what follows from where they came from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memorix.codegraph.anchors import Origin
from memorix.knowledge.claims.events import ARCHIVING, IMPORT, OPENING
from memorix.knowledge.claims.fold import State
from memorix.knowledge.claims.index.wordings import View
from memorix.knowledge.claims.trust import trust
from memorix.repo.branches import TRUNK_NAMES
from memorix.store.ledger import Ledger, Record

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|")


class Held(NamedTuple):
    """The events under one claim id."""

    own: list[Record]  # in the ledger
    shared: list[Record]  # in this worktree's files

    @property
    def all(self) -> list[Record]:
        if not self.shared:
            return self.own
        return list({event["id"]: event for event in (*self.shared, *self.own)}.values())

    @property
    def is_ours(self) -> bool:
        return any(event["kind"] in OPENING for event in self.own)


def state_of(twins: Sequence[Held], view: View, ledger: Ledger) -> State:
    state = view.state(event for held in twins for event in held.all)
    own = [event for held in twins for event in held.own]
    shared = [event for held in twins for event in held.shared]
    if any(event["kind"] in OPENING for event in shared):
        settled = {*(event["id"] for event in shared), *view.suspended}
        # Of a purged claim, only the purge is left to tell.
        kinds = {event["kind"] for event in own if event["id"] not in settled}
        unshared = "purged" in kinds if state.get("retired") == "purged" else bool(kinds - set(ARCHIVING))
        state |= {"shared": True, "unshared": unshared}
    elif "text" in state and (origins := _origins(own, ledger)):
        state["origins"] = origins
    return state | trust(state, own, shared) if shared else state


def _origins(events: Sequence[Record], ledger: Ledger) -> list[Origin]:
    """Where it was stated or confirmed. Empty if one of those places is the trunk, or is not known."""
    found = [_origin(event, ledger) for event in events if event["kind"] in (*OPENING, "confirmed")]
    is_local = all(any(origin) and origin.branch not in TRUNK_NAMES for origin in found)
    return sorted(set(found)) if is_local else []


def _origin(event: Record, ledger: Ledger) -> Origin:
    if event.get("by") in (IMPORT, "ingest"):  # it was said somewhere else, and only taken in here
        return Origin()
    match event.get("on"), event.get("evidence"):
        case [str(branch), str(commit)], _:
            pass
        case None, [{"snapshot": str(snapshot)}, *_]:
            branch, commit = "", str((ledger.record("snapshot", snapshot) or {}).get("revision") or "")
        case _:
            return Origin()
    # A commit's id reaches git's command line, and the event may come from an imported file.
    return Origin(branch, commit if _OBJECT_ID.fullmatch(commit) else "")
