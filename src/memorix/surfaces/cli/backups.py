"""Commands for the ledger's backups, and for merging and splitting ledgers."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.surfaces.cli.options import json_option, print_answer, project_option

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("action", type=click.Choice(["create", "list", "restore"]), default="create")
@click.argument("name", metavar="[BACKUP]", required=False)
@click.option(
    "--to",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Also copy the backup and the private workspace into this folder.",
)
@click.option("--user", is_flag=True, help="Work on the ledger of the user's scope instead.")
@json_option
@project_option
def backup(
    project: "Project", action: str, name: str | None, to: Path | None, user: bool, as_json: bool
) -> None:
    """Back up the ledger, list its backups, or restore it.

    Backups are also taken automatically. `restore` mends a damaged ledger from the newest good one and from
    what can still be read. With a BACKUP (a number from `list`, a file, or a folder made with --to) it also
    takes a sound ledger back to that. The ledger that was there is set aside, and servers may keep running.
    """
    from memorix.knowledge import backups

    if name and action != "restore":
        raise MemorixError("Only `restore` takes a backup's name. To copy one to a folder, use --to DIR.")
    if to and action != "create":
        raise MemorixError(
            "--to is for taking a backup. To restore from a folder: memorix backup restore DIR"
        )
    if action == "restore":
        print_answer(backups.restore_backup(project, name, user=user), as_json)
    elif action == "list":
        print_answer(backups.list_backups(project, user=user), as_json)
    else:
        print_answer(backups.back_up(project, to, user=user), as_json)


@click.command()
@click.argument("other", required=False)
@click.option(
    "--ignore", is_flag=True, help="Merge nothing, and stop suggesting OTHER: it is another project."
)
@json_option
@project_option
def merge(project: "Project", other: str | None, ignore: bool, as_json: bool) -> None:
    """Merge another ledger into this project's, or list the ledgers.

    OTHER is a ledger's id or its project's folder. From then on both projects share this ledger.
    """
    from memorix.capture.imports import merging

    if ignore and not other:
        raise MemorixError("--ignore needs a ledger's id. `memorix merge` lists them.")
    if not other:
        print_answer(merging.list_ledgers(project), as_json)
    elif ignore:
        print_answer(merging.ignore_ledger(project, other), as_json)
    else:
        print_answer(merging.merge_ledger(project, other), as_json)


@click.command()
@json_option
@project_option
def split(project: "Project", as_json: bool) -> None:
    """End a merge, and give this project its own ledger.

    Each side keeps all that was known. What either learns from then on stays with it.
    """
    from memorix.capture.imports import merging

    print_answer(merging.split_ledger(project), as_json)


COMMANDS = [backup, merge, split]
