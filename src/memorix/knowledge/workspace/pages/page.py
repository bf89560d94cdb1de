"""A page as it is on disk, and the cached card by which a Workset knows it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memorix.core import markdown
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import Document, Malformed, by_file
from memorix.knowledge.workspace.pages.markup import cited
from memorix.knowledge.workspace.review import approvals

_ABOUT = re.compile(r"^about:(.*)", re.M)
SOURCES_PAGE = "pages/sources.md"  # an ingest proposes it, and a compile leaves it alone
CACHES = "index-pages-*.json"  # a purge deletes these, the cache of links among them


@dataclass(frozen=True)
class Page:
    name: str  # its file, relative to the workspace
    document: Document
    fault: Malformed | None = None  # if set, `document` is the little that could be made out

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def id(self) -> str:
        return one_line(self.document.string("id"))

    @property
    def title(self) -> str:
        if not (title := self.document.string("title")):
            headings = markdown.blocks(self.document.body).headings
            title = next((one.title for one in headings if one.level == 1 and one.title), self.name)
        return one_line(redact(title), 120)

    @property
    def kind(self) -> str:
        return self.document.string("kind").lower() or "topic"

    @property
    def about(self) -> str:
        """The subject that it was compiled for. By this it is found again, wherever it is moved."""
        return self.document.string("about")

    @cached_property
    def is_compiled(self) -> bool:
        """False too once its markers are removed: then it is all a person's."""
        return bool(self.about and not self.fault and markdown_files.zones(self.document.body))

    @property
    def standing(self) -> str:
        """Empty if it is active and approved; else the word that says it isn't."""
        states = (self.document.string(key).lower() for key in ("status", "reviewState"))
        return next((state for state in states if state not in ("", "active", "approved")), "")

    @property
    def claims(self) -> list[str]:
        return self.document.strings("claimIds")


def read_page(workspace: Workspace, name: str) -> Page:
    text, document = "", None
    try:
        text = markdown_files.read(workspace.file(name))
        document = markdown_files.parse(text)
        markdown_files.zones(document.body)
    except Malformed as fault:
        if document:
            return Page(
                name, document, Malformed(fault.problem, fault.line + document.body_line - 1, fault.fix)
            )
        # Knowing its subject keeps a second page from being compiled beside the broken one.
        about = _ABOUT.search(text)
        return Page(
            name, Document(text, {"about": about[1].strip().strip("\"'")} if about else {}, text), fault
        )
    return Page(name, document)


def read_pages(workspace: Workspace) -> list[Page]:
    return [read_page(workspace, name) for name in workspace.files("pages")]


class PageCard(NamedTuple):
    name: str
    id: str
    title: str
    about: str
    is_offered: bool
    tags: list[str]
    claims: list[str]
    paths: list[str]  # the code that it cites
    is_risky: bool  # outside its statements, which are judged when it is opened


def cards(workspace: Workspace) -> list[PageCard]:
    def make(name: str) -> PageCard:
        return _card(read_page(workspace, name))

    found = by_file(workspace, "pages-4", workspace.files("pages"), make, PageCard._make)
    return [_screened(workspace, card) for card in found.values()]


def _screened(workspace: Workspace, card: PageCard) -> PageCard:
    """One that is held back is not offered, and shows no words that could do harm."""
    if not (card.is_risky and workspace.versioned):
        return card
    if not approvals.held(workspace, card.name, read_page(workspace, card.name).text):
        return card
    title = approvals.harmless(card.title, "A page that is not approved")
    return card._replace(id=approvals.harmless(card.id, ""), title=title, is_offered=False, tags=[])


def _card(page: Page) -> PageCard:
    references = page.document.strings("evidenceRefs")
    paths = {reference.removeprefix("code:").partition("::")[0] for reference in references}
    is_offered = bool(page.id) and not (page.fault or page.standing or (page.is_compiled and not page.claims))
    about = page.about if page.is_compiled else ""
    tags = [redact(tag) for tag in page.document.strings("tags")]
    prose = "\n".join(line for line in page.text.split("\n") if not cited(line))
    is_risky = bool(approvals.risks(page.name, prose) or approvals.risks(page.id, page.title))
    return PageCard(
        page.name, page.id, page.title, about, is_offered, tags, page.claims, sorted(paths), is_risky
    )
