"""A page as it is on disk, and the cached card by which a Workset knows it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from memorix.core import markdown
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown_files import Document, Malformed, by_file
from memorix.knowledge.workspace.pages.markup import cited, mentioned, short
from memorix.knowledge.workspace.review import approvals

_CHOICES = {
    "kind": ("topic", "subsystem", "decision", "risk", "index", "schema", "log"),
    "status": ("active", "proposed", "archived"),
    "reviewState": ("approved", "needs-review"),
}
_ABOUT = re.compile(r"^about:(.*)", re.M)
FOOTNOTE = r"\[\^claim-(\w+)\]"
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

    @cached_property
    def id(self) -> str:
        return one_line(self.document.string("id"))

    @cached_property
    def title(self) -> str:
        if not (title := self.document.string("title")):
            headings = markdown.blocks(self.document.body).headings
            title = next((one.title for one in headings if one.level == 1 and one.title), self.name)
        return one_line(redact(title), 120)

    @property
    def kind(self) -> str:
        return self.document.string("kind").lower() or "topic"

    @cached_property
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

    @cached_property
    def claims(self) -> list[str]:
        return self.document.strings("claimIds")

    def bad_keys(self) -> Iterator[tuple[str, str, str]]:
        """Each with what is wrong, and how to mend it."""
        document = self.document
        if missing := [key for key in ("id", "title") if not document.string(key)]:
            lines = " and ".join(f"`{key}: ...`" for key in missing)
            fix = f"Put {lines} at the top, between two lines of `---`, each with some text."
            yield missing[0], f"The frontmatter has no {' or '.join(missing)}.", fix
        for key, choices in _CHOICES.items():
            if document.value(key) and document.string(key).lower() not in choices:
                message = f"The {key} is {document.string(key) or 'not a word'}."
                yield key, message, f"Make it one of: {', '.join(choices)}."
        for key in ("tags", "claimIds", "evidenceRefs"):
            value = document.value(key) or ""
            if not all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
                yield key, f"{key} is not a list of words.", f"Write it as `{key}: [one, two]`."


class Pristine(Page):
    """A page that is as a compile left it. It is known by its card, and read only if that doesn't do."""

    read: Callable[[str], Page]
    lines: str  # a digest of the generated ones

    def __init__(self, card: "PageCard", read: Callable[[str], Page]) -> None:
        known = {key: getattr(card, key) for key in ("name", "id", "title", "about", "claims", "lines")}
        vars(self).update(known, read=read, is_compiled=True)

    @cached_property
    def document(self) -> Document:
        return self.read(self.name).document

    def bad_keys(self) -> Iterator[tuple[str, str, str]]:
        return iter(())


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
    lines: str  # empty unless it is `Pristine`


def cards(workspace: Workspace) -> list[PageCard]:
    return [_screened(workspace, card) for card in _cards(workspace, partial(read_page, workspace)).values()]


def glance_at(workspace: Workspace, names: list[str], read: Callable[[str], Page]) -> list[Page]:
    """Each of these files, for a caller that needs little of a `Pristine` one."""
    known = {name: card for name, card in _cards(workspace, read).items() if card.lines}
    return [Pristine(known[name], read) if name in known else read(name) for name in names]


def _cards(workspace: Workspace, read: Callable[[str], Page]) -> dict[str, PageCard]:
    return by_file(
        workspace, "pages-5", workspace.files("pages"), lambda name: _card(read(name)), PageCard._make
    )


def _pristine_lines(page: Page) -> str:
    from memorix.knowledge.workspace.pages.merging import seal

    zones = markdown_files.zones(page.document.body) if page.is_compiled else None
    lines = zones.generated.split("\n")[:-1] if zones else []
    if not zones or zones.seals != (seal(lines),) or any(page.bad_keys()):
        return ""
    claims, noted = set(map(short, page.claims)), set(re.findall(FOOTNOTE, page.text))
    return digest(*lines) if mentioned(page.document.body) == noted == claims else ""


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
        page.name,
        page.id,
        page.title,
        about,
        is_offered,
        tags,
        page.claims,
        sorted(paths),
        is_risky,
        _pristine_lines(page),
    )
