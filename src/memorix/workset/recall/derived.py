"""What a Workset does differently for claims that an ingest derived, which nobody chose to store."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from memorix.codegraph.anchors import judge, worst
from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims import Claim

if TYPE_CHECKING:
    from memorix.knowledge.instructions import Loaded

_MOST = {"commit": 1, "document": 2}  # lines in one Workset
_WORD = re.compile(r"[^\W_]+")


class Derived:
    def __init__(self, agent: str | None, checkout: Checkout) -> None:
        self._agent = agent
        self._checkout = checkout
        self._told: Counter[str] = Counter()

    @cached_property
    def _loaded(self) -> "Loaded":
        from memorix.knowledge.instructions import Loaded

        return Loaded(self._agent, self._checkout.root)

    def is_loaded(self, claim: Claim) -> bool:
        """Whether the agent has read it already, in one of its own instruction files."""
        return bool(self._agent) and any(path in self._loaded for path in _documents(claim))

    def may_tell(self, claim: Claim) -> bool:
        """False for what would only crowd out other claims. It is asked before they are ranked."""
        if claim.derived == "document" and not any(self._says(path, claim) for path in _documents(claim)):
            return False
        if self.is_loaded(claim) and not claim.disputed:
            return worst(judge(self._checkout, claim.anchors)) not in ("current", "moved", "unanchored")
        return True

    def has_room(self, claim: Claim) -> bool:
        """Counts the claim as told. A warning about the agent's own instructions always has room."""
        if not claim.derived or self.is_loaded(claim):
            return True
        self._told[claim.derived] += 1
        return self._told[claim.derived] <= _MOST[claim.derived]

    def _says(self, path: str, claim: Claim) -> bool:
        """A document may have been edited, or be another branch's, since it was last read."""
        from memorix.knowledge.instructions import is_outside, read_document

        if is_outside(path):
            return True
        blob = self._checkout.files.get(path)
        if blob and any(item.hash == blob for item in claim.evidence):
            return True
        # In order, with gaps: a claim leaves out markup, and may start with the heading above it.
        words = iter(_WORD.findall(read_document(self._checkout.root, path) or ""))
        return all(word in words for word in _WORD.findall(claim.text.replace("[REDACTED]", "")))


def _documents(claim: Claim) -> list[str]:
    return [item.locator for item in claim.evidence if (item.kind, item.relation) == ("document", "derives")]
