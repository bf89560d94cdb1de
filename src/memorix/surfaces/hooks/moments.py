"""The steps that call for a claim: a command, an error, and an edit that breaks a rule."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.knowledge.conversation_state import SeenError
from memorix.surfaces.hooks import earlier, openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.watchlists import watchlist
from memorix.workset import tuning
from memorix.workset.cues import best

if TYPE_CHECKING:
    from memorix.capture.conversations.shell import Step
    from memorix.workset.cues.edits import Edit
    from memorix.workset.lines import Line

_BUDGET = 300
_FRAME_TOKENS = 25
_ERRORS_KEPT = 3
_OWN_COMPLAINT = r"(?:Exit code \d+\n|Output: )?[a-z]+: "  # as in "fatal: " or "ls: "
_TEMPORARY = r"(?:/private)?/(?:tmp|var/folders)(?:/|$)"
_STACK_TRACE = r"(?m)^(?:Traceback \(most|goroutine \d+ \[|\w{0,40}Error: .{0,300}\n +at )"


def on_command(call: HookCall, root: Path, steps: Sequence[Step]) -> None:
    if not (rows := watchlist(call, root, "commands")):
        return
    from memorix.workset.cues.commands import CommandCue, about_command

    steps = [step for step in steps if not _is_an_experiment(step, root)]
    scores, prepared = about_command([CommandCue(*row) for row in rows], steps)
    if prepared:
        call.note([*map(_had_moment, prepared)])
    call.say(openings.ON_COMMAND, _lines(call, root, scores, "about the command"), again=True)


def _is_an_experiment(step: Step, root: Path) -> bool:
    """What runs in a temporary folder is outside the project's rules."""
    return bool(re.match(_TEMPORARY, step.folder.as_posix())) and not step.folder.is_relative_to(root)


def on_edits(call: HookCall, root: Path, edits: Sequence[Edit]) -> None:
    """A rule that is being broken is worth telling once more, however the agent first heard it."""
    if not (rows := watchlist(call, root, "code")):
        return
    from memorix.workset.cues.edits import CodeCue, broken_rules

    scores = broken_rules([CodeCue(*row) for row in rows], edits)
    call.say(openings.ON_EDIT, _lines(call, root, scores, "the edit may break it", repeat=True), again=True)


def on_output(call: HookCall, root: Path, steps: Sequence[Step]) -> None:
    """Of a command that has ended. A pipe hides a failure's exit code, and Codex sends none."""
    from memorix.capture.conversations.shell import only_looks

    event = call.event
    shows_log = any(re.search(r"\.log\b", word) for step in steps for word in step.words)
    is_view = all(map(only_looks, steps)) and not re.match(_OWN_COMPLAINT, event.output)
    if not event.output or (is_view and not shows_log):
        return
    from memorix.capture.conversations.errors import COMPLAINT, printed_lines

    is_hidden = event.exit_code is None or any(step.before in ("|", "||", ";") for step in steps[1:])
    complains = is_hidden and any(re.search(COMPLAINT, line) for line in printed_lines(event.output))
    has_failed = bool(event.exit_code or event.hook.moment == "tool_failed" or complains)
    has_failed |= bool(re.search(_STACK_TRACE, event.output))
    if has_failed and not is_view:
        _note_error(call, root)
    on_error(call, root, has_failed)


def on_error(call: HookCall, root: Path, has_failed: bool) -> None:
    """All that is said about an error. A command that succeeds may print one too, as a warning."""
    lines: list[Line] = []
    if rows := watchlist(call, root, "errors"):
        from memorix.workset.cues.errors import ErrorCue, about_error

        scores = about_error([ErrorCue(*row) for row in rows], call.event.command, call.event.output)
        least = 0 if has_failed else tuning.WEIGHT_OF_SURE_ERROR
        sure = {id_: score for id_, score in scores.items() if score >= least}
        lines += _lines(call, root, sure, "about the error")
    if has_failed and not lines:
        with call.logging_faults():
            lines += earlier.on_error(call, root)
    call.say(openings.ON_ERROR, lines, again=True)


def _note_error(call: HookCall, root: Path) -> None:
    """For the claim that may be stored after it."""
    from memorix.capture.conversations.errors import telling_lines
    from memorix.core.redaction import redact

    if lines := telling_lines(call.event.output):
        command = redact(call.event.command[:2000])[:200]
        error = SeenError(root=str(root), at=time.time(), command=command, lines=lines, is_answered=False)
        with call.editing() as conversation:
            conversation.work(root)
            conversation.errors = [error, *conversation.errors][:_ERRORS_KEPT]


def _lines(
    call: HookCall, root: Path, scores: Mapping[str, float], why: str, repeat: bool = False
) -> list[Line]:
    """Each claim has one such moment. One that was only told among the standing rules still has it."""
    known = call.known()
    ids = [
        id_
        for id_ in best(scores)[: tuning.MOST_AT_A_STEP]
        if _had_moment(id_) not in known
        and (repeat or repeats.standing(id_) in known or not repeats.is_told(id_, known))
    ]
    if not ids or not (room := call.room(_BUDGET)):
        return []
    from memorix.workset.reminders import called_for

    call.note([_had_moment(id_) for id_ in ids])
    agent = None if repeat else call.event.agent  # whose own files may have said it
    return called_for(call.project(root), ids, agent, room - _FRAME_TOKENS, why).lines


def _had_moment(id_: str) -> str:
    return repeats.mark(f"moment of {id_}")
