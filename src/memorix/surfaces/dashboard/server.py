"""Starts the dashboard."""

import secrets
import socket
import threading
from functools import cache
from pathlib import Path

from memorix.surfaces import loopback
from memorix.surfaces.dashboard.app import create_app


class Dashboard:
    """One run. Its token ends with it, so a URL that stays in a log or a browser opens no later one."""

    def __init__(self, root: Path, listener: socket.socket) -> None:
        token = secrets.token_urlsafe(32)
        self.url = f"{loopback.url_of(listener)}/?token={token}"
        self.app = create_app(root, token)
        self._listener = listener

    def serve(self) -> None:
        """Until it is interrupted."""
        loopback.run(self.app, self._listener)


@cache
def serve_in_background(root: Path) -> str:
    """The URL of a dashboard that lasts as long as this process. Asked again, it is the same one."""
    dashboard = Dashboard(root, loopback.listen(0))
    threading.Thread(target=dashboard.serve, name="dashboard", daemon=True).start()
    return dashboard.url
