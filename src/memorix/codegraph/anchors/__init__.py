"""Anchors tie a claim to code, and say at read time whether that code still stands.

Most reads find every anchored file untouched, so each function loads its machinery only when it needs it.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.model import (
    HOLDING,
    Anchor,
    AnchorStatus,
    Binding,
    BranchPoint,
    Change,
    State,
    Unbound,
    Unresolved,
    worst,
)

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

__all__ = [
    "HOLDING",
    "Anchor",
    "AnchorStatus",
    "Binding",
    "BranchPoint",
    "Change",
    "State",
    "Unbound",
    "Unresolved",
    "bind",
    "bind_waiting",
    "explain",
    "is_in_place",
    "is_present",
    "judge",
    "rebind",
    "unbound_in",
    "worst",
]


def bind(checkout: "Checkout", text: str, given: Sequence[str] = ()) -> Binding:
    """The `given` anchors, then those that `text` names."""
    from memorix.codegraph.anchors import binding

    return binding.bind(checkout, text, given)


def unbound_in(checkout: "Checkout", text: str) -> list[Unbound]:
    """The code that a text names, though `bind` found no anchor in it."""
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.codegraph.anchors.unbound import unbound

    with checkout_reader(checkout) as reader:
        return unbound(reader, text)


def rebind(checkout: "Checkout", anchors: Sequence[Anchor], text: str = "") -> list[Anchor]:
    """The anchors of a claim that has been confirmed here."""
    from memorix.codegraph.anchors import binding

    return binding.rebind(checkout, judge(checkout, anchors), text)


def bind_waiting(checkout: "Checkout", anchors: Sequence[Anchor], text: str) -> list[Anchor]:
    """The same anchors, with those bound that were waiting for a file which can be read by now."""
    from memorix.codegraph.anchors import binding

    return binding.bind_waiting(checkout, anchors, text)


def judge(checkout: "Checkout", anchors: Iterable[Anchor]) -> list[AnchorStatus]:
    """One status for each anchor, in order."""
    asked, files = list(anchors), checkout.files
    doubted = {anchor for anchor in asked if not anchor.blob or files.get(anchor.path) != anchor.blob}
    doubted.update(anchor for anchor in asked if anchor.is_sql_symbol)
    if not doubted:
        return [AnchorStatus(anchor, "current") for anchor in asked]
    from memorix.codegraph.anchors.judging import statuses_of

    statuses = statuses_of(checkout, doubted)
    for anchor, status in statuses.items():
        if anchor.blob and files.get(status.path) != anchor.blob:
            statuses[anchor] = status._replace(edited=True)
    return [statuses.get(anchor) or AnchorStatus(anchor, "current") for anchor in asked]


def is_in_place(checkout: "Checkout", anchor: Anchor) -> bool:
    """Whether it is `current`. That depends on its own file alone, and follows no move."""
    if anchor.blob and checkout.files.get(anchor.path) == anchor.blob:
        return True
    from memorix.codegraph.anchors import judging

    return judging.is_in_place(checkout, anchor)


def is_present(checkout: "Checkout", status: AnchorStatus) -> bool:
    """Whether this checkout has a file or symbol of its name, in whatever form."""
    return status.path in checkout.files and (
        not status.symbol or any(one.name == status.symbol for one in checkout.symbols(status.path))
    )


def explain(checkout: "Checkout", status: AnchorStatus, value: str = "") -> Change:
    """What happened to the anchored code, and in which commit: with a `value`, the one that took it away."""
    from memorix.codegraph.anchors import explaining

    return explaining.explain(checkout, status, value)
