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
_TICK = 0.05  # seconds by which a file's time may lag behind the clock
_RAN = ""  # in the place of a path: when the turn first ran a command that may have written
_END = "This is said once. Mend what applies, or say why it doesn't."
_END_OF_CLAIM = " If a claim is now out of date, revise it by its id with memorix_store."


def note_start(call: HookCall, root: Path) -> None:
    """The files that are dirty already. A command's edits of any other will be the conversation's own."""
    call.store.note_original(f"{call.by} start", root, _RAN, " ".join(map(repeats.mark, _dirty(root))))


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
                call.store.note_original(call.by, root, name, _original(call, root, path))


def _original(call: HookCall, root: Path, path: str) -> str:
    """A file that is as the last turn left it keeps the original that it had then."""
    from memorix.codegraph.files import name_reason

    # A short line can be worked out from its hash.
    if name_reason(path.rpartition("/")[2]) == "secret" or (before := _before(call, root / path)) is None:
        return AS_COMMITTED
    left_as = call.store.originals(_left_as(call, root / path, before))
    return left_as.get(root, {}).get(_RAN, line_hashes(before))


def _left_as(call: HookCall, file: Path, text: str) -> str:
    return f"{call.by} {repeats.mark(f'{file} {text}')}"


def _before(call: HookCall, file: Path) -> str | None:
    """None if the edit has been made, and can't be undone from what the event says."""
    text, is_done = text_of(file), call.event.hook.moment != "before_tool"
    changes = [one for one in call.event.changes if one.file.resolve() == file]
    is_made = any(
        new in text and (not old or old in new or old not in text) for _, old, new in changes if new
    )
    if not (is_done or is_made):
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
                if own := _own_edits(call, root, originals):
                    _tell(call, root, own, room - _FRAME_TOKENS)


def _own_edits(call: HookCall, root: Path, originals: dict[str, str]) -> dict[str, str]:
    """With what the turn's commands wrote. A dirty file counts only if it was seen before its edit."""
    at_start = call.store.originals(f"{call.by} start").get(root, {}).get(_RAN)
    since = originals.pop(_RAN, None)
    for path, hashes in originals.items():
        call.store.note_original(_left_as(call, root / path, text_of(root / path)), root, _RAN, hashes)
    for path in _dirty(root) if since and at_start is not None else ():
        with suppress(OSError):
            if (root / path).stat().st_mtime > float(since or 0) - _TICK:
                originals.setdefault(path, AS_COMMITTED)
    unseen = (path for path, hashes in originals.items() if hashes == AS_COMMITTED)
    dirty = set((at_start or "").split())
    others = {path for path in unseen if repeats.mark(path) in dirty}
    return {path: hashes for path, hashes in originals.items() if path not in others}


def _dirty(root: Path) -> list[str]:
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
