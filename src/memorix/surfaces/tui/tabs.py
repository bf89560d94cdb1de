"""The tabs for search, pages, workflows, review and health."""

import posixpath
import time
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar
from urllib.parse import unquote

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.message import Message
from textual.widgets import Input, Markdown, Static

from memorix.core.text import counted, one_line
from memorix.health.doctor import diagnose
from memorix.health.status import attention
from memorix.knowledge.claims.browsing import code_changes
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.report import ClaimJson
from memorix.knowledge.claims.search import search
from memorix.knowledge.workspace.pages.operations import has_page, list_pages, query_wiki, show_page
from memorix.knowledge.workspace.review import operations as review
from memorix.knowledge.workspace.review.items import OpenedItem
from memorix.knowledge.workspace.review.undoing import recorded, undo
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.reporting import failing_gates, workflow_runs
from memorix.project import Project
from memorix.surfaces.agents.checks import agent_checks
from memorix.surfaces.tui import text
from memorix.surfaces.tui.panels import BY, Entry, ListPanel, Panel, Question, SearchPanel, Undo, View, listed
from memorix.surfaces.wording.review import ruling_text
from memorix.surfaces.wording.workflows import run_lines, workflow_body, workflow_headline, workflows_text

HOLD = 0.5  # seconds
_LISTED = 100
_PAGES_FOUND = 5
_RUNS = 3
_ITEMS_LISTED = 500
_REJECTING = {
    "conflict": "Rule that there is no conflict, and that each claim holds?",
    "draft": "Keep this claim out of every Workset?",
}


class PageWanted(Message):
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class _Reader(ListPanel):
    async def view(self, entry: Entry) -> View:
        if entry.kind == "claim":
            return View(
                text.claim_view(await self.call(show, entry.key), await self.call(code_changes, entry.key))
            )
        page = await self.call(show_page, entry.key)
        cautions = (text.plain(f"Careful: {caution}", text.WARNING) for caution in page["cautions"])
        source = [text.plain("From the repository", text.QUIET)] * page["from_repository"]
        return View(text.lines(*source, *cautions), page["text"])

    @on(Markdown.LinkClicked)
    def _follow(self, click: Markdown.LinkClicked) -> None:
        """Only to another page: a stored link opens no browser and no file."""
        here = posixpath.dirname(self.shown.key) if self.shown else ""
        path = posixpath.normpath(posixpath.join(here, unquote(click.href).partition("#")[0]))

        async def follow() -> None:
            if await self.call(has_page, path) and "/pages/" in path:
                self.post_message(PageWanted(path))
            else:
                self.notify(one_line(click.href, 300), title="This link leads to no page", markup=False)

        self.attempt("link", follow, self.warn)


class Search(_Reader, SearchPanel):
    PLACEHOLDER = "Press / to search by words, a path or a symbol"

    async def listing(self) -> tuple[list[Entry], str, str]:
        if not (query := self.query_one(Input).value.strip()):
            newest = (await self.call(search, limit=_LISTED))["claims"]
            entries = [*map(_claim_entry, newest)]
            return entries, "Newest claims", "There are no claims yet. `memorix remember` stores one."
        found = await self.call(query_wiki, query, _LISTED)
        entries = [*map(_claim_entry, found["claims"])]
        for page in found["pages"][:_PAGES_FOUND]:
            notes = ("page", text.ACCENT), (page["path"], text.QUIET)
            entries.append(listed("page", page["path"], page["title"], *notes))
        return entries, counted(len(entries), "result"), "No claim or page matches."


def _claim_entry(claim: ClaimJson) -> Entry:
    notes = (claim["id"][: text.SHORT_ID], text.QUIET), (claim["kind"], text.QUIET)
    return listed("claim", claim["id"], claim["text"], *notes, (text.doubts_of(claim), text.WARNING))


class Pages(_Reader):
    async def listing(self) -> tuple[list[Entry], str, str]:
        entries = [
            listed("page", page["path"], page["title"], (page["id"], text.QUIET))
            for page in (await self.call(list_pages))["pages"]
        ]
        advice = "There are no pages yet. `memorix knowledge compile` makes them from the claims."
        return entries, counted(len(entries), "page"), advice


class Workflows(ListPanel):
    async def listing(self) -> tuple[list[Entry], str, str]:
        found, failing = await self.call(workflow_list), await self.call(failing_gates)
        entries = []
        for one in found["workflows"]:
            status = (one["status"].replace("active", ""), text.WARNING)
            gate = ("failing gate" * (one["id"] in failing), text.BAD)
            entries.append(listed("workflow", one["id"], one["title"], (one["id"], text.QUIET), status, gate))
        for problem in found["problems"]:
            if problem["severity"] == "error":
                said = "{path}:{line}: {message} {fix}".format_map(problem)
                name = problem["path"].rpartition("/")[2]
                entries.append(listed("problem", said, name, ("cannot be read", text.BAD)))
        return entries, counted(len(found["workflows"]), "workflow"), workflows_text(found)

    async def view(self, entry: Entry) -> View:
        if entry.kind == "problem":
            return View(text.plain(entry.key, text.BAD))
        opened = await self.call(workflow_show, entry.key)
        runs = await self.call(workflow_runs, entry.key, _RUNS)
        lines = ["- " + "\n  - ".join(run_lines(run)) for run in runs["runs"]]
        history = "\n\n## Latest runs\n\n" + "\n".join(lines) if runs["runs"] else ""
        return View(text.plain(workflow_headline(opened), text.QUIET), workflow_body(opened) + history)


class Review(ListPanel):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept"),
        Binding("r", "reject", "Reject"),
    ]

    _item: OpenedItem | None = None
    _moved = 0.0  # when the queue last moved on, by a ruling or by itself

    async def listing(self) -> tuple[list[Entry], str, str]:
        queue = await self.call(review.review_queue, limit=_ITEMS_LISTED)
        entries = []
        for item in queue["items"]:
            kind = (item["kind"], text.WARNING if item["kind"] == "conflict" else text.ACCENT)
            notes = (item["at"][:10], text.QUIET), ("outdated" * item["outdated"], text.WARNING)
            entries.append(listed(item["kind"], item["id"], item["title"], kind, *notes))
        return entries, f"{sum(queue['counts'].values()):,} to review", "Nothing awaits review."

    async def view(self, entry: Entry) -> View:
        before, self._item = self._item, await self.call(review.review_item, entry.key)
        is_gone = before and all(one.key != before["id"] for one in self.entries)
        if is_gone or (before and before["id"] == entry.key and before["seen"] != self._item["seen"]):
            self._moved = time.monotonic()
        return View(text.item_view(self._item))

    def action_accept(self) -> None:
        # Only what is on the screen is ruled on. A key pressed twice was meant for the item before.
        if not (self.shown and (item := self._item)) or time.monotonic() - self._moved < HOLD:
            return
        if item["kind"] in ("conflict", "merge"):
            sides = {claim["id"]: one_line(claim["text"], 300) for claim in item["claims"]}
            question = Question("Which claim stays?", sides)
            self.ask(question, lambda id_: self._rule(review.accept, item, keep=id_))
        elif item["obstacle"]:
            self.warn(f"{item['obstacle']} `memorix knowledge compile` proposes a page afresh.")
        elif item["outdated"]:
            question = Question(
                "The file has changed since.", {"force": "Patch it as shown, and keep those changes"}
            )
            self.ask(question, lambda _: self._rule(review.accept, item, force=True))
        else:
            self._rule(review.accept, item)

    def action_reject(self) -> None:
        if not (self.shown and (item := self._item)):
            return
        question = Question(_REJECTING.get(item["kind"], "Reject this? It will not be proposed again."))
        self.ask(question, lambda why: self._rule(review.reject, item, reason=why.strip() or None))

    def _rule(self, ruling: Callable[..., review.Ruling], item: OpenedItem, **options: Any) -> None:
        def rule(project: Project) -> tuple[str, Undo | None]:
            act = partial(ruling, project, item["id"], seen=item["seen"], by=BY, **options)
            done, step = recorded(project, BY, act, review.files_at_stake(project, item["id"]))
            return ruling_text(done), partial(undo, step=step, by=BY) if step else None

        self.shown = None
        self.change(rule)


class Health(Panel):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f", "fix", "Apply safe fixes")]

    _examining = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="detail"):
            yield Static(id="summary", markup=False)
            yield Static(id="verdict", markup=False)
            yield VerticalGroup(id="checks")

    def take_focus(self) -> None:
        self.query_one(".detail").focus()

    def reload(self) -> None:
        self._summarise()
        self._examine(fix=False)

    def keep_current(self) -> None:
        self._summarise()

    def action_fix(self) -> None:
        if self._examining:
            self.notify("The checks are still running.")
        self._examine(fix=True)

    def _summarise(self) -> None:
        place = self.query_one("#summary", Static)

        async def summarise() -> None:
            place.update(text.summary_view(await self.call(attention)))

        self.attempt("summary", summarise, lambda message: place.update(text.plain(message, text.BAD)))

    def _examine(self, fix: bool) -> None:
        verdict, rows = self.query_one("#verdict", Static), self.query_one("#checks")
        heading = f"bold {text.ACCENT}"

        async def examine() -> None:
            # It opens the project for itself, in a queue of its own, so the other tabs don't wait.
            try:
                found = await self.runner.run(
                    "checks", partial(diagnose, self.root, fix=fix, agents=agent_checks)
                )
            finally:
                self._examining = False
            left = sum(not check["ok"] for check in found["checks"])
            fixable = sum(check["fixable"] for check in found["checks"])
            said = f"{left} failed" + f"; f mends {fixable}" * bool(fixable) if left else "all passed"
            verdict.update(text.plain(f"Checks: {said}", heading))
            await rows.remove_children()
            await rows.mount_all(
                HorizontalGroup(Static(name, classes="name"), Static(finding, classes="finding"))
                for name, finding in text.check_rows(found)
            )
            if fix:
                self._summarise()

        if not self._examining:
            self._examining = True
            verdict.update(text.plain("Fixing…" if fix else "Checking…", heading))
            self.attempt("checks", examine, self.warn)
