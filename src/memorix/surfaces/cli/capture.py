"""`knowledge ingest`, and the commands for what it read."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import usual_options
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
@usual_options
def ingest(project: "Project", paths: tuple[str, ...], transcripts: bool, follow: bool) -> None:
    """Derive claims from the project's documents, and keep the commit messages that give a reason.

    It reads AGENTS.md, CLAUDE.md, rule files, decision records and CONTRIBUTING. A PATH adds a document,
    a folder of them, or a transcript.
    """
    from memorix.capture.ingest import ingesting

    done = ingesting.ingest(project, paths, transcripts=transcripts, follow=follow)
    for warning in done["warnings"]:
        warn(warning)
    print_result(done, wording.ingested)


@click.command()
@click.argument("origin", required=False)
@click.option("--remove", is_flag=True, hidden=True)
@usual_options
def origins(project: "Project", origin: str | None, remove: bool) -> None:
    """List the conversations and files that claims came from, or the claims born in ORIGIN.

    `memorix claim remove-source ORIGIN` withdraws all that came from one.
    """
    from memorix.knowledge.claims.curation import remove_source
    from memorix.knowledge.origins import list_origins

    if not remove:
        print_result(list_origins(project, origin), wording.origin_list)
    elif origin:
        print_result(remove_source(project, origin, by="cli", origin_only=True), reattribution_text)
    else:
        raise click.UsageError("--remove needs an ORIGIN. `memorix knowledge origins` lists them.")
