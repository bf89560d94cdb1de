"""A set of events into a claim's state. Pure, and blind to the order of arrival and to the clock."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

from memorix.codegraph.anchors import BranchPoint
from memorix.core.clock import timestamp
from memorix.knowledge.claims.claim import Dispute, Evidence, wording_key
from memorix.knowledge.claims.events import ARCHIVING, FORMAT, IMPORT, OPENING, ancestors, in_order, latest
from memorix.store.records import Event, Fields


class State(Fields, total=False):
    """The fields of a `Claim` that differ from their defaults. The claim index keeps it as JSON."""

    id: str
    twins: list[str]
    retired: str | None
    successor: str | None
    replaces: list[str]
    lineage: list[str]
    distinct: list[str]
    evidence: list[Evidence]
    confirmations: int
    imported: bool
    corrected: bool
    disputes: list[Dispute]
    touched_at: str
    # The claim index adds these, which depend on the worktree.
    shared: bool
    unshared: bool
    foreign: bool
    unapproved: str
    branch_points: list[BranchPoint]
    set_aside: bool


_References = set[tuple[str, str | None]]  # an event's id with a source's

# Where each kind puts a claim. Of concurrent moves the one listed first wins: it hides least.
_MOVES = {
    **dict.fromkeys((*OPENING, "restored", "resolved")),
    **{kind: kind for kind in ("superseded", "forgotten")},
}
_PRECEDENCE = (None, "superseded", "forgotten")
_USES = {*_MOVES, *ARCHIVING, "confirmed"}  # a claim is archived if nothing else is among the latest of these
_KNOWN = {*_USES, "amended", "pinned", "unpinned", "disputed", "detached", "purged"}
# What an event's `set` may hold. Concurrent lists are joined; among values the lowest event id wins.
_LISTS = ("alternatives", "tags", "links", "anchors", "errors", "globs")
_FIELDS = frozenset(Fields.__annotations__)
_TASK_LIFE = timedelta(days=7)  # of a claim of that scope, from when it was last stated


def identity(events: Sequence[Event]) -> str | None:
    """What one claim's events share with those of its twins. None until its opening event is here."""
    if purge := next((event for event in events if event["kind"] == "purged"), None):
        return f"purged:{purge['claim']}"
    openings = [event for event in events if _is_known(event) and event["kind"] in OPENING]
    texts = sorted((event["id"], text) for event in openings if (text := event.get("set", {}).get("text")))
    return wording_key(texts[0][1]) if texts else None


def fold(events: Iterable[Event]) -> State:
    """The state of one claim, from the events of all its twins."""
    by_id = {event["id"]: event for event in sorted(events, key=lambda event: event["id"])}
    known = [event for event in by_id.values() if _is_known(event)]
    kinds = {event["kind"] for event in known}
    first, *twins = sorted({event["claim"] for event in by_id.values()})
    if any(event["kind"] == "purged" for event in by_id.values()):
        return {"id": first, "retired": "purged"}

    moves = latest([event for event in known if event["kind"] in _MOVES], by_id)
    move = min(moves, key=lambda event: _PRECEDENCE.index(_MOVES[event["kind"]]))
    openings = [event for event in known if event["kind"] in OPENING]
    uses = latest([event for event in known if event["kind"] in _USES], by_id) if "archived" in kinds else []
    archived = {event["kind"] for event in uses} == {"archived"}
    detached = _detached(known, by_id)
    settled = _gathered(known, "settles")
    derived: State = {
        "id": first,
        "twins": twins,
        "retired": _MOVES[move["kind"]] or ("archived" if archived else None),
        "successor": move.get("successor"),
        "replaces": _gathered(openings, "replaces"),
        "lineage": _gathered(openings, "lineage"),
        "distinct": _gathered(known, "distinct"),
        "evidence": _evidence(known, by_id, detached),
        "confirmations": max(sum(_vouches(event, detached) for event in known) - 1, 0) + _carried(openings),
        "imported": all(event.get("by") == IMPORT for event in openings),
        "corrected": bool(kinds & {"revised", "disputed", "superseded"}),
        "disputes": [
            Dispute(event["id"], event.get("reason") or "", event.get("against"))
            for event in known
            if event["kind"] == "disputed" and event["id"] not in settled
        ],
        "touched_at": max(event["at"] for event in known),
    }
    state = _fields(known, by_id)
    state.setdefault("observed_at", min(event["at"] for event in openings))
    if state.get("scope") == "task":
        state.setdefault("valid_to", _task_end(known))
    return state | cast(State, {name: value for name, value in derived.items() if value})


def _is_known(event: Event) -> bool:
    """The others are kept, and order the rest, but change nothing."""
    return bool(event["format"] <= FORMAT and event["kind"] in _KNOWN)


def _fields(known: Sequence[Event], by_id: Mapping[str, Event]) -> State:
    writers: dict[str, list[Event]] = {}
    for event in known:
        for name in event.get("set", ()):
            if name in _FIELDS:
                writers.setdefault(name, []).append(event)
    state = {}
    for name, events in writers.items():
        values = [_field(event["set"], name) for event in latest(events, by_id)]
        value = _joined(values) if name in _LISTS else values[0]
        if value is not None:
            state[name] = value
    return cast(State, state)


def _task_end(known: Sequence[Event]) -> str:
    stated = max(event["at"] for event in known if event["kind"] in (*OPENING, "confirmed", "restored"))
    try:
        return timestamp(datetime.fromisoformat(stated) + _TASK_LIFE)
    except (ValueError, OverflowError):  # only a forged file has such a time
        return str(stated)


def _joined(lists: Sequence[Sequence[Any] | None]) -> list[Any]:
    joined: dict[Any, Any] = {}
    for item in (item for items in lists for item in items or ()):
        joined.setdefault((item["path"], item.get("symbol")) if isinstance(item, dict) else item, item)
    return list(joined.values())


def _gathered(events: Iterable[Event], name: str) -> list[str]:
    return sorted({item for event in events if name in event for item in _field(event, name)})


def _field(record: Mapping[str, Any], name: str) -> Any:
    return record[name]


def _carried(openings: Iterable[Event]) -> int:
    """The confirmations that a respelling took over."""
    counts = (event.get("confirmations") for event in openings)
    return max((count for count in counts if type(count) is int and count > 0), default=0)


def _detached(known: Sequence[Event], by_id: Mapping[str, Event]) -> _References:
    """Detaching a source drops the references to it that had been made by then."""
    return {
        (id_, event.get("source"))
        for event in known
        if event["kind"] == "detached"
        for id_ in ancestors([event], by_id)
    }


def _vouches(event: Event, detached: _References) -> bool:
    """Whether it is someone's own word for the claim, from a source that still counts."""
    stated = event["kind"] == "confirmed" or (event["kind"] in OPENING and not event["follows"])
    sources = [item["source"] for item in event.get("evidence", ())]
    return stated and not (sources and all((event["id"], source) in detached for source in sources))


def _evidence(known: Sequence[Event], by_id: Mapping[str, Event], detached: _References) -> list[Evidence]:
    """Oldest first."""
    ordered = known if len(by_id) == 1 else filter(_is_known, in_order(by_id.values()))
    cited = [(event["id"], item) for event in ordered for item in event.get("evidence", ())]
    # Two clones may each detach what the other kept, and a claim is never without evidence.
    kept = [(id_, item) for id_, item in cited if (id_, item["source"]) not in detached] or cited
    unique = {(item["source"], item["relation"]): item for _, item in kept}
    return [
        Evidence(
            one["source"], one["kind"], one["relation"], one["locator"], one.get("hash"), one.get("snapshot")
        )
        for one in unique.values()
    ]
