"""The ids that start with what was typed, for a shell to complete."""

from collections.abc import Iterable

from memorix.core.text import one_line
from memorix.project import Project

_MOST = 40
_TITLE = 60
_SHORT = 8  # as listings print a random id
_CATCH_UP_SECONDS = 0.3


def ids_starting(project: Project, kind: str, start: str) -> dict[str, str]:
    """Each id with a few words about it. `kind` is claim, review, page, workflow or run."""
    found = [(id_, title) for id_, title in _ids(project, kind, start) if id_.startswith(start)]
    return {id_: one_line(title, _TITLE) for id_, title in found[:_MOST]}


def _ids(project: Project, kind: str, start: str) -> Iterable[tuple[str, str]]:
    memory, length = project.memory, max(_SHORT, len(start))
    if kind == "page":
        from memorix.knowledge.workspace.pages.cards import cards

        workspace = project.workspace()
        pages = cards(workspace) if workspace else []
        # Bash splits a word at a colon, and a page is found without the `page:` too.
        return [
            (name, one.title) for one in pages for name in (one.name, one.id.removeprefix("page:")) if name
        ]
    if kind == "workflow":
        from memorix.knowledge.workspace.workflows.library import load

        return [(one.id, one.title) for one in load(project.workspace()).workflows]
    if kind == "run":
        from memorix.knowledge.workspace.workflows.runs import history

        return [(one.id[:length], one.task) for one in history(memory.shelf("project").ledger).runs[::-1]]
    memory.take_in(_CATCH_UP_SECONDS)
    if kind == "review":
        from memorix.knowledge.workspace.review.items import queue

        return [
            (one.id[:length], f"{one.kind}: {one.title}") for one in queue(memory, project.usable_workspace())
        ]
    catalogues = [shelf.catalogue for shelf in memory.shelves()]
    found = (one.by_prefix(start, _MOST) if start else one.newest(_MOST) for one in catalogues)
    return [(claim.id[:length], claim.text) for claims in found for claim in claims]
