"""The TUI, driven by keys through Textual's pilot and read from its screen."""

import asyncio
import html
import re
import sys
import threading
import time

import pytest
from click.testing import CliRunner
from textual.widgets import Markdown

from memorix import api
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.details import show
from memorix.knowledge.workspace.pages.operations import compile_wiki
from memorix.knowledge.workspace.review.operations import review_item, review_queue
from memorix.knowledge.workspace.workflows.reporting import workflow_run
from memorix.surfaces.cli import cli
from memorix.surfaces.tui import tabs
from memorix.surfaces.tui.app import MemorixApp
from memorix.workset.workflow_operations import workflow_new
from tests.earlier.conftest import Talk

pytestmark = pytest.mark.anyio

FILES = {"app/db.py": "class Pool:\n    def acquire(self):\n        return self.idle.get(timeout=30)\n"}
CLAIM = "Pool.acquire times out after 30 seconds."
PATIENCE = 60  # seconds, spent only by a test that fails


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys, sees=()):
        """Returns the screen's text once it shows all that the user then `sees`, and no work is left."""
        for key in keys:
            await self.pilot.press(key)
        wanted = [sees] if isinstance(sees, str) else sees
        deadline = time.monotonic() + PATIENCE
        while True:
            await self.pilot.pause(0.02)
            if all(worker.is_finished for worker in self.app.workers):
                shown = self.screen()
                if all(part in shown for part in wanted):
                    return shown
            assert time.monotonic() < deadline, f"{wanted} is not in\n{self.screen()}"

    def screen(self):
        runs = re.findall(r"<text[^>]*>(.*?)</text>", self.app.export_screenshot(), re.S)
        return html.unescape("".join(runs)).replace("\xa0", " ")


@pytest.fixture
def repo(make_repo, own_home):
    return make_repo(FILES)


@pytest.fixture
def started(repo, monkeypatch):
    monkeypatch.setattr(tabs, "HOLD", 0)

    class Started:
        def __init__(self, size=(150, 50)):
            self._running = MemorixApp(repo.root).run_test(size=size, notifications=True)

        async def __aenter__(self):
            await (user := User(await self._running.__aenter__())).press()
            return user

        async def __aexit__(self, *error):
            await self._running.__aexit__(*error)

    return Started


async def test_each_tab_of_an_empty_project_says_so_even_in_a_narrow_window(started):
    async with started(size=(60, 40)) as user:
        await user.press(sees="There are no claims yet")
        await user.press("2", sees="There are no pages yet")
        await user.press("3", sees="No workflows")
        await user.press("4", "a", "r", sees="Nothing awaits review")
        await user.press("5", sees="Checks: all passed")
        await user.press("6", "c", "f", "x", sees="No conversation is kept")
        await user.press("7", "x", sees="No command has been learned")
        await user.press("u", sees="nothing to undo")
        await user.press("q")
    assert user.app.return_code == 0


async def test_search_opens_a_claim_with_its_evidence_and_what_changed(started, project, repo):
    api.remember(project, CLAIM, evidence=["verifies:test:tests/test_db.py"], by="agent:codex")
    api.remember(project, "Invoices go out on Fridays.")
    repo.replace("app/db.py", "30", "60")
    async with started() as user:
        await user.press(sees="Invoices go out")
        parts = [
            "1 result",
            "app/db.py::Pool.acquire",
            "Contradicted",
            "changed: ",
            "verifies  test tests/test_db.py",
        ]
        shown = await user.press("slash", *"pool", "enter", sees=[*parts, "by agent:codex"])
        assert "Invoices" not in shown
        await user.press("slash", "z", "z", sees="No claim or page matches")


async def test_pages_and_workflows_are_read_and_a_link_leads_to_its_page(started, project, repo):
    api.init_workspace(project, "knowledge")
    workflow_new(project, ["release"])
    workflow_run(project, "release", "Publish 2.1")
    repo.write(
        {
            "knowledge/pages/a.md": "# Alpha\n\nIt **matters**.[^n] See [Beta](b.md).\n\n[^n]: A note.\n",
            "knowledge/pages/b.md": "# Beta\n\nThe second page.\n",
            "knowledge/workflows/torn.md": "---\nid: [\n---\n",
        }
    )
    async with started() as user:
        await user.press("2", sees=["It matters. [1] See Beta.", "[1] A note."])
        page = user.app.tab.query_one(Markdown)
        page.post_message(Markdown.LinkClicked(page, "b.md"))
        await user.press(sees="The second page.")
        page.post_message(Markdown.LinkClicked(page, "https://example.com/"))
        await user.press(sees="This link leads to no page")
        await user.press("3", sees=["1. Prepare", "Task: Publish 2.1"])
        await user.press("down", sees="knowledge/workflows/torn.md:")


async def test_the_review_queue_is_worked_through(started, project):
    api.remember(project, "The cache holds 100 entries.")
    kept = api.remember(project, "The cache holds 500 entries.")["id"]
    wanted, unwanted = (
        api.remember(project, text, review="draft")["id"] for text in ("Ants march.", "Bees hum.")
    )
    sides = [claim["id"] for claim in review_item(project, review_queue(project)["items"][0]["id"])["claims"]]
    async with started() as user:
        await user.press("4", sees=["3 to review", "▎The cache"])
        await user.press("a", sees="Which claim stays?")
        await user.press("escape", "a", sees=["3 to review", "Which claim stays?"])
        await user.press(*["down"] * sides.index(kept), "enter", sees=["2 to review", "▎Ants"])
        await user.press("a", sees=["1 to review", "▎Bees"])
        await user.press("u", sees=["2 to review", "Undone"])
        await user.press("down", sees="▎Ants")
        await user.press("a", sees=["1 to review", "▎Bees"])
        await user.press("r", sees="out of every Workset?")
        await user.press(*"q12", "enter", sees="Nothing awaits review")
    assert {claim["id"] for claim in api.check(project)["claims"]} == {kept, wanted}
    last = show(project, unwanted)["history"][-1]
    assert (last["by"], last["reason"]) == ("tui", "q12")


async def test_a_page_s_diff_is_shown_and_accepting_it_writes_the_file(started, project, repo):
    api.init_workspace(project, "knowledge")
    api.share(project, [api.remember(project, CLAIM)["id"]])
    compile_wiki(project)
    first, second, *_ = (repo.root / item["path"] for item in review_queue(project)["items"])
    async with started() as user:
        await user.press("4", sees="+++ b/")
        second.parent.mkdir(parents=True, exist_ok=True)
        second.write_text("Written meanwhile.\n")
        await user.press("a", sees="has changed since this was proposed")
        assert "app" in first.read_text()
        await user.press("a", sees="afresh")
    assert "Written meanwhile." in second.read_text()


async def test_the_queue_stays_current_and_a_key_pressed_twice_rules_once(started, project, monkeypatch):
    async with started() as user:
        monkeypatch.setattr(tabs, "HOLD", PATIENCE)
        await user.press("4", sees="Nothing awaits review")
        for text in ("Ants march.", "Bees hum."):
            api.remember(project, text, review="draft")
        await user.press(sees=["2 to review", "▎Ants"])
        await user.press("a", sees=["1 to review", "▎Bees"])
        await user.press("a", sees="1 to review")


async def test_a_conversation_is_searched_made_a_claim_forgotten_and_erased(started, project, repo, own_home):
    talk = Talk(own_home, repo.root, "claude", 3).agree()
    api.ingest(project, transcripts=True)
    ran = {"tool_input": {"command": "pytest -q"}, "tool_response": {"stdout": "1 passed in 0.1s"}}
    talk.hook("PostToolUse", tool_name="Bash", **ran)
    async with started() as user:
        await user.press("7", sees=["pytest -q", "1 run in the root"])
        await user.press("x", sees="Forget this command")
        await user.press("enter", sees="No command has been learned")
        await user.press("6", sees=["1 conversation", "you: No. Never grow the pool"])
        await user.press("slash", *"datab", "enter", sees="1 passage")
        await user.press("c", sees="From which passage?")
        await user.press("enter", sees="stands alone")
        await user.press("enter", sees="Cited by")
        assert "passage" in [one["kind"] for one in api.search(project, "grow")["claims"][0]["evidence"]]
        await user.press("f", sees="No passage matches")
        await user.press("u", sees=["1 passage", "Cited by"])
        await user.press("x", sees="can't be undone")
        await user.press("down", "enter", sees="Erased the conversation")


async def test_health_shows_a_finding_and_fixes_it(started, project):
    api.remember(project, CLAIM)
    project.memory.shelf("project").catalogue.db.execute("DELETE FROM keys")
    async with started() as user:
        await user.press("5", sees=["1 in use", "Checks: 1 failed; f mends 1", "drifted"])
        await user.press("f", sees="Checks: all passed")


async def test_stored_text_is_never_markup_nor_an_escape(started, project, repo):
    stored = "[bold red]a[/] [@click=app.quit]b[/nothing] \x1b[2J\x1b]0;c\x07\u202e"
    api.remember(project, f"Draft {stored}", review="draft", by=stored, reason=stored)
    api.init_workspace(project, "knowledge")
    repo.write({"knowledge/pages/a.md": f"# {stored}\n\n<b>{stored}</b> &#8238; &#27;\n"})
    async with started() as user:
        for key, where in {"1": "History", "2": "<b>", "4": "Claims", "a": "Approved"}.items():
            shown = await user.press(key, sees=[where, "[bold red]a[/]", "[@click=app.quit]b[/nothing]"])
            assert not re.search("[\x1b\x07\u202e]", shown)


async def test_a_broken_ledger_is_a_message_and_health_names_the_fix(started, project):
    api.remember(project, CLAIM)
    ledger = project.home / "ledger.db"
    project.close()
    ledger.write_bytes(b"junk" * 2000)
    async with started() as user:
        await user.press(sees="corrupt")
        await user.press("5", sees="Fix: Run `memorix backup restore`")


async def test_keys_are_answered_while_an_operation_is_running(started):
    release = threading.Event()
    async with started() as user:
        slow = asyncio.ensure_future(user.app.tab.call(lambda _: release.wait(60)))
        await user.pilot.press("2")
        while "Loading…" not in user.screen() and not slow.done():
            await user.pilot.pause(0.02)
        assert not slow.done()
        release.set()
        await user.press(sees="There are no pages yet")


async def test_quitting_while_tabs_are_loading_is_clean(started, project):
    api.remember(project, CLAIM)
    async with started() as user:
        for name in ("pages", "health", "review", "search"):
            user.app.action_tab(name)
            await asyncio.sleep(0)
        user.app.exit()
    assert user.app.return_code == 0


def test_without_a_terminal_or_textual_the_command_says_what_to_do(repo, monkeypatch):
    assert "needs a terminal" in repo.memorix("tui", status=1).stderr
    monkeypatch.setitem(sys.modules, "textual", None)
    with pytest.raises(MemorixError, match="`tui` extra"):
        CliRunner().invoke(cli, ["tui", "--project", str(repo.root)], catch_exceptions=False)
