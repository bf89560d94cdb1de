"""A tool's event: what it calls for, the files that it changed, and what it showed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.errors import MemorixError
from memorix.core.redacted_names import redacted_name
from memorix.surfaces.hooks import authorship, earlier, moments, repeats, turns
from memorix.surfaces.hooks.call import HookCall, place_of
from memorix.surfaces.hooks.events import Change, is_heard, speaks_before_tools
from memorix.surfaces.hooks.files import on_files, text_of

if TYPE_CHECKING:
    from memorix.capture.conversations.shell import Step
    from memorix.workset.cues.edits import Edit

_MOST_FILES = 40
_NAMING_CLAIMS = ("context", "remember", "search", "show")


def on_tool(call: HookCall) -> None:
    event = call.event
    is_done = event.hook.moment != "before_tool"
    read, written = (event.paths, []) if event.tool == "read" else ([], event.paths)
    steps = []
    if event.tool == "shell":
        from memorix.capture.conversations import shell

        steps = shell.steps(event.command, event.command_folder)
        read, written = shell.files(steps)
    changed = _by_project(call, written)
    seen = _by_project(call, [*written, *read] if is_done or not steps else written)
    if changed and event.hook.moment == "after_tool":
        _note_edits(call, changed)
    if call.root in seen and event.hook.moment == "after_tool":
        turns.note_files(call, changed.get(call.root) or seen[call.root], is_edit=call.root in changed)
    if is_done:
        _note_outcome(call, steps)
    if not is_heard(event.agent):
        return
    authorship.note_step(call, {} if event.hook.moment == "tool_failed" else changed, steps)
    # Our own commands quote claims, and that calls for nothing.
    for root in _roots(call, steps) if steps and not _our_subcommands(steps) else ():
        moments.on_command(call, root, steps)
        if is_done:
            moments.on_output(call, root, steps)
    edits = {} if event.hook.moment == "tool_failed" else _edits(call, steps)
    for root, own in edits.items():
        moments.on_edits(call, root, own)
    for root, paths in seen.items():
        on_files(call, root, paths, edits.get(root, ()))
        with call.logging_faults():
            earlier.on_code(call, root, paths, edits.get(root, ()))


def _roots(call: HookCall, steps: list[Step]) -> list[Path]:
    """The conversation's project, and the one that the command ends in."""
    place = place_of(steps[-1].folder / "_", call.root)
    return [root for root in dict.fromkeys((call.root, place and place[0])) if root and call.is_on(root)]


def _edits(call: HookCall, steps: list[Step]) -> dict[Path, list[Edit]]:
    event, changes = call.event, call.event.changes
    if "<<" in event.command:
        files = [step.folder / name for step in steps if step.words[:1] == ["cat"] for name in step.written]
        changes = [*changes, *(Change(file, None, event.command.partition("\n")[2]) for file in files[:1])]
    is_done = event.hook.moment != "before_tool"
    found: dict[Path, list[Edit]] = {}
    for file, old, new in changes[:_MOST_FILES]:
        # What a whole file held can be read only before it is written.
        if old is None and is_done and speaks_before_tools(event.agent):
            continue
        if new and (place := place_of(file, call.root)) and call.is_on(place[0]):
            from memorix.workset.cues.edits import Edit

            source = text_of(file)
            before = source if old is None and not is_done else old or ""
            found.setdefault(place[0], []).append(Edit(place[1], before, new, source))
    return found


def _by_project(call: HookCall, files: Sequence[Path]) -> dict[Path, list[str]]:
    found: dict[Path, list[str]] = {}
    for root, path in filter(None, (place_of(file, call.root) for file in files[:_MOST_FILES])):
        found.setdefault(root, []).append(path)
    return {root: paths for root, paths in found.items() if call.is_on(root)}


def _note_edits(call: HookCall, changed: dict[Path, list[str]]) -> None:
    with call.editing() as conversation:
        conversation.unsaved = True
        for root, paths in changed.items():
            work = conversation.work(root)
            work["files"] = list(dict.fromkeys([*map(redacted_name, paths), *work["files"]]))[:_MOST_FILES]


def _note_outcome(call: HookCall, steps: list[Step]) -> None:
    """Of a call that has ended: what one of our tools or commands showed, and how its tests went."""
    event = call.event
    ours = _our_subcommands(steps)
    if event.tool == "memorix" or ours:
        ids, marks = repeats.in_answer(event.output)
        call.note([*ids, *marks])
        # The answer to a write names the claim that was written before any other.
        is_write = ours[:1] == ["remember"] or (
            event.tool == "memorix" and "store" in event.tool_name.lower()
        )
        if ids and is_write and event.hook.moment == "after_tool":
            _note_stored(call, ids[0])
    if steps:
        from memorix.capture.conversations.runners import runs

        _note_uses(call, steps)
        if tested := runs(steps, event.output, event.exit_code, checks=True):
            from memorix.surfaces.hooks.test_runs import on_runs

            on_runs(call, steps, tested)


def _note_uses(call: HookCall, steps: list[Step]) -> None:
    """The command line doesn't know in which conversation's task it opened or confirmed a claim."""
    from memorix.capture.conversations.shell import memorix_subcommand

    for words in (step.words for step in steps if memorix_subcommand(step) == "claim"):
        action, id_, *_ = *words[words.index("claim") + 1 :], "", ""
        if call.root and action in ("show", "confirm") and not call.event.exit_code:
            memory = call.project(call.root).memory
            with suppress(MemorixError):  # the command failed too
                memory.usage.note_use(call.by, memory.find(id_).id)


def _our_subcommands(steps: list[Step]) -> list[str]:
    """Those whose output names claims, in the order in which they ran."""
    if not steps:
        return []
    from memorix.capture.conversations.shell import memorix_subcommand

    return [name for name in map(memorix_subcommand, steps) if name and name in _NAMING_CLAIMS]


def _note_stored(call: HookCall, stored: str) -> None:
    with call.editing() as conversation:
        conversation.stored = True
        if not call.root:
            return
        work = conversation.work(call.root)
        is_the_lesson = conversation.asked and not work["claims"] and len(work["proof"]) > 1
        work["claims"] = list(dict.fromkeys([stored, *work["claims"]]))[:10]
    if runs := work["proof"] or work["failing"][-1:]:
        from memorix.capture.conversations.test_runs import cite_runs

        cite_runs(call.project(call.root), [stored], runs, work["files"], call.by, is_the_lesson)
