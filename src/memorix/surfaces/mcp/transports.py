"""Runs the server on stdio or on Streamable HTTP, until its client or its user ends it."""

import gc
import logging
import os
import secrets
import signal
import socket
from pathlib import Path
from typing import NoReturn

import anyio
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_INPUT
from memorix.surfaces.http_token import read_token
from memorix.surfaces.mcp.hook_door import HookDoor
from memorix.surfaces.mcp.locating import ServerFolder
from memorix.surfaces.mcp.server import Handlers

HTTP_PATH = "/mcp"


def serve_stdio(start: ServerFolder, profile: str | None) -> NoReturn:
    """Ends the process when the client closes stdin."""
    handlers = Handlers(start, profile, os.environ)
    door = HookDoor(start.folder, handlers.runner)

    def end(number: int, _: object) -> None:
        # The thread that reads stdin can't be interrupted, so the signal itself has to end the process.
        signal.signal(number, signal.SIG_DFL)
        door.close()
        handlers.runner.close()
        signal.raise_signal(number)

    async def run() -> None:
        server = handlers.server()
        gc.freeze()  # the SDK's models last, and looking through them made one call in ten twice as slow
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end)
    try:
        anyio.run(run)
    except* BrokenPipeError:
        pass  # the client died before it read an answer
    door.close()
    # The projects are closed. Python's own exit would take 0.6 s more, and wait for a call that is stuck.
    os._exit(0)


class _OwnerOnly:
    """The SDK's `TokenVerifier`. It reads the file each time, so a replaced token stops working at once."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            kept = read_token(self._data_dir)
        except (MemorixError, OSError) as error:
            logging.getLogger(__name__).warning("A client was refused: %s", error)
            return None
        if not secrets.compare_digest(token.strip().encode(), kept.encode()):
            return None
        return AccessToken(token=kept, client_id="owner", scopes=[])


def serve_http(start: ServerFolder, profile: str | None, listener: socket.socket, data_dir: Path) -> None:
    """Answers only the clients that send the token in `data_dir`."""
    from memorix.surfaces import loopback

    # Our environment is that of whoever ran the command, and says nothing about a client.
    server = Handlers(start, profile, {}).server()
    checked_by_us = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    # The SDK wants an issuer. With no resource URL it advertises none, so no client is sent to sign in.
    auth = AuthSettings.model_validate({"issuer_url": loopback.url_of(listener), "resource_server_url": None})
    app = server.streamable_http_app(
        streamable_http_path=HTTP_PATH,
        transport_security=checked_by_us,
        max_request_body_size=LARGEST_INPUT,
        auth=auth,
        token_verifier=_OwnerOnly(data_dir),
    )
    loopback.run(app, listener)
