"""What the commands share to read their input: options, the project, and standard input."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import click

from memorix.core.errors import MemorixError
from memorix.core.files import read_within
from memorix.core.limits import LARGEST_INPUT, size
from memorix.core.text import decode
from memorix.surfaces.cli.output import warn

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
folder_option = click.option(
    "--project",
    "--cwd",
    "folder",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A folder of the project. The default is the current one.",
)


def project_folder(named: Path | None) -> Path:
    """`--project` counts after the command's name or before it."""
    folder: Path | None = named or click.get_current_context().find_root().params.get("folder")
    return folder or Path()


def project_option(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--project`, and passes the open `project`."""

    @folder_option
    @functools.wraps(command)
    def with_project(folder: Path | None, **arguments: Any) -> None:
        from memorix.core.config import CONFIG_NAME, config_notices
        from memorix.project import Project

        with Project(project_folder(folder)) as project:
            for fault in project.settings.faults:
                warn(fault)
            for notice in config_notices(project.root):
                warn(f"{CONFIG_NAME}: {notice.text}")
            command(project=project, **arguments)

    return with_project


def listing_group(documented: Callable[[], None]) -> click.Group:
    """A group that, given no command, runs its `list`. It takes a function for its name and its help."""

    @click.group(documented.__name__, help=documented.__doc__, invoke_without_command=True)
    @json_option
    @click.pass_context
    def group(context: click.Context, as_json: bool) -> None:
        if context.invoked_subcommand is None:
            context.invoke(group.commands["list"], as_json=as_json)
        elif as_json:
            context.default_map = {context.invoked_subcommand: {"as_json": True}}

    return group


def text_or_stdin(value: str, limit: int = LARGEST_INPUT) -> str:
    if value != "-":
        return value
    if (data := read_within(standard_input(), limit)) is None:
        raise MemorixError(f"Standard input is over the limit of {size(limit)}. Give the part that matters.")
    return decode(data)


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise MemorixError("`-` reads standard input, which is closed. Pipe the text in, or pass it.")
    return sys.stdin.buffer
