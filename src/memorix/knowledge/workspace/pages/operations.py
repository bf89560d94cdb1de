"""Make the workspace, and compile, check and search its wiki."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.files import is_portable
from memorix.core.ids import by_prefix
from memorix.core.operations import operation
from memorix.core.queries import read_part
from memorix.core.text import one_line
from memorix.knowledge.claims.report import ListedClaim
from memorix.knowledge.claims.search import search
from memorix.knowledge.workspace.folder import Workspace, versioned_workspace
from memorix.knowledge.workspace.pages.compiling import Compiled, plan, write_or_propose
from memorix.knowledge.workspace.pages.creating import create, create_versioned
from memorix.knowledge.workspace.pages.lint import findings_of, problems_in
from memorix.knowledge.workspace.pages.page import Page, cards, read_page, read_pages
from memorix.knowledge.workspace.pages.reading import PageHit, opened, search_pages
from memorix.knowledge.workspace.pages.statements import Statements
from memorix.knowledge.workspace.pages.withholding import held_files, held_page
from memorix.knowledge.workspace.review.approvals import origin
from memorix.knowledge.workspace.review.items import queue
from memorix.knowledge.workspace.workflows.workflow import Finding

if TYPE_CHECKING:
    from memorix.project import Project


class Initialised(TypedDict):
    mode: str  # private or versioned
    path: str
    written: list[str]
    replaces: str | None  # the private workspace that was used until now


class WorkspaceStatus(TypedDict):
    mode: str | None  # None if there is no workspace
    path: str | None
    pages: int
    workflows: int
    outdated: list[str]  # the files that a compile would write or propose
    review: int  # items in the queue
    claims: int
    shared: int
    disputed: int


class Linted(TypedDict):
    findings: list[Finding]
    errors: int
    workspace: str | None  # None if there is none to check


class WikiMatches(TypedDict):
    pages: list[PageHit]
    claims: list[ListedClaim]


class ListedPage(TypedDict):
    id: str
    title: str
    path: str


class Pages(TypedDict):
    pages: list[ListedPage]


class OpenedPage(TypedDict):
    id: str
    title: str
    path: str
    text: str
    cautions: list[str]
    from_repository: bool
    origin: str  # the repository's file that it is, or is a copy of


@operation
def init_workspace(project: Project, path: str | None = None) -> Initialised:
    """Makes a private workspace, or a versioned one in `path`. One that exists only gains what it lacks."""
    if path is None:
        is_new = project.workspace() is None
        workspace = project.writable_workspace()
        written = [workspace.shown(name) for name in create(workspace)] or [workspace.shown()] * is_new
        replaces = None
    else:
        workspace = versioned_workspace(project.root, project.home, path)
        if not workspace.root.is_dir() and not is_portable(workspace.shown()):
            raise MemorixError(
                f"Windows cannot have a folder named {workspace.shown()!r}. Choose another path."
            )
        replaces = _replaced(project, workspace)
        written = create_versioned(workspace)
    return {"mode": workspace.mode, "path": workspace.shown(), "written": written, "replaces": replaces}


@operation
def workspace_status(project: Project) -> WorkspaceStatus:
    """Where the workspace is, what it holds, and what is due."""
    workspace, memory = project.workspace(), project.memory
    claims = [claim for claim in memory.every() if claim.scope != "user"]
    due = plan(memory, project.checkout(finish_scan=True), workspace) if workspace else []
    return {
        "mode": workspace.mode if workspace else None,
        "path": workspace.shown() if workspace else None,
        "pages": len(workspace.files("pages")) if workspace else 0,
        "workflows": len(workspace.files("workflows")) if workspace else 0,
        "outdated": [workspace.shown(patch.path) for patch in due if workspace],
        "review": len(queue(memory, workspace)),
        "claims": len(claims),
        "shared": sum(claim.shared for claim in claims),
        "disputed": sum(claim.disputed for claim in claims),
    }


@operation
def compile_wiki(project: Project, *, by: str = "api") -> Compiled:
    """Brings the pages up to date. In a versioned workspace it writes nothing, and proposes each change."""
    workspace = project.writable_workspace()
    return write_or_propose(project.memory, project.checkout(finish_scan=True), workspace, by)


@operation
def lint_wiki(project: Project) -> Linted:
    """What is wrong in the workspace, each with its file, line and fix."""
    if (workspace := project.workspace()) is None:
        return {"findings": [], "errors": 0, "workspace": None}
    problems = problems_in(project.memory, project.checkout(finish_scan=True), workspace)
    findings = findings_of(project.memory, workspace, problems)
    errors = sum(finding["severity"] == "error" for finding in findings)
    return {"findings": findings, "errors": errors, "workspace": workspace.shown()}


@operation
def query_wiki(project: Project, query: str, limit: int = 5) -> WikiMatches:
    """The pages and the claims that best match `query`, at most `limit` of each."""
    if not query.strip():
        raise MemorixError("The query is empty. Give some words, or list the claims with `memorix search`.")
    query = read_part(query)
    claims = search(project, query, limit)["claims"]
    pages = []
    if workspace := project.workspace():
        held = held_files(workspace, project.memory)
        served = [page for page in read_pages(workspace) if page.name not in held]
        pages = search_pages(workspace, served, query, limit, _known(project))
    return {"pages": pages, "claims": claims}


@operation
def list_pages(project: Project) -> Pages:
    """Every page, by title. Its `path` opens it, whether or not it has an id."""
    if (workspace := project.workspace()) is None:
        return {"pages": []}
    pages = [
        ListedPage(id=one.id, title=one.title, path=workspace.shown(one.name)) for one in cards(workspace)
    ]
    return {"pages": sorted(pages, key=lambda page: page["title"].casefold())}


@operation
def show_page(project: Project, page: str) -> OpenedPage:
    """The page with this id, start of an id or path, its statements judged against the worktree now."""
    workspace = project.workspace()
    if not workspace or not (found := _find(workspace, page, prefix=True)):
        raise MemorixError(
            f"No page has the id or path {one_line(page, 80)!r}. `memorix knowledge query` finds pages."
        )
    if file := held_page(workspace, found, project.memory):
        raise file.refusal()
    text, cautions = opened(found, _known(project))
    source = one_line(origin(workspace, found.name, found.text))
    return {
        "id": found.id,
        "title": found.title,
        "path": workspace.shown(found.name),
        "text": text,
        "cautions": cautions,
        "from_repository": bool(source),
        "origin": source,
    }


def has_page(project: Project, page: str) -> bool:
    """Whether it is the whole id or the path of a page."""
    workspace = project.usable_workspace()
    return bool(workspace and _find(workspace, page))


def _find(workspace: Workspace, reference: str, prefix: bool = False) -> Page | None:

    wanted = one_line(reference).strip("[] ")
    path = wanted.replace("\\", "/").removeprefix("./")
    names = [card.name for card in cards(workspace) if wanted and card.id in (wanted, f"page:{wanted}")]
    if not names and path.lower().endswith(".md"):
        names = [name for name in workspace.files() if path in (name, workspace.shown(name))]
    if not names and prefix:
        name = by_prefix(wanted, {card.id: card.name for card in cards(workspace)}, "pages", "page:")
        names = [name] if name else []
    return read_page(workspace, names[0]) if names else None


def _known(project: Project) -> Statements:
    """A reader is told all that is known here, shared or not."""
    return Statements(project.memory, project.checkout(), shared_only=False)


def _replaced(project: Project, new: Workspace) -> str | None:
    """The path of the private workspace that `new` takes over from."""
    old = project.usable_workspace()
    if old is None or old == new:
        return None
    if old.versioned:
        raise MemorixError(
            f"This project's workspace is {old.shown()}. "
            f"To move it, run `git mv {shlex.join((old.shown(), new.shown()))}`"
            " and then this command again."
        )
    return old.shown()
