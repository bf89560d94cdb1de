"""`memorix conversations`: lists, opens, restores and erases what was kept."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import json_option, listing_group, project_option
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.wording import conversations as wording

if TYPE_CHECKING:
    from memorix.project import Project


@listing_group
def conversations() -> None:
    """The kept conversations. Alone, it lists them; `memorix forget ID` forgets one."""


@conversations.command("list")
@click.option("--limit", type=int, default=20, show_default=True, help="The most conversations to list.")
@json_option
@project_option
def list_(project: "Project", limit: int, as_json: bool) -> None:
    """List the kept conversations, newest first."""
    from memorix.knowledge.passages.forgetting import list_conversations

    kept = list_conversations(project, limit)
    print_result(kept, wording.conversations_text(kept), as_json)


@conversations.command()
@click.argument("id_", metavar="ID")
@click.option("--budget", type=int, default=1500, show_default=True, help="The most tokens that it may take.")
@json_option
@project_option
def show(project: "Project", id_: str, budget: int, as_json: bool) -> None:
    """Open a passage, with the turns around it."""
    from memorix.workset.earlier.looking_up import open_passage

    opened = open_passage(project, id_, budget)
    print_result(opened, opened["text"], as_json)


@conversations.command()
@click.argument("id_", metavar="ID")
@json_option
@project_option
def restore(project: "Project", id_: str, as_json: bool) -> None:
    """Bring back a forgotten conversation."""
    from memorix.knowledge.passages.forgetting import restore_conversation

    done = restore_conversation(project, id_)
    print_result(done, wording.forgetting_text(done), as_json)


@conversations.command()
@click.confirmation_option(
    prompt="Erase all of this project's kept conversations for good?", help="Don't ask first."
)
@json_option
@project_option
def erase(project: "Project", as_json: bool) -> None:
    """Erase all kept conversations for good. `memorix forget ID --purge` erases one."""
    from memorix.knowledge.passages.forgetting import erase_conversations

    done = erase_conversations(project)
    print_result(done, wording.forgetting_text(done), as_json)


COMMANDS: list[click.Command] = [conversations]
