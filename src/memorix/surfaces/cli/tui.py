"""The `tui` command."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.surfaces.cli.options import project_option

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@project_option
def tui(project: "Project") -> None:
    """Search, read and review in the terminal."""
    if find_spec("textual") is None:
        raise MemorixError(
            "The TUI needs Textual. Install Memorix with its `tui` extra, or use `memorix dashboard`."
        )
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        raise MemorixError(
            "The TUI needs a terminal. In a pipe or a script, use `memorix status` or `memorix search`."
        )
    from memorix.surfaces.tui import run

    sys.exit(run(project))


COMMANDS: list[click.Command] = [tui]
