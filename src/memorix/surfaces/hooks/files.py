"""The claims on the files that an agent reads or edits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.globs import EVERYWHERE, covers
from memorix.core.limits import LARGEST_DOCUMENT
from memorix.core.text import decode
from memorix.surfaces.hooks import openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.watchlists import keep_up, watchlist

if TYPE_CHECKING:
    from memorix.workset.cues.edits import Edit

_BUDGET = 300
_FRAME_TOKENS = 50  # the title, the headings and the count of what was left out


def on_files(call: HookCall, root: Path, paths: Sequence[str], edits: Sequence[Edit]) -> None:
    watched, anchored, known = keep_up(call, root), watchlist(call, root, "paths"), call.known()
    # A file is looked at once, until the ledger or the commit changes, and again for each function of it
    # that is edited. Among many claims a read brings less, so its first edit has a look of its own.
    is_edit = bool(edits) and watched.is_crowded
    marks = {path: repeats.mark(f"{root}/{path} {watched.version} {is_edit}") for path in paths}
    edited = [id_ for edit in edits for id_ in _on_edited_code(call, root, edit)]
    edited = [id_ for id_ in edited if not repeats.is_told(id_, known) and _looked(id_) not in known]
    paths = [path for path in paths if _places(path, anchored) and (edited or marks[path] not in known)]
    if not paths or not (room := call.room(_BUDGET)):
        return
    from memorix.workset.quoting import inert
    from memorix.workset.reminders import Focus, warnings_at

    def is_told(id_: str) -> bool:
        return repeats.is_told(id_, known) or (
            repeats.mark(id_) in known and id_ not in edited and not is_edit
        )

    places = list(dict.fromkeys(place for path in paths for place in _places(path, anchored)))
    conversation = call.conversation()
    focus = Focus(
        f"{conversation.task}\n{conversation.latest}" if watched.is_crowded else None, edited, is_edit
    )
    found = warnings_at(call.project(root), places, call.event.agent, is_told, room - _FRAME_TOKENS, focus)
    named = inert(paths[0], 100) + " and others" * (len(paths) > 1)
    where = "" if root == call.root else f" in {inert(root.name, 40)}"
    is_plain = re.fullmatch(r"\w[\w./-]{0,99}", places[0]) and root == call.root
    more = f"{len(found.left_out)} more" + (f": memorix search {places[0]}" if is_plain else ".")
    call.say(openings.ON_FILES.format(named + where), found.lines, end=more if found.left_out else "")
    # Those that were left out don't trickle in with each further look, though a prompt may still bring them.
    call.note([*(marks[path] for path in paths), *map(repeats.mark, found.left_out), *map(_looked, edited)])


def _on_edited_code(call: HookCall, root: Path, edit: Edit) -> list[str]:
    if not (rows := [row for row in watchlist(call, root, "symbols") if row[1] == edit.path]):
        return []
    from memorix.workset.cues.symbols import SymbolCue, about_edited_code

    return about_edited_code([SymbolCue(*row) for row in rows], edit)


def text_of(file: Path) -> str:
    """Empty for one that is missing or large."""
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= LARGEST_DOCUMENT:
            return decode(file.read_bytes()).replace("\r\n", "\n")
    return ""


def _looked(id_: str) -> str:
    return repeats.mark(f"edited {id_}")


def _places(path: str, anchored: dict[str, list[str]]) -> list[str]:
    """The anchored paths that speak of this file, nearest first."""
    parts = path.split("/")
    around = ("/".join(parts[:depth]) for depth in range(len(parts), 0, -1))
    places = [place for one in around if one in anchored for place in (one, *anchored[one])]
    is_covered = any(covers([pattern], path) for pattern in anchored.get(EVERYWHERE, ()))
    return [path, *places] if is_covered else places
