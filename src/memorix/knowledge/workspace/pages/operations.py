"""Make the workspace, and compile, check and search its wiki."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING, TypedDict

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.files import is_portable
from memorix.core.ids import by_prefix
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.knowledge.claims.report import ListedClaim, doubts
from memorix.knowledge.claims.search import search
from memorix.knowledge.workspace.folder import Workspace, versioned_workspace

if TYPE_CHECKING:
    from memorix.knowledge.workspace.pages.lint import Finding
    from memorix.knowledge.workspace.pages.page import Page
    from memorix.knowledge.workspace.pages.reading import PageHit
    from memorix.knowledge.workspace.pages.statements import Statements
    from memorix.project import Project

_NO_WORKSPACE = "This project has no workspace. `memorix knowledge init` makes one."


class Initialised(TypedDict):
    mode: str  # private or versioned
    path: str
    written: list[str]
    message: str


class Status(TypedDict):
    mode: str | None  # None if there is no workspace
    path: str | None
    pages: int
    workflows: int
    outdated: list[str]  # the files that a compile would write or propose
    review: int  # items in the queue
    claims: int
    shared: int
    disputed: int
    message: str


class Compiled(TypedDict):
    written: list[str]
    proposed: dict[str, str]  # path -> the id of its proposal
    skipped: dict[str, str]  # path -> why
    message: str


class Linted(TypedDict):
    findings: list[Finding]
    errors: int
    message: str


class Found(TypedDict):
    pages: list[PageHit]
    claims: list[ListedClaim]
    message: str


class ListedPage(TypedDict):
    id: str
    title: str
    path: str


class Pages(TypedDict):
    pages: list[ListedPage]


class Opened(TypedDict):
    id: str
    title: str
    path: str
    text: str
    cautions: list[str]
    from_repository: bool
    message: str


@operation
def init_workspace(project: Project, path: str | None = None) -> Initialised:
    """Makes a private workspace, or a versioned one in `path`. One that exists only gains what it lacks."""
    from memorix.knowledge.workspace.pages.creating import create, create_versioned

    if path is None:
        is_new = project.workspace() is None
        workspace = project.writable_workspace()
        written = [workspace.shown(name) for name in create(workspace)] or [workspace.shown()] * is_new
        advice = ""
    else:
        workspace = versioned_workspace(project.root, project.home, path)
        if not workspace.root.is_dir() and not is_portable(workspace.shown()):
            raise MemorixError(
                f"Windows cannot have a folder named {workspace.shown()!r}. Choose another path."
            )
        advice = _leaving(project, workspace)
        written = create_versioned(workspace)
        if written:
            advice = f" Commit it together with {CONFIG_NAME}, by which clones find it.{advice}"
    verb = "Made a" if written else "There is already a"
    message = f"{verb} {workspace.mode} workspace in {workspace.shown()}.{advice}"
    return {"mode": workspace.mode, "path": workspace.shown(), "written": written, "message": message}


@operation
def workspace_status(project: Project) -> Status:
    """Where the workspace is, what it holds, and what is due."""
    from memorix.knowledge.workspace.pages.compiling import plan
    from memorix.knowledge.workspace.review.items import queue

    workspace, memory = project.workspace(), project.memory
    claims = [claim for claim in memory.every() if claim.scope != "user"]
    due = plan(memory, project.checkout(finish_scan=True), workspace) if workspace else []
    status: Status = {
        "mode": workspace.mode if workspace else None,
        "path": workspace.shown() if workspace else None,
        "pages": len(workspace.files("pages")) if workspace else 0,
        "workflows": len(workspace.files("workflows")) if workspace else 0,
        "outdated": [workspace.shown(patch.path) for patch in due if workspace],
        "review": len(queue(memory, workspace)),
        "claims": len(claims),
        "shared": sum(claim.shared for claim in claims),
        "disputed": sum(claim.disputed for claim in claims),
        "message": "",
    }
    lines = [
        f"Workspace: {status['mode']}, in {status['path']}" if workspace else _NO_WORKSPACE,
        "Claims: {claims} ({shared} shared, {disputed} disputed)".format_map(status),
        "Pages: {pages}. Workflows: {workflows}.".format_map(status) if workspace else "",
        f"Files behind the claims: {len(due)}. Run `memorix knowledge compile`." if due else "",
        "Awaiting review: {review}. See `memorix knowledge review`.".format_map(status)
        * bool(status["review"]),
    ]
    status["message"] = "\n".join(filter(None, lines))
    return status


@operation
def compile_wiki(project: Project, *, by: str = "api") -> Compiled:
    """Brings the pages up to date. In a versioned workspace it writes nothing, and proposes each change."""
    from memorix.knowledge.workspace.pages import compiling

    workspace, memory = project.writable_workspace(), project.memory
    done = compiling.compile_wiki(memory, project.checkout(finish_scan=True), workspace, by)
    lines = [f"Wrote {one_line(name)}" for name in done["written"]]
    lines += [f"Proposed [{id_[:8]}] {one_line(name)}" for name, id_ in done["proposed"].items()]
    lines += [f"Skipped {one_line(name)}: {why}" for name, why in done["skipped"].items()]
    outcome = "`memorix knowledge review` shows the changes." if done["proposed"] else ""
    lines.append(f"Compiled {counted(done['claims'], 'claim')} for {workspace.shown()}. {outcome}".rstrip())
    if not (done["written"] or done["proposed"]):
        lines[-1] += " Nothing changed."
    private = (
        sum(not claim.shared and claim.scope != "user" for claim in memory.live())
        if workspace.versioned
        else 0
    )
    if private:
        lines.append(f"Left out {counted(private, 'private claim')}. `memorix knowledge share ID` adds one.")
    if workspace.versioned and any(one.unshared for one in (*memory.every(), *memory.every(live=False))):
        lines.append("The team lacks some of your changes: `memorix knowledge share --pending` adds them.")
    return {
        "written": [workspace.shown(name) for name in done["written"]],
        "proposed": {workspace.shown(name): id_ for name, id_ in done["proposed"].items()},
        "skipped": {workspace.shown(name): why for name, why in done["skipped"].items()},
        "message": "\n".join(lines),
    }


@operation
def lint_wiki(project: Project) -> Linted:
    """What is wrong in the workspace, each with its file, line and fix."""
    from memorix.knowledge.workspace.pages.lint import lint

    if (workspace := project.workspace()) is None:
        return {"findings": [], "errors": 0, "message": _NO_WORKSPACE}
    findings = lint(project.memory, project.checkout(finish_scan=True), workspace)
    lines = ["{path}:{line}: {severity}: {message} [{rule}]\n    {fix}".format_map(one) for one in findings]
    counts = Counter(finding["severity"] for finding in findings)
    lines.append(f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}.")
    return {"findings": findings, "errors": counts["error"], "message": "\n".join(lines)}


@operation
def query_wiki(project: Project, query: str, limit: int = 5) -> Found:
    """The pages and the claims that best match `query`, at most `limit` of each."""
    from memorix.core.queries import read_part
    from memorix.knowledge.workspace.pages.page import read_pages
    from memorix.knowledge.workspace.pages.reading import search_pages
    from memorix.knowledge.workspace.pages.withholding import held_files

    query = read_part(query)
    claims = search(project, query, limit)["claims"]
    workspace = project.workspace()
    pages = []
    if workspace:
        held = held_files(workspace, project.memory)
        served = [page for page in read_pages(workspace) if page.name not in held]
        pages = search_pages(workspace, served, query, limit, _known(project))
    lines = ["Pages"] * bool(pages)
    for page in pages:
        head = "- [{id}] {title} ({path}:{line})".format_map(page).replace("[] ", "", 1)
        lines.append(head + " (from the repository)" * page["from_repository"])
        lines += [f"    {text}" for text in (page["excerpt"], page["caution"]) if text]
    lines += ["Claims"] * bool(claims)
    for claim in claims:
        warning = "".join(f"({doubt}) " for doubt in doubts(claim))
        lines.append(f"- [{claim['id'][:8]}] {warning}{one_line(claim['text'], 240)}")
    return {"pages": pages, "claims": claims, "message": "\n".join(lines) or "No page or claim matches."}


@operation
def list_pages(project: Project) -> Pages:
    """Every page, by title. Its `path` opens it, whether or not it has an id."""
    from memorix.knowledge.workspace.pages.page import cards

    if (workspace := project.workspace()) is None:
        return {"pages": []}
    ordered = sorted(cards(workspace), key=lambda card: card.title.casefold())
    return {
        "pages": [{"id": one.id, "title": one.title, "path": workspace.shown(one.name)} for one in ordered]
    }


@operation
def show_page(project: Project, page: str) -> Opened:
    """The page with this id, start of an id or path, its statements judged against the worktree now."""
    from memorix.knowledge.workspace.pages.reading import opened
    from memorix.knowledge.workspace.pages.withholding import held_page
    from memorix.knowledge.workspace.review.approvals import origin

    workspace = project.workspace()
    if not workspace or not (found := _find(workspace, page, prefix=True)):
        raise MemorixError(
            f"No page has the id or path {one_line(page, 80)!r}. `memorix knowledge query` finds pages."
        )
    if file := held_page(workspace, found, project.memory):
        raise file.refusal()
    text, cautions = opened(found, _known(project))
    source = one_line(origin(workspace, found.name, found.text))
    head = [f"From the repository: {source}"] * bool(source) + [f"Careful: {one}" for one in cautions]
    return {
        "id": found.id,
        "title": found.title,
        "path": workspace.shown(found.name),
        "text": text,
        "cautions": cautions,
        "from_repository": bool(source),
        "message": "\n\n".join(filter(None, ("\n".join(head), text))),
    }


def has_page(project: Project, page: str) -> bool:
    """Whether it is the whole id or the path of a page."""
    workspace = project.usable_workspace()
    return bool(workspace and _find(workspace, page))


def _find(workspace: Workspace, reference: str, prefix: bool = False) -> Page | None:
    from memorix.knowledge.workspace.pages.page import cards, read_page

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
    from memorix.knowledge.workspace.pages.statements import Statements

    return Statements(project.memory, project.checkout(), shared_only=False)


def _leaving(project: Project, new: Workspace) -> str:
    """What to say of the workspace that `new` takes over from."""
    old = project.usable_workspace()
    if old is None or old == new:
        return ""
    if old.versioned:
        raise MemorixError(
            f"This project's workspace is {old.shown()}. "
            f"To move it, run `git mv {shlex.join((old.shown(), new.shown()))}`"
            " and then this command again."
        )
    return f" The private one is no longer used; its files stay in {old.shown()}."
