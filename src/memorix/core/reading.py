"""Reads users' files and pipes within a limit."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from memorix.core.errors import MemorixError
from memorix.core.limits import size
from memorix.core.text import decode, is_binary

_CHUNK = 1 << 20


class Unreadable(MemorixError):
    """Its message says why and what to do, in sentences that don't name the file."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem} {fix}")
        self.problem = problem
        self.fix = fix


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
