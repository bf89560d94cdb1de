"""What the commands share: their options, and how they read and print."""

import functools
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import click

from memorix.core.errors import MemorixError
from memorix.core.files import read_within
from memorix.core.limits import LARGEST_INPUT, size
from memorix.core.text import decode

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


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2))


def print_result(result: Mapping[str, object], as_json: bool) -> None:
    """Its message, or all but that as JSON."""
    if as_json:
        print_json({key: value for key, value in result.items() if key != "message"})
    else:
        click.echo(result["message"])


def print_answer(answer: Mapping[str, object], as_json: bool) -> None:
    """Its message, or all of it as JSON, for an answer whose message says more than its fields do."""
    print_json(answer) if as_json else click.echo(answer["message"])


def warn(text: str) -> None:
    click.echo(f"memorix: {text}", err=True)
