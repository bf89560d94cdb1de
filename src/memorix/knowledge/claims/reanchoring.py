"""Ties a known claim to the code anew, without passing off what is gone or contradicted as current."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import Anchor, AnchorStatus, Change, contradiction, judge, rebind
from memorix.core.errors import MemorixError
from memorix.core.text import one_line

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


class Objection(NamedTuple):
    """Why the code doesn't bear out some words."""

    verdict: AnchorStatus
    change: Change | None  # what it has in place of a stated value; None if it is gone

    def __str__(self) -> str:
        name = one_line(self.verdict.symbol or self.verdict.path)
        if not self.change:
            return f"{one_line(self.verdict.anchor.spec)} is gone"
        when = f", in {self.change.commit[:7]}" if self.change.commit else ""
        return f"in {name}, {self.change.summary}{when}"


def objections(checkout: Checkout | None, anchors: Sequence[Anchor], text: str) -> list[Objection]:
    """Contradictions first."""
    if not checkout:
        return []
    verdicts = judge(checkout, anchors)
    found = [Objection(one, change) for one in verdicts if (change := contradiction(checkout, one, text))]
    return found + [Objection(one, None) for one in verdicts if one.state == "gone"]


def renewed(
    checkout: Checkout | None, held: Sequence[Anchor], bound: Sequence[Anchor], text: str
) -> list[Anchor]:
    """The `held` anchors tied to the code as it is now, with those just `bound`.

    One that the words are at odds with stays as it was, so that the claim stays in doubt.
    """
    doubted = {
        one.verdict.anchor.spec: one.verdict.anchor for one in objections(checkout, held, text) if one.change
    }
    sound = [anchor for anchor in held if anchor.spec not in doubted]
    anchors = {one.spec: one for one in (rebind(checkout, sound, text) if checkout and sound else sound)}
    for anchor in bound:
        if not anchor.found or anchor.spec not in anchors:
            anchors[anchor.spec] = anchor
    return list((anchors | doubted).values())


def replaced(checkout: Checkout | None, held: Sequence[Anchor], bound: Sequence[Anchor]) -> list[Anchor]:
    """For a change that vouches for nothing: given anchors replace the held ones, but none is tied anew."""
    now = [one.now for one in judge(checkout, held)] if checkout else []
    by_spec = {spec: anchor for anchor, spec in zip(held, now, strict=False) if spec}
    by_spec |= {anchor.spec: anchor for anchor in held}
    kept = [] if any(not anchor.found for anchor in bound) else list(held)
    return list(dict.fromkeys([*kept, *(by_spec.get(anchor.spec, anchor) for anchor in bound)]))


def without(checkout: Checkout | None, anchors: Sequence[Anchor], specs: Sequence[str]) -> list[Anchor]:
    """A spec names an anchor as it was bound, or by where its code is now."""
    now = [one.now for one in judge(checkout, anchors)] if checkout and specs else [None] * len(anchors)
    return [
        one for one, moved in zip(anchors, now, strict=True) if one.spec not in specs and moved not in specs
    ]


def require_held(checkout: Checkout | None, anchors: Sequence[Anchor], specs: Sequence[str]) -> None:
    for spec in specs:
        if len(without(checkout, anchors, [spec])) == len(anchors):
            held = one_line(", ".join(anchor.spec for anchor in anchors), 300) or "none"
            raise MemorixError(f"The claim has no anchor {one_line(spec, 200)}. It has: {held}.")
