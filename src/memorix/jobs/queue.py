"""Jobs in the activity file: one per kind and worktree, leased to a worker, retried with backoff."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, cast

from memorix.core.clock import Clock, timestamp
from memorix.core.ids import new_id
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.store.sqlite import tables, transaction

Priority = Literal["quick", "slow"]  # each has a worker of its own, so a scan never holds up a lint
Counts = dict[str, int]  # what a job did

PRIORITIES: tuple[Priority, ...] = ("quick", "slow")
LEASE_SECONDS = 15
LINGER_SECONDS = 3  # the longest that a worker waits for a job to come due
_CALL_SECONDS = 10  # in which a worker that was called is expected to take a job
_MOST_ATTEMPTS = 4
_FIRST_BACKOFF_SECONDS = 10
_FAILED_REST_SECONDS = 3600
_FAILURES_KEPT = 100
# Worktrees come and go, and each leaves rows behind.
_ENDED_KEPT = 200
_MARKS_KEPT = 1000
# `not_before` is a job's delay, lease, backoff and rest in one. A row outlives its job, to keep that rest.
# The column `lane` holds its priority.
_TABLES = (
    """CREATE TABLE IF NOT EXISTS jobs (
    kind TEXT NOT NULL, root BLOB NOT NULL, lane TEXT NOT NULL, state TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, again INTEGER NOT NULL DEFAULT 0, lease TEXT,
    touched REAL NOT NULL, not_before REAL NOT NULL, called REAL NOT NULL DEFAULT 0, result TEXT,
    PRIMARY KEY (kind, root))""",
    """CREATE TABLE IF NOT EXISTS job_failures (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, attempt INTEGER NOT NULL, error TEXT)""",
    "CREATE TABLE IF NOT EXISTS job_marks (name TEXT, root BLOB, value TEXT, PRIMARY KEY (name, root))",
)
# A clock that was set back would strand a job, so it is also due when the time is well before `touched`.
_WAIT = "iif(touched > :now + 60, 0, max(not_before - :now, 0))"
_OPEN = "state IN ('queued', 'running')"
_NO_WORKER = f"lane NOT IN (SELECT lane FROM jobs WHERE state = 'running' AND {_WAIT} > 0)"
_THIS = "kind = :kind AND root = :root"
_HELD = f"{_THIS} AND lease = :lease AND state = 'running'"
_WINDOWS_FLAGS = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP", "BELOW_NORMAL_PRIORITY_CLASS")


class Kind(NamedTuple):
    priority: Priority
    delay: float = 0  # seconds before it starts, in which a burst of signals becomes one job
    rest: float = 0  # seconds after it succeeds before it runs again


# Jobs that are due run in this order.
KINDS = {
    "snapshot-refresh": Kind("slow"),
    "ingest": Kind("slow", rest=10),
    "conversations": Kind("slow", rest=10),
    "claim-requalification": Kind("slow", rest=60),
    "wiki-compile": Kind("quick", delay=2),
    "wiki-lint": Kind("quick"),
    "workflow-analysis": Kind("quick"),
    "stale-artifact-review": Kind("slow", delay=2, rest=600),
    "claim-archiving": Kind("slow", rest=86_400),
}


class Job(NamedTuple):
    kind: str
    root: Path
    attempts: int
    lease: str


class JobJson(TypedDict):
    kind: str
    worktree: str
    state: str  # queued, running, done, failed or cancelled
    attempts: int
    at: str  # when it entered that state, or last renewed its lease
    due: str | None  # of a queued job
    result: Counts | str | None  # of its last success; a line of text where 1.2.0 stored it


class Failure(TypedDict):
    id: int
    at: str
    kind: str
    attempt: int
    error: str


class Queue:
    def __init__(self, db: sqlite3.Connection, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        for table in _TABLES:
            db.execute(table)

    def ask(self, kinds: Iterable[str], root: Path) -> None:
        """Queues each job unless it is queued. One that is running may have read too early: it runs again."""
        with transaction(self._db):
            for kind in kinds:
                self._run(
                    "INSERT INTO jobs (kind, root, lane, state, touched, not_before)"
                    " VALUES (:kind, :root, :priority, 'queued', :now, :now + :delay)"
                    " ON CONFLICT (kind, root) DO UPDATE SET again = (state = 'running'),"
                    f" not_before = iif({_OPEN}, not_before, :now + max({_WAIT}, :delay)),"
                    f" touched = iif({_OPEN}, touched, :now), attempts = iif({_OPEN}, attempts, 0),"
                    f" state = iif({_OPEN}, state, 'queued')",
                    kind=kind,
                    root=root,
                    **KINDS[kind]._asdict(),
                )

    def call_workers(self, but: Priority | None = None) -> list[Priority]:
        """The priorities that have work and no worker. The caller is to start one for each."""
        soon = f"{_OPEN} AND {_WAIT} <= {LINGER_SECONDS} AND {_NO_WORKER}"
        # A worker that was called a moment ago may not have taken its lease yet.
        expected = f"SELECT lane FROM jobs WHERE {_OPEN} AND abs(called - :now) < {_CALL_SECONDS}"
        wanted = f"{soon} AND lane NOT IN ({expected}) AND lane IS NOT :but"
        if not self._run(f"SELECT 1 FROM jobs WHERE {wanted}", but=but).fetchall():
            return []
        with transaction(self._db):
            rows = self._run(f"SELECT DISTINCT lane FROM jobs WHERE {wanted}", but=but)
            priorities = [priority for (priority,) in rows]
            for priority in priorities:
                self._run(
                    f"UPDATE jobs SET called = :now WHERE lane = :priority AND {soon}", priority=priority
                )
        return priorities

    def take(self, priority: Priority) -> Job | None:
        """The job that has been due longest, one whose worker has died included."""
        order = {kind: at for at, kind in enumerate(KINDS)}
        with transaction(self._db):
            self._tidy()
            due = self._run(
                "SELECT not_before, kind, root, attempts, state FROM jobs"
                f" WHERE lane = :priority AND {_OPEN} AND {_WAIT} = 0 AND {_NO_WORKER}",
                priority=priority,
            ).fetchall()
            for _, kind, root, attempts, state in sorted(due, key=lambda row: (int(row[0]), order[row[1]])):
                job = Job(kind, Path(os.fsdecode(root)), attempts + 1, new_id())
                if state == "running":
                    self._keep_failure(kind, attempts, "Its worker died.")
                if attempts < _MOST_ATTEMPTS:
                    leased = "lease = :lease, again = 0, attempts = :attempts"
                    self._set(job, _THIS, "running", LEASE_SECONDS, leased)
                    self._run("UPDATE jobs SET called = 0 WHERE lane = :priority", priority=priority)
                    return job
                self._set(job, _THIS, "failed", _FAILED_REST_SECONDS)
        return None

    def wait(self, priority: Priority) -> float | None:
        """Seconds until the next job of this priority is due. None if there is none, or it has a worker."""
        query = f"SELECT min({_WAIT}) FROM jobs WHERE lane = :priority AND {_OPEN} AND {_NO_WORKER}"
        seconds: float | None = self._run(query, priority=priority).fetchone()[0]
        return seconds

    def renew(self, job: Job) -> bool:
        """False if the job is no longer this worker's: it was cancelled, or taken over."""
        return self._set(job, _HELD, "running", LEASE_SECONDS)

    def finish(self, job: Job, counts: Counts | None) -> None:
        """With None there was nothing to work on, and the job leaves no trace."""
        kind, result = KINDS[job.kind], None if counts is None else json.dumps(counts)
        with transaction(self._db):
            if result is None:
                self._run(f"DELETE FROM jobs WHERE {_HELD} AND NOT again", **job._asdict())
            more = "attempts = 0, result = :result"
            self._set(job, f"{_HELD} AND again", "queued", max(kind.rest, kind.delay), more, result=result)
            self._set(job, _HELD, "done", kind.rest, more, result=result)

    def fail(self, job: Job, error: str) -> None:
        last = job.attempts >= _MOST_ATTEMPTS
        seconds = _FAILED_REST_SECONDS if last else _FIRST_BACKOFF_SECONDS * 4 ** (job.attempts - 1)
        with transaction(self._db):
            if self._set(job, _HELD, "failed" if last else "queued", seconds):
                self._keep_failure(job.kind, job.attempts, error)

    def cancel(self, kind: str | None = None) -> int:
        """Of one kind, or all. Returns how many there were."""
        return self._run(
            "UPDATE jobs SET state = 'cancelled', touched = :now, not_before = :now, called = 0"
            f" WHERE {_OPEN} AND kind = coalesce(:kind, kind)",
            kind=kind,
        ).rowcount

    def hurry(self, retry: bool) -> None:
        """Makes the queued jobs due now; those that have failed too, with `retry`."""
        self._run(
            "UPDATE jobs SET not_before = :now, attempts = iif(state = 'failed', 0, attempts),"
            " state = 'queued' WHERE state IN ('queued', 'failed') AND (:retry OR attempts = 0)",
            retry=retry,
        )

    def mark(self, name: str, root: Path) -> str | None:
        """What was last noted under `name`, to tell a change from a repeat."""
        row = self._run(
            "SELECT value FROM job_marks WHERE name = :name AND root = :root", name=name, root=root
        )
        return next((str(value) for (value,) in row.fetchall()), None)

    def set_mark(self, name: str, root: Path, value: str) -> None:
        self._run(
            "INSERT OR REPLACE INTO job_marks VALUES (:name, :root, :value)",
            name=name,
            root=root,
            value=value,
        )
        self._run(f"DELETE FROM job_marks WHERE rowid <= (SELECT max(rowid) FROM job_marks) - {_MARKS_KEPT}")

    def jobs(self) -> list[JobJson]:
        """A job whose lease has run out is queued: its worker has died."""
        select = f"*, iif(state = 'running' AND {_WAIT} = 0, 'queued', state) AS shown"
        now = {"now": self._clock().timestamp()}
        return [
            {
                "kind": row["kind"],
                "worktree": os.fsdecode(row["root"]),
                "state": row["shown"],
                "attempts": row["attempts"],
                "at": _time(row["touched"]),
                "due": _time(row["not_before"]) if row["shown"] == "queued" else None,
                "result": _result(row["result"]),
            }
            for row in tables(self._db).query(f"SELECT {select} FROM jobs ORDER BY root, kind", now)
            if row["kind"] in KINDS
        ]

    def failures(self) -> list[Failure]:
        """Newest first."""
        rows = tables(self._db).table("job_failures").rows_where(order_by="id DESC")
        return [cast("Failure", row | {"error": row["error"] or "Erased by a purge."}) for row in rows]

    def _keep_failure(self, kind: str, attempt: int, error: str) -> None:
        at, error = timestamp(self._clock()), one_line(redact(error), 1000)
        failures = tables(self._db).table("job_failures")
        failures.insert({"at": at, "kind": kind, "attempt": attempt, "error": error})
        failures.delete_where("id <= (SELECT max(id) FROM job_failures) - ?", [_FAILURES_KEPT])

    def _tidy(self) -> None:
        """Drops the jobs of kinds that only another release has, and the oldest of those that have ended."""
        known = ", ".join(f"'{kind}'" for kind in KINDS)
        self._run(f"DELETE FROM jobs WHERE kind NOT IN ({known}) AND NOT (state = 'running' AND {_WAIT} > 0)")
        self._run(
            "DELETE FROM jobs WHERE rowid IN (SELECT rowid FROM jobs"
            f" WHERE NOT {_OPEN} ORDER BY touched DESC LIMIT -1 OFFSET {_ENDED_KEPT})"
        )

    def _set(self, job: Job, where: str, state: str, seconds: float, more: str = "", **values: Any) -> bool:
        changes = ", ".join(
            filter(None, ("state = :state, touched = :now, not_before = :now + :seconds", more))
        )
        statement = f"UPDATE jobs SET {changes} WHERE {where}"
        return self._run(statement, **job._asdict(), state=state, seconds=seconds, **values).rowcount > 0

    def _run(self, statement: str, **values: Any) -> sqlite3.Cursor:
        if "root" in values:
            values["root"] = os.fsencode(values["root"])
        return self._db.execute(statement, {**values, "now": self._clock().timestamp()})


def _result(stored: str | None) -> Counts | str | None:
    return cast("Counts", json.loads(stored)) if stored and stored.startswith("{") else stored


def _time(seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(seconds, UTC))


def start_workers(
    queue: Queue, home: Path, but: Priority | None = None, environ: Mapping[str, str] = os.environ
) -> None:
    """Starts a detached worker for each priority that needs one. In a server, `environ` may be a hook's."""
    for priority in queue.call_workers(but):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "memorix.jobs.worker", str(home), priority],
            cwd=home.anchor,  # so that it keeps no folder from being removed
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **environ, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
        )
        threading.Thread(target=process.wait, daemon=True).start()  # or a server would collect zombies
