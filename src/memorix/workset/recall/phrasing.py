"""A claim as a line: known, with where it comes from, or a caution, with what speaks against it."""

import re
from collections.abc import Mapping, Sequence

from memorix.codegraph.anchors import AnchorStatus, Change, is_present
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.verdicts import Judgement, change_behind
from memorix.core.ids import GIT_ID
from memorix.core.terms import word_terms, words
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge, claim_json, whence
from memorix.workset.lines import FROM_REPOSITORY, Caution, Known, Reason
from memorix.workset.quoting import excerpt, inert, quoted
from memorix.workset.recall.candidates import Candidate

# How much of a claim is quoted, in bytes.
CLAIM_WIDTH = 240
_DERIVED_WIDTH = 420  # a document's steps, or a commit's account of a fault, mislead in part
_QUOTE_WIDTH = 140
_SIDE_WIDTH = 110
_BRIEF_WIDTH = 60
_MOST_OTHER_SIDES = 2
_MOST_STANDING = 3
_UNCHECKED = "can't be checked: "
_PASSING = re.compile(
    r"\b(?:(?:is|are|still) pending|pending(?=[.:,;]|$)|unfinished|unimplemented|in progress|under ?way"
    r"|not yet|yet to|for now|so far|currently|today|at the moment|temporarily|blocked (?:on|by)|todo|wip"
    r"|(?:is|are) still|still (?:needs?|lacks?|fails?|to)|(?:this|next) (?:week|sprint|month))\b"
    r"|(?:\bno|\bnot|n't) [^.]{1,40} yet\b|暂时|尚未|还没|目前|未対応",
    re.IGNORECASE,
)


class Phraser:
    def __init__(self, memory: Memory, checkout: Checkout, weights: Mapping[str, float]) -> None:
        """`weights` are those of the task's terms, by which a long claim's sentences are chosen."""
        self._memory = memory
        self._checkout = checkout
        self._weights = weights
        self._judge = Judge(lambda: checkout)
        self._judged: dict[str, Judgement] = {}

    def known(
        self, claim: Claim, reason: Reason, home: str = "", *, width: int = CLAIM_WIDTH, bare: bool = False
    ) -> Known:
        """`home` is the file that it is about, where that needs saying.

        A `bare` line has no provenance, unless that holds a reservation.
        """
        judgement, branch = self._judgement(claim), self._judge.branch(claim)
        text, whole = excerpt(
            claim.text, self._weights, max(width, _DERIVED_WIDTH) if claim.derived else width
        )
        is_plain = whole and not (
            branch or claim.foreign or claim.derived or claim.anchors or _is_passing(claim)
        )
        provenance = "" if bare and is_plain else _provenance(claim, judgement, whole, branch)
        complete = self._checkout.snapshot.complete
        return Known(
            claim=claim_json(claim, judgement, now=self._memory.now(), complete=complete, branch=branch),
            short_id=self._memory.short_id(claim),
            excerpt=text,
            provenance=self._noted(provenance, claim, home),
            claims=(claim.id,),
            reason=reason,
        )

    def _noted(self, provenance: str, claim: Claim, home: str) -> str:
        """These go on the claim's own line, so that no budget can part them from it."""
        later = self._memory.later_word(claim)
        notes = (
            f"in {inert(home, 120)}" if home else "",
            provenance,
            f"but later: {self._marked(later, _SIDE_WIDTH)}" if later else "",
        )
        return ", ".join(filter(None, notes))

    def caution(self, claim: Claim, reason: Reason, home: str = "") -> Caution | None:
        """None if the claim can be told as it is."""
        return self._conflict(claim, reason) or self._doubt(claim, reason, home)

    def _doubt(self, claim: Claim, reason: Reason, home: str) -> Caution | None:
        state, doubt = self._freshness(claim)
        if not doubt:
            return None
        # An agent that has read the document must be told that it is the one in doubt.
        origin = _provenance(claim) if claim.derived or claim.foreign or _is_passing(claim) else ""
        where = f" ({noted})" if (noted := self._noted(origin, claim, home)) else ""
        brief = "could not be checked" if state == "unknown" else "may be out of date"
        return Caution(
            "incomplete" if state == "unknown" else "stale",
            f"{self._quote(claim, _QUOTE_WIDTH)}{where}: {doubt}.",
            (f"{self._marked(claim, _BRIEF_WIDTH)} {brief}.",),
            claims=(claim.id,),
            reason=reason,
        )

    def _conflict(self, claim: Claim, reason: Reason) -> Caution | None:
        conflicts = self._memory.conflicts(claim)
        if not conflicts:
            return None
        others = list(
            {conflict.other.id: conflict.other for conflict in conflicts if conflict.other}.values()
        )
        if not others:
            text = f"{self._side(claim)} is disputed: {inert(conflicts[0].why, 100).rstrip('.')}."
            brief = f"{self._marked(claim, _BRIEF_WIDTH)} is disputed."
            return Caution("conflict", text, (brief,), claims=(claim.id,), reason=reason)
        sides = [claim, *others[:_MOST_OTHER_SIDES]]
        more = f" and {len(others) - _MOST_OTHER_SIDES} more" if len(others) > _MOST_OTHER_SIDES else ""
        forms = (
            [self._side(side) for side in sides],
            [self._marked(side, _SIDE_WIDTH) for side in sides],
            [f"[{self._memory.short_id(side)}]" for side in sides],
        )
        text, *briefer = (f"{first} conflicts with {' and '.join(rest)}{more}." for first, *rest in forms)
        ids = tuple(side.id for side in sides)
        return Caution("conflict", text, tuple(briefer), claims=ids, reason=reason)

    def _side(self, claim: Claim) -> str:
        evidence = _provenance(claim, branch=self._judge.branch(claim)) or (
            inert(claim.evidence[0].kind, 20) if claim.evidence else ""
        )
        notes = "; ".join(note for note in (evidence, self._freshness(claim)[1]) if note)
        return f"{self._quote(claim, _SIDE_WIDTH)} ({notes})" if notes else self._quote(claim, _SIDE_WIDTH)

    def _marked(self, claim: Claim, width: int) -> str:
        """However short the line, a stranger's words don't pass for the user's."""
        return self._quote(claim, width) + FROM_REPOSITORY * claim.foreign

    def _quote(self, claim: Claim, width: int) -> str:
        text, whole = excerpt(claim.text, self._weights, width)
        text = text.rstrip(".。") if whole else text.rstrip(".。…") + "…"
        return f"[{self._memory.short_id(claim)}] {quoted(text)}"

    def _judgement(self, claim: Claim) -> Judgement:
        if claim.id not in self._judged:
            self._judged[claim.id] = self._judge.judgement(claim)
        return self._judged[claim.id]

    def _freshness(self, claim: Claim) -> tuple[str | None, str]:
        """The state of the code that puts the claim in doubt, and what to say of that. Empty if it holds."""
        doubt = next(iter(self._judgement(claim).doubts), None)
        if not doubt:
            return None, ""
        if doubt.is_of_command:
            return None, inert(doubt.summary, 160).rstrip(".?")
        if (change := change_behind(self._checkout, doubt)).commit:
            from memorix.knowledge.passages.forgetting import quotable

            change = change._replace(subject=quotable(self._memory, change.commit or "", change.subject))
        return doubt.status.state, self._what_happened(doubt.status, change)

    def _what_happened(self, status: AnchorStatus, change: Change) -> str:
        name, summary = inert(status.symbol or status.path, 80), inert(change.summary, 100)
        if change.contradicts:
            return f"the code now contradicts it. In {name}, {summary}{_when(change)}"
        if status.state == "changed":
            return f"{name} changed since ({summary}){_when(change)}"
        if status.state == "gone":
            return f"{name} is gone{'' if summary == 'deleted' else f' ({summary})'}{_when(change)}"
        if status.state == "elsewhere" and is_present(self._checkout, status):
            return f"noted in {inert(status.why, 80)}, and {inert(status.path, 80)} differs here"
        what = "is not here" if status.state == "elsewhere" else "was not checked"
        return f"{name} {what} ({summary.removeprefix(_UNCHECKED)})"


def _when(change: Change) -> str:
    if not change.commit:
        return ", uncommitted" * change.uncommitted
    return f", in {change.commit[:7]}" + (f" {quoted(inert(change.subject, 60))}" if change.subject else "")


def _provenance(
    claim: Claim, judgement: Judgement | None = None, whole: bool = True, branch: str | None = None
) -> str:
    statuses = judgement.statuses if judgement else ()
    parts = ["commit " * (claim.derived == "commit") + _origin(claim)]
    parts += whence(branch and inert(branch, 60), claim.foreign)
    parts.append("archived" * (claim.retired == "archived"))
    if _is_passing(claim) or _is_unchecked(claim):
        # A date, not a span: the line must not depend on when it is read.
        parts.append(f"noted {claim.observed_at[:10]}")
    if _is_passing(claim):
        # No name in the file need change for the work to have been done.
        parts.append("file edited since" * any(one.edited and not one.symbol for one in statuses))
    if claim.confirmations:
        parts.append(f"confirmed {claim.confirmations}x")
    parts += ["verified" * claim.verified, "pinned" * claim.pinned, "personal" * (claim.scope == "user")]
    parts.append("skill" * (claim.kind == "mini-skill"))
    parts += [f"now {inert(status.now, 80)}" for status in statuses if status.now][:1]
    parts.append("" if whole else "excerpt")
    parts.append(_despite(judgement) if judgement else "")
    return ", ".join(part for part in parts if part)


def _despite(judgement: Judgement) -> str:
    """The mark of a claim that holds although its code has changed."""
    changed = next((one for one in judgement.statuses if one.state == "changed"), None)
    if not changed:
        return ""
    name = inert(changed.symbol or changed.path, 60)
    values = [inert(value, 24) for value in judgement.standing[:_MOST_STANDING]]
    if not values:
        return f"{name} changed in other ways"
    return f"{name} changed, but {' and '.join(values)} still hold{'s' * (len(values) == 1)}"


def _is_passing(claim: Claim) -> bool:
    """Whether it tells of a state that is meant to pass."""
    return _has_a_date(claim) and bool(claim.stale_after or _PASSING.search(claim.text))


def _is_unchecked(claim: Claim) -> bool:
    """Whether no change to the code could show that it has stopped being true."""
    return _has_a_date(claim) and not any(anchor.symbol or anchor.watched for anchor in claim.anchors)


def _has_a_date(claim: Claim) -> bool:
    """When a document came to say something is not known, but a memory file is as old as its note."""
    if claim.derived != "document":
        return True
    from memorix.knowledge.documents.instructions import CLAUDE_MEMORY

    return any(one.locator.startswith(CLAUDE_MEMORY) for one in claim.evidence)


def _origin(claim: Claim) -> str:
    for evidence in claim.evidence:
        if (
            evidence.kind not in ("observation", "code")
            and evidence.relation != "contradicts"
            and evidence.locator
        ):
            return inert(GIT_ID.sub(lambda commit: commit[0][:7], evidence.locator), 40)
    return next((anchor.commit[:7] for anchor in claim.anchors if anchor.commit), "")


def reason_of_claim(candidate: Candidate) -> Reason:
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
    return Reason("named" if candidate.named else "match", f"{why} (found by {', '.join(candidate.lanes)})")


def _as_written(stems: Sequence[str], text: str) -> list[str]:
    spelling = {term: word for word in reversed(words(text)) for term in word_terms(word) if word.isascii()}
    return list(dict.fromkeys(spelling.get(stem, stem) for stem in stems))
