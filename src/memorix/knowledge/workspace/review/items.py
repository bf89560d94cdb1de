"""The one queue: stored proposals, and the drafts, conflicts and files to approve that are there to see."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.ids import by_prefix
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import Judge, ListedClaim
from memorix.knowledge.claims.seen import Outdated, mark_of
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.pages.withholding import held_files
from memorix.knowledge.workspace.review import patches, proposals
from memorix.knowledge.workspace.review.approvals import HeldFile
from memorix.knowledge.workspace.review.patches import Patch
from memorix.store.ledger import Record

if TYPE_CHECKING:
    from memorix.project import Project

KINDS = ("approval", "conflict", "draft", "merge", "lesson", "page", "workflow")  # in the queue's order
_DRAFTS = ("draft", "needs-review")
_ALL_RIVALS = -1


class Item(NamedTuple):
    id: str
    kind: str
    title: str
    reason: str
    at: str
    claims: list[Claim]
    evidence: tuple[str, ...] = ()  # beside the claims' own
    patch: Patch | None = None
    held: HeldFile | None = None  # the file that an approval is for


class ItemJson(TypedDict):
    id: str
    kind: str  # one of KINDS
    title: str
    reason: str
    at: str
    path: str | None  # of the file that it would change
    outdated: bool  # that file has changed since


class ReviewQueue(TypedDict):
    items: list[ItemJson]
    counts: dict[str, int]  # by kind, before the limit


class ReviewedClaim(ListedClaim):
    observed_at: str


class OpenedItem(ItemJson):
    state: str  # pending, accepted, rejected, superseded or purged
    seen: str  # a ruling that is given this is refused if the item has changed since
    obstacle: str | None  # why its patch can't be accepted at all
    diff: str | None  # against the file as it is now
    gist: str | None  # the diff of what a page says, without its frontmatter, markers and footnotes
    claims: list[ReviewedClaim]
    more_claims: int
    evidence: list[str]  # beside the claims' own


def queue(memory: Memory, workspace: Workspace | None = None) -> list[Item]:
    """By kind, then oldest first. A kind from a newer release is left for that release."""
    items = {item.id: item for item in _of_files_and_proposals(memory, workspace)}
    for claim in memory.unsettled():
        if claim.review in _DRAFTS:
            items[claim.id] = _draft(claim)
        for other, why in memory.conflicts(claim, _ALL_RIVALS):
            sides = [claim, other] if other else [claim]
            id_ = "c" + digest(*sorted(side.id for side in sides))[1:]
            title = " against ".join(f'"{one_line(side.text, 70)}"' for side in sides)
            items.setdefault(
                id_, Item(id_, "conflict", title, why, max(side.touched_at for side in sides), sides)
            )
    return sorted(items.values(), key=lambda item: (KINDS.index(item.kind), item.at, item.title))


def counts(memory: Memory, workspace: Workspace | None) -> dict[str, int]:
    """Of the queue, by kind, without reading the claims that are in it."""
    found = Counter(item.kind for item in _of_files_and_proposals(memory, workspace))
    for shelf in memory.shelves():
        conflicts, drafts = shelf.catalogue.facets.unsettled()
        found.update(conflict=conflicts, draft=drafts)
    return {kind: found[kind] for kind in KINDS if found[kind]}


def find(memory: Memory, reference: str, workspace: Workspace | None = None) -> Item:
    """By an id or its start. A proposal that was settled is found too, and any claim as a draft."""
    name = one_line(reference).strip("[]# ").lower()
    if name[:1].isalpha():  # a number is a claim's
        known = (*queue(memory), *_approvals(memory, workspace))
        if item := by_prefix(name, {item.id: item for item in known}, "items"):
            return item
        records = memory.ledger.records("proposal")
        if record := by_prefix(name, {one["id"]: one for one in records}, "items"):
            return _stored(memory, record)
    if claim := memory.look_up(name):
        return _draft(claim)
    if re.fullmatch(r"c[0-9a-f]{3,19}", name):
        raise Outdated(
            f"No conflict [{name[:8]}] is open. It was settled, or a claim in it was revised or retired."
        )
    raise MemorixError(
        f"Nothing in review has the id {one_line(reference, 40)!r}. `memorix knowledge review` lists ids."
    )


def state_of(item: Item, memory: Memory) -> str:
    if item.held:
        return "rejected" if item.held.is_rejected else "pending"
    if item.kind == "draft":
        claim = item.claims[0]
        if claim.retired == "purged":
            return "purged"
        return {"approved": "accepted", "rejected": "rejected"}.get(claim.review, "pending")
    if item.kind == "purged":
        return "purged"
    ruled = proposals.outcome(memory.ledger, item.id)
    return ruled or ("superseded" if is_moot(item) else "pending")


def mark_of_item(project: Project, item: Item) -> str:
    """Of what a ruling rests on: the file that a patch would change, or else the claims and their code."""
    if item.patch:
        workspace = project.usable_workspace()
        return digest(str(workspace and patches.version(patches.current_text(workspace, item.patch))))[:8]
    judge = Judge(project.checkout)
    return digest(item.id, *sorted(mark_of(claim, judge) for claim in item.claims))[:8]


def item_json(item: Item, workspace: Workspace | None) -> ItemJson:
    path, outdated = (item.patch["path"], True) if item.patch else (None, False)
    if item.patch and workspace:
        path = workspace.shown(item.patch["path"])
        with suppress(MemorixError):  # opening or accepting it says why
            outdated = patches.is_outdated(item.patch, patches.current_text(workspace, item.patch))
    return {
        "id": item.id,
        "kind": item.kind,
        "title": item.title,
        "reason": item.reason,
        "at": item.at,
        "path": path,
        "outdated": outdated,
    }


def is_moot(item: Item) -> bool:
    """Whether its claims have moved on, so that there is nothing left to rule on."""
    standing = {claim.id for claim in item.claims if claim.live}
    if item.kind == "lesson":
        return not standing or item.claims[0].kind == "mini-skill"
    return item.kind == "merge" and len(standing) < 2


def _of_files_and_proposals(memory: Memory, workspace: Workspace | None) -> list[Item]:
    stored = [_stored(memory, one) for one in proposals.pending(memory.ledger)]
    held = [one for one in _approvals(memory, workspace) if one.held and not one.held.is_rejected]
    return [*(item for item in stored if item.kind in KINDS and not is_moot(item)), *held]


def _approvals(memory: Memory, workspace: Workspace | None) -> list[Item]:

    reason = "It comes from the repository and could do harm, so it is not served until you accept it."
    files = held_files(workspace, memory).values() if workspace else ()
    now = memory.now()
    return [Item(file.id, "approval", file.path, reason, now, [], held=file) for file in files]


def _draft(claim: Claim) -> Item:
    state = {"draft": "a draft", "needs-review": "marked for review"}.get(claim.review, claim.review)
    reason = f"It is {state}{', and is not served until it is accepted' * (claim.review != 'approved')}."
    return Item(claim.id, "draft", one_line(claim.text, 140), reason, claim.touched_at, [claim])


def _stored(memory: Memory, record: Record) -> Item:
    return Item(
        record["id"],
        record.get("kind", "purged"),
        record.get("title", ""),
        record.get("reason", ""),
        record["at"],
        [claim for id_ in record.get("claims", ()) if (claim := memory.get(id_))],
        tuple(record.get("evidence", ())),
        record.get("patch"),
    )
