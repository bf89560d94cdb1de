"""Other ledgers that may hold this project's memory, where that is not certain enough to use them."""

from __future__ import annotations

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from memorix.core.text import one_line
from memorix.ledgers.parting import has_lasting_mark, standing
from memorix.repo.identity import Aliases
from memorix.store import registry
from memorix.store.backups import LEDGER_NAME
from memorix.store.faults import LedgerError
from memorix.store.ledger import Ledger
from memorix.store.registry import KnownPlace

if TYPE_CHECKING:
    from memorix.project import Project


_log = logging.getLogger(__name__)


class Relative(NamedTuple):
    home: Path
    tie: Literal["same origin", "former origin", "checkout gone"]
    known_as: str  # its origin, or else its path

    @property
    def command(self) -> str:
        return f"memorix merge {self.home.name}"

    @property
    def finding(self) -> str:
        """Why it is suspected, as `doctor` and `status` give it."""
        name = one_line(self.known_as, 200)
        return {
            "same origin": f"Another clone of {name} has a memory of its own, which",
            "former origin": f"The memory of {name}, which once had this project's origin,",
            "checkout gone": f"The memory of {name}, which may be this project's earlier name,",
        }[self.tie] + " is not seen here"


def relatives(home: Path, project: Aliases) -> list[Relative]:
    """Without those that the user has ruled out."""
    data_dir = home.parents[1]
    try:
        with closing(registry.open_registry(data_dir)) as db:
            return _relatives(db, data_dir, home.name, project)
    except (OSError, sqlite3.Error) as error:
        _log.info("Looking for related ledgers without the list of projects: %s", error)
    with closing(registry.in_memory(data_dir)) as db:
        return _relatives(db, data_dir, home.name, project)


def _relatives(db: sqlite3.Connection, data_dir: Path, home: str, project: Aliases) -> list[Relative]:
    twins, renamed = (
        registry.homes_named(db, sort, project.remote) if project.remote else []
        for sort in ("origin", "former")
    )
    if len(renamed) > 1:  # several projects came from it, so it is a starter and no earlier name
        renamed = []
    if source := registry.place(db, (project.remote or "").removeprefix("file:")):
        twins.append(source.home)
    parted = {
        other for name in registry.named(db, home, "kin") for other in registry.homes_named(db, "kin", name)
    }
    passed_over = {home, *registry.named(db, home, "unrelated")}
    roots = set(registry.named(db, home, "root"))
    found = []
    for folder in registry.homes(data_dir):
        other = folder.name
        if other in passed_over or not (folder / LEDGER_NAME).exists():
            continue
        places = registry.places(db, other)
        names = [*registry.named(db, other, "origin")[-1:], *(seen.last_path for seen in places), other]
        if other in twins:
            found.append(Relative(folder, "same origin", names[0]))
        elif other in parted:
            continue
        elif other in renamed:
            found.append(Relative(folder, "former origin", names[0]))
        elif not standing(data_dir, places, project) and (
            _has_same_history(roots, set(registry.named(db, other, "root")), places, project)
            or any(_was_this_folder(folder, seen, project) for seen in places)
        ):
            found.append(Relative(folder, "checkout gone", names[0]))
    return found


def _has_same_history(
    our_roots: set[str], their_roots: set[str], places: list[KnownPlace], project: Aliases
) -> bool:
    if our_roots and their_roots:
        return bool(our_roots & their_roots)
    return any(seen.head and project.has(seen.head) for seen in places)  # a shallow clone has no root commit


def _was_this_folder(home: Path, seen: KnownPlace, project: Aliases) -> bool:
    """As when its `.git` was deleted, or made anew."""
    if seen.last_path != project.place:
        return False
    cannot_tell = not (seen.head or has_lasting_mark(seen))
    return cannot_tell or project.existed_at((home / LEDGER_NAME).stat().st_mtime_ns, as_repository=False)


def unseen_ledgers(project: Project) -> list[Relative]:
    """Those that hold anything."""
    return [other for other in relatives(project.home, project.aliases) if not _is_empty(project, other)]


def unseen_by_newcomer(project: Project) -> list[Relative]:
    """For a Workset, which says it only on a project's first day of use, or while it has no claims."""
    memory = project.memory
    with suppress(LedgerError):  # the Workset says that instead
        # A claim that was never used has been idle for as long as the project has been in use.
        if memory.usage.days_of_use() <= 1 or not memory.ledger.last()[0]:
            return unseen_ledgers(project)
    return []


def _is_empty(project: Project, other: Relative) -> bool:
    with closing(Ledger(other.home, project.clock, wait=0)) as ledger, suppress(LedgerError):
        return not ledger.last()[0]
    return False
