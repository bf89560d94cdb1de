"""A prompt: its Workset without what the conversation has had, and the task that it sets or follows up."""

import re
from pathlib import Path

from memorix.surfaces.hooks import told
from memorix.surfaces.hooks.turn import Turn
from memorix.workset.resume import resumption

_TITLE = "Memorix, on this task:"
_BUDGET = 400
_TITLE_TOKENS = 10
_LONGEST_KEPT = 600
_LONGEST_WAITING = 8000
# Past this share of a conversation's budget, what is left is kept for claims and warnings.
_SHARE_FOR_STARTS = 0.6
_TERMS_OF_A_TASK = 3
# What reaches this event without being a request: a client's notices and commands, and our own question.
_NO_REQUEST = (
    r"\s*(?:$|Memorix[,:] |<(?:task-notification|system-reminder|local-command|hook_prompt)|/[\w:-]+\s*$)"
)
_FOLLOWS_UP = (
    r"(?i)\W*(?:(?:ok|okay|yes|yeah|great|good|thanks|please|hmm+)\W+)*"
    r"(?:also|and|but|then|so|no|it|that|those|same|again|why|try|still|wait|actually)\b"
)
_CHORES = """run rerun test commit push pull merge rebase branch pr review lint format look check try go ahead
    sound right good fine done thing stuff one next rest summary summarize message open revert undo instead
    first second option let think sure code file faster better simpler shorter clean looks lgtm plan step"""
_SURE_START = r"named in the task|the task names|in the traceback|quoted in the task|known claim"
_CORRECTS = (
    r"(?i)\b(?:don'?t|do not|never|stop) (?:use|using|do|doing|edit\w*|touch\w*)\b[^\n]{1,80}\binstead\b"
    r"|\bnot what i (?:asked|meant|wanted)|\byou (?:should(?:n'?t| not)? have|forgot|broke)\b"
)


def on_prompt(turn: Turn) -> None:
    prompt = turn.event.prompt
    if re.match(_NO_REQUEST, prompt):
        return
    from memorix.workset.lens import lens_of

    lens = lens_of(prompt).name
    if lens == "small_talk" and not resumption(prompt):
        return
    from memorix.workset.task import read_task

    prompt = read_task(prompt).text
    with turn.editing() as conversation:
        conversation.reminded = False
        if lens == "correction" or (conversation.task and re.search(_CORRECTS, prompt[:2000])):
            conversation.lesson = conversation.lesson or "the user corrected you"
        if not resumption(prompt):
            is_task = not conversation.task or (lens != "correction" and _stands_alone(prompt))
            if is_task:
                conversation.task, conversation.latest = prompt[:_LONGEST_KEPT], ""
            elif _own_terms(prompt):
                conversation.latest = prompt[:_LONGEST_KEPT]
            conversation.unsaved = True
            if turn.root:
                conversation.work(turn.root)
        conversation.waiting = "" if turn.event.hook.speaks else prompt[:_LONGEST_WAITING]
    if turn.event.hook.speaks:
        _answer(turn, prompt)


def answer_waiting(turn: Turn) -> None:
    with turn.editing() as conversation:
        prompt, conversation.waiting = conversation.waiting, ""
    if prompt:
        _answer(turn, prompt)


def _answer(turn: Turn, prompt: str) -> None:
    if not turn.root or not (room := turn.room(_BUDGET)):
        return
    conversation = turn.conversation()
    if asked := resumption(prompt):
        if (asked.earlier or not conversation.task) and _resume(turn, turn.root, prompt, room):
            return
        if not _own_terms(asked.about):
            return
    is_task = not conversation.task or prompt.startswith(conversation.task)
    if not (is_task or _own_terms(prompt) or _may_be_a_lens(prompt)):
        return
    from memorix.api.worksets import context_by_lanes
    from memorix.workset.pipeline import LANES

    project = turn.project(turn.root)
    workset = context_by_lanes(project, prompt, room - _TITLE_TOKENS, LANES, turn.event.agent)
    offered, known = told.sections(workset["prompt"]), turn.known()
    starts = offered.get("Start", [])
    # Something always matches best. Where the work is known already, it takes a name to point elsewhere.
    is_spent = conversation.tokens.get(turn.event.reader, 0) > _SHARE_FOR_STARTS * turn.settings.hook_budget
    if not (is_task and starts and told.is_new(starts[0], known)) or is_spent:
        starts = [line for line in starts if re.search(_SURE_START, line)]
    if "Start" in offered:
        offered["Start"] = starts
    if not any(told.is_new(line, known) for line in starts) and not (is_task and not known):
        offered.pop("Verify", None)
    _say(turn, offered, {caution["text"] for caution in workset["cautions"] if _is_notice(caution)})


def _resume(turn: Turn, root: Path, prompt: str, room: int) -> bool:
    from memorix.api.checkpoints import checkpoint_meant

    project = turn.project(root)
    if not (checkpoint := checkpoint_meant(project, prompt, turn.id)):
        return False
    if not told.is_told(key := told.mark(checkpoint["id"]), turn.known()):
        from memorix.api.resuming import go_on

        workset = go_on(project, checkpoint, room - _TITLE_TOKENS, turn.event.agent)
        notices = {caution["text"] for caution in workset["cautions"] if _is_notice(caution)}
        _say(turn, told.sections(workset["prompt"]), notices)
        turn.note([key])
        from memorix.surfaces.hooks.testing import inherit

        with turn.editing() as conversation:
            conversation.task = checkpoint["task"] or checkpoint["summary"][:_LONGEST_KEPT]
            conversation.latest = checkpoint["latest"]
            work = conversation.work(root)
            work["files"] = list(dict.fromkeys([*work["files"], *checkpoint["files"]]))
            work["failing"] = work["failing"] or inherit(checkpoint["failing"])
    return True


def _say(turn: Turn, offered: told.Sections, notices: set[str]) -> None:
    """A notice that the scan is partial qualifies the other lines, and is nothing by itself."""
    careful = offered.get("Careful", [])
    if careful:
        offered["Careful"] = [line for line in careful if line not in notices]
    turn.say(_TITLE, offered, {"Careful": [line for line in careful if line in notices]})


def _is_notice(caution: dict[str, object]) -> bool:
    return caution["kind"] in ("incomplete", "provider") and not caution["claims"]


def _may_be_a_lens(prompt: str) -> bool:
    """ "Commit it" names no code, but a claim or a workflow may say how that is done here."""
    from memorix.core.terms import terms

    return not set(terms(prompt)).isdisjoint(terms("commit push merge rebase pr review lint format test"))


def _stands_alone(prompt: str) -> bool:
    return not re.match(_FOLLOWS_UP, prompt) and len(_own_terms(prompt)) >= _TERMS_OF_A_TASK


def _own_terms(prompt: str) -> set[str]:
    """Without the words of any task, and of the chores around one."""
    from memorix.core.terms import terms

    any_task = (
        "add change explain fail find fix get give help make need new remove show tell update use want work"
    )
    return set(terms(prompt[:2000])) - set(terms(f"{any_task} {_CHORES} ok okay yes yeah great"))
