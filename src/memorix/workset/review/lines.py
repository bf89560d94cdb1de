"""The Workset of a change: its files and symbols, what it goes against, what it lacks, and what covers it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.anchors import AnchorStatus
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Symbol, with_last_lines
from memorix.codegraph.verdicts.steps import is_code
from memorix.knowledge.claims.memory import Memory
from memorix.repo.git import GitError
from memorix.store.faults import LedgerError
from memorix.workset import tuning
from memorix.workset.also.history import kinds_in
from memorix.workset.also.lines import lacking, worded
from memorix.workset.cues.collecting import code_cues
from memorix.workset.lines import Caution, Known, Line, Reason, Start, only
from memorix.workset.notices import no_memory
from memorix.workset.quoting import inert, inert_path
from memorix.workset.recall import LANES, recall
from memorix.workset.recall.derived import DerivedClaims
from memorix.workset.recall.phrasing import Phraser
from memorix.workset.review.change import Change, read_change
from memorix.workset.review.differences import Changed, Difference
from memorix.workset.review.findings import breaches, claims_near, holds_any, is_changed, judged, left_behind
from memorix.workset.task import Task
from memorix.workset.verify.change import commands_for_change

if TYPE_CHECKING:
    from memorix.project import Project

_HANDING_IN = (
    "PR review"  # finds the rules for that, where the task's own words would find the project's diffs
)
# A heading or an opening that makes a rule one for releases, whose steps often include a pull request.
_SHIPPING = r"(?:releas|publish|deploy)\w*\b(?! notes?)"
_OF_RELEASES = (
    rf"(?i)[^:.]{{0,30}}\b{_SHIPPING}[^:.]{{0,20}}:|(?:before|when|after|to|for) (?:\w+ ){{0,3}}{_SHIPPING}"
)
_MOST_SYMBOLS = 3
_MOST_RULES = 3
_ORDER = ("source", "test", "other", "generated", "snapshot", "changelog")
_HOW = {
    "signature": "new signature",
    "widened": "new signature",
    "renamed": "renamed",
    "new": "new",
    "edited": "edited",
}


def review(project: Project, checkout: Checkout, memory: Memory, task: Task) -> list[Line]:
    if not checkout.has_git:
        return [Caution("incomplete", "There is no change to review: git doesn't track this folder.")]
    try:
        change = read_change(checkout, task.title)
    except GitError as error:
        return [Caution("provider", inert(f"The change could not be read: {error}", 200))]
    limits = [
        Caution(
            "incomplete", "The branch has too many commits for one change: only what is uncommitted counts."
        )
    ]
    limits *= change.is_cut_short
    if not change.statuses:
        return [*limits] or [
            Caution(
                "incomplete", "There is no change to review: nothing is uncommitted, or only on this branch."
            )
        ]
    starts, rest = _starts(change)
    try:
        of_claims = [*_of_claims(project, memory, change, task)]
    except LedgerError as error:
        of_claims = [no_memory(error)]
    is_grave = [line.reason.ground == "named" for line in of_claims]
    users = [one.line() for one in left_behind(checkout, change.differences)]
    present = [path for path, status in change.statuses.items() if status != "deleted"]
    return [
        *starts,
        *(line for line, grave in zip(of_claims, is_grave, strict=True) if grave),
        *users,
        *(line for line, grave in zip(of_claims, is_grave, strict=True) if not grave),
        *rest,
        *limits,
        *worded(lacking(checkout, change.touches, change.commits)),
        *commands_for_change(project, checkout, present),
    ]


def _starts(change: Change) -> tuple[list[Start], list[Caution]]:
    """The files that matter most, and a caution that names or counts the others."""
    files, touches = change.checkout.files, {one.path: one for one in change.touches}

    def weight(path: str) -> tuple[object, ...]:
        touch, kind = touches[path], kinds_in(change.checkout)(path)
        own = change.differences[path].symbols if kind == "source" and path in change.differences else []
        is_grave = any(one.how in ("signature", "removed", "renamed") for one in own)
        return _ORDER.index(kind), touch.status == "reworded", not is_grave, -touch.gained - touch.lost, path

    ranked = sorted(touches, key=weight)
    shown = [path for path in ranked if path in files][: tuning.MOST_STARTS]
    starts = [_start(change, path, touches[path].status) for path in shown]
    if not (rest := [path for path in ranked if path not in shown]):
        return starts, []
    named = ", ".join(inert_path(path) + " (deleted)" * (path not in files) for path in rest[:3])
    count = f"The change has {len(rest)} more file{'s' * (len(rest) > 1)}"
    message = f"{count}: {named}{', …' if len(rest) > 3 else '.'}"
    return starts, [
        Caution("incomplete", message, (f"{count}.",), reason=Reason("news", "it is part of the change"))
    ]


def _start(change: Change, path: str, status: str) -> Start:
    difference = change.differences.get(path)
    changed = difference.symbols if difference and is_code(path) and status != "reworded" else []
    kept = _still_there(changed)
    shown = kept[:_MOST_SYMBOLS]
    notes = ["new file" if status == "added" else "only comments or layout" if status == "reworded" else ""]
    if status == "edited":
        hows = Counter(_HOW[one.how] for one in shown)
        for how in hows:
            names = (one.symbol.name.rpartition(".")[2] for one in shown if _HOW[one.how] == how)
            notes.append(how if len(hows) == 1 else "" if how == "edited" else f"{how}: {', '.join(names)}")
        gone = [one.was for one in changed if one.how == "removed"]
        notes.append(f"removed {', '.join(gone[:_MOST_SYMBOLS])}" * bool(gone))
    more = len(kept) - len(shown)
    notes.append(f"{more} more symbol{'s' * (more > 1)}" * bool(more))
    reason = Reason("named", inert("; ".join(filter(None, notes)) or "edited", 200))
    return Start(path, 1.0, changed_symbols(difference) if difference and shown else (), reason=reason)


def changed_symbols(difference: Difference) -> tuple[Symbol, ...]:
    shown = _still_there(difference.symbols if is_code(difference.path) else [])[:_MOST_SYMBOLS]
    return tuple(with_last_lines((one.symbol for one in shown), difference.new))


def _still_there(changed: Sequence[Changed]) -> list[Changed]:
    """A class gives way to its changed members."""
    owners = {one.symbol.name.rpartition(".")[0] for one in changed}
    kept = (one for one in changed if one.how != "removed")
    return [one for one in kept if one.symbol.kind != "class" or one.symbol.name not in owners]


def _of_claims(project: Project, memory: Memory, change: Change, task: Task) -> Iterator[Line]:
    """Those that it contradicts, the rules that it breaks, those that it puts in doubt, and those to mind."""
    checkout = change.checkout
    general = recall(Task(_HANDING_IN, task.agent), [], memory, checkout, LANES)
    yield from (line for line in general.lines if not line.claims)
    if memory.is_empty:
        return
    derived, phraser = DerivedClaims(task.agent, checkout), Phraser(memory, checkout, {})
    every = claims_near(project, change.differences)
    found = judged(checkout, every, change.differences)
    broken = breaches(memory, checkout, code_cues(every), change.differences)[:_MOST_RULES]
    told = {line.claims[0] for line in broken}
    new = (one for one in found if one.doubt and (one.doubt.contradicts or one.claim.id not in told))
    doubted = sorted(((one.judgement.verdict == "check", one.claim) for one in new), key=lambda pair: pair[0])
    for is_mild, claim in doubted[: tuning.MOST_DOUBTED]:
        reason = (
            Reason("match", "the change bears on it")
            if is_mild
            else Reason("named", "the change contradicts it")
        )
        yield from filter(None, [phraser.caution(claim, reason)])
    yield from broken
    reason = Reason("memory", "anchored to changed code")
    standing = [
        one.claim
        for one in found
        if _is_on_changed_code(one.judgement.statuses, change)
        and not (one.judgement.doubts or one.claim.disputed or one.claim.id in told)
        and (not one.claim.derived or derived.may_tell(one.claim))
    ]
    near = {one.claim.id for one in found} | told
    rules = [one for one in only(Known, general.lines) if one.subject not in near and not _is_on_code(one)]
    rules = [one for one in rules if not re.match(_OF_RELEASES, one.claim["text"])]
    known = [phraser.known(claim, reason) for claim in standing[: tuning.MOST_KNOWN - bool(rules)]]
    yield from [*known, *rules][: tuning.MOST_KNOWN]


def _is_on_code(line: Known) -> bool:
    return any(is_code((one["anchor"] or "").partition("::")[0]) for one in line.claim["anchors"])


def _is_on_changed_code(statuses: Sequence[AnchorStatus], change: Change) -> bool:
    files = change.differences
    return any(
        is_changed(files.get(one.path), one.symbol)
        if one.symbol
        else one.path in files or holds_any(one.anchor, files)
        for one in statuses
        if not one.anchor.found
    )
