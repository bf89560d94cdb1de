"""Writes files whole or not at all, and keeps private folders private."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memorix.core.ids import new_id

DRAFTS = ".memorix-*.tmp"  # what a killed write leaves behind
FULL = "The disk is full, or a quota is reached: free some space."
READ_ONLY = "It is read-only, or not yours: check its permissions and those of its folder."

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\]|[. ](?:/|$)|(?:^|/)(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:[./]|$)', re.IGNORECASE
)
_CREATE = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0)
_IN_USE = (5, 32, 33)  # Windows: access denied, sharing violation, lock violation
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    """See `replacing`."""
    with replacing(path, private=private) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once it is whole and on disk. Missing folders are made.

    It keeps the mode of the file that it replaces. A new one is its owner's alone if it is `private` or its
    folder is. A symbolic link is replaced, not followed: resolve `path` to write through one.
    """
    make_folder(path.parent, private=private)
    draft = path.with_name(DRAFTS.replace("*", new_id()))
    try:
        kept = stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        kept = None
    closed = private or kept is not None or _is_private(path.parent)
    try:
        with os.fdopen(os.open(draft, _CREATE, 0o600 if closed else 0o666), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if kept is not None and not private:
            with suppress(OSError):  # a file system without modes
                draft.chmod(kept)
        replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def replace(source: Path, target: Path) -> None:
    """Renames over `target`. Windows refuses while a scanner or a reader has either open, so it waits."""
    for pause in _PAUSES:
        try:
            source.replace(target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(pause)
        else:
            return
    source.replace(target)


def make_folder(path: Path, *, private: bool = False) -> None:
    """With its missing parents. New ones are their owner's alone if `private`, or inside such a folder."""
    if path.is_dir():
        return
    if path.parent != path:
        make_folder(path.parent, private=private)
    path.mkdir(0o700 if private or _is_private(path.parent) else 0o777, exist_ok=True)


def is_portable(path: str) -> bool:
    """Whether Windows can have this relative path. One that it can't have fails a whole checkout."""
    return not _NOT_ON_WINDOWS.search(path)


def remedy(error: OSError) -> str:
    """What to do about a write that failed."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return FULL
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return READ_ONLY
    return "Check its permissions and the free space."


def _is_private(folder: Path) -> bool:
    return not folder.stat().st_mode & 0o077
