"""A low-priority process that drains one lane of a project's queue and exits."""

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
from memorix.jobs.queue import LANES, LINGER_SECONDS, Job, Lane, Queue, start_workers
from memorix.store.sqlite import open_disposable

_log = logging.getLogger(__name__)

ACTIVITY_NAME = "activity.db"
_RENEW_SECONDS = 1  # also how soon a job learns that it was cancelled


def run_next(db: sqlite3.Connection, home: Path, lane: Lane, clock: Clock) -> bool:
    """Runs one job, and keeps its result or its failure. False if none is due."""
    queue = Queue(db, clock)
    if not (job := queue.take(lane)):
        return False
    stop = threading.Event()
    with _leased(job, home, clock, stop):
        from memorix.jobs.site import Site, Stopped
        from memorix.jobs.work import WORK

        try:
            with closing(Site(job.root, home, db, clock, stop)) as site:
                result = WORK[job.kind](site) if site.is_current() else None
        except Stopped:
            _log.info("%s was stopped.", job.kind)
        except Exception as error:  # noqa: BLE001 (kept with the job, whatever it is)
            known = isinstance(error, MemorixError)
            queue.fail(job, str(error) if known else f"{type(error).__name__}: {error}")
        else:
            queue.finish(job, result)
    return True


@contextmanager
def _leased(job: Job, home: Path, clock: Clock, stop: threading.Event) -> Iterator[None]:
    """Renews the lease from a thread, and sets `stop` once it is lost."""
    done = threading.Event()

    def keep(queue: Queue) -> None:
        while not done.wait(_RENEW_SECONDS):
            try:
                if not ((home / ACTIVITY_NAME).exists() and queue.renew(job)):
                    stop.set()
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


def _serve(home: Path, lane: Lane) -> None:
    file = home / ACTIVITY_NAME
    if not file.exists():
        return
    with closing(open_disposable(file, "")) as db:
        queue = Queue(db, system_clock)
        while file.exists():  # a data folder that was deleted meanwhile is not made again
            if run_next(db, home, lane, system_clock):
                start_workers(queue, home, but=lane)  # for what the job asked for
            elif (wait := queue.wait(lane)) is not None and wait <= LINGER_SECONDS:
                time.sleep(wait + 0.01)
            else:
                return


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    _serve(Path(sys.argv[1]), next(lane for lane in LANES if lane == sys.argv[2]))
