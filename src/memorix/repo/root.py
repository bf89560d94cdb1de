"""Finds the project that a folder belongs to."""

import os
from contextlib import suppress
from pathlib import Path

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError

_MARKS = (".git", CONFIG_NAME)


def find_root(start: Path) -> Path:
    """The nearest folder with a `.git`, else the nearest with a `memorix.toml`, else `start` itself."""
    start = start.expanduser().resolve()
    if not start.exists():
        raise MemorixError(f"The project folder {start} does not exist.", "Check the path.")
    if not start.is_dir():
        start = start.parent
    # A home directory may be a repository of dotfiles, but it is nobody's project.
    too_wide = {Path.home().resolve(), Path(start.anchor)}
    if start in too_wide:
        raise MemorixError(
            f"{start} is not a project.",
            "Name the project's folder: --project PATH, or the `project` argument.",
        )
    folders = [folder for folder in (start, *start.parents) if folder not in too_wide]
    marked = (folder for marker in _MARKS for folder in folders if (folder / marker).exists())
    return next(marked, start)


def is_marked(folder: Path) -> bool:
    """Whether it is a project's root by more than someone's having started there."""
    return any(os.path.lexists(folder / mark) for mark in _MARKS)


def git_dirs(root: Path) -> tuple[Path, Path]:
    """This worktree's git folder, and the one that all worktrees share. It runs no git."""
    own = common = root / ".git"
    with suppress(OSError, ValueError):
        if own.is_file():
            own = common = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
            common = own / os.fsdecode((own / "commondir").read_bytes()).strip()
    return own, Path(os.path.realpath(common))
