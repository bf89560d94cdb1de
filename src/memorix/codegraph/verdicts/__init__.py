"""An anchor's state says what happened to the code. A verdict says what that means for a claim's words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.anchors import HOLDING, AnchorStatus, Change, explain
from memorix.codegraph.verdicts.model import Doubt, Judgement, Verdict, gravest_first

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

__all__ = ["Doubt", "Judgement", "Verdict", "change_behind", "weigh"]


def weigh(checkout: "Checkout", text: str, statuses: Sequence[AnchorStatus]) -> Judgement:
    """The judgement of a claim with these words, whose anchors have these statuses."""
    doubts = [
        Doubt(one, contradicts=one.state == "changed" and explain(checkout, one, text).contradicts)
        for one in statuses
        if one.state not in HOLDING
    ]
    return Judgement(statuses, gravest_first(doubts))


def change_behind(checkout: "Checkout", doubt: Doubt, text: str) -> Change:
    """What happened, and in which commit. It reads history, so it is asked only for what is shown."""
    change = explain(checkout, doubt.status, text)._replace(contradicts=doubt.contradicts)
    return change._replace(summary=doubt.summary, is_bare=False) if doubt.summary else change
