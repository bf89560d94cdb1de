"""References to code as people write them in pages, workflows and evidence, and whether it is still there."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


def path_in(locator: str) -> str:
    return re.split(r"::|#|:\d", locator)[0]


def is_gone(checkout: "Checkout", locator: str) -> bool:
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
