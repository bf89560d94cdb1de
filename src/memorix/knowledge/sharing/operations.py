"""Share claims through git, and check a branch against what the team knows."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors import Anchor, AnchorStatus, judge
from memorix.codegraph.checkout import Checkout
from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.knowledge.claims.answers import label, quoted
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.details import change_of
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.report import ClaimJson, claim_json, verdicts_of
from memorix.knowledge.sharing import outgoing
from memorix.knowledge.sharing.event_files import name_of
from memorix.knowledge.workspace.folder import Workspace
from memorix.repo.git import ignored

if TYPE_CHECKING:
    from memorix.project import Project

_LISTED = 20
TO_MEND = "Confirm, revise or forget a stale claim, then run `memorix knowledge share --pending`."


class Sharing(TypedDict):
    claims: list[str]  # those that had something new
    files: list[str]  # that were added, or would be
    message: str


class BranchFinding(TypedDict):
    rule: str  # stale-claim or malformed-event
    path: str
    line: int | None
    claim: str | None
    message: str


class BranchCheck(TypedDict):
    base: str  # the commit at which the branch began
    claims: list[ClaimJson]
    findings: list[BranchFinding]
    message: str


@operation
def share(
    project: Project, ids: Sequence[str] = (), *, pending: bool = False, dry_run: bool = False
) -> Sharing:
    """Writes these claims' events into the versioned workspace. It adds files, and edits none.

    `pending` adds every private change to a shared claim, and the claims of the team's scope.
    """
    from memorix.codegraph.anchors.reader import checkout_reader
    from memorix.knowledge.sharing.uncommitted import FIELD, History
    from memorix.knowledge.workspace.markdown_files import write

    if not ids and not pending:
        raise MemorixError("Name the claims to share, or ask for all pending changes with `--pending`.")
    workspace, memory = project.workspace(), project.memory
    if not workspace or not workspace.versioned:
        raise MemorixError(
            "Sharing needs a workspace in git. Make one with `memorix knowledge init --path docs/knowledge`."
        )
    shelf = memory.shelf("project")
    named = [_shareable(memory, memory.find(str(id_))) for id_ in ([ids] if isinstance(ids, str) else ids)]
    claims = outgoing.with_companions(shelf, [*named, *(outgoing.pending(shelf) if pending else ())])
    redactor = outgoing.Redactor(project.root, project.settings.data_dir, Path("~").expanduser())
    events = {claim.id: outgoing.unshared_events(shelf, claim) for claim in claims}
    new = [claim for claim in claims if events[claim.id]]
    checkout = project.checkout()
    with checkout_reader(checkout) as survey:
        history = History(survey, shelf.ledger)
        files = {
            name_of(event): redactor.file(history.event(event, claim.text))
            for claim in new
            for event in events[claim.id]
        }
        uncommitted = [
            (claim, anchor)
            for claim in new
            for anchor in claim.anchors
            if claim.live and FIELD in history.anchor(anchor, claim.text).extra
        ]
    _refuse_obstacles(workspace, list(files))
    lines = [
        f"{'Would share' if dry_run else 'Shared'} {_told(memory, claim)}:"
        f" {', '.join(dict.fromkeys(event['kind'] for event in events[claim.id]))}."
        for claim in new[:_LISTED]
    ]
    lines += [f"And {len(new) - _LISTED:,} more."] if len(new) > _LISTED else []
    lines += [f"{label(memory, one)} is shared already." for one in named[:_LISTED] if not events[one.id]]
    lines += _left_behind(memory, claims)
    lines += filter(None, (_left_out(memory, checkout, *pair) for pair in uncommitted[:_LISTED]))
    if files and not dry_run:
        for name, text in files.items():
            write(workspace.file(name), text)
        project.signal("claim")
        config = f", and {CONFIG_NAME}" if CONFIG_NAME in checkout.changed else ""
        lines.append(f"Commit the {counted(len(files), 'new file')} in {workspace.shown('events')}{config}.")
    return {
        "claims": [claim.id for claim in new],
        "files": sorted(map(workspace.shown, files)),
        "message": "\n".join(lines) or "Nothing is waiting to be shared.",
    }


@operation
def check_branch(project: Project, base: str) -> BranchCheck:
    """The shared claims that held where this branch left `base`, or that it adds, and no longer do.

    Private events don't count, so the answer is the one that CI gets.
    """
    from memorix.knowledge.sharing.branches import Branch

    project.workspace()  # a missing one must not pass for a clean branch
    memory, checkout = project.memory, project.checkout(finish_scan=True)
    branch = Branch(checkout, base)
    memory.take_in(checkout=checkout)
    result: BranchCheck = {"base": branch.fork, "claims": [], "findings": [], "message": ""}
    shared = memory.shared()
    added = {path.rpartition("/")[2] for path in branch.touched}
    for claim, verdicts in zip(shared, verdicts_of(shared, lambda: checkout), strict=True):
        doubted = [verdict for verdict in verdicts if verdict.state != "current"]
        before = _anchors_without(memory, claim, added) if doubted else ()
        broken = [verdict for verdict in doubted if branch.broke(verdict, before)]
        if broken and claim.servable(memory.now()):
            result["claims"].append(claim_json(claim, verdicts, now=memory.now()))
            result["findings"] += [_finding(project, checkout, claim, verdict) for verdict in broken]
    result["findings"].sort(key=lambda finding: (finding["path"], finding["line"] or 0))
    result["findings"] += [
        {"rule": "malformed-event", "path": path, "line": None, "claim": None, "message": why}
        for path, why in memory.unread().items()
        if path in branch.touched
    ]
    lines = [
        one_line(f"{one['path']}{f':{line}' if (line := one['line']) else ''}: {one['message']}")
        for one in result["findings"]
    ]
    count = len(result["claims"])
    lines.append(f"Shared claims made stale since {one_line(base)}: {count or 'none'}.")
    result["message"] = "\n".join([*lines, TO_MEND] if count else lines)
    return result


def _shareable(memory: Memory, claim: Claim) -> Claim:
    name = label(memory, claim)
    if claim.scope in outgoing.PRIVATE_SCOPES and not claim.shared:
        raise MemorixError(
            f"{name} has the scope {claim.scope}, which stays private."
            " Store it again with `--scope team` to share it. Nothing was shared."
        )
    if claim.retired not in (None, "archived") and not claim.shared:
        instead = f" Share {label(memory, later)}." if (later := memory.standing(claim)).live else ""
        raise MemorixError(
            f"{name} is {claim.retired}, and the team never had it.{instead} Nothing was shared."
        )
    return claim


def _refuse_obstacles(workspace: Workspace, names: Sequence[str]) -> None:
    for name in names:
        if workspace.file(name).exists() and _is_ignored(workspace, [name]) is None:
            raise MemorixError(
                f"{workspace.shown(name)} is in the way, and doesn't hold its event."
                " Restore it from git, or delete it. Nothing was shared."
            )
    if first := _is_ignored(workspace, names):
        raise MemorixError(
            f"Git ignores {first}, so the team would never get it."
            " `git check-ignore -v` names the rule. Nothing was shared."
        )


def _is_ignored(workspace: Workspace, names: Sequence[str]) -> str | None:
    """The first of these files that git ignores."""
    if not names or not (workspace.project_root / ".git").exists():
        return None
    return next(iter(ignored(workspace.project_root, map(workspace.shown, names))), None)


def _told(memory: Memory, claim: Claim) -> str:
    return quoted(memory, claim) if claim.text else label(memory, claim)


def _left_behind(memory: Memory, claims: Sequence[Claim]) -> list[str]:
    going = {claim.id for claim in claims}
    return [
        f"{label(memory, claim)} gave way to {label(memory, later)}, which stays private until you share it."
        for claim in claims
        if (later := memory.standing(claim)).id not in going and not later.shared
    ][:_LISTED]


def _left_out(memory: Memory, checkout: Checkout, claim: Claim, anchor: Anchor) -> str | None:
    (verdict,) = judge(checkout, [anchor])
    about = f"{label(memory, claim)} is about code in {one_line(anchor.spec)} that no pushed commit has"
    if verdict.state == "current" and anchor.path not in checkout.changed:
        return None  # the commit that has it goes out with the event
    if verdict.state == "current":
        return f"{about}. The event leaves that code out, so commit the two together."
    if verdict.state == "elsewhere":
        return f"{about}, so the team gets it as a caution until that code is merged."
    return f"{about}, so the team gets it as a caution. If it holds here, confirm it and share it again."


def _anchors_without(memory: Memory, claim: Claim, files: set[str]) -> tuple[Anchor, ...]:
    """Its anchors by the shared events that are not in files of these names."""
    held = (event for id_ in claim.ids for event in memory.shelf("project").shared.events(id_))
    events = [event for event in held if name_of(event).rpartition("/")[2] not in files]
    return Claim.from_state(fold(events)).anchors if identity(events) else ()


def _finding(project: Project, checkout: Checkout, claim: Claim, verdict: AnchorStatus) -> BranchFinding:
    symbols = checkout.symbols(verdict.path) if verdict.path in checkout.files else []
    name = verdict.anchor.symbol or verdict.anchor.path
    change = change_of(checkout, claim, verdict)
    return {
        "rule": "stale-claim",
        "path": verdict.path,
        "line": next((symbol.line for symbol in symbols if symbol.name == verdict.symbol), None),
        "claim": claim.id,
        "message": one_line(f"{quoted(project.memory, claim)}: {name} {change}.", 600),
    }
