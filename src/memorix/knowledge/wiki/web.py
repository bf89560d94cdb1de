"""Every link in a workspace, cached so that only the files that have changed are parsed."""

import json
import logging
from collections.abc import Iterable

from memorix.core.errors import MemorixError
from memorix.knowledge import markdown
from memorix.knowledge.claims import digest
from memorix.knowledge.wiki.cards import CACHES, stamp_of
from memorix.knowledge.wiki.links import Link, links
from memorix.knowledge.wiki.pages import read_page
from memorix.knowledge.workspace import LOG, Workspace

_NOT_OURS = "proposals/"  # where the TypeScript Memorix kept its drafts


def linking_files(workspace: Workspace) -> list[str]:
    """The log tells of the past, so its links may well be dead."""
    return [name for name in workspace.files() if name != LOG and not name.startswith(_NOT_OURS)]


def links_by_file(workspace: Workspace) -> dict[str, list[Link]]:
    cache = workspace.home / CACHES.replace("*", f"links-1-{digest(str(workspace.root))}")
    try:
        known = {
            name: (stamp, _links(rows)) for name, (stamp, rows) in json.loads(cache.read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        known = {}
    found = {}
    for name in linking_files(workspace):
        try:
            stamp = stamp_of(workspace.root / name)
        except OSError:
            continue  # deleted just now
        is_known = name in known and known[name][0] == stamp
        found[name] = known[name] if is_known else (stamp, [*links(read_page(workspace, name).document)])
    if found != known:
        try:
            markdown.write(cache, json.dumps(found))
        except MemorixError as error:
            logging.getLogger(__name__).info("The links were not cached: %s", error)
    return {name: own for name, (_, own) in found.items()}


def _links(rows: Iterable[tuple[int, str, bool]]) -> list[Link]:
    return [Link(*row) for row in rows]
