"""Checks of the private data: its folder, the project's place in it, the ledgers and their search tables."""

import os
import stat
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.files import DRAFTS, make_folder, remedy, write_whole
from memorix.core.ids import new_id
from memorix.core.operations import operation
from memorix.core.text import counted
from memorix.health import hook_log
from memorix.health.status import Check, why_writes_fail
from memorix.knowledge.claims.index.drift import drift, rebuild
from memorix.knowledge.relatives import finding, unseen_ledgers
from memorix.project import Project
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import UNREGISTERED, USER_FOLDER, unregistered
from memorix.store.health import ledger_fault

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# The folder may be shared with another program, whose files are none of our business.
_OURS = ("projects", USER_FOLDER, "projects.db", hook_log.NAME)


def directory(folder: Path) -> Check:
    probe = folder / DRAFTS.replace("*", new_id())
    try:
        make_folder(folder, private=True)
        write_whole(probe, b"probe\n", private=True)
        probe.unlink()
    except OSError as error:
        fix = f"{remedy(error)} Or set MEMORIX_DATA_DIR to a folder that you can write to."
        return Check("data-directory", False, f"Cannot write to {folder}: {error.strerror}.", fix)
    return Check("data-directory", True, f"{folder} is writable.")


def permissions(folder: Path) -> Check | None:
    if os.name != "posix":  # access lists decide there, and a user's data folder is private by default
        return None
    held = [folder / name for name in _OURS if (folder / name).exists() and folder.stat().st_mode & _OTHERS]
    if not (exposed := [path for path in held if path.stat().st_mode & _OTHERS]):
        return Check("permissions", True, "Only you can read the data.")

    def close() -> None:
        for path in exposed:
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)

    message = f"Other users can reach {', '.join(map(str, exposed))}."
    return Check("permissions", False, message, "Take their access away with `chmod go-rwx`.", close)


def identity(project: Project) -> Check:
    if project.home.name == UNREGISTERED:
        raise unregistered(project.home / LEDGER_NAME)
    for other in unseen_ledgers(project)[:1]:
        fix = f"If it is this project's, run `{other.command}`. If not, run `{other.command} --ignore`."
        return Check("project", False, f"{finding(other)}.", fix)
    known = project.aliases
    by = f"its origin {known.remote}" if known.remote else "its first commit" if known.head else "its folder"
    return Check("project", True, f"{project.root} is known by {by}, and has the id {project.home.name}.")


def ledger(project: Project) -> Check:
    if fault := next(filter(None, map(ledger_fault, _ledger_folders(project))), None):
        raise MemorixError(fault)
    file = project.home / LEDGER_NAME
    return Check("ledger", True, f"{file} is sound." if file.exists() else "Nothing is stored yet.")


def ledger_writes(project: Project) -> Check:
    if fault := why_writes_fail(project):
        raise MemorixError(fault)
    return Check("ledger-writes", True, "A test write succeeded.")


@operation
def search_tables(project: Project) -> Check:
    memory = project.memory
    drifted = {shelf: why for shelf in memory.shelves() if (why := drift(shelf))}
    if not drifted:
        return Check(
            "search-tables", True, f"They match the ledger: {counted(memory.count, 'claim')} in use."
        )
    return Check(
        "search-tables",
        False,
        f"They have drifted from the ledger: {'; '.join(drifted.values())}.",
        "`memorix doctor --fix` builds them again from the ledger, and loses nothing.",
        lambda: list(map(rebuild, drifted)),
    )


def _ledger_folders(project: Project) -> list[Path]:
    user = project.settings.data_dir / USER_FOLDER
    return [project.home, *([user] if user.exists() else [])]
