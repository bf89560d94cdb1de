"""Finds the folder that holds a project's ledger, by the project's aliases."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.files import make_folder
from memorix.core.ids import new_id
from memorix.ledgers.parting import Sharers, has_lasting_mark, is_same, standing
from memorix.repo.identity import Aliases
from memorix.store import registry
from memorix.store.faults import UNREGISTERED
from memorix.store.registry import KnownPlace
from memorix.store.sqlite import is_busy, is_corrupt, is_unwritable, transaction

_log = logging.getLogger(__name__)

_MOST_CLONE_HOPS = 4


def project_home(data_dir: Path, aliases: Aliases) -> Path:
    """The project's private folder, named by its ledger's random id.

    Where nothing can be written it may not exist: reading then finds nothing, and a write says why it fails.
    """
    try:
        make_folder(data_dir, private=True)
        try:
            return _home(data_dir, aliases)
        except sqlite3.DatabaseError as error:
            if not is_corrupt(error):
                raise
        registry.drop_if_corrupt(data_dir)
        return _home(data_dir, aliases)
    except (OSError, sqlite3.Error) as error:
        if is_busy(error):
            raise MemorixError(
                f"Another process is holding {data_dir / 'projects.db'} or this project's ledger.",
                "Try again.",
            ) from error
        if not is_unwritable(error) or isinstance(error, FileExistsError | NotADirectoryError):
            raise MemorixError(
                f"Cannot use the data directory {data_dir}: {error}.",
                "Set MEMORIX_DATA_DIR to a folder that you can write to.",
            ) from error
        _log.info("The project can't be registered: %s", error)
    with closing(registry.in_memory(data_dir)) as db:
        home = data_dir / "projects" / _resolve(db, data_dir, aliases, _MOST_CLONE_HOPS, save=False)
    return home if os.path.isdir(home) else data_dir / "projects" / UNREGISTERED  # noqa: PTH112 (it never raises)


def is_registered(data_dir: Path, aliases: Aliases) -> bool:
    """For a folder without git. Unlike `project_home`, it leaves no trace of one that isn't."""
    if not data_dir.is_dir():
        return False
    try:
        with closing(registry.open_registry(data_dir)) as db:
            return bool(_earlier(db, data_dir, aliases))
    except (OSError, sqlite3.Error):
        return True  # `project_home` copes with that


def is_still_home(home: Path, aliases: Aliases) -> bool:
    """Whether the answer of `project_home` for these aliases stands. As a rule it runs no git."""
    data_dir = home.parents[1]
    try:
        with closing(registry.open_registry(data_dir)) as db:
            seen = registry.place(db, aliases.place)
            now = aliases.look_at(aliases.place, aliases.remote)
            if not (seen and now and seen.home == home.name and now.marks[:1] == aliases.marks[:1]):
                return False
            return now.remote == aliases.remote and Sharers(db, data_dir, home.name, now).are_settled
    except (OSError, sqlite3.Error) as error:
        _log.info("The list of projects can't be read: %s", error)
        return False


def twins(home: Path, aliases: Aliases) -> list[Path]:
    """The ledgers that parted from this one and have the project's origin again, and are not ruled out."""
    ours = set(registry.names_of(home).aliases)
    if not (kin := {alias for alias in ours if alias.startswith("kin:")}):
        return []
    found = []
    for other in registry.homes(home.parents[1]):
        theirs = registry.names_of(other).aliases
        is_twin = other != home and kin.intersection(theirs) and f"origin:{aliases.remote}" in theirs
        if is_twin and f"unrelated:{other.name}" not in ours:
            found.append(other)
    return found


def split_home(home: Path, aliases: Aliases) -> Path | None:
    """Gives the project a copy of a ledger that it shares because of a merge. None if it shares none so."""
    data_dir = home.parents[1]
    with closing(registry.open_registry(data_dir)) as db, transaction(db):
        if not (own := Sharers(db, data_dir, home.name, aliases).split_off()):
            return None
        registry.save_copies(db, data_dir, (own, home.name))
    return home.with_name(own)


def _home(data_dir: Path, aliases: Aliases) -> Path:
    with closing(registry.open_registry(data_dir)) as db:
        home = data_dir / "projects" / _resolve(db, data_dir, aliases, _MOST_CLONE_HOPS, save=True)
    make_folder(home, private=True)
    return home


def _resolve(db: sqlite3.Connection, data_dir: Path, project: Aliases, hops: int, save: bool) -> str:
    seen = _earlier(db, data_dir, project)
    is_settled = bool(seen and Sharers(db, data_dir, seen.home, project).are_settled)
    if seen and is_settled and seen == _updated(seen, project):
        return seen.home

    # Git is asked before the lock is taken, so that a long history holds up no other project.
    last_head = seen.head if seen and seen.head and project.has(seen.head) else None
    # Unshallowing brings a root that lies behind the last head, so walk it all until one is known.
    root = project.root_commit(since=last_head if seen and registry.named(db, seen.home, "root") else None)
    source = project.cloned_from() if hops and not seen else None
    of_source = _resolve(db, data_dir, source, hops - 1, save) if source else None
    try:
        with transaction(db):
            home, changed = _register(db, data_dir, project, root, of_source, save)
            if save:
                registry.save_copies(db, data_dir, changed)
    except (sqlite3.OperationalError, OSError) as error:
        if not (seen and is_settled):
            raise
        _log.info("Could not note the project's new aliases: %s", error)
        return seen.home
    return home


def _earlier(db: sqlite3.Connection, data_dir: Path, project: Aliases) -> KnownPlace | None:
    """The row of this very checkout, from here or from where it was before a move."""
    here = registry.place(db, project.place)
    if here and here.mark in project.marks:
        return here
    if moved := registry.marked(db, project.marks):
        return moved[0]
    if not (here and is_same(data_dir, here, project)):
        return None
    same_origin = here.origin and here.origin == project.remote
    if same_origin or not (here.head and project.readable):
        return here
    # Only its age speaks for it so far, and an older repository may have been moved here.
    is_its_history = project.has(here.head) or project.root_commit() in registry.named(db, here.home, "root")
    return here if is_its_history else None


def _updated(seen: KnownPlace, project: Aliases) -> KnownPlace:
    """With the origin as it was, so that `Sharers` sees a change."""
    head = project.head if project.readable else seen.head
    return seen._replace(path=project.place, head=head, mark=next(iter(project.marks), None))


def _register(
    db: sqlite3.Connection,
    data_dir: Path,
    project: Aliases,
    root: str | None,
    of_source: str | None,
    save: bool,
) -> tuple[str, set[str]]:
    """Returns the project's home, and all whose rows changed."""
    changed: set[str] = set()
    seen = _earlier(db, data_dir, project)
    here = registry.place(db, project.place)
    if here and (here != seen or (has_lasting_mark(here) and here.mark not in project.marks)):
        registry.displace(db, here)
        changed.add(here.home)
    if not seen:
        # Their checkouts may have left this origin, or taken it, since they were last used.
        for home in dict.fromkeys([*_by_origin(db, project), *_by_root(db, root)]):
            changed |= Sharers(db, data_dir, home, project).settle(save)
        seen = KnownPlace(
            project.place, of_source or _choose(db, data_dir, project, root), project.remote, None, None
        )
        registry.name(db, seen.home, "origin", [project.remote] if project.remote and not of_source else [])
    elif not standing(data_dir, [seen], project):  # as it does if one folder is mounted at two paths
        registry.drop(db, seen)
    registry.put(db, _updated(seen, project))
    changed |= Sharers(db, data_dir, seen.home, project).settle(save)
    home = (registry.place(db, project.place) or seen).home
    registry.name(db, home, "root", [root] if root else [])
    return home, {home, seen.home, *changed}


def _choose(db: sqlite3.Connection, data_dir: Path, project: Aliases, root: str | None) -> str:
    """For a checkout that was never seen."""
    if by_origin := _by_origin(db, project):
        return by_origin[0]
    # A first commit is common to forks and to all that came from one starter, so it counts only for a project
    # that never had an origin.
    for home in _by_root(db, root):
        if registry.named(db, home, "origin") or registry.named(db, home, "former"):
            continue
        if not (project.remote and standing(data_dir, registry.places(db, home), project)):
            return home
    return new_id()


def _by_origin(db: sqlite3.Connection, project: Aliases) -> list[str]:
    return registry.homes_named(db, "origin", project.remote) if project.remote else []


def _by_root(db: sqlite3.Connection, root: str | None) -> list[str]:
    return registry.homes_named(db, "root", root) if root else []
