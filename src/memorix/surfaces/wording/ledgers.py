"""What a backup, a restore, a merge or a split did."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memorix.core.clock import minute
from memorix.core.text import one_line
from memorix.store.faults import RESTORE_COMMAND

if TYPE_CHECKING:
    from memorix.ledgers.backups import BackedUp, Backups, Loss, Restored
    from memorix.ledgers.merging import Ledgers, Merged

_QUOTED = 20


def backed_up(done: BackedUp) -> str:
    if not done["backups"]:
        return "Nothing is stored yet, so there is nothing to back up."
    [taken] = done["backups"]
    if not (folder := done["copied_to"]):
        return f"Backed up {taken['records']} records to {taken['path']}."
    also = f" and {done['workspace_files']} files of the workspace" if done["workspace_files"] else ""
    return f"Backed up {taken['records']} records{also} to {folder}. A later purge can't reach this copy."


def backup_list(found: Backups) -> str:
    lines = [
        f"{one['number']:>4}  {minute(one['at'])}  {one['records']:>7} records  {one['label']}"
        for one in found["backups"]
    ]
    return "\n".join([*lines, f"They are in {found['folder']}."]) if lines else "There are no backups yet."


def restored(done: Restored) -> str:
    if not done["restored"]:
        sound = f"The ledger is sound. To go back to an earlier one, name it: `{RESTORE_COMMAND} NUMBER`."
        return sound if done["records"] else "Nothing is stored yet, and there are no backups."
    records, salvaged, was_damaged = done["records"], done["salvaged"], done["was_damaged"]
    parts = [
        f"{records - salvaged} from {done['backup']}" if done["backup"] else "there was no usable backup"
    ]
    if salvaged:
        parts.append(f"{salvaged} read from the {'damaged' if was_damaged else 'replaced'} ledger")
    lines = [f"Restored {records} records: {'; '.join(parts)}."]
    lines += [f"Passed over {path}, which is damaged." for path in done["passed_over"]]
    if done["set_aside"]:
        undo = "Delete it once you are content." if was_damaged else "Restoring that file undoes this."
        lines.append(f"The ledger that was there is kept as {done['set_aside']}. {undo}")
    lines += _losses(done["lost"], was_damaged)
    if files := done["workspace_files"]:
        lines.append(f"Put back {files} missing files of the workspace. Those that were there are untouched.")
    return "\n".join(lines)


def _losses(lost: list[Loss] | None, was_damaged: bool) -> Iterator[str]:
    if lost is None:
        yield "What was written after the backup may be lost: no claim index is left to compare with."
        return
    if not lost:
        yield "Every claim is back as it was last seen."
    for what, head in (("claim", "Not brought back"), ("change", "Back without their latest changes")):
        if some := [loss for loss in lost if loss["what"] == what]:
            yield f"{head} ({len(some)}):"
            yield from (f"- [{loss['id'][:6]}] {one_line(loss['text'], 200)}" for loss in some[:_QUOTED])
            if len(some) > _QUOTED:
                yield f"- and {len(some) - _QUOTED} more"
    if lost and was_damaged:
        yield "Store again those that still hold, or `memorix import` a later export."
    yield "Workflow runs, proposals and checkpoints newer than the backup may be missing."


def ledger_list(found: Ledgers) -> str:
    lines = []
    for one in found["ledgers"]:
        size = "unreadable" if one["records"] is None else f"{one['records']} records"
        known_as = one_line(", ".join([*one["origins"], *one["places"]])) or "no project leads to it"
        lines.append(f"{'*' if one['current'] else ' '} {one['id'][:8]}  {size:>15}  {known_as}")
    return "\n".join([*lines, "* is this project's. `memorix merge ID` takes another into it."])


def merged(done: Merged, other: str) -> str:
    """`other` is the ledger as the user named it."""
    if not done["id"]:
        return f"{one_line(other)} already has this project's ledger."
    lines = [f"Added {done['added']} records. Whatever led to {done['id'][:8]} now leads to this ledger."]
    if done["set_aside"]:
        lines.append(f"The other ledger is kept as {done['set_aside']}.")
    if folder := done["workspace_set_aside"]:
        lines.append(f"Its workspace is kept in {folder}: copy over the text and workflows that you want.")
    return "\n".join([*lines, *done["warnings"]])


def ignored(id_: str) -> str:
    return f"{id_[:8]} counts as another project's ledger, and is left as it is."


def split_off(id_: str) -> str:
    return f"This project has a ledger of its own, {id_[:8]}, with all that was known so far."
