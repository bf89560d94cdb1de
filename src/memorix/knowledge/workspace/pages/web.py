"""Every link in a workspace, cached so that only the files that have changed are parsed."""

from collections.abc import Iterable

from memorix.knowledge.workspace.file_cache import by_file
from memorix.knowledge.workspace.folder import LOG, Workspace
from memorix.knowledge.workspace.pages.links import Link, links
from memorix.knowledge.workspace.pages.pages import read_page

_NOT_OURS = "proposals/"  # where the TypeScript Memorix kept its drafts


def linking_files(workspace: Workspace) -> list[str]:
    """The log tells of the past, so its links may well be dead."""
    return [name for name in workspace.files() if name != LOG and not name.startswith(_NOT_OURS)]


def links_by_file(workspace: Workspace) -> dict[str, list[Link]]:
    def make(name: str) -> list[Link]:
        return [*links(read_page(workspace, name).document)]

    return by_file(workspace, "pages-links-2", linking_files(workspace), make, _links)


def _links(rows: Iterable[tuple[int, str, bool]]) -> list[Link]:
    return [Link(*row) for row in rows]
