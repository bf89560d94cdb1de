"""Anchors tie a claim to code, and say at read time whether that code still stands.

Most reads find every anchored file untouched, so each function loads its machinery only when it needs it.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.model import (
    HOLDING,
    Anchor,
    Binding,
    Change,
    Origin,
    State,
    Unresolved,
    Verdict,
    worst,
)

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

__all__ = [
    "HOLDING",
    "Anchor",
    "Binding",
    "Change",
    "Origin",
    "State",
    "Unresolved",
    "Verdict",
    "bind",
    "bind_waiting",
    "contradiction",
    "explain",
    "is_in_place",
    "judge",
    "rebind",
    "worst",
]


def bind(checkout: "Checkout", text: str, given: Sequence[str] = ()) -> Binding:
    """The `given` anchors, then those that `text` names."""
    from memorix.codegraph.anchors import binding

    return binding.bind(checkout, text, given)


def rebind(checkout: "Checkout", anchors: Sequence[Anchor], text: str = "") -> list[Anchor]:
    """The anchors of a claim that has been confirmed here."""
    from memorix.codegraph.anchors import binding

    return binding.rebind(checkout, judge(checkout, anchors), text)


def bind_waiting(checkout: "Checkout", anchors: Sequence[Anchor], text: str) -> list[Anchor]:
    """The same anchors, with those bound that were waiting for a file which can be read by now."""
    from memorix.codegraph.anchors import binding

    return binding.bind_waiting(checkout, anchors, text)


def judge(checkout: "Checkout", anchors: Iterable[Anchor]) -> list[Verdict]:
    """One verdict for each anchor, in order."""
    asked, files = list(anchors), checkout.files
    doubted = {anchor for anchor in asked if not anchor.blob or files.get(anchor.path) != anchor.blob}
    if not doubted:
        return [Verdict(anchor, "current") for anchor in asked]
    from memorix.codegraph.anchors.judging import verdicts_on

    verdicts = verdicts_on(checkout, doubted)
    for anchor, verdict in verdicts.items():
        if anchor.blob and files.get(verdict.path) != anchor.blob:
            verdicts[anchor] = verdict._replace(edited=True)
    return [verdicts.get(anchor) or Verdict(anchor, "current") for anchor in asked]


def is_in_place(checkout: "Checkout", anchor: Anchor) -> bool:
    """Whether it is `current`. That depends on its own file alone, and follows no move."""
    if anchor.blob and checkout.files.get(anchor.path) == anchor.blob:
        return True
    from memorix.codegraph.anchors import judging

    return judging.is_in_place(checkout, anchor)


def contradiction(checkout: "Checkout", verdict: Verdict, claim_text: str) -> Change | None:
    """The change that took away a value which the claim states, if there is one."""
    from memorix.codegraph.anchors import explaining

    return explaining.contradiction(checkout, verdict, claim_text)


def explain(checkout: "Checkout", verdict: Verdict, claim_text: str) -> Change:
    """What happened to the anchored code, and whether it now contradicts the claim."""
    from memorix.codegraph.anchors import explaining

    return explaining.explain(checkout, verdict, claim_text)
