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
    "State",
    "Unresolved",
    "Verdict",
    "bind",
    "explain",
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


def explain(checkout: "Checkout", verdict: Verdict, claim_text: str) -> Change:
    """What happened to the anchored code, and whether it now contradicts the claim."""
    from memorix.codegraph.anchors import explaining

    return explaining.explain(checkout, verdict, claim_text)
