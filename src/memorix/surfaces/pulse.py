"""Tells a view that stays open, the dashboard or the TUI, whether anything that it shows has changed."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from memorix.core.operations import operation
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.tally import tally_of
from memorix.project import ACTIVITY_NAME, Project

_IDLE_SHARE = 50  # the pause is this many times what a look takes
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.5, 6.0  # seconds
_JUDGING_SECONDS = 0.3


class Pulse(TypedDict):
    version: str  # changes with the code, the ledgers, the workspace, the conversations and the jobs
    verdicts: int  # changes when judging finds something new
    waiting: int  # claims whose turn to be judged is still to come
    pause: float  # seconds until the next look is worth its cost


@operation
def pulse(project: Project, judging: bool = False) -> Pulse:
    """One `git status` and a look at some files' times. With `judging`, it also judges a few claims."""
    started = time.monotonic()
    memory, checkout, home = project.memory, project.checkout(), project.home
    workspace = project.usable_workspace()
    pages = [workspace.root / name for name in workspace.files()] if workspace else []
    own = ("passages.db", ACTIVITY_NAME, f"{ACTIVITY_NAME}-wal", "approvals")
    state = (
        (checkout.snapshot.id, checkout.snapshot.completeness, project.settings),
        [memory.shelf(scope).ledger.last() for scope in ("project", "user")],
        _times([*(home / name for name in own), *pages]),
    )
    tally = tally_of(memory, checkout, judging=False)
    pause = min(max(_SHORTEST_PAUSE, _IDLE_SHARE * (time.monotonic() - started)), _LONGEST_PAUSE)
    if judging:
        tally.advance(memory, checkout, _JUDGING_SECONDS)
    return {
        "version": digest(repr(state)),
        "verdicts": tally.news,
        "waiting": tally.waiting,
        "pause": pause,
    }


def _times(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    found = []
    for file in files:
        with suppress(OSError):
            status = file.stat()
            found.append((str(file), status.st_mtime_ns, status.st_size))
    return found
