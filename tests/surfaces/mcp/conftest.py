"""A small project, and two ways to speak to its server: through the SDK's client, and line by line."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from memorix.surfaces.http_token import ensure_token

FILES = {
    "app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n",
    "app/invoices.py": "def render_invoice(order):\n    return order.total\n",
}


@pytest.fixture
def make_app(make_repo):
    """make_app(name) is a repository with the same code as any other, but no shared history."""

    def make(name="project"):
        return make_repo(FILES, name=name)

    return make


@pytest.fixture
def repo(make_app):
    return make_app()


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def call():
    async def call_(client, tool, *, fails=False, meta=None, **arguments):
        result = await client.call_tool(f"memorix_{tool}", arguments, meta=meta)
        [block] = result.content
        assert (result.is_error, result.structured_content) == (fails, None), block.text
        return block.text

    return call_


@pytest.fixture
def stored():
    """stored(repo) is the text of each of its claims."""
    from memorix import api

    def stored_(repo):
        with api.Project(repo.root) as project:
            return [claim["text"] for claim in api.check(project)["claims"]]

    return stored_


@pytest.fixture
def hanging_git(tmp_path, monkeypatch, need_tool):
    """Makes `git status` hang. The pipe that this returns opens once it does, and ends when git does."""
    if sys.platform == "win32":
        pytest.skip("the stand-in for git is a shell script")
    (folder := tmp_path / "bin").mkdir()
    os.mkfifo(pipe := tmp_path / "pipe")
    hang = f'case "$*" in *" --porcelain=v2 "*) exec sleep 300 3>"{pipe}";; esac'
    (folder / "git").write_text(f'#!/bin/sh\n{hang}\nexec "{need_tool("git")}" "$@"\n')
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return pipe


class Wire:
    def __init__(self, process):
        self.process = process
        self.unasked = []
        self._last = 0

    def send(self, method, **message):
        line = json.dumps({"jsonrpc": "2.0", "method": method, **message})
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def begin(self, method, **params):
        self._last += 1
        self.send(method, id=self._last, params=params)
        return self._last

    def ask(self, method, **params):
        id_ = self.begin(method, **params)
        while "method" in (answer := json.loads(self.process.stdout.readline())) or answer["id"] != id_:
            self.unasked.append(answer)
        return answer["result"]

    def greet(self, version="2025-06-18", client="test", **capabilities):
        about = {"name": client, "version": "1"}
        answer = self.ask("initialize", protocolVersion=version, capabilities=capabilities, clientInfo=about)
        self.send("notifications/initialized")
        return answer

    def call(self, tool, *, fails=False, **arguments):
        result = self.ask("tools/call", name=f"memorix_{tool}", arguments=arguments)
        assert result["isError"] == fails, result
        return result["content"][0]["text"]


@pytest.fixture
def start():
    """start(folder, *arguments, **environment) is a `Wire` to that command, which is ended with the test."""
    with ExitStack() as stack:

        def start_(folder, *arguments, stderr=subprocess.PIPE, **environment):
            process = subprocess.Popen(
                [sys.executable, "-m", "memorix", *(arguments or ["serve"])],
                cwd=folder,
                env={**os.environ, **environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return Wire(process)

        yield start_


@pytest.fixture
def serve_http(start):
    """serve_http(folder, *arguments) is the address of a running server."""

    def serve(folder, *arguments):
        wire = start(folder, *(arguments or ["serve-http"]), "--port", "0")
        return wire.process.stdout.readline().decode().strip()

    return serve


@pytest.fixture
def bearer(data_dir):
    return {"Authorization": f"Bearer {ensure_token(data_dir)}"}


@pytest.fixture
def signed_in(bearer):
    """signed_in(url) is a transport for the SDK's client that sends the token."""

    @asynccontextmanager
    async def transport(url):
        async with (
            httpx2.AsyncClient(headers=bearer, timeout=300) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return transport
