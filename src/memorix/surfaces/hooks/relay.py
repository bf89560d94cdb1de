"""How a hook reaches the MCP server that a client keeps running, where everything is loaded already.

Servers listen on sockets in a folder that only their owner can open. The hook sends one line of JSON. A
server that will take it says READY, and begins only when the hook has said GO, so that a hook which tires
of waiting can work alone. Its answer is one more line; if it ends before that, the hook starts over.
`surfaces.mcp.hook_door` is the server's side.
"""

# Importing pathlib would add a quarter to the time of a hook that a server answers.
# ruff: noqa: PTH108, PTH109, PTH116, PTH118, PTH120, PTH208

from __future__ import annotations

import json
import os
import stat
import sys
from contextlib import suppress
from zlib import crc32

import memorix
from memorix.core.errors import MemorixError

READY, GO = b"ready\n", b"go\n"
_PATIENCE = 1 / 16  # of its time, a hook waits this much for a busy server: about what working alone takes
_MOST_TRIED = 4
# An upgrade in place leaves the old code running in a server, under the same path.
_BUILD = f"{memorix.__version__} {sys.prefix} {memorix.__file__}"


class Request:
    """All that a hook's process was given. It is no dataclass, since that module is slow to import."""

    def __init__(self, agent: str, event: str, folder: str, seconds: float, environ: dict[str, str]) -> None:
        self.agent, self.event, self.folder = agent, event, folder  # its options; any may be empty
        self.seconds, self.environ = seconds, environ
        self.data: object = None
        self.here = ""  # its working folder, unless that has been deleted
        with suppress(OSError):
            self.here = os.getcwd()


def sockets_folder() -> str:
    """Not in the data directory, whose path may be too long for a socket. Empty where there are none."""
    if sys.platform == "win32":
        return ""
    return os.path.join(os.environ.get("TMPDIR") or "/tmp", f"memorix-{os.getuid()}")


def is_private(folder: str) -> bool:
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def build() -> str:
    """Differs between installations, and after one has been replaced."""
    return f"{_BUILD} {os.stat(memorix.__file__).st_mtime_ns}"


def prefix(build: str, root: str) -> str:
    """Of the names of the sockets at which that build serves that project."""
    return f"{crc32(os.fsencode(f'{build} {root}')):08x}-"


def ask(request: Request) -> str | None:
    """What to print, or None if no server took the event."""
    if os.environ.get("MEMORIX_DEBUG"):  # its tracebacks belong on this stderr
        return None
    for path in _sockets(os.path.join(request.here, request.folder))[:_MOST_TRIED]:
        try:
            answer = _exchange(path, request)
        except TimeoutError:
            return None
        except (OSError, ValueError):  # it has ended, perhaps halfway
            continue
        if answer is not None:
            if "error" in answer:
                raise MemorixError(answer["error"])
            return answer["print"]
    return None


def _sockets(place: str) -> list[str]:
    """Those of the servers for `place` or a folder above it, the nearest first."""
    try:
        names = sorted(os.listdir(folder)) if (folder := sockets_folder()) and is_private(folder) else []
        ours, place = build(), os.path.realpath(place)
    except (OSError, ValueError):
        return []
    found: list[str] = []
    while names and place != os.path.dirname(place):
        start = prefix(ours, place)
        found += [os.path.join(folder, name) for name in names if name.startswith(start)]
        place = os.path.dirname(place)
    return found


def _exchange(path: str, request: Request) -> dict[str, str] | None:
    import socket

    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as incoming:
        server.settimeout(request.seconds * _PATIENCE)
        try:
            server.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)  # its server was killed
            raise
        server.sendall(json.dumps({"build": build(), **vars(request)}).encode() + b"\n")
        if incoming.readline() != READY:
            return None
        server.sendall(GO)
        server.settimeout(None)  # the hook as a whole has a limit
        answer: dict[str, str] = json.loads(incoming.readline())
        return answer
