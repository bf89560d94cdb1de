"""The end of a turn that edited: what its own edits contradict, break or almost surely lack, said once.

What each file held before the turn is kept as hashes, so nothing that was there already is laid to the agent.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memorix.core.redacted_names import redacted_name
from memorix.surfaces.hooks import openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.files import text_of
from memorix.surfaces.hooks.watchlists import watchlist
from memorix.workset.review import AS_COMMITTED, line_hashes

_BUDGET = 350
_FRAME_TOKENS = 60
_RAN = ""  # in the place of a path: when the turn first ran a command that may have written
_END = "This is said once. Mend what applies, or say why it doesn't."
_END_OF_CLAIM = " If a claim is now out of date, revise it by its id with memorix_store."


def note_start(call: HookCall, root: Path) -> None:
    """The files that are dirty already. A command's edits of any other will be the conversation's own."""
    call.store.note_original(f"{call.by} start", root, _RAN, " ".join(map(repeats.mark, _dirty(call, root))))


def note_step(call: HookCall, written: Mapping[Path, Sequence[str]], may_write: bool) -> None:
    """Before or after a tool runs. `may_write` is true of a command that does more than look."""
    if not (written or may_write):
        return
    noted = call.store.originals(call.by)
    if may_write and call.root and _RAN not in noted.get(call.root, ()):
        call.store.note_original(call.by, call.root, _RAN, str(time.time()))
    for root, paths in written.items():
        for path in paths:
            if (name := redacted_name(path)) not in noted.get(root, ()):
                before = _before(call, root / path)
                call.store.note_original(
                    call.by, root, name, AS_COMMITTED if before is None else line_hashes(before)
                )


def _before(call: HookCall, file: Path) -> str | None:
    """None if the edit has been made, and can't be undone from what the event says."""
    text, is_done = text_of(file), call.event.hook.moment != "before_tool"
    changes = [one for one in call.event.changes if one.file.resolve() == file]
    if not is_done and not any(
        one.new in text and (one.old or "\0") not in text for one in changes if one.new
    ):
        return text if text or not file.exists() else None
    for _, old, new in reversed(changes):
        if old is None or not new or new not in text:
            return None
        text = text.replace(new, old, 1)
    return text if changes else None


def on_turn_end(call: HookCall) -> None:
    if call.event.reader or not (noted := call.store.originals(call.by)):
        return
    call.store.drop_originals(call.by)
    for root, originals in noted.items():
        if root.is_dir() and call.is_on(root) and (room := call.room(_BUDGET)):
            with call.logging_faults():
                if since := originals.pop(_RAN, None):
                    originals = (
                        dict.fromkeys(_written_since(call, root, float(since)), AS_COMMITTED) | originals
                    )
                if originals:
                    _tell(call, root, originals, room - _FRAME_TOKENS)


def _written_since(call: HookCall, root: Path, moment: float) -> list[str]:
    if (at_start := call.store.originals(f"{call.by} start").get(root)) is None:
        return []
    found = []
    for path in _dirty(call, root):
        with suppress(OSError):
            # A file's time comes from a coarser clock.
            found += [path] * (
                repeats.mark(path) not in at_start[_RAN] and (root / path).stat().st_mtime > moment - 0.05
            )
    return found


def _dirty(call: HookCall, root: Path) -> list[str]:
    from memorix.repo.git import fields, git_status

    if not (root / ".git").exists():
        return []
    return [entry[3:] for entry in fields(git_status(root, "--porcelain", "-z", "--no-renames", "-uall"))]


def _tell(call: HookCall, root: Path, originals: Mapping[str, str], budget: int) -> None:
    from memorix.workset.budget import fit
    from memorix.workset.cues.edits import CodeCue
    from memorix.workset.quoting import inert
    from memorix.workset.review.turn import faults_of_turn

    cues = [CodeCue(*row) for row in watchlist(call, root, "code")]
    faults = faults_of_turn(call.project(root), originals, call.conversation().work(root)["files"], cues)
    known = call.known()
    new = {
        key: line
        for name, line in faults.items()
        if (key := repeats.mark(f"closing {root} {name}")) not in known
    }
    if lines := fit([*new.values()], budget):
        title = openings.ON_FILES.format(
            "this turn's edits" + f" in {inert(root.name, 40)}" * (root != call.root)
        )
        is_stale = any(getattr(line, "kind", "") == "stale" for line in lines)
        call.say(title, lines, end=_END + _END_OF_CLAIM * is_stale, again=True)
        call.note([*new])
