"""`knowledge ingest`, and the commands for what it read."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import json_option, project_option
from memorix.surfaces.cli.output import print_result, warn
from memorix.surfaces.wording import capture as wording
from memorix.surfaces.wording.claims import reattribution_text

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--transcripts",
    is_flag=True,
    help="Also keep this project's conversations with agents, past and future, for Worksets to quote.",
)
@click.option("--follow/--no-follow", default=True, help="Whether later changes are read in the background.")
@json_option
@project_option
def ingest(
    project: "Project", paths: tuple[str, ...], transcripts: bool, follow: bool, as_json: bool
) -> None:
    """Derive claims from the project's documents, and keep the commit messages that give a reason.

    It reads AGENTS.md, CLAUDE.md, rule files, decision records and CONTRIBUTING. A PATH adds a document,
    a folder of them, or a transcript.
    """
    from memorix.capture.ingest import ingesting

    done = ingesting.ingest(project, paths, transcripts=transcripts, follow=follow)
    for warning in done["warnings"]:
        warn(warning)
    print_result(done, wording.ingested(done), as_json)


@click.command()
@click.argument("origin", required=False)
@click.option("--remove", is_flag=True, hidden=True)
@json_option
@project_option
def origins(project: "Project", origin: str | None, remove: bool, as_json: bool) -> None:
    """List the conversations and files that claims came from, or the claims born in ORIGIN.

    `memorix claim remove-source ORIGIN` withdraws all that came from one.
    """
    from memorix.knowledge.claims.curation import remove_source
    from memorix.knowledge.origins import list_origins

    if not remove:
        found = list_origins(project, origin)
        print_result(found, wording.origin_list(found), as_json)
    elif origin:
        done = remove_source(project, origin, by="cli", origin_only=True)
        print_result(done, reattribution_text(done), as_json)
    else:
        raise click.UsageError("--remove needs an ORIGIN. `memorix knowledge origins` lists them.")


COMMANDS: list[click.Command] = [ingest, origins]
