"""The review queue: list it, open an item, accept or reject one, and fill it by reflection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypedDict, TypeVar

from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.claims import curation
from memorix.knowledge.claims.answers import label, quoted
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.curation import checked_reason
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.report import ClaimJson, ListedClaim, doubts, reported
from memorix.knowledge.claims.sources import cited_again
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.review import approvals, items, patches, proposals
from memorix.knowledge.workspace.review.items import Item
from memorix.knowledge.workspace.review.patches import Patch
from memorix.knowledge.workspace.workflows import skills

if TYPE_CHECKING:
    from memorix.knowledge.workspace.review.reflection import Proposed
    from memorix.project import Project


_CLAIMS_SHOWN = 20
_EFFECTS = {
    "approval": "Accepting lets agents have this very text. After any edit it needs approval again.",
    "conflict": "Accept it keeping the claim that is right, or reject it if all that it quotes holds.",
    "draft": "Accepting approves the claim; rejecting keeps it out of every Workset.",
    "merge": "Accepting keeps the first, or the one that you name, with the evidence of both.",
    "lesson": "Accepting promotes the claim to a mini-skill.",
}


class ItemJson(TypedDict):
    id: str
    kind: str  # approval, conflict, draft, merge, lesson, page or workflow
    title: str
    reason: str
    at: str
    path: str | None  # of the file that it would change
    outdated: bool  # that file has changed since


class ReviewQueue(TypedDict):
    items: list[ItemJson]
    counts: dict[str, int]  # by kind, before the limit
    message: str


class OpenedItem(ItemJson):
    state: str  # pending, accepted, rejected, superseded or purged
    diff: str | None
    claims: list[ListedClaim]
    evidence: list[str]  # beside the claims' own
    message: str


class Ruling(TypedDict):
    id: str
    kind: str
    outcome: str  # accepted, rejected or unchanged
    message: str


class Reflection(TypedDict):
    proposed: list[Proposed]
    examined: int
    complete: bool
    message: str


@operation
def review_queue(project: Project, kind: str | None = None, limit: int = 50) -> ReviewQueue:
    """What awaits review, or only one kind of it."""
    wanted = kind and kind.strip().lower().removesuffix("s")
    if wanted and wanted not in items.KINDS:
        raise MemorixError(
            f"There is no kind {one_line(str(kind), 40)!r}. Choose from: {', '.join(items.KINDS)}."
        )
    limit = checked_limit(limit)
    queue = items.queue(project.memory, project.usable_workspace())
    found = [item for item in queue if not wanted or item.kind == wanted]
    listed = [_json(project, item) for item in found[:limit]]
    lines = list(map(_line, listed))
    if len(found) > limit:
        lines.append(f"And {len(found) - limit} more.")
    counts = dict(Counter(item.kind for item in found))
    return {"items": listed, "counts": counts, "message": "\n".join(lines) or "Nothing awaits review."}


@operation
def review_item(project: Project, id: str) -> OpenedItem:
    """One item, with its diff and the evidence behind it."""
    item = _find(project, id)
    summary, state = _json(project, item), _state(project, item)
    claims = reported(project, item.claims[:_CLAIMS_SHOWN])
    diff = None
    if item.patch:
        text = current_text(_workspace(project), item.patch) if state == "pending" else None
        diff = _visible(patches.diff(item.patch, text))
    elif item.held:
        diff = _visible(patches.diff(patches.make_patch(item.title, None, item.held.text), None))
    lines = [f"[{item.id[:8]}] {item.kind}, {state}: {one_line(summary['path'] or item.reason)}"]
    lines += [f"{one_line(item.title)}: {one_line(item.reason)}"] * bool(item.patch and diff)
    lines += ["", diff] if diff else [""]
    for claim, judged in zip(item.claims, claims, strict=False):
        lines += _described(project, claim, judged)
    if len(item.claims) > _CLAIMS_SHOWN:
        lines.append(f"And {len(item.claims) - _CLAIMS_SHOWN} more claims.")
    if item.evidence:
        lines.append(f"Evidence: {one_line(', '.join(item.evidence), 500)}")
    if state == "pending" and summary["outdated"]:
        lines += ["", "The file has changed since this was proposed."]
    elif state == "pending" and item.kind in _EFFECTS:
        lines += ["", _EFFECTS[item.kind]]
    shown = "\n".join(lines).strip()
    return {
        **summary,
        "state": state,
        "diff": diff,
        "claims": claims,
        "evidence": list(item.evidence),
        "message": shown,
    }


@operation
def accept(
    project: Project,
    id: str,
    *,
    keep: str | None = None,
    force: bool = False,
    reason: str | None = None,
    by: str = "api",
) -> Ruling:
    """`keep` is the claim that stays, of a conflict or a merge. `force` patches a file that has changed."""
    memory, item, why = project.memory, _find(project, id), checked_reason(reason)
    kept = _kept(project, item, keep)
    if (state := _state(project, item)) == "accepted":
        if item.patch:
            _after_patch(project, item, by)  # in case the first try was cut short
        return _already(project, item, state)
    if state != "pending" and item.kind not in ("draft", "approval"):
        raise _settled(item, state)
    if item.held:
        approvals.decide(_workspace(project), item.held, "accepted")
        done = f"Approved {item.held.path}, as it now is."
    elif item.patch:
        workspace = _workspace(project)
        _refuse_outdated_claims(project, workspace, item)
        apply_patch(memory, workspace, item, force, by, why)
        _after_patch(project, item, by)
        done = f"Wrote {one_line(workspace.shown(item.patch['path']))}."
    elif item.kind == "draft":
        if retired := item.claims[0].retired:
            way_back = "" if retired == "purged" else " `memorix claim restore` brings it back."
            raise MemorixError(
                f"{label(memory, item.claims[0])} is {retired}, so it can't be served.{way_back}"
            )
        claim = set_review(memory, item.claims[0], "approved", by, why)
        done = f"Approved {quoted(memory, claim)}{' It is in a conflict, now in the queue.' * claim.disputed}"
    elif item.kind == "conflict":
        if kept is None:
            sides = " or ".join(memory.short_id(claim) for claim in item.claims)
            raise MemorixError(
                f"Name the claim to keep ({sides}), or reject the conflict if there is none."
                " A claim that is wrong can also be revised or forgotten."
            )
        rule(memory, item, kept, by, why or "Kept in review.", project.checkout())
        done = _stands(project, kept, item.claims)
    elif item.kind == "merge":
        merge(memory, item, kept or item.claims[0], by, why)
        done = _stands(project, kept or item.claims[0], item.claims)
    elif item.kind == "lesson":
        promote_lesson(memory, item, by, why)
        done = f"{quoted(memory, item.claims[0])} is now a mini-skill."
    else:
        raise MemorixError(
            f"This Memorix can't apply a proposal of the kind {one_line(item.kind, 40)!r}. Upgrade it."
        )
    project.signal("run" if item.kind == "workflow" else "claim")
    return {"id": item.id, "kind": item.kind, "outcome": "accepted", "message": done}


@operation
def reject(project: Project, id: str, *, reason: str | None = None, by: str = "api") -> Ruling:
    """The same change is not proposed again. Rejecting a conflict rules that its claims all hold."""
    memory, item, why = project.memory, _find(project, id), checked_reason(reason)
    if (state := _state(project, item)) == "rejected":
        return _already(project, item, state)
    if item.held:
        approvals.decide(_workspace(project), item.held, "rejected")
        done = f"{item.held.path} is rejected, and is not served. Accepting [{item.id[:8]}] undoes this."
    elif item.kind == "draft":
        claim = set_review(memory, item.claims[0], "rejected", by, why)
        done = f"{quoted(memory, claim)} is rejected. Accepting it undoes this."
    elif state != "pending":
        raise _settled(item, state)
    elif item.kind == "conflict":
        rule(memory, item, None, by, why or "Ruled no conflict in review.", project.checkout())
        names = " and ".join(label(memory, claim) for claim in item.claims)
        done = f"{names} {'both hold' if len(item.claims) > 1 else 'holds'}."
    else:
        settle(memory, item, "rejected", by, why)
        done = f"Rejected [{item.id[:8]}]. It will not be proposed again."
    project.signal("claim")
    return {"id": item.id, "kind": item.kind, "outcome": "rejected", "message": done}


@operation
def reflect(project: Project, limit: int = 20, *, by: str = "api") -> Reflection:
    """Fills the queue with at most `limit` new proposals. At a cap it stops, and the next run goes on."""
    from memorix.knowledge.workspace.review import reflection

    limit = checked_limit(limit)
    run = reflection.reflect(project.memory, project.checkout, project.workspace(), by, limit)
    lines = [_line({**one, "at": "", "path": None, "outdated": False}) for one in run.proposed]
    end = "" if run.complete else " It stopped at its cap: run it again to go on."
    lines.append(f"Proposed {len(run.proposed)}, having examined {run.examined} of {run.claims} claims.{end}")
    return {
        "proposed": run.proposed,
        "examined": run.examined,
        "complete": run.complete,
        "message": "\n".join(lines),
    }


def require_open_to_agents(project: Project, id: str) -> None:
    """What came from the repository and could do harm is the user's to read and to rule on."""
    item = _find(project, id)
    if _holds_unapproved_words(project, item):
        raise MemorixError(
            f"[{item.id[:8]}] comes from the repository and could do harm, so only the user rules on it."
            f" Ask them to run `memorix knowledge review show {item.id[:8]}`."
        )


def _holds_unapproved_words(project: Project, item: Item) -> bool:
    from memorix.knowledge.workspace.pages.page import read_page
    from memorix.knowledge.workspace.pages.withholding import held_page, stand_in

    if item.patch and (workspace := project.usable_workspace()):  # its diff quotes the file
        page = read_page(workspace, item.patch["path"])
        lines = patches.diff(item.patch, page.text or None).split("\n")
        is_quoted = any(stand_in(line[1:], project.memory) for line in lines)
        return is_quoted or bool(held_page(workspace, page, project.memory))
    return bool(item.held) or any(claim.unapproved for claim in item.claims)


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _find(project: Project, reference: str) -> Item:
    return items.find(project.memory, str(reference), project.usable_workspace())


def _state(project: Project, item: Item) -> str:
    if item.held:
        return "rejected" if item.held.is_rejected else "pending"
    if item.kind == "draft":
        claim = item.claims[0]
        if claim.retired == "purged":
            return "purged"
        return {"approved": "accepted", "rejected": "rejected"}.get(claim.review, "pending")
    if item.kind == "purged":
        return "purged"
    ruled = proposals.outcome(project.memory.ledger, item.id)
    return ruled or ("superseded" if items.is_moot(item) else "pending")


def _already(project: Project, item: Item, state: str) -> Ruling:
    name = label(project.memory, item.claims[0]) if item.kind == "draft" else f"[{item.id[:8]}]"
    disputed = item.kind == "draft" and item.claims[0].disputed
    hint = " Its conflict has an id of its own in the queue." if disputed else ""
    return {
        "id": item.id,
        "kind": item.kind,
        "outcome": "unchanged",
        "message": f"{name} is already {state}.{hint}",
    }


def _settled(item: Item, state: str) -> MemorixError:
    return MemorixError(
        f"[{item.id[:8]}] was {one_line(state, 20)}. `memorix knowledge review` lists what is pending."
    )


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


def _stands(project: Project, kept: Claim, sides: Sequence[Claim]) -> str:
    lost = [f", and supersedes {label(project.memory, side)}" for side in sides if side.id != kept.id]
    return f"{quoted(project.memory, kept)} stands{''.join(lost)}."


def _refuse_outdated_claims(project: Project, workspace: Workspace, item: Item) -> None:
    """A claim may have lost a conflict, or been retired, since its page was proposed."""
    from memorix.knowledge.workspace.pages.compiling import outdated_claims
    from memorix.knowledge.workspace.pages.statements import Statements

    assert item.patch is not None
    if item.kind != "page" or (workspace.versioned and not all(claim.shared for claim in item.claims)):
        return  # a private claim has a refusal of its own
    after = patches.applied(item.patch, current_text(workspace, item.patch))
    statements = Statements(project.memory, project.checkout(), shared_only=workspace.versioned)
    if ids := outdated_claims(statements, after or ""):
        raise MemorixError(
            f"This would state claim {ids[0]} as true, which is disputed or withdrawn by now."
            " Nothing was written; `memorix knowledge compile` proposes it afresh."
        )


def _after_patch(project: Project, item: Item, by: str) -> None:
    from memorix.knowledge.workspace.pages.compiling import after_accept

    assert item.patch is not None
    after_accept(project.memory, _workspace(project), item.patch["path"], item.id, by)


def _workspace(project: Project) -> Workspace:
    if workspace := project.workspace():
        return workspace
    raise MemorixError(
        "This change is for a workspace, and there is none here. Run `memorix knowledge init`."
    )


def _json(project: Project, item: Item) -> ItemJson:
    path, outdated = None, False
    if item.patch:
        path = item.patch["path"]
        try:
            workspace = _workspace(project)
            path = workspace.shown(path)
            outdated = is_outdated(item.patch, current_text(workspace, item.patch))
        except MemorixError:
            outdated = True  # opening or accepting it says why
    return {
        "id": item.id,
        "kind": item.kind,
        "title": item.title,
        "reason": item.reason,
        "at": item.at,
        "path": path,
        "outdated": outdated,
    }


def _line(item: ItemJson) -> str:
    where = f" ({one_line(item['path'])}{', changed since' * item['outdated']})" if item["path"] else ""
    why = "" if item["kind"] == "draft" else f"\n{'':20}{one_line(item['reason'], 200)}"
    return f"[{item['id'][:8]}] {item['kind']:8} {one_line(item['title'], 160)}{where}{why}"


def _described(project: Project, claim: Claim, judged: ClaimJson) -> list[str]:
    code = [f"{anchor['anchor']} ({anchor['state']})" for anchor in judged["anchors"]]
    cited = Counter(
        f"{one.kind} {one.locator}{'' if one.relation == 'supports' else f' ({one.relation})'}"
        for one in claim.evidence
    )
    grounds = [*code, *(name if count == 1 else f"{name} x{count}" for name, count in cited.items())]
    return [
        f"{label(project.memory, claim)} {one_line(claim.text, 2000)}{doubts_of(judged)}",
        f"    {claim.observed_at[:10]}; {one_line(', '.join(grounds), 500)}",
    ]


def doubts_of(judged: ClaimJson) -> str:
    """A draft's status is unknown, which goes without saying here."""
    words = [word for word in doubts(judged) if word != "unknown" or judged["freshness"] == word]
    return f" ({', '.join(words)})" if words else ""


_T = TypeVar("_T")


def current_text(workspace: Workspace, patch: Patch) -> str | None:
    file = workspace.file(patch["path"])
    try:
        return markdown_files.read(file) if file.exists() else None
    except markdown_files.Malformed as error:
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
        markdown_files.write(workspace.file(patch["path"]), after)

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

    def locked(recorder: Recorder) -> None:
        if earlier := proposals.outcome(recorder.ledger, item.id):
            raise MemorixError(f"[{item.id[:8]}] has just been {earlier}. Nothing was changed.")
        if change:
            change(recorder)
        proposals.decide(recorder.ledger, item.id, outcome, recorder.at, by, reason)

    memory.write("project", by, locked)


def merge(memory: Memory, item: Item, kept: Claim, by: str, reason: str | None) -> None:
    def change(recorder: Recorder) -> None:
        one, other = (recorder.now(claim.id) for claim in sorted(item.claims, key=lambda c: c.id != kept.id))
        if not (one.live and other.live):
            raise MemorixError("One of the two claims has just been retired. Nothing was merged.")
        _absorb(recorder, one, other, reason or "Merged in review.")

    settle(memory, item, "accepted", by, reason, change)


def _absorb(recorder: Recorder, kept: Claim, other: Claim, reason: str) -> None:
    """`kept` gains the other's evidence, anchors and the like, and supersedes it. No anchor is renewed."""
    anchors = {anchor.spec: anchor for anchor in (*other.anchors, *kept.anchors)}
    joined = {
        "text": kept.text,
        "anchors": [anchor.to_json() for anchor in anchors.values()],
        "tags": list(dict.fromkeys((*kept.tags, *other.tags))),
        "alternatives": list(dict.fromkeys((*kept.alternatives, *other.alternatives))),
        "links": [
            id_ for id_ in dict.fromkeys((*kept.links, *other.links)) if id_ not in (*kept.ids, *other.ids)
        ],
        "pinned": kept.pinned or other.pinned,
        "topic_key": kept.topic_key or other.topic_key,
    }
    cited = map(cited_again, other.evidence)
    stated = {name: value for name, value in joined.items() if value}
    recorder.event("revised", kept, cited, reason=reason, set=stated, replaces=[other.id])
    recorder.event("superseded", other, reason=reason, successor=kept.id)


def promote_lesson(memory: Memory, item: Item, by: str, reason: str | None) -> None:
    def change(recorder: Recorder) -> None:
        skills.record_promotion(recorder, recorder.now(item.claims[0].id))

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
            curation.record_ruling(recorder, claim, [recorder.now(others[0].id)], right is None, reason)
        else:
            doubts = [dispute.event for dispute in claim.disputes if not dispute.against]
            recorder.event("resolved", claim, reason=reason, settles=doubts)

    _recorded(memory, first, by, change, checkout)


def _recorded(
    memory: Memory, claim: Claim, by: str, change: Callable[[Recorder], _T], checkout: Checkout | None = None
) -> _T:
    return memory.write(claim.scope, by, change, checkout)
