"""A background process that runs a project's jobs of one priority, and exits when none is left."""

import logging
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memorix.core.clock import Clock, system_clock
from memorix.core.errors import MemorixError
from memorix.core.operations import Cancellation, Cancelled, interrupted_by
from memorix.jobs.queue import KINDS, LINGER_SECONDS, PRIORITIES, Counts, Job, Priority, Queue, start_workers
from memorix.project import ACTIVITY_NAME, Project
from memorix.store.sqlite import BUSY_SECONDS, open_disposable, waiting

_log = logging.getLogger(__name__)

_RENEW_SECONDS = 1  # also how soon a job learns that it was cancelled


def run_next(queue: Queue, home: Path, priority: Priority, clock: Clock) -> bool:
    """Runs one job, and keeps its result or its failure. False if none is due."""
    if not (job := queue.take(priority)):
        return False
    cancellation = Cancellation(resumable=True)
    with _leased(job, home, clock, cancellation), interrupted_by(cancellation.cancel):
        try:
            with cancellation.applied():
                result = _run(job, home, clock)
        except Cancelled:
            _log.info("%s was stopped.", job.kind)
        except Exception as error:  # noqa: BLE001 (kept with the job, whatever it is)
            known = isinstance(error, MemorixError)
            queue.fail(job, str(error) if known else f"{type(error).__name__}: {error}")
        else:
            queue.finish(job, result)
    return True


def _run(job: Job, home: Path, clock: Clock) -> Counts | None:
    """None if the worktree was removed since the job was queued, or has become another project's."""
    from memorix.jobs.work import WORK

    if not job.root.is_dir():
        return None
    # The queue's own place says where the data is. Whoever runs this job also sees to those that it asks for.
    environ = {**os.environ, "MEMORIX_DATA_DIR": str(home.parents[1]), "MEMORIX_WORKER": "off"}
    with Project(job.root, environ=environ, clock=clock) as project, project.operating():
        if (project.root, project.home) != (job.root, home):
            return None
        project.waits_for_scan = KINDS[job.kind].priority == "slow"
        with waiting(project.activity, int(BUSY_SECONDS * 1000)):
            return WORK[job.kind](project)


@contextmanager
def _leased(job: Job, home: Path, clock: Clock, cancellation: Cancellation) -> Iterator[None]:
    """Renews the lease from a thread, and cancels the job once the lease is lost."""
    done = threading.Event()

    def keep(queue: Queue) -> None:
        while not done.wait(_RENEW_SECONDS):
            try:
                if not ((home / ACTIVITY_NAME).exists() and queue.renew(job)):
                    cancellation.cancel()
            except sqlite3.Error as error:
                _log.info("The lease was not renewed: %s", error)

    with closing(open_disposable(home / ACTIVITY_NAME, "")) as db:
        keeper = threading.Thread(target=keep, args=[Queue(db, clock)])
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()


def _serve(home: Path, priority: Priority) -> None:
    file = home / ACTIVITY_NAME
    if not file.exists():
        return
    with closing(open_disposable(file, "")) as db:
        queue = Queue(db, system_clock)
        while file.exists():  # a data folder that was deleted meanwhile is not made again
            if run_next(queue, home, priority, system_clock):
                start_workers(queue, home, but=priority)  # for what the job asked for
            elif (wait := queue.wait(priority)) is not None and wait <= LINGER_SECONDS:
                time.sleep(wait + 0.01)
            else:
                return


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    _serve(Path(sys.argv[1]), next(one for one in PRIORITIES if one == sys.argv[2]))
