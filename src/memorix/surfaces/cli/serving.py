"""The `serve` command."""

import os
from pathlib import Path

import click

from memorix.core.text import one_line
from memorix.surfaces.cli.options import folder_option, project_folder

_PROFILES = ("micro", "lite", "team", "full")


@click.command()
@click.option(
    "--mode", metavar="PROFILE", help=f"One of {', '.join(_PROFILES)}. The default is MEMORIX_MODE."
)
@folder_option
def serve(mode: str | None, folder: Path | None) -> None:
    """Run the MCP server on stdio."""
    from memorix.surfaces.mcp import serve_stdio

    serve_stdio(project_folder(folder), _profile(mode, os.environ.get("MEMORIX_MODE")))


def _profile(*named: str | None) -> str | None:
    """The first that is valid. Clients hide why a server failed to start, so a bad one is only skipped."""
    for name in filter(None, named):
        if name.strip().lower() in _PROFILES:
            return name.strip().lower()
        choices = ", ".join(_PROFILES)
        click.echo(f"memorix: skipping the profile {one_line(name, 40)!r}. Name one of {choices}.", err=True)
    return None


COMMANDS: list[click.Command] = [serve]
