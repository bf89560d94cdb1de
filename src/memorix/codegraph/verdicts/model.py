"""What judging a claim's words against the code gives back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memorix.codegraph.anchors import AnchorStatus, worst

Verdict = Literal["holds", "check", "contradicted"]
RULES = "verdict 3"  # part of every cached question: raise it when an answer may differ
USERS = "users"  # the kind of a ground that lists the users of a symbol


class Doubt(NamedTuple):
    """One reason not to take a claim as known."""

    status: AnchorStatus  # of an anchor, or of other code that the claim rests on
    summary: str = ""  # the edit that bears on the claim; empty if the status says all that is known
    replaced: str = ""  # a value that the claim states, and in whose place another stands
    is_of_command: bool = False  # the summary tells of a script or a target that the project lacks

    @property
    def contradicts(self) -> bool:
        return bool(self.replaced)


class Judgement(NamedTuple):
    statuses: Sequence[AnchorStatus] = ()  # one for each anchor
    doubts: Sequence[Doubt] = ()  # the gravest first
    standing: Sequence[str] = ()  # the stated values that changed code still has

    @property
    def verdict(self) -> Verdict:
        if not self.doubts:
            return "holds"
        return "contradicted" if self.doubts[0].contradicts else "check"

    @property
    def trouble(self) -> str | None:
        """The state of the code behind the gravest doubt. None if the claim holds."""
        return self.doubts[0].status.state if self.doubts else None

    @property
    def is_stale(self) -> bool:
        """Whether the code here speaks against the claim, rather than being out of sight."""
        return self.trouble in ("changed", "gone")

    @property
    def places(self) -> list[AnchorStatus]:
        """The anchors, then the other code that gives a doubt. A doubt's status outranks the anchor's own."""
        found = (*self.statuses, *(doubt.status for doubt in self.doubts))
        return list({status.anchor.spec: status for status in found}.values())

    @property
    def freshness(self) -> str:
        return worst(self.statuses)


def gravest_first(doubts: Sequence[Doubt]) -> list[Doubt]:
    order = ("gone", "changed", "unknown", "elsewhere")
    return sorted(doubts, key=lambda doubt: (not doubt.contradicts, order.index(doubt.status.state)))
