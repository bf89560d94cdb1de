"""A tool's event: the warnings on the files in hand, the files that it changed, and what it showed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.redacted_names import redacted_name
from memorix.surfaces.hooks import openings, repeats
from memorix.surfaces.hooks.call import HookCall, place_of, version

if TYPE_CHECKING:
    from memorix.capture.conversations.shell import Step

_BUDGET = 300
_FRAME_TOKENS = 50  # the title, the headings and the count of what was left out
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
    changed, seen = _by_project(call, written), _by_project(call, [*written, *read])
    if changed and event.hook.moment == "after_tool":
        _note_edits(call, changed)
    if is_done:
        _note_outcome(call, steps)
    if event.hook.speaks:
        for root, paths in seen.items():
            _warn(call, root, paths)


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

        if tested := runs(steps, event.output, event.exit_code):
            from memorix.surfaces.hooks.test_runs import on_runs

            on_runs(call, tested)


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


def _warn(call: HookCall, root: Path, paths: Sequence[str]) -> None:
    anchored, seen_at = _anchored(call, root)
    known = call.known()
    # A file is looked at once, until the ledger or the commit changes.
    marks = {path: repeats.mark(f"{root}/{path} {seen_at}") for path in paths if _places(path, anchored)}
    paths = [path for path, mark in marks.items() if mark not in known]
    if not paths or not (room := call.room(_BUDGET)):
        return
    from memorix.workset.quoting import inert
    from memorix.workset.reminders import warnings_at

    def is_told(id_: str) -> bool:
        return repeats.is_told(id_, known) or repeats.mark(id_) in known

    places = list(dict.fromkeys(place for path in paths for place in _places(path, anchored)))
    found = warnings_at(call.project(root), places, call.event.agent, is_told, room - _FRAME_TOKENS)
    named = inert(paths[0], 100) + " and others" * (len(paths) > 1)
    where = "" if root == call.root else f" in {inert(root.name, 40)}"
    is_plain = re.fullmatch(r"\w[\w./-]{0,99}", places[0]) and root == call.root
    more = f"{len(found.left_out)} more" + (f": memorix search {places[0]}" if is_plain else ".")
    call.say(openings.ON_FILES.format(named + where), found.lines, end=more if found.left_out else "")
    # Those that were left out don't trickle in with each further look, though a prompt may still bring them.
    call.note([*marks.values(), *map(repeats.mark, found.left_out)])


def _anchored(call: HookCall, root: Path) -> tuple[dict[str, list[str]], str]:
    """The paths that have claims, and that list's version. Asking the ledger takes git and many imports."""
    noted = call.store.anchored(root)
    if noted and noted.version == version(root, noted.home):
        return noted.paths, noted.version
    from memorix.knowledge.conversation_state import Anchored
    from memorix.workset.reminders import anchored_paths

    project = call.project(root)
    now = version(root, str(project.home))
    call.store.note_anchored(root, noted := Anchored(str(project.home), now, anchored_paths(project)))
    return noted.paths, now


def _places(path: str, anchored: dict[str, list[str]]) -> list[str]:
    """The anchored paths that speak of this file, nearest first."""
    parts = path.split("/")
    around = ("/".join(parts[:depth]) for depth in range(len(parts), 0, -1))
    return [place for one in around if one in anchored for place in (one, *anchored[one])]
