"""What can be done to a known claim: confirm, revise, dispute, resolve, pin, retire and restore it.

An id may be a prefix or a number. With `seen`, from `show`, nothing is done if the claim or its code has
changed since. The functions that take a `Recorder` run inside `Memory.write`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from memorix.codegraph.anchors import Anchor, bind, rebind
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.verdicts import grounded
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge import origins
from memorix.knowledge.claims.answers import Answer, answer
from memorix.knowledge.claims.claim import Claim, Evidence, wording_key
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.report import Judge
from memorix.knowledge.claims.revising import objections
from memorix.knowledge.claims.seen import Outdated, require_seen, what_became_of
from memorix.knowledge.claims.sources import Cited, cite, observation
from memorix.knowledge.claims.writing import is_new, lapsed, remember, same_code
from memorix.knowledge.passages.forgetting import withdraw_origin

if TYPE_CHECKING:
    from memorix.knowledge.claims.notes import Grounds
    from memorix.project import Project


_T = TypeVar("_T")
_Evidence = Sequence[str | Mapping[str, str]]


class Reattribution(TypedDict):
    removed: str  # the source or the origin
    kept: list[str]  # claims that have other sources
    forgotten: list[str]


@operation
def confirm(
    project: Project,
    id: str,
    anchors: Sequence[str] = (),
    *,
    evidence: _Evidence = (),
    reason: str | None = None,
    seen: str | None = None,
    by: str = "api",
) -> Answer:
    """Says that a claim still holds, and ties it to the code as it is now, or to new `anchors`."""
    grounds = _grounds(anchors=anchors, evidence=evidence, reason=reason)
    memory, claim = project.memory, project.memory.find(id)
    if claim.scope == "user" and grounds.anchors:
        raise MemorixError("A claim of the user's scope spans projects, so it takes no anchors.")
    checkout = _code_of(project, claim)
    require_seen(memory, claim, checkout, seen)
    tied = _anchors_now(checkout, claim, grounds.anchors, grounds.reason) if checkout else []
    said = Cited(observation(grounds.reason or "Confirmed by its id.", by))
    cited = [cite(citation, checkout, memory.home) for citation in grounds.evidence]

    def change(recorder: Recorder, claim: Claim) -> bool:
        """False if it only echoed a Workset: nothing had changed, and there is no new evidence."""
        if claim.retired == "archived" or claim.set_aside:
            recorder.restore(claim, grounds.reason)
        else:
            _require_standing(claim)
        changes: dict[str, object] = {} if claim.review == "approved" else {"review": "approved"}
        is_echo = memory.usage.just_served(claim) and not changes and not is_new(cited, claim)
        if is_echo and same_code(tied, claim.anchors) and not _is_stale(checkout, claim):
            return False
        changes |= lapsed(claim, recorder.at, "valid_to", "stale_after")
        if tuple(tied) != claim.anchors:
            changes["anchors"] = [anchor.to_json() for anchor in tied]
        recorder.event("confirmed", claim, [said, *cited], reason=grounds.reason, set=changes)
        return True

    claim, counted = change_claim(project, claim, by, change, checkout, seen)
    memory.usage.note_use(by, claim.id)
    if not counted:
        return answer(project, claim, "unchanged", "just-served")
    return answer(project, claim, "confirmed", "confirmed")


@operation  # type: ignore[arg-type]  # mypy fears that `details` could name `project`
def revise(
    project: Project,
    id: str,
    text: str | None = None,
    anchors: Sequence[str] = (),
    *,
    remove_when: bool = False,
    seen: str | None = None,
    by: str = "api",
    **details: Any,
) -> Answer:
    """Puts a new wording in a claim's place. The old one is superseded, not erased.

    It keeps all that still fits the new words. Given `anchors` replace the claim's. Without `text`, only
    the anchors and `details` change.
    """
    claim = project.memory.find(id)
    require_seen(project.memory, claim, _code_of(project, claim), seen)
    done = remember(
        project, claim.text if text is None else text, anchors, by=by, **details | {"supersedes": [id]}
    )
    if not (remove_when and (claim := project.memory.find(done["id"])).when):
        return done
    change_claim(project, claim, by, lambda recorder, now: recorder.event("amended", now, set={"when": None}))
    return {**done, "effect": "amended"} if done["effect"] == "nothing-to-amend" else done


@operation
def dispute(
    project: Project,
    id: str,
    reason: str,
    *,
    against: str | None = None,
    evidence: _Evidence = (),
    by: str = "api",
) -> Answer:
    """Marks a claim as doubted, by itself or `against` another, until someone resolves it."""
    why, claim = _required(reason), project.memory.find(id)
    rival = project.memory.find(against).id if against else None
    checkout = _code_of(project, claim)
    sources = (cite(one, checkout, project.home).source for one in _grounds(evidence=evidence).evidence)
    cited = [Cited(source, "contradicts") for source in (observation(why, by), *sources)]

    def change(recorder: Recorder, claim: Claim) -> None:
        other = recorder.now(rival) if rival else None
        _require_standing(claim)
        if other:
            _require_standing(other)
            if other.id == claim.id:
                raise MemorixError("A claim can't be disputed against itself. Name the other side, or none.")
            recorder.event("disputed", other, reason=why, against=claim.id)
        recorder.event("disputed", claim, cited, reason=why, against=other.id if other else None)

    claim, _ = change_claim(project, claim, by, change, checkout)
    return answer(project, claim, "disputed", "disputed")


@operation
def resolve(
    project: Project,
    id: str,
    reason: str,
    *,
    against: Sequence[str] = (),
    both: bool = False,
    by: str = "api",
) -> Answer:
    """Rules that this claim is right. Its rivals, or those `against`, are superseded unless `both` hold."""
    why, memory, claim = _required(reason), project.memory, project.memory.find(id)
    only = [memory.find(reference) for reference in ([against] if isinstance(against, str) else against)]

    def change(recorder: Recorder, claim: Claim) -> list[Claim]:
        return record_ruling(recorder, claim, [recorder.now(other.id) for other in only], both, why)

    claim, rivals = change_claim(project, claim, by, change)
    return answer(project, claim, "resolved", "both-hold" if both else "won", rivals)


@operation
def pin(
    project: Project, id: str, pinned: bool = True, *, seen: str | None = None, by: str = "api"
) -> Answer:
    """A pinned claim keeps its importance and is never archived."""
    kind = "pinned" if pinned else "unpinned"

    def change(recorder: Recorder, claim: Claim) -> bool:
        _require_last_wording(project, claim)
        if claim.pinned != pinned:
            recorder.event(kind, claim, set={"pinned": pinned})
        return claim.pinned != pinned

    claim, changed = change_claim(project, project.memory.find(id), by, change, seen=seen)
    return answer(project, claim, kind, "marked") if changed else _already(project, claim, kind)


@operation
def forget(
    project: Project,
    id: str,
    *,
    purge: bool = False,
    reason: str | None = None,
    seen: str | None = None,
    by: str = "api",
) -> Answer:
    """Retires a claim, which `restore` undoes; with `purge`, erases it and its earlier wordings for good."""
    if purge:
        from memorix.knowledge.purge.erasing import purge_claim

        claim = project.memory.find(id)
        require_seen(project.memory, claim, _code_of(project, claim) if seen else None, seen)
        return purge_claim(project, claim, by)
    why = checked_reason(reason)

    def change(recorder: Recorder, claim: Claim) -> dict[str, str] | None:
        if claim.retired == "forgotten":
            return None
        _require_last_wording(project, claim)
        # Retired for what a side branch did to its code, it still holds on the others.
        differing = recorder.outdated(claim) if recorder.is_on_side_branch else {}
        outdated = {spec: "" for spec, blob in differing.items() if not blob}
        recorder.event("forgotten", claim, reason=why, outdated=outdated)
        return outdated

    claim, outdated = change_claim(project, project.memory.find(id), by, change, seen=seen)
    if outdated is None:
        return _already(project, claim, "forgotten")
    return answer(project, claim, "forgotten", "marked", kept_elsewhere=bool(outdated))


@operation
def restore(
    project: Project, id: str, *, reason: str | None = None, seen: str | None = None, by: str = "api"
) -> Answer:
    """Brings back a claim that was forgotten, archived or superseded."""
    why = checked_reason(reason)

    def change(recorder: Recorder, claim: Claim) -> bool:
        if claim.retired:
            recorder.restore(claim, why)
        return bool(claim.retired)

    claim, changed = change_claim(project, project.memory.find(id), by, change, seen=seen)
    return answer(project, claim, "restored", "marked") if changed else _already(project, claim, "in use")


@operation
def remove_source(
    project: Project, source: str, *, reason: str | None = None, by: str = "api", origin_only: bool = False
) -> Reattribution:
    """Withdraws a source, by its id or locator, or all that came from an origin, and stops reading that.

    Claims with no other source are forgotten, reversibly, and what they had superseded stands again.
    With `origin_only`, `source` names nothing but an origin.
    """
    memory, name, why = project.memory, source.strip(), checked_reason(reason)
    is_cited = not origin_only and any(_citing(shelf.catalogue, name) for shelf in memory.shelves())
    origin = origins.named(memory, name, by_prefix=not is_cited)
    if not (is_cited or origin):
        raise MemorixError(
            f"No claim comes from {one_line(name, 80)!r}. `memorix knowledge origins` lists the origins,"
            " and opening a claim lists its sources."
        )

    def change(recorder: Recorder) -> dict[str, bool]:
        found = _citing(recorder.catalogue, name) if is_cited else []
        if origin:
            found += origins.sources_from(recorder.catalogue, origin)
            origins.stop_reading(recorder, origin)
        return _withdraw(recorder, found, why)

    stands: dict[str, bool] = {}
    for shelf in memory.shelves():
        stands |= memory.write(shelf.scope, by, change)
    if origin:
        withdraw_origin(project, origin)
    project.signal("claim_written")
    kept, forgotten = ([id_ for id_ in stands if stands[id_] == wanted] for wanted in (True, False))
    return {"removed": origin or name, "kept": kept, "forgotten": forgotten}


def _withdraw(recorder: Recorder, found: list[tuple[Claim, set[str]]], why: str | None) -> dict[str, bool]:
    """Takes these sources from their claims, and says of each claim whether it still stands."""
    claims, sources = {claim.id: claim for claim, _ in found}, defaultdict[str, set[str]](set)
    for claim, ids in found:
        sources[claim.id] |= ids
    stands = {id_: detach(recorder, claim, sources[id_], why) for id_, claim in claims.items()}
    undone = [
        old for id_, claim in claims.items() if claim.live and not stands[id_] for old in claim.replaces
    ]
    for id_ in undone:  # grows where a source revised its own revision
        old = recorder.catalogue.by_id(id_)
        if old and old.retired == "superseded" and stands.get(old.id, True):
            recorder.restore(old, "What superseded it was removed.")
        elif old:
            undone += [earlier for earlier in old.replaces if earlier not in undone]
    return stands


def record_ruling(
    recorder: Recorder, claim: Claim, only: Sequence[Claim], both: bool, reason: str
) -> list[Claim]:
    """Rules for `claim` against its rivals, or `only` some. They are superseded, unless `both` hold."""
    _require_standing(claim)
    catalogue = recorder.catalogue
    rivals = catalogue.claims(catalogue.rivals(claim.number))
    for other in only:
        if other.id not in {rival.id for rival in rivals}:
            raise MemorixError(
                f"{other.id} is not in conflict with {claim.id}. Dispute it first, or revise it."
            )
    if not claim.disputed:
        raise MemorixError(f"{claim.id} is in no conflict, so there is nothing to resolve.")
    rivals = list(only) or rivals
    named = {id_ for rival in rivals for id_ in rival.ids}
    settled = [item.event for item in claim.disputes if item.against in named or not (item.against or only)]
    distinct = [rival.id for rival in rivals] if both else []
    recorder.event("resolved", claim, reason=reason, settles=settled, distinct=distinct)
    for rival in rivals:
        theirs = [item.event for item in rival.disputes if item.against in claim.ids]
        if both:
            recorder.event("resolved", rival, reason=reason, settles=theirs, distinct=[claim.id])
        else:
            recorder.event("superseded", rival, reason=reason, settles=theirs, successor=claim.id)
    return rivals


def _citing(catalogue: Catalogue, name: str) -> list[tuple[Claim, set[str]]]:
    """The claims that cite a source, named by its locator or the start of its id, and the ids that match."""
    by_id = catalogue.keys_from(f"source:{name.lower()}", 5) if len(name) >= 4 else []
    if len(by_id) > 1:
        choices = ", ".join(key.removeprefix("source:") for key in by_id)
        raise MemorixError(f"Several sources' ids start with {name!r}, such as {choices}. Give more of it.")
    key = by_id[0] if by_id else f"cites:{name.partition('#')[0]}"

    def matches(item: Evidence) -> bool:
        return f"source:{item.source}" == key or name in (item.locator, item.locator.partition("#")[0])

    claims = catalogue.ever_keyed(key)
    found = [(claim, {item.source for item in claim.evidence if matches(item)}) for claim in claims]
    return [(claim, sources) for claim, sources in found if sources]


def detach(recorder: Recorder, claim: Claim, sources: set[str], reason: str | None) -> bool:
    """Takes sources from a claim. If nothing else stands behind it, it is forgotten instead: False."""
    # A test run that a hook added says where the words came from, and is nobody's word for them.
    others = [item for item in claim.evidence if (item.kind, item.relation) != ("test", "derives")]
    if all(item.source in sources or item.relation == "contradicts" for item in others or claim.evidence):
        if claim.retired in (None, "archived"):
            recorder.event("forgotten", claim, reason=reason or "Its only source was removed.")
        return False
    for source in sorted(sources & {item.source for item in claim.evidence}):
        recorder.event("detached", claim, source=source, reason=reason)
    return True


def _require_standing(claim: Claim) -> None:
    if claim.retired == "superseded":
        raise MemorixError(
            f"{claim.id} was superseded by {claim.successor}. Use that one, or restore this one."
        )
    if claim.retired:
        raise MemorixError(f"{claim.id} is {claim.retired}. Restore it first.")


def last_wording(memory: Memory, claim: Claim) -> Claim:
    """A claim that only won a conflict against it is not one of its wordings."""
    seen = {claim.id}
    while claim.successor and not claim.set_aside and (later := memory.get(claim.successor)):
        if later.id in seen or set(later.replaces).isdisjoint(claim.ids):
            break
        seen.add((claim := later).id)
    return claim


def _require_last_wording(project: Project, claim: Claim) -> None:
    """Whoever names a claim that has been reworded has missed that: agents are told its new wording."""
    if (later := last_wording(project.memory, claim)).id != claim.id and later.live:
        raise Outdated(
            f"{what_became_of(project.memory, claim)}, which is in use. Nothing was changed: name that one."
        )


def _already(project: Project, claim: Claim, state: str) -> Answer:
    return answer(project, claim, "unchanged", "already", state=state)


def change_claim(
    project: Project,
    claim: Claim,
    by: str,
    change: Callable[[Recorder, Claim], _T],
    checkout: Checkout | None = None,
    seen: str | None = None,
) -> tuple[Claim, _T]:
    """Runs `change` on the claim as it stands under the lock, and returns the claim as it is after."""

    def locked(recorder: Recorder) -> tuple[Claim, _T]:
        require_seen(project.memory, now := recorder.now(claim.id), recorder.checkout, seen)
        result = change(recorder, now)
        return recorder.now(claim.id), result

    done = project.memory.write(claim.scope, by, locked, checkout or _code_of(project, claim))
    project.signal("claim_written")
    return done


def _is_stale(checkout: Checkout | None, claim: Claim) -> bool:
    return checkout is not None and Judge(lambda: checkout).judgement(claim).is_stale


def _code_of(project: Project, claim: Claim) -> Checkout | None:
    return None if claim.scope == "user" else project.checkout()


def _anchors_now(checkout: Checkout, claim: Claim, given: Sequence[str], reason: str | None) -> list[Anchor]:
    is_reasoned = reason and wording_key(reason) != wording_key(claim.text)
    for objection in objections(checkout, claim.anchors, claim.text):
        if objection.change and not is_reasoned:
            raise MemorixError(
                f"The code contradicts the claim: {objection}. Revise it, or give a reason why it still"
                " holds. Nothing was confirmed."
            )
        if not objection.change and not given:
            raise MemorixError(
                f"{objection}, so the claim can't be tied to it again."
                " Confirm it with the anchors that it is about now, or revise or forget it."
            )
    if not given:
        return grounded(checkout, claim.text, rebind(checkout, claim.anchors, claim.text))
    anchors, unresolved = bind(checkout, claim.text, given)
    if unresolved:
        raise MemorixError(" ".join(map(str, unresolved[:3])) + " Nothing was confirmed.")
    return grounded(checkout, claim.text, anchors)


def checked_reason(reason: str | None) -> str | None:
    return None if reason is None else _grounds(reason=reason).reason


def _required(reason: str) -> str:
    if not (why := checked_reason(reason)):
        raise MemorixError("A reason is needed: say why in a sentence, for whoever reads the history.")
    return why


def _grounds(**given: object) -> Grounds:
    from memorix.knowledge.claims.notes import Grounds, validated  # it loads pydantic

    return validated(Grounds, given)
