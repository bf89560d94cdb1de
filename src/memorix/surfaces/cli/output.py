"""How the commands print: text or JSON, colour (which click strips from a pipe), warnings and progress."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import click

_DIFF = {"+": "green", "-": "red", "@": "cyan"}
_Result = TypeVar("_Result", bound=Mapping[str, object])


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2))


def wants_json() -> bool:
    """`--json` counts after a command's name, or after its group's."""
    return bool(click.get_current_context().meta.get("json"))


def print_result(result: _Result, text: str | Callable[[_Result], str]) -> None:
    if wants_json():
        print_json(result)
    else:
        click.echo(text(result) if callable(text) else text)


def print_with_message(result: _Result, text: str | Callable[[_Result], str]) -> None:
    """Its JSON has the text too, as `message`, for a result whose text says more than its fields do."""
    message = text(result) if callable(text) else text
    print_result({**result, "message": click.unstyle(message)}, message)


def warn(text: str) -> None:
    click.echo(f"memorix: {text}", err=True)


def colour_choice() -> bool | None:
    """What the environment asks for. None leaves it to the stream."""
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return False if os.environ.get("TERM") == "dumb" else None


def painted_commands(text: str) -> str:
    return re.sub(r"`[^`\n]+`", lambda found: click.style(found[0], fg="cyan"), text)


def painted_diff(diff: str) -> str:
    lines = diff.split("\n")
    return "\n".join(click.style(line, fg=_DIFF[line[0]]) if line[:1] in _DIFF else line for line in lines)


class Progress:
    """How far a command has come, on stderr: a line rewritten on a terminal, or a new one now and then."""

    def __init__(self, wording: str) -> None:
        self._wording = wording
        self._terminal = sys.stderr.isatty()
        self._next = time.monotonic() + 0.5
        self._shown = False

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() >= self._next or (done == total and self._shown):
            self._next = time.monotonic() + (0.1 if self._terminal else 5)
            self._shown = True
            rewind = self._terminal and done < total
            click.echo(self._wording.format(done, total) + "\r" * rewind, nl=not rewind, err=True)
