"""The project at a glance: what is known, and what needs attention. Every view shares it."""

from typing import Any, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.health.checks import require_readable, why_writes_fail
from memorix.jobs.control import failing_jobs, list_jobs
from memorix.knowledge.claims.tally import STALE, tally_of
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace
from memorix.ledgers.relatives import unseen_ledgers
from memorix.project import Project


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
    claims: int  # in use, the user's included; drafts are in `review`
    verdicts: dict[str, int]  # of those that are anchored, by the tally's groups
    freshness: dict[str, int]  # of the anchored claims that were judged
    stale: int  # the claims that a change of the code here puts in doubt
    all_judged: bool
    review: dict[str, int]  # the queue, by kind
    workspace: WorkspaceSummary | None
    broken_links: int
    failing_jobs: int
    other_ledgers: list[OtherLedger]  # that may be this project's
    faults: dict[str, str]  # the error's message, for each of `workspace`, `jobs` and `writes` that fails


@operation
def attention(project: Project, *, judge_all: bool = False) -> Attention:
    """It never waits for a scan. Without `judge_all`, claims may be left for a later call."""
    from memorix.knowledge.workspace.review.items import counts

    memory, checkout = project.memory, project.checkout()
    faults = {}
    if fault := why_writes_fail(project):
        faults["writes"] = fault.problem
        for scope in ("project", "user"):  # or the first read would wait for a lock all over again
            require_readable(memory.shelf(scope).folder)
    tally = tally_of(memory, checkout)
    if judge_all:
        tally.doubt_all()
        tally.advance(memory, checkout, float("inf"))
    try:
        workspace = project.workspace()
    except UnusableWorkspace as error:
        workspace, faults["workspace"] = None, str(error)
    try:
        failing = failing_jobs(list_jobs(project))
    except MemorixError as error:
        failing, faults["jobs"] = [], str(error)
    verdicts, review = tally.counts(), counts(memory, workspace)
    return {
        "root": str(project.root),
        "enabled": project.settings.enabled,
        "snapshot": checkout.snapshot.to_json(),
        "claims": memory.count - review.get("draft", 0),
        "verdicts": verdicts,
        "freshness": tally.freshness(),
        "stale": sum(verdicts.get(group, 0) for group in STALE),
        "all_judged": "unjudged" not in verdicts,
        "review": review,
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
