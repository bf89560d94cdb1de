"""What a health check says, and the summary of what needs attention that every view shares."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from memorix.codegraph.anchors import worst
from memorix.codegraph.snapshot import Snapshot
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import counted, one_line
from memorix.health.ledger_faults import index_fault, require_readable, write_fault
from memorix.jobs.control import Jobs, list_jobs
from memorix.jobs.queue import JobJson
from memorix.knowledge.claims.operations import judged
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace
from memorix.ledgers.relatives import finding, unseen_ledgers
from memorix.project import Project

_MOST_JUDGED = 2000  # so that a view opens quickly, however many claims there are


@dataclass(frozen=True)
class Check:
    """One finding of `doctor`. One that is not ok says how to fix it."""

    name: str
    ok: bool
    message: str
    fix: str | None = None  # a sentence, with any command in backticks
    repair: Callable[[], object] | None = None  # applies the fix, and only where that can lose nothing


class Badge(TypedDict):
    name: str  # snapshot, scan, stale, review, conflicts, links, jobs, writes or merge
    ok: bool
    count: int  # of what needs attention
    message: str
    command: str  # where to go on from here


class WorkspaceSummary(TypedDict):
    mode: str  # private or versioned
    path: str
    pages: int
    workflows: int


class Attention(TypedDict):
    root: str
    enabled: bool
    snapshot: dict[str, Any]
    claims: int  # live ones, the user's included
    freshness: dict[str, int]  # of the anchored claims that were judged
    all_judged: bool  # False: there are more anchored claims, and only the newest were judged
    review: dict[str, int]  # the queue, by kind
    workspace: WorkspaceSummary | None
    badges: list[Badge]  # always all nine, in the same order


@operation
def attention(project: Project, *, judge_all: bool = False) -> Attention:
    """The project at a glance. It never waits for a scan. Without `judge_all`, old claims may go unjudged."""
    from memorix.knowledge.workspace.review.items import queue

    memory, checkout = project.memory, project.checkout()
    if fault := why_writes_fail(project):
        for scope in ("project", "user"):  # or the first read would wait for a lock all over again
            require_readable(memory.shelf(scope).folder)
    memory.take_in(checkout=checkout)
    most = memory.count if judge_all else _MOST_JUDGED
    anchored = [claim for shelf in memory.shelves() for claim in shelf.catalogue.newest_anchored(most + 1)]
    all_judged = len(anchored) <= most
    here = memory.holdings.without_borrowed(project.root, anchored[:most])
    freshness = Counter(map(worst, judged(project, here)[0]))
    review = Counter(item.kind for item in queue(memory, project.usable_workspace()))
    workspace, links = _workspace(project)
    among = "" if all_judged else f" among the newest {_MOST_JUDGED:,} anchored"
    return {
        "root": str(project.root),
        "enabled": project.settings.enabled,
        "snapshot": checkout.snapshot.to_json(),
        "claims": memory.count,
        "freshness": dict(freshness),
        "all_judged": all_judged,
        "review": dict(review),
        "workspace": workspace,
        "badges": [
            *_of_snapshot(checkout.snapshot),
            _badge("stale", freshness["changed"] + freshness["gone"], "stale claim", "memorix check", among),
            _badge("review", review.total(), "item", "memorix knowledge review", " awaiting review"),
            _badge("conflicts", review["conflict"], "conflict", "memorix knowledge review --kind conflict"),
            links,
            _of_jobs(project),
            _of_writes(fault),
            _of_other_ledgers(project),
        ],
    }


def why_writes_fail(project: Project) -> str | None:
    """Found by trying, for the project's claims and the user's. None if both can be stored now."""
    for shelf in map(project.memory.shelf, ("project", "user")):
        if fault := write_fault(shelf.folder) or index_fault(shelf.index):
            return fault
    return None


def failed(name: str, error: Exception) -> Check:
    """The check that an error stands for. One of ours gives its cause in a sentence, and then its fix."""
    if isinstance(error, MemorixError):
        cause, *fix = re.split(r"(?<=\.) (?=[A-Z`])", str(error), maxsplit=1)
        return Check(name, False, cause, fix[0] if fix else "Mend that, and run `memorix doctor` again.")
    if isinstance(error, OSError):
        return Check(name, False, f"{error}.", "Check the free space and permissions there.")
    return Check(name, False, f"Unexpected {type(error).__name__}: {error}.", "Report this as a bug.")


def failing_jobs(report: Jobs) -> list[JobJson]:
    """Those whose last attempt failed, whether or not another is due."""
    return [job for job in report["jobs"] if job["state"] in ("failed", "queued") and job["attempts"]]


def _badge(name: str, count: int, noun: str, command: str, more: str = "") -> Badge:
    message = (counted(count, noun) if count else f"No {noun}s") + more
    return {"name": name, "ok": not count, "count": count, "message": message, "command": command}


def _of_jobs(project: Project) -> Badge:
    try:
        failing = len(failing_jobs(list_jobs(project)))
    except MemorixError as error:
        return _badge("jobs", 1, "failed job", "memorix doctor") | {"message": one_line(str(error))}
    return _badge("jobs", failing, "failed job", "memorix knowledge jobs")


def _of_writes(fault: str | None) -> Badge:
    cause = fault and failed("writes", MemorixError(fault)).message.rstrip(".")
    message = one_line(f"Writes fail. {cause}") if fault else "Claims can be stored"
    return _badge("writes", 1 if fault else 0, "fault", "memorix doctor") | {"message": message}


def _of_other_ledgers(project: Project) -> Badge:
    others = unseen_ledgers(project)
    badge = _badge("merge", len(others), "other ledger", "memorix merge", " of this project")
    return badge | {"message": finding(others[0]), "command": others[0].command} if others else badge


def _of_snapshot(snapshot: Snapshot) -> list[Badge]:
    seen = snapshot.completeness
    fresh = _badge("snapshot", seen.pending, "file", "memorix index", " not indexed yet")
    missed = seen.skipped.get("over max_files", 0) + seen.skipped.get("unreadable", 0)
    whole = _badge("scan", missed, "file", "memorix index --skipped", " missed by the scan")
    if fresh["ok"]:
        fresh["message"] = "The index matches the worktree"
    if snapshot.complete:
        whole["message"] = "The scan is complete"
    elif not missed:
        whole |= {"ok": False, "message": "The scan is incomplete", "command": "memorix index"}
    return [fresh, whole]


def _workspace(project: Project) -> tuple[WorkspaceSummary | None, Badge]:
    try:
        workspace = project.workspace()
    except UnusableWorkspace as error:
        unusable = _badge("links", 1, "broken link", "memorix doctor")
        return None, unusable | {"message": one_line(str(error))}
    links = _badge("links", _broken_links(workspace), "broken link", "memorix knowledge lint")
    if workspace is None:
        return None, links
    return {
        "mode": workspace.mode,
        "path": workspace.shown(),
        "pages": len(workspace.files("pages")),
        "workflows": len(workspace.files("workflows")),
    }, links


def _broken_links(workspace: Workspace | None) -> int:
    if workspace is None:
        return 0
    from memorix.knowledge.workspace.pages.lint import broken_links

    return len(broken_links(workspace))
