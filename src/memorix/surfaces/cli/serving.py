"""The `serve` and `serve-http` commands."""

import os
from pathlib import Path

import click

from memorix.core.text import one_line
from memorix.surfaces.cli.options import folder_option, project_folder

_PROFILES = ("micro", "lite", "team", "full")
_HOST = "127.0.0.1"

_mode_option = click.option(
    "--mode", metavar="PROFILE", help=f"One of {', '.join(_PROFILES)}. The default is MEMORIX_MODE."
)
_port_option = click.option(
    "--port", type=int, default=3211, show_default=True, help="The port for HTTP; 0 takes any free one."
)


@click.command()
@_mode_option
@click.option("--http", is_flag=True, help="Serve Streamable HTTP on loopback instead.")
@_port_option
# The TypeScript Memorix needed this for a folder without git.
@click.option("--allow-untracked", is_flag=True, hidden=True, expose_value=False)
@folder_option
def serve(mode: str | None, http: bool, port: int, folder: Path | None) -> None:
    """Run the MCP server on stdio."""
    source = click.get_current_context().get_parameter_source
    if not http and source("port") is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("--port goes with --http.")
    _serve(folder, _profile(mode), (port, _HOST) if http else None)


@click.command("serve-http")
@_mode_option
@_port_option
@click.option("--host", default=_HOST, show_default=True, help="The address; loopback only.")
@folder_option
def serve_http(mode: str | None, port: int, host: str, folder: Path | None) -> None:
    """Run the MCP server on loopback HTTP, by default with the team profile."""
    _serve(folder, _profile(mode) or "team", (port, host))


def _serve(named: Path | None, profile: str | None, address: tuple[int, str] | None) -> None:
    from memorix.surfaces import mcp

    folder = project_folder(named)
    pinned = bool(named or click.get_current_context().find_root().params.get("folder"))
    if "${" in str(folder):  # a variable of the client's configuration, which it did not expand
        folder, pinned = Path(), False
    try:
        start = mcp.Start(folder.expanduser().absolute(), pinned)
    except FileNotFoundError:  # the current folder was deleted, and calls can still name their project
        start = mcp.Start(Path.home(), pinned=False)
    if address is None:
        mcp.serve_stdio(start, profile)
        return
    from memorix.surfaces import loopback

    listener = loopback.listen(*address)
    click.echo(f"{loopback.url_of(listener)}{mcp.HTTP_PATH}")
    mcp.serve_http(start, profile, listener)


def _profile(mode: str | None) -> str | None:
    """The first that is valid. Clients hide why a server failed to start, so a bad one is only skipped."""
    for name in filter(None, (mode, os.environ.get("MEMORIX_MODE"))):
        if name.strip().lower() in _PROFILES:
            return name.strip().lower()
        choices = ", ".join(_PROFILES)
        click.echo(f"memorix: skipping the profile {one_line(name, 40)!r}. Name one of {choices}.", err=True)
    return None


COMMANDS: list[click.Command] = [serve, serve_http]
