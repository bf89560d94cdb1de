"""Whether a project's conversations are kept. They are not, until someone has asked for that."""

from __future__ import annotations

import logging
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.files import write_whole
from memorix.knowledge.passages.store import SWEPT

if TYPE_CHECKING:
    from memorix.project import Project

# Empty files, so that no export, backup or repository can carry the choice to another person.
_YES, _NO = "keep-conversations", "refuse-conversations"


def is_keeping(project: Project) -> bool:
    """The project's own choice counts before the one for all projects, and its settings may refuse both."""
    settings = project.settings
    choices = (choice_in(project.home), choice_in(settings.data_dir))
    return settings.keeps_conversations and next((one for one in choices if one is not None), False)


def since_sweep(project: Project) -> float:
    """The seconds since all transcripts were last looked at; 0 if they are not to be."""
    if not is_keeping(project):
        return 0
    try:
        swept = project.passages.note(SWEPT) if project.passages.exists() else None
    except sqlite3.Error as error:
        logging.getLogger(__name__).info("The time of the last sweep is unknown: %s", error)
        swept = None
    return abs(project.clock().timestamp() - float(swept or 0))


def may_quote(project: Project) -> bool:
    """What was kept is still quoted after an uninstall, but not after a refusal."""
    own = choice_in(project.home)
    is_refused = own is False or (own is None and choice_in(project.settings.data_dir) is False)
    return project.settings.keeps_conversations and not is_refused


def choice_in(folder: Path) -> bool | None:
    """Of a project's home, or of the data folder for all projects."""
    return False if (folder / _NO).exists() else True if (folder / _YES).exists() else None


def choose(folder: Path, choice: bool | None) -> None:
    if choice is not None:
        write_whole(folder / (_YES if choice else _NO), b"", private=True)
    for name in {True: [_NO], False: [_YES], None: [_YES, _NO]}[choice]:
        (folder / name).unlink(missing_ok=True)
