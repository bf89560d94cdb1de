"""Colour for a terminal. Click strips it from whatever goes to a pipe."""

import os
import re

import click

_DIFF = {"+": "green", "-": "red", "@": "cyan"}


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


def painted_findings(text: str) -> str:
    """Lines that start `path:line: severity:`."""
    return re.sub(
        r"(?m)^(\S.*?:\d+: )(error|warning)(?=:)",
        lambda found: found[1] + click.style(found[2], fg="red" if found[2] == "error" else "yellow"),
        text,
    )
