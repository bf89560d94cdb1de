"""What speaks against a claim, in a line: its code changed or can't be checked, or another disagrees."""

from dataclasses import dataclass

from memorix.codegraph.anchors import HOLDING, AnchorStatus, explain, worst
from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge
from memorix.workset.quoting import excerpt, inert
from memorix.workset.recall.derived import missing_command
from memorix.workset.recall.phrasing import is_dated, provenance
from memorix.workset.recall.query import Query

_QUOTE_WIDTH = 140
_SIDE_WIDTH = 110
_BRIEF_WIDTH = 60
_MOST_OTHER_SIDES = 2
_MOST_EXPLAINED = 3
_UNCHECKED = "can't be checked: "


@dataclass(frozen=True)
class Caution:
    kind: str  # stale, conflict, incomplete or provider
    text: str  # one safe line
    claims: tuple[str, ...] = ()
    reason: str = ""  # why those claims came up
    briefer: tuple[str, ...] = ()  # ever shorter texts, for a small budget


class Doubts:
    def __init__(self, memory: Memory, checkout: Checkout, query: Query) -> None:
        self._memory = memory
        self._checkout = checkout
        self._query = query
        self.judge = Judge(lambda: checkout)

    def about(self, claim: Claim, reason: str) -> list[Caution]:
        """Nothing if the claim can be told as it is."""
        if conflict := self._conflict(claim, reason):
            return [conflict]
        state, doubt = self._freshness(claim)
        if not doubt:
            return []
        kind = "incomplete" if state == "unknown" else "stale"
        # An agent that has read the document must be told that it is the one in doubt.
        where = f" ({provenance(claim)})" if claim.derived or claim.foreign or is_dated(claim) else ""
        text = f"{self._quote(claim, _QUOTE_WIDTH)}{where}: {doubt}."
        brief = "could not be checked" if state == "unknown" else "may be out of date"
        return [Caution(kind, text, (claim.id,), reason, (f"{self._marked(claim, _BRIEF_WIDTH)} {brief}.",))]

    def _conflict(self, claim: Claim, reason: str) -> Caution | None:
        conflicts = self._memory.conflicts(claim)
        if not conflicts:
            return None
        others = list(
            {conflict.other.id: conflict.other for conflict in conflicts if conflict.other}.values()
        )
        if not others:
            text = f"{self._side(claim)} is disputed: {inert(conflicts[0].why, 100).rstrip('.')}."
            brief = f"{self._marked(claim, _BRIEF_WIDTH)} is disputed."
            return Caution("conflict", text, (claim.id,), reason, (brief,))
        sides = [claim, *others[:_MOST_OTHER_SIDES]]
        more = f" and {len(others) - _MOST_OTHER_SIDES} more" if len(others) > _MOST_OTHER_SIDES else ""
        forms = (
            [self._side(side) for side in sides],
            [self._marked(side, _SIDE_WIDTH) for side in sides],
            [f"[{self._memory.short_id(side)}]" for side in sides],
        )
        text, *briefer = (f"{first} conflicts with {' and '.join(rest)}{more}." for first, *rest in forms)
        return Caution("conflict", text, tuple(side.id for side in sides), reason, tuple(briefer))

    def _side(self, claim: Claim) -> str:
        evidence = provenance(claim, branch=self.judge.branch(claim)) or (
            inert(claim.evidence[0].kind, 20) if claim.evidence else ""
        )
        notes = "; ".join(note for note in (evidence, self._freshness(claim)[1]) if note)
        return f"{self._quote(claim, _SIDE_WIDTH)} ({notes})" if notes else self._quote(claim, _SIDE_WIDTH)

    def _marked(self, claim: Claim, width: int) -> str:
        """However short the line, a stranger's words don't pass for the user's."""
        return self._quote(claim, width) + " (from the repository)" * claim.foreign

    def _quote(self, claim: Claim, width: int) -> str:
        text, whole = excerpt(claim.text, self._query.weights, width)
        text = text.rstrip(".。") if whole else text.rstrip(".。…") + "…"
        return f"[{self._memory.short_id(claim)}] {_quoted(text)}"

    def _freshness(self, claim: Claim) -> tuple[str, str]:
        """The claim's worst state and, if that is a doubt, what to say of it."""
        (verdicts,) = self.judge.statuses([claim])
        state = worst(verdicts)
        if state in HOLDING:
            return state, inert(missing_command(claim, self._checkout), 160).rstrip(".?")
        doubted = [verdict for verdict in verdicts if verdict.state not in HOLDING]
        doubted.sort(key=lambda verdict: verdict.state != state)
        changes = [
            (verdict, explain(self._checkout, verdict, claim.text)) for verdict in doubted[:_MOST_EXPLAINED]
        ]
        verdict, change = next((pair for pair in changes if pair[1].contradicts), changes[0])
        summary = inert(change.summary, 100)
        if change.commit:
            when = f", in {change.commit[:7]}" + (
                f" {_quoted(inert(change.subject, 60))}" if change.subject else ""
            )
        else:
            when = ", uncommitted" * change.uncommitted
        name = _name(verdict)
        if change.contradicts:
            return state, f"the code now contradicts it. In {name}, {summary}{when}"
        if verdict.state == "changed":
            return state, f"{name} changed since ({summary}){when}"
        if verdict.state == "gone":
            return state, f"{name} is gone{'' if summary == 'deleted' else f' ({summary})'}{when}"
        if verdict.state == "elsewhere" and self._is_here(verdict):
            return state, f"noted in {inert(verdict.why, 80)}, and {inert(verdict.path, 80)} differs here"
        return (
            state,
            f"{name} {'is not here' if verdict.state == 'elsewhere' else 'was not checked'}"
            f" ({summary.removeprefix(_UNCHECKED)})",
        )

    def _is_here(self, verdict: AnchorStatus) -> bool:
        if verdict.path not in self._checkout.files:
            return False
        return not verdict.symbol or any(
            one.name == verdict.symbol for one in self._checkout.symbols(verdict.path)
        )


def _name(verdict: AnchorStatus) -> str:
    return inert(verdict.symbol or verdict.path, 80)


def _quoted(text: str) -> str:
    """A quote inside can't close ours, so what follows it can't pass for our words."""
    return '"' + text.replace('"', "'") + '"'
