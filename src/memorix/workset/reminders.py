"""Claims that are told without a task: on a file in hand, at a step that calls for them, and at the start."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors import judge
from memorix.core.globs import EVERYWHERE
from memorix.core.operations import operation
from memorix.core.terms import terms
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.claim import Claim
from memorix.workset.cues.collecting import waits_for_code, waits_for_error
from memorix.workset.lines import Line, Reason
from memorix.workset.standing import has_own_moment, precedence, standing_claims
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_READ = 200  # for one path
_RARE = 3  # claims that have a term
_FEW = 2  # claims on a file
_MOST_ON_A_FILE = 4
_WIDTH_AT_A_STEP = 520  # bytes
_MOST_FOLLOWED = 20
_WARNINGS = ("gotcha", "convention", "decision", "fix", "mini-skill")
_FIRM = r"(?i)\b(?:never|always|must|avoid|do not|don't)\b"
_STANDING = Reason("memory", "a standing rule")
_Order = Callable[[Claim], tuple[object, ...]]


class Reminders(NamedTuple):
    lines: list[Line]
    left_out: list[str]  # the ids of the claims for which there was no room


class Focus(NamedTuple):
    """What the agent is doing in a file."""

    task: str | None = None  # if it is given, what bears neither on it nor on the edit is left out
    edited: Sequence[str] = ()  # the ids of the claims on the code that it changes
    is_edit: bool = False


@operation
def anchored_paths(project: Project) -> dict[str, list[str]]:
    """Each path that has claims, with the paths that its code was bound under if it has moved since.

    The patterns of rule files, which may cover any path, are under `EVERYWHERE`.
    """
    memory = project.memory
    found: dict[str, list[str]] = {path: [] for path in memory.anchored_paths()}
    lost = [path for path in found if not (project.root / path).exists()][:_MOST_FOLLOWED]
    if anchors := [anchor for path in lost for claim in memory.anchored(path, 3) for anchor in claim.anchors]:
        for status in judge(project.checkout(), anchors):
            if status.path != status.anchor.path:
                found.setdefault(status.path, []).append(status.anchor.path)
    return found | {EVERYWHERE: patterns} if (patterns := memory.globs()) else found


@operation
def warnings_at(
    project: Project,
    paths: Sequence[str],
    agent: str,
    is_told: Callable[[str], bool],
    budget: int,
    focus: Focus,
) -> Reminders:
    """What is anchored to these paths, nearest first. A commit's claim is history, and waits for a task."""
    memory = project.memory
    subject = Task(focus.task or "").subject - set(terms(" ".join(paths)))

    frequency = memory.statistics(subject).frequency

    def shared(claim: Claim) -> int:
        """A term that few claims have counts twice."""
        return sum(
            1 + (frequency.get(term, 0) <= _RARE) for term in subject.intersection(memory.terms(claim))
        )

    def order(claim: Claim) -> tuple[object, ...]:
        places = (
            (anchor.found, paths.index(anchor.path)) for anchor in claim.anchors if anchor.path in paths
        )
        nearest = min(places, default=(False, len(paths)))
        return (
            claim.id not in focus.edited,
            not claim.pinned,
            -shared(claim),
            nearest,
            claim.kind not in _WARNINGS,
            bool(claim.derived),
            turns.get(claim.id, 0),
        )

    found = {claim.id: claim for path in paths for claim in memory.anchored(path, _MOST_READ)}
    files = [path for path in paths if not (project.root / path).is_dir()]
    found |= {claim.id: claim for path in files for claim in memory.covering(path, _MOST_READ)}
    turns = _turns(found.values())
    claims = [claim for claim in found.values() if claim.derived != "commit" and not is_told(claim.id)]
    claims = wanted = _tellable(project, _ranked(project, claims, order), agent)
    if focus.task is not None:
        on_file = sum(_is_given_for(claim, paths[0]) for claim in found.values())
        wanted = [one for one in claims if _bears_on(one, paths, shared(one), on_file, focus)]
    reason = Reason("memory", f"anchored to {paths[0]}")
    lines = islice(_lines(project, wanted, reason), _MOST_ON_A_FILE)
    return _served(project, _fitting(claims, lines, budget), reason)


def _turns(claims: Iterable[Claim]) -> dict[str, int]:
    """The documents take turns, each with its firm rules first, and otherwise in its own order."""
    taken: Counter[str] = Counter()
    turns = {}
    for claim in sorted(claims, key=lambda one: (not re.search(_FIRM, one.text), one.number)):
        if claim.derived == "document" and claim.kind in _WARNINGS:
            taken[claim.evidence[0].locator] += 1
            turns[claim.id] = taken[claim.evidence[0].locator]
    return turns


def _is_given_for(claim: Claim, path: str) -> bool:
    return any(one.path == path and not one.found and one.kind != "folder" for one in claim.anchors)


def _bears_on(claim: Claim, paths: Sequence[str], shared: int, on_file: int, focus: Focus) -> bool:
    """`shared` counts its terms that the task has, and `on_file` the file's claims.

    Naming a place in passing says little, and a claim on an error comes with that error.
    """
    if claim.pinned or claim.derived or claim.globs:
        return True
    if waits_for_error(claim):
        return shared > 4
    if claim.id in focus.edited:
        return True
    given = [anchor for anchor in claim.anchors if anchor.path in paths and not anchor.found]
    if not given:
        return shared > 3
    if all(anchor.kind == "folder" for anchor in given):
        return shared > 1 or not waits_for_code(claim)
    most = 1 if all(anchor.symbol for anchor in given) else _FEW  # the edit is not in that symbol
    return shared > 1 or (focus.is_edit and not focus.edited and on_file <= most)


@operation
def called_for(project: Project, ids: Sequence[str], agent: str | None, budget: int, why: str) -> Reminders:
    """These claims, in this order, as far as they may still be told. The cure is often a last sentence."""
    memory, reason = project.memory, Reason("memory", why)
    claims = [claim for id_ in ids if (claim := memory.get(id_)) and claim.servable(memory.now())]
    claims = _tellable(project, claims, agent)
    lines = _lines(project, claims, reason, width=min(_WIDTH_AT_A_STEP, 2 * budget))
    return _served(project, _fitting(claims, lines, budget), reason)


@operation
def rules_at_start(project: Project, agent: str, is_told: Callable[[str], bool], budget: int) -> Reminders:
    """All of them if they fit. If not, the room goes to those that no later moment would bring."""
    claims = [claim for claim in standing_claims(project) if not is_told(claim.id)]
    claims = _tellable(project, _ranked(project, claims, precedence), agent)
    found = _fitting(claims, _lines(project, claims, _STANDING), budget)
    if found.left_out:
        found = _fitting(claims, _lines(project, claims, _STANDING, bare=True), budget)
    if found.left_out:
        later = {claim.id for claim in claims if has_own_moment(claim)}
        kept = [line for line in found.lines if line.claims[0] not in later] or found.lines
        found = _fitting(claims, kept, budget)
    return _served(project, found, _STANDING)


def _ranked(project: Project, claims: Iterable[Claim], order: _Order) -> list[Claim]:
    memory = project.memory
    now = memory.now()
    return sorted(
        (claim for claim in claims if claim.servable(now)),
        key=lambda claim: (*order(claim), -memory.importance(claim), -claim.confidence, -claim.number),
    )


def _tellable(project: Project, claims: list[Claim], agent: str | None) -> list[Claim]:
    """Without what the agent has read in its own files, and what a document has stopped saying."""
    if not any(claim.derived for claim in claims):
        return claims
    from memorix.workset.recall.derived import DerivedClaims

    derived = DerivedClaims(agent, project.checkout())
    return [claim for claim in claims if not claim.derived or derived.may_tell(claim)]


def _lines(
    project: Project, claims: Sequence[Claim], reason: Reason, width: int = 0, bare: bool = False
) -> Iterator[Line]:
    """Each is judged as in a Workset, when its turn comes."""
    if not claims:
        return
    from memorix.workset.recall.phrasing import CLAIM_WIDTH, Phraser

    phraser = Phraser(project.memory, project.checkout(), {})
    told: set[str] = set()  # a conflict's line tells both sides
    for claim in (claim for claim in claims if claim.id not in told):
        line = phraser.caution(claim, reason) or phraser.known(
            claim, reason, width=width or CLAIM_WIDTH, bare=bare
        )
        told.update(line.claims)
        yield line


def _fitting(claims: Sequence[Claim], lines: Iterable[Line], budget: int) -> Reminders:
    """After the first line that doesn't fit, the rest are left out too."""
    kept: list[Line] = []
    for line in lines:
        if count_tokens("\n".join(one.row for one in (*kept, line))) > budget:
            break
        kept.append(line)
    told = {id_ for line in kept for id_ in line.claims}
    return Reminders(kept, [claim.id for claim in claims if claim.id not in told])


def _served(project: Project, found: Reminders, reason: Reason) -> Reminders:
    if why := {claim: reason.text for line in found.lines for claim in line.claims}:
        project.memory.served(f"({reason.text})", why)
    return found
