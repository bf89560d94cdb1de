"""Tells a folder from another that was made at its path later. A move within a disk changes no mark."""

import logging
import os
import struct
import sys
from functools import cache
from pathlib import Path
from typing import Any

_log = logging.getLogger(__name__)

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


def folder_mark(folder: Path) -> str | None:
    """File systems reuse inode numbers at once, so the number alone would join unrelated folders."""
    birth = _birth(folder)
    return f"folder:{folder.stat().st_ino}:{birth}" if birth else None


def git_mark(git_dir: Path) -> str:
    return f"git:{git_dir.stat().st_ino}:{git_made_at(git_dir)}"


def content_mark(folder: Path, listed: Path) -> str | None:
    """For a file system that keeps no time of birth. It lasts until the oldest entry is edited."""
    oldest = _oldest_entry(listed)
    return f"{folder.stat().st_ino}:{oldest!a}" if oldest else None


def made_at(folder: Path) -> int:
    """In nanoseconds. Where the file system doesn't say, a time by which the folder existed."""
    return _birth(folder) or (_oldest_entry(folder) or (folder.stat().st_mtime_ns, ""))[0]


def git_made_at(git_dir: Path) -> int:
    description = git_dir / "description"  # git writes it once
    return _birth(git_dir) or (description.stat().st_mtime_ns if description.exists() else made_at(git_dir))


def _oldest_entry(folder: Path) -> tuple[int, str] | None:
    try:
        with os.scandir(folder) as entries:
            return min(
                ((one.stat(follow_symlinks=False).st_mtime_ns, one.name) for one in entries), default=None
            )
    except OSError as error:
        _log.warning("Cannot list %s: %s", folder, error)
        return None


def _birth(path: Path) -> int:
    """0 if the file system doesn't say."""
    if sys.platform == "win32":
        found = path.stat()
        return int(getattr(found, "st_birthtime_ns", found.st_ctime_ns))
    if not (statx := _statx()):
        return int(getattr(path.stat(), "st_birthtime", 0) * 1e9)
    import ctypes

    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", answer)[0] & _STATX_BTIME else 0


@cache
def _statx() -> Any:
    """Linux gives the time of birth through this call alone, which `os` lacks."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
