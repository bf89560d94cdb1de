"""The `export` and `import` commands."""

import sys
from typing import TYPE_CHECKING

import click

from memorix.core.text import one_line
from memorix.surfaces.cli.options import (
    json_option,
    print_answer,
    project_option,
    standard_input,
    warn,
)
from memorix.surfaces.cli.output import Progress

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
@json_option
@project_option
def import_(
    project: "Project", file: str, from_projects: tuple[str, ...], whole_graph: bool, as_json: bool
) -> None:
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
    print_answer(done, as_json)


COMMANDS = [export, import_]
