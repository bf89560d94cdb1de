"""A small project with one of everything, a real server for it, and a real browser."""

import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import uvicorn

from memorix import api
from memorix.surfaces import loopback
from memorix.surfaces.dashboard.server import Dashboard
from tests.conftest import POOL

FILES = {
    "app/db.py": POOL,
    "app/retry.py": "from app.db import Pool\n\n\ndef backoff(attempt):\n    return Pool, 2**attempt\n",
    "app/unknown.py": "from app.retry import backoff\n\n\ndef wait():\n    return backoff(1)\n",
    "tests/test_db.py": "from app.db import Pool\n\n\ndef test_acquire():\n    assert Pool\n",
    "pyproject.toml": "[tool.pytest.ini_options]\n",
}
_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


@pytest.fixture
def sample(make_repo, open_project):
    """A stale claim, a current one, a conflict and a draft, born in two conversations."""
    repo = make_repo(FILES)
    project = open_project(repo)

    def remember(text, anchor, by, **details):
        return api.remember(project, text, [anchor], by=by, **details)["id"]

    first, second = "agent:claude#aaaa1111", "agent:codex#bbbb2222"
    ids = {
        "stale": remember("The pool timeout is 30 seconds.", "app/db.py::Pool.acquire", first),
        "current": remember(
            "Release connections before a retry.", "app/db.py::Pool.release", first, kind="gotcha"
        ),
        "five": remember("A delivery is given up after 5 attempts.", "app/retry.py::backoff", first),
        "nine": remember("A delivery is given up after 9 attempts.", "app/retry.py::backoff", second),
        "draft": remember("Waits double each time.", "app/retry.py::backoff", second, review="draft"),
    }
    repo.replace("app/db.py", "timeout=30", "timeout=60")
    repo.commit("Raise the timeout")
    return SimpleNamespace(repo=repo, project=project, **ids)


@pytest.fixture
def serve():
    """serve(repo) has a `url`, its `token`, a `port` and `stop()`."""
    with ExitStack() as running:

        def start(repo, port=0):
            listener = loopback.listen(port)
            dashboard = Dashboard(repo.root, listener)
            config = uvicorn.Config(loopback.LoopbackOnly(dashboard.app), log_config=None, ws="none")
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            token = dashboard.url.partition("?token=")[2]
            address = {"url": dashboard.url, "token": token, "port": listener.getsockname()[1]}

            def stop():
                server.should_exit = True
                thread.join()
                listener.close()

            thread.start()
            running.callback(stop)
            return SimpleNamespace(**address, stop=stop)

        yield start


@pytest.fixture(scope="module")
def launch():
    """For one module only: Playwright keeps an event loop running, which would stop other tests' own."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with ExitStack() as opened:
        browsers = []

        def browser(path):
            if not browsers:
                playwright = opened.enter_context(sync_playwright())
                browsers.append(playwright.chromium.launch(executable_path=path, args=_FLAGS.split()))
                opened.callback(browsers[0].close)
            return browsers[0]

        yield browser


@pytest.fixture
def page(launch, need_tool, serve):
    """A tab. The test fails if a script does, if the policy blocks anything, or on any outside request."""
    context = launch(need_tool("chromium")).new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(60_000)
    faults = []
    context.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    tab = context.new_page()
    tab.on("pageerror", faults.append)
    tab.on(
        "console",
        lambda line: line.type == "error" and "Failed to load" not in line.text and faults.append(line.text),
    )
    yield tab
    context.close()
    assert not faults


@pytest.fixture
def visit(page, serve):
    """visit(repo, view) shows that view of that repository's dashboard, once it has loaded."""
    servers = {}

    def show(repo, view=""):
        if repo not in servers:
            servers[repo] = serve(repo)
        page.goto("about:blank")
        page.goto(f"{servers[repo].url}#/{view}")
        page.locator("main h1").wait_for(state="attached")
        page.locator("[aria-busy=true]").first.wait_for(state="detached")
        return servers[repo]

    return show


@pytest.fixture
def write_page():
    def write(project, name, body):
        file = project.writable_workspace().root / f"pages/{name}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"---\nid: {name}\ntitle: {name.capitalize()}\n---\n{body}\n", encoding="utf-8")

    return write
