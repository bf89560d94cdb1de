"""Three ways of giving an agent context for one task, from one state and within one budget."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorix.core.terms import terms
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.project import Project
from memorix.workset import tuning
from memorix.workset.budget import fit
from memorix.workset.lines import Caution, Line, Reason, Start, only, prompt
from memorix.workset.pipeline import LANES, BuiltWorkset, build_workset
from memorix.workset.quoting import excerpt
from memorix.workset.recall.phrasing import CLAIM_WIDTH
from memorix.workset.starts import best_starts
from memorix.workset.task import read_task

WAYS = {
    "memories": "memories alone",
    "unchecked": "with code, unchecked",
    "workset": "full Workset",
}
_SEARCHED = 5


class Context(NamedTuple):
    """What one way gave."""

    prompt: str
    tokens: int
    starts: dict[str, list[str]]  # the names of the symbols, by path
    known: list[str]  # the ids of the claims that it states as true
    stale: list[str]  # and of those that it says are out of date


@dataclass(frozen=True)
class _Unchecked(Line):
    section = "claims"
    statement: str

    @property
    def subject(self) -> str:
        return self.claims[0]

    def _words(self) -> str:
        return self.statement


def contexts(
    project: Project, task: str, budget: int, empty: Memory | None = None, lanes: Collection[str] = LANES
) -> dict[str, Context]:
    """By way. None is recorded as served.

    An `empty` memory adds a `control`: the full Workset of someone who has stored nothing.
    """
    built = build_workset(project, read_task(task), budget, lanes=lanes)
    given = {
        "memories": _memories_alone(project.memory, task, budget),
        "unchecked": _unchecked(built, task),
        "workset": _context(built.lines, built.prompt),
    }
    if empty is not None:
        control = build_workset(project, built.task, budget, lanes=lanes, memory=empty)
        given["control"] = _context(control.lines, control.prompt)
    return given


def _memories_alone(memory: Memory, task: str, budget: int) -> Context:
    """The best claims by BM25. The places that they were stored with are all there is to start from."""
    claims = [hit.claim for hit in memory.matching(dict.fromkeys(terms(task), 1.0), _SEARCHED)]
    lines = fit([_stated(claim, task, with_places=True) for claim in claims], budget)
    found = _context(lines, prompt(lines))
    places: dict[str, list[str]] = {}
    for anchor in (anchor for claim in claims if claim.id in found.known for anchor in claim.anchors):
        names = places.setdefault(anchor.path, [])
        if anchor.symbol and anchor.symbol not in names:
            names.append(anchor.symbol)
    return found._replace(starts=dict([*places.items()][: tuning.MOST_STARTS]))


def _unchecked(built: BuiltWorkset, task: str) -> Context:
    """With the Workset's own rankings, so that all it lacks is what Memorix does with code and claims."""
    passed = sorted((one for one in built.recalled.considered if one.passed), key=lambda one: -one.chance)
    starts = best_starts(built.ranking, {}) if built.ranking else []
    lines = fit([*starts, *(_stated(one.claim, task) for one in passed[: tuning.MOST_KNOWN])], built.budget)
    return _context(lines, prompt(lines))


def _stated(claim: Claim, task: str, with_places: bool = False) -> Line:
    text, _ = excerpt(claim.text, dict.fromkeys(terms(task), 1.0), CLAIM_WIDTH)
    if with_places and claim.anchors:
        text += f" ({', '.join(anchor.spec for anchor in claim.anchors)})"
    return _Unchecked(text, claims=(claim.id,), reason=Reason("match", "it matches the task"))


def _context(lines: Sequence[Line], text: str) -> Context:
    return Context(
        prompt=text,
        tokens=count_tokens(text),
        starts={start.path: [symbol.name for symbol in start.symbols] for start in only(Start, lines)},
        known=[line.subject for line in lines if line.section == "claims"],
        stale=[line.subject for line in only(Caution, lines) if line.kind == "stale" and line.claims],
    )
