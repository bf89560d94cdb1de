"""Raw evidence, as immutable records with a locator and a hash."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.knowledge.claims.claim import digest
from memorix.repo.history import commit_named
from memorix.store.ledger import Record

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.notes import Citation


class Cited(NamedTuple):
    source: Record
    relation: str = "supports"


def observation(text: str, locator: str, **details: Any) -> Record:
    """Someone's own words. Its id is random, so that nothing of them is left once it is blanked."""
    source = {"type": "source", "id": new_id(), "kind": "observation", "locator": locator}
    return {**source, "hash": digest(text), "text": text, **details}


def cite(citation: Citation, checkout: Checkout | None) -> Cited:
    """The source that a caller names, as it is now. The same one gets the same id in every clone."""
    locator, hash_ = citation.locator, citation.hash
    if citation.kind == "observation":
        return Cited(observation(locator, "quoted"), citation.relation)
    if checkout and not hash_ and citation.kind == "commit":
        locator = hash_ = _commit(checkout, locator)
    elif checkout and not hash_:
        hash_ = checkout.files.get(path_in(locator))
    source = {"type": "source", "id": "s" + digest(citation.kind, locator, hash_ or "")[1:]}
    return Cited({**source, "kind": citation.kind, "locator": locator, "hash": hash_}, citation.relation)


def _commit(checkout: Checkout, name: str) -> str:
    if not (checkout.has_git and (commit := commit_named(checkout.root, name))):
        raise MemorixError(f"The evidence names {name!r}, which is no commit here. Fetch it, or correct it.")
    return commit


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
    from memorix.codegraph.anchors.locating import symbols_called

    return not symbols_called(symbols, named[2], path)
