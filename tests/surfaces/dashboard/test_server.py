"""The command and its HTTP, without a browser."""

import json
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from memorix.knowledge.claims.details import show
from memorix.surfaces import loopback
from memorix.surfaces.dashboard.operations import OPERATIONS


def ask(port, path, method="GET", body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request(
            method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


@pytest.fixture
def call(sample, serve):
    server = serve(sample.repo)
    return lambda *request, **headers: ask(
        server.port, *request, **{"X_Memorix_Token": server.token, **headers}
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_the_command_prints_a_url_that_works_and_stops_quietly(make_repo):
    command = [sys.executable, "-m", "memorix", "dashboard", "--port", "0", "--no-open"]
    with subprocess.Popen(
        command,
        cwd=make_repo().root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            url = urlsplit(server.stdout.readline().strip())
            assert (url.scheme, url.hostname) == ("http", "127.0.0.1")
            assert "<title>Memorix" in ask(url.port, f"/?{url.query}").text
            assert (
                ask(url.port, "/api/claims", X_Memorix_Token=url.query.removeprefix("token=")).status == 200
            )
            server.send_signal(signal.SIGINT)
            out, errors = server.communicate(timeout=60)
        finally:
            server.kill()
    assert (server.returncode, out) == (0, "") and "Traceback" not in errors


def test_a_port_that_is_taken_is_a_clear_error(make_repo):
    with loopback.listen(0) as taken:
        port = str(taken.getsockname()[1])
        done = make_repo().memorix("dashboard", "--port", port, "--no-open", status=1)
    assert f"port {port}" in done.stderr and "in use" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 421),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
        ({"X_Memorix_Token": ""}, 403),
        ({"X_Memorix_Token": "wrong\xe9"}, 403),
    ],
)
def test_what_is_not_from_its_own_page_can_neither_read_nor_write(sample, call, headers, status):
    assert call("/api/claims", **headers).status == status
    assert call("/api/retire", "POST", json.dumps({"id": sample.current}), **headers).status == status
    assert show(sample.project, sample.current)["retired"] is None


def test_without_the_token_nothing_gives_data_or_the_token(sample, serve):
    server = serve(sample.repo)
    for name, operation in OPERATIONS.items():
        refused = ask(server.port, f"/api/{name}", operation.method)
        assert refused.status == 403 and "memorix dashboard" in refused.text, name
    page = ask(server.port, "/")
    assert server.token not in f"{page.headers}{page.text}"
    assert page.text == ask(serve(sample.repo).port, "/").text, "it is the same for every run"


def test_no_get_changes_anything(sample, call):
    before = sample.project.memory.ledger.last()
    for name, operation in OPERATIONS.items():
        asked = f"?id={sample.current}" if "id" in operation.takes.split() else ""
        assert call(f"/api/{name}{asked}").status in ((200, 400) if operation.method == "GET" else (405,)), (
            name
        )
    assert sample.project.memory.ledger.last() == before
    assert sample.project.workspace() is None


def test_bad_input_is_named(sample, call):
    for request, words in {
        ("/api/claim",): "The id is missing",
        ("/api/claims?limit=0",): "a limit from 1 to 200",
        ("/api/claims?standing=odd",): "Choose from: in-use",
        ("/api/page?name=../../ledger.db",): "no page",
        ("/api/pin", "POST", "{"): "a JSON object",
        ("/api/pin", "POST", "[]"): "a JSON object",
        ("/api/pin", "POST", '{"id": 5}'): "The id is not valid",
        ("/api/retire", "POST", json.dumps({"id": sample.current, "purge": True})): "no argument 'purge'",
        ("/api/explain", "POST", '{"task": " "}'): "The task is empty",
        ("/api/explain", "POST", json.dumps({"task": "x" * 1_000_001})): "over 1 MB",
    }.items():
        response = call(*request)
        assert response.status == 400 and words in json.loads(response.text)["error"], request[0]
    huge = 10**30
    assert json.loads(call(f"/api/claims?offset={huge}&query=%00%25'").text)["claims"] == []


def test_it_serves_only_its_own_files_under_a_strict_policy(call):
    policy = call("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert call("/static/app.js").headers["Content-Type"].startswith("text/javascript")
    assert {call(f"/static/{name}").status for name in ("../app.py", "%2e%2e/app.py", "index.html")} == {404}
