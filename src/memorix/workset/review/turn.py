"""The few faults of a turn's edits that are sure enough to stop an agent for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.core.operations import operation
from memorix.workset.also.history import Touch, read_past
from memorix.workset.also.lines import also, lacking
from memorix.workset.cues.collecting import claims_with_cues
from memorix.workset.cues.edits import CodeCue
from memorix.workset.lines import Line, Reason
from memorix.workset.recall.phrasing import Phraser
from memorix.workset.review import AS_COMMITTED, line_hashes
from memorix.workset.review.change import Change, compared, is_readable, is_setup, read_change
from memorix.workset.review.differences import Difference
from memorix.workset.review.findings import breaches, judged, left_behind

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_FILES = 40
_MOST_COMMITS = 5  # that the turn may have made


@operation
def faults_of_turn(
    project: Project, originals: Mapping[str, str], edited: Sequence[str], cues: Sequence[CodeCue]
) -> dict[str, Line]:
    """By a name that stays the same as long as the fault does.

    `originals` has the `line_hashes` that each file had before the turn, or `AS_COMMITTED`.
    `edited` are the files of the whole conversation.
    """
    checkout, memory = project.checkout(), project.memory
    paths = [path for path in originals if is_readable(checkout, path)][:_MOST_FILES]
    restored = (
        _restored(checkout, one, originals[one.path])
        for one in compared(checkout, checkout.snapshot.revision, paths)
    )
    differences = {one.path: one for one in restored if one.old != one.new and not is_setup(one)}
    if not differences:
        return {}
    faults: dict[str, Line] = {}
    memory.take_in(seconds=1.0, checkout=checkout)
    if not memory.is_empty:
        phraser, reason = Phraser(memory, checkout, {}), Reason("named", "the edits contradict it")
        claims = [claim for claim in claims_with_cues(project) if claim.servable(memory.now())]
        for claim, _, doubt in judged(checkout, claims, differences):
            if doubt and doubt.contradicts and (line := phraser.caution(claim, reason)):
                faults[claim.id] = line
        broken = breaches(memory, checkout, cues, differences)
        faults |= {line.claims[0]: line for line in broken if line.reason.ground == "named"}
    faults |= {
        one.changed.was: one.line()
        for one in left_behind(checkout, differences, only_lost=True)
        if one.is_sure
    }
    if checkout.snapshot.revision:
        faults |= _omissions(read_change(checkout), differences, edited)
    return faults


def _restored(checkout: Checkout, committed: Difference, hashes: str) -> Difference:
    """A line from before the turn is still in the file or in a late commit, unless the turn overwrote it."""
    if hashes == AS_COMMITTED:
        return committed
    path, wanted = committed.path, hashes.split()
    texts = [committed.old, committed.new]
    if path not in checkout.changed:  # the turn has committed it
        for change in read_past(checkout).changes[1 : _MOST_COMMITS + 1]:
            texts += (one.old for one in compared(checkout, change.id, [path]))
    lines = b"\n".join(texts).decode(errors="replace")
    known = dict(zip(line_hashes(lines).split(), lines.split("\n"), strict=True))
    old = "\n".join(known[one] for one in wanted if one in known).encode() if wanted else None
    return Difference(path, old, committed.new if path in checkout.files else None)


def _omissions(
    change: Change, differences: Mapping[str, Difference], edited: Sequence[str]
) -> dict[str, Line]:
    """Only the turn's edits call for a file, but all of the change and the conversation may supply it."""
    checkout = change.checkout
    committed = {path for path in differences if path not in checkout.changed}
    latest = read_past(checkout).changes[:_MOST_COMMITS]
    made = max(
        (next((at + 1 for at, one in enumerate(latest) if path in one.kinds), 0) for path in committed),
        default=0,
    )
    supplied = {*change.statuses, *edited, *(path for one in latest[:made] for path in one.kinds)}
    own = {path: one.touch for path, one in differences.items() if path in change.statuses or made}
    tested = {path for path, one in change.differences.items() if one.has_test}
    touches = [
        (own.get(path) or Touch(path, "reworded"))._replace(has_test=path in tested)
        for path in sorted({*supplied, *own})
    ]
    found = lacking(checkout, touches, {*change.commits, *(one.id for one in latest[:made])})
    return {one.kind if one.is_kind else one.path: also(one) for one in found if one.is_near_certain}
