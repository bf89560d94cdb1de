"""What a Workset needs to know of each page, cached so that it parses only those that have changed."""

import json
import logging
from pathlib import Path
from typing import NamedTuple

from memorix.core.caches import MOST_WORKTREES, keep_newest
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.knowledge import markdown
from memorix.knowledge.claims import digest
from memorix.knowledge.wiki.pages import Page, read_page
from memorix.knowledge.workspace import Workspace

CACHES = "index-pages-*.json"

_log = logging.getLogger(__name__)


class Card(NamedTuple):
    name: str
    stamp: str  # of the file that it was made from
    id: str
    title: str
    about: str
    is_offered: bool
    tags: list[str]
    claims: list[str]
    paths: list[str]  # the code that it cites


def cards(workspace: Workspace) -> list[Card]:
    if not (names := workspace.files("pages")):
        return []
    cache = workspace.home / CACHES.replace("*", f"1-{digest(str(workspace.root))}")
    try:
        known = {row[0]: Card(*row) for row in json.loads(cache.read_bytes())}
    except (OSError, ValueError, TypeError, LookupError):
        known = {}
    found = []
    for name in names:
        try:
            stamp = stamp_of(workspace.root / name)
            card = known.get(name)
            found.append(card if card and card.stamp == stamp else _card(read_page(workspace, name), stamp))
        except (OSError, MemorixError) as error:
            _log.info("The page %r was passed over: %s", name, error)
    if found != list(known.values()):
        try:
            markdown.write(cache, json.dumps(found))
            keep_newest(workspace.home.glob(CACHES), MOST_WORKTREES)
        except MemorixError as error:
            _log.info("The pages were not cached: %s", error)
    return found


def stamp_of(file: Path) -> str:
    status = file.stat()
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _card(page: Page, stamp: str) -> Card:
    references = page.document.strings("evidenceRefs")
    paths = {reference.removeprefix("code:").partition("::")[0] for reference in references}
    is_offered = bool(page.id) and not (page.fault or page.standing or (page.is_compiled and not page.claims))
    about = page.about if page.is_compiled else ""
    tags = [redact(tag) for tag in page.document.strings("tags")]
    return Card(page.name, stamp, page.id, page.title, about, is_offered, tags, page.claims, sorted(paths))
