"""The claims that a workspace may state, each judged against the checkout."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from memorix.codegraph.anchors import Verdict, explain, worst
from memorix.codegraph.anchors.binding import bind_at
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.conflicts import compared
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.markup import code, escaped, short
from memorix.knowledge.workspace.pages.team import team_rivals

_MARK_OF_STATE = {
    "changed": markup.STALE,
    "gone": markup.STALE,
    "unknown": markup.UNCHECKED,
    "elsewhere": markup.ELSEWHERE,
}


@dataclass(frozen=True)
class Statement:
    claim: Claim
    verdicts: tuple[Verdict, ...]
    home: Verdict | None  # the anchor that it is chiefly about
    is_given_up: bool = False  # the team has it, but this user has retired or rejected it
    branch: str | None = None  # the unmerged branch that it came from

    @property
    def mark(self) -> str | None:
        """None if it can be told as it is."""
        if self.claim.disputed:
            return markup.DISPUTED
        return markup.WITHDRAWN if self.is_given_up else _MARK_OF_STATE.get(worst(self.verdicts))

    @property
    def weight(self) -> tuple[bool, bool, int]:
        """Rests on events alone: usage is private, and would change a page with every Workset."""
        return self.claim.pinned, self.claim.verified, self.claim.confirmations


class Doubt(NamedTuple):
    mark: str
    why: str  # Markdown
    claim: Claim | None  # None if there is no such claim for this reader


class Statements:
    """With `shared_only`, no words but the team's and no code but a commit's: fit to be committed."""

    def __init__(self, memory: Memory, checkout: Checkout, *, shared_only: bool) -> None:
        self.memory = memory
        self.checkout = checkout
        self.shared_only = shared_only
        self._now = memory.now()
        self._doubts: dict[str, Doubt | None] = {}
        self._known: dict[str, Statement] = {}  # by short id, once `all` has judged them

    @cached_property
    def all(self) -> list[Statement]:
        """The approved ones that hold today. The user's own follow them across projects, and are left out."""
        claims = self._shared.values() if self.shared_only else self.memory.every()
        fit = {claim.id: claim for claim in claims if claim.scope != "user" and claim.servable(self._now)}
        statements = self._judged([fit[id_] for id_ in sorted(fit)])
        self._known = {short(id_): one for one in statements for id_ in one.claim.ids}
        return statements

    def awaits_approval(self, statement: Statement) -> bool:
        """The team has it as approved, but this user has yet to say so."""
        ours = self.memory.get(statement.claim.id) if self.shared_only else None
        return ours is not None and ours.review == "needs-review"

    def doubt(self, claim_id: str) -> Doubt | None:
        """What speaks against the claim that a page cites."""
        if (name := short(claim_id)) not in self._doubts:
            self._doubts[name] = self._doubt(name)
        return self._doubts[name]

    def mark(self, line: str) -> str | None:
        """The warning that a line needs, for the claims that it cites."""
        return next((doubt.mark for id_ in markup.cited(line) if (doubt := self.doubt(id_))), None)

    def why(self, statement: Statement) -> str:
        """Of one that has a mark."""
        if statement.mark == markup.WITHDRAWN:
            return "a change to it has yet to be shared"
        return "; ".join(filter(None, (self._conflict(statement.claim), self._change(statement))))

    @cached_property
    def _team(self) -> tuple[list[Claim], dict[str, list[Claim]]]:
        """The shared claims, and by id the rivals that only a private event has taken from one."""
        claims = self.memory.shared() if self.shared_only else []
        return claims, team_rivals(self.memory, claims)

    @cached_property
    def _shared(self) -> dict[str, Claim]:
        claims, rivals = self._team
        judged = (replace(claim, disputed=True) if claim.id in rivals else claim for claim in claims)
        return {short(id_): claim for claim in judged for id_ in claim.ids}

    def _judged(self, claims: list[Claim]) -> list[Statement]:
        statements, judge = [], Judge(lambda: self.checkout)
        for claim, verdicts in zip(claims, judge.verdicts(claims), strict=True):
            own = tuple(map(self._committed, verdicts) if self.shared_only else verdicts)
            home = min(own, key=self._distance, default=None)
            statements.append(Statement(claim, own, home, self._is_given_up(claim), judge.branch(claim)))
        return statements

    def _is_given_up(self, claim: Claim) -> bool:
        ours = self.memory.get(claim.id) if self.shared_only else None
        return ours is not None and (ours.retired not in (None, "archived") or ours.review == "rejected")

    def _committed(self, verdict: Verdict) -> Verdict:
        """Under its old name, until a commit has the new one."""
        if verdict.now and verdict.path in self.checkout.changed:
            head = self.checkout.snapshot.revision
            if not (head and bind_at(self.checkout, head, verdict.path, verdict.symbol)):
                return verdict._replace(now=None)
        return verdict

    def _distance(self, verdict: Verdict) -> tuple[bool, bool]:
        return verdict.anchor.found, role_of(verdict.path, self.checkout.files) != "source"

    def _doubt(self, name: str) -> Doubt | None:
        found = self._known.get(name) or self._look_up(name)
        if isinstance(found, Doubt):
            return found
        return Doubt(found.mark, self.why(found), found.claim) if found.mark else None

    def _look_up(self, name: str) -> Statement | Doubt:
        claim = self._shared.get(name) if self.shared_only else None
        if claim is None:
            try:
                claim = self.memory.find(name)
            except MemorixError:
                return Doubt(markup.WITHDRAWN, "no such claim is known here", None)
            if self.shared_only and claim.retired in (None, "archived"):
                return Doubt(markup.WITHDRAWN, "the team doesn't have it", None)
        if claim.retired == "superseded":
            successor = self.memory.standing(claim)
            return Doubt(markup.WITHDRAWN, f"it was superseded by {code(short(successor.id))}", claim)
        if claim.retired not in (None, "archived"):
            return Doubt(markup.WITHDRAWN, f"it was {claim.retired}", claim)
        if claim.status(self._now) == "unknown":
            why = "it is outside its period" if claim.review == "approved" else "it is not approved"
            return Doubt(markup.WITHDRAWN, why, claim)
        return self._judged([claim])[0]

    def _conflict(self, claim: Claim) -> str:
        if not claim.disputed:
            return ""
        rivals = [(other, "") for other in self._team[1].get(claim.id, ())]
        rivals += [
            (other, why)
            for other, why in self.memory.conflicts(claim)
            if other and (other.shared or not self.shared_only)
        ]
        sides = {
            f"it conflicts with claim {code(short(other.id))}{self._difference(claim, other, why)}"
            for other, why in rivals
        }
        reasons = [escaped(one.reason.rstrip("."), 160) for one in claim.disputes if not one.against]
        return "; ".join([*sorted(sides), *sorted(reasons)][:2]) or "another claim contradicts it"

    def _difference(self, claim: Claim, other: Claim, why: str) -> str:
        if self.shared_only:  # `why` may be the reason of a private dispute
            comparison = compared(claim, other)
            stated = (one.reason for one in claim.disputes if one.against in other.ids)
            why = comparison.why if comparison.relation == "conflict" else next(stated, "")
        return f" ({escaped(why.rstrip('.'), 100)})" if why else ""

    def _change(self, statement: Statement) -> str:
        state = worst(statement.verdicts)
        if state not in _MARK_OF_STATE:
            return ""
        verdict = next(verdict for verdict in statement.verdicts if verdict.state == state)
        name = code(verdict.symbol or verdict.path)
        if state == "elsewhere":  # the branch may be a private one
            return f"{name} is only on another branch"
        if self.shared_only and state != "unknown" and self._is_edited(verdict):
            return f"{name} {'changed' if state == 'changed' else 'was removed'}"
        change = explain(self.checkout, verdict, statement.claim.text)
        if state == "unknown":
            return f"{name} {escaped(change.summary, 120)}"
        when = f" in commit {change.commit[:7]}" if change.commit else ""
        # The code that a claim was tied to may be an edit that no commit ever had.
        is_quiet = change.summary in ("changed", "deleted") or (self.shared_only and verdict.anchor.dirty)
        detail = "" if is_quiet else f" ({escaped(change.summary, 120)})"
        return f"{name} {'changed' if state == 'changed' else 'was removed'}{when}{detail}"

    def _is_edited(self, verdict: Verdict) -> bool:
        return verdict.path in self.checkout.changed or not self.checkout.snapshot.revision
