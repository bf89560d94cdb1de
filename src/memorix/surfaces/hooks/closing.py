"""The end of a turn that edited: what its own edits contradict, break or almost surely lack, said once."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from memorix.surfaces.hooks import authorship, openings, repeats
from memorix.surfaces.hooks.call import HookCall
from memorix.surfaces.hooks.watchlists import watchlist

_BUDGET = 350
_FRAME_TOKENS = 70
_END = "This is said once. Mend what applies, or say why it doesn't."
_END_OF_CLAIM = " If a claim is now out of date, revise it by its id with memorix_store."
_END_OF_DOCUMENT = " If a document is now out of date, correct it."
_END_OF_UNSEEN = " Leave any edit that is not yours."


def on_turn_end(call: HookCall) -> None:
    with call.logging_faults():
        for root, own in () if call.event.reader else authorship.take_own_edits(call).items():
            if room := call.room(_BUDGET):
                with call.logging_faults():
                    _tell(call, root, own, room - _FRAME_TOKENS)


def _tell(call: HookCall, root: Path, originals: Mapping[str, str], budget: int) -> None:
    from memorix.workset.budget import fit
    from memorix.workset.cues.edits import CodeCue
    from memorix.workset.quoting import inert
    from memorix.workset.review.turn import faults_of_turn

    cues = [CodeCue(*row) for row in watchlist(call, root, "code")]
    conversation = call.conversation()
    touched = conversation.touched.get(str(root), {})
    edited = [
        *conversation.work(root)["files"],
        *(path for path in touched if "edited" in touched[path]),
    ]
    faults = faults_of_turn(call.project(root), originals, edited, cues)
    known = call.known()
    new = {
        key: line
        for name, line in faults.items()
        if (key := repeats.mark(f"closing {root} {name}")) not in known
    }
    if lines := fit([*new.values()], budget):
        title = openings.ON_FILES.format(
            "this turn's edits" + f" in {inert(root.name, 40)}" * (root != call.root)
        )
        stale = (id_ for line in lines if getattr(line, "kind", "") == "stale" for id_ in line.claims)
        origins = {claim.derived for id_ in stale if (claim := call.project(root).memory.get(id_))}
        remedy = _END_OF_DOCUMENT * ("document" in origins) + _END_OF_CLAIM * bool(origins - {"document"})
        is_unseen = not originals.keys() <= {*edited}  # a person may have saved it while a command ran
        call.say(title, lines, end=_END + _END_OF_UNSEEN * is_unseen + remedy, again=True)
        call.note([*new])
