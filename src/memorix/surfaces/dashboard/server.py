"""Serves the dashboard (one page, its files, and a JSON route for each operation) and opens it."""

import html
import json
import logging
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import anyio.from_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from memorix.core.errors import MemorixError
from memorix.core.files import write_whole
from memorix.core.limits import LARGEST_DASHBOARD_REQUEST, size
from memorix.core.programs import without_relative_paths
from memorix.knowledge.claims.claim import Kind
from memorix.knowledge.claims.seen import Outdated
from memorix.project import Project
from memorix.surfaces import loopback
from memorix.surfaces.dashboard.changes import Steps
from memorix.surfaces.dashboard.operations import OPERATIONS, Operation
from memorix.surfaces.runner import Runner
from memorix.surfaces.wording.failures import describe

TOKEN_HEADER = "X-Memorix-Token"

_LOCKED = (
    "Open the whole URL that `memorix dashboard` printed, with its token. Each start prints a new one,"
    " so a page from a dashboard that has since stopped needs it too."
)
_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, which on Windows follows the registry and may call a module plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under no-referrer, some browsers send our own writes as Origin: null
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FORWARDING_PAGE = """\
<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>Memorix</title>
<a href="{url}">Open the Memorix dashboard</a>
"""


class Dashboard:
    """One run. Every call must carry its token. The page and its files are the same for all, with no data.

    The token ends with the run, so a URL that stays in a log or a browser opens no later one. It comes in a
    header, never a cookie: a browser would send that to every other port of this machine too.
    """

    def __init__(self, root: Path, listener: socket.socket) -> None:
        self._root = root
        self._listener = listener
        self._token = secrets.token_urlsafe(32)
        self.url = f"{loopback.url_of(listener)}/?token={self._token}"
        self._runner = Runner()
        self._steps: Steps = {}
        self._page = (_STATIC / "index.html").read_text("utf-8").format(kinds=" ".join(get_args(Kind)))
        self._files = {
            file.relative_to(_STATIC).as_posix(): file
            for file in _STATIC.rglob("*")
            if file.suffix in _MEDIA_TYPES
        }
        routes = [
            Route("/", self._index),
            Route("/static/{name:path}", self._static),
            Route("/api/{name}", self._call, methods=["GET", "POST"]),
        ]
        self.app = Starlette(routes=routes, lifespan=self._lifespan)

    def serve(self) -> None:
        """Until it is interrupted."""
        loopback.run(self.app, self._listener)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        self._runner.close()

    async def _index(self, _: Request) -> Response:
        return HTMLResponse(self._page, headers=_HEADERS)

    async def _static(self, request: Request) -> Response:
        if (file := self._files.get(request.path_params["name"])) is None:
            return _error(404, "There is no such file.")
        return Response(file.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    async def _call(self, request: Request) -> Response:
        if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            return _error(403, "Memorix answers no other web page than its own.")
        if not secrets.compare_digest(request.headers.get(TOKEN_HEADER, "").encode(), self._token.encode()):
            return _error(403, _LOCKED)
        if (operation := OPERATIONS.get(request.path_params["name"])) is None:
            return _error(404, "There is no such operation.")
        if request.method != operation.method:
            return _error(405, f"This operation takes {operation.method}.")
        try:
            return _json(200, await self._run(operation, request))
        except MemorixError as error:
            return _error(409 if isinstance(error, Outdated) else 400, describe(error))
        except Exception as error:
            debugging = bool(os.environ.get("MEMORIX_DEBUG"))
            logging.getLogger(__name__).error("%s: %s", request.url.path, describe(error), exc_info=debugging)
            return _error(500, describe(error))

    async def _run(self, operation: Operation, request: Request) -> object:
        arguments = operation.arguments(await _given(request))
        if operation.takes_steps:
            arguments["steps"] = self._steps

        def run(project: Project) -> object:
            if request.method == "GET" and anyio.from_thread.run(request.is_disconnected):
                return None  # the reader has moved on while this waited
            return operation.run(project, **arguments)

        return await self._runner.call(operation.queue, self._root, run)


async def _given(request: Request) -> Mapping[str, object]:
    if request.method == "GET":
        return request.query_params
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LARGEST_DASHBOARD_REQUEST:
            raise MemorixError(f"The request is over {size(LARGEST_DASHBOARD_REQUEST)}. Shorten the text.")
    try:
        given = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise MemorixError("The request's body must be a JSON object.")
    return given


def _json(status: int, value: object) -> Response:
    # ASCII, since a file's name may hold bytes that are not UTF-8.
    return Response(json.dumps(value, separators=(",", ":")), status, _HEADERS, "application/json")


def _error(status: int, message: str) -> Response:
    return _json(status, {"error": message})


@cache
def serve_in_background(root: Path) -> str:
    """The URL of a dashboard that lasts as long as this process. Asked again, it is the same one."""
    dashboard = Dashboard(root, loopback.listen(0))
    threading.Thread(target=dashboard.serve, name="dashboard", daemon=True).start()
    return dashboard.url


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Anyone can list a process's arguments, so the browser is given a private file that leads to `url`."""
    with TemporaryDirectory(prefix="memorix-", ignore_cleanup_errors=True) as folder:
        page = Path(folder, "dashboard.html").absolute()
        write_whole(page, _FORWARDING_PAGE.format(url=html.escape(url)).encode(), private=True)
        os.environ.update(without_relative_paths(os.environ))
        # A browser in the terminal would not return until it was closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
