"""Starts the dashboard."""

import socket
import threading
from functools import cache
from pathlib import Path

from memorix.surfaces import loopback
from memorix.surfaces.dashboard.app import create_app


def serve(root: Path, listener: socket.socket) -> None:
    """Until it is interrupted."""
    loopback.run(create_app(root), listener)


@cache
def serve_in_background(root: Path) -> str:
    """The URL of a dashboard that lasts as long as this process. Asked again, it is the same one."""
    listener = loopback.listen(0)
    threading.Thread(target=serve, args=(root, listener), name="dashboard", daemon=True).start()
    return f"{loopback.url_of(listener)}/"
