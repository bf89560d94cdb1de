"""Runs the server on stdio or on Streamable HTTP, until its client or its user ends it."""

import os
import signal
import socket
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from memorix.core.limits import LARGEST_INPUT
from memorix.surfaces.mcp.locating import Start
from memorix.surfaces.mcp.server import Handlers

HTTP_PATH = "/mcp"


def serve_stdio(start: Start, profile: str | None) -> NoReturn:
    """Ends the process when the client closes stdin."""
    handlers = Handlers(start, profile, os.environ)

    def end(number: int, _: object) -> None:
        # The thread that reads stdin can't be interrupted, so the signal itself has to end the process.
        signal.signal(number, signal.SIG_DFL)
        handlers.lanes.close()
        signal.raise_signal(number)

    async def run() -> None:
        server = handlers.server()
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end)
    try:
        anyio.run(run)
    except* BrokenPipeError:
        pass  # the client died before it read an answer
    # The projects are closed. Python's own exit would take 0.6 s more, and wait for a call that is stuck.
    os._exit(0)


def serve_http(start: Start, profile: str | None, listener: socket.socket) -> None:
    from memorix.surfaces import loopback

    # Our environment is that of whoever ran the command, and says nothing about a client.
    server = Handlers(start, profile, {}).server()
    checked_by_us = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(
        streamable_http_path=HTTP_PATH, transport_security=checked_by_us, max_request_body_size=LARGEST_INPUT
    )
    loopback.run(app, listener)
