"""Searches and opens pages, with every statement judged again: the file may be older than the code."""

from __future__ import annotations

import math
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict
from urllib.parse import unquote

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.index.catalogue import Statistics
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import INDEX, LOG, SCHEMA, Workspace
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.links import Link, Resolver, links, links_by_file
from memorix.knowledge.workspace.pages.lint import broken_links, lint_page
from memorix.knowledge.workspace.pages.merging import stamp
from memorix.knowledge.workspace.pages.page import Page, cards, read_page
from memorix.knowledge.workspace.pages.statements import Statements
from memorix.knowledge.workspace.pages.withholding import held_page, stand_in
from memorix.knowledge.workspace.review.approvals import harmless, origin
from memorix.knowledge.workspace.workflows.workflow import Finding

if TYPE_CHECKING:
    from memorix.project import Project


_TITLE_WEIGHT = 3
_EXCERPT = 240


class PageHit(TypedDict):
    id: str
    title: str
    kind: str
    path: str
    line: int
    excerpt: str
    caution: str | None  # what speaks against a page that a person wrote
    from_repository: bool


def search_pages(
    workspace: Workspace, pages: Sequence[Page], query: str, limit: int, statements: Statements
) -> list[PageHit]:
    """By BM25, each with its best line."""
    wanted = set(terms(query))
    lines = {page.name: _content(page) for page in pages}
    counts = {
        page.name: Counter(
            terms(" ".join((page.title, *page.document.strings("tags")))) * _TITLE_WEIGHT
            + [term for _, line in lines[page.name] for term in terms(markup.unescaped(line))]
        )
        for page in pages
    }
    holders = {term: sum(term in count for count in counts.values()) for term in wanted}
    statistics = Statistics(len(pages), sum(count.total() for count in counts.values()), holders)

    def score(page: Page) -> float:
        return statistics.bm25(dict.fromkeys(wanted, 1), counts[page.name])

    def hit(page: Page) -> PageHit:
        # Redacted whole, since a key or a private span runs over lines.
        shown = set(redact(page.document.body).split("\n"))
        number, line = max(
            ((at, line) for at, line in lines[page.name] if line in shown),
            key=lambda pair: math.fsum(map(statistics.idf, wanted.intersection(terms(pair[1])))),
            default=(1, ""),
        )
        return {
            "id": page.id,
            "title": page.title,
            "kind": one_line(page.kind),
            "path": one_line(workspace.shown(page.name)),
            "line": number,
            "excerpt": one_line(markup.unescaped(_checked(line, statements)).removeprefix("- "), _EXCERPT),
            "caution": " ".join(_unmarked_doubts(page, statements)) or None,
            "from_repository": workspace.versioned,
        }

    return [hit(page) for page in sorted(filter(score, pages), key=score, reverse=True)[:limit]]


def opened(page: Page, statements: Statements) -> tuple[str, list[str]]:
    """Its body without the markers, and a caution for each doubt that the file doesn't show."""
    cautions = _unmarked_doubts(page, statements)
    lines = []
    for line in redact(page.document.body).split("\n"):
        lines += [] if markdown_files.is_marker(line) else [_checked(line, statements)]
        if not markup.is_marked(line):
            cautions += filter(None, (_caution(id_, statements) for id_ in markup.cited(line)))
    # Spaces stay as they are, since those in code mean something.
    text = "\n".join(re.sub(r"[^ \t]+", lambda word: one_line(word[0]), line).rstrip() for line in lines)
    return text.strip("\n").replace("\n\n\n", "\n\n"), list(dict.fromkeys(cautions))


def _content(page: Page) -> list[tuple[int, str]]:
    """Without what every compiled page has: its headings, links and footnotes."""
    numbered = enumerate(page.document.body.split("\n"), page.document.body_line)
    zones = None if page.fault else markdown_files.zones(page.document.body)
    sealed = zones.stamps if zones else set()
    return [
        (number, line)
        for number, line in numbered
        if line.strip()
        and not (markdown_files.is_marker(line) or line.startswith("# "))
        and (markup.cited(line) or not sealed or stamp(line) not in sealed)
    ]


def _checked(line: str, statements: Statements) -> str:
    """A warning in the file stays until the next compile, since the words after it explain it."""
    if replaced := stand_in(line, statements.memory):
        return replaced
    return markup.marked(line, mark) if (mark := statements.mark(line)) else line


def _unmarked_doubts(page: Page, statements: Statements) -> list[str]:
    """Of the claims that only the frontmatter names, no line can be marked."""
    in_text = {id_ for line in page.document.body.split("\n") for id_ in markup.cited(line)}
    named = [id_ for id_ in page.claims if markup.short(id_) not in in_text and not page.is_compiled]
    return [caution for id_ in named if (caution := _caution(id_, statements))]


def _caution(id_: str, statements: Statements) -> str | None:
    doubt = statements.doubt(id_)
    return doubt and f"Claim {one_line(markup.short(id_))} is in doubt: {markup.unescaped(doubt.why)}."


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
        spelled = unquote(link.target).lower()  # a quick first sieve
        return stem in spelled and resolver.resolve(source, link).page == target

    titles = {card.name: card.title for card in cards(workspace)}
    return [
        {"name": name, "title": titles.get(name) or harmless(read_page(workspace, name).title, name)}
        for name, own in links_by_file(workspace).items()
        if name != target and any(leads_here(name, link) for link in own)
    ]
