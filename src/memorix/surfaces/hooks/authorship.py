"""Which of a turn's edits are the agent's own, while a person may be at work in the same checkout.

A file is kept as hashes of its lines, from before the agent's first edit and after its last.
"""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.redacted_names import redacted_name
from memorix.surfaces.hooks import repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.files import text_of
from memorix.workset.review import AS_COMMITTED, line_hashes

if TYPE_CHECKING:
    from memorix.capture.conversations.shell import Step

_TICK = 0.02  # seconds by which a file's time may lag behind the clock
_UNSEEN = 5.0  # seconds that a command is taken to last, if only its start or its end was reported
_WHOLE = ""  # in the place of a path, for a record that is about none
_IN_PLACE = r"\b(?:sed|perl)\b.* (?:-[a-z]*i|--in-place)"
# What git checks out, pulls or takes from a stash is somebody's earlier work.
_WRITES_NO_CODE = r"(?:git(?! (?:apply|mv)\b)|gh|sleep|wait|mkdir|export|source|memorix)(?: |$)"


def note_start(call: HookCall, root: Path) -> None:
    """The files that are dirty already. A command's edits of any other will be the conversation's own."""
    call.store.note_original(f"{call.by} start", root, _WHOLE, " ".join(map(repeats.mark, _dirty(root))))


def note_step(call: HookCall, written: Mapping[Path, Sequence[str]], steps: Sequence[Step]) -> None:
    """Before or after a tool runs."""
    store, is_done = call.store, call.event.hook.moment != "before_tool"
    if call.root and (writing := [*filter(_may_write, steps)]):
        # Telling a runner is slow, and is done anyway once a command has ended.
        moment = f"{time.time()} {'starts' if not is_done else 'tested' if _only_test(writing) else 'ends'}"
        store.note_original(f"{call.by} ran", call.root, moment, repeats.mark(call.event.command))
    for root, paths in written.items():
        noted = store.originals(call.by).get(root, {})
        for path in paths:
            if (name := redacted_name(path)) not in noted:
                store.note_original(call.by, root, name, noted.setdefault(name, _original(call, root, path)))
            elif not is_done:
                store.note_original(call.by, root, name, _caught_up(call, root, name, noted[name]), anew=True)
            if noted[name] != AS_COMMITTED:
                left = line_hashes(text_of(root / path)) if is_done else ""
                store.note_original(f"{call.by} left", root, name, left, anew=True)


def take_own_edits(call: HookCall) -> dict[Path, dict[str, str]]:
    """By project and path, the `line_hashes` that a file would have without them, or `AS_COMMITTED`."""
    noted = call.store.originals(call.by)
    roots = [*dict.fromkeys([*noted, *call.store.originals(f"{call.by} ran")])]
    try:
        on = (root for root in roots if root.is_dir() and call.is_on(root))
        return {root: own for root in on if (own := _own_edits(call, root, noted.get(root, {})))}
    finally:
        for kind in ("", " ran", " left") if roots else ():
            call.store.drop_originals(call.by + kind)


def _may_write(step: Step) -> bool:
    from memorix.capture.conversations.shell import only_looks

    line = " ".join(step.words)[:2000]
    if only_looks(step):
        return bool(re.search(_IN_PLACE, line)) or any("." in name for name in step.written)
    return not re.match(_WRITES_NO_CODE, line)


def _only_test(steps: Sequence[Step]) -> bool:
    """A test run is when a person is likeliest to edit, and it writes no code itself."""
    from memorix.capture.conversations.invocations import read_call

    return all(read_call(step.words) for step in steps)


def _original(call: HookCall, root: Path, path: str) -> str:
    """A file that is as the last turn left it keeps the original that it had then."""
    from memorix.codegraph.files import name_reason

    # A short line can be worked out from its hash.
    if name_reason(path.rpartition("/")[2]) == "secret" or (before := _before(call, root / path)) is None:
        return AS_COMMITTED
    left_as = call.store.originals(_left_as(call, root / path, before))
    return left_as.get(root, {}).get(_WHOLE, line_hashes(before))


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


def _caught_up(call: HookCall, root: Path, path: str, original: str) -> str:
    """The original, with what others have done to the file since the agent left it, outside its own lines."""
    left = call.store.originals(f"{call.by} left").get(root, {}).get(path, "").split()
    now = line_hashes(text_of(root / path)).split() if left else []
    if left == now or _is_within(root / path, _commands(call, root)):
        return original
    from difflib import SequenceMatcher

    was = original.split()
    untouched = SequenceMatcher(None, left, was).get_matching_blocks()
    for _, a, b, c, d in reversed(SequenceMatcher(None, left, now).get_opcodes()):
        for shift in [to - at for at, to, size in untouched if at <= a and b <= at + size][:1]:
            was[a + shift : b + shift] = now[c:d]
    return " ".join(was)


def _commands(call: HookCall, root: Path) -> list[tuple[float, float]]:
    """From when until when the turn ran something that may have written."""
    ran = call.store.originals(f"{call.by} ran").get(root, {})
    moments = sorted((float(one.split()[0]), one.split()[1], command) for one, command in ran.items())
    spans, started = dict[float, float](), dict[str, float]()
    for at, what, command in moments:
        if what == "starts":
            started[command], spans[at] = at, at + _UNSEEN
        elif what == "ends":
            spans[started.pop(command, max(moments[0][0], at - _UNSEEN))] = at
        elif command in started:
            spans.pop(started.pop(command), None)
    return [(start, end) for start, end in spans.items() if start < end]


def _is_within(file: Path, spans: Sequence[tuple[float, float]]) -> bool:
    with suppress(OSError):
        written = file.stat().st_mtime
        return any(start - _TICK < written <= end for start, end in spans)
    return False


def _own_edits(call: HookCall, root: Path, noted: Mapping[str, str]) -> dict[str, str]:
    """With what the turn's commands wrote. A dirty file counts only if it was seen before its edit."""
    own = {path: _caught_up(call, root, path, hashes) for path, hashes in noted.items()}
    for path, hashes in own.items():
        call.store.note_original(_left_as(call, root / path, text_of(root / path)), root, _WHOLE, hashes)
    at_start = call.store.originals(f"{call.by} start").get(root, {}).get(_WHOLE)
    if at_start is not None and (spans := _commands(call, root)):
        own |= {
            path: AS_COMMITTED for path in _dirty(root) if path not in own and _is_within(root / path, spans)
        }
    dirty = set((at_start or "").split())
    return {path: one for path, one in own.items() if one != AS_COMMITTED or repeats.mark(path) not in dirty}


def _dirty(root: Path) -> list[str]:
    """Without the project's checkout, which would load the index for turns that wrote nothing."""
    from memorix.repo.git import fields, git_status

    if not (root / ".git").exists():
        return []
    return [entry[3:] for entry in fields(git_status(root, "--porcelain", "-z", "--no-renames", "-uall"))]
