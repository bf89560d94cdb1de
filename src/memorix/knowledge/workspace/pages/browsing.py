"""A file of the workspace as a reader needs it: its text, where its links lead, and what links to it."""

from __future__ import annotations

import html
import posixpath
from typing import TYPE_CHECKING, TypedDict
from urllib.parse import unquote

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace.folder import INDEX, LOG, SCHEMA, Workspace
from memorix.knowledge.workspace.pages.cards import cards
from memorix.knowledge.workspace.pages.links import Link, Resolver, links
from memorix.knowledge.workspace.pages.lint import Finding, broken_links, lint_page
from memorix.knowledge.workspace.pages.pages import read_page
from memorix.knowledge.workspace.pages.reading import opened
from memorix.knowledge.workspace.pages.statements import Statements
from memorix.knowledge.workspace.pages.web import links_by_file
from memorix.knowledge.workspace.pages.withholding import held_page
from memorix.knowledge.workspace.review.approvals import harmless, origin

if TYPE_CHECKING:
    from memorix.project import Project


class PageLink(TypedDict):
    name: str  # the file, within the workspace
    title: str


class Contents(TypedDict):
    mode: str | None  # private or versioned; None if there is no workspace
    pages: list[PageLink]


class Target(TypedDict):
    page: str | None  # the Markdown file of the workspace that it leads to
    problem: str


class LinkedPage(PageLink):
    kind: str
    standing: str  # empty if it is active and approved
    text: str  # Markdown, with a warning on each statement that is in doubt now
    cautions: list[str]
    from_repository: bool
    links: dict[str, Target]  # by the target as it is written; a wiki link's in its double brackets
    backlinks: list[PageLink]
    findings: list[Finding]  # those that the file shows by itself


class BrokenLinks(TypedDict):
    findings: list[Finding]


@operation
def wiki_contents(project: Project) -> Contents:
    """The index, the pages by title, the log and the schema."""
    if (workspace := project.workspace()) is None:
        return {"mode": None, "pages": []}

    def fixed(*names: str) -> list[PageLink]:
        there = [name for name in names if (workspace.root / name).is_file()]
        return [{"name": name, "title": name.removesuffix(".md").capitalize()} for name in there]

    pages = [PageLink(name=card.name, title=card.title) for card in cards(workspace)]
    pages.sort(key=lambda page: page["title"].casefold())
    return {"mode": workspace.mode, "pages": [*fixed(INDEX), *pages, *fixed(LOG, SCHEMA)]}


@operation
def linked_page(project: Project, name: str) -> LinkedPage:
    """The Markdown file with this name in the workspace, judged against the worktree as it is now."""
    workspace = project.workspace()
    if workspace is None or name not in (names := workspace.files()):
        raise MemorixError(f"The workspace has no page {one_line(name, 200)!r}.")
    page, resolver = read_page(workspace, name), Resolver(workspace)
    if file := held_page(workspace, page, project.memory):
        raise file.refusal()
    known = Statements(project.memory, project.checkout(), shared_only=False)
    text, cautions = opened(page, known)
    shared = Statements(project.memory, known.checkout, shared_only=True) if workspace.versioned else known
    targets: dict[str, Target] = {}
    for link in links(page.document):
        found = resolver.resolve(name, link)
        written = f"[[{link.target}]]" if link.is_wiki else link.target
        targets[written] = {"page": found.page if found.page in names else None, "problem": found.problem}
    return {
        "name": name,
        "title": page.title,
        "kind": one_line(page.kind, 40) if name.startswith("pages/") else "",
        "standing": one_line(page.standing, 40),
        "text": redact(text),
        "cautions": [f"The file is malformed, {page.fault}"] * bool(page.fault) + cautions,
        "from_repository": bool(origin(workspace, name, page.text)),
        "links": targets,
        "backlinks": _backlinks(workspace, resolver, name),
        "findings": lint_page(workspace, page, shared),
    }


def find_broken_links(project: Project) -> BrokenLinks:
    """That one rule of `lint_wiki`, which is quick however many claims there are."""
    workspace = project.workspace()
    return {"findings": broken_links(workspace) if workspace else []}


def _backlinks(workspace: Workspace, resolver: Resolver, target: str) -> list[PageLink]:
    stem = posixpath.splitext(posixpath.basename(target))[0].lower()

    def leads_here(source: str, link: Link) -> bool:
        spelled = html.unescape(unquote(link.target)).replace("\\", "").lower()  # a quick first sieve
        return stem in spelled and resolver.resolve(source, link).page == target

    titles = {card.name: card.title for card in cards(workspace)}
    return [
        {"name": name, "title": titles.get(name) or harmless(read_page(workspace, name).title, name)}
        for name, own in links_by_file(workspace).items()
        if name != target and any(leads_here(name, link) for link in own)
    ]
