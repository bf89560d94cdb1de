"""A prompt: the task that it sets or follows up, and its Workset without what the conversation has had."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.redacted_names import redacted_name
from memorix.core.wrappers import read_request
from memorix.knowledge.conversation_state import Conversation
from memorix.surfaces.hooks import openings, repeats, turns
from memorix.surfaces.hooks.call import HookCall, place_of
from memorix.surfaces.hooks.events import native
from memorix.workset.background import background_of
from memorix.workset.pasted import Paste
from memorix.workset.task import Task, read_task
from memorix.workset.tuning import DEFAULT_BUDGET

if TYPE_CHECKING:
    from memorix.workset.lines import Line

_TITLE_TOKENS = 10
_LONGEST_KEPT = 600
_MOST_TESTS = 20
_TURNS_BEFORE_A_REPEAT = 2
_LONGEST_WAITING = 8000
# Past this share of a conversation's budget, what is left is kept for claims and warnings.
_SHARE_FOR_STARTS = 0.6


def on_prompt(call: HookCall) -> None:
    prompt, open_file = read_request(call.event.prompt)
    if not prompt or openings.is_our_own(prompt):
        return
    task, speaks = read_task(prompt, call.event.agent, call.own_id), call.event.hook.speaks
    if call.event.reader:  # an agent wrote it, and the conversation's task stays as it is
        if speaks and not task.resumption:
            _answer(call, task)
        return
    turns.note_prompt(call, task.is_small_talk)
    root = call.root
    with call.editing() as conversation:
        conversation.prompts += 1
        if task.resumption or not task.is_small_talk:
            conversation.waiting = "" if speaks else task.text[:_LONGEST_WAITING]
            _note_prompt(conversation, task)
            if root:
                conversation.work(root)
    if task.paste and task.paste.tests and root:
        _note_failure(call, root, task.paste)
    if speaks and not task.subject and Task(prompt).goes_ahead and not task.is_about_process:
        _go_ahead(call)
    elif speaks:
        _answer(call, task, open_file)


def answer_waiting(call: HookCall) -> None:
    with call.editing() as conversation:
        prompt, conversation.waiting = conversation.waiting, ""
    if prompt:
        _answer(call, read_task(prompt, call.event.agent, call.own_id))


def _note_prompt(conversation: Conversation, task: Task) -> None:
    conversation.reminded = False
    if task.corrects(after_an_answer=bool(conversation.task)):
        conversation.lesson = conversation.lesson or "the user corrected you"
    if task.resumption or task.asks_for_review or (conversation.task and not task.subject):
        return
    conversation.unsaved = True
    # "Fix the failing test" is the task until a prompt says more.
    if _is_work(Task(conversation.task)) or (conversation.task and not task.stands_alone()):
        conversation.latest = task.gist[:_LONGEST_KEPT]
    else:
        conversation.task, conversation.latest = task.gist[:_LONGEST_KEPT], ""


def _is_work(task: Task) -> bool:
    return bool(task.subject) and not task.is_about_process


def _note_failure(call: HookCall, root: Path, paste: Paste) -> None:
    """The person has run the tests, so no hook saw them fail."""
    from memorix.capture.conversations.learned import content_of
    from memorix.surfaces.hooks.test_runs import pasted

    failure = pasted(paste.tests[:_MOST_TESTS], paste.error, content_of(call.project(root).checkout()))
    with call.editing() as conversation:
        work = conversation.work(root)
        if not any(paste.tests[0] in one["tests"] for one in work["failing"]):
            work["failing"] = [failure, *(one for one in work["failing"] if one["runner"])]


def _go_ahead(call: HookCall) -> None:
    """A "yes" often begins the work, in files that the agent has found by itself and we have not covered."""
    conversation, known = call.conversation(), call.known()
    files, last = conversation.touched.get(str(call.root), {}), conversation.prompts - 1
    fresh = (path for path, one in files.items() if last in (one.get("spoken"), one.get("read")))
    if any("edited" not in files[path] and repeats.mark(path) not in known for path in fresh):
        text = f"Go ahead with it\n{conversation.latest or conversation.task}"
        _answer(call, Task(text, call.event.agent, call.own_id))


def _answer(call: HookCall, task: Task, open_file: str = "") -> None:
    if not (root := call.root) or not (room := call.room(DEFAULT_BUDGET)):
        return
    budget = room - _TITLE_TOKENS
    if asked := task.resumption:
        if (asked.earlier or not call.conversation().task) and _resume(call, root, task, budget):
            return
        if asked.earlier or not asked.subject:
            return
    if task.asks_for_review:
        _review(call, root, task, budget)
        return
    heard = replace(task, is_overheard=True)
    if not call.event.reader:
        place = place_of(call.event.folder / native(open_file), root) if open_file else None
        background = background_of(call.conversation(), root, place[1] if place and place[0] == root else "")
        heard = heard.within(background)
    is_about_open_file = heard.background.open_file and task.refers_back and not task.is_about_process
    if not (task.wants_workset or is_about_open_file or (heard.background.failure and heard.subject)):
        return
    from memorix.workset.context import serve, take_up
    from memorix.workset.lines import Start, only

    built = serve(call.project(root), heard, budget)
    best_file = next((one.path for one in built.ranking.files), "") if built.ranking else ""
    before = call.conversation().task
    if is_task := not call.event.reader and _settle_task(call, task, best_file):
        take_up(call.project(root), task, call.by)
    has_moved_on = call.conversation().task != before
    lines = _worth_saying(call, built.lines, is_task or bool(call.event.reader), has_moved_on)
    _say(call, lines, again=True)
    if (starts := only(Start, lines)) and not call.event.reader:
        with call.editing() as conversation:
            conversation.touch(root, redacted_name(starts[0].path), "shown")
        call.note([repeats.mark(starts[0].row)])


def _review(call: HookCall, root: Path, task: Task, budget: int) -> None:
    """It is said whole, whatever the conversation has had, unless nothing has changed since the last."""
    from memorix.workset.context import serve

    built = serve(call.project(root), task, budget)
    if (key := repeats.mark(built.snapshot.id + built.prompt)) not in call.known():
        call.say(openings.ON_FILES.format("the change"), built.lines, again=True)
        call.note([key])


def _settle_task(call: HookCall, task: Task, best_file: str) -> bool:
    """Whether the prompt sets a task rather than follows one up. It takes over only if it has a file.

    Pasted output and questions serve the work that is under way.
    """
    conversation, kept = call.conversation(), task.gist[:_LONGEST_KEPT]
    if not _is_work(task) or task.asks_for_test:
        return False
    is_first = conversation.task == kept or not _is_work(Task(conversation.task))
    own = Task(task.paste.request) if task.paste else task
    is_aside = (
        task.corrects()
        or task.goes_ahead
        or (task.is_question and any(one["files"] for one in conversation.projects.values()))
    )
    is_next = bool(best_file) and own.stands_alone(best_file) and not is_aside
    if best_file and (is_first or is_next) and conversation.task != kept:
        with call.editing() as conversation:
            conversation.task, conversation.latest, conversation.errors = kept, "", []
            for work in () if is_first else conversation.projects.values():
                work["files"] = []  # the last task's checkpoint has them
            repeats.begin_task(conversation.told.setdefault("", []))
    return is_first or is_next


def _worth_saying(call: HookCall, lines: Sequence[Line], is_task: bool, has_moved_on: bool) -> list[Line]:
    """What is new. Guesses come only under the best start, which is repeated for that if the work is there.

    Commands, and what else a change touches, come only with a new place.
    """
    from memorix.workset.lines import Also, Start, Verify, only

    starts, known = only(Start, lines), call.known()
    new = [line for line in lines if line.is_aside or repeats.is_new(line, known)]
    if not (is_task or any(line.claims or line.section == "earlier" for line in new)):
        # What memory says of the file has been told, and without it the pointer would pass for the answer.
        new = [line for line in new if line not in starts or line.reason.ground != "memory"]
    spent = call.conversation().tokens.get(call.event.reader, 0) / call.settings.hook_budget
    # A new task in a file that was named before has other symbols.
    lead = (one for one in starts[:1] if has_moved_on and one.symbols and one.reason.ground != "in hand")
    new += [one for one in lead if one not in new and repeats.mark(one.row) not in known]
    is_led = any(one in new or one.reason.ground == "in hand" for one in starts[:1])
    takes_guesses = is_led and spent <= _SHARE_FOR_STARTS
    kept = [one for one in starts if one in new and (takes_guesses or one.reason.ground == "named")]
    dropped = Start if kept or (is_task and not starts) else Start | Verify | Also
    if takes_guesses and (kept or _is_worth_repeating(call, starts[0].path)):
        kept = [*dict.fromkeys([starts[0], *kept])]
    return [*kept, *(line for line in new if not isinstance(line, dropped))]


def _is_worth_repeating(call: HookCall, path: str) -> bool:
    """That the work is still there is said only of an edited file, and not at every turn."""
    conversation = call.conversation()
    touch = conversation.touched.get(str(call.root), {}).get(path, {})
    return "edited" in touch and conversation.prompts - touch.get("shown", 0) >= _TURNS_BEFORE_A_REPEAT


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


def _say(call: HookCall, lines: Sequence[Line], again: bool = False) -> None:
    """A ledger's fault is also logged, since the agent hears of it only beside another line."""
    for fault in (line for line in lines if line.reason.ground == "ledger fault"):
        call.log_fault(fault.text)
    call.say(openings.ON_TASK, lines, again=again)
