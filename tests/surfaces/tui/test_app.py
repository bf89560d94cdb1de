"""The TUI, driven by keys through Textual's pilot and read from its screen."""

import asyncio
import html
import re
import sys
import threading

import pytest
from click.testing import CliRunner
from textual.widgets import Markdown

from memorix import api
from memorix.core.errors import MemorixError
from memorix.surfaces.cli import cli
from memorix.surfaces.tui.app import MemorixApp

pytestmark = pytest.mark.anyio

FILES = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}
CLAIM = "Pool.acquire times out after 30 seconds."


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """Returns the screen's text once the work that the keys started is done."""
        for key in keys or [None]:
            await self.pilot.press(*filter(None, [key]))
            quiet = 0
            while quiet < 2:
                await self.pilot.pause(0.01)
                quiet = quiet + 1 if all(worker.is_finished for worker in self.app.workers) else 0
        return self.screen()

    def screen(self):
        runs = re.findall(r"<text[^>]*>(.*?)</text>", self.app.export_screenshot(), re.S)
        return html.unescape("".join(runs)).replace("\xa0", " ")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(make_repo, own_home):
    return make_repo(FILES)


@pytest.fixture
def project(repo, open_project):
    return open_project(repo)


@pytest.fixture
def started(repo, open_project):
    class Started:
        def __init__(self, size=(150, 50)):
            self._running = MemorixApp(open_project(repo)).run_test(size=size, notifications=True)

        async def __aenter__(self):
            await (user := User(await self._running.__aenter__())).press()
            return user

        async def __aexit__(self, *error):
            await self._running.__aexit__(*error)

    return Started


async def test_each_tab_of_an_empty_project_says_so_even_in_a_narrow_window(started):
    async with started(size=(60, 40)) as user:
        assert "There are no claims yet" in user.screen()
        assert "There are no pages yet" in await user.press("2")
        assert "No workflows" in await user.press("3")
        assert "Nothing awaits review" in await user.press("4", "a", "r")
        assert "Checks: all passed" in await user.press("5")
        await user.press("q")
    assert user.app.return_code == 0


async def test_search_opens_a_claim_with_its_evidence_and_what_changed(started, project, repo):
    api.remember(project, CLAIM, evidence=["verifies:test:tests/test_db.py"], by="agent:codex")
    api.remember(project, "Invoices go out on Fridays.")
    repo.replace("app/db.py", "30", "60")
    async with started() as user:
        assert "Invoices go out" in user.screen()
        shown = await user.press("slash", *"acquire", "enter")
        assert "1 result" in shown and "Invoices" not in shown
        for part in (
            "app/db.py::Pool.acquire",
            "changed: ",
            "verifies  test tests/test_db.py",
            "by agent:codex",
        ):
            assert part in shown
        assert "No claim or page matches" in await user.press("slash", "z", "z")


async def test_pages_and_workflows_are_read_and_a_link_leads_to_its_page(started, project, repo):
    api.init_workspace(project, "knowledge")
    api.workflow_new(project, ["release"])
    api.workflow_run(project, "release", "Publish 2.1")
    repo.write(
        {
            "knowledge/pages/a.md": "# Alpha\n\nIt **matters**.[^n] See [Beta](b.md).\n\n[^n]: A note.\n",
            "knowledge/pages/b.md": "# Beta\n\nThe second page.\n",
            "knowledge/workflows/torn.md": "---\nid: [\n---\n",
        }
    )
    async with started() as user:
        shown = await user.press("2")
        assert "It matters. [1] See Beta." in shown and "[1] A note." in shown
        page = user.app.tab.query_one(Markdown)
        page.post_message(Markdown.LinkClicked(page, "b.md"))
        assert "The second page." in await user.press()
        page.post_message(Markdown.LinkClicked(page, "https://example.com/"))
        assert "This link leads to no page" in await user.press()
        shown = await user.press("3")
        assert "1. Prepare" in shown and "Task: Publish 2.1" in shown
        assert "knowledge/workflows/torn.md:" in await user.press("down")


async def test_the_review_queue_is_worked_through(started, project):
    api.remember(project, "The cache holds 100 entries.")
    kept = api.remember(project, "The cache holds 500 entries.")["id"]
    wanted, unwanted = (
        api.remember(project, text, review="draft")["id"] for text in ("Ants march.", "Bees hum.")
    )
    sides = [
        claim["id"]
        for claim in api.review_item(project, api.review_queue(project)["items"][0]["id"])["claims"]
    ]
    async with started() as user:
        assert "3 to review" in await user.press("4")
        assert "Which claim stays?" in await user.press("a")
        assert "3 to review" in await user.press("escape")
        assert "2 to review" in await user.press("a", *["down"] * sides.index(kept), "enter")
        assert "1 to review" in await user.press("a")
        assert "Nothing awaits review" in await user.press("r", *"q12", "enter")
    assert {claim["id"] for claim in api.check(project)["claims"]} == {kept, wanted}
    last = api.show(project, unwanted)["history"][-1]
    assert (last["by"], last["reason"]) == ("tui", "q12")


async def test_a_page_s_diff_is_shown_and_accepting_it_writes_the_file(started, project, repo):
    api.init_workspace(project, "knowledge")
    api.share(project, [api.remember(project, CLAIM)["id"]])
    api.compile_wiki(project)
    first, second, *_ = (repo.root / item["path"] for item in api.review_queue(project)["items"])
    async with started() as user:
        assert "+++ b/" in await user.press("4")
        second.parent.mkdir(parents=True, exist_ok=True)
        second.write_text("Written meanwhile.\n")
        assert "has changed since this was proposed" in await user.press("a")
        assert "app" in first.read_text()
        await user.press("a", "enter")
    assert "Written meanwhile." in second.read_text()


async def test_health_shows_a_finding_and_fixes_it(started, project):
    api.remember(project, CLAIM)
    project.memory.shelf("project").catalogue.db.execute("DELETE FROM keys")
    async with started() as user:
        shown = await user.press("5")
        assert "1 in use" in shown and "Checks: 1 failed; f mends 1" in shown and "drifted" in shown
        assert "Checks: all passed" in await user.press("f")


async def test_stored_text_is_never_markup_nor_an_escape(started, project, repo):
    stored = "[bold red]a[/] [@click=app.quit]b[/nothing] \x1b[2J\x1b]0;c\x07\u202e"
    api.remember(project, f"Draft {stored}", review="draft", by=stored, reason=stored)
    api.init_workspace(project, "knowledge")
    repo.write({"knowledge/pages/a.md": f"# {stored}\n\n<b>{stored}</b> &#8238; &#27;\n"})
    async with started() as user:
        for keys in (["1"], ["2"], ["4"], ["a"]):
            shown = await user.press(*keys)
            assert "[bold red]a[/]" in shown and "[@click=app.quit]b[/nothing]" in shown
            assert not re.search("[\x1b\x07\u202e]", shown)


async def test_a_broken_ledger_is_a_message_and_health_names_the_fix(started, project):
    api.remember(project, CLAIM)
    ledger = project.home / "ledger.db"
    project.close()
    ledger.write_bytes(b"junk" * 2000)
    async with started() as user:
        assert "corrupt" in user.screen()
        assert "Fix: Run `memorix backup restore`" in await user.press("5")


async def test_keys_are_answered_while_an_operation_is_running(started):
    release = threading.Event()
    async with started() as user:
        slow = asyncio.ensure_future(user.app.tab.backend.call(lambda _: release.wait(60)))
        await user.pilot.press("2")
        await user.pilot.pause()
        assert "Loading…" in user.screen() and not slow.done()
        release.set()
        assert await slow and "There are no pages yet" in await user.press()


def test_without_a_terminal_or_textual_the_command_says_what_to_do(repo, monkeypatch):
    assert "needs a terminal" in repo.memorix("tui", status=1).stderr
    monkeypatch.setitem(sys.modules, "textual", None)
    with pytest.raises(MemorixError, match="`tui` extra"):
        CliRunner().invoke(cli, ["tui", "--project", str(repo.root)], catch_exceptions=False)
