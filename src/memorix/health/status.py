"""The project at a glance: what is known, and what needs attention. Every view shares it."""

from collections import Counter
from typing import Any, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.health.checks import require_readable, why_writes_fail
from memorix.jobs.control import failing_jobs, list_jobs
from memorix.knowledge.claims.report import judgements
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace
from memorix.ledgers.relatives import unseen_ledgers
from memorix.project import Project

_MOST_JUDGED = 2000  # so that a view opens quickly, however many claims there are


class WorkspaceSummary(TypedDict):
    mode: str  # private or versioned
    path: str
    pages: int
    workflows: int


class OtherLedger(TypedDict):
    finding: str
    command: str  # that merges it


class Attention(TypedDict):
    root: str
    enabled: bool
    snapshot: dict[str, Any]
    claims: int  # live ones, the user's included
    freshness: dict[str, int]  # of the anchored claims that were judged
    stale: int  # of those, the ones that a change of the code here puts in doubt
    all_judged: bool  # False: there are more anchored claims than `most_judged`, and only the newest count
    most_judged: int
    review: dict[str, int]  # the queue, by kind
    workspace: WorkspaceSummary | None
    broken_links: int
    failing_jobs: int
    other_ledgers: list[OtherLedger]  # that may be this project's
    faults: dict[str, str]  # the error's message, for each of `workspace`, `jobs` and `writes` that fails


@operation
def attention(project: Project, *, judge_all: bool = False) -> Attention:
    """It never waits for a scan. Without `judge_all`, old claims may go unjudged."""
    from memorix.knowledge.workspace.review.items import queue

    memory, checkout = project.memory, project.checkout()
    faults = {}
    if fault := why_writes_fail(project):
        faults["writes"] = fault.problem
        for scope in ("project", "user"):  # or the first read would wait for a lock all over again
            require_readable(memory.shelf(scope).folder)
    memory.take_in(checkout=checkout)
    most = memory.count if judge_all else _MOST_JUDGED
    anchored = memory.newest_anchored(most + 1)
    judged = judgements(memory.of_this_worktree(anchored[:most]), project.checkout)
    try:
        workspace = project.workspace()
    except UnusableWorkspace as error:
        workspace, faults["workspace"] = None, str(error)
    try:
        failing = failing_jobs(list_jobs(project))
    except MemorixError as error:
        failing, faults["jobs"] = [], str(error)
    return {
        "root": str(project.root),
        "enabled": project.settings.enabled,
        "snapshot": checkout.snapshot.to_json(),
        "claims": memory.count,
        "freshness": dict(Counter(one.freshness for one in judged)),
        "stale": sum(one.is_stale for one in judged),
        "all_judged": len(anchored) <= most,
        "most_judged": most,
        "review": dict(Counter(item.kind for item in queue(memory, workspace))),
        "workspace": _summary(workspace) if workspace else None,
        "broken_links": _broken_links(workspace) if workspace else 0,
        "failing_jobs": len(failing),
        "other_ledgers": [
            {"finding": one.finding, "command": one.command} for one in unseen_ledgers(project)
        ],
        "faults": faults,
    }


def _summary(workspace: Workspace) -> WorkspaceSummary:
    return {
        "mode": workspace.mode,
        "path": workspace.shown(),
        "pages": len(workspace.files("pages")),
        "workflows": len(workspace.files("workflows")),
    }


def _broken_links(workspace: Workspace) -> int:
    from memorix.knowledge.workspace.pages.lint import broken_links

    return len(broken_links(workspace))
