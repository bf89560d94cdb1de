"""The links of a Markdown file, as GitHub and Obsidian write them, and where they lead."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memorix.core import markdown
from memorix.core.redaction import redact
from memorix.core.text import nearest
from memorix.knowledge.workspace.folder import LOG, Workspace
from memorix.knowledge.workspace.markdown_files import Document, by_file
from memorix.knowledge.workspace.pages.page import Page, read_page

_ELSEWHERE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_NAMED = re.compile(r"""\b(?:id|name)=["']([^"']+)""")
_DRAFTS = "proposals/"  # copies of pages, whose links start from another folder


class Link(NamedTuple):
    line: int
    target: str  # as written, but for its escapes
    is_wiki: bool = False


class Resolved(NamedTuple):
    page: str | None = None  # the file of the workspace that it leads to, if any
    problem: str = ""
    near: str = ""  # a target that would work


def links(document: Document) -> list[Link]:
    """Those to files and headings, by line. Code and comments hold none, and URLs are not followed."""
    blocks, first = markdown.blocks(document.body), document.body_line
    found = [Link(first + one.start, one.target) for one in blocks.definitions]
    found += [
        Link(first + text.start + span.line, span.value, span.kind == "wiki")
        for text in blocks.texts
        for span in markdown.spans(text.content)
        if span.kind in ("link", "wiki")
    ]
    local = (one for one in found if one.target and (one.is_wiki or not _ELSEWHERE.match(one.target)))
    return sorted((one._replace(target=redact(one.target)) for one in local), key=lambda one: one.line)


class Resolver:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._headings: dict[str, set[str]] = {}

    def resolve(self, source: str, link: Link) -> Resolved:
        written, _, fragment = link.target.partition("#")
        if link.is_wiki:
            found = self._by_name(source, written.strip())
        else:
            path = written.partition("?")[0]
            found = self._by_path(source, unquote(path, errors="surrogateescape"))
        is_heading = fragment and not re.fullmatch(r"\^.*|L\d+(-L?\d+)?|top", fragment)
        if found.page and not found.problem and found.page.lower().endswith(".md") and is_heading:
            known = self._headings_of(found.page)
            wanted = _plain(unquote(fragment).rpartition("#")[2])
            if known.isdisjoint((wanted, wanted.rstrip("0123456789"))):
                return found._replace(problem="names a heading that isn't there")
        return found

    @cached_property
    def _files(self) -> dict[str, None]:
        return dict.fromkeys(self._workspace.files(suffix=""))

    def _by_name(self, source: str, name: str) -> Resolved:
        """Obsidian's way: by the end of a file's path, in any case."""
        if not name or name.startswith("."):
            has_suffix = not name or posixpath.splitext(name)[1]
            return self._by_path(source, name if has_suffix else f"{name}.md")
        endings = (f"/{name.lower().lstrip('/')}", f"/{name.lower().lstrip('/')}.md")
        if page := next((file for file in self._files if f"/{file.lower()}".endswith(endings)), None):
            return Resolved(page)
        near = self._nearest(name)
        return Resolved(None, "leads nowhere", near and near.removesuffix(".md"))

    def _by_path(self, source: str, path: str) -> Resolved:
        if not path:
            return Resolved(source)
        workspace = self._workspace
        base = workspace.project_root if path.startswith("/") else (workspace.root / source).parent
        target = Path(os.path.normpath(base / path.lstrip("/")))
        inside = (
            target.relative_to(workspace.root).as_posix() if target.is_relative_to(workspace.root) else None
        )
        if inside in self._files:
            return Resolved(inside)
        # A file of the workspace must match in case too, as on GitHub.
        if "\0" not in path and (os.path.isdir(target) if inside else os.path.exists(target)):  # noqa: PTH110, PTH112
            if workspace.versioned and not target.is_relative_to(workspace.project_root):
                return Resolved(None, "leads out of the repository")
            return Resolved()
        near = self._nearest(path)
        return Resolved(
            inside, "leads nowhere", near and posixpath.relpath(near, posixpath.dirname(source) or ".")
        )

    def _nearest(self, path: str) -> str:
        pages = {Path(file).stem.lower(): file for file in self._files if file.endswith(".md")}
        is_page = Path(path).suffix.lower() in ("", ".md")
        close = nearest(Path(path).stem.lower(), pages, likeness=0.8) if is_page else []
        return pages[close[0]] if close else ""

    def _headings_of(self, name: str) -> set[str]:
        if name not in self._headings:
            body = read_page(self._workspace, name).document.body
            titles = [re.sub(r"\]\([^)]*\)", "", one.title) for one in markdown.blocks(body).headings]
            self._headings[name] = set(map(_plain, (*titles, *_NAMED.findall(body))))
        return self._headings[name]


def _plain(heading: str) -> str:
    """The same for a heading, its slug on GitHub and its name in Obsidian."""
    return re.sub(r"[\W_]", "", heading.lower())


def linking_files(workspace: Workspace) -> list[str]:
    """The log tells of the past, so its links may well be dead."""
    return [name for name in workspace.files() if name != LOG and not name.startswith(_DRAFTS)]


def links_by_file(workspace: Workspace, read: Callable[[str], Page] | None = None) -> dict[str, list[Link]]:
    def make(name: str) -> list[Link]:
        return links((read(name) if read else read_page(workspace, name)).document)

    return by_file(workspace, "pages-links-3", linking_files(workspace), make, _links)


def _links(rows: Iterable[tuple[int, str, bool]]) -> list[Link]:
    return [Link(*row) for row in rows]
