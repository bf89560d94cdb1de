"""The write path: a note is anchored, compared with what is known, and becomes the right events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

from memorix.codegraph.anchors import Anchor, BranchPoint, Unresolved, bind, judge, unbound_in
from memorix.codegraph.verdicts import grounded
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.knowledge.claims.answers import Answer, Effect, Particulars, answer, mention
from memorix.knowledge.claims.claim import Claim, Evidence, is_shouted, wording_key
from memorix.knowledge.claims.conflicts import compared, neighbours, same_period
from memorix.knowledge.claims.events import IMPORT
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.revising import (
    Objection,
    Revision,
    objections,
    renewed,
    replaced,
    require_held,
    without,
)
from memorix.knowledge.claims.sources import Cited, cite, observation
from memorix.store.records import EventDetails, Fields, Source

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.memory import Memory
    from memorix.knowledge.claims.notes import Note
    from memorix.project import Project

Outcome = Literal["stored", "confirmed", "revised", "conflict"]

_ANYWHERE = BranchPoint()
_LISTS = ("alternatives", "tags", "links")


@dataclass(frozen=True)
class Entry:
    """A note with the slow work done, which needs no lock."""

    text: str
    fields: dict[str, Any]  # those that the caller gave
    anchors: list[Anchor]
    unresolved: list[Unresolved]
    cited: list[Cited]  # the note itself first
    supersedes: list[str]
    reason: str | None
    unanchored: Sequence[str] = ()  # the anchors that a revision takes away

    @property
    def given(self) -> list[Anchor]:
        """The anchors that the caller named, as against those found in the text."""
        return [anchor for anchor in self.anchors if not anchor.found]

    @property
    def scope(self) -> str:
        return str(self.fields.get("scope", "project"))


class Match(NamedTuple):
    known: Claim | None
    near: list[Claim] | None = None  # the neighbours, if they were looked up; `Recorder.now` can reuse them


class Written(NamedTuple):
    claim: Claim
    outcome: Outcome
    effect: Effect
    superseded: Sequence[Claim] = ()
    was: str | None = None  # how the claim had been retired, if this brought it back
    objection: Objection | None = None  # the code doesn't bear the words out


@operation  # type: ignore[arg-type]  # mypy fears that `details` could name `project`
def remember(
    project: Project, text: str, anchors: Sequence[str] = (), *, by: str = "api", **details: Any
) -> Answer:
    """Stores a claim, or confirms or revises the one that it meets. `by` names who says so."""
    from memorix.knowledge.claims.notes import Note, validated

    if unknown := details.keys() - Note.model_fields.keys():
        known = ", ".join(name for name in Note.model_fields if name not in ("text", "anchors"))
        raise MemorixError(f"A claim has no {min(unknown)!r}. It may have: {known}.")
    note = validated(Note, {"text": text, "anchors": anchors, **details}, project.clock())
    memory, checkout = project.memory, cache(project.checkout)
    entry = prepare(memory, note, observation(note.text, by), checkout)
    if entry.unresolved:
        raise MemorixError(" ".join(map(str, entry.unresolved[:3])) + " Nothing was stored.")
    here = None if entry.scope == "user" else checkout()
    written = memory.write(
        entry.scope, by, lambda recorder: write(recorder, entry, memory.usage.just_served), here
    )
    project.signal("claim_written")
    if written.outcome == "confirmed":
        memory.usage.note_use(by, written.claim.id)
    particulars = _particulars(written, memory.now())
    if written.effect == "stored" and (close := memory.undecided(written.claim)):
        particulars["close"] = [mention(memory, other) for other in close]
    if here and not written.claim.anchors and (unbound := unbound_in(here, note.text)):
        particulars["unbound"] = {one.name: one.candidates[:3] for one in unbound}
    return answer(project, written.claim, written.outcome, written.effect, written.superseded, **particulars)


def _particulars(written: Written, now: str) -> Particulars:
    claim, found = written.claim, Particulars()
    if written.was:
        found["state"] = written.was
    if written.objection:
        found["objection"] = {"reason": str(written.objection), "is_gone": not written.objection.change}
    if waiting := next((anchor.path for anchor in claim.anchors if anchor.waiting), None):
        found["unreadable_file"] = waiting
    if not claim.anchors and any(old.anchors for old in written.superseded):
        found["lost_anchors"] = True
    if written.superseded and claim.review != "approved":
        found["awaits_review"] = True
    elif written.superseded and claim.valid_to and claim.valid_to <= now:
        found["ended_on"] = claim.valid_to[:10]
    return found


def prepare(
    memory: Memory, note: Note, source: Source, checkout: Callable[[], Checkout], in_bulk: bool = False
) -> Entry:
    """`in_bulk` leaves a claim's grounds to be found when it is judged, where a commit can give them."""
    fields = note.stated()
    if note.links:
        fields["links"] = [memory.find(link).id for link in note.links]
    superseded = [memory.find(reference) for reference in note.supersedes]
    if superseded and superseded[0].scope == "user":
        fields.setdefault("scope", "user")
    here = None if fields.get("scope") == "user" else checkout()
    anchors, unresolved = bind(here, note.text, note.anchors) if here else ([], [])
    if here and not (in_bulk and _is_committed(here, anchors)):
        anchors = grounded(here, note.text, anchors)
    require_held(here, [one for claim in superseded for one in claim.anchors], note.remove_anchors)
    return Entry(
        note.text,
        fields,
        anchors=[*anchors, *(item.anchor for item in unresolved)],
        unresolved=unresolved,
        cited=[Cited(source), *(cite(citation, here, memory.home) for citation in note.evidence)],
        supersedes=[claim.id for claim in superseded],
        reason=note.reason,
        unanchored=note.remove_anchors,
    )


def _is_committed(checkout: Checkout, anchors: Sequence[Anchor]) -> bool:
    """Whether HEAD has all that a claim could rest on. The file of notes itself is often lying around."""
    from memorix.codegraph.providers.languages import language_role

    is_edited = any(language_role(path) in ("code", "config") for path in checkout.changed)
    return bool(checkout.snapshot.revision) and not is_edited and not any(one.dirty for one in anchors)


def write(recorder: Recorder, entry: Entry, just_served: Callable[[Claim], bool]) -> Written:
    """Revises the claims that the entry names, repeats the one that says the same, or opens a new one."""
    draft = Claim.from_state({"id": "", "text": entry.text, "observed_at": recorder.at, **entry.fields})
    draft = replace(draft, anchors=tuple(entry.anchors), imported=recorder.by == IMPORT)
    targets = [recorder.now(id_) for id_ in entry.supersedes]
    if draft.topic_key and draft.review == "approved":
        targets += recorder.catalogue.keyed(f"topic:{draft.topic_key}")

    # One who names what to replace wants these very words.
    known, near = find_known(recorder, draft, targets, exact=bool(entry.supersedes))
    if others := {claim.id: claim for claim in targets if not known or claim.id != known.id}:
        return _revise(recorder, entry, known, list(others.values()))
    if known and entry.supersedes and known.live:
        return _amend(recorder, entry, known)
    if known:
        return _repeat(recorder, entry, known, just_served(known))
    stated = {"text": entry.text, **entry.fields, **anchor_field(entry.anchors)}
    claim = recorder.now(record_opening(recorder, stated, entry.cited, reason=entry.reason), near)
    _note_outdated_rivals(recorder, claim)
    return Written(claim, "conflict" if claim.disputed else "stored", "stored")


def find_known(recorder: Recorder, draft: Claim, also: Sequence[Claim] = (), exact: bool = False) -> Match:
    """The claim that has the draft's words, retired or not; else a live one that says the same.

    It looks among the draft's neighbours and `also`, unless only the `exact` words will do.
    """
    if known := recorder.catalogue.by_identity(wording_key(draft.text)):
        return Match(known)
    if exact:
        return Match(None)
    near = neighbours(recorder.catalogue, draft)
    return Match(next((other for other in (*also, *near) if _repeats(draft, other)), None), near)


def record_opening(
    recorder: Recorder,
    stated: Mapping[str, object],
    cited: Iterable[Cited],
    *,
    under: Claim | None = None,
    in_place_of: Sequence[Claim] = (),
    respells: Claim | None = None,
    inherited: Iterable[Evidence] = (),
    **details: Unpack[EventDetails],
) -> str:
    """Records a claim's opening event, supersedes those that it comes `in_place_of`, and returns its id.

    It gets a new id unless it goes `under` a claim's. One that it `respells` gives way in every checkout.
    """
    details["replaces"] = [old.id for old in in_place_of]
    details["lineage"] = sorted({root for old in in_place_of for root in old.lineage or [old.id]})
    kind = "revised" if in_place_of else "asserted"
    id_ = recorder.event(kind, under, cited, inherited=inherited, set=stated, **details)
    for old in in_place_of:
        outdated = {} if old is respells else recorder.outdated(old)
        recorder.event("superseded", old, successor=id_, reason=details.get("reason"), outdated=outdated)
    return id_


def same_code(one: Iterable[Anchor], other: Iterable[Anchor]) -> bool:
    def essence(anchors: Iterable[Anchor]) -> set[tuple[object, ...]]:
        return {(anchor.spec, anchor.symbol and anchor.shape, anchor.watched) for anchor in anchors}

    return essence(one) == essence(other)


def is_new(cited: Iterable[Cited], claim: Claim) -> bool:
    held = {(item.source, item.relation) for item in claim.evidence}
    return any((item.source["id"], item.relation) not in held for item in cited)


def lapsed(claim: Claim, now: str, *names: str) -> dict[str, None]:
    """The changes that lift those of these dates that have passed: the claim has outlived them."""
    return {name: None for name in names if (date := getattr(claim, name)) and date <= now}


def _repeats(draft: Claim, other: Claim) -> bool:
    other_topic = draft.topic_key and other.topic_key and draft.topic_key != other.topic_key
    if other_topic or not same_period(draft, other):
        return False
    return compared(draft, other).relation == "same" or is_shouted(draft.text, other.text)


def _note_outdated_rivals(recorder: Recorder, claim: Claim) -> None:
    """A branch's word on code that it has changed is no conflict where that code is as it was."""
    if not (claim.disputed and recorder.is_on_side_branch):
        return
    catalogue = recorder.catalogue
    for rival in catalogue.claims(catalogue.rivals(claim.number)):
        if outdated := recorder.outdated(rival):
            recorder.event("amended", claim, rival=rival.id, outdated=outdated)


def _repeat(recorder: Recorder, entry: Entry, known: Claim, served: bool) -> Written:
    """Records that a known claim was said again. An echo confirms nothing, nor do contradicted words."""
    changes = _changes(entry, known)
    if known.review == "approved":
        changes.pop("review", None)
    elif "review" not in entry.fields:
        changes["review"] = "approved"
    elif known.review == "rejected":  # the same draft again doesn't reopen a review
        return Written(known, "confirmed", "rejected-before")
    held = _without_gone(recorder, known.anchors) if entry.given else known.anchors
    objection = next(iter(objections(recorder.checkout, held, entry.text)), None)
    if known.retired and not objection:
        recorder.restore(known, entry.reason or "It was stated again.")
    echo = served and not is_new(entry.cited[1:], known)
    if objection or echo:
        _record_echo(recorder, entry, known, changes)
    else:
        _record_confirmation(recorder, entry, known, changes, held)
    claim = recorder.now(known.id)
    if objection:
        return Written(claim, "conflict", "not-borne-out", objection=objection)
    # A repeat of one side is still a confirmation; a returning claim that meets another is not.
    outcome: Outcome = "confirmed"
    if known.retired not in (None, "archived"):
        outcome = "conflict" if claim.disputed else "stored"
    if echo:
        return Written(claim, outcome, "echoed")
    if known.retired and claim.retired is None:
        return Written(claim, outcome, "brought-back", was=known.retired)
    return Written(claim, outcome, "repeated" if outcome == "confirmed" else "stored")


def _record_echo(recorder: Recorder, entry: Entry, known: Claim, changes: dict[str, Any]) -> None:
    """Its anchors stay as they are, or repeating a caution would pass for checking it."""
    specs = {anchor.spec for anchor in known.anchors}
    if added := [anchor for anchor in entry.given if anchor.spec not in specs]:
        changes = changes | anchor_field([*known.anchors, *added])
    imported = recorder.by == IMPORT  # its source is how the next import knows the line
    if changes or imported:
        recorder.event("amended", known, entry.cited if imported else (), set=changes)


def _record_confirmation(
    recorder: Recorder, entry: Entry, known: Claim, changes: dict[str, Any], held: Sequence[Anchor]
) -> None:
    ended = (name for name in ("valid_to", "stale_after") if name not in entry.fields)
    changes = changes | lapsed(known, recorder.at, *ended)
    anchors = renewed(recorder.checkout, held, entry.anchors, entry.text)
    if anchors != list(known.anchors):
        changes["anchors"] = [anchor.to_json() for anchor in anchors]
    recorder.event("confirmed", known, entry.cited, reason=entry.reason, set=changes)


def _amend(recorder: Recorder, entry: Entry, claim: Claim) -> Written:
    """A revision that keeps the words changes what it was told to, and vouches for nothing."""
    changes = _changes(entry, claim) | ({"text": entry.text} if entry.text != claim.text else {})
    anchors = replaced(recorder.checkout, claim.anchors, entry.anchors if entry.given else ())
    anchors = without(recorder.checkout, anchors, entry.unanchored)
    if anchors != list(claim.anchors):
        changes["anchors"] = [anchor.to_json() for anchor in anchors]
    cited = entry.cited[1:] if is_new(entry.cited[1:], claim) else []
    if changes or cited:
        recorder.event("amended", claim, cited, reason=entry.reason, set=changes)
    return Written(recorder.now(claim.id), "revised", "amended" if changes or cited else "nothing-to-amend")


def _revise(recorder: Recorder, entry: Entry, known: Claim | None, targets: Sequence[Claim]) -> Written:
    """The new wording is a claim of its own, so that two made at once can be shown side by side."""
    revision = Revision(targets[0], entry.text, named=bool(entry.supersedes))
    old = revision.old
    if known:
        stated = {"text": entry.text, **_joined(known, old), **_changes(entry, known)}
        held = _without_gone(recorder, known.anchors) if known.retired else known.anchors
        bound = entry.anchors if known.retired else entry.given
        anchors = (
            renewed(recorder.checkout, held, bound, entry.text) if bound or known.retired else list(held)
        )
    else:
        stated = {"text": entry.text, **revision.fields(), **entry.fields}
        anchors = _revised_anchors(recorder, entry, revision)
    anchors = without(recorder.checkout, anchors, entry.unanchored)
    if not known or anchors != list(known.anchors):
        stated["anchors"] = [anchor.to_json() for anchor in anchors]
    details: EventDetails = {
        "reason": entry.reason,
        "distinct": [] if revision.says_otherwise else list(old.distinct),
        "everywhere": bool(known and known.set_aside),
    }
    respelled = old if revision.is_respelling and not known else None
    if respelled:
        details |= {
            "confirmations": old.confirmations,
            "on": old.branch_points[0] if old.branch_points else _ANYWHERE,
        }
    id_ = record_opening(
        recorder,
        stated,
        entry.cited,
        under=known,
        in_place_of=targets,
        respells=respelled,
        inherited=revision.evidence(),
        **details,
    )
    for dispute in revision.disputes():
        recorder.event("disputed", recorder.now(id_), reason=dispute.reason, against=dispute.against)
    claim = recorder.now(id_)
    objection = next(iter(objections(recorder.checkout, claim.anchors, claim.text)), None)
    return Written(
        claim, "conflict" if claim.disputed else "revised", "replaced", targets, objection=objection
    )


def _revised_anchors(recorder: Recorder, entry: Entry, revision: Revision) -> list[Anchor]:
    checkout, old = recorder.checkout, revision.old.anchors
    if revision.is_respelling:
        return replaced(checkout, old, entry.anchors)
    bound = {anchor.spec for anchor in entry.anchors}
    present = _without_gone(recorder, old)

    def is_kept(anchor: Anchor) -> bool:
        """What the old text named gives way to what the new one names, and any anchor to those given."""
        if anchor.spec in bound or entry.given:
            return anchor.spec in bound
        if anchor not in present:
            return revision.is_about(anchor) or not (revision.says_otherwise or anchor.found or bound)
        return not (anchor.found and bound)

    return renewed(checkout, list(filter(is_kept, old)), entry.anchors, entry.text)


def _joined(known: Claim, old: Claim) -> dict[str, Any]:
    """What a claim gains when another is reworded into it. It keeps all that is its own."""
    gained = {name: tuple(dict.fromkeys([*getattr(known, name), *getattr(old, name)])) for name in _LISTS}
    wanted = {**gained, "topic_key": known.topic_key or old.topic_key, "pinned": known.pinned or old.pinned}
    wanted |= {"when": known.when or old.when, "errors": known.errors or old.errors}
    if old.review == "approved" and not known.unapproved:
        wanted["review"] = "approved"
    return {name: value for name, value in wanted.items() if value != getattr(known, name)}


def _changes(entry: Entry, known: Claim) -> dict[str, Any]:
    wanted = {name: value for name, value in entry.fields.items() if name != "observed_at"}
    for name in _LISTS:
        if name in wanted:
            wanted[name] = tuple(dict.fromkeys([*getattr(known, name), *wanted[name]]))
    return {name: value for name, value in wanted.items() if value != getattr(known, name)}


def _without_gone(recorder: Recorder, anchors: Sequence[Anchor]) -> Sequence[Anchor]:
    if not recorder.checkout:
        return anchors
    return [one.anchor for one in judge(recorder.checkout, anchors) if one.state != "gone"]


def anchor_field(anchors: Sequence[Anchor]) -> Fields:
    return {"anchors": [anchor.to_json() for anchor in anchors]} if anchors else {}
