"""`memorix conversations`: lists, opens, restores and erases what was kept."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import listing_group, usual_options
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.wording import conversations as wording

if TYPE_CHECKING:
    from memorix.project import Project


@listing_group
def conversations() -> None:
    """The kept conversations. Alone, it lists them; `memorix forget ID` forgets one."""


@conversations.command("list")
@click.option("--limit", type=int, default=20, show_default=True, help="The most conversations to list.")
@usual_options
def list_(project: "Project", limit: int) -> None:
    """List the kept conversations, newest first."""
    from memorix.knowledge.passages.forgetting import list_conversations

    print_result(list_conversations(project, limit), wording.conversations_text)


@conversations.command()
@click.argument("id_", metavar="ID")
@click.option("--budget", type=int, default=1500, show_default=True, help="The most tokens that it may take.")
@usual_options
def show(project: "Project", id_: str, budget: int) -> None:
    """Open a passage, with the turns around it."""
    from memorix.workset.earlier.looking_up import open_passage

    opened = open_passage(project, id_, budget)
    print_result(opened, opened["text"])


@conversations.command()
@click.argument("id_", metavar="ID")
@usual_options
def restore(project: "Project", id_: str) -> None:
    """Bring back a forgotten conversation."""
    from memorix.knowledge.passages.forgetting import restore_conversation

    print_result(restore_conversation(project, id_), wording.forgetting_text)


@conversations.command()
@click.confirmation_option(
    prompt="Erase all of this project's kept conversations for good?", help="Don't ask first."
)
@usual_options
def erase(project: "Project") -> None:
    """Erase all kept conversations for good. `memorix forget ID --purge` erases one."""
    from memorix.knowledge.passages.forgetting import erase_conversations

    print_result(erase_conversations(project), wording.forgetting_text)
