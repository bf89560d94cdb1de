import http.client
import json
import os
import socket
import subprocess
from contextlib import closing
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


async def test_both_eras_are_served_and_each_address_can_name_its_project(make_app, serve_http, call, stored):
    here, there = make_app("here"), make_app("there")
    url = serve_http(here.root, "serve", "--http")
    async with Client(url) as client:
        assert (client.protocol_version, len((await client.list_tools()).tools)) == ("2026-07-28", 2)
        assert f"(Project: {here.root})" in await call(client, "store", text=CLAIM)
    async with Client(f"{url}?project={quote(str(there.root))}", mode="legacy") as client:
        await call(client, "store", text="Releases go out on Tuesdays.")
    assert (stored(here), stored(there)) == ([CLAIM], ["Releases go out on Tuesdays."])


async def test_a_session_binds_its_own_connection_and_no_other(home, make_app, serve_http, call, stored):
    a, b = make_app("a"), make_app("b")
    url = serve_http(home)
    async with Client(url, mode="legacy") as one, Client(url, mode="legacy") as two, Client(url) as stateless:
        await call(one, "session_start", projectRoot=str(a.root))
        await call(two, "store", fails=True, text=CLAIM)
        await call(two, "session_start", projectRoot=str(b.root))
        await call(one, "session_start", fails=True, projectRoot=str(home / "nowhere"))
        await call(one, "store", text=CLAIM)
        assert "with each call" in await call(stateless, "session_start", projectRoot=str(b.root))
        await call(stateless, "store", fails=True, text=CLAIM)
    assert (stored(a), stored(b)) == ([CLAIM], [])


def test_only_this_machine_and_no_web_page_is_answered(repo, serve_http):
    url = serve_http(repo.root)
    port = urlsplit(url).port
    assert url == f"http://127.0.0.1:{port}/mcp"
    for host in (f"localhost:{port}", f"[::1]:{port}", f"127.0.0.1:{port}"):
        assert greet(url, Host=host) == greet(url, Host=host, Origin=f"http://{host}") == 200
    for host in ("example.com", "localhost.example.com", "example.com@localhost", "localhost:x", ""):
        assert greet(url, Host=host) == 421
    for origin in ("https://example.com", "null", f"http://127.0.0.1:{port + 1}"):
        assert greet(url, Origin=origin) == 403


def test_an_address_that_cannot_be_served_is_refused_with_the_fix(repo):
    assert "not a loopback" in repo.memorix("serve-http", "--host", "example.invalid", status=1).stderr
    assert "--http" in repo.memorix("serve", "--port", "0", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "in use. Give another --port" in repo.memorix("serve-http", "--port", port, status=1).stderr


def test_the_official_conformance_suite_passes(repo, home, serve_http, need_tool):
    suite = need_tool("conformance")
    repo.memorix("remember", CLAIM)
    repo.memorix("knowledge", "workflow", "new")
    done = subprocess.run(
        [suite, "server", "--url", serve_http(repo.root)],
        cwd=home,
        env={"HOME": str(home), "PATH": os.environ["PATH"]},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert [name for name in SCENARIOS if f"✓ {name}:" not in done.stdout] == [], done.stderr[-500:]
