"""Background jobs: signal that something happened, list them, run them now, and cancel them."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.jobs.queue import KINDS, PRIORITIES, Failure, JobJson, Queue, start_workers
from memorix.knowledge.claims.ageing import ARCHIVED_AFTER
from memorix.knowledge.ingested import is_following
from memorix.knowledge.passages.keeping import is_keeping
from memorix.project import ACTIVITY_NAME, Project
from memorix.store.sqlite import open_disposable, waiting

_log = logging.getLogger(__name__)

Signal = Literal[
    "index_behind", "ingest_due", "transcripts_due", "snapshot_seen", "claim_written", "run_recorded"
]

# What a signal asks for in a project that has a workspace.
_WANTED: dict[Signal, tuple[str, ...]] = {
    "snapshot_seen": ("claim-requalification", "stale-artifact-review"),
    "claim_written": ("wiki-compile", "stale-artifact-review"),
    "run_recorded": ("workflow-analysis",),
}
_WRITER_WAIT_MS = 500


class Jobs(TypedDict):
    jobs: list[JobJson]
    failures: list[Failure]  # newest first


class CancelledJobs(Jobs):
    cancelled: int


def signal(project: Project, what: Signal, snapshot: str | None = None) -> None:
    """Queues the jobs that follow from an event, and sees that workers run. It never fails its caller.

    A `snapshot` counts once. A read never waits for the queue: its next call signals again.
    """
    db = project.activity
    try:
        with waiting(db, _WRITER_WAIT_MS if what in ("claim_written", "run_recorded", "ingest_due") else 0):
            queue = Queue(db, project.clock)
            if snapshot and queue.mark("snapshot", project.root) == snapshot:
                return
            if kinds := _wanted(project, what):
                queue.ask(kinds, project.root)
            if snapshot:
                queue.set_mark("snapshot", project.root, snapshot)
            if project.settings.worker and project.settings.enabled:
                start_workers(queue, project.home, environ=project.environ)
    except (sqlite3.Error, OSError, MemorixError) as error:
        _log.info("No job was queued: %s", error)


@operation
def list_jobs(project: Project, kind: str | None = None) -> Jobs:
    """The state of each job, or of one kind, and the latest failures."""
    with _opened(project) as queue:
        return _report(queue, _known(kind) if kind else None)


@operation
def run_jobs(project: Project, kind: str | None = None) -> Jobs:
    """Runs what is queued or has failed, and this `kind`, now. `failures` holds those of this run."""
    from memorix.jobs.worker import run_next

    with _opened(project) as queue:
        last = max((one["id"] for one in queue.failures()), default=0)
        queue.ask([_known(kind)] if kind else [], project.root)
        queue.hurry(retry=True)
        while any(run_next(queue, project.home, one, project.clock) for one in reversed(PRIORITIES)):
            queue.hurry(retry=False)  # what the job asked for
        return _report(queue, after=last)


@operation
def cancel_jobs(project: Project, kind: str | None = None) -> CancelledJobs:
    """Cancels the jobs of a kind, or all. One that is running stops at its next step."""
    with _opened(project) as queue:
        count = queue.cancel(kind and _known(kind))
        return {**_report(queue), "cancelled": count}


def failing_jobs(report: Jobs) -> list[JobJson]:
    """Those whose last attempt failed, whether or not another is due."""
    return [job for job in report["jobs"] if job["state"] in ("failed", "queued") and job["attempts"]]


def _wanted(project: Project, what: Signal) -> list[str]:
    if what == "index_behind":
        return ["snapshot-refresh"]
    if what == "transcripts_due":
        return ["conversations"] * is_keeping(project)
    if what == "ingest_due":
        return ["ingest"] * is_following(project.memory) + _wanted(project, "transcripts_due")
    follows = what == "snapshot_seen" and is_following(project.memory)
    has_workspace = project.settings.workspace is not None or project.workspace() is not None
    # A claim that was never used has been idle for as long as the project has been in use.
    old_enough = project.memory.usage.days_of_use() >= ARCHIVED_AFTER
    return [
        *(_WANTED[what] if has_workspace else ()),
        *["ingest"] * follows,
        *["claim-archiving"] * old_enough,
    ]


def _known(kind: str) -> str:
    name = kind.strip().lower().replace("_", "-").replace(" ", "-")
    if name not in KINDS:
        raise MemorixError(f"There is no job {one_line(kind, 40)!r}. The kinds are: {', '.join(KINDS)}.")
    return name


@contextmanager
def _opened(project: Project) -> Iterator[Queue]:
    """A connection of its own, since the project's never waits."""
    file = project.home / ACTIVITY_NAME
    try:
        with closing(open_disposable(file, "")) as db:
            yield Queue(db, project.clock)
    except (sqlite3.Error, OSError) as error:
        raise MemorixError(
            f"Cannot use the job queue {file}: {error}.", "Try again, or delete it."
        ) from error


def _report(queue: Queue, kind: str | None = None, after: int = 0) -> Jobs:
    return {
        "jobs": [job for job in queue.jobs() if kind in (None, job["kind"])],
        "failures": [one for one in queue.failures() if one["id"] > after and kind in (None, one["kind"])],
    }
