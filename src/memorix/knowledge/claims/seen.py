"""What a person saw of a claim, as a short mark, so that an action on it can tell that this has changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.codegraph.anchors import HOLDING, AnchorStatus, judge
from memorix.codegraph.verdicts.model import USERS, Judgement
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import label
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.report import Judge

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.memory import Memory


class Outdated(MemorixError):
    """What the user acted on is no longer as they saw it, so nothing was done."""


def mark_of(claim: Claim, judge_: Judge, judgement: Judgement | None = None) -> str:
    """Of the claim, a dot, and of its code. A confirmation, or an edit elsewhere in its file, leaves it."""
    specs = sorted(anchor.spec for anchor in claim.anchors)
    said = (claim.id, claim.text, claim.kind, claim.when, claim.scope, specs)
    standing = (claim.retired, claim.successor, claim.review, claim.disputed, claim.unapproved)
    code = _code(judge_.checkout(), claim, judgement or judge_.judgement(claim)) if claim.anchors else []
    return f"{digest(repr((said, standing)))[:8]}.{digest(repr(code))[:8]}"


def require_seen(memory: Memory, claim: Claim, checkout: Checkout | None, seen: str | None) -> None:
    """`seen` is the mark that came with what the user looked at. None asks for no check."""
    if seen is None:
        return
    now = mark_of(claim, Judge(lambda: checkout))  # type: ignore[arg-type, return-value]  # None has no anchors
    if now.partition(".")[0] != seen.partition(".")[0]:
        raise Outdated(f"{what_became_of(memory, claim)} since you looked at it. Nothing was changed.")
    if now != seen:
        raise Outdated(
            f"The code of {label(memory, claim)} has changed since you looked at it. Nothing was changed."
        )


def what_became_of(memory: Memory, claim: Claim) -> str:
    name, later = label(memory, claim), memory.standing(claim)
    if later.id != claim.id:
        return f'{name} has been replaced by {label(memory, later)} "{one_line(later.text, 120)}"'
    return f"{name} has {'been retired' if claim.retired else 'changed'}"


def _code(checkout: Checkout, claim: Claim, judgement: Judgement) -> list[object]:
    grounds = [one for anchor in claim.anchors for one in anchor.grounds if one.kind != USERS and one.symbol]
    places = {one.anchor.spec: one for one in (*judge(checkout, grounds), *judgement.places)}
    contents = sorted((one.now or spec, _content(checkout, one)) for spec, one in places.items())
    return [contents, [doubt.summary for doubt in judgement.doubts]]


def _content(checkout: Checkout, status: AnchorStatus) -> str:
    if not status.symbol:
        return checkout.files.get(status.path, "")
    if status.state in HOLDING:
        return status.anchor.shape
    from memorix.codegraph.anchors.shapes import version_of

    source = checkout.source(status.path) if status.path in checkout.files else None
    version = version_of(status.path, source) if source else None
    return version.shape(status.symbol) if version and status.symbol in version.places else status.state
