"""The files of a worktree right now, and the snapshot that names that state and how much of it is indexed."""

import hashlib
import json
import logging
import os
import sqlite3
import stat
import time
import zlib
from collections.abc import Callable
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from memorix.codegraph.files import Skipped, read_bytes, skip_reason, walk
from memorix.core.config import Settings
from memorix.repo.git import GitError
from memorix.repo.state import GitStatus, GitWorktree, Tracked, blob_id
from memorix.store.sqlite import transaction

WorktreeState = Literal["clean", "dirty", "unavailable"]

# Past this many changed files, size and times stand in for content, so a look never reads every file.
_MOST_HASHED = 500
_STAT_ID = "stat-"
_SYMLINK = "symlink"
# A file written this recently can be written again within one tick of the file system's clock.
_SETTLE_NS = 2_500_000_000


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def is_content_id(blob: str) -> bool:
    return not blob.startswith(_STAT_ID)


class Listing:
    """One look at the worktree."""

    def __init__(
        self, status: GitStatus, edits: dict[str, str | None], has_git: bool, error: str | None
    ) -> None:
        self.revision = status.revision
        self.has_git = has_git
        self.error = error  # why git did not serve in a folder that has a repository
        self._tracked = status.tracked
        self._edits = edits
        self._nested = status.nested
        self.absent = status.tracked.absent
        self.changed = tuple(edits) if has_git else ()
        self.state: WorktreeState = "unavailable" if not has_git else "dirty" if edits else "clean"
        self.fingerprint = digest(has_git, self.revision, len(status.tracked.blobs), edits)
        self.inner: dict[str, Listing] = {}  # the submodules that are searched, by their paths
        if self.absent or self._nested or status.tracked.special:
            unseen = "\0".join([*self.absent, *self._nested, *status.tracked.special])
            self.fingerprint = digest(self.fingerprint, zlib.crc32(unseen.encode("utf-8", "surrogatepass")))

    @cached_property
    def files(self) -> dict[str, str]:
        files = self._tracked.blobs.copy()
        for path, blob in self._edits.items():
            if blob is None or blob == _SYMLINK:
                files.pop(path, None)
            else:
                files[path] = blob
        return files

    @property
    def submodules(self) -> list[str]:
        return [path for path, kind in self.special.items() if kind == "submodule"]

    def with_inner(self, inner: dict[str, "Listing"]) -> "Listing":
        whole = copy(self)
        vars(whole).pop("searched", None)
        whole.inner = inner
        whole.fingerprint = digest(self.fingerprint, {path: one.fingerprint for path, one in inner.items()})
        return whole

    @cached_property
    def searched(self) -> dict[str, str]:
        """With the files of submodules. Those are searched, but take no anchors and give no rules."""
        if not self.inner:
            return self.files
        inside = (
            (f"{at}/{path}", blob) for at, one in self.inner.items() for path, blob in one.searched.items()
        )
        return self.files | dict(inside)

    @property
    def unsearched(self) -> dict[str, str]:
        """What is `special`, here or in a submodule, and is not searched."""
        found = {path: kind for path, kind in self.special.items() if path not in self.inner}
        return found | {
            f"{at}/{path}": kind for at, one in self.inner.items() for path, kind in one.unsearched.items()
        }

    @cached_property
    def special(self) -> dict[str, str]:
        """Symlinks, submodules and other repositories, which are none of `files`."""
        kept = {path: kind for path, kind in self._tracked.special.items() if path not in self._edits}
        kept |= dict.fromkeys(self._nested, "nested repository")
        return kept | {path: _SYMLINK for path, blob in self._edits.items() if blob == _SYMLINK}


class Worktree:
    def __init__(self, root: Path, private: Path) -> None:
        self._root = root
        self._git = GitWorktree(root, private)
        self._hashed: dict[tuple[object, ...], str] = {}

    def look(self, settings: Settings, meanwhile: Callable[[], object] | None = None) -> Listing:
        status, error = None, None
        if (self._root / ".git").exists():
            try:
                status = self._git.status(meanwhile)
            except GitError as failure:
                logging.getLogger(__name__).info("Listing files without git: %s", failure)
                error = str(failure)
        has_git = status is not None
        if status is None:
            # Some of the files seen are of no interest, so the walk goes well past the limit on the rest.
            found = sorted(islice(walk(self._root), 100_000 + 2 * settings.max_files))
            status = GitStatus(None, found, Tracked({}, {}, [], []))
        known, self._hashed = self._hashed, {}
        edits: dict[str, str | None] = {}
        is_linked = cache(lambda folder: Path(os.path.realpath(self._root / folder)) != self._root / folder)
        for path in (*status.changed, *status.tracked.unwatched):
            if is_linked(path.rpartition("/")[0]):  # a link has taken the place of its folder
                edits[path] = None
                continue
            edits[path] = self._identify(path, status.revision, settings, known, len(edits) < _MOST_HASHED)
        for path in status.tracked.unwatched:
            if edits[path] == status.tracked.blobs[path]:
                del edits[path]
        return Listing(status, edits, has_git, error)

    def _identify(
        self,
        path: str,
        revision: str | None,
        settings: Settings,
        known: dict[tuple[object, ...], str],
        may_read: bool,
    ) -> str | None:
        try:
            about = (self._root / path).lstat()
        except OSError:
            return None
        if not stat.S_ISREG(about.st_mode):
            return _SYMLINK if stat.S_ISLNK(about.st_mode) else None
        signature = (path, about.st_size, about.st_mtime_ns, about.st_ctime_ns, about.st_ino)
        blob = known.get(signature)
        if blob is None:
            blob = _STAT_ID + digest(signature)
            if may_read and not skip_reason(path):
                try:
                    blob = blob_id(read_bytes(self._root, path, settings.max_file_bytes), like=revision)
                except Skipped:
                    return blob  # the scan reports why
        if time.time_ns() - about.st_mtime_ns > _SETTLE_NS:
            self._hashed[signature] = blob
        return blob


_KEPT = 200  # of each worktree
_KEPT_IN_ALL = 5000  # since worktrees come and go
_TABLE = """CREATE TABLE IF NOT EXISTS snapshots (
    worktree TEXT NOT NULL, epoch INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (worktree, epoch))"""


@dataclass(frozen=True)
class Completeness:
    indexed: int
    pending: int  # not scanned yet
    limits: tuple[str, ...]  # the settings that cut the scan short
    skipped: dict[str, int]  # why -> how many files
    providers: dict[str, int]  # provider -> how many files it outlined
    parser_coverage: float  # the mean share of a file that parsed
    errors: tuple[str, ...]


@dataclass(frozen=True)
class Snapshot:
    id: str  # the same for the same revision and content
    provider: str
    revision: str | None
    fingerprint: str
    worktree: WorktreeState
    changed_paths: int
    time: str
    completeness: Completeness
    confidence: float = 1.0  # in its symbols, from 0 to 1
    epoch: int = 1  # counts the states that this worktree has been seen in
    previous: str | None = None

    @property
    def complete(self) -> bool:
        """Whether every file that belongs in the index is in it."""
        seen = self.completeness
        return not (seen.pending or seen.limits or seen.skipped.get("unreadable"))

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return {**record, "complete": self.complete}


def record_snapshot(activity: sqlite3.Connection, worktree: str, snapshot: Snapshot) -> Snapshot:
    """`snapshot` with its place in the worktree's sequence, recorded if the activity file is free."""
    try:
        activity.execute(_TABLE)
        row = activity.execute(
            "SELECT json(record) FROM snapshots WHERE worktree = ? ORDER BY epoch DESC LIMIT 1", (worktree,)
        ).fetchone()
        if row:
            last = json.loads(row[0])
            if last["id"] == snapshot.id:
                return replace(snapshot, time=last["time"], epoch=last["epoch"], previous=last["previous"])
            snapshot = replace(snapshot, epoch=last["epoch"] + 1, previous=last["id"])
        with transaction(activity):
            activity.execute(
                "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)",
                (worktree, snapshot.epoch, json.dumps(snapshot.to_json())),
            )
            activity.execute(
                "DELETE FROM snapshots WHERE worktree = ? AND epoch <= ?", (worktree, snapshot.epoch - _KEPT)
            )
            activity.execute(
                "DELETE FROM snapshots WHERE rowid <= (SELECT max(rowid) FROM snapshots) - ?", (_KEPT_IN_ALL,)
            )
    except sqlite3.Error as error:
        logging.getLogger(__name__).info("The snapshot was not recorded: %s", error)
    return snapshot
