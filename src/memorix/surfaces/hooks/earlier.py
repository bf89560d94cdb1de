"""Quotes what was said earlier about the functions that an agent opens or edits, or about an error."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.surfaces.hooks import openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.files import text_of
from memorix.surfaces.hooks.watchlists import keep_up
from memorix.workset import tuning

if TYPE_CHECKING:
    from memorix.knowledge.passages.index import Spot
    from memorix.knowledge.passages.store import PassageStore
    from memorix.workset.cues.edits import Edit
    from memorix.workset.lines import Line
    from memorix.workset.task import Task

_BUDGET = 300
_FRAME_TOKENS = 25
_MOST_FILES = 5
_SKIMMED = 200  # lines. A read of more says too little of where the work is for a commit to bear on it.


def on_code(call: HookCall, root: Path, paths: Sequence[str], edits: Sequence[Edit]) -> None:
    """Each function is looked at once when it is read, and once more when it is edited."""
    if not (store := _store(call, root)):
        return
    with closing(store), store.explained():
        floors = tuning.TIE_OF_PASSAGE_AT_STEP, tuning.FIRMNESS_OF_PASSAGE_AT_STEP
        spoken_of = {path: store.index.symbols_in(path, *floors) for path in paths[:_MOST_FILES]}
    known = call.known()
    in_hand = (
        spot
        for path, names in spoken_of.items()
        if names
        for spot in _in_hand(call, root, path, names, edits)
    )
    marks = {spot: repeats.mark(f"said of {root} {spot} {bool(edits)}") for spot in in_hand}
    spots = [spot for spot, mark in marks.items() if mark not in known]
    if not spots or not (room := call.room(_BUDGET)):
        return
    from memorix.workset.earlier.at_steps import passages_at
    from memorix.workset.quoting import inert

    def is_told(id_: str) -> bool:
        return repeats.is_told(id_, known)

    lines = passages_at(call.project(root), _task(call), spots, bool(edits), is_told, room - _FRAME_TOKENS)
    if not edits and _shown(call, text_of(root / spots[0][0])).count("\n") > _SKIMMED:
        lines = [line for line in lines if getattr(line, "kind", "") != "commit"]
    call.say(openings.ON_FILES.format(f"code in {inert(spots[0][0], 100)}"), lines)
    call.note([marks[spot] for spot in spots])


def on_error(call: HookCall, root: Path) -> list[Line]:
    if not (store := _store(call, root)):
        return []
    from memorix.capture.conversations.errors import error_marks, telling_lines

    error = telling_lines(call.event.output)
    with closing(store), store.explained():
        was_seen = store.index.with_error(error_marks(error), 1)
    known = call.known()
    if not was_seen or not (room := call.room(_BUDGET)):
        return []
    from memorix.workset.earlier.at_steps import passage_on_error

    return passage_on_error(
        call.project(root), _task(call), error, lambda id_: repeats.is_told(id_, known), room - _FRAME_TOKENS
    )


def _store(call: HookCall, root: Path) -> PassageStore | None:
    """It is found without opening the project, since most steps have no passage."""
    from memorix.knowledge.passages.store import PassageStore

    store = PassageStore(Path(keep_up(call, root).home))
    return store if store.exists() else None


def _in_hand(
    call: HookCall, root: Path, path: str, names: Sequence[str], edits: Sequence[Edit]
) -> list[Spot]:
    from memorix.workset.cues.edits import Edit
    from memorix.workset.cues.symbols import SymbolCue, about_edited_code

    shown = _shown(call, source := text_of(root / path))
    own = [edit for edit in edits if edit.path == path] or [Edit(path, shown, "", source)] * bool(
        shown and not edits
    )
    cues = [SymbolCue(name, path, name) for name in names]
    return [(path, name) for edit in own for name in about_edited_code(cues, edit)]


def _shown(call: HookCall, source: str) -> str:
    event = call.event
    return event.output if event.tool == "shell" else "\n".join(source.split("\n")[event.lines])


def _task(call: HookCall) -> Task:
    from memorix.workset.task import Task

    conversation = call.conversation()
    return Task(f"{conversation.task}\n{conversation.latest}", call.event.agent, call.own_id)
