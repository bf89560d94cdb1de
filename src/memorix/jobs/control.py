"""Background jobs: signal that something happened, list them, run them now, and cancel them."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TypedDict

from memorix.core.clock import minute
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.jobs.queue import KINDS, LANES, WANTED, Failure, JobJson, Queue, Signal, start_workers
from memorix.knowledge.claims.ageing import ARCHIVED_AFTER
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.ingested import is_following
from memorix.project import Project
from memorix.store.sqlite import open_disposable

_log = logging.getLogger(__name__)

_WRITER_WAIT_MS = 500
_FAILURES_SHOWN = 5


class Jobs(TypedDict):
    jobs: list[JobJson]
    failures: list[Failure]  # newest first
    message: str


def signal(project: Project, what: Signal, snapshot: str | None = None) -> None:
    """Queues the jobs that follow from an event, and sees that workers run. It never fails its caller.

    A `snapshot` counts once. A read never waits for the queue: its next call signals again.
    """
    db = project.activity
    waits = what in ("claim", "run", "unread")
    try:
        if waits:
            db.execute(f"PRAGMA busy_timeout = {_WRITER_WAIT_MS}")
        queue = Queue(db, project.clock)
        if snapshot and queue.mark("snapshot", project.root) == snapshot:
            return
        if kinds := _wanted(project, what):
            queue.ask(kinds, project.root)
        if snapshot:
            queue.set_mark("snapshot", project.root, snapshot)
        if project.settings.worker and project.settings.enabled:
            start_workers(queue, project.home)
    except (sqlite3.Error, OSError, MemorixError) as error:
        _log.info("No job was queued: %s", error)
    finally:
        if waits:
            db.execute("PRAGMA busy_timeout = 0")


@operation
def list_jobs(project: Project, kind: str | None = None) -> Jobs:
    """The state of each job, or of one kind, and the latest failures."""
    with _opened(project) as db:
        return _report(project, Queue(db, project.clock), kind and _known(kind))


@operation
def run_jobs(project: Project, kind: str | None = None) -> Jobs:
    """Runs what is queued or has failed, and this `kind`, now. `failures` holds those of this run."""
    from memorix.jobs.worker import run_next

    with _opened(project) as db:
        queue = Queue(db, project.clock)
        last = max((one["id"] for one in queue.failures()), default=0)
        queue.ask([_known(kind)] if kind else [], project.root)
        queue.hurry(retry=True)
        while any(run_next(db, project.home, lane, project.clock) for lane in reversed(LANES)):
            queue.hurry(retry=False)  # what the job asked for
        return _report(project, queue, after=last)


@operation
def cancel_jobs(project: Project, kind: str | None = None) -> Jobs:
    """Cancels the jobs of a kind, or all. One that is running stops at its next step."""
    with _opened(project) as db:
        queue = Queue(db, project.clock)
        count = queue.cancel(kind and _known(kind))
        return {
            **_report(project, queue),
            "message": f"Cancelled {count}." if count else "No such job is open.",
        }


def _wanted(project: Project, what: Signal) -> list[str]:
    if what == "unscanned":
        return ["snapshot-refresh"]
    if what == "unread":
        return ["ingest"] * is_following(project.memory)
    follows = what == "snapshot" and is_following(project.memory)
    has_workspace = project.settings.workspace is not None or project.workspace() is not None
    # A claim that was never used has been idle for as long as the project has been in use.
    old_enough = project.memory.usage.idle_days(Claim("")) >= ARCHIVED_AFTER
    return [
        *(WANTED[what] if has_workspace else ()),
        *["ingest"] * follows,
        *["claim-archiving"] * old_enough,
    ]


def _known(kind: str) -> str:
    name = kind.strip().lower().replace("_", "-").replace(" ", "-")
    if name not in KINDS:
        raise MemorixError(f"There is no job {one_line(kind, 40)!r}. The kinds are: {', '.join(KINDS)}.")
    return name


@contextmanager
def _opened(project: Project) -> Iterator[sqlite3.Connection]:
    """A connection of its own, since the project's never waits."""
    file = project.home / "activity.db"
    try:
        with closing(open_disposable(file, "")) as db:
            yield db
    except (sqlite3.Error, OSError) as error:
        raise MemorixError(f"Cannot use the job queue {file}: {error}. Try again, or delete it.") from error


def _report(project: Project, queue: Queue, kind: str | None = None, after: int = 0) -> Jobs:
    listed = [job for job in queue.jobs() if not kind or job["kind"] == kind]
    failures = [one for one in queue.failures() if one["id"] > after and (not kind or one["kind"] == kind)]
    lines = []
    for job in listed:
        when = f"due {minute(job['due'])}" if job["due"] else minute(job["at"])
        notes = [
            job["result"] if job["state"] == "done" else None,
            f"attempts: {job['attempts']}" if job["attempts"] else None,
            f"in {one_line(job['worktree'])}" if job["worktree"] != str(project.root) else None,
        ]
        lines.append(f"{job['kind']:22} {job['state']:9} {when}  {'; '.join(filter(None, notes))}".rstrip())
    lines += [
        f"{one['kind']} failed at {minute(one['at'])}, attempt {one['attempt']}: {one['error']}"
        for one in failures[:_FAILURES_SHOWN]
    ]
    return {"jobs": listed, "failures": failures, "message": "\n".join(lines) or "There are no jobs."}
