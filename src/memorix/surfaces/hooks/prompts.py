"""A prompt: its Workset without what the conversation has had, and the task that it sets or follows up."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.surfaces.hooks import told
from memorix.surfaces.hooks.requests import corrects, is_chore, is_request, own_terms, stands_alone
from memorix.surfaces.hooks.turn import Turn
from memorix.workset.resume import resumption

if TYPE_CHECKING:
    from memorix.workset.lines import Workset

_TITLE = "Memorix, on this task:"
_BUDGET = 400
_TITLE_TOKENS = 10
_LONGEST_KEPT = 600
_LONGEST_WAITING = 8000
# Past this share of a conversation's budget, what is left is kept for claims and warnings.
_SHARE_FOR_STARTS = 0.6
_SURE_START = r"named in the task|the task names|in the traceback|quoted in the task|known claim"


def on_prompt(turn: Turn) -> None:
    prompt, speaks = turn.event.prompt, turn.event.hook.speaks
    if not is_request(prompt):
        return
    from memorix.workset.lens import lens_of

    lens, resumes = lens_of(prompt).name, resumption(prompt)
    if lens == "small_talk" and not resumes:
        return
    from memorix.workset.task import read_task

    prompt, root = read_task(prompt).text, turn.root
    with turn.editing() as conversation:
        conversation.reminded = False
        conversation.waiting = "" if speaks else prompt[:_LONGEST_WAITING]
        if lens == "correction" or (conversation.task and corrects(prompt)):
            conversation.lesson = conversation.lesson or "the user corrected you"
        if root:
            conversation.work(root)
        if not resumes and (own_terms(prompt) or not conversation.task):
            conversation.unsaved = True
            # "Fix the failing test" is the task until a prompt says more.
            if own_terms(conversation.task) or (conversation.task and not stands_alone(prompt)):
                conversation.latest = prompt[:_LONGEST_KEPT]
            else:
                conversation.task, conversation.latest = prompt[:_LONGEST_KEPT], ""
    if speaks:
        _answer(turn, prompt)


def answer_waiting(turn: Turn) -> None:
    with turn.editing() as conversation:
        prompt, conversation.waiting = conversation.waiting, ""
    if prompt:
        _answer(turn, prompt)


def _answer(turn: Turn, prompt: str) -> None:
    if not turn.root or not (room := turn.room(_BUDGET)):
        return
    task = turn.conversation().task
    if asked := resumption(prompt):
        if (asked.earlier or not task) and _resume(turn, turn.root, prompt, room):
            return
        if asked.earlier or not own_terms(asked.about):
            return
    if not (own_terms(prompt) or is_chore(prompt)):
        return
    from memorix.workset.context import context_by_lanes
    from memorix.workset.lens import lens_of
    from memorix.workset.pipeline import LANES

    workset = context_by_lanes(turn.project(turn.root), prompt, room - _TITLE_TOKENS, LANES, turn.event.agent)
    is_task = bool(own_terms(prompt)) and (task == prompt[:_LONGEST_KEPT] or not own_terms(task))
    best = workset["start"][0]["path"] if workset["start"] else ""
    if best and (is_task or (stands_alone(prompt, best) and lens_of(prompt).name != "correction")):
        is_task = True
        if task != prompt[:_LONGEST_KEPT]:
            with turn.editing() as conversation:
                conversation.task, conversation.latest = prompt[:_LONGEST_KEPT], ""
    _say(turn, workset, _pointing_anew(turn, told.sections(workset["prompt"]), is_task))


def _pointing_anew(turn: Turn, offered: told.Sections, is_task: bool) -> told.Sections:
    """Some file always matches best. Once the work has a place, it takes a name to point elsewhere."""
    if not (starts := offered.get("Start")):
        return offered if is_task else {**offered, "Verify": []}
    known = turn.known()
    spent = turn.conversation().tokens.get(turn.event.reader, 0) / turn.settings.hook_budget
    if not (is_task and told.is_new(starts[0], known)) or spent > _SHARE_FOR_STARTS:
        starts = [line for line in starts if re.search(_SURE_START, line)]
    is_new = any(told.is_new(line, known) for line in starts)
    return {**offered, "Start": starts, **({} if is_new else {"Verify": []})}


def _resume(turn: Turn, root: Path, prompt: str, room: int) -> bool:
    """Serves the checkpoint, and takes it over: its failures are now this conversation's to fix."""
    from memorix.capture.conversations.checkpoints import checkpoint_meant

    project = turn.project(root)
    if not (checkpoint := checkpoint_meant(project, prompt, turn.id)):
        return False
    if told.is_told(key := told.mark(checkpoint["id"]), turn.known()):
        return True
    from memorix.surfaces.hooks.test_runs import inherit
    from memorix.workset.resuming import go_on

    workset = go_on(project, checkpoint, room - _TITLE_TOKENS, turn.event.agent)
    _say(turn, workset, told.sections(workset["prompt"]))
    turn.note([key])
    failing = inherit(checkpoint["failing"])
    with turn.editing() as conversation:
        conversation.task = checkpoint["task"] or checkpoint["summary"][:_LONGEST_KEPT]
        conversation.latest = checkpoint["latest"]
        work = conversation.work(root)
        work["files"] = list(dict.fromkeys([*work["files"], *checkpoint["files"]]))
        work["failing"] = work["failing"] or failing
    return True


def _say(turn: Turn, workset: Workset, offered: told.Sections) -> None:
    """A notice that the scan is partial qualifies the other lines, and is nothing by itself."""
    kinds = ("incomplete", "provider")
    notices = [one["text"] for one in workset["cautions"] if one["kind"] in kinds and not one["claims"]]
    for notice in notices:
        if notice.startswith("Memory is unavailable"):
            from memorix.health.hook_log import note_failure

            event = turn.event
            note_failure(turn.settings.data_dir, event.agent, event.hook.event, event.folder, notice)
    if notices:
        offered = {**offered, "Careful": [line for line in offered["Careful"] if line not in notices]}
    turn.say(_TITLE, offered, {"Careful": notices})
