"""The `knowledge share` command."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import json_option, print_answer, project_option

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--pending",
    is_flag=True,
    help="Also your changes to shared claims, their new wordings, and claims of the team's scope.",
)
@click.option("--dry-run", is_flag=True, help="Only list what would be shared.")
@json_option
@project_option
def share(project: "Project", ids: tuple[str, ...], pending: bool, dry_run: bool, as_json: bool) -> None:
    """Write claims into the versioned workspace, ready to commit."""
    from memorix.knowledge.sharing import operations

    print_answer(operations.share(project, ids, pending=pending, dry_run=dry_run), as_json)
