"""An anchor's state says what happened to the code. A verdict says what that means for a claim's words.

Most reads find all of a claim's code untouched, so each function loads its machinery only when it needs it.
"""

import json
import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.anchors import HOLDING, Anchor, AnchorStatus, Change, explain
from memorix.codegraph.snapshot import digest
from memorix.codegraph.verdicts.model import RULES, Doubt, Judgement, Verdict, gravest_first
from memorix.repo.git import GitError

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

__all__ = [
    "Doubt",
    "Judgement",
    "Verdict",
    "change_behind",
    "grounded",
    "was_doubted",
    "weigh",
    "with_settings",
]


def grounded(checkout: "Checkout", text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
    """The same anchors, where each that was just bound keeps what else the claim rests on."""
    if all(anchor.traced or not anchor.resolved for anchor in anchors):
        return list(anchors)
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.codegraph.verdicts.grounding import with_grounds
    from memorix.codegraph.verdicts.trees import Tree

    with checkout_reader(checkout) as reader:
        try:
            return with_grounds(Tree(reader), text, anchors)
        except GitError as error:
            logging.getLogger(__name__).info("A claim's grounds are left for history to give: %s", error)
            return list(anchors)


def weigh(checkout: "Checkout", text: str, statuses: Sequence[AnchorStatus]) -> Judgement:
    """The judgement of a claim with these words, whose anchors have these statuses."""
    if all(_is_untouched(checkout, status) for status in statuses):
        return Judgement(statuses)
    # That it holds is remembered for the snapshot, with the places in the text of the values that stand.
    key = "holds " + digest(RULES, checkout.snapshot.id, checkout.snapshot.complete, text, statuses)
    if (kept := checkout.cache.get(key)) is not None:
        return Judgement(statuses, standing=[text[at : at + size] for at, size in json.loads(kept)])
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.codegraph.verdicts.weighing import Scales

    with checkout_reader(checkout) as reader:
        try:
            judgement = Scales(reader, text, statuses).judgement()
        except GitError as error:
            logging.getLogger(__name__).info("A claim is judged by its anchors alone: %s", error)
            return Judgement(
                statuses, gravest_first([Doubt(one) for one in statuses if one.state not in HOLDING])
            )
        if not judgement.doubts:
            checkout.cache.put(
                key, json.dumps([(text.find(value), len(value)) for value in judgement.standing])
            )
    return judgement


def was_doubted(
    checkout: "Checkout", text: str, judgement: Judgement, status: AnchorStatus, source: bytes
) -> bool | None:
    """Whether the code behind a doubt gave one when its file had this content. None if that can't be told."""
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.codegraph.verdicts.weighing import Scales

    with checkout_reader(checkout) as reader:
        return Scales(reader, text, judgement.statuses).bore(status, source)


def with_settings(anchors: Iterable[Anchor]) -> list[Anchor]:
    """The anchors, and the constants and defaults among their grounds."""
    return [
        one
        for anchor in anchors
        for one in (anchor, *(own for own in anchor.grounds if own.symbol and own.watched))
    ]


def _is_untouched(checkout: "Checkout", status: AnchorStatus) -> bool:
    anchor = status.anchor
    if status.state != "current" or status.edited:
        return False
    if not anchor.traced:
        return anchor.commit == checkout.snapshot.revision and not (checkout.changed or anchor.dirty)
    return all(ground.blob and checkout.files.get(ground.path) == ground.blob for ground in anchor.grounds)


def change_behind(checkout: "Checkout", doubt: Doubt) -> Change:
    """What happened, and in which commit. It reads history, so it is asked only for what is shown."""
    change = explain(checkout, doubt.status, doubt.replaced)._replace(contradicts=doubt.contradicts)
    return change._replace(summary=doubt.summary, is_bare=False) if doubt.summary else change
