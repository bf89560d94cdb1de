"""The few words that say where a claim comes from and why it is shown."""

import re
from collections.abc import Sequence

from memorix.codegraph.anchors import AnchorStatus
from memorix.core.terms import word_terms, words
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import whence
from memorix.workset.quoting import inert
from memorix.workset.recall.lanes import Candidate

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PASSING = re.compile(
    r"\b(?:(?:is|are|still) pending|pending(?=[.:,;]|$)|unfinished|unimplemented|in progress|under ?way"
    r"|not yet|yet to|for now|so far|currently|today|at the moment|temporarily|blocked (?:on|by)|todo|wip"
    r"|(?:is|are) still|still (?:needs?|lacks?|fails?|to)|(?:this|next) (?:week|sprint|month))\b"
    r"|(?:\bno|\bnot|n't) [^.]{1,40} yet\b|暂时|尚未|还没|目前|未対応",
    re.IGNORECASE,
)


def provenance(
    claim: Claim, verdicts: Sequence[AnchorStatus] = (), whole: bool = True, branch: str | None = None
) -> str:
    parts = ["commit " * (claim.derived == "commit") + _origin(claim)]
    parts += whence(branch and inert(branch, 60), claim.foreign)
    parts.append("archived" * (claim.retired == "archived"))
    if is_dated(claim):
        parts.append(f"noted {claim.observed_at[:10]}")
        # No name in the file need change for the work to have been done.
        parts.append("file edited since" * any(one.edited and not one.symbol for one in verdicts))
    if claim.confirmations:
        parts.append(f"confirmed {claim.confirmations}x")
    parts += ["verified" * claim.verified, "pinned" * claim.pinned, "personal" * (claim.scope == "user")]
    parts.append("skill" * (claim.kind == "mini-skill"))
    parts += [f"now {inert(verdict.now, 80)}" for verdict in verdicts if verdict.now][:1]
    parts.append("" if whole else "excerpt")
    return ", ".join(part for part in parts if part)


def is_dated(claim: Claim) -> bool:
    """Whether it tells of a state that is meant to pass, so that its age is worth the tokens.

    A date, not a span: the line must not depend on when it is read. A document's is not known.
    """
    return claim.derived != "document" and bool(claim.stale_after or _PASSING.search(claim.text))


def _origin(claim: Claim) -> str:
    for evidence in claim.evidence:
        if (
            evidence.kind not in ("observation", "code")
            and evidence.relation != "contradicts"
            and evidence.locator
        ):
            return inert(_COMMIT.sub(lambda commit: commit[0][:7], evidence.locator), 40)
    return next((anchor.commit[:7] for anchor in claim.anchors if anchor.commit), "")


def reason(candidate: Candidate) -> str:
    parts = []
    if candidate.place:
        parts.append(f"{'the task names' if candidate.named else 'anchored to'} {candidate.place}")
    if candidate.linked_to:
        parts.append(f"linked to {candidate.linked_to}")
    elif matched := _as_written(candidate.shared[:3], candidate.claim.text):
        parts.append(f"matches {', '.join(matched)}")
    if "embeddings" in candidate.lanes:
        parts.append("close in meaning")
    if candidate.claim.pinned:
        parts.append("pinned")
    why = inert("; ".join(parts) or "near the start files", 200)
    return f"{why} (found by {', '.join(candidate.lanes)})"


def _as_written(stems: Sequence[str], text: str) -> list[str]:
    spelling = {term: word for word in reversed(words(text)) for term in word_terms(word) if word.isascii()}
    return list(dict.fromkeys(spelling.get(stem, stem) for stem in stems))
