"""What accepting and rejecting do, for each kind of item."""

from collections.abc import Callable
from typing import TypeVar

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.workspace import markdown
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.review import duplicates, patches, proposals
from memorix.knowledge.workspace.review.items import Item
from memorix.knowledge.workspace.review.patches import Patch
from memorix.knowledge.workspace.workflows import skills

_T = TypeVar("_T")


def current_text(workspace: Workspace, patch: Patch) -> str | None:
    file = workspace.file(patch["path"])
    try:
        return markdown.read(file) if file.exists() else None
    except markdown.Malformed as error:
        raise MemorixError(f"{workspace.shown(patch['path'])}: {error.problem} {error.fix}") from error


def is_outdated(patch: Patch, text: str | None) -> bool:
    return patches.version(text) not in (patch["base"], patch["result"])


def apply_patch(
    memory: Memory, workspace: Workspace, item: Item, force: bool, by: str, reason: str | None
) -> None:
    """The file is written before the verdict, so after a crash between the two, accepting again ends it."""
    patch = item.patch
    assert patch is not None
    name = workspace.shown(patch["path"])
    remake = "compile" if item.kind == "page" else "review reflect"
    remedy = f"`memorix knowledge {remake}` proposes it afresh"
    if workspace.versioned and not all(claim.shared for claim in item.claims):
        raise MemorixError(f"This would put a private claim into {name}. Nothing was written; {remedy}.")

    def write(recorder: Recorder) -> None:
        text = current_text(workspace, patch)
        if patches.version(text) == patch["result"]:
            return
        after = patches.applied(patch, text)
        if after is None or (is_outdated(patch, text) and not force):
            way = "" if after is None else ", or force it, which keeps those changes"
            raise MemorixError(
                f"{name} has changed since this was proposed. Nothing was written; {remedy}{way}."
            )
        markdown.write(workspace.file(patch["path"]), after)

    with workspace.locked():
        settle(memory, item, "accepted", by, reason, write)


def settle(
    memory: Memory,
    item: Item,
    outcome: proposals.Outcome,
    by: str,
    reason: str | None,
    change: Callable[[Recorder], object] | None = None,
) -> None:
    """Rules on a stored proposal, in one transaction with what follows from that."""

    def locked(shelf: Shelf) -> None:
        if earlier := proposals.outcome(shelf.ledger, item.id):
            raise MemorixError(f"[{item.id[:8]}] has just been {earlier}. Nothing was changed.")
        if change:
            change(Recorder(shelf, memory.now(), by))
        proposals.decide(shelf.ledger, item.id, outcome, memory.now(), by, reason)

    memory.write("project", locked)


def merge(memory: Memory, item: Item, kept: Claim, by: str, reason: str | None) -> None:
    def change(recorder: Recorder) -> None:
        one, other = (recorder.now(claim.id) for claim in sorted(item.claims, key=lambda c: c.id != kept.id))
        if not (one.live and other.live):
            raise MemorixError("One of the two claims has just been retired. Nothing was merged.")
        duplicates.merge(recorder, one, other, reason or "Merged in review.")

    settle(memory, item, "accepted", by, reason, change)


def promote(memory: Memory, item: Item, by: str, reason: str | None) -> None:
    def change(recorder: Recorder) -> None:
        skills.promote(recorder, recorder.now(item.claims[0].id))

    settle(memory, item, "accepted", by, reason, change)


def set_review(memory: Memory, claim: Claim, state: str, by: str, reason: str | None) -> Claim:
    """Vouches for nothing: the claim's anchors stay as they are, so a stale draft is served as stale."""

    def change(recorder: Recorder) -> Claim:
        recorder.event("amended", recorder.now(claim.id), reason=reason, set={"review": state})
        return recorder.now(claim.id)

    return _recorded(memory, claim, by, change)


def rule(memory: Memory, item: Item, right: Claim | None, by: str, reason: str, checkout: Checkout) -> None:
    """Settles this conflict alone, for the claim that is `right`; with None, all its sides hold."""
    first, *others = sorted(item.claims, key=lambda claim: right is not None and claim.id != right.id)

    def change(recorder: Recorder) -> None:
        claim = recorder.now(first.id)
        if others:
            curation.resolve(recorder, claim, [recorder.now(others[0].id)], right is None, reason)
        else:
            doubts = [dispute.event for dispute in claim.disputes if not dispute.against]
            recorder.event("resolved", claim, reason=reason, settles=doubts)

    _recorded(memory, first, by, change, checkout)


def _recorded(
    memory: Memory, claim: Claim, by: str, change: Callable[[Recorder], _T], checkout: Checkout | None = None
) -> _T:
    return memory.write(claim.scope, lambda shelf: change(Recorder(shelf, memory.now(), by, checkout)))
