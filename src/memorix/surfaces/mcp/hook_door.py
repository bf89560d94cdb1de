"""Handles the events that hooks hand to this server. `surfaces.hooks.relay` describes the exchange."""

import json
import logging
import os
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.config import load_settings
from memorix.core.errors import MemorixError
from memorix.core.operations import Cancellation
from memorix.repo.root import find_root
from memorix.surfaces.hooks import relay
from memorix.surfaces.runner import Runner
from memorix.surfaces.wording.failures import describe

if TYPE_CHECKING:
    from memorix.project import Project

_log = logging.getLogger(__name__)

_SECONDS_TO_SPEAK = 5
# Beside our settings, these decide which files this process and its git read.
_SHARED_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


class HookDoor:
    """Takes one event at a time. Where it can't listen, hooks work alone."""

    def __init__(self, folder: Path, runner: Runner) -> None:
        self._runner = runner
        self._build = relay.build()
        self._path: Path | None = None
        try:
            self._root = find_root(folder)
            listener = self._listen()
        except (OSError, MemorixError) as error:
            _log.info("Hooks can't use this server: %s", error)
        else:
            threading.Thread(target=self._serve, args=(listener,), daemon=True).start()

    def close(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()

    def _listen(self) -> socket.socket:
        if not (folder := relay.sockets_folder()):
            raise MemorixError("Python has no local sockets on this system.")
        Path(folder).mkdir(0o700, exist_ok=True)
        if not relay.is_private(folder):
            raise MemorixError(f"Others can open {folder}.")
        _clear_out(Path(folder))
        path = Path(folder, f"{relay.prefix(self._build, str(self._root))}{os.getpid()}")
        # It gets its name once it listens, since whoever finds a socket deaf deletes it.
        unnamed = path.with_name(f".{os.getpid()}")
        listener = socket.socket(socket.AF_UNIX)
        try:
            unnamed.unlink(missing_ok=True)
            listener.bind(str(unnamed))
            listener.listen()
            self._path = unnamed.replace(path)
        except OSError:
            listener.close()
            raise
        return listener

    def _serve(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            while True:
                hook, _ = listener.accept()
                try:
                    with hook:
                        self._exchange(hook)
                except Exception:  # noqa: BLE001 (the hook goes on alone, and reports it if it is real)
                    _log.info("A hook's event was not handled.", exc_info=True)

    def _exchange(self, hook: socket.socket) -> None:
        hook.settimeout(_SECONDS_TO_SPEAK)
        with hook.makefile("rb") as incoming:
            if not (line := incoming.readline()):
                return
            given = json.loads(line)
            request = relay.Request("", "", "", 0, {})
            vars(request).update(given)
            if given["build"] != self._build or not _has_our_settings(request.environ):
                return
            from memorix.surfaces.hooks.dispatch import event_of, respond

            event = event_of(request)
            if event and not event.folder.resolve().is_relative_to(self._root):
                return
            hook.sendall(relay.READY)
            if incoming.readline() != relay.GO:
                return
        # What is worked out after the hook has gone must not count as told.
        cancellation = Cancellation(resumable=True)
        hook.settimeout(None)
        watch = threading.Thread(target=_cancel_when_closed, args=(hook, cancellation), daemon=True)
        watch.start()
        lend = partial(self._project, request.environ)
        try:
            done = self._runner.run_here(lambda: respond(event, lend) if event else "", cancellation)
            answer = done and {"print": done[0]}
        except Exception as error:  # noqa: BLE001 (the hook logs it)
            answer = {"error": describe(error)}
        with suppress(OSError):
            hook.sendall(json.dumps(answer).encode() + b"\n")
            hook.shutdown(socket.SHUT_RDWR)
        watch.join()

    @contextmanager
    def _project(self, environ: Mapping[str, str], root: Path) -> Iterator["Project"]:
        """The one that the tools keep open. A client may give its server fewer variables than its hooks."""
        with self._runner.project(root) as project:
            own, project.environ = project.environ, environ
            try:
                yield project
            finally:
                project.environ = own


def _has_our_settings(environ: Mapping[str, str]) -> bool:
    is_alike = all(environ.get(name) == os.environ.get(name) for name in _SHARED_VARIABLES)
    return is_alike and load_settings(None, environ) == load_settings(None)


def _cancel_when_closed(hook: socket.socket, cancellation: Cancellation) -> None:
    with suppress(OSError):
        hook.recv(1)
    cancellation.cancel()


def _clear_out(folder: Path) -> None:
    """Deletes the sockets of servers that were killed."""
    for path in folder.glob("[!.]*"):
        with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
            probe.setblocking(False)
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                path.unlink()
