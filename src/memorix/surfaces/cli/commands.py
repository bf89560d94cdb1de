"""`memorix commands`: lists and forgets the commands that were learned from agents' runs."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import json_option, listing_group, project_option
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.wording import commands as wording

if TYPE_CHECKING:
    from memorix.project import Project


@listing_group
def commands() -> None:
    """The test and lint commands that agents were seen to run. Alone, it lists them."""


@commands.command("list")
@json_option
@project_option
def list_(project: "Project", as_json: bool) -> None:
    """List the learned commands, each with how it last went."""
    from memorix.capture.conversations.learned import list_commands

    learned = list_commands(project)
    print_result(learned, wording.commands_text(learned["commands"]), as_json)


@commands.command()
@click.argument("id_", metavar="ID")
@json_option
@project_option
def forget(project: "Project", id_: str, as_json: bool) -> None:
    """Forget what was seen of a command, until an agent runs it again."""
    from memorix.capture.conversations.learned import forget_command

    done = forget_command(project, id_)
    print_result(done, f"Forgot {wording.commands_text([done['forgotten']])}", as_json)


COMMANDS: list[click.Command] = [commands]
