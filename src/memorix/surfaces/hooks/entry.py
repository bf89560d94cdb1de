"""The hook as a process. It always ends in time and with status 0, since another status can stop an agent.

An agent starts it for every prompt and tool call, so it imports nothing before it is needed, and hands
its event to a running server where there is one.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
from contextlib import suppress

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_INPUT, size
from memorix.surfaces.hooks import relay

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

_SECONDS = 5.0


def main(arguments: Sequence[str]) -> NoReturn:
    """Options are read by hand, since importing click would take longer than most events do."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    options = dict(zip(words, words[1:], strict=False))  # noqa: RUF007
    folder = options.get("--project") or options.get("--cwd") or os.environ.get("MEMORIX_PROJECT_ROOT")
    run(options.get("--agent", ""), options.get("--event", ""), folder or "")


def run(agent: str, name: str, folder: str) -> NoReturn:
    gc.disable()  # the process ends before its garbage matters
    os.environ["TIKTOKEN_CACHE_DIR"] = ""  # an exact count of tokens would double the time
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    request = relay.Request(agent, name, folder, _seconds(), dict(os.environ))
    outcome: list[str | Exception] = []

    def work() -> None:
        try:
            request.data = _input()
            outcome.append(_respond(request))
        except Exception as error:  # noqa: BLE001
            outcome.append(error)

    # In a thread, so that a wait for a lock, for git or for stdin can be left behind.
    worker = threading.Thread(target=work, daemon=True)
    try:
        worker.start()
        worker.join(request.seconds)
        late = f"It gave up after {request.seconds:g} s: a lock, git or its input kept it waiting."
        if isinstance(result := outcome[0] if outcome else MemorixError(late), Exception):
            reporter = threading.Thread(target=_report, args=(result, request), daemon=True)
            reporter.start()
            reporter.join(_SECONDS / 2)
        elif result:
            print(result, flush=True)
    finally:
        os._exit(0)


def _respond(request: relay.Request) -> str:
    if (answered := relay.ask(request)) is not None:
        return answered
    from memorix.surfaces.hooks.dispatch import event_of, respond

    event = event_of(request)
    return respond(event) if event else ""


def _input() -> object:
    # Not through `sys.stdin`, whose lock a thread that is left behind would keep.
    data = bytearray()
    while more := os.read(0, 1 << 20):
        data += more
        if len(data) > LARGEST_INPUT:
            raise MemorixError(f"Its input is over the limit of {size(LARGEST_INPUT)}.")
        if len(data) == len(more) and more.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):  # some agents leave the pipe open
                return json.loads(more)
    from memorix.core.text import decode

    try:
        return json.loads(decode(bytes(data)))
    except (ValueError, RecursionError):
        return None


def _seconds() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("MEMORIX_HOOK_SECONDS", ""))) < 600:
            return seconds
    return _SECONDS


def _report(error: Exception, request: relay.Request) -> None:
    from pathlib import Path

    from memorix.core.config import load_settings
    from memorix.health.hook_log import note_failure
    from memorix.surfaces.hooks.dispatch import event_of
    from memorix.surfaces.wording.failures import describe

    if os.environ.get("MEMORIX_DEBUG"):
        import traceback

        traceback.print_exception(error)
    agent, name, folder = request.agent, request.event, Path(request.here, request.folder)
    with suppress(Exception):  # reading the event may be what failed
        if event := event_of(request):
            agent, name, folder = event.agent, event.hook.event, event.folder
    message = describe(error)
    with suppress(OSError, ValueError):  # then stderr is the only place left
        note_failure(load_settings(None).data_dir, agent, name, folder, message)
    print(f"memorix: the hook did nothing. {message}", file=sys.stderr, flush=True)
