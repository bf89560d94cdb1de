"""What git knows of a worktree: its revision, its tracked files and which of them differ."""

import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memorix.core.files import MOST_WORKTREES, keep_newest, make_folder, replace
from memorix.core.ids import new_id
from memorix.repo.git import GitError, GitTimeout, fields, garbled, git, git_status

_SETTINGS = (
    *("core.untrackedCache=true", "status.showUntrackedFiles=all"),
    *("core.splitIndex=false", "core.sharedRepository=0600"),  # the copy stays private
)
_STATUS = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_REST_SECONDS = 60  # for which a git that hung is not asked again
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_SPECIAL_MODES = {"120000": "symlink", "160000": "submodule"}


class Tracked(NamedTuple):
    blobs: dict[str, str]  # path -> blob id, of the regular files that are checked out
    special: dict[str, str]  # path -> "symlink" or "submodule"
    unwatched: list[str]  # marked assume-unchanged or skip-worktree, so git hides their edits
    absent: list[str]  # left out of a sparse checkout


class GitStatus(NamedTuple):
    revision: str | None
    changed: list[str]  # edited, added, deleted or untracked
    tracked: Tracked
    nested: tuple[str, ...] = ()  # folders that are repositories or worktrees of their own


def blob_id(content: bytes, like: str | None = None) -> str:
    """The id that git gives `content`, by the hash function of the object id `like`."""
    name = "sha256" if like and len(like) == 64 else "sha1"
    return hashlib.new(name, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class GitWorktree:
    """Asks git through a private copy of its index.

    Git can then save its stat and untracked caches, which halves the time of a status, and never takes
    the lock on the user's index. `private` is the copy's folder, and those beside it are other worktrees'.
    """

    def __init__(self, root: Path, private: Path) -> None:
        self._root = root
        self._private = private
        self._index: Path | None = None
        self._tracked: tuple[str, Tracked] | None = None
        self._hung: tuple[float, str] | None = None

    def status(self, meanwhile: Callable[[], object] | None = None) -> GitStatus:
        if self._hung and time.monotonic() < self._hung[0] + _REST_SECONDS:
            raise GitTimeout(self._hung[1])
        try:
            return self._status(meanwhile)
        except GitTimeout as error:
            self._hung = time.monotonic(), str(error)
            raise

    def _status(self, meanwhile: Callable[[], object] | None) -> GitStatus:
        signature = self._index_signature()
        copy = self._copy_index(signature)
        output = None
        if copy:
            try:
                output = git_status(self._root, *_STATUS, settings=_SETTINGS, index=copy, meanwhile=meanwhile)
            except GitError as error:
                logging.getLogger(__name__).info("Dropping the copy of git's index: %s", error)
                with suppress(OSError):
                    copy.unlink()
                if isinstance(error, GitTimeout):
                    raise
        # Another process removes the copy when it is outdated, and git takes a missing one as empty.
        if output is None or self._index_signature() != signature or not (copy and copy.exists()):
            output = git_status(self._root, *_STATUS, settings=_SETTINGS)
        if not output.startswith(b"# branch.oid ") or not output.endswith(b"\0"):
            raise garbled()
        revision, changed = None, set()
        for entry in fields(output):
            if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
                revision = entry.rpartition(" ")[2]
            elif entry[:1] in _FIELDS_BEFORE_PATH:
                changed.add(entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1])
        if self._tracked is None or self._tracked[0] != signature:
            self._tracked = signature, self._list_tracked()
        nested = {path for path in changed if path.endswith("/")}
        folders = tuple(sorted(path[:-1] for path in nested))
        return GitStatus(revision, sorted(changed - nested), self._tracked[1], folders)

    def _index_path(self) -> Path:
        if self._index is None:
            named = git(self._root, "rev-parse", "--git-path", "index", timeout=5)
            if not named.endswith(b"index\n") or not os.path.isdir(self._root / os.fsdecode(named[:-6])):  # noqa: PTH112
                raise garbled()
            self._index = self._root / os.fsdecode(named.removesuffix(b"\n"))
        return self._index

    def _index_signature(self) -> str:
        try:
            stat = self._index_path().stat()
        except FileNotFoundError:
            return ""
        return f"{stat.st_mtime_ns:x}-{stat.st_size:x}-{stat.st_ino:x}"

    def _copy_index(self, signature: str) -> Path | None:
        copy = self._private / signature
        if not signature:
            return None
        if copy.exists():
            return copy
        try:
            if not self._private.exists():
                keep_newest(self._private.parent.glob("*"), MOST_WORKTREES - 1)
            make_folder(self._private, private=True)
            for old in self._private.iterdir():
                if not old.name.startswith(signature):
                    with suppress(OSError):  # in use on Windows; the next copy removes it
                        old.unlink()
            # Git tells same-second edits by the index's own time, so the copy keeps it.
            shutil.copy2(self._index_path(), draft := copy.with_suffix(f".{new_id()}"))
            draft.chmod(0o600)
            replace(draft, copy)
        except OSError as error:
            logging.getLogger(__name__).info("Reading git's index in place: %s", error)
            return None
        return copy

    def _list_tracked(self) -> Tracked:
        tracked = Tracked({}, {}, [], [])
        for entry in fields(git(self._root, "ls-files", "-z", "--stage", "-v")):
            about, _, path = entry.partition("\t")
            if about.count(" ") != 3:
                raise garbled()
            tag, mode, blob, _ = about.split(" ")
            if mode in _SPECIAL_MODES:
                tracked.special[path] = _SPECIAL_MODES[mode]
            elif tag in "HM":
                tracked.blobs[path] = blob
            elif os.path.lexists(self._root / path):
                tracked.blobs[path] = blob
                tracked.unwatched.append(path)
            else:
                tracked.absent.append(path)
        return tracked
