"""Makes events, and orders them by what follows what."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, cast

from memorix.core.ids import new_id
from memorix.store.ledger import Record
from memorix.store.records import Event, EventDetails, Fields, Reference

FORMAT = 1
OPENING = ("asserted", "revised")  # the kinds that bring a claim's text
IMPORT = "import"  # the author of what comes from a file of notes or from another tool
MARK = "import-mark"  # the type of a record that keeps a later import from undoing what was done here
ARCHIVING = ("archived", "unarchived")  # about one person's use, so never shared
_KEPT_BY_PURGE = ("type", "id", "format", "claim", "kind", "follows", "at")


def new_event(
    kind: str,
    claim: str,
    earlier: Sequence[Event],
    at: str,
    by: str,
    evidence: Sequence[Reference] = (),
    set: Mapping[str, object] | None = None,
    **details: Unpack[EventDetails],
) -> Event:
    """An event that follows all of `earlier`. Empty details are left out."""
    # A teammate won't have the archiving, so the order of the other events must not rest on it.
    follows = _heads(earlier) | _heads([event for event in earlier if event["kind"] not in ARCHIVING])
    event: Event = {
        "type": "event",
        "id": new_id(),
        "format": FORMAT,
        "claim": claim,
        "kind": kind,
        "follows": sorted(follows),
        "at": at,
        "by": by,
    }
    given = {"evidence": list(evidence), **details, "set": set}
    return cast("Event", {**event, **{name: value for name, value in given.items() if value}})


def fields_of(event: Mapping[str, Any]) -> Fields:
    """Those that it sets. A newer format's `set` may have any shape."""
    return cast("Fields", stated) if isinstance(stated := event.get("set"), dict) else {}


def blanked(record: Mapping[str, Any]) -> Record:
    """What a purge leaves of an event or a source."""
    return {name: value for name, value in record.items() if name in _KEPT_BY_PURGE}


def is_blank(event: Event) -> bool:
    return event.keys() <= set(_KEPT_BY_PURGE)


def ancestors(events: Iterable[Event], by_id: Mapping[str, Event]) -> set[str]:
    """The ids of all that these events follow, directly or not."""
    found: set[str] = set()
    waiting = [earlier for event in events for earlier in event["follows"]]
    while waiting:
        if (id_ := waiting.pop()) not in found:
            found.add(id_)
            waiting += by_id[id_]["follows"] if id_ in by_id else ()
    return found


def latest(events: Sequence[Event], by_id: Mapping[str, Event]) -> list[Event]:
    """Those that none of the others follows: one, or several that were concurrent."""
    if len(events) < 2:
        return list(events)
    followed = ancestors(events, by_id)
    # Only a forged file has a cycle; then all are as good as each other.
    return [event for event in events if event["id"] not in followed] or list(events)


def in_order(events: Iterable[Event]) -> list[Event]:
    """Each after those that it follows, for reading. Only concurrent ones go by the clock."""
    by_id = {event["id"]: event for event in events}
    waits = {id_: by_id.keys() & event["follows"] for id_, event in by_id.items()}
    followers: dict[str, list[str]] = {}
    for id_, earlier in waits.items():
        for one in earlier:
            followers.setdefault(one, []).append(id_)
    ready = sorted((by_id[id_]["at"], id_) for id_, earlier in waits.items() if not earlier)
    ordered = []
    while ready:
        _, id_ = heapq.heappop(ready)
        ordered.append(by_id.pop(id_))
        for follower in followers.get(id_, ()):
            waits[follower].discard(id_)
            if not waits[follower]:
                heapq.heappush(ready, (by_id[follower]["at"], follower))
    return ordered + [by_id[id_] for id_ in sorted(by_id)]


def _heads(events: Sequence[Event]) -> set[str]:
    return {event["id"] for event in events} - {id_ for event in events for id_ in event["follows"]}
