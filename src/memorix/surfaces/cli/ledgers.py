"""Commands for the ledger as a whole: export, import, backup, merge and split."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.cli.options import project_option, standard_input, usual_options
from memorix.surfaces.cli.output import Progress, print_with_message, warn
from memorix.surfaces.wording import capture, ledgers

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.option("--user", is_flag=True, help="Export the claims of the user's scope instead.")
@project_option
def export(project: "Project", user: bool) -> None:
    """Write everything in the ledger to stdout, as JSON Lines."""
    from memorix.capture.imports import transfer

    sys.stdout.writelines(f"{line}\n" for line in transfer.export_ledger(project, user=user))


@click.command("import")
@click.argument("file")
@click.option(
    "--from-project",
    "from_projects",
    multiple=True,
    metavar="ID",
    help="Take the rows that the TypeScript Memorix keeps under this id, such as pallets/flask.",
)
@click.option("--whole-graph", is_flag=True, help="Also take the entities that nothing ties to this project.")
@usual_options
def import_(project: "Project", file: str, from_projects: tuple[str, ...], whole_graph: bool) -> None:
    """Read an export, JSON Lines of {"text", "anchors"}, or another memory tool's data.

    FILE may also be the TypeScript Memorix's export, data directory or memorix.db, or the memory.jsonl of the
    reference MCP memory server. It is only read, and a second import changes nothing.
    """
    from memorix.capture.imports import transfer

    progress = Progress("Tying {} of {} memories to the code of their day")
    done = (
        transfer.import_stream(project, standard_input(), from_projects=from_projects, progress=progress)
        if file == "-"
        else transfer.import_file(
            project, file, from_projects=from_projects, whole_graph=whole_graph, progress=progress
        )
    )
    for warning in done["warnings"]:
        warn(one_line(warning))
    print_with_message(done, capture.imported)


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
@usual_options
def backup(project: "Project", action: str, name: str | None, to: Path | None, user: bool) -> None:
    """Back up the ledger, list its backups, or restore it.

    Backups are also taken automatically. `restore` mends a damaged ledger from the newest good one and from
    what can still be read. With a BACKUP (a number from `list`, a file, or a folder made with --to) it also
    takes a sound ledger back to that. The ledger that was there is set aside, and servers may keep running.
    """
    from memorix.ledgers import backups

    if name and action != "restore":
        raise MemorixError("Only `restore` takes a backup's name. To copy one to a folder, use --to DIR.")
    if to and action != "create":
        raise MemorixError(
            "--to is for taking a backup. To restore from a folder: memorix backup restore DIR"
        )
    if action == "restore":
        print_with_message(backups.restore_backup(project, name, user=user), ledgers.restored)
    elif action == "list":
        print_with_message(backups.list_backups(project, user=user), ledgers.backup_list)
    else:
        print_with_message(backups.back_up(project, to, user=user), ledgers.backed_up)


@click.command()
@click.argument("other", required=False)
@click.option(
    "--ignore", is_flag=True, help="Merge nothing, and stop suggesting OTHER: it is another project."
)
@usual_options
def merge(project: "Project", other: str | None, ignore: bool) -> None:
    """Merge another ledger into this project's, or list the ledgers.

    OTHER is a ledger's id or its project's folder. From then on both projects share this ledger.
    """
    from memorix.ledgers import merging

    if ignore and not other:
        raise MemorixError("--ignore needs a ledger's id. `memorix merge` lists them.")
    if not other:
        print_with_message(merging.list_ledgers(project), ledgers.ledger_list)
    elif ignore:
        print_with_message({}, ledgers.ignored(merging.ignore_ledger(project, other)))
    else:
        done = merging.merge_ledger(project, other)
        print_with_message(done, ledgers.merged(done, other))


@click.command()
@usual_options
def split(project: "Project") -> None:
    """End a merge, and give this project its own ledger.

    Each side keeps all that was known. What either learns from then on stays with it.
    """
    from memorix.ledgers import merging

    print_with_message({}, ledgers.split_off(merging.split_ledger(project)))
