"""A ledger's index files: one for each worktree, since shared events and wordings differ between them."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.index import catalogue, wordings
from memorix.knowledge.sharing import event_files
from memorix.store.sqlite import connect, copy, discard, open_disposable, peek

# Raise the number when the tables, the fold, the terms or the comparison change: the files are then rebuilt.
_STEM = "index-claims-v6"
_SCHEMA = catalogue.SCHEMA + event_files.SCHEMA + wordings.SCHEMA


def index_path(folder: Path, worktree: Path | None) -> Path:
    return folder / (f"{_STEM}-{digest(str(worktree))[:12]}.db" if worktree else f"{_STEM}.db")


def open_index(path: Path) -> sqlite3.Connection:
    db = open_disposable(path, _SCHEMA)
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -64000")
    return db


def in_memory(path: Path, opened: sqlite3.Connection | None) -> sqlite3.Connection:
    """Stands in for an index that can't be written to, starting from as much of it as can be read."""
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    try:
        log = path.with_name(f"{path.name}-wal")
        if opened:
            copy(opened, db)
        elif not (log.exists() and log.stat().st_size):  # or the file alone may be torn
            with closing(peek(path)) as source:
                copy(source, db)
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).info("The claim index starts empty: %s", error)
    db.executescript(_SCHEMA)
    return db


def indexes(folder: Path) -> list[Path]:
    return [*folder.glob(f"{_STEM}.db"), *folder.glob(f"{_STEM}-*.db")]


def discard_other_formats(folder: Path) -> None:
    for older in set(folder.glob("index-claims-v*.db")) - set(indexes(folder)):
        discard(older)


def seed(path: Path) -> None:
    """Starts a worktree's index as a copy of the largest, so that only the difference is folded.

    It then removes the indexes of worktrees that are gone.
    """
    draft = path.with_name(f"index-claims-vseed-{os.getpid()}.db")
    try:
        others = sorted(indexes(path.parent), key=lambda other: other.stat().st_size)
        if others:
            with closing(connect(others[-1])) as source, closing(connect(draft)) as db:
                copy(source, db)
                db.execute("DELETE FROM shared_progress")
            os.link(draft, path)  # fails if another process was quicker
        else:
            for older in path.parent.glob("index-claims-v[0-9]*.db"):
                if not older.name.startswith(_STEM):
                    discard(older)
        for other in others:
            with closing(open_index(other)) as db:
                root = event_files.SharedEvents(db).root
            if root and not Path(root).exists():
                discard(other)
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).info("No index was copied for this worktree: %s", error)
    finally:
        discard(draft)
