"""What a job works on: one worktree with its stores, opened when first needed."""

import os
import sqlite3
import threading
from functools import cached_property
from pathlib import Path

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.scanner import Scanner
from memorix.core.clock import Clock
from memorix.core.config import Settings, load_settings
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import Workspace, find_workspace
from memorix.ledgers.homes import project_home
from memorix.repo.identity import aliases


class Stopped(Exception):
    """The job was cancelled, or another worker has taken it over."""


class Site:
    def __init__(
        self, root: Path, home: Path, activity: sqlite3.Connection, clock: Clock, stop: threading.Event
    ) -> None:
        self.root = root
        self.home = home
        self.activity = activity
        self.clock = clock
        self._stop = stop

    @cached_property
    def settings(self) -> Settings:
        # The queue's own place says where the data is, whatever environment the worker was given.
        return load_settings(self.root, {**os.environ, "MEMORIX_DATA_DIR": str(self.home.parent.parent)})

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.home, self.settings.data_dir, self.clock, self.activity, self)

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.root, self.home, self.activity, self.clock)

    def is_current(self) -> bool:
        """False if the worktree was removed since the job was queued, or has become another project's."""
        return self.root.is_dir() and project_home(self.settings.data_dir, aliases(self.root)) == self.home

    def workspace(self) -> Workspace | None:
        return find_workspace(self.root, self.home, self.settings)

    def checkout(self, finish_scan: bool = False) -> Checkout:
        self.go_on()
        if finish_scan:
            checkout = self.scanner.finish(self.settings, lambda *_: self.go_on())
        else:
            checkout = self.scanner.checkout(self.settings)
        self.go_on()
        return checkout

    def go_on(self) -> None:
        """A point at which the job can stop."""
        if self._stop.is_set():
            raise Stopped

    def close(self) -> None:
        for name in ("scanner", "memory"):
            if opened := vars(self).pop(name, None):
                opened.close()
