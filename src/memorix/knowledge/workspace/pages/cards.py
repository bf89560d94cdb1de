"""What a Workset needs to know of each page, cached so that it parses only those that have changed."""

from typing import NamedTuple

from memorix.core.redaction import redact
from memorix.knowledge.workspace.file_cache import by_file
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.pages.markup import cited
from memorix.knowledge.workspace.pages.pages import Page, read_page
from memorix.knowledge.workspace.review import approvals

CACHES = "index-pages-*.json"  # a purge deletes these, the cache of links among them


class Card(NamedTuple):
    name: str
    id: str
    title: str
    about: str
    is_offered: bool
    tags: list[str]
    claims: list[str]
    paths: list[str]  # the code that it cites
    is_risky: bool  # outside its statements, which are judged when it is opened


def cards(workspace: Workspace) -> list[Card]:
    def make(name: str) -> Card:
        return _card(read_page(workspace, name))

    found = by_file(workspace, "pages-3", workspace.files("pages"), make, Card._make)
    return [_screened(workspace, card) for card in found.values()]


def _screened(workspace: Workspace, card: Card) -> Card:
    """One that is held back is not offered, and shows no words that could do harm."""
    if not (card.is_risky and workspace.versioned):
        return card
    if not approvals.held(workspace, card.name, read_page(workspace, card.name).text):
        return card
    title = approvals.harmless(card.title, "A page that is not approved")
    return card._replace(id=approvals.harmless(card.id, ""), title=title, is_offered=False, tags=[])


def _card(page: Page) -> Card:
    references = page.document.strings("evidenceRefs")
    paths = {reference.removeprefix("code:").partition("::")[0] for reference in references}
    is_offered = bool(page.id) and not (page.fault or page.standing or (page.is_compiled and not page.claims))
    about = page.about if page.is_compiled else ""
    tags = [redact(tag) for tag in page.document.strings("tags")]
    prose = "\n".join(line for line in page.text.split("\n") if not cited(line))
    is_risky = bool(approvals.risks(page.name, prose) or approvals.risks(page.id, page.title))
    return Card(page.name, page.id, page.title, about, is_offered, tags, page.claims, sorted(paths), is_risky)
