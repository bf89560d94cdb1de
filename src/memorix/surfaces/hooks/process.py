"""The hook as a process, and which handler an event goes to.

It always ends in time and with status 0, since another status can stop an agent.
Handlers are imported when they are needed: most events need none.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_INPUT, size
from memorix.core.text import decode
from memorix.surfaces.hooks.events import Event, answer, read_event

if TYPE_CHECKING:
    from memorix.surfaces.hooks.call import HookCall


_TOOL_MOMENTS = ("before_tool", "after_tool", "tool_failed")
# Their prompts come by an event that can't carry an answer, so any tool's event may owe one.
_ANSWER_LATER = ("cursor", "copilot")


def handle(event: Event) -> str:
    """The text for the model, usually none."""
    moment = event.hook.moment
    if moment in _TOOL_MOMENTS and not (event.tool or event.agent in _ANSWER_LATER):
        return ""
    from memorix.surfaces.hooks.call import HookCall

    with HookCall(event) as call:
        if not call.settings.enabled:
            return ""
        if moment in _TOOL_MOMENTS:
            from memorix.surfaces.hooks.tools import on_tool

            if event.hook.speaks and event.agent in _ANSWER_LATER:
                _catch_up(call)
            on_tool(call)
            if call.said and not event.hook.speaks:
                with call.editing() as conversation:
                    conversation.unsaid += call.said
                return ""
        elif moment == "prompt":
            from memorix.surfaces.hooks.prompts import on_prompt

            if event.hook.speaks:
                _catch_up(call)
            on_prompt(call)
        else:
            from memorix.surfaces.hooks import lifecycle

            lifecycle.HANDLERS[moment](call)
        if moment in ("start", "after_tool", "tool_failed") and call.root in call.opened:
            from memorix.surfaces.hooks.watchlists import keep_up

            keep_up(call, call.root)  # so that the next routine step need not open the project
        return "\n\n".join(call.said)


def _catch_up(call: HookCall) -> None:
    """Says what earlier events could not."""
    conversation = call.conversation()
    if conversation.compacted and not call.event.reader:
        from memorix.surfaces.hooks.lifecycle import remind

        remind(call)
    if conversation.unsaid:
        with call.editing() as now:
            call.said += now.unsaid
            now.unsaid = []
    if conversation.waiting:
        from memorix.surfaces.hooks.prompts import answer_waiting

        answer_waiting(call)


_SECONDS = 5.0


def main(arguments: Sequence[str]) -> NoReturn:
    """Options are read by hand, since importing click would take longer than most events do."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    options = dict(zip(words, words[1:], strict=False))  # noqa: RUF007
    folder = options.get("--project") or options.get("--cwd") or os.environ.get("MEMORIX_PROJECT_ROOT")
    run(options.get("--agent", ""), options.get("--event", ""), Path(folder).absolute() if folder else None)


def run(agent: str, name: str, folder: Path | None) -> NoReturn:
    os.environ["TIKTOKEN_CACHE_DIR"] = ""  # an exact count of tokens would double the time
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    heard: list[Event] = []
    outcome: list[str | Exception] = []

    def work() -> None:
        try:
            event = read_event(_input(), agent, name, folder)
            heard.extend([event] if event else [])
            outcome.append(_respond(event) if event else "")
        except Exception as error:  # noqa: BLE001
            outcome.append(error)

    # In a thread, so that a wait for a lock, for git or for stdin can be left behind.
    worker = threading.Thread(target=work, daemon=True)
    try:
        worker.start()
        worker.join(seconds := _seconds())
        late = MemorixError(f"It gave up after {seconds:g} s: a lock, git or its input kept it waiting.")
        if isinstance(result := outcome[0] if outcome else late, Exception):
            if heard:
                agent, name, folder = heard[0].agent, heard[0].hook.event, heard[0].folder
            reporter = threading.Thread(target=_report, args=(result, agent, name, folder), daemon=True)
            reporter.start()
            reporter.join(_SECONDS / 2)
        elif result:
            print(result, flush=True)
    finally:
        os._exit(0)


def _respond(event: Event) -> str:

    text = handle(event)
    return text and answer(event, text)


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
    try:
        return json.loads(decode(bytes(data)))
    except (ValueError, RecursionError):
        return None


def _seconds() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("MEMORIX_HOOK_SECONDS", ""))) < 600:
            return seconds
    return _SECONDS


def _report(error: Exception, agent: str, event: str, folder: Path | None) -> None:
    from memorix.core.config import load_settings
    from memorix.health.hook_log import note_failure
    from memorix.surfaces.wording.failures import describe

    if os.environ.get("MEMORIX_DEBUG"):
        import traceback

        traceback.print_exception(error)
    message = describe(error)
    with suppress(OSError, ValueError):  # then stderr is the only place left
        note_failure(load_settings(None).data_dir, agent, event, folder or Path(), message)
    print(f"memorix: the hook did nothing. {message}", file=sys.stderr, flush=True)
