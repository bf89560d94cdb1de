"""Serves HTTP to this machine alone: binds on loopback, and turns away what a foreign web page sends."""

import errno
import ipaddress
import os
import socket
from urllib.parse import urlsplit

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memorix.core.errors import MemorixError
from memorix.core.text import one_line

_SHUTDOWN_SECONDS = 2  # a client may hold a stream open for ever


def listen(port: int, host: str = "127.0.0.1") -> socket.socket:
    """A listening socket. Port 0 takes a free one."""
    address = host.strip().strip("[]").lower()
    if not _is_loopback(address):
        raise MemorixError(
            f"{one_line(host, 60)!r} is not a loopback address, and Memorix doesn't encrypt what it sends."
            " Use 127.0.0.1, ::1 or localhost."
        )
    if not 0 <= port <= 65535:
        raise MemorixError(f"There is no port {port}. Give one from 1 to 65535, or 0 for any that is free.")
    address = "127.0.0.1" if address == "localhost" else address
    try:
        listener = socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise MemorixError(
            f"Cannot listen on port {port} of {address}: {cause}. Give another --port, or 0 for any free one."
        ) from error
    # Accepted sockets inherit this. Without it each answer waits some 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Like `http://127.0.0.1:3211`."""
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serves `app` behind `LoopbackOnly` until SIGINT or SIGTERM."""
    import uvicorn

    config = uvicorn.Config(
        LoopbackOnly(app),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with listener:
        uvicorn.Server(config).run(sockets=[listener])


class LoopbackOnly:
    """ASGI middleware.

    A foreign Host is DNS rebinding. An Origin other than the server's own is another page's request, even
    if that page is on another port of this machine.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else _refusal(scope["headers"]) or self._app
        await answer(scope, receive, send)


def _refusal(headers: list[tuple[bytes, bytes]]) -> PlainTextResponse | None:
    hosts, origins = (
        [value.decode("latin-1").lower() for name, value in headers if name == wanted]
        for wanted in (b"host", b"origin")
    )
    if len(hosts) != 1 or not _names_loopback(hosts[0]):
        return PlainTextResponse("Memorix answers only at 127.0.0.1, [::1] or localhost.", 421)
    if any(origin != f"http://{hosts[0]}" for origin in origins):
        return PlainTextResponse("Memorix answers no other web page than its own.", 403)
    return None


def _names_loopback(authority: str) -> bool:
    try:
        parts = urlsplit(f"//{authority}")
        _ = parts.port  # raises if it is no number
    except ValueError:
        return False
    return parts.netloc == authority and "@" not in authority and _is_loopback(parts.hostname or "")


def _is_loopback(address: str) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
