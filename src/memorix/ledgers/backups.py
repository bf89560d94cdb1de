"""Back a ledger up, list its backups, and restore it."""

from __future__ import annotations

import logging
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError
from memorix.core.files import remedy, replacing
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.index import shelf as indexes
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.purge import erasing as purge
from memorix.knowledge.workspace.folder import PRIVATE_NAME, private_workspace
from memorix.store import backups, restoring
from memorix.store.faults import RESTORE_COMMAND
from memorix.store.ledger import LEDGER_NAME
from memorix.store.sqlite import connect

if TYPE_CHECKING:
    from memorix.project import Project

_log = logging.getLogger(__name__)

_USERS_NAME = "user-ledger.db"


class BackupJson(TypedDict):
    number: int
    path: str
    at: str
    records: int
    label: str  # auto, manual, schema-N, after-purge or restored


class Backups(TypedDict):
    backups: list[BackupJson]  # newest first
    folder: str  # that holds them


class BackedUp(TypedDict):
    backups: list[BackupJson]  # the new one, unless nothing is stored yet
    copied_to: str | None
    workspace_files: int  # that were copied there


class Loss(TypedDict):
    id: str
    text: str
    anchors: list[str]
    what: str  # `claim`, or `change` if the claim is back as it was earlier


class Restored(TypedDict):
    restored: bool  # false if the ledger was sound and no backup was named
    backup: str | None
    records: int
    salvaged: int  # records that the backup lacked, read from the damaged file
    set_aside: str | None
    lost: list[Loss] | None  # None if that can't be told
    was_damaged: bool
    passed_over: list[str]  # newer backups that are damaged
    workspace_files: int  # that were missing, and were put back


@operation
def back_up(project: Project, to: str | Path | None = None, *, user: bool = False) -> BackedUp:
    """Takes a verified backup. The folder `to` also gets a copy of it, and of the private workspace."""
    ledger = _shelf(project, user).ledger
    if not ledger.last()[0] and (user or not (to and (project.home / PRIVATE_NAME).is_dir())):
        return {"backups": [], "copied_to": None, "workspace_files": 0}
    target = Path(to).expanduser().absolute() if to else None
    if target and (target / (name := _USERS_NAME if user else LEDGER_NAME)).exists():
        raise MemorixError(f"{target} already holds a backup. Name a new folder.")
    with ledger.writing():  # a project may have a workspace and no ledger yet
        pass
    taken = ledger.back_up("manual")
    files = 0
    if target:
        files = 0 if user else _copy_missing(project.home / PRIVATE_NAME, target / PRIVATE_NAME)
        _copy(taken.path, target / name)
    return {"backups": [_json(taken)], "copied_to": str(target) if target else None, "workspace_files": files}


@operation
def list_backups(project: Project, *, user: bool = False) -> Backups:
    folder = _shelf(project, user).folder
    return {"backups": list(map(_json, backups.listed(folder))), "folder": str(folder / "backups")}


@operation
def restore_backup(project: Project, backup: str | Path | None = None, *, user: bool = False) -> Restored:
    """Mends a damaged ledger, or takes a sound one back to `backup`: a number, a file or a folder.

    The file that was there is set aside. Servers may keep running.
    """
    memory, shelf = project.memory, _shelf(project, user)
    named = _find(shelf.folder, str(backup), user) if backup else None
    memory.close()
    known = _indexed(shelf)
    done = restoring.restore(shelf.folder, project.clock, purge.is_valid, named)
    is_restored, files = done is not None, 0
    lost: list[Loss] | None
    if done is None:
        done, lost = restoring.Rebuilt(None, [], shelf.ledger.last()[0], 0, None, False), []
    else:
        purge.again(memory, shelf, [claim for claim in known or () if claim.retired == "purged"])
        lost = None if known is None else _losses(shelf, known)
        if named and not user and Path(str(backup)).expanduser().is_dir():
            files = _restore_workspace(project, named.with_name(PRIVATE_NAME))
        project.signal("claim_written")
    return Restored(
        restored=is_restored,
        backup=str(done.backup) if done.backup else None,
        records=done.records,
        salvaged=done.salvaged,
        set_aside=str(done.set_aside) if done.set_aside else None,
        lost=lost,
        was_damaged=done.was_damaged,
        passed_over=list(map(str, done.unusable)),
        workspace_files=files,
    )


def _shelf(project: Project, user: bool) -> Shelf:
    return project.memory.shelf("user" if user else "project")


def _json(backup: backups.Backup) -> BackupJson:
    return {
        "number": backup.serial,
        "path": str(backup.path),
        "at": timestamp(backup.at),
        "records": backup.records,
        "label": backup.label,
    }


def _find(folder: Path, name: str, user: bool) -> Path:
    for backup in backups.listed(folder):
        if name in (str(backup.serial), backup.path.name):
            return backup.path
    path = Path(name).expanduser()
    path = path / (_USERS_NAME if user else LEDGER_NAME) if path.is_dir() else path
    if not path.is_file():
        raise MemorixError(f"There is no backup {one_line(str(path))}. `memorix backup list` shows them.")
    with path.open("rb") as file:
        if b"memorix-export" in file.read(100).replace(b"\0", b""):
            raise MemorixError(
                f"{path} is an export: read it with `memorix import`, after `{RESTORE_COMMAND}` if the ledger"
                " is damaged."
            )
    return path.absolute()


def _indexed(shelf: Shelf) -> list[Claim] | None:
    """The ledger's claims as the most recent claim index knew them, which is the only other witness."""
    best: tuple[int, list[Claim]] | None = None
    for path in indexes.indexes(shelf.folder):
        try:
            with closing(connect(path)) as db:
                (reached,) = db.execute("SELECT coalesce(max(seq), 0) FROM progress").fetchone()
                if reached and (best is None or reached > best[0]):
                    catalogue = Catalogue(db, shelf.personal)
                    claims = (*catalogue.each(), *catalogue.each(live=False))
                    best = reached, [claim for claim in claims if not claim.shared]
        except (sqlite3.Error, OSError, ValueError) as error:
            _log.info("%s can't tell what the ledger held: %s", path, error)
    return best[1] if best else None


def _losses(shelf: Shelf, known: list[Claim]) -> list[Loss]:
    losses: list[Loss] = []
    for was in known:
        now = next(filter(None, map(shelf.catalogue.by_id, was.ids)), None)
        if (was.live and not now) or (now and _state(now) != _state(was)):
            anchors = [anchor.spec for anchor in was.anchors]
            losses.append(
                {"id": was.id, "text": was.text, "anchors": anchors, "what": "change" if now else "claim"}
            )
    return losses


def _state(claim: Claim) -> tuple[object, ...]:
    return claim.retired, claim.review, claim.pinned, claim.confirmations, claim.disputes, claim.anchors


def _restore_workspace(project: Project, saved: Path) -> int:
    from memorix.knowledge.workspace.pages import merging

    if not (count := _copy_missing(saved, project.home / PRIVATE_NAME)):
        return 0
    purged = [claim for claim in project.memory.every(live=False) if claim.retired == "purged"]
    merging.erase(private_workspace(project.root, project.home), purged)
    return count


def _copy_missing(source: Path, target: Path) -> int:
    files = [path for path in source.rglob("*") if path.is_file() and not path.is_symlink()]
    missing = [path for path in files if not (target / path.relative_to(source)).exists()]
    for path in missing:
        _copy(path, target / path.relative_to(source))
    return len(missing)


def _copy(source: Path, target: Path) -> None:
    try:
        with source.open("rb") as original, replacing(target, private=True) as copy:
            shutil.copyfileobj(original, copy)
    except OSError as error:
        raise MemorixError(f"Cannot write {target}: {error.strerror}. {remedy(error)}") from error
