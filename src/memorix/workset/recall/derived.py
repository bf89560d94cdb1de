"""What a Workset does differently for claims that an ingest derived, which nobody chose to store."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.core.sentences import sentences
from memorix.core.terms import terms
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import Judge
from memorix.workset import tuning
from memorix.workset.recall.candidates import Candidate

if TYPE_CHECKING:
    from memorix.knowledge.documents.instructions import LoadedDocuments

_WORD = re.compile(r"[^\W_]+")
_PIECES = re.compile(r"[:;.!?]\s|\[REDACTED\]|\(\d+\) ")
_LINK_TARGET = re.compile(r"\](?:\([^)\n]{0,500}\)|\[[^\]\n]{0,100}\])|<!--.*?-->")


class DerivedClaims:
    def __init__(self, agent: str | None, checkout: Checkout) -> None:
        self._agent = agent
        self._checkout = checkout
        self._told: defaultdict[str, list[set[str]]] = defaultdict(list)  # the terms of each

    @cached_property
    def _loaded(self) -> "LoadedDocuments":
        from memorix.knowledge.documents.instructions import LoadedDocuments

        return LoadedDocuments(self._agent, self._checkout.root)

    def is_loaded(self, claim: Claim) -> bool:
        """Whether the agent has read it already, in one of its own instruction files."""
        if not (self._agent and (paths := _documents(claim))):
            return False
        from memorix.knowledge.documents.instructions import ON_REQUEST

        return any(
            path in self._loaded and (claim.globs or not re.fullmatch(ON_REQUEST, path)) for path in paths
        )

    def may_tell(self, claim: Claim) -> bool:
        """False for what would only crowd out other claims. It is asked before they are ranked."""
        if claim.derived == "document" and not any(self._says(path, claim) for path in _documents(claim)):
            return False
        if self.is_loaded(claim) and not claim.disputed:
            return bool(Judge(lambda: self._checkout).judgement(claim).doubts)
        return True

    def has_room(self, claim: Claim) -> bool:
        """Counts the claim as told. A warning about the agent's own instructions always has room."""
        if not claim.derived or self.is_loaded(claim):
            return True
        told, said = self._told[claim.derived], set(terms(claim.text))
        # Projects keep one rule in several agents' files, in nearly the same words.
        is_repeat = any(len(said & other) >= tuning.LIKENESS_OF_REPEAT * len(said | other) for other in told)
        if is_repeat or len(told) >= tuning.MOST_DERIVED[claim.derived]:
            return False
        told.append(said)
        return True

    def _says(self, path: str, claim: Claim) -> bool:
        """A document may have been edited, or be another branch's, since it was last read."""
        from memorix.knowledge.documents.instructions import CLAUDE_MEMORY, is_outside, read_document

        if path.startswith(CLAUDE_MEMORY):
            return True
        root, path = (Path(path).parent, Path(path).name) if is_outside(path) else (self._checkout.root, path)
        blob = self._checkout.files.get(path)
        if blob and any(item.hash == blob for item in claim.evidence):
            return True
        # Piece by piece and word by word: a claim drops markup, and may start with the heading above it.
        text = _words(_LINK_TARGET.sub("", read_document(root, path) or ""))
        return all(_words(piece) in text for piece in _PIECES.split(_LINK_TARGET.sub("", claim.text)))


def is_worth_telling(candidate: Candidate) -> bool:
    """Nobody judged that a derived claim is worth knowing, so being near the task is not enough."""
    claim, row, chance = candidate.claim, candidate.features, candidate.chance
    if claim.derived != "commit" or row["cosine"] >= tuning.COMMIT_COSINE_ALONE:
        return True
    if not row["title"]:  # a traceback names much that the task is not about
        return False
    # A class, or a method's bare name, is named by many tasks that have nothing to do with one fix.
    is_there = row["place"] >= tuning.COMMIT_PLACE and any(anchor.kind != "class" for anchor in claim.anchors)
    says_why = claim.kind != "fix" or len(sentences(claim.text)) > 1
    if not says_why:
        return is_there and row["named"] > 0 and row["cosine"] >= tuning.COMMIT_COSINE_AT_ITS_PLACE
    least_cosine = tuning.COMMIT_COSINE_AT_ITS_PLACE if is_there else tuning.COMMIT_COSINE
    return chance >= tuning.BAR_OF_COMMIT and row["cosine"] >= least_cosine


def _words(text: str) -> str:
    return "".join(f" {word}" for word in _WORD.findall(text)) + " "


def _documents(claim: Claim) -> list[str]:
    return [item.locator for item in claim.evidence if (item.kind, item.relation) == ("document", "derives")]
