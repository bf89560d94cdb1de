"""What a Workset needs to know of each page, cached so that it parses only those that have changed."""

from typing import NamedTuple

from memorix.core.redaction import redact
from memorix.knowledge.file_cache import by_file
from memorix.knowledge.wiki.pages import Page, read_page
from memorix.knowledge.workspace import Workspace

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


def cards(workspace: Workspace) -> list[Card]:
    def make(name: str) -> Card:
        return _card(read_page(workspace, name))

    return list(by_file(workspace, "pages-2", workspace.files("pages"), make, Card._make).values())


def _card(page: Page) -> Card:
    references = page.document.strings("evidenceRefs")
    paths = {reference.removeprefix("code:").partition("::")[0] for reference in references}
    is_offered = bool(page.id) and not (page.fault or page.standing or (page.is_compiled and not page.claims))
    about = page.about if page.is_compiled else ""
    tags = [redact(tag) for tag in page.document.strings("tags")]
    return Card(page.name, page.id, page.title, about, is_offered, tags, page.claims, sorted(paths))
