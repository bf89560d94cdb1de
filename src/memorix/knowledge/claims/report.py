"""A claim as programs see it, judged against a worktree."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors import HOLDING, Anchor, AnchorStatus, judge
from memorix.codegraph.verdicts import Doubt, Judgement, Verdict, weigh
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, Evidence, Status

if TYPE_CHECKING:
    from memorix.codegraph.anchors.branches import Branches
    from memorix.codegraph.checkout import Checkout
    from memorix.knowledge.claims.memory import Memory
    from memorix.project import Project

_BY_TROUBLE = {"unknown": 0.7, "elsewhere": 0.6, "changed": 0.5, "gone": 0.25}
_INCOMPLETE_SCAN = 0.9
_DISPUTED = 0.5
_LONGEST_BRANCH = 60
_EVIDENCE_LISTED = 20  # opening the claim gives the rest


class EvidenceJson(TypedDict):
    id: str
    kind: str
    relation: str
    locator: str


class ClaimJson(TypedDict):
    id: str
    alias: str
    text: str
    status: Status
    freshness: str
    verdict: Verdict
    anchors: list[dict[str, str | None]]
    evidence: list[EvidenceJson]
    kind: str
    scope: str
    confidence: float
    confirmations: int
    retired: str | None
    branch: str | None  # the unmerged branch that it came from
    from_repository: bool  # its words come from the repository's files, and not from this user
    awaits_approval: bool  # they could do harm


class ListedClaim(ClaimJson):
    """As a list shows it, where it may also be a draft."""

    short_id: str
    review: str
    pinned: bool
    shared: bool
    touched_at: str


class Judge:
    """Judges claims against one checkout, for one call: other branches change while the checkout doesn't."""

    def __init__(self, checkout: Callable[[], Checkout]) -> None:
        self.checkout = cache(checkout)

    def statuses(self, claims: Sequence[Claim]) -> list[list[AnchorStatus]]:
        """In one pass. The code is looked at only if one of them is anchored."""
        anchors = [anchor for claim in claims for anchor in claim.anchors]
        found = iter(judge(self.checkout(), anchors) if anchors else ())
        return [
            [self._on_branch(claim, one) for one in islice(found, len(claim.anchors))] for claim in claims
        ]

    def judgements(self, claims: Sequence[Claim]) -> list[Judgement]:
        statuses = self.statuses(claims)
        # File by file, since claims on one file rest on much the same code.
        order = sorted(range(len(claims)), key=lambda at: statuses[at][0].anchor.path if statuses[at] else "")
        found = {at: self._weighed(claims[at], statuses[at]) for at in order}
        return [found[at] for at in range(len(claims))]

    def judgement(self, claim: Claim) -> Judgement:
        return self.judgements([claim])[0]

    def branch(self, claim: Claim) -> str | None:
        """The unmerged branch that the claim came from."""
        branch = self._branches.unmerged(claim.branch_points) if claim.branch_points else None
        return one_line(redact(branch.name), _LONGEST_BRANCH) if branch else None

    def listed(self, memory: Memory, claim: Claim, judgement: Judgement, now: str) -> ListedClaim:
        complete = not claim.anchors or self.checkout().snapshot.complete
        return {
            **claim_json(claim, judgement, now=now, complete=complete, branch=self.branch(claim)),
            "short_id": memory.short_id(claim),
            "review": claim.review,
            "pinned": claim.pinned,
            "shared": claim.shared,
            "touched_at": claim.touched_at,
        }

    @cached_property
    def _branches(self) -> Branches:
        from memorix.codegraph.anchors.branches import Branches

        return Branches(self.checkout())

    def _weighed(self, claim: Claim, statuses: Sequence[AnchorStatus]) -> Judgement:
        judgement = weigh(self.checkout(), claim.text, statuses) if statuses else Judgement()
        return judgement if judgement.doubts else judgement._replace(doubts=self._missing_commands(claim))

    def _missing_commands(self, claim: Claim) -> list[Doubt]:
        """The scripts and targets that a document's statement names, and that the project lacks."""
        if claim.derived != "document" or "`" not in claim.text:
            return []
        from memorix.knowledge.documents.commands import Commands

        checkout = self.checkout()
        commands = checkout.memo.setdefault(Commands, Commands(weakref.proxy(checkout)))
        return [
            Doubt(AnchorStatus(Anchor(lack.manifests[0]), "changed"), lack.message, is_of_command=True)
            for lack in commands.missing_in(claim.text)
            if lack.manifests
        ]

    def _on_branch(self, claim: Claim, status: AnchorStatus) -> AnchorStatus:
        """What a branch says of a file that it changed may rest on any of those changes."""
        if claim.branch_points and status.edited and status.state == "current":
            branch = self._branches.unmerged(claim.branch_points)
            if branch and self._branches.withholds(branch, status.anchor):
                return status._replace(state="elsewhere", why=f"branch {self.branch(claim)}")
        return status


def judgements(claims: Sequence[Claim], checkout: Callable[[], Checkout]) -> list[Judgement]:
    return Judge(checkout).judgements(claims)


def reported(
    project: Project, claims: Sequence[Claim], now: str | None = None, finish_scan: bool = False
) -> list[ListedClaim]:
    """`finish_scan` waits for a complete scan, if any of the claims is anchored."""
    waits = finish_scan and any(claim.anchors for claim in claims)
    judge, now = Judge(partial(project.checkout, finish_scan=waits)), now or project.memory.now()
    return [
        judge.listed(project.memory, claim, own, now)
        for claim, own in zip(claims, judge.judgements(claims), strict=True)
    ]


def claim_json(
    claim: Claim, judgement: Judgement, *, now: str, complete: bool = True, branch: str | None = None
) -> ClaimJson:
    """`complete` is whether the scan behind the judgement saw the whole project."""
    return {
        "id": claim.id,
        "alias": claim.alias,
        "text": claim.text,
        "status": claim.status(now),
        "freshness": judgement.freshness,
        "verdict": judgement.verdict,
        "anchors": [status.to_json() for status in judgement.statuses],
        "evidence": [evidence_json(item) for item in claim.evidence[:_EVIDENCE_LISTED]],
        "kind": claim.kind,
        "scope": claim.scope,
        "confidence": confidence(claim, judgement, complete),
        "confirmations": claim.confirmations,
        "retired": claim.retired,
        "branch": branch,
        "from_repository": claim.foreign,
        "awaits_approval": bool(claim.unapproved),
    }


def is_doubted(claim: ClaimJson) -> bool:
    """What `check --strict` fails on."""
    return claim["verdict"] != "holds" or claim["status"] == "disputed"


def condition(claim: ClaimJson) -> str:
    """One word for how it stands with the code: its freshness, or its verdict where that says otherwise."""
    is_sound = claim["freshness"] in HOLDING
    agrees = claim["verdict"] == ("holds" if is_sound else "check")
    return claim["freshness"] if agrees else claim["verdict"]


def doubts(claim: ClaimJson) -> list[str]:
    """The words that a listing must not leave out."""
    states = dict.fromkeys((claim["retired"] or claim["status"], condition(claim)))
    found = [state for state in states if state not in ("active", "current", "unanchored", "holds")]
    return found + whence(claim["branch"], claim["from_repository"], claim["awaits_approval"])


def whence(branch: str | None, from_repository: bool, awaits_approval: bool = False) -> list[str]:
    """Where a claim comes from, if that is not this user's work on this code."""
    found = [f"from unmerged branch {branch}"] * bool(branch) + ["from the repository"] * from_repository
    return found + ["could do harm: not approved by the user"] * awaits_approval


def evidence_json(item: Evidence) -> EvidenceJson:
    return {"id": item.source, "kind": item.kind, "relation": item.relation, "locator": item.locator}


def confidence(claim: Claim, judgement: Judgement, complete: bool) -> float:
    """The stated confidence, lowered by what this checkout shows. A revert restores it."""
    factor = _BY_TROUBLE.get(judgement.trouble or "", 1.0)
    if judgement.statuses and not complete:
        factor *= _INCOMPLETE_SCAN
    if claim.disputed:
        factor *= _DISPUTED
    return round(claim.confidence * factor, 3)
