"""A prompt: the task that it sets or follows up, and its Workset without what the conversation has had."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.wrappers import read_request
from memorix.knowledge.conversation_state import Conversation
from memorix.surfaces.hooks import openings, repeats, turns
from memorix.surfaces.hooks.call import HookCall
from memorix.workset.task import Task, read_task
from memorix.workset.tuning import DEFAULT_BUDGET

if TYPE_CHECKING:
    from memorix.workset.lines import Line

_TITLE_TOKENS = 10
_LONGEST_KEPT = 600
_LONGEST_WAITING = 8000
# Past this share of a conversation's budget, what is left is kept for claims and warnings.
_SHARE_FOR_STARTS = 0.6


def on_prompt(call: HookCall) -> None:
    prompt = read_request(call.event.prompt).text
    if not prompt or openings.is_our_own(prompt):
        return
    task, speaks = read_task(prompt, call.event.agent, call.own_id), call.event.hook.speaks
    if call.event.reader:  # an agent wrote it, and the conversation's task stays as it is
        if speaks and not task.resumption:
            _answer(call, task)
        return
    turns.note_prompt(call, task.is_small_talk)
    if task.is_small_talk and not task.resumption:
        return
    root = call.root
    with call.editing() as conversation:
        conversation.waiting = "" if speaks else task.text[:_LONGEST_WAITING]
        if root:
            conversation.work(root)
        _note_prompt(conversation, task)
    if speaks:
        _answer(call, task)


def answer_waiting(call: HookCall) -> None:
    with call.editing() as conversation:
        prompt, conversation.waiting = conversation.waiting, ""
    if prompt:
        _answer(call, Task(prompt, call.event.agent, call.own_id))


def _note_prompt(conversation: Conversation, task: Task) -> None:
    conversation.reminded = False
    if task.corrects(after_an_answer=bool(conversation.task)):
        conversation.lesson = conversation.lesson or "the user corrected you"
    if task.resumption or task.asks_for_review or (conversation.task and not task.subject):
        return
    conversation.unsaved = True
    # "Fix the failing test" is the task until a prompt says more.
    if Task(conversation.task).subject or (conversation.task and not task.stands_alone()):
        conversation.latest = task.text[:_LONGEST_KEPT]
    else:
        conversation.task, conversation.latest = task.text[:_LONGEST_KEPT], ""


def _answer(call: HookCall, task: Task) -> None:
    if not call.root or not (room := call.room(DEFAULT_BUDGET)):
        return
    budget = room - _TITLE_TOKENS
    if asked := task.resumption:
        if (asked.earlier or not call.conversation().task) and _resume(call, call.root, task, budget):
            return
        if asked.earlier or not asked.subject:
            return
    if task.asks_for_review:
        _review(call, call.root, task, budget)
        return
    if not task.wants_workset:
        return
    from memorix.workset.context import serve, take_up
    from memorix.workset.lines import Start, only

    lines = serve(call.project(call.root), replace(task, is_overheard=True), budget).lines
    best_file = next((start.path for start in only(Start, lines)), "")
    if is_task := not call.event.reader and _settle_task(call, task, best_file):
        take_up(call.project(call.root), task, call.by)
    _say(call, _worth_saying(call, lines, is_task or bool(call.event.reader)))


def _review(call: HookCall, root: Path, task: Task, budget: int) -> None:
    """It is said whole, whatever the conversation has had, unless nothing has changed since the last."""
    from memorix.workset.context import serve

    built = serve(call.project(root), task, budget)
    if (key := repeats.mark(built.snapshot.id + built.prompt)) not in call.known():
        call.say(openings.ON_FILES.format("the change"), built.lines, again=True)
        call.note([key])


def _settle_task(call: HookCall, task: Task, best_file: str) -> bool:
    """Whether the prompt sets a task rather than follows one up. It takes over only if it has a file."""
    in_hand, kept = call.conversation().task, task.text[:_LONGEST_KEPT]
    is_first = bool(task.subject) and (in_hand == kept or not Task(in_hand).subject)
    is_next = bool(best_file) and task.stands_alone(best_file) and not task.corrects()
    if best_file and (is_first or is_next) and in_hand != kept:
        with call.editing() as conversation:
            conversation.task, conversation.latest, conversation.errors = kept, "", []
            repeats.begin_task(conversation.told.setdefault("", []))
    return is_first or is_next


def _worth_saying(call: HookCall, lines: Sequence[Line], is_task: bool) -> list[Line]:
    """Some file always matches best, so once the work has a place, only a name or a claim points elsewhere.

    Commands come only with a new place.
    """
    from memorix.workset.lines import Start, Verify, only

    starts, known = only(Start, lines), call.known()
    spent = call.conversation().tokens.get(call.event.reader, 0) / call.settings.hook_budget
    takes_guesses = (
        is_task and spent <= _SHARE_FOR_STARTS and any(repeats.is_new(one, known) for one in starts[:1])
    )
    kept = [start for start in starts if takes_guesses or start.reason.ground in ("named", "memory")]
    has_new_place = any(repeats.is_new(start, known) for start in kept) if starts else is_task
    dropped = Start if has_new_place else Start | Verify
    return [*kept, *(line for line in lines if not isinstance(line, dropped))]


def _resume(call: HookCall, root: Path, task: Task, budget: int) -> bool:
    """Serves the checkpoint, and takes it over: its failures are now this conversation's to fix."""
    from memorix.workset.resuming import checkpoint_meant

    project = call.project(root)
    if not (checkpoint := checkpoint_meant(project, task, apart_from=call.id)):
        return False
    if repeats.is_told(key := repeats.mark(checkpoint["id"]), call.known()):
        return True
    from memorix.surfaces.hooks.test_runs import inherit
    from memorix.workset.context import serve

    _say(call, serve(project, task, budget, checkpoint).lines)
    call.note([key])
    failing = inherit(checkpoint["failing"])
    with call.editing() as conversation:
        conversation.task = checkpoint["task"] or checkpoint["summary"][:_LONGEST_KEPT]
        conversation.latest = checkpoint["latest"]
        work = conversation.work(root)
        work["files"] = list(dict.fromkeys([*work["files"], *checkpoint["files"]]))
        work["failing"] = work["failing"] or failing
    return True


def _say(call: HookCall, lines: Sequence[Line]) -> None:
    """A ledger's fault is also logged, since the agent hears of it only beside another line."""
    for fault in (line for line in lines if line.reason.ground == "ledger fault"):
        call.log_fault(fault.text)
    call.say(openings.ON_TASK, lines)
