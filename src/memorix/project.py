"""A project's folder, settings and open stores, which every operation takes, and how to index it."""

import logging
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from memorix.core.clock import Clock, system_clock
from memorix.core.config import Settings, load_settings
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace, find_workspace, private_workspace
from memorix.ledgers.homes import is_still_home, project_home, twins
from memorix.repo.identity import Aliases, aliases
from memorix.repo.root import find_root
from memorix.store.faults import MERGED_NAME, UNREGISTERED
from memorix.store.sqlite import is_corrupt, open_disposable

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.codegraph.scanner import Scanner
    from memorix.codegraph.search.engine import CodeSearch
    from memorix.jobs.control import Signal
    from memorix.knowledge.claims.memory import Memory
    from memorix.knowledge.passages.store import PassageStore

ACTIVITY_NAME = "activity.db"


class Project:
    """The project that contains `path`. Close it, or use it in a `with`; one thread at a time.

    `root` and `close` are public. The rest serves the operations and may change.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        environ: Mapping[str, str] = os.environ,
        clock: Clock = system_clock,
    ) -> None:
        self.root = find_root(Path(path))
        self.clock = clock
        self.environ = environ
        self.waits_for_scan = True  # if not, operations work with what is indexed so far
        self._activity_file: int | None = None  # the inode that is open
        self._depth = 0  # of the operations under way
        self._settings: Settings | None = None  # of the operation under way

    @property
    def settings(self) -> Settings:
        """Read once for each operation, so that a running server follows an edit."""
        settings = self._settings or load_settings(self.root, self.environ)
        if self._depth:
            self._settings = settings
        return settings

    @cached_property
    def aliases(self) -> Aliases:
        return aliases(self.root)

    @cached_property
    def home(self) -> Path:
        """The project's private folder. Ledgers that parted, and have one origin again, are merged first."""
        home = project_home(self.settings.data_dir, self.aliases)
        if not twins(home, self.aliases):
            return home
        from memorix.ledgers.merging import rejoin

        with Project(self.root, environ=self.environ, clock=self.clock) as taker:
            rejoin(taker)
        return project_home(self.settings.data_dir, self.aliases)

    @cached_property
    def activity(self) -> sqlite3.Connection:
        try:
            db = open_disposable(self.home / ACTIVITY_NAME, "")
            self._activity_file = (self.home / ACTIVITY_NAME).stat().st_ino
        except (sqlite3.Error, OSError) as error:
            logging.getLogger(__name__).info("Activity is not being recorded: %s", error)
            return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA busy_timeout = 0")
        return db

    @cached_property
    def memory(self) -> "Memory":
        from memorix.knowledge.claims.memory import Memory

        return Memory(self.home, self.settings.data_dir, self.clock, self.activity, self)

    @cached_property
    def passages(self) -> "PassageStore":
        from memorix.knowledge.passages.store import PassageStore

        return PassageStore(self.home)

    @cached_property
    def scanner(self) -> "Scanner":
        from memorix.codegraph.scanner import Scanner

        return Scanner(self.root, self.home, self.activity, self.clock)

    @cached_property
    def code_search(self) -> "CodeSearch":
        from memorix.codegraph.search.engine import CodeSearch

        return CodeSearch()

    def workspace(self) -> Workspace | None:
        """None if there is none yet. Raises `UnusableWorkspace` if the configured one is missing."""
        return find_workspace(self.root, self.home, self.settings)

    def usable_workspace(self) -> Workspace | None:
        """For a caller that passes over a missing workspace, which a Workset and `status` report."""
        try:
            return self.workspace()
        except UnusableWorkspace:
            return None

    def writable_workspace(self) -> Workspace:
        """The workspace, having made a private one if the project has none."""
        if (workspace := self.workspace()) is None:
            from memorix.knowledge.workspace.pages.creating import create

            create(workspace := private_workspace(self.root, self.home))
        return workspace

    def path_of(self, given: Path) -> Path:
        """A path that a user typed: from the current folder or from the root, wherever it exists."""
        here = Path.cwd().resolve().is_relative_to(self.root) or not (self.root / given).exists()
        path = given if here and given.exists() else self.root / given
        spelled, real = Path(os.path.normpath(path.absolute())), Path(os.path.realpath(path))
        if spelled.is_relative_to(self.root) and not real.is_relative_to(self.root):
            raise MemorixError(
                f"A symbolic link leads from {one_line(str(given), 200)} out of the project."
                f" If you mean that, name {one_line(str(real), 200)}."
            )
        return path

    def checkout(self, finish_scan: bool = False) -> "Checkout":
        if finish_scan and self.waits_for_scan:
            return self.scanner.finish(self.settings)
        return self.scanner.checkout(self.settings)

    @contextmanager
    def operating(self) -> Iterator[None]:
        """Around an operation. The outermost has the next read take in what others have written."""
        if not self._depth and "memory" in vars(self):
            self.memory.expire()
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if not self._depth:
                self._settings = None

    def signal(self, what: "Signal", snapshot: str | None = None) -> None:
        """Queues the jobs that follow from an event. It never fails its caller."""
        from memorix.jobs.control import signal

        signal(self, what, snapshot)

    def follow_changes(self) -> None:
        """For a process that lives long, between operations: starts afresh if its files were merged away,
        deleted or replaced, or could not be opened last time, or if another ledger has become the project's.
        """
        if "memory" in vars(self):
            self.memory.expire()
        if "home" in vars(self) and not self._has_same_home():
            self.close()
        if "activity" in vars(self):
            try:
                same = (self.home / ACTIVITY_NAME).stat().st_ino == self._activity_file
            except OSError:
                same = False
            if not same or self.home.name == UNREGISTERED or (self.home / MERGED_NAME).exists():
                self.close()

    def _has_same_home(self) -> bool:
        if is_still_home(self.home, self.aliases):
            return True
        before = vars(self).pop("home")
        vars(self).pop("aliases", None)
        try:
            return bool(self.home == before)
        except MemorixError:
            return False  # the next operation meets it again, and reports it

    def close(self) -> None:
        # `Memory` mends the claim index where it can try again. Here the next operation is spared.
        if "memory" in vars(self) and (error := sys.exception()) and is_corrupt(error):
            self.memory.discard_index()
        self._activity_file = None
        for name in ("code_search", "home", "aliases"):
            vars(self).pop(name, None)
        for name in ("scanner", "memory", "passages", "activity"):
            if opened := vars(self).pop(name, None):
                opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


@operation
def index(project: Project, progress: Callable[[int, int], None] | None = None) -> dict[str, Any]:
    """Brings the index up to date, and returns the snapshot. `progress` gets files done and files to do."""
    checkout = project.scanner.finish(project.settings, progress)
    project.code_search.prepare(checkout)
    project.memory.take_in(checkout=checkout)
    return checkout.snapshot.to_json()
