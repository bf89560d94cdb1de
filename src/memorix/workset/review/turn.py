"""The few faults of a turn's edits that are sure enough to stop an agent for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.core.operations import operation
from memorix.workset.also.history import Touch, kind_of, read_past
from memorix.workset.also.lines import also, lacking
from memorix.workset.cues.edits import CodeCue
from memorix.workset.lines import Line, Reason
from memorix.workset.recall.phrasing import Phraser
from memorix.workset.review import AS_COMMITTED, line_hashes
from memorix.workset.review.change import Change, compared, is_readable, is_setup, read_change
from memorix.workset.review.differences import Difference
from memorix.workset.review.findings import breaches, claims_near, judged, left_behind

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
    memory.take_in(seconds=1.0, checkout=checkout)
    paths = [path for path in originals if is_readable(checkout, path)][:_MOST_FILES]
    committed = compared(checkout, checkout.snapshot.revision, paths)
    restored = (_restored(project, checkout, one, originals[one.path]) for one in committed)
    differences = {one.path: one for one in restored if one.old != one.new and not is_setup(one)}
    if not differences:
        return {}
    faults: dict[str, Line] = {}
    if not memory.is_empty:
        phraser, reason = Phraser(memory, checkout, {}), Reason("named", "the edits contradict it")
        for claim, _, doubt in judged(checkout, claims_near(project, differences), differences):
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


def _restored(project: Project, checkout: Checkout, committed: Difference, hashes: str) -> Difference:
    """A line from before is still in the file, a late commit or a claim's anchor, or else was overwritten."""
    if hashes == AS_COMMITTED:
        return committed
    path, wanted, known = committed.path, hashes.split(), dict[str, str]()

    def versions() -> Iterator[str]:
        yield from (side.decode(errors="replace") for side in (committed.old, committed.new))
        yield from (one.text for claim in project.memory.anchored(path) for one in claim.anchors)
        for change in read_past(checkout).changes[1 : _MOST_COMMITS + 1]:
            yield from (one.old.decode(errors="replace") for one in compared(checkout, change.id, [path]))

    for text in versions():
        known.update(zip(line_hashes(text).split(), text.split("\n"), strict=False))
        if len(lines := [known[one] for one in wanted if one in known]) == len(wanted):
            break
    # With most of it unknown, all that is there would pass for new.
    old = "\n".join(lines).encode() if 2 * len(lines) >= len(wanted) else committed.new
    return Difference(path, old if wanted else None, committed.new if path in checkout.files else None)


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
    own |= {path: one.touch for path, one in change.differences.items() if kind_of(path, ()) == "changelog"}
    tested = {path for path, one in change.differences.items() if one.has_test}
    touches = [
        (own.get(path) or Touch(path, "reworded"))._replace(has_test=path in tested)
        for path in sorted({*supplied, *own})
    ]
    found = lacking(checkout, touches, {*change.commits, *(one.id for one in latest[:made])})
    return {one.kind if one.is_kind else one.path: also(one) for one in found[::-1] if one.is_near_certain}
