"""Finds and opens pages, with every statement judged again: the file may be older than the code."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from memorix.core.redaction import redact
from memorix.core.terms import terms
from memorix.core.text import one_line
from memorix.knowledge.claims.index.catalogue import Statistics
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.merging import stamp
from memorix.knowledge.workspace.pages.pages import Page
from memorix.knowledge.workspace.pages.statements import Statements
from memorix.knowledge.workspace.pages.withholding import stand_in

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
        lines += [] if markdown.is_marker(line) else [_checked(line, statements)]
        if not markup.is_marked(line):
            cautions += filter(None, (_caution(id_, statements) for id_ in markup.cited(line)))
    indents = (line[: len(line) - len(line.lstrip(" \t"))] for line in lines)
    text = "\n".join(indent + one_line(line) for indent, line in zip(indents, lines, strict=True))
    return text.strip("\n").replace("\n\n\n", "\n\n"), list(dict.fromkeys(cautions))


def _content(page: Page) -> list[tuple[int, str]]:
    """Without what every compiled page has: its headings, links and footnotes."""
    numbered = enumerate(page.document.body.split("\n"), page.document.body_line)
    zones = None if page.fault else markdown.zones(page.document.body)
    sealed = set(" ".join(zones.seals).split()) if zones else set()
    return [
        (number, line)
        for number, line in numbered
        if line.strip()
        and not (markdown.is_marker(line) or line.startswith("# "))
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
