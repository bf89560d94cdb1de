"""What was parsed out of a workspace's files, kept so that only those that change are parsed again."""

import json
import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from memorix.core.caches import MOST_WORKTREES, keep_newest
from memorix.core.files import write_whole
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace.folder import Workspace

_log = logging.getLogger(__name__)
_T = TypeVar("_T")


def cached(
    workspace: Workspace, cache: str, wanted: Mapping[str, Callable[[], _T]], load: Callable[[Any], _T]
) -> dict[str, _T]:
    """Each key's value: from the cache's JSON through `load`, else made now. Other keys are dropped."""
    if not wanted:
        return {}
    path = workspace.home / f"index-{cache}-{digest(str(workspace.root))}.json"
    try:
        known = {key: load(row) for key, row in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        _log.debug("Nothing is cached in %s: %s", path, error)
        known = {}
    found = {key: known[key] if key in known else make() for key, make in wanted.items()}
    if found.keys() != known.keys():
        try:
            write_whole(path, json.dumps(found).encode(), private=True)
            keep_newest(workspace.home.glob(f"index-{cache}-*.json"), MOST_WORKTREES)
        except OSError as error:
            _log.info("%s was not written: %s", path, error)
    return found


def by_file(
    workspace: Workspace, cache: str, names: list[str], make: Callable[[str], _T], load: Callable[[Any], _T]
) -> dict[str, _T]:
    """`cached`, for each of these files that is there, as long as its size and times stay the same."""
    keys = {}
    for name in names:
        try:
            status = (workspace.root / name).stat()
        except OSError:
            continue  # deleted just now
        keys[name] = f"{name} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
    found = cached(workspace, cache, {key: partial(make, name) for name, key in keys.items()}, load)
    return {name: found[key] for name, key in keys.items()}
