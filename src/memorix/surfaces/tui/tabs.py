"""The five tabs: search, pages, workflows, review and health."""

import posixpath
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar
from urllib.parse import unquote

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Input, Markdown, OptionList, Static

from memorix.core.text import counted, one_line
from memorix.health.doctor import diagnose
from memorix.health.status import attention
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.search import search
from memorix.knowledge.workspace.pages.operations import has_page, list_pages, query_wiki, show_page
from memorix.knowledge.workspace.review.items import OpenedItem
from memorix.knowledge.workspace.review.operations import Ruling, accept, reject, review_item, review_queue
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.reporting import workflow_runs
from memorix.surfaces.agents.checks import agent_checks
from memorix.surfaces.tui import text
from memorix.surfaces.tui.panels import Entry, ListPanel, Panel, View
from memorix.surfaces.wording.review import ruling_text
from memorix.surfaces.wording.workflows import run_lines, workflow_body, workflow_headline, workflows_text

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
            return View(text.claim_view(await self.call(show, entry.key)))
        page = await self.call(show_page, entry.key)
        cautions = (text.plain(f"Careful: {caution}", text.WARNING) for caution in page["cautions"])
        source = [text.plain("From the repository", text.QUIET)] * page["from_repository"]
        return View(Content("\n").join([*source, *cautions]), page["text"])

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


class Search(_Reader):
    def compose(self) -> ComposeResult:
        yield Input(placeholder="Press / to search by words, a path or a symbol")
        yield from super().compose()

    async def listing(self) -> tuple[list[Entry], str, str]:
        if not (query := self.query_one(Input).value.strip()):
            newest = (await self.call(search, limit=_LISTED))["claims"]
            entries = [Entry("claim", claim["id"], text.claim_row(claim)) for claim in newest]
            return entries, "Newest claims", "There are no claims yet. `memorix remember` stores one."
        found = await self.call(query_wiki, query, _LISTED)
        entries = [Entry("claim", claim["id"], text.claim_row(claim)) for claim in found["claims"]]
        entries += [
            Entry(
                "page",
                page["path"],
                text.row(page["title"], ("page", text.ACCENT), (page["path"], text.QUIET)),
            )
            for page in found["pages"][:_PAGES_FOUND]
        ]
        return entries, counted(len(entries), "result"), "No claim or page matches."

    @on(Input.Changed)
    def _search(self) -> None:
        self.want()
        self.reload()

    @on(Input.Submitted)
    def _to_results(self) -> None:
        self.take_focus()


class Pages(_Reader):
    async def listing(self) -> tuple[list[Entry], str, str]:
        entries = [
            Entry("page", page["path"], text.row(page["title"], (page["id"], text.QUIET)))
            for page in (await self.call(list_pages))["pages"]
        ]
        advice = "There are no pages yet. `memorix knowledge compile` makes them from the claims."
        return entries, counted(len(entries), "page"), advice


class Workflows(ListPanel):
    async def listing(self) -> tuple[list[Entry], str, str]:
        listed = await self.call(workflow_list)
        entries = [
            Entry(
                "workflow",
                one["id"],
                text.row(
                    one["title"], (one["id"], text.QUIET), (one["status"].replace("active", ""), text.WARNING)
                ),
            )
            for one in listed["workflows"]
        ]
        entries += [
            Entry(
                "problem",
                "{path}:{line}: {message} {fix}".format_map(one),
                text.row(one["path"].rpartition("/")[2], ("cannot be read", text.BAD)),
            )
            for one in listed["problems"]
            if one["severity"] == "error"
        ]
        return entries, counted(len(listed["workflows"]), "workflow"), workflows_text(listed)

    async def view(self, entry: Entry) -> View:
        if entry.kind == "problem":
            return View(text.plain(entry.key, text.BAD))
        opened = await self.call(workflow_show, entry.key)
        runs = await self.call(workflow_runs, entry.key, _RUNS)
        lines = ["- " + "\n  - ".join(run_lines(run)) for run in runs["runs"]]
        history = "\n\n## Latest runs\n\n" + "\n".join(lines) if runs["runs"] else ""
        return View(text.plain(workflow_headline(opened), text.QUIET), workflow_body(opened) + history)


class Question(ModalScreen[str | None]):
    """Answers with the key of one of its choices, or with typed text if it has none. None is a no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._question = question
        self._choices = choices or {}

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(text.plain(self._question, "bold"))
            if self._choices:
                yield OptionList(*map(text.plain, self._choices.values()))
            else:
                yield Input(placeholder="Why, for the record (optional)")
            yield Static(text.plain("Enter confirms, Esc cancels.", text.QUIET))

    @on(OptionList.OptionSelected)
    def _chosen(self, choice: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._choices)[choice.option_index])

    @on(Input.Submitted)
    def _typed(self, typed: Input.Submitted) -> None:
        self.dismiss(typed.value)


class Review(ListPanel):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept"),
        Binding("r", "reject", "Reject"),
    ]

    _item: OpenedItem

    async def listing(self) -> tuple[list[Entry], str, str]:
        queue = await self.call(review_queue, limit=_ITEMS_LISTED)
        entries = [
            Entry(
                item["kind"],
                item["id"],
                text.row(
                    item["title"],
                    (item["kind"], text.WARNING if item["kind"] == "conflict" else text.ACCENT),
                    (item["at"][:10], text.QUIET),
                    ("outdated" * item["outdated"], text.WARNING),
                ),
            )
            for item in queue["items"]
        ]
        return entries, f"{sum(queue['counts'].values()):,} to review", "Nothing awaits review."

    async def view(self, entry: Entry) -> View:
        self._item = await self.call(review_item, entry.key)
        return View(text.item_view(self._item))

    def action_accept(self) -> None:
        if not self.shown:  # only what is on the screen is ruled on
            return
        item = self._item
        if item["kind"] in ("conflict", "merge"):
            sides = {claim["id"]: one_line(claim["text"], 300) for claim in item["claims"]}
            self._ask(Question("Which claim stays?", sides), lambda id_: self._rule(accept, item, keep=id_))
        elif item["outdated"]:
            question = Question("The file has changed since.", {"force": "Patch it, if the patch still fits"})
            self._ask(question, lambda _: self._rule(accept, item, force=True))
        else:
            self._rule(accept, item)

    def action_reject(self) -> None:
        if not self.shown:
            return
        item = self._item
        question = Question(_REJECTING.get(item["kind"], "Reject this? It will not be proposed again."))
        self._ask(question, lambda why: self._rule(reject, item, reason=why.strip() or None))

    def _ask(self, question: Question, then: Callable[[str], None]) -> None:
        self.app.push_screen(question, lambda answer: None if answer is None else then(answer))

    def _rule(self, ruling: Callable[..., Ruling], item: OpenedItem, **options: Any) -> None:
        async def rule() -> None:
            try:
                done = await self.call(ruling, item["id"], by="tui", **options)
                self.notify(one_line(ruling_text(done)), markup=False)
            finally:
                self.reload()

        self.shown = None
        self.attempt(f"rule {item['id']}", rule, self.warn)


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
