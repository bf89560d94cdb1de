"""The claims that a workspace may state, each judged against the checkout."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from memorix.codegraph.anchors import AnchorStatus, is_present
from memorix.codegraph.anchors.binding import bind_at
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.codegraph.verdicts import Judgement, change_behind
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.conflicts import compared, neighbours, note_conflicts
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.claims.index.catalogue import SCHEMA, Catalogue
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge
from memorix.knowledge.workspace.pages import markup
from memorix.knowledge.workspace.pages.markup import code, escaped, short

_MARK_OF_STATE = {
    "changed": markup.STALE,
    "gone": markup.STALE,
    "unknown": markup.UNCHECKED,
    "elsewhere": markup.ELSEWHERE,
}


@dataclass(frozen=True)
class Statement:
    claim: Claim
    judgement: Judgement
    home: AnchorStatus | None  # the anchor that it is chiefly about
    is_given_up: bool = False  # the team has it, but this user has retired or rejected it
    branch: str | None = None  # the unmerged branch that it came from

    @property
    def mark(self) -> str | None:
        """None if it can be told as it is."""
        if self.claim.disputed:
            return markup.DISPUTED
        return markup.WITHDRAWN if self.is_given_up else _MARK_OF_STATE.get(self.judgement.trouble or "")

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

    def judge_all(self) -> None:
        """In one pass, for a caller that will ask about most of them."""
        _ = self.all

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
        return claims, _team_rivals(self.memory, claims)

    @cached_property
    def _shared(self) -> dict[str, Claim]:
        claims, rivals = self._team
        judged = (replace(claim, disputed=True) if claim.id in rivals else claim for claim in claims)
        return {short(id_): claim for claim in judged for id_ in claim.ids}

    def _judged(self, claims: list[Claim]) -> list[Statement]:
        statements, judge = [], Judge(lambda: self.checkout)
        for claim, judgement in zip(claims, judge.judgements(claims), strict=True):
            own = self._as_committed(judgement) if self.shared_only else judgement
            home = (
                min(own.statuses, key=self._distance) if own.statuses[1:] else next(iter(own.statuses), None)
            )
            statements.append(Statement(claim, own, home, self._is_given_up(claim), judge.branch(claim)))
        return statements

    def _is_given_up(self, claim: Claim) -> bool:
        ours = self.memory.get(claim.id) if self.shared_only else None
        return ours is not None and (ours.retired not in (None, "archived") or ours.review == "rejected")

    def _as_committed(self, judgement: Judgement) -> Judgement:
        doubts = [doubt._replace(status=self._committed(doubt.status)) for doubt in judgement.doubts]
        return judgement._replace(statuses=list(map(self._committed, judgement.statuses)), doubts=doubts)

    def _committed(self, status: AnchorStatus) -> AnchorStatus:
        """Under its old name, until a commit has the new one."""
        if status.now and status.path in self.checkout.changed:
            head = self.checkout.snapshot.revision
            if not (head and bind_at(self.checkout, head, status.path, status.symbol)):
                return status._replace(now=None)
        return status

    def _distance(self, status: AnchorStatus) -> tuple[bool, bool]:
        return status.anchor.found, role_of(status.path, self.checkout.files) != "source"

    def _doubt(self, name: str) -> Doubt | None:
        found = self._known.get(name) or self._look_up(name)
        if isinstance(found, Doubt):
            return found
        return Doubt(found.mark, self.why(found), found.claim) if found.mark else None

    def _look_up(self, name: str) -> Statement | Doubt:
        claim = self._shared.get(name) if self.shared_only else None
        if claim is None:
            if not (claim := self.memory.look_up(name)):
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
        doubt = next(iter(statement.judgement.doubts), None)
        if not doubt:
            return ""
        status, state = doubt.status, doubt.status.state
        name = code(status.symbol or status.path)
        if state == "elsewhere":  # the branch may be a private one
            if is_present(self.checkout, status):
                return f"it was noted on another branch, and {code(status.path)} differs here"
            return f"{name} is only on another branch"
        if self.shared_only and state != "unknown" and self._is_edited(status):
            return f"{name} {'changed' if state == 'changed' else 'was removed'}"
        change = change_behind(self.checkout, doubt)
        if state == "unknown":
            return f"{name} {escaped(change.summary, 120)}"
        when = f" in commit {change.commit[:7]}" if change.commit else ""
        # The code that a claim was tied to may be an edit that no commit ever had.
        is_quiet = change.is_bare or (self.shared_only and status.anchor.dirty)
        detail = "" if is_quiet else f" ({escaped(change.summary, 120)})"
        return f"{name} {'changed' if state == 'changed' else 'was removed'}{when}{detail}"

    def _is_edited(self, status: AnchorStatus) -> bool:
        return status.path in self.checkout.changed or not self.checkout.snapshot.revision


def _team_rivals(memory: Memory, shared: Sequence[Claim]) -> dict[str, list[Claim]]:
    """By claim id, the conflicts that a fresh clone sees, though private events have ended them here."""
    changed = {
        claim.id
        for claim in shared
        if (ours := memory.get(claim.id)) and (ours.unshared or ours.review != claim.review)
    }
    if not changed:
        return {}
    files, numbers = memory.shelf("project").shared, count(1)
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        catalogue, claims = Catalogue(db, personal=False), []
        for claim in shared:
            twins = {id_: events for id_ in claim.ids if identity(events := files.events(id_))}
            state = fold(event for events in twins.values() for event in events)
            claims.append(catalogue.add(claim.id, state, {id_: next(numbers) for id_ in twins}))
        for claim in claims:
            if claim.id in changed:
                note_conflicts(catalogue, claim, neighbours(catalogue, claim))
        return {
            claim.id: rivals
            for claim in claims
            if (rivals := catalogue.claims(catalogue.rivals(claim.number)))
        }


class Heirs:
    """Finds the statement that a cited claim has become, by revision or by a merge.

    A claim that won a conflict is not the heir of the one that lost.
    """

    def __init__(self, memory: Memory, statements: Sequence[Statement]) -> None:
        self._memory = memory
        self._stated = {short(id_): one for one in statements for id_ in one.claim.ids}
        self._descendants = {
            short(id_): one for one in statements for id_ in (*one.claim.lineage, *one.claim.replaces)
        }
        self._found: dict[str, Statement | None] = dict(self._stated)

    def statement(self, name: str) -> Statement | None:
        """For a short id."""
        if name not in self._found:
            self._found[name] = self._follow(name)
        return self._found[name]

    def name(self, name: str) -> str:
        """The short id of that statement's claim, or `name` if there is none."""
        return short(found.claim.id) if (found := self.statement(name)) else name

    def _follow(self, name: str) -> Statement | None:
        wordings = self._wordings(name)
        for claim in wordings:
            if found := self._stated.get(short(claim.id)):
                return found
        # A clone may lack the wordings in between, which were never shared.
        is_cut = not wordings or ((later := wordings[-1].successor) and not self._memory.get(later))
        if is_cut and (found := self._descendants.get(name)):
            return found
        return self._earlier(wordings[0]) if wordings else None

    def _wordings(self, name: str) -> list[Claim]:
        """A claim, then each that revised it or that it was merged into."""
        chain = [*filter(None, [self._memory.look_up(name)])]
        while (
            chain
            and (successor := chain[-1].successor)
            and (later := self._memory.get(successor))
            and set(later.replaces) & set(chain[-1].ids)
            and later not in chain
        ):
            chain.append(later)
        return chain

    def _earlier(self, claim: Claim) -> Statement | None:
        """An older wording stands again if it was restored, or if this checkout's code bears it out."""
        ids = list(claim.replaces)
        for id_ in ids:
            if found := self._stated.get(short(id_)):
                return found
            if earlier := self._memory.get(id_):
                ids += [other for other in earlier.replaces if other not in ids]
        return None
