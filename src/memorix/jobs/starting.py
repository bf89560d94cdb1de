"""Starts a detached worker for each lane that needs one."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from memorix.jobs.kinds import Lane
from memorix.jobs.queue import Queue

_WINDOWS_FLAGS = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP", "BELOW_NORMAL_PRIORITY_CLASS")


def start_workers(queue: Queue, home: Path, but: Lane | None = None) -> None:
    for lane in queue.call(but):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "memorix.jobs.worker", str(home), lane],
            cwd=home.anchor,  # so that it keeps no folder from being removed
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
        )
        threading.Thread(target=process.wait, daemon=True).start()  # or a server would collect zombies
