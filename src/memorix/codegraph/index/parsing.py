"""Parses files into segments: a few in this process, many in parallel ones that can be killed."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph import providers
from memorix.codegraph.files import Skipped, as_source, is_generated, read_bytes
from memorix.codegraph.index.builder import Builder
from memorix.codegraph.index.segment import save
from memorix.codegraph.snapshot import is_content_id
from memorix.core.errors import MemorixError
from memorix.core.operations import stop_if_cancelled
from memorix.repo.git import GitError, read_objects
from memorix.repo.state import blob_id

Progress = Callable[[int, int], None]

OWN = ":own"  # ends the key of a file that is wanted even if it looks generated

_SEGMENT_BYTES = 3_000_000  # of source: this bounds a parser's memory, and the work that a kill loses
_STUCK_SECONDS = 60
_REPORT_SECONDS = 0.02  # waking for every file would cost a twentieth of the scan
_MOST_PROCESSES = 8


class Wanted(NamedTuple):
    key: str
    path: str
    blob: str


def parse_into(builder: Builder, root: Path, file: Wanted, limit: int) -> None:
    """Adds the file, or the reason to leave it out. One that can't be read now is left for later."""
    stop_if_cancelled()
    try:
        source = as_source(_content(root, file, limit), file.path)
        if not file.key.endswith(OWN) and is_generated(source):
            raise Skipped("generated")
    except Skipped as skipped:
        if str(skipped) != "unreadable":
            builder.skip(file.key, str(skipped))
    else:
        builder.add(file.key, source, providers.outline(file.path, source))


def _content(root: Path, file: Wanted, limit: int) -> bytes:
    """Exactly what the id names: an edit since the listing must not be filed under the old id."""
    content = read_bytes(root, file.path, limit)
    if not is_content_id(file.blob) or blob_id(content, file.blob) == file.blob:
        return content
    if blob_id(content.replace(b"\r\n", b"\n"), file.blob) == file.blob:
        return content
    try:
        [stored] = read_objects((root / file.path).parent, [file.blob])  # it may be a submodule's
    except GitError as error:
        raise Skipped("unreadable") from error
    if stored is None:
        raise Skipped("unreadable")
    return stored


def parse_in_parallel(
    folder: Path, root: Path, files: Sequence[Wanted], limit: int, progress: Progress | None
) -> list[Wanted]:
    """Writes segments into `folder`. Returns the files on which a parser crashed or hung."""
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(files) // 100 + 1)
    # Each process takes a turn of neighbours, which share their words, so all get a like mix of work.
    shares = [[file for at, file in enumerate(files) if at // 16 % count == n] for n in range(count)]
    events: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()
    processes: list[subprocess.Popen[bytes]] = []
    started = [0] * count
    running = set(range(count))
    try:
        for n, share in enumerate(shares):
            processes.append(_start())
            job = json.dumps([str(folder), str(root), limit, share]).encode()
            threading.Thread(target=_relay, args=(processes[n], job, n, events), daemon=True).start()
        with suppress(queue.Empty):
            while running:
                n, report = events.get(timeout=_STUCK_SECONDS)
                stop_if_cancelled()
                if b"!" in report:
                    cause = report.partition(b"!")[2].decode(errors="replace").strip()
                    raise MemorixError(
                        f"Cannot write the index in {folder}: {cause}.", "Make room or allow it."
                    )
                if not report:
                    running.remove(n)
                    continue
                started[n] += len(report)
                if progress:
                    progress(sum(started), len(files))
    finally:
        for n, process in enumerate(processes):
            if n in running:
                process.kill()
            process.wait()
    failed = [n for n, process in enumerate(processes) if process.returncode]
    if any(not started[n] for n in failed):
        raise MemorixError(f"Cannot start a parser with {sys.executable}.", "Reinstall Memorix.")
    return [shares[n][started[n] - 1] for n in failed]


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may be somebody else's code, off the import path.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _relay(
    process: subprocess.Popen[bytes], job: bytes, n: int, events: queue.SimpleQueue[tuple[int, bytes]]
) -> None:
    assert process.stdin and process.stdout
    with process.stdout:
        with suppress(OSError), process.stdin:  # it has died, which its exit status tells
            process.stdin.write(job)
        while reports := os.read(process.stdout.fileno(), 1 << 16):
            events.put((n, reports))
            time.sleep(_REPORT_SECONDS)
    events.put((n, b""))


def _serve() -> None:
    """A parser process. It writes a line before each file, and so ends when its parent has gone."""
    import gc

    gc.disable()  # it makes no cycles, and collections would cost a fifth of its time
    folder, root, limit, share = json.load(sys.stdin.buffer)
    builder = Builder()
    for done, file in enumerate(share, 1):
        os.write(1, b"\n")
        parse_into(builder, Path(root), Wanted(*file), limit)
        if builder.keys and (builder.bytes > _SEGMENT_BYTES or done == len(share)):
            try:
                save(Path(folder), builder.segment())
            except OSError as error:
                os.write(1, f"!{error.strerror}\n".encode())
                return
            builder = Builder()


if __name__ == "__main__":
    _serve()
