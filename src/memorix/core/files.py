"""Files on disk: written whole or not at all, read within a limit, and pruned where they are caches."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.limits import size
from memorix.core.text import decode, is_binary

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


_CHUNK = 1 << 20


class Unreadable(MemorixError):
    """Its message says why and what to do, in sentences that don't name the file."""


def read_text(path: Path, limit: int) -> str:
    """The text of a regular file, however it was saved. A pipe in its place is refused, not waited for."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise Unreadable(f"It is {kind}, not a file.", "Move it away.")
        if status.st_size > limit:
            raise Unreadable(f"It is over the limit of {size(limit)}.", "Split it, or move it away.")
        data = path.read_bytes()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and path.is_symlink():
            raise Unreadable("It is a link that leads nowhere.", "Mend the link, or remove it.") from error
        raise Unreadable(f"It cannot be read: {error.strerror}.", "Check the file.") from error
    if is_binary(data):
        raise Unreadable("It is not text.", "Save it as UTF-8, or move it away.")
    return decode(data)


def known_size(stream: BinaryIO) -> int | None:
    """None for a pipe or a terminal."""
    try:
        status = os.fstat(stream.fileno())
    except (OSError, ValueError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def read_within(stream: BinaryIO, limit: int) -> bytes | None:
    """The rest of a stream, or None if that is over `limit`. A file that is too large is not read at all."""
    if (known := known_size(stream)) is not None:
        return stream.read() if known <= limit else None
    data = bytearray()
    while more := stream.read(_CHUNK):
        data += more
        if len(data) > limit:
            return None
    return bytes(data)


MOST_WORKTREES = 32  # that keep their caches; any other makes them again


def keep_newest(caches: Iterable[Path], count: int) -> None:
    """Removes all but the `count` files or folders that were changed last. One that is in use may stay."""
    changed = {}
    for path in caches:
        with suppress(OSError):
            changed[path] = path.lstat().st_mtime_ns
    for path in sorted(changed, key=changed.__getitem__, reverse=True)[count:]:
        with suppress(OSError):
            if path.is_dir():
                import shutil

                shutil.rmtree(path)
            else:
                path.unlink()
