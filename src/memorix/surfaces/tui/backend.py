"""Runs operations away from the thread that draws."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from memorix.project import Project

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Backend:
    """One operation at a time, in the order asked, since a `Project` is for one thread."""

    def __init__(self, project: Project) -> None:
        self.root = project.root
        self._project = project
        self._thread = ThreadPoolExecutor(1, "memorix-tui")

    async def call(
        self, operation: Callable[Concatenate[Project, _P], _T], *args: _P.args, **options: _P.kwargs
    ) -> _T:
        """If the caller is cancelled first, the operation never starts."""

        def run() -> _T:
            self._project.follow_changes()
            return operation(self._project, *args, **options)

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def close(self) -> None:
        """Waits for the operation in hand, which may be a write."""
        self._thread.shutdown(cancel_futures=True)
