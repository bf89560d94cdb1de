"""Checks a tool call's arguments, calls one operation, and words the answer."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from memorix.capture.conversations.lessons import tie_to_error
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.answers import Answer
from memorix.knowledge.claims.curation import confirm, dispute, forget, resolve, restore, revise
from memorix.knowledge.claims.details import open_claim
from memorix.knowledge.claims.notes import Note, Texts, listed
from memorix.knowledge.claims.writing import remember
from memorix.knowledge.passages.forgetting import forget_conversation, passage_named, restore_conversation
from memorix.project import Project
from memorix.surfaces.wording.claims import answer_text, opened_text
from memorix.surfaces.wording.conversations import forgetting_text
from memorix.surfaces.wording.pages import page_text
from memorix.surfaces.wording.workflows import workflow_text
from memorix.workset import context as worksets
from memorix.workset.earlier.looking_up import open_passage
from memorix.workset.tuning import DEFAULT_BUDGET

_TO_SETTLE = (
    'To settle it, call memorix_store with the right claim\'s id, action="resolve" and a reason'
    " (both=true if both hold)."
)
_TO_REPLACE = (
    'If the new claim replaces or repeats that, call memorix_store with the old id and action="retire".'
    " If both hold, do nothing."
)
_Id = Annotated[str, BeforeValidator(lambda value: str(value).strip().strip("[]"))]


class Call(NamedTuple):
    project: Project
    arguments: dict[str, Any]
    client: str  # `claude`, `codex`, or the name that another gives itself
    elsewhere: bool  # the project may not be the one that the caller takes for granted
    conversation: str = ""

    @property
    def by(self) -> str:
        who = f"agent:{self.client}" if self.client else "agent"
        return f"{who}#{self.conversation}" if self.conversation else who

    @property
    def place(self) -> str:
        """What an answer ends with, to name the project where that is in doubt."""
        return f"\n(Project: {one_line(str(self.project.root))})" if self.elsewhere else ""


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Context(_Arguments):
    task: str | None = None
    budget: int = DEFAULT_BUDGET
    format: Literal["prompt", "summary", "json"] = "prompt"
    id: _Id | None = None


class _Store(_Arguments):
    # What the schema leaves out to stay short (subject, stale_after...) goes to `remember`.
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    text: str | None = None
    anchors: Texts
    id: _Id | None = None
    action: Literal["confirm", "revise", "retire", "restore", "dispute", "resolve"] | None = None
    reason: str | None = None
    both: bool = False
    against: _Id | None = None
    evidence: Annotated[list[Any], BeforeValidator(listed)] = []


_Parsed = TypeVar("_Parsed", bound=_Arguments)


def context(call: Call) -> str:
    project = call.project
    asked = _parse(_Context, call.arguments)
    if asked.id:
        return _opened(call, asked.id, asked.format == "json", asked.budget)
    if asked.task is None:
        raise MemorixError("Give `task`, a sentence on what you are about to do, or an `id` to open.")
    if asked.format == "json":
        workset = worksets.context(project, asked.task, asked.budget, agent=call.client, by=call.by)
        named = {"project": str(project.root)} if call.elsewhere else {}
        return json.dumps({**workset, **named}, ensure_ascii=False)
    if word := re.fullmatch(r"\W*(\w{4,20})\W*", asked.task):  # a model may put an id in the wrong argument
        with suppress(MemorixError):  # the Workset says what is wrong with the ledger
            if _is_claim(project, word[1]):
                return _opened(call, word[1], False, asked.budget)
    # The project's name counts against the budget, and gives way to a very small one.
    cost = count_tokens(call.place) + 1 if call.place else 0
    place, cost = (call.place, cost) if 2 * cost < asked.budget else ("", 0)
    if asked.format == "summary":
        text = worksets.context_summary(
            project, asked.task, asked.budget - cost, agent=call.client, by=call.by
        )
    else:
        workset = worksets.context(project, asked.task, asked.budget - cost, agent=call.client, by=call.by)
        text = workset["prompt"]
    return (text + place).lstrip("\n")


def _opened(call: Call, id_: str, as_json: bool, budget: int) -> str:
    """A claim, a passage, a page or a workflow."""
    from memorix.knowledge.workspace.pages.operations import has_page, show_page
    from memorix.knowledge.workspace.workflows.operations import names_workflow, workflow_show

    project = call.project
    shown: Mapping[str, object]
    if passage := passage_named(project, id_):
        opened = open_passage(project, passage.id, budget)
        return json.dumps(opened, ensure_ascii=False) if as_json else opened["text"]
    if has_page(project, id_) and not _is_claim(project, id_):
        page = show_page(project, id_)
        shown, text = page, page_text(page)
    elif names_workflow(project, id_) and not _is_claim(project, id_):
        workflow = workflow_show(project, id_)
        shown, text = workflow, workflow_text(workflow)
    elif id_.startswith("page:"):
        page = show_page(project, id_)  # by the start of its id, or for the error
        shown, text = page, page_text(page)
    elif as_json and not project.memory.find(id_).unapproved:
        return json.dumps({**open_claim(project, id_, call.by), "when": None}, ensure_ascii=False)
    else:
        claim = open_claim(project, id_, call.by)
        # As JSON, this is only reached by a claim whose words are held back.
        shown, text = {"id": claim["id"], "awaits_approval": claim["awaits_approval"]}, opened_text(claim)
    return json.dumps({**shown, "message": text}, ensure_ascii=False) if as_json else text


def _is_claim(project: Project, id_: str) -> bool:
    """As a Workset would name one: a file can take any id, but must not stand in for a claim."""
    claim = project.memory.look_up(id_)
    return claim is not None and id_.startswith(project.memory.short_id(claim))


def store(call: Call) -> str:
    asked = _parse(_Store, call.arguments)
    if asked.id and (passage := passage_named(call.project, asked.id)):
        if not (
            act := {"retire": forget_conversation, "restore": restore_conversation}.get(asked.action or "")
        ):
            raise MemorixError(
                f"[{passage.short_id}] is a quotation, which can only be retired or restored."
                " To keep or correct what it says, store a claim with `text`, no `id`"
                f' and `evidence: "passage:{passage.short_id}"`.'
            )
        return forgetting_text(act(call.project, passage.id)) + call.place
    return stored_text(call, write(call))


def stored_text(call: Call, answer: Answer, after_label: str = "") -> str:
    settle = [_TO_SETTLE] if answer["conflicts"] else []
    settle += [_TO_REPLACE] if answer.get("close") else []
    return " ".join([answer_text(answer, after_label), *settle]) + call.place


def write(call: Call) -> Answer:
    """Does what a call to the store tool asks."""
    asked = _parse(_Store, call.arguments)
    if asked.id is not None and asked.action not in ("revise", None):
        return _act(call, asked.id, asked)
    details = {**(asked.model_extra or {}), "reason": asked.reason, "evidence": asked.evidence, "by": call.by}
    if asked.id is None:
        if asked.action:
            raise MemorixError(
                f"`{asked.action}` needs the claim's `id`. To store a new claim, leave out `action`."
            )
        if asked.text is None:
            raise MemorixError("Give `text` to store a claim, or `id` and `action` to act on one.")
        stored = remember(call.project, asked.text, asked.anchors, **details)
        tie_to_error(call.project, stored["id"], call.by)
        return stored
    if not (asked.text or asked.action):
        raise MemorixError(
            "With `id`, give an `action`: confirm, revise, retire, restore, dispute or resolve."
        )
    if not (asked.text or asked.anchors or asked.model_extra or asked.evidence):
        raise MemorixError("`revise` needs the new `text`.")
    return revise(call.project, asked.id, asked.text or None, asked.anchors, **details)


def _act(call: Call, id_: str, asked: _Store) -> Answer:
    """The actions that change none of a claim's fields. A caller may repeat those as they are."""
    project, reason, by = call.project, asked.reason or asked.text, call.by
    for name, value in (asked.model_extra or {}).items():
        if name in Note.model_fields and listed(value) != listed(
            getattr(project.memory.find(id_), name, None)
        ):
            raise MemorixError(
                f'`{asked.action}` can\'t apply `{name}`, so nothing was done. Use action="revise".'
            )
    match asked.action:
        case "confirm":
            return confirm(project, id_, asked.anchors, evidence=asked.evidence, reason=reason, by=by)
        case "retire":
            return forget(project, id_, reason=reason, by=by)
        case "restore":
            return restore(project, id_, reason=reason, by=by)
        case "dispute":
            return dispute(project, id_, reason or "", against=asked.against, evidence=asked.evidence, by=by)
        case _:
            only = [asked.against] if asked.against else []
            return resolve(project, id_, reason or "", against=only, both=asked.both, by=by)


def _parse(model: type[_Parsed], arguments: dict[str, Any]) -> _Parsed:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        first = error.errors()[0]
        known = f"The arguments are {', '.join(model.model_fields)}."
        raise MemorixError(f"Bad argument `{first['loc'][0]}`: {first['msg']}. {known}") from None
