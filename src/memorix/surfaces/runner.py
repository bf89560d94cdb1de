"""Runs operations off the event loop, on projects that are kept open between them.

The MCP server, the dashboard and the TUI all use it.
"""

import gc
import itertools
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.to_thread

from memorix.core.errors import MemorixError
from memorix.core.operations import Cancellation, Cancelled

if TYPE_CHECKING:
    from memorix.project import Project


_T = TypeVar("_T")

_MOST_OPEN_PROJECTS = 4
_MOST_THREADS = 16  # one for each queue, and those of cancelled calls that have yet to stop
_IDLE_SECONDS = 900.0  # longer than a user takes over the next prompt
_PARTING_SECONDS = 3.0
_CALLS_BETWEEN_TRIMS = 50
_CALLS_BETWEEN_RENEWALS = 500  # the call after a renewal is a cold one
_M_ARENA_MAX = -8


class Runner:
    """The calls of one queue run in the order that they came. No queue waits for another."""

    def __init__(self, *, frugal: bool = False) -> None:
        """A `frugal` one gives memory back when idle and now and then, which makes the next call slower."""
        self._frugal = frugal
        if frugal:  # threads come and go, and each heap that one has used would stay at its own peak
            _ask_glibc("mallopt", _M_ARENA_MAX, 1)
        self._queues: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._threads = anyio.CapacityLimiter(_MOST_THREADS)
        self._change = threading.Condition()
        self._running: set[Cancellation] = set()
        self._free: dict[tuple[Path, str], Project] = {}  # by root and by who keeps it
        self._closer: threading.Thread | None = None
        self._count = itertools.count(1)

    async def call(self, queue: str, root: Path, operation: Callable[["Project"], _T]) -> _T:
        """Runs `operation` on the project at `root`. Each queue keeps its own open, with its caches."""

        def work() -> _T:
            with self.project(root, keeper=queue) as project:
                return operation(project)

        return await self.run(queue, work)

    async def run(self, queue: str, work: Callable[[], _T]) -> _T:
        """A cancelled call gives up its turn at once, and stops unless it has begun to write."""
        cancellation = Cancellation()
        async with self._queues[queue]:
            try:
                done = await anyio.to_thread.run_sync(
                    self.run_here, work, cancellation, abandon_on_cancel=True, limiter=self._threads
                )
            except anyio.get_cancelled_exc_class():
                cancellation.cancel()
                raise
        if not done:
            raise MemorixError("Memorix is stopping, and the call changed nothing.")
        return done[0]

    def run_here(self, work: Callable[[], _T], cancellation: Cancellation) -> tuple[_T] | None:
        """In the calling thread, and in no queue. None if it was cancelled."""
        with self._change:
            self._running.add(cancellation)
        try:
            if self._frugal:
                self._give_memory_back(calls=next(self._count))
            with cancellation.applied():
                return (work(),)
        except Cancelled:
            return None
        finally:
            with self._change:
                self._running.remove(cancellation)
                self._change.notify_all()

    def _give_memory_back(self, calls: int) -> None:
        if calls % _CALLS_BETWEEN_RENEWALS == 0:
            with self._change:
                self._close_projects()
            _drop_caches()
        elif calls % _CALLS_BETWEEN_TRIMS == 0:
            _ask_glibc("malloc_trim", 0)

    @contextmanager
    def project(self, root: Path, *, keep: bool = True, keeper: str = "") -> Iterator["Project"]:
        """For this thread alone. A second is opened only while another call has the first.

        Without `keep`, a project that was not open before is closed again.
        """
        from memorix.project import Project

        with self._change:
            kept = self._free.pop((root, keeper), None)
        project, sound = kept or Project(root), False
        try:
            project.follow_changes()
            yield project
            sound = True
        except MemorixError:
            sound = True
            raise
        finally:
            if sound and (keep or kept):
                self._keep(project, keeper)
            else:
                project.close()  # after a failure, the next call opens everything afresh

    def _keep(self, project: "Project", keeper: str) -> None:
        with self._change:
            if twin := self._free.pop((project.root, keeper), None):
                twin.close()
            self._free[project.root, keeper] = project
            if len(self._free) > _MOST_OPEN_PROJECTS:
                self._free.pop(next(iter(self._free))).close()
            if self._frugal and not self._closer:
                self._closer = threading.Thread(target=self._close_when_idle, daemon=True)
                self._closer.start()

    def _close_when_idle(self) -> None:
        with self._change:
            while self._free and self._change.wait(_IDLE_SECONDS):
                pass
            self._close_projects()
            self._closer = None
        _drop_caches()

    def close(self, seconds: float | None = _PARTING_SECONDS) -> None:
        """Cancels what is running, and gives a write that long to finish. None waits for it."""
        with self._change:
            for cancellation in self._running:
                cancellation.cancel()
            self._change.wait_for(lambda: not self._running, seconds)
            self._close_projects()
            self._change.notify_all()

    def _close_projects(self) -> None:
        while self._free:
            self._free.popitem()[1].close()


def _drop_caches() -> None:
    """Empties our caches of words and syntax trees. Each is bounded, but full they outweigh the server.

    A cache with no bound holds constants, such as grammars, and stays.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith("memorix."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
                    value.cache_clear()
    gc.collect()
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(function: str, *arguments: int) -> None:
    """It keeps what was freed until it is asked. Other systems' allocators need nothing."""
    if sys.platform == "linux":
        import ctypes

        if found := getattr(ctypes.CDLL(None), function, None):
            found(*arguments)
