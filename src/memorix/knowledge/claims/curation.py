"""What can be done to a known claim by its id. Each function runs inside `Memory.write`."""

from collections.abc import Sequence

from memorix.codegraph.anchors import Anchor
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.claim import Claim, Evidence
from memorix.knowledge.claims.index.catalogue import Catalogue
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import Cited
from memorix.knowledge.claims.writing import is_new, lapsed, same_code


def confirm(
    recorder: Recorder,
    claim: Claim,
    anchors: Sequence[Anchor],
    cited: Sequence[Cited],
    reason: str | None,
    served: bool,
) -> bool:
    """False if it only echoed a Workset: nothing had changed, and there is no new evidence."""
    if claim.retired == "archived" or claim.set_aside:
        recorder.restore(claim, reason)
    else:
        _require_standing(claim)
    changes: dict[str, object] = {} if claim.review == "approved" else {"review": "approved"}
    if served and not changes and same_code(anchors, claim.anchors) and not is_new(cited[1:], claim):
        return False
    changes |= lapsed(claim, recorder.at, "valid_to", "stale_after")
    if tuple(anchors) != claim.anchors:
        changes["anchors"] = [anchor.to_json() for anchor in anchors]
    recorder.event("confirmed", claim, cited, reason=reason, set=changes)
    return True


def dispute(
    recorder: Recorder, claim: Claim, against: Claim | None, cited: Sequence[Cited], reason: str
) -> None:
    _require_standing(claim)
    if against:
        _require_standing(against)
        if against.id == claim.id:
            raise MemorixError("A claim can't be disputed against itself. Name the other side, or none.")
        recorder.event("disputed", against, reason=reason, against=claim.id)
    recorder.event("disputed", claim, cited, reason=reason, against=against and against.id)


def resolve(recorder: Recorder, claim: Claim, only: Sequence[Claim], both: bool, reason: str) -> list[Claim]:
    """Rules for `claim` against its rivals, or `only` some. They are superseded, unless `both` hold."""
    _require_standing(claim)
    catalogue = recorder.shelf.catalogue
    rivals = catalogue.claims(catalogue.rivals(claim.number))
    for other in only:
        if other.id not in {rival.id for rival in rivals}:
            raise MemorixError(
                f"{other.id} is not in conflict with {claim.id}. Dispute it first, or revise it."
            )
    if not claim.disputed:
        raise MemorixError(f"{claim.id} is in no conflict, so there is nothing to resolve.")
    rivals = list(only) or rivals
    named = {id_ for rival in rivals for id_ in rival.ids}
    settled = [item.event for item in claim.disputes if item.against in named or not (item.against or only)]
    distinct = [rival.id for rival in rivals] if both else []
    recorder.event("resolved", claim, reason=reason, settles=settled, distinct=distinct)
    for rival in rivals:
        theirs = [item.event for item in rival.disputes if item.against in claim.ids]
        if both:
            recorder.event("resolved", rival, reason=reason, settles=theirs, distinct=[claim.id])
        else:
            recorder.event("superseded", rival, reason=reason, settles=theirs, successor=claim.id)
    return rivals


def citing(catalogue: Catalogue, name: str) -> list[tuple[Claim, set[str]]]:
    """The claims that cite a source, named by its locator or the start of its id, and the ids that match."""
    by_id = catalogue.keys_from(f"source:{name.lower()}", 5) if len(name) >= 4 else []
    if len(by_id) > 1:
        choices = ", ".join(key.removeprefix("source:") for key in by_id)
        raise MemorixError(f"Several sources' ids start with {name!r}, such as {choices}. Give more of it.")
    key = by_id[0] if by_id else f"cites:{name.partition('#')[0]}"

    def matches(item: Evidence) -> bool:
        return f"source:{item.source}" == key or name in (item.locator, item.locator.partition("#")[0])

    claims = catalogue.ever_keyed(key)
    found = [(claim, {item.source for item in claim.evidence if matches(item)}) for claim in claims]
    return [(claim, sources) for claim, sources in found if sources]


def detach(recorder: Recorder, claim: Claim, sources: set[str], reason: str | None) -> bool:
    """Takes sources from a claim. If nothing else stands behind it, it is forgotten instead: False."""
    # A test run that a hook added says where the words came from, and is nobody's word for them.
    others = [item for item in claim.evidence if (item.kind, item.relation) != ("test", "derives")]
    if all(item.source in sources or item.relation == "contradicts" for item in others or claim.evidence):
        if claim.retired in (None, "archived"):
            recorder.event("forgotten", claim, reason=reason or "Its only source was removed.")
        return False
    for source in sorted(sources & {item.source for item in claim.evidence}):
        recorder.event("detached", claim, source=source, reason=reason)
    return True


def _require_standing(claim: Claim) -> None:
    if claim.retired == "superseded":
        raise MemorixError(
            f"{claim.id} was superseded by {claim.successor}. Use that one, or restore this one."
        )
    if claim.retired:
        raise MemorixError(f"{claim.id} is {claim.retired}. Restore it first.")
