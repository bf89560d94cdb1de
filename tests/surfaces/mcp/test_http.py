import http.client
import json
import os
import select
import socket
import stat
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlsplit

import pytest
from mcp import Client

pytestmark = pytest.mark.anyio

CLAIM = "Pool.acquire gives up after 30 seconds."
# The suite's other scenarios call tools, resources and prompts that only its own example server has.
SCENARIOS = (
    *("server-initialize", "ping", "completion-complete", "tools-list", "tools-call-error", "resources-list"),
    *("prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"),
)


def greet(url, **headers):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("POST", "/mcp", body, {**usual, **headers})
        with connection.getresponse() as response:
            return response.status


async def test_both_eras_are_served_and_each_address_can_name_its_project(
    make_app, serve_http, signed_in, call, stored
):
    here, there = make_app("here"), make_app("there")
    url = serve_http(here.root, "serve", "--http")
    async with Client(signed_in(url)) as client:
        assert (client.protocol_version, len((await client.list_tools()).tools)) == ("2026-07-28", 2)
        assert f"(Project: {here.root})" in await call(client, "store", text=CLAIM)
    async with Client(signed_in(f"{url}?project={quote(str(there.root))}"), mode="legacy") as client:
        await call(client, "store", text="Releases go out on Tuesdays.")
    assert (stored(here), stored(there)) == ([CLAIM], ["Releases go out on Tuesdays."])


async def test_a_session_binds_its_own_connection_and_no_other(
    home, make_app, serve_http, signed_in, call, stored
):
    a, b = make_app("a"), make_app("b")
    url = serve_http(home)
    async with (
        Client(signed_in(url), mode="legacy") as one,
        Client(signed_in(url), mode="legacy") as two,
        Client(signed_in(url)) as stateless,
    ):
        await call(one, "session_start", projectRoot=str(a.root))
        await call(two, "store", fails=True, text=CLAIM)
        await call(two, "session_start", projectRoot=str(b.root))
        await call(one, "session_start", fails=True, projectRoot=str(home / "nowhere"))
        await call(one, "store", text=CLAIM)
        assert "with each call" in await call(stateless, "session_start", projectRoot=str(b.root))
        await call(stateless, "store", fails=True, text=CLAIM)
    assert (stored(a), stored(b)) == ([CLAIM], [])


@pytest.mark.parametrize("command", [["serve-http"], ["serve", "--http"]])
def test_only_the_owners_token_is_answered(repo, serve_http, command):
    url = serve_http(repo.root, *command)
    token = repo.memorix("token").stdout.strip()
    assert greet(url) == 401
    for wrong in ("Bearer ", f"Bearer {token[:-1]}", f"Bearer {token}x", "Bearer \xe9", f"Basic {token}"):
        assert greet(url, Authorization=wrong) == 401
    assert greet(url, Authorization=f"Bearer {token}") == 200


def test_the_token_outlasts_a_restart_until_it_is_replaced(repo, make_app, start, serve_http):
    first = start(repo.root, "serve-http", "--port", "0").process
    assert greet(first.stdout.readline().decode().strip()) == 401
    old = json.loads(repo.memorix("token", "--json").stdout)
    first.terminate()
    said = b"".join(first.communicate(timeout=60)).decode()
    assert said.count("token --json") == 3 and "REDACTED" not in said
    assert old["Authorization"].removeprefix("Bearer ") not in said

    url = serve_http(make_app("another").root)
    assert greet(url, **old) == 200
    new = json.loads(repo.memorix("token", "--new", "--json").stdout)
    assert (greet(url, **old), greet(url, **new)) == (401, 200)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_a_token_that_others_can_read_or_that_is_damaged_opens_nothing(repo, serve_http, data_dir):
    data_dir.mkdir(exist_ok=True)
    data_dir.chmod(0o755)
    url, file = serve_http(repo.root), data_dir / "http-token"
    for spoil, cause in (
        (partial(file.chmod, 0o644), "not yours alone"),
        (partial(file.write_text, ""), "damaged"),
    ):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        spoil()
        assert greet(url, Authorization=f"Bearer {file.read_text().strip()}") == 401
        refusal = repo.memorix("serve-http", "--port", "0", status=1).stderr
        assert cause in refusal and "memorix token --new" in refusal
        assert greet(url, **json.loads(repo.memorix("token", "--new", "--json").stdout)) == 200


def test_only_this_machine_and_no_web_page_is_answered(repo, serve_http, bearer):
    url = serve_http(repo.root)
    ask = partial(greet, url, **bearer)
    port = urlsplit(url).port
    assert url == f"http://127.0.0.1:{port}/mcp"
    for host in (f"localhost:{port}", f"[::1]:{port}", f"127.0.0.1:{port}"):
        assert ask(Host=host) == ask(Host=host, Origin=f"http://{host}") == 200
    for host in ("example.com", "localhost.example.com", "example.com@localhost", "localhost:x", ""):
        assert ask(Host=host) == 421
    for origin in ("https://example.com", "null", f"http://127.0.0.1:{port + 1}"):
        assert ask(Origin=origin) == 403


def test_an_address_that_cannot_be_served_is_refused_with_the_fix(repo):
    assert "not a loopback" in repo.memorix("serve-http", "--host", "example.invalid", status=1).stderr
    assert "--http" in repo.memorix("serve", "--port", "0", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "in use. Give another --port" in repo.memorix("serve-http", "--port", port, status=1).stderr


@contextmanager
def relay(url, authorization):
    """An address that leads to `url` and adds the header, which the suite has no option for."""
    request_line_end = b" HTTP/1.1\r\n"
    with_header = request_line_end + f"Authorization: {authorization}\r\n".encode()

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(ConnectionError),
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server,
            ):
                other = {self.request: server, server: self.request}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data.replace(request_line_end, with_header))

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.server_address[1]}/mcp"
        finally:
            listening.shutdown()


def test_the_official_conformance_suite_passes(repo, home, serve_http, bearer, need_tool):
    suite = need_tool("conformance")
    repo.memorix("remember", CLAIM)
    repo.memorix("knowledge", "workflow", "new")
    with relay(serve_http(repo.root), bearer["Authorization"]) as url:
        done = subprocess.run(
            [suite, "server", "--url", url],
            cwd=home,
            env={"HOME": str(home), "PATH": os.environ["PATH"]},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
    assert [name for name in SCENARIOS if f"✓ {name}:" not in done.stdout] == [], done.stderr[-500:]
