"""The tabs that only read: search, pages and workflows."""

import posixpath
from urllib.parse import unquote

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Markdown

from memorix.core.text import counted, one_line
from memorix.knowledge.claims.details import show
from memorix.knowledge.claims.listing import list_claims
from memorix.knowledge.workspace.pages.operations import has_page, list_pages, query_wiki, show_page
from memorix.knowledge.workspace.workflows.operations import workflow_list, workflow_show
from memorix.knowledge.workspace.workflows.run_operations import workflow_runs
from memorix.surfaces.tui import text
from memorix.surfaces.tui.browser import Browser, Entry, View

_LISTED = 100
_PAGES_FOUND = 5
_RUNS = 3


class PageWanted(Message):
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class _Reader(Browser):
    async def view(self, entry: Entry) -> View:
        if entry.kind == "claim":
            return View(text.claim_view(await self.backend.call(show, entry.key)))
        page = await self.backend.call(show_page, entry.key)
        cautions = (text.plain(f"Careful: {caution}", text.WARNING) for caution in page["cautions"])
        source = [text.plain("From the repository", text.QUIET)] * page["from_repository"]
        return View(Content("\n").join([*source, *cautions]), page["text"])

    @on(Markdown.LinkClicked)
    def _follow(self, click: Markdown.LinkClicked) -> None:
        """Only to another page: a stored link opens no browser and no file."""
        here = posixpath.dirname(self.shown.key) if self.shown else ""
        path = posixpath.normpath(posixpath.join(here, unquote(click.href).partition("#")[0]))

        async def follow() -> None:
            if await self.backend.call(has_page, path) and "/pages/" in path:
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
            newest = (await self.backend.call(list_claims, limit=_LISTED))["claims"]
            entries = [Entry("claim", claim["id"], text.claim_row(claim)) for claim in newest]
            return entries, "Newest claims", "There are no claims yet. `memorix remember` stores one."
        found = await self.backend.call(query_wiki, query, _LISTED)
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
            for page in (await self.backend.call(list_pages))["pages"]
        ]
        advice = "There are no pages yet. `memorix knowledge compile` makes them from the claims."
        return entries, counted(len(entries), "page"), advice


class Workflows(Browser):
    async def listing(self) -> tuple[list[Entry], str, str]:
        listed = await self.backend.call(workflow_list)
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
        return entries, counted(len(listed["workflows"]), "workflow"), listed["message"]

    async def view(self, entry: Entry) -> View:
        if entry.kind == "problem":
            return View(text.plain(entry.key, text.BAD))
        head, _, body = (await self.backend.call(workflow_show, entry.key))["message"].partition("\n\n")
        runs = await self.backend.call(workflow_runs, entry.key, _RUNS)
        lines = [("  - " if line[0] == " " else "- ") + line.strip() for line in runs["message"].split("\n")]
        history = "\n\n## Latest runs\n\n" + "\n".join(lines) if runs["runs"] else ""
        return View(text.plain(head, text.QUIET), body + history)
