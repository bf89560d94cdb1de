"""Three ways of giving an agent context for one task, from one state and within one budget."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memorix.codegraph.search.engine import Ranking
from memorix.core.terms import terms
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.memory import Memory
from memorix.project import Project
from memorix.workset import lines as render
from memorix.workset.budget import fit
from memorix.workset.context import assemble
from memorix.workset.lens import Lens
from memorix.workset.lines import Line, Workset
from memorix.workset.pipeline import LANES, Working, build_workset
from memorix.workset.quoting import excerpt
from memorix.workset.starts import MOST_STARTS, choose_starts

WAYS = {
    "memories": "memories alone",
    "unchecked": "with code, unchecked",
    "workset": "full Workset",
}
_SEARCHED, _RECALLED = 5, 3
_WIDTH = 240


def contexts(
    project: Project, task: str, budget: int, empty: Memory | None = None, lanes: Collection[str] = LANES
) -> dict[str, Workset]:
    """By way, each in a Workset's form and none recorded as served.

    An `empty` memory adds a `control`: the full Workset of someone who has stored nothing.
    """
    working = Working()
    workset, read, lens, ranking = assemble(project, task, budget, lanes, working=working)
    # The Workset's own ranking of code and of claims, so that all it lacks is what Memorix does with them.
    passed = sorted((one for one in working.recalled.considered if one.passed), key=lambda one: -one.chance)
    recalled = [_stated(one.claim, task) for one in passed[:_RECALLED]]
    given = {
        "memories": _memories(project, task, budget, lens),
        "unchecked": _within(budget, lens, [*_searched_code(ranking), *recalled]),
        "workset": workset,
    }
    if empty is not None:
        checkout = ranking.checkout if ranking else project.checkout()
        given["control"] = build_workset(read, lens, budget, checkout, ranking, empty, lanes)
    return given


def _memories(project: Project, task: str, budget: int, lens: Lens) -> Workset:
    """The best claims by BM25. The places that they were stored with are all there is to start from."""
    claims = [hit.claim for hit in project.memory.matching(dict.fromkeys(terms(task), 1.0), _SEARCHED)]
    found = _within(budget, lens, [_stated(claim, task, with_places=True) for claim in claims])
    shown = {claim["id"] for claim in found["claims"]}
    found["start"] = _places(claim for claim in claims if claim.id in shown)
    return found


def _places(claims: Iterable[Claim]) -> list[dict[str, Any]]:
    symbols: dict[str, list[str | None]] = {}
    for anchor in (anchor for claim in claims for anchor in claim.anchors):
        symbols.setdefault(anchor.path, []).append(anchor.symbol)
    return [
        {"path": path, "symbols": [{"name": name} for name in dict.fromkeys(names) if name]}
        for path, names in [*symbols.items()][:MOST_STARTS]
    ]


def _searched_code(ranking: Ranking | None) -> list[Line]:
    return [render.start_line(start) for start in choose_starts(ranking, {})] if ranking else []


def _stated(claim: Claim, task: str, with_places: bool = False) -> Line:
    text, _ = excerpt(claim.text, dict.fromkeys(terms(task), 1.0), _WIDTH)
    if with_places and claim.anchors:
        text += f" ({', '.join(anchor.spec for anchor in claim.anchors)})"
    return Line("claims", text, {"id": claim.id, "text": claim.text})


def _within(budget: int, lens: Lens, offered: Sequence[Line]) -> Workset:
    lines = fit([], offered, budget, lens.shares, count_tokens)
    return render.workset_of(lines, render.prompt(lines), budget, {})
