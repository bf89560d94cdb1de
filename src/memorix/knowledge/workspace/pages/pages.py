"""A page as it is on disk. The file is the truth."""

import re
from dataclasses import dataclass

from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.markdown import Document, Malformed

_ABOUT = re.compile(r"^about:(.*)", re.M)
SOURCES_PAGE = "pages/sources.md"  # an ingest proposes it, and a compile leaves it alone

_HEADING = re.compile(r"^# +(.+)", re.M)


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
        heading = _HEADING.search(self.document.body)
        return one_line(redact(self.document.string("title") or (heading[1] if heading else self.name)), 120)

    @property
    def kind(self) -> str:
        return self.document.string("kind").lower() or "topic"

    @property
    def about(self) -> str:
        """The subject that it was compiled for. By this it is found again, wherever it is moved."""
        return self.document.string("about")

    @property
    def is_compiled(self) -> bool:
        """False too once its markers are removed: then it is all a person's."""
        return bool(self.about and not self.fault and markdown.zones(self.document.body))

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
        text = markdown.read(workspace.file(name))
        document = markdown.parse(text)
        markdown.zones(document.body)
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
