"""Promotes a claim to a mini-skill: the same claim, recalled more readily and by a trigger too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import Answer, answer
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.curation import change_claim, revise
from memorix.knowledge.claims.events import OPENING, in_order
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.recorder import Recorder

if TYPE_CHECKING:
    from memorix.project import Project

KIND = "mini-skill"
_WHEN = "when:"


@operation
def promote(
    project: Project,
    id: str,
    trigger: str | None = None,
    instruction: str | None = None,
    *,
    tags: Sequence[str] = (),
    by: str = "api",
) -> Answer:
    """Makes a claim a mini-skill. `trigger` says when it applies; `instruction` revises its wording."""
    memory, claim = project.memory, project.memory.find(id)
    _require_sound(claim)
    if reworded := bool(instruction and instruction.strip() != claim.text):
        revision = revise(project, claim.id, instruction or "", by=by)
        if revision["outcome"] == "conflict":
            return {**revision, "not_promoted": True}
        claim = memory.find(revision["id"])

    claim, changed = change_claim(project, claim, by, partial(record_promotion, trigger=trigger, tags=tags))
    if changed or reworded:
        return answer(project, claim, "promoted", "promoted")
    return answer(project, claim, "unchanged", "already-a-skill")


@operation
def demote(project: Project, id: str, *, by: str = "api") -> Answer:
    """Undoes `promote`. A mini-skill that was never another kind of claim is forgotten."""
    claim = project.memory.find(id)
    if claim.kind != KIND or claim.retired:
        return answer(project, claim, "unchanged", "no-skill")
    claim, _ = change_claim(project, claim, by, _record_demotion)
    return answer(project, claim, "demoted", "demoted", state=claim.retired or f"a {claim.kind}")


def record_promotion(
    recorder: Recorder, claim: Claim, trigger: str | None = None, tags: Sequence[str] = ()
) -> bool:
    """For use inside a write. False if it was that mini-skill already."""
    _require_sound(claim)
    changes: dict[str, object] = {} if claim.kind == KIND else {"kind": KIND}
    # A tag's words are searched like the text's.
    wanted = list(dict.fromkeys([*claim.tags, *(one_line(redact(tag), 200) for tag in tags)]))
    if (when := one_line(redact(trigger or ""), 200)) and _WHEN + when not in wanted:
        wanted = [*_without_trigger(wanted), _WHEN + when]
    if tuple(wanted) != claim.tags:
        changes["tags"] = wanted
    if changes:
        recorder.event("amended", claim, reason="Promoted to a mini-skill.", set=changes)
    return bool(changes)


def _record_demotion(recorder: Recorder, claim: Claim) -> None:
    if (earlier := first_kind(recorder.shelf, claim)) != KIND:
        changes = {"kind": earlier, "tags": _without_trigger(claim.tags)}
        recorder.event("amended", claim, reason="It is no longer a mini-skill.", set=changes)
    else:
        recorder.event("forgotten", claim, reason="The mini-skill was deleted.")


def first_kind(shelf: Shelf, claim: Claim) -> str:
    """The kind that it had before it was promoted."""
    events = in_order(shelf.history(claim)) if claim.kind == KIND else ()
    kinds = (event.get("set", {}).get("kind") or "note" for event in events if event["kind"] in OPENING)
    return next((kind for kind in kinds if kind != KIND), claim.kind)


def _without_trigger(tags: Sequence[str]) -> list[str]:
    return [tag for tag in tags if not tag.startswith(_WHEN)]


def _require_sound(claim: Claim) -> None:
    if claim.retired:
        raise MemorixError(f"{claim.id} is {claim.retired}. Restore it, or promote the claim that stands.")
    if claim.disputed or claim.review != "approved":
        state = "in a conflict" if claim.disputed else "not approved"
        raise MemorixError(f"{claim.id} is {state}. Settle that in `memorix knowledge review` first.")
