"""List the ledgers in the data directory, merge another into this project's, and split them again."""

from __future__ import annotations

import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.capture.imports.exports import import_export, ledger_lines
from memorix.capture.imports.intake import Tally
from memorix.core.errors import MemorixError
from memorix.core.files import write_whole
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import blanked
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.passages.keeping import choice_in, choose
from memorix.knowledge.passages.store import PassageStore
from memorix.knowledge.purge import erasing
from memorix.knowledge.purge.quotes import Quotes
from memorix.knowledge.workspace.folder import PRIVATE_NAME
from memorix.ledgers.homes import project_home, split_home, twins
from memorix.repo.identity import aliases
from memorix.repo.root import find_root
from memorix.store import registry, restoring
from memorix.store.faults import MERGED_NAME, LedgerError
from memorix.store.ledger import Ledger
from memorix.store.sqlite import locked

if TYPE_CHECKING:
    from memorix.project import Project

_log = logging.getLogger(__name__)

_SHORTEST_ID = 4


class LedgerJson(TypedDict):
    id: str
    current: bool  # it is this project's
    records: int | None  # None if it can't be read
    origins: list[str]
    places: list[str]


class Ledgers(TypedDict):
    ledgers: list[LedgerJson]


class Merged(TypedDict):
    id: str | None  # of the ledger that was taken in; None if it is this project's already
    added: int  # records
    set_aside: str | None  # where the other ledger is kept
    workspace_set_aside: str | None  # where its workspace is, if this project has one of its own
    warnings: list[str]


@operation
def list_ledgers(project: Project) -> Ledgers:
    """This project's, and every other that holds anything."""
    ours = project.home  # first, so that a new project is in the list
    homes = sorted(registry.homes(project.settings.data_dir), key=lambda home: home != ours)
    found = (_described(project, home) for home in homes)
    return {"ledgers": [one for one in found if one["current"] or one["records"] != 0]}


def _described(project: Project, home: Path) -> LedgerJson:
    records, names = None, registry.names_of(home)
    with closing(Ledger(home, project.clock)) as ledger, suppress(LedgerError):
        records = ledger.last()[0]
    return {
        "id": home.name,
        "current": home == project.home,
        "records": records,
        "origins": [name.removeprefix("origin:") for name in names.aliases if name.startswith("origin:")],
        "places": list(dict.fromkeys(registry.last_path(str(place[0])) for place in names.places)),
    }


@operation
def merge_ledger(project: Project, other: str | Path) -> Merged:
    """Takes in another ledger, named by its id or its project's folder. Both projects then share this one.

    The other is set aside. A merge that is interrupted loses nothing, and can be run again.
    """
    memory, data_dir, ours = project.memory, project.settings.data_dir, project.home
    theirs = _find(data_dir, str(other))
    if theirs == ours:
        return {"id": None, "added": 0, "set_aside": None, "workspace_set_aside": None, "warnings": []}
    tally = Tally()
    with closing(Ledger(theirs, project.clock)) as ledger, ledger.held():
        ledger.check()
        purged = _purged_here_alone(memory, ledger)
        quotes = (
            Quotes([id_ for claim in purged for id_ in claim.ids], ledger.everything()) if purged else None
        )
        import_export(memory, "\n".join(ledger_lines(ledger, "project")), f"The ledger {theirs.name}", tally)
        ledger.close()
        _take_passages(project, theirs)
        with ledger.explained():
            kept = restoring.set_aside(ledger.path, ours, project.clock, "merged")
            pages = _take_workspace(theirs, ours)
            registry.redirect(data_dir, theirs.name, ours.name)
            write_whole(theirs / MERGED_NAME, f"{ours.name}\n".encode(), private=True)
    _clear(theirs, ours)
    if quotes:  # what was set aside still has their words
        erasing.sweep(memory, memory.shelf("project"), purged, quotes)
    memory.usage.count_day(tally.claims)  # they have had no chance to be used here
    project.signal("claim_written")
    return {
        "id": theirs.name,
        "added": tally.counts["added"],
        "set_aside": str(kept) if kept else None,
        "workspace_set_aside": str(pages) if pages else None,
        "warnings": tally.warnings,
    }


@operation
def ignore_ledger(project: Project, other: str | Path) -> str:
    """Stops suggesting that another ledger be merged into this project's. Returns its id."""
    theirs = _find(project.settings.data_dir, str(other))
    if theirs == project.home:
        raise MemorixError(
            f"{one_line(str(other))} has this project's own ledger. `memorix merge` lists the others."
        )
    with project.memory.ledger.explained():
        registry.rule_out(project.settings.data_dir, project.home.name, theirs.name)
    return theirs.name


@operation
def split_ledger(project: Project) -> str:
    """Ends a merge: this project keeps a copy of all that is known, and goes on alone. Returns its new id."""
    with project.memory.ledger.explained():
        home = split_home(project.home, project.aliases)
    if not home:
        raise MemorixError(
            "No merge ties this project to one with another origin. To part a clone from the others,"
            " give it its own origin with `git remote set-url`."
        )
    project.close()
    return home.name


def rejoin(project: Project) -> None:
    """Merges ledgers that parted and have one origin again, as when clones learn of a rename one by one.

    What would set a page aside, or fails, is left to `memorix merge`.
    """
    data_dir = project.settings.data_dir
    try:
        with locked(data_dir / "rejoin.lock"):
            # Set here, since a project that looks for its own home would rejoin again.
            project.home = project_home(data_dir, project.aliases)
            for other in twins(project.home, project.aliases):
                if not _workspaces_differ(other, project.home):
                    merge_ledger(project, other.name)
    except (MemorixError, OSError, sqlite3.Error) as error:
        _log.info("The ledgers of one origin stay apart for now: %s", error)


def _purged_here_alone(memory: Memory, other: Ledger) -> list[Claim]:
    purged = (claim for claim in memory.every(live=False) if claim.retired == "purged")
    return [
        claim
        for claim in purged
        if any(event != blanked(event) for id_ in claim.ids for event in other.events(id_))
    ]


def _workspaces_differ(*homes: Path) -> bool:
    contents = [
        {
            file.relative_to(home): file.read_bytes()
            for file in (home / PRIVATE_NAME).rglob("*")
            if file.is_file()
        }
        for home in homes
        if (home / PRIVATE_NAME).is_dir()
    ]
    return any(one != contents[0] for one in contents)


def _find(data_dir: Path, name: str) -> Path:
    if Path(name).expanduser().is_dir():
        return project_home(data_dir, aliases(find_root(Path(name))))
    found = [home for home in registry.homes(data_dir) if home.name.startswith(name.lower())]
    if len(found) != 1 or len(name) < _SHORTEST_ID:
        raise MemorixError(
            f"{one_line(name, 80)!r} is neither a folder nor one ledger's id. `memorix merge` lists them."
        )
    return found[0]


def _take_passages(project: Project, theirs: Path) -> None:
    if choice_in(theirs) is False or choice_in(project.home) is None:  # a refusal outweighs a yes
        choose(project.home, choice_in(theirs))
    with closing(PassageStore(theirs)) as other:
        if other.exists():
            with project.passages.writing():
                project.passages.take_in(other)


def _take_workspace(theirs: Path, ours: Path) -> Path | None:
    """Returns where it was set aside, if this project has a private workspace of its own."""
    if not (theirs / PRIVATE_NAME).is_dir():
        return None
    if not (ours / PRIVATE_NAME).exists():
        (theirs / PRIVATE_NAME).rename(ours / PRIVATE_NAME)
        return None
    return (theirs / PRIVATE_NAME).rename(restoring.free_name(ours, "workspace-merged"))


def _clear(theirs: Path, ours: Path) -> None:
    """No purge would reach the copies of claims in that folder."""
    for path in theirs.iterdir():
        with suppress(OSError):  # open in a server on Windows
            if path.name == restoring.SET_ASIDE:
                path.rename(restoring.free_name(ours, f"from-{theirs.name[:8]}"))
            elif path.name != MERGED_NAME:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
