"""What the page may change. An answer has a `message`, and an `undo` if the change can be taken back."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.knowledge.claims.answers import Answer
from memorix.knowledge.claims.curation import forget as forget_claim
from memorix.knowledge.passages.forgetting import forget_conversation, restore_conversation
from memorix.knowledge.sharing.outgoing import share as share_claims
from memorix.knowledge.workspace.review.operations import Ruling, files_at_stake
from memorix.knowledge.workspace.review.operations import reopen as reopen_proposal
from memorix.knowledge.workspace.review.undoing import Step, recorded
from memorix.knowledge.workspace.review.undoing import undo as take_back
from memorix.project import Project
from memorix.surfaces.wording.claims import answer_json
from memorix.surfaces.wording.conversations import forgetting_text
from memorix.surfaces.wording.review import ruling_text
from memorix.surfaces.wording.sharing import sharing_text

BY = "dashboard"  # the author of its events
_MOST_STEPS = 20

Steps = dict[str, Step]  # the latest changes of one server, which passes them as `steps`
Change = Callable[..., object]


def of_claim(operation: Callable[..., Answer]) -> Change:
    @wraps(operation)  # its signature says which arguments are needed
    def change(project: Project, steps: Steps | None = None, **arguments: Any) -> object:
        answer, step = recorded(project, BY, lambda: operation(project, by=BY, **arguments))
        if answer["outcome"] == "forgotten":  # the button is called Retire
            answer["outcome"] = "retired"
        if answer.get("state") == "forgotten":
            answer["state"] = "retired"
        return {**answer_json(answer), "undo": _kept(steps, step)}

    return change


def of_item(operation: Callable[..., Ruling]) -> Change:
    @wraps(operation)
    def change(project: Project, id: str, steps: Steps | None = None, **arguments: Any) -> object:
        files = files_at_stake(project, id)
        ruling, step = recorded(project, BY, lambda: operation(project, id, by=BY, **arguments), files)
        return {**ruling, "message": ruling_text(ruling), "undo": _kept(steps, step)}

    return change


def share(project: Project, steps: Steps, ids: Sequence[str] = (), pending: bool = False) -> object:
    names = share_claims(project, ids, pending=pending, dry_run=True)["files"]
    files = [project.root / name for name in names]
    done, step = recorded(project, BY, lambda: share_claims(project, ids, pending=pending), files)
    return {"message": sharing_text(done), "undo": _kept(steps, step)}


def undo(project: Project, steps: Steps, step: str) -> object:
    if step not in steps:
        raise MemorixError(
            "This can no longer be undone here: it was undone, or the dashboard was restarted."
        )
    take_back(project, steps[step], by=BY)
    del steps[step]
    return {"message": "Undone."}


def reopen(project: Project, id: str) -> object:
    id = reopen_proposal(project, id, by=BY)["id"]
    undoing = {"name": "reject", "body": {"id": id}}
    return {"id": id, "message": "It is in the review queue again.", "undo": undoing}


def forget(project: Project, id: str, turns: int | None = None) -> object:
    done = forget_conversation(project, id, turns=turns)
    undoing = {"name": "restore-conversation", "body": {"id": id}}
    return {"message": f"The {done['kind']} is forgotten, and is no longer quoted.", "undo": undoing}


def restore(project: Project, id: str) -> object:
    undoing = {"name": "forget-conversation", "body": {"id": id}}
    return {"message": forgetting_text(restore_conversation(project, id)), "undo": undoing}


def erase(project: Project, id: str, turns: int | None = None, ids: Sequence[str] = ()) -> object:
    """`ids` are those of the claims that cite it which are to go with it."""
    done = forget_conversation(project, id, purge=True, turns=turns)
    doomed = [claim for claim in done["claims"] if claim["id"] in ids]
    purged = [answer_json(forget_claim(project, one["id"], purge=True, by=BY))["message"] for one in doomed]
    left = [claim for claim in done["claims"] if claim not in doomed]
    return {"message": " ".join([forgetting_text({**done, "claims": left}), *map(str, purged)])}


def _kept(steps: Steps | None, step: Step) -> object:
    if steps is None or not step:
        return None
    steps[id_ := new_id()] = step
    if len(steps) > _MOST_STEPS:
        del steps[next(iter(steps))]
    return {"name": "undo", "body": {"step": id_}}
