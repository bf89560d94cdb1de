"""The review queue: list it, open an item, accept or reject one, and fill it by reflection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims import curation, skills
from memorix.knowledge.claims.answers import Mention, label, mention
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.curation import checked_reason
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.report import evidence_json, reported
from memorix.knowledge.claims.seen import Outdated
from memorix.knowledge.claims.sources import cited_again
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import INDEX, Workspace
from memorix.knowledge.workspace.pages.compiling import after_accept, outdated_claims
from memorix.knowledge.workspace.pages.page import read_page
from memorix.knowledge.workspace.pages.statements import Statements
from memorix.knowledge.workspace.pages.withholding import held_page, stand_in
from memorix.knowledge.workspace.review import approvals, items, patches, proposals, reflection
from memorix.knowledge.workspace.review.items import Item, ItemJson, OpenedItem, ReviewedClaim, ReviewQueue
from memorix.knowledge.workspace.review.patches import Patch
from memorix.knowledge.workspace.review.reflection import Reflection

if TYPE_CHECKING:
    from memorix.project import Project


_CLAIMS_SHOWN = 20


class Ruling(TypedDict):
    id: str
    kind: str
    outcome: str  # accepted, rejected or unchanged
    state: str  # accepted or rejected
    path: str | None  # of the file that was written, or ruled on
    claims: list[Mention]  # that were ruled on; of a conflict or a merge, first the one that stays
    disputed: bool  # a draft is in a conflict too


@operation
def review_queue(project: Project, kind: str | None = None, limit: int = 50) -> ReviewQueue:
    """What awaits review, or only one kind of it."""
    wanted = kind and kind.strip().lower().removesuffix("s")
    if wanted and wanted not in items.KINDS:
        raise MemorixError(
            f"There is no kind {one_line(str(kind), 40)!r}. Choose from: {', '.join(items.KINDS)}."
        )
    limit = checked_limit(limit)
    workspace = project.usable_workspace()
    found = [item for item in items.queue(project.memory, workspace) if not wanted or item.kind == wanted]
    return {
        "items": [items.item_json(item, workspace) for item in found[:limit]],
        "counts": dict(Counter(item.kind for item in found)),
    }


@operation
def review_item(project: Project, id: str) -> OpenedItem:
    """One item, with its diff and the evidence behind it."""
    item = _find(project, id)
    state, shown = items.state_of(item, project.memory), item.claims[:_CLAIMS_SHOWN]
    seen = items.mark_of_item(project, item) if state == "pending" else ""  # first, so that it is never newer
    claims: list[ReviewedClaim] = [
        {**report, "observed_at": claim.observed_at, "evidence": list(map(evidence_json, claim.evidence))}
        for claim, report in zip(shown, reported(project, shown), strict=True)
    ]
    diff, gist, obstacle = "", "", None
    if item.patch and state == "pending":
        text = patches.current_text(_workspace(project), item.patch)
        obstacle = _obstacle(project, item, item.patch)
        diff = patches.diff(item.patch, text) if patches.fits(item.patch, text) else ""
        gist = patches.gist(item.patch, text) if item.kind == "page" else ""
    elif item.patch:
        diff = patches.diff(item.patch, None)
    elif item.held:
        diff = patches.diff(patches.make_patch(item.title, None, item.held.text), None)
    return {
        **items.item_json(item, project.usable_workspace()),
        "state": state,
        "seen": seen,
        "obstacle": obstacle,
        "diff": _visible(diff),
        "gist": _visible(gist),
        "claims": claims,
        "more_claims": len(item.claims) - len(shown),
        "evidence": list(item.evidence),
    }


@operation
def accept(
    project: Project,
    id: str,
    *,
    keep: str | None = None,
    force: bool = False,
    reason: str | None = None,
    seen: str | None = None,
    by: str = "api",
) -> Ruling:
    """`keep` is the claim that stays, of a conflict or a merge. `force` patches a file that has changed.

    With `seen`, from `review_item`, nothing is done if the item has changed since.
    """
    memory, item, why = project.memory, _find(project, id), checked_reason(reason)
    kept = _kept(project, item, keep)
    if (state := items.state_of(item, memory)) == "accepted":
        if item.patch:
            # In case the first try was cut short.
            after_accept(memory, _workspace(project), item.patch["path"], item.id, by)
        return _ruling(project, item, "unchanged", state)
    if state != "pending" and item.kind not in ("draft", "approval"):
        raise _settled(item, state)
    _require_seen(project, item, seen)
    if item.held:
        approvals.decide(_workspace(project), item.held, "accepted")
    elif item.patch:
        if obstacle := _obstacle(project, item, item.patch):
            raise _not_written(item, obstacle)
        _apply_patch(project, item, item.patch, force, by, why, seen)
        after_accept(memory, _workspace(project), item.patch["path"], item.id, by)
    else:
        if kept:
            item = item._replace(claims=sorted(item.claims, key=lambda claim: claim.id != kept.id))
        elif item.kind == "conflict":
            sides = " or ".join(memory.short_id(claim) for claim in item.claims)
            raise MemorixError(
                f"Name the claim to keep ({sides}), or reject the conflict if there is none."
                " A claim that is wrong can also be revised or forgotten."
            )
        _accept_claims(project, item, by, why)
    project.signal("run_recorded" if item.kind == "workflow" else "claim_written")
    return _ruling(project, item, "accepted", "accepted")


@operation
def reject(
    project: Project, id: str, *, reason: str | None = None, seen: str | None = None, by: str = "api"
) -> Ruling:
    """The same change is not proposed again. Rejecting a conflict rules that its claims all hold."""
    memory, item, why = project.memory, _find(project, id), checked_reason(reason)
    if (state := items.state_of(item, memory)) == "rejected":
        return _ruling(project, item, "unchanged", state)
    if state != "pending" and item.kind != "draft":
        raise _settled(item, state)
    _require_seen(project, item, seen)
    if item.held:
        approvals.decide(_workspace(project), item.held, "rejected")
    elif item.kind == "draft":
        _set_review(memory, item.claims[0], "rejected", by, why)
    elif item.kind == "conflict":
        _end_conflict(project, item, by, why or "Ruled no conflict in review.", all_hold=True)
    else:
        _settle(memory, item, "rejected", by, why)
    project.signal("claim_written")
    return _ruling(project, item, "rejected", "rejected")


@operation
def reopen(project: Project, id: str, *, by: str = "api") -> ItemJson:
    """Puts a rejected draft or proposal back into the queue. A proposal gets a new id."""
    memory, item = project.memory, _find(project, id)
    if (state := items.state_of(item, memory)) == "pending":
        return items.item_json(item, project.usable_workspace())
    if item.held or state != "rejected":
        raise MemorixError(f"[{item.id[:8]}] is no rejected draft or proposal, so it can't be reopened.")
    if item.kind == "draft":
        _set_review(memory, item.claims[0], "draft", by, None)
        copy = item.id
    else:
        copy = memory.write("project", by, lambda recorder: proposals.propose_again(recorder, item.id))
    return items.item_json(_find(project, copy), project.usable_workspace())


def files_at_stake(project: Project, id: str) -> list[Path]:
    """Those that a ruling on this item may write, but for the log."""
    item = _find(project, id)
    if item.held:
        return [approvals.verdict_file(_workspace(project), item.held)]
    return [_workspace(project).file(name) for name in (item.patch["path"], INDEX)] if item.patch else []


@operation
def reflect(project: Project, limit: int = 20, *, by: str = "api") -> Reflection:
    """Fills the queue with at most `limit` new proposals. At a cap it stops, and the next run goes on."""
    limit = checked_limit(limit)
    return reflection.look_over(project.memory, project.checkout, project.workspace(), by, limit)


def require_open_to_agents(project: Project, id: str) -> None:
    """What came from the repository and could do harm is the user's to read and to rule on."""
    item = _find(project, id)
    if _holds_unapproved_words(project, item):
        raise MemorixError(
            f"[{item.id[:8]}] comes from the repository and could do harm, so only the user rules on it."
            f" Ask them to run `memorix knowledge review show {item.id[:8]}`."
        )


def _holds_unapproved_words(project: Project, item: Item) -> bool:

    if item.patch and (workspace := project.usable_workspace()):  # its diff quotes the file
        page = read_page(workspace, item.patch["path"])
        lines = patches.diff(item.patch, page.text or None).split("\n")
        is_quoted = any(stand_in(line[1:], project.memory) for line in lines)
        return is_quoted or bool(held_page(workspace, page, project.memory))
    return bool(item.held) or any(claim.unapproved for claim in item.claims)


def _visible(diff: str) -> str | None:
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in diff) or None


def _find(project: Project, reference: str) -> Item:
    return items.find(project.memory, str(reference), project.usable_workspace())


def _ruling(project: Project, item: Item, outcome: str, state: str) -> Ruling:
    memory, workspace = project.memory, project.usable_workspace()
    path = workspace.shown(item.patch["path"]) if item.patch and workspace else None
    draft = memory.get(item.id) if item.kind == "draft" else None
    return {
        "id": item.id,
        "kind": item.kind,
        "outcome": outcome,
        "state": state,
        "path": item.held.path if item.held else path,
        "claims": [] if item.patch else [mention(memory, claim) for claim in item.claims],
        "disputed": bool(draft and draft.disputed),
    }


def _settled(item: Item, state: str) -> MemorixError:
    id_ = item.id[:8]
    way = f"review reopen {id_}` brings it back" if state == "rejected" else "review` lists what is pending"
    return Outdated(f"[{id_}] was {one_line(state, 20)}. `memorix knowledge {way}.")


def _require_seen(project: Project, item: Item, seen: str | None) -> None:
    if seen is not None and seen != items.mark_of_item(project, item):
        what = "Its file has" if item.patch else "A claim in it, or that claim's code, has"
        raise Outdated(f"{what} changed since you looked at it. Nothing was changed.")


def _kept(project: Project, item: Item, reference: str | None) -> Claim | None:
    if reference is None:
        return None
    if item.kind not in ("conflict", "merge"):
        raise MemorixError(f"Only a conflict or a merge has a claim to keep, and this is a {item.kind}.")
    claim = project.memory.find(str(reference))
    if claim.id not in {side.id for side in item.claims}:
        sides = " or ".join(map(project.memory.short_id, item.claims))
        raise MemorixError(f"{label(project.memory, claim)} is no part of this {item.kind}. Keep {sides}.")
    return claim


def _obstacle(project: Project, item: Item, patch: Patch) -> str | None:
    """A claim may be private, or may have lost a conflict or been retired since its page was proposed."""
    workspace = _workspace(project)
    text, path = patches.current_text(workspace, patch), workspace.shown(patch["path"])
    if workspace.versioned and not all(claim.shared for claim in item.claims):
        return f"This would put a private claim into {path}."
    if not patches.fits(patch, text):
        return f"{path} has changed since this was proposed, and the change no longer fits."
    if item.kind == "page":
        statements = Statements(project.memory, project.checkout(), shared_only=workspace.versioned)
        if ids := outdated_claims(statements, patches.applied(patch, text) or ""):
            return f"This would state claim {ids[0]} as true, which is disputed or withdrawn by now."
    return None


def _not_written(item: Item, cause: str, other_way: str = "") -> MemorixError:
    command = "memorix knowledge compile" if item.kind == "page" else "memorix knowledge review reflect"
    return MemorixError(f"{cause} Nothing was written; `{command}` proposes it afresh{other_way}.")


def _workspace(project: Project) -> Workspace:
    if workspace := project.workspace():
        return workspace
    raise MemorixError(
        "This change is for a workspace, and there is none here. Run `memorix knowledge init`."
    )


def _apply_patch(
    project: Project, item: Item, patch: Patch, force: bool, by: str, reason: str | None, seen: str | None
) -> None:
    """The file is written before the verdict, so after a crash between the two, accepting again ends it."""
    workspace = _workspace(project)

    def write(_: Recorder) -> None:
        _require_seen(project, item, seen)
        text = patches.current_text(workspace, patch)
        if patches.version(text) == patch["result"]:
            return
        after = patches.applied(patch, text)
        if after is None or (patches.is_outdated(patch, text) and not force):
            way = "" if after is None else ", or force it, which keeps those changes"
            raise _not_written(
                item, f"{workspace.shown(patch['path'])} has changed since this was proposed.", way
            )
        markdown_files.write(workspace.file(patch["path"]), after)

    with workspace.locked():
        _settle(project.memory, item, "accepted", by, reason, write)


def _accept_claims(project: Project, item: Item, by: str, reason: str | None) -> None:
    """Of a conflict or a merge, the first claim stays."""
    memory = project.memory

    def merge(recorder: Recorder) -> None:
        kept, other = (recorder.now(claim.id) for claim in item.claims)
        if not (kept.live and other.live):
            raise MemorixError("One of the two claims has just been retired. Nothing was merged.")
        _absorb(recorder, kept, other, reason or "Merged in review.")

    def promote(recorder: Recorder) -> None:
        skills.record_promotion(recorder, recorder.now(item.claims[0].id))

    match item.kind:
        case "draft" if retired := item.claims[0].retired:
            way_back = "" if retired == "purged" else " `memorix claim restore` brings it back."
            raise MemorixError(
                f"{label(memory, item.claims[0])} is {retired}, so it can't be served.{way_back}"
            )
        case "draft":
            _set_review(memory, item.claims[0], "approved", by, reason)
        case "conflict":
            _end_conflict(project, item, by, reason or "Kept in review.", all_hold=False)
        case "merge":
            _settle(memory, item, "accepted", by, reason, merge)
        case "lesson":
            _settle(memory, item, "accepted", by, reason, promote)
        case kind:
            raise MemorixError(
                f"This Memorix can't apply a proposal of the kind {one_line(kind, 40)!r}. Upgrade it."
            )


def _settle(
    memory: Memory,
    item: Item,
    outcome: proposals.Outcome,
    by: str,
    reason: str | None,
    change: Callable[[Recorder], object] | None = None,
) -> None:
    """Rules on a stored proposal, in one transaction with what follows from that."""

    def locked(recorder: Recorder) -> None:
        if earlier := proposals.outcome(recorder.ledger, item.id):
            raise MemorixError(f"[{item.id[:8]}] has just been {earlier}. Nothing was changed.")
        if change:
            change(recorder)
        proposals.decide(recorder.ledger, item.id, outcome, recorder.at, by, reason)

    memory.write("project", by, locked)


def _absorb(recorder: Recorder, kept: Claim, other: Claim, reason: str) -> None:
    """`kept` gains the other's evidence, anchors and the like, and supersedes it. No anchor is renewed."""
    anchors = {anchor.spec: anchor for anchor in (*other.anchors, *kept.anchors)}
    joined: dict[str, Any] = {"text": kept.text, "anchors": [anchor.to_json() for anchor in anchors.values()]}
    for name in ("tags", "alternatives", "links", "errors"):
        joined[name] = list(dict.fromkeys((*getattr(kept, name), *getattr(other, name))))
    joined["links"] = [id_ for id_ in joined["links"] if id_ not in (*kept.ids, *other.ids)]
    joined |= {name: getattr(kept, name) or getattr(other, name) for name in ("pinned", "topic_key", "when")}
    stated = {name: value for name, value in joined.items() if value}
    cited = map(cited_again, other.evidence)
    recorder.event("revised", kept, cited, reason=reason, set=stated, replaces=[other.id])
    recorder.event("superseded", other, reason=reason, successor=kept.id)


def _set_review(memory: Memory, claim: Claim, state: str, by: str, reason: str | None) -> None:
    """Vouches for nothing: the claim's anchors stay as they are, so a stale draft is served as stale."""

    def change(recorder: Recorder) -> None:
        recorder.event("amended", recorder.now(claim.id), reason=reason, set={"review": state})

    memory.write(claim.scope, by, change)


def _end_conflict(project: Project, item: Item, by: str, reason: str, *, all_hold: bool) -> None:
    """Settles this conflict alone: for its first claim, or with `all_hold` for none."""
    first, *others = item.claims

    def change(recorder: Recorder) -> None:
        claim = recorder.now(first.id)
        if others:
            curation.record_ruling(recorder, claim, [recorder.now(others[0].id)], all_hold, reason)
        else:
            doubts = [dispute.event for dispute in claim.disputes if not dispute.against]
            recorder.event("resolved", claim, reason=reason, settles=doubts)

    project.memory.write(first.scope, by, change, project.checkout())
