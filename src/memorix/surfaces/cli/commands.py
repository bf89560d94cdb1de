"""`memorix commands`: lists and forgets the commands that were learned from agents' runs."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import listing_group, usual_options
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.wording import commands as wording

if TYPE_CHECKING:
    from memorix.project import Project


@listing_group
def commands() -> None:
    """The test and lint commands that agents were seen to run. Alone, it lists them."""


@commands.command("list")
@usual_options
def list_(project: "Project") -> None:
    """List the learned commands, each with how it last went."""
    from memorix.capture.conversations.learned import list_commands

    learned = list_commands(project)
    print_result(learned, wording.commands_text(learned["commands"]))


@commands.command()
@click.argument("id_", metavar="ID")
@usual_options
def forget(project: "Project", id_: str) -> None:
    """Forget what was seen of a command, until an agent runs it again."""
    from memorix.capture.conversations.learned import forget_command

    done = forget_command(project, id_)
    print_result(done, f"Forgot {wording.commands_text([done['forgotten']])}")
