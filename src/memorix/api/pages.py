"""A file of the workspace as a reader needs it: its text, where its links lead, and what links to it."""

import posixpath
from typing import TypedDict
from urllib.parse import unquote

from memorix.api.project import Project
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge import markdown
from memorix.knowledge.wiki.cards import cards
from memorix.knowledge.wiki.links import Resolver, links
from memorix.knowledge.wiki.pages import read_page
from memorix.knowledge.wiki.reading import opened
from memorix.knowledge.wiki.statements import Statements
from memorix.knowledge.workspace import INDEX, LOG, SCHEMA, Workspace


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
    path: str  # as lint names it
    kind: str
    standing: str  # empty if it is active and approved
    text: str  # Markdown, with a warning on each statement that is in doubt now
    cautions: list[str]
    links: dict[str, Target]  # by the target as it is written; a wiki link's in its double brackets
    backlinks: list[PageLink]


def wiki_contents(project: Project) -> Contents:
    """The index, the pages by title, the log and the schema."""
    if (workspace := project.workspace()) is None:
        return {"mode": None, "pages": []}

    def fixed(*names: str) -> list[PageLink]:
        there = [name for name in names if (workspace.root / name).is_file()]
        return [{"name": name, "title": name.removesuffix(".md").capitalize()} for name in there]

    pages = [PageLink(name=card.name, title=redact(card.title)) for card in cards(workspace)]
    pages.sort(key=lambda page: page["title"].casefold())
    mode = "versioned" if workspace.versioned else "private"
    return {"mode": mode, "pages": [*fixed(INDEX), *pages, *fixed(LOG, SCHEMA)]}


def linked_page(project: Project, name: str) -> LinkedPage:
    """The Markdown file with this name in the workspace, judged against the worktree as it is now."""
    workspace = project.workspace()
    if workspace is None or name not in (names := workspace.files()):
        raise MemorixError(f"The workspace has no page {one_line(name, 200)!r}.")
    project.memory.refresh()
    page, resolver = read_page(workspace, name), Resolver(workspace)
    text, cautions = opened(page, Statements(project.memory, project.checkout(), shared_only=False))
    targets: dict[str, Target] = {}
    for link in links(page.document):
        found = resolver.resolve(name, link)
        written = f"[[{link.target}]]" if link.is_wiki else link.target
        targets[written] = {"page": found.page if found.page in names else None, "problem": found.problem}
    return {
        "name": name,
        "title": redact(page.title),
        "path": one_line(workspace.shown(name)),
        "kind": one_line(page.kind, 40) if name.startswith("pages/") else "",
        "standing": one_line(page.standing, 40),
        "text": redact(text),
        "cautions": [f"The file is malformed, {page.fault}"] * bool(page.fault) + cautions,
        "links": targets,
        "backlinks": _backlinks(workspace, resolver, names, name),
    }


def _backlinks(workspace: Workspace, resolver: Resolver, names: list[str], target: str) -> list[PageLink]:
    """Only the files that spell the page's name are parsed."""
    stem = posixpath.splitext(posixpath.basename(target))[0].lower()

    def spells(text: str) -> bool:
        return stem in unquote(text).replace("\\", "").lower()

    found: list[PageLink] = []
    for name in names:
        try:
            if name in (target, LOG) or not spells(markdown.read(workspace.file(name))):
                continue
        except markdown.Malformed:
            continue  # lint reports it
        page = read_page(workspace, name)
        near = (link for link in links(page.document) if spells(link.target))
        if any(resolver.resolve(name, link).page == target for link in near):
            found.append({"name": name, "title": redact(page.title)})
    return found
