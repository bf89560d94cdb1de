"""Pages and claims as resources.

Some clients list them all as they connect, so a list reads no code. It therefore quotes nothing that the
code could have outdated: that comes from reading the resource, with its verdict.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from mcp_types import (
    ListResourcesResult,
    ReadResourceResult,
    Resource,
    ResourceTemplate,
    TextResourceContents,
)

from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.mcp.tools import sendable
from memorix.surfaces.wording.pages import page_text

if TYPE_CHECKING:
    from memorix.knowledge.claims.claim import Claim
    from memorix.project import Project

_PAGE, _CLAIM = "memorix://pages/{id}", "memorix://claims/{id}"
_URI = re.compile(r"memorix://(pages|claims)/(.+)")
_CURSOR = re.compile(r"pages:(.*)|(project|user):([0-9]{1,15})", re.DOTALL)
_LISTED = 100
_NEWEST = 10**15 - 1

TEMPLATES = [
    ResourceTemplate(
        name="page",
        title="Wiki page",
        uri_template=_PAGE,
        description="A page, with a caution for each statement that the code has outdated.",
        mime_type="text/markdown",
    ),
    ResourceTemplate(
        name="claim",
        title="Claim",
        uri_template=_CLAIM,
        description="A claim by its id or number, checked against the code, with its evidence and history.",
        mime_type="text/plain",
    ),
]


def listed(project: "Project", cursor: str | None) -> ListResourcesResult:
    """Pages by id, then the project's claims and the user's, newest first. A cursor names the last one."""
    if not (after := _CURSOR.fullmatch(cursor or "pages:")):
        raise MemorixError("That cursor is not from this server. List again without one.")
    found: list[tuple[str, Resource]] = []
    if after[1] is not None:
        pages = sorted(_pages(project).items())
        source = "From the repository." if (ours := project.usable_workspace()) and ours.versioned else None
        found += [(f"pages:{id_}", _page(id_, title, source)) for id_, title in pages if id_ > after[1]]
    memory = project.memory
    for scope in ("user",) if after[2] == "user" else ("project", "user"):
        if len(found) <= _LISTED and (shelf := memory.shelf(scope)) in memory.shelves():
            claims = shelf.catalogue.newest(_LISTED + 1, int(after[3]) if scope == after[2] else _NEWEST)
            found += [(f"{scope}:{claim.number}", _claim(claim, memory.now())) for claim in claims]
    return ListResourcesResult(
        resources=[resource for _, resource in found[:_LISTED]],
        next_cursor=found[_LISTED - 1][0] if len(found) > _LISTED else None,
    )


def read(project: "Project", uri: str) -> ReadResourceResult:
    from memorix.knowledge.claims.details import open_claim
    from memorix.knowledge.workspace.pages.operations import show_page
    from memorix.surfaces.wording.claims import opened_text

    if not (named := _URI.fullmatch(uri)):
        raise MemorixError(f"There is no resource {one_line(uri, 80)!r}. The forms are {_PAGE} and {_CLAIM}.")
    if named[1] == "pages":
        text, kind = page_text(show_page(project, unquote(named[2]))), "text/markdown"
    else:
        text, kind = opened_text(open_claim(project, unquote(named[2]))), "text/plain"
    return ReadResourceResult(contents=[TextResourceContents(uri=uri, text=sendable(text), mime_type=kind)])


def ids(project: "Project", template: str, start: str) -> list[str]:
    """Completes a template's `id`."""
    if template == _PAGE:
        return sorted(id_ for id_ in _pages(project) if start.lower() in id_.lower())[:_LISTED]
    if template != _CLAIM:
        return []
    claims = project.memory.by_prefix(one_line(start).lower(), _LISTED)
    return [claim.id for claim in claims if claim.live][:_LISTED]


def _pages(project: "Project") -> dict[str, str]:
    """Their titles by their ids."""
    if not (workspace := project.usable_workspace()):
        return {}
    from memorix.knowledge.workspace.pages.page import cards

    return {sendable(card.id): card.title for card in cards(workspace) if card.is_offered}


def _page(id_: str, title: str, source: str | None) -> Resource:
    uri = _PAGE.format(id=quote(id_.removeprefix("page:"), safe=""))
    return Resource(
        uri=uri, name=one_line(id_), title=_line(title), description=source, mime_type="text/markdown"
    )


def _claim(claim: "Claim", now: str) -> Resource:
    status = claim.status(now)
    about = ", ".join(anchor.spec for anchor in claim.anchors)
    label = claim.kind if status == "active" else f"{status} {claim.kind}"
    title = f"{label} about {about}" if about else f"{label}: {claim.text}"
    return Resource(
        uri=_CLAIM.format(id=claim.id),
        name=f"claim {claim.alias}",
        title=_line(title),
        mime_type="text/plain",
    )


def _line(text: str) -> str:
    return sendable(one_line(text, 120))
