"""List the ledgers in the data directory, merge another into this project's, and split them again."""

import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TypedDict

from memorix.capture.imports.exports import import_export, ledger_lines
from memorix.capture.imports.intake import Tally
from memorix.core.errors import MemorixError
from memorix.core.files import write_whole
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import blanked
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.purge import erasing
from memorix.knowledge.purge.quotes import Quotes
from memorix.knowledge.workspace.folder import PRIVATE_NAME
from memorix.ledgers.homes import kin, project_home, split_home
from memorix.project import Project
from memorix.repo.identity import aliases
from memorix.repo.root import find_root
from memorix.store import registry, restoring
from memorix.store.faults import MERGED_NAME, LedgerError
from memorix.store.ledger import Ledger
from memorix.store.sqlite import locked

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
    message: str


class Merged(TypedDict):
    added: int  # records
    message: str


class Decided(TypedDict):
    message: str


@operation
def list_ledgers(project: Project) -> Ledgers:
    """This project's, and every other that holds anything."""
    found: list[LedgerJson] = []
    lines = []
    ours = project.home
    for home in sorted(registry.homes(project.settings.data_dir), key=lambda home: home != ours):
        records, names = None, registry.names_of(home)
        with closing(Ledger(home, project.clock)) as ledger, suppress(LedgerError):
            records = ledger.last()[0]
        if records != 0 or home == ours:
            origins = [name.removeprefix("origin:") for name in names.aliases if name.startswith("origin:")]
            places = list(dict.fromkeys(registry.last_path(str(place[0])) for place in names.places))
            found.append(
                LedgerJson(
                    id=home.name, current=home == ours, records=records, origins=origins, places=places
                )
            )
            size = "unreadable" if records is None else f"{records} records"
            known_as = one_line(", ".join([*origins, *places])) or "no project leads to it"
            lines.append(f"{'*' if home == ours else ' '} {home.name[:8]}  {size:>15}  {known_as}")
    lines.append("* is this project's. `memorix merge ID` takes another into it.")
    return {"ledgers": found, "message": "\n".join(lines)}


@operation
def merge_ledger(project: Project, other: str | Path) -> Merged:
    """Takes in another ledger, named by its id or its project's folder. Both projects then share this one.

    The other is set aside. A merge that is interrupted loses nothing, and can be run again.
    """
    memory, data_dir, ours = project.memory, project.settings.data_dir, project.home
    theirs = _find(data_dir, str(other))
    if theirs == ours:
        return {"added": 0, "message": f"{one_line(str(other))} already has this project's ledger."}
    tally = Tally()
    with closing(Ledger(theirs, project.clock)) as ledger, ledger.held():
        ledger.check()
        purged = _purged_here_alone(memory, ledger)
        quotes = (
            Quotes([id_ for claim in purged for id_ in claim.ids], ledger.everything()) if purged else None
        )
        import_export(memory, "\n".join(ledger_lines(ledger, "project")), f"The ledger {theirs.name}", tally)
        ledger.close()
        with ledger.explained():
            kept = restoring.set_aside(ledger.path, ours, project.clock, "merged")
            pages = _take_workspace(theirs, ours)
            registry.redirect(data_dir, theirs.name, ours.name)
            write_whole(theirs / MERGED_NAME, f"{ours.name}\n".encode(), private=True)
    _clear(theirs, ours)
    if quotes:  # what was set aside still has their words
        erasing.sweep(memory, memory.shelf("project"), purged, quotes)
    memory.usage.note(tally.claims)  # they have had no chance to be used here
    project.signal("claim")
    lines = [
        f"Added {tally.counts['added']} records. Whatever led to {theirs.name[:8]} now leads to this ledger.",
        *([f"The other ledger is kept as {kept}."] if kept else []),
        *(
            [f"Its workspace is kept in {pages}: copy over the text and workflows that you want."]
            if pages
            else []
        ),
        *tally.warnings,
    ]
    return {"added": tally.counts["added"], "message": "\n".join(lines)}


def ignore_ledger(project: Project, other: str | Path) -> Decided:
    """Stops suggesting that another ledger be merged into this project's."""
    theirs = _find(project.settings.data_dir, str(other))
    if theirs == project.home:
        raise MemorixError(
            f"{one_line(str(other))} has this project's own ledger. `memorix merge` lists the others."
        )
    with project.memory.shelf("project").ledger.explained():
        registry.rule_out(project.settings.data_dir, project.home.name, theirs.name)
    return {"message": f"{theirs.name[:8]} counts as another project's ledger, and is left as it is."}


def split_ledger(project: Project) -> Decided:
    """Ends a merge: this project keeps a copy of all that is known, and goes on alone."""
    with project.memory.shelf("project").ledger.explained():
        home = split_home(project.home, project.aliases)
    if not home:
        raise MemorixError(
            "No merge ties this project to one with another origin. To part a clone from the others,"
            " give it its own origin with `git remote set-url`."
        )
    project.close()
    return {
        "message": f"This project has a ledger of its own, {home.name[:8]}, with all that was known so far."
    }


def rejoin(project: Project) -> Path:
    """Merges ledgers that parted and have one origin again, as when clones learn of a rename one by one.

    Returns the project's home. What would set a page aside, or fails, is left to `memorix merge`.
    """
    data_dir, origin = project.settings.data_dir, f"origin:{project.aliases.remote}"
    try:
        with locked(data_dir / "rejoin.lock"), Project(project.root, environ=project.environ) as taker:
            taker.clock, taker.home = project.clock, project_home(data_dir, project.aliases)
            ruled_out = registry.names_of(taker.home).aliases
            for other in kin(taker.home):
                is_twin = (
                    origin in registry.names_of(other).aliases and f"unrelated:{other.name}" not in ruled_out
                )
                if is_twin and not _workspaces_differ(other, taker.home):
                    merge_ledger(taker, other.name)
    except (MemorixError, OSError, sqlite3.Error) as error:
        _log.info("The ledgers of one origin stay apart for now: %s", error)
    return project_home(data_dir, project.aliases)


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
