"""Makes sources, the raw evidence of claims, and reads what their locators point to."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.knowledge.claims.claim import Evidence, digest
from memorix.repo.history import commit_named
from memorix.store.records import Source

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.notes import Citation


_FROM_TOOL = re.compile(r"(?!agent:)([a-z][a-z0-9-]*):([a-z_-]+)(?:/([^#]*))?#")
COMMITS = "git"  # the table of a tool's rows that each record a commit


class ToolRow(NamedTuple):
    """Where in another tool's data a claim was imported from. As a locator, `TOOL:TABLE/ID#REVISION`."""

    tool: str
    table: str
    id: str | None  # as that tool gave it


class Cited(NamedTuple):
    source: Source
    relation: str = "supports"


def observation(
    text: str,
    locator: str,
    *,
    id: str | None = None,
    hash: str | None = None,
    original: Mapping[str, Any] | None = None,
) -> Source:
    """Someone's own words. Its id is random, so that nothing of them is left once it is blanked.

    An import gives the `id` or the `hash` by which it will know the source again.
    """
    source = _source(id or new_id(), "observation", locator, hash or digest(text))
    source["text"] = text
    if original is not None:
        source["original"] = original
    return source


def versioned_source(kind: str, locator: str, hash: str | None) -> Source:
    """A commit, or one version of a file. It has the same id in every clone."""
    return _source("s" + digest(kind, locator, hash or "")[1:], kind, locator, hash)


def run_source(command: str, result: str, snapshot: str, at: str, by: str | None = None) -> Source:
    """One run of a test command on that snapshot of the code."""
    source = _source(new_id(), "test", command, digest(result))
    source |= {"text": result, "snapshot": snapshot, "at": at}
    return {**source, "by": by} if by else source


def cited_again(item: Evidence) -> Cited:
    """For a claim that takes over another's evidence."""
    return Cited(_source(item.source, item.kind, item.locator, item.hash), item.relation)


def _source(id_: str, kind: str, locator: str, hash: str | None) -> Source:
    return {"type": "source", "id": id_, "kind": kind, "locator": locator, "hash": hash}


def tool_row(item: Evidence) -> ToolRow | None:
    found = _FROM_TOOL.match(item.locator) if item.kind == "observation" else None
    return ToolRow(found[1], found[2], found[3]) if found else None


def cite(citation: Citation, checkout: Checkout | None, home: Path) -> Cited:
    """The source that a caller names, as it is now. The same one gets the same id in every clone."""
    locator, hash_ = citation.locator, citation.hash
    if citation.kind == "observation":
        return Cited(observation(locator, "quoted"), citation.relation)
    if citation.kind == "passage":  # by its id alone, so that its words stay where they can be erased
        locator, hash_ = _passage(home, locator), None
    elif checkout and not hash_ and citation.kind == "commit":
        locator = hash_ = _commit(checkout, locator)
    elif checkout and not hash_:
        hash_ = checkout.files.get(path_in(locator))
    return Cited(versioned_source(citation.kind, locator, hash_), citation.relation)


def _commit(checkout: Checkout, name: str) -> str:
    if not (checkout.has_git and (commit := commit_named(checkout.root, name))):
        raise MemorixError(f"The evidence names {name!r}, which is no commit here. Fetch it, or correct it.")
    return commit


def _passage(home: Path, name: str) -> str:
    from memorix.knowledge.passages.store import PassageStore

    with closing(PassageStore(home)) as store, store.explained():
        found = store.named(name.strip("[] ").lower()) if store.exists() else []
    if len(found) != 1:
        raise MemorixError(
            f"The evidence names {name!r}, which is not the id of one passage. `memorix search` finds them."
        )
    return found[0].id


def path_in(locator: str) -> str:
    return re.split(r"::|#|:\d", locator)[0]


def is_gone(checkout: Checkout, locator: str) -> bool:
    """Of a path or a bare symbol, or a path with `::Symbol`, `#Symbol`, a heading or a line."""
    written = path_in(locator)
    path = written.removeprefix("./").rstrip("/")
    if path not in checkout.files:
        if checkout.is_on_disk(path) or checkout.hidden_by(path):
            return False
        return "/" in path or not checkout.defining(path)
    named = re.fullmatch(r"(::|#(?!L\d))(.+?)(?::\d[\d:-]*)?", locator.removeprefix(written))
    symbols = checkout.symbols(path) if named else []
    # After `#`, a document has more targets than its headings.
    if not (named and symbols) or (named[1] == "#" and symbols[0].kind == "section"):
        return False
    from memorix.codegraph.anchors.spelling import symbols_called

    return not symbols_called(symbols, named[2], path)
