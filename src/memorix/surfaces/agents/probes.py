"""Tries a connection for real: a handshake with the server, and the client's own view of its entry."""

import json
import subprocess
import tempfile
import threading
from contextlib import suppress

from memorix import __version__
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import decode, one_line
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.launcher import NAME
from memorix.surfaces.agents.parts import Server
from memorix.surfaces.agents.plans import parts_of, place
from memorix.surfaces.agents.site import Site

_SECONDS = 60
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": NAME, "version": __version__},
}
_MESSAGES = (
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)
_HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_OFFLINE = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}


def handshake(command: list[str], site: Site) -> list[str]:
    """The names of the tools that a server lists. The caller vouches for the command."""
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                cwd=site.root or site.home,
                env=site.environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise MemorixError(f"{command[0]} does not start: {error.strerror}.") from error
        watchdog = threading.Timer(_SECONDS, process.kill)
        watchdog.start()
        with suppress(OSError, ValueError, KeyError, TypeError), process:  # its stderr says why
            try:
                return _list_tools(process)
            finally:
                watchdog.cancel()
                process.kill()
        errors.seek(0)
        said = decode(errors.read()).strip().rpartition("\n")[2] or f"no answer in MCP within {_SECONDS} s"
    raise MemorixError(f"The server did not complete a handshake: {one_line(redact(said), 200)}")


def _list_tools(process: subprocess.Popen[bytes]) -> list[str]:
    assert process.stdin and process.stdout
    answer = {}
    for message in _MESSAGES:
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()
        if "id" in message:
            answer = json.loads(process.stdout.readline())["result"]
    return [tool["name"] for tool in answer["tools"]]


def sees_server(client: Client, site: Site) -> bool:
    """Whether the client's `mcp get` was asked, and found the entry. Raises if it didn't find it.

    The client gets an empty home, so that it starts no server and the user's own stays untouched.
    """
    if client.name not in _HOMES or (program := client.program(site)) is None:
        return False
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        homes = dict.fromkeys(
            ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", _HOMES[client.name]), folder
        )
        empty = Site(None, {**site.environ, **homes, **_OFFLINE})
        (server,) = parts_of(client, empty, Server)
        settings = Document(place(server, empty), "")
        if site.root is None:
            server.add(settings, site.launcher)
        elif client.name == "codex":
            settings.put(("projects", str(site.root)), {"trust_level": "trusted"})
        if settings.text:
            place(server, empty).write_text(settings.text, "utf-8")
        try:
            done = subprocess.run(
                [program, "mcp", "get", NAME],
                cwd=site.root or folder,
                env=empty.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MemorixError(f"`{client.name} mcp get {NAME}` did not finish: {error}") from error
    if done.returncode:
        said = one_line(redact(decode(done.stderr + done.stdout)), 400)
        raise MemorixError(f"{client.title} does not see the server: {said}")
    return True
