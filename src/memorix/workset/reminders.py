"""Claims that are told without a task: those anchored to a file in hand, and the pinned rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import judge
from memorix.core.operations import operation
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.workset.lines import Line, Reason

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_READ = 200  # for one path
_MOST_FOLLOWED = 20
_WARNINGS = ("gotcha", "convention", "decision", "fix", "mini-skill")


class Reminders(NamedTuple):
    lines: list[Line]
    left_out: list[str]  # the ids of the claims for which there was no room


@operation
def anchored_paths(project: Project) -> dict[str, list[str]]:
    """Each path that has claims, with the paths that its code was bound under if it has moved since."""
    memory = project.memory
    found: dict[str, list[str]] = {path: [] for path in memory.anchored_paths()}
    lost = [path for path in found if not (project.root / path).exists()][:_MOST_FOLLOWED]
    if anchors := [anchor for path in lost for claim in memory.anchored(path, 3) for anchor in claim.anchors]:
        for status in judge(project.checkout(), anchors):
            if status.path != status.anchor.path:
                found.setdefault(status.path, []).append(status.anchor.path)
    return found


@operation
def warnings_at(
    project: Project,
    paths: Sequence[str],
    agent: str,
    is_told: Callable[[str], bool],
    budget: int,
    most: int = 4,
) -> Reminders:
    """What is anchored to these paths, nearest first. A commit's claim is history, and waits for a task."""
    memory = project.memory

    def order(claim: Claim) -> tuple[object, ...]:
        nearest = min(
            (anchor.found, paths.index(anchor.path)) for anchor in claim.anchors if anchor.path in paths
        )
        return not claim.pinned, nearest, claim.kind not in _WARNINGS, bool(claim.derived)

    found = {claim.id: claim for path in paths for claim in memory.anchored(path, _MOST_READ)}
    claims = [claim for claim in found.values() if claim.derived != "commit" and not is_told(claim.id)]
    return _reminders(project, claims, order, agent, budget, most, f"anchored to {paths[0]}")


@operation
def pinned_rules(project: Project, agent: str, is_told: Callable[[str], bool], budget: int) -> Reminders:
    """The user's own come first, and those for all work before those that are tied to some code."""
    claims = [claim for claim in project.memory.pinned(_MOST_READ * 10) if not is_told(claim.id)]
    return _reminders(
        project, claims, lambda claim: (claim.foreign, bool(claim.anchors)), agent, budget, 8, "pinned"
    )


def _reminders(
    project: Project,
    claims: Iterable[Claim],
    order: Callable[[Claim], tuple[object, ...]],
    agent: str,
    budget: int,
    most: int,
    why: str,
) -> Reminders:
    memory = project.memory
    now = memory.now()
    ranked = sorted(
        (claim for claim in claims if claim.servable(now)),
        key=lambda claim: (*order(claim), -memory.importance(claim), -claim.confidence, -claim.number),
    )
    if not ranked:
        return Reminders([], [])
    found = _tell(ranked, project, agent, budget, most, Reason("memory", why))
    memory.served(f"({why})", {claim: why for line in found.lines for claim in line.claims})
    return found


def _tell(
    ranked: Sequence[Claim], project: Project, agent: str, budget: int, most: int, reason: Reason
) -> Reminders:
    """Each is judged as in a Workset. After the first that doesn't fit, the rest are left out too."""
    from memorix.workset.recall.derived import DerivedClaims
    from memorix.workset.recall.phrasing import Phraser

    checkout = project.checkout()
    phraser, derived = Phraser(project.memory, checkout, {}), DerivedClaims(agent, checkout)
    lines, left_out = found = Reminders([], [])
    for claim in ranked:
        if any(claim.id in line.claims for line in lines) or (claim.derived and not derived.may_tell(claim)):
            continue
        if not left_out and len(lines) < most:
            line = phraser.caution(claim, reason) or phraser.known(claim, reason)
            if count_tokens("\n".join(one.row for one in (*lines, line))) <= budget:
                lines.append(line)
                continue
        left_out.append(claim.id)
    return found
