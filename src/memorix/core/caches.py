"""Bounds the caches that are kept for each worktree, since worktrees come and go."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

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
                shutil.rmtree(path)
            else:
                path.unlink()
