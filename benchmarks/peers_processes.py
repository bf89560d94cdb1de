"""Runs a tool with a throw-away home and no network, and watches its whole process tree. Linux only."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_UNSHARE = ("unshare", "--net", "--map-root-user")
_SWITCHES = ("DO_NOT_TRACK", "CODEGRAPH_NO_DOWNLOAD", "CODEGRAPH_NO_DAEMON", "HF_HUB_OFFLINE")
_SAMPLE_SECONDS = 0.02


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


@cache
def offline_prefix() -> tuple[str, ...]:
    """What puts a command in an empty network namespace; nothing where the system refuses one."""
    works = (
        shutil.which("unshare") and not subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode
    )
    return _UNSHARE if works else ()


def _statuses(pid: int) -> Iterator[list[str]]:
    """The fields of /proc/PID/stat that follow the name, for a process and its descendants."""
    with suppress(OSError):  # it has just ended
        yield Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                for child in (thread / "children").read_text().split():
                    yield from _statuses(int(child))


def resident_mb(pid: int) -> float:
    """Pages that processes share are counted for each of them."""
    return sum(int(status[21]) for status in _statuses(pid)) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Sandbox:
    """A worktree, and a home that nothing else uses."""

    def __init__(self, root: Path, home: Path, variables: Mapping[str, str] | None = None) -> None:
        home.mkdir(parents=True)
        self.root = root
        self._log = home / "stderr.log"
        self._environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(home),
            "TMPDIR": str(home),
            "MEMORIX_DATA_DIR": str(home / "memorix"),
            **dict.fromkeys(_SWITCHES, "1"),
            **(variables or {}),
        }

    def start(
        self, command: Sequence[str], streams: int, errors: int | None = None
    ) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [*offline_prefix(), *command],
                cwd=self.root,
                env=self._environment,
                stdin=streams,
                stdout=streams,
                stderr=errors or log,
            )

    def run(self, command: Sequence[str]) -> Cost:
        started, before, peak = time.perf_counter(), os.times(), 0.0
        process = self.start(command, subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, resident_mb(process.pid))
            time.sleep(_SAMPLE_SECONDS)
        seconds, after = time.perf_counter() - started, os.times()
        if process.returncode:
            raise self.failure(command)
        return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), peak)

    def failure(self, command: Sequence[str]) -> SystemExit:
        return SystemExit(f"`{' '.join(command)}` failed:\n{self._log.read_text(errors='replace')[-2000:]}")


class Conversation:
    """A running process that speaks JSON, a line at a time."""

    def __init__(self, sandbox: Sandbox, command: Sequence[str]) -> None:
        self._sandbox, self._command = sandbox, command
        self._process = sandbox.start(command, subprocess.PIPE)

    def send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # `receive` reports it
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self) -> Any:
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise self._sandbox.failure(self._command)

    def resident_mb(self) -> float:
        return resident_mb(self._process.pid)

    def settle(self) -> None:
        """Waits until its background work is over, so that the next measurement has the machine."""
        before = -10
        while abs((ticks := self._ticks()) - before) > 2:
            before = ticks
            time.sleep(0.5)

    def _ticks(self) -> int:
        return sum(int(field) for status in _statuses(self._process.pid) for field in status[11:15])

    def close(self) -> None:
        try:
            self._process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
