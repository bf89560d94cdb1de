"""What the commands share to read their input: options, the project, and standard input."""

import functools
import gc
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

json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, given: given and context.meta.update(json=True),
    help="Print one JSON document.",
)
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

        gc.set_threshold(100_000)  # looking through 100,000 claims for cycles was a quarter of a lint
        with Project(project_folder(folder)) as project:
            for fault in project.settings.faults:
                warn(fault)
            for notice in config_notices(project.root):
                warn(f"{CONFIG_NAME}: {notice.text}")
            command(project=project, **arguments)

    return with_project


def usual_options(command: Callable[..., None]) -> Callable[..., None]:
    return json_option(project_option(command))


class _ListingGroup(click.Group):
    """Given no command, it runs its `list`, and takes that command's options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = next((word for word in args if word != "--json"), "--json")
        is_to_come = ctx.resilient_parsing and not args  # a shell that completes has yet to name the command
        is_alone = first.startswith("-") and first not in ctx.help_option_names and not is_to_come
        return super().parse_args(ctx, ["list", *args] if is_alone else args)


def listing_group(documented: Callable[[], None]) -> click.Group:
    return click.group(cls=_ListingGroup, invoke_without_command=True)(json_option(documented))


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
