"""Takes back what one action did to claims, proposals and files. The ledger only grows, so this adds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memorix.core.errors import MemorixError
from memorix.core.files import remedy, write_whole
from memorix.core.operations import operation
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import ancestors, fields_of
from memorix.knowledge.claims.fold import fold
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.seen import Outdated
from memorix.knowledge.claims.writing import record_opening
from memorix.knowledge.workspace.review import proposals
from memorix.store.records import Event

if TYPE_CHECKING:
    from memorix.project import Project

UNDONE = "Undone."  # the reason of every event that an undo adds
_T = TypeVar("_T")


@dataclass
class Step:
    """What one action did. It is true if there is anything to take back."""

    events: dict[str, list[Event]] = field(default_factory=dict)  # by the scope of their ledger
    proposals: list[str] = field(default_factory=list)  # that it ruled on
    files: dict[Path, tuple[bytes | None, bytes | None]] = field(default_factory=dict)  # before and after

    def __bool__(self) -> bool:
        # A claim that only this checkout had set aside can't be put back so.
        is_lasting = any(event.get("everywhere") for own in self.events.values() for event in own)
        return bool(self.events or self.proposals or self.files) and not is_lasting


def recorded(project: Project, by: str, act: Callable[[], _T], files: Iterable[Path] = ()) -> tuple[_T, Step]:
    """Runs `act`, whose author is `by`, and which may write these `files`."""
    ledgers = {scope: project.memory.shelf(scope).ledger for scope in ("project", "user")}
    reached = {scope: ledger.last()[0] for scope, ledger in ledgers.items()}
    before = {file: _content(file) for file in files}
    result, step = act(), Step()
    for scope, ledger in ledgers.items():
        for _, id_, claim in ledger.since(reached[scope] + 1, -1):
            record: Any = ledger.record("event" if claim else "verdict", id_)
            if record and record.get("by") == by and claim:
                step.events.setdefault(scope, []).append(record)
            elif record and record.get("by") == by and record["outcome"] != "superseded":
                step.proposals.append(id_)
    step.files = {file: (was, now) for file, was in before.items() if (now := _content(file)) != was}
    return result, step


@operation
def undo(project: Project, step: Step, *, by: str = "api") -> list[str]:
    """All of it, or nothing if any part has changed since. Returns the claims that were there before it."""
    if changed := next((file for file, (_, after) in step.files.items() if _content(file) != after), None):
        raise Outdated(f"{changed.name} has changed since, so this can't be undone.")
    earlier: list[str] = []
    for scope in dict.fromkeys([*step.events, *["project"] * bool(step.proposals)]):

        def change(recorder: Recorder, scope: str = scope) -> None:
            earlier.extend(_take_back(recorder, step.events.get(scope, ())))
            for id_ in step.proposals if scope == "project" else ():
                proposals.propose_again(recorder, id_)

        project.memory.write(scope, by, change, project.checkout())
    for file, (was, _) in step.files.items():
        try:
            file.unlink(missing_ok=True) if was is None else write_whole(file, was)
        except OSError as error:
            raise MemorixError(f"Cannot write {file}: {error.strerror}. {remedy(error)}") from error
    if step.files and step.proposals and (workspace := project.usable_workspace()):
        workspace.log(project.memory.now(), f"Took back an accepted change ({by}).")
    project.signal("claim_written")
    return earlier


def _take_back(recorder: Recorder, events: Sequence[Event]) -> list[str]:
    own: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        own[recorder.now(event["claim"]).id].append(event)
    states = {id_: _before_and_after(recorder, id_, made) for id_, made in own.items()}
    for id_, (before, after) in states.items():
        if before:
            _put_back(recorder, before, after, own[id_])
    # A new wording gives way to the old one, as if it had been edited back.
    for id_, (before, after) in states.items():
        if before is None and (old := next(filter(own.__contains__, after.replaces), None)):
            was, new = recorder.now(old), recorder.now(id_)
            stated, cited = {"text": was.text}, was.evidence[:1]
            record_opening(
                recorder,
                stated,
                [],
                under=was,
                in_place_of=[new],
                respells=new,
                inherited=cited,
                reason=UNDONE,
            )
        elif before is None:
            recorder.event("forgotten", recorder.now(id_), reason=UNDONE)
    return [id_ for id_, (before, _) in states.items() if before and before.live]


def _before_and_after(recorder: Recorder, id_: str, made: Sequence[Event]) -> tuple[Claim | None, Claim]:
    history = {event["id"]: event for event in recorder.shelf.history(recorder.now(id_))}
    ours = {event["id"] for event in made}
    earlier = [event for event in history.values() if event["id"] not in ours]
    if ours & ancestors(earlier, history):
        raise Outdated("The claim has been changed again since, so this can't be undone.")
    return Claim.from_state(fold(earlier)) if earlier else None, Claim.from_state(fold(history.values()))


def _put_back(recorder: Recorder, before: Claim, after: Claim, made: Sequence[Event]) -> None:
    def add(kind: str, **details: Any) -> None:
        recorder.event(kind, recorder.now(before.id), **{"reason": UNDONE, **details})

    names = {name for event in made for name in fields_of(event)}
    stated = {name: getattr(before, name) for name in names if getattr(before, name) != getattr(after, name)}
    if "anchors" in stated:
        stated["anchors"] = [anchor.to_json() for anchor in before.anchors]
    if any(event.get("approves") for event in made):
        stated["review"] = "needs-review"
    if stated:
        add("amended", set=stated, **({"outdated": {}} if "anchors" in stated else {}))
    # A confirmation counts only as long as its source does.
    for source in {one.source for one in after.evidence} - {one.source for one in before.evidence}:
        add("detached", source=source)
    if before.retired == "superseded" != after.retired:
        add("superseded", successor=before.successor, outdated={})
    elif before.retired != after.retired:
        add(before.retired or "restored")
    for dispute in set(before.disputes) - set(after.disputes):
        add("disputed", reason=dispute.reason, against=dispute.against)
    for other in set(after.distinct) - set(before.distinct) - {one.against for one in before.disputes}:
        add("disputed", reason="the ruling that both hold was undone", against=other)


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None
