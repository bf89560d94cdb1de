"""Make a claim a mini-skill, and undo it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memorix.core.operations import operation
from memorix.knowledge.claims.curating import find_claim, revise
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.operations import Answer, answer, quoted
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.workspace.workflows import skills

if TYPE_CHECKING:
    from memorix.project import Project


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
    memory, claim = project.memory, find_claim(project, id)
    skills.require_sound(claim)
    if reworded := bool(instruction and instruction.strip() != claim.text):
        revision = revise(project, claim.id, instruction or "", by=by)
        if revision["outcome"] == "conflict":
            return {**revision, "message": f"{revision['message']} Promote it once that is settled."}
        claim = memory.find(revision["id"])

    def change(shelf: Shelf) -> bool:
        recorder = Recorder(shelf, memory.now(), by)
        return skills.promote(recorder, recorder.now(claim.id), trigger, tags)

    outcome = "promoted" if memory.write(claim.scope, change) or reworded else "unchanged"
    state = "is now" if outcome == "promoted" else "is already"
    return answer(project, memory.find(claim.id), outcome, f"{quoted(memory, claim)} {state} a mini-skill.")


def demote(project: Project, id: str, *, by: str = "api") -> Answer:
    """Undoes `promote`. A mini-skill that was never another kind of claim is forgotten."""
    memory, claim = project.memory, find_claim(project, id)
    if claim.kind != skills.KIND or claim.retired:
        return answer(project, claim, "unchanged", f"{quoted(memory, claim)} is no mini-skill in use.")
    memory.write(claim.scope, lambda shelf: skills.demote(Recorder(shelf, memory.now(), by), claim))
    claim = memory.find(claim.id)
    return answer(
        project, claim, "demoted", f"{quoted(memory, claim)} is now {claim.retired or f'a {claim.kind}'}."
    )
