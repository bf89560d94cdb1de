"""The commands that keep running (`serve`, `serve-http`, `dashboard`, `tui`), and the server's `token`."""

import json
import os
import shlex
import sys
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.cli.options import folder_option, project_folder, project_option
from memorix.surfaces.cli.output import print_json, warn

if TYPE_CHECKING:
    from memorix.project import Project


_PROFILES = ("micro", "lite", "team", "full")
_HOST = "127.0.0.1"

_mode_option = click.option(
    "--mode", metavar="PROFILE", help=f"One of {', '.join(_PROFILES)}. The default is MEMORIX_MODE."
)
_port_option = click.option(
    "--port", type=int, default=3211, show_default=True, help="The port for HTTP; 0 takes any free one."
)
_USUAL_PORT = 3210


@click.command()
@_mode_option
@click.option("--http", is_flag=True, help="Serve Streamable HTTP on loopback instead.")
@_port_option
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
    """Run the MCP server on loopback HTTP, by default with the team profile.

    Clients must send the bearer token that `memorix token` prints.
    """
    _serve(folder, _profile(mode) or "team", (port, host))


@click.command()
@click.option(
    "--json", "as_json", is_flag=True, help="Print the header as JSON, for a client's header helper."
)
@click.option("--new", is_flag=True, help="Replace it. The old one stops working at once.")
@click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The server's data directory, for a client that doesn't pass MEMORIX_DATA_DIR on.",
)
def token(as_json: bool, new: bool, data_dir: Path | None) -> None:
    """Print the secret that clients of the HTTP server must send.

    It is the same for all your projects, and stays until you replace it.
    """
    from memorix.core.config import load_settings
    from memorix.surfaces.http_token import ensure_token

    secret = ensure_token(data_dir or load_settings(None).data_dir, new=new)
    if as_json:
        print_json({"Authorization": f"Bearer {secret}"})
    else:
        click.echo(secret)


def _serve(named: Path | None, profile: str | None, address: tuple[int, str] | None) -> None:
    from memorix.surfaces import mcp

    folder = project_folder(named)
    pinned = bool(named or click.get_current_context().find_root().params.get("folder"))
    if "${" in str(folder):  # a variable of the client's configuration, which it did not expand
        folder, pinned = Path(), False
    try:
        start = mcp.ServerFolder(folder.expanduser().absolute(), pinned)
    except FileNotFoundError:  # the current folder was deleted, and calls can still name their project
        start = mcp.ServerFolder(Path.home(), pinned=False)
    if address is None:
        mcp.serve_stdio(start, profile)
        return
    from memorix.core.config import load_settings
    from memorix.surfaces import loopback
    from memorix.surfaces.http_token import ensure_token

    data_dir = load_settings(None).data_dir
    ensure_token(data_dir)
    listener = loopback.listen(*address)
    url = f"{loopback.url_of(listener)}{mcp.HTTP_PATH}"
    click.echo(url)
    click.echo(_how_to_connect(url, data_dir), err=True)
    mcp.serve_http(start, profile, listener, data_dir)


def _how_to_connect(url: str, data_dir: Path) -> str:
    """It leaves the token out, since a server's output often goes to a log that others can read."""
    import subprocess

    from memorix.surfaces.agents.target import Launcher
    from memorix.surfaces.http_token import token_file

    # Codex runs a helper with few variables, so the command itself says where the token is.
    words = [*Launcher.find(os.environ).absolute, "token", "--json", "--data-dir", str(data_dir)]
    line = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    helper = json.dumps(line, ensure_ascii=False)
    return f"""\
Clients must send a bearer token. `memorix token` prints it, from {one_line(str(token_file(data_dir)))}.
  Claude Code, in .mcp.json:  "memorix": {{"type": "http", "url": "{url}", "headersHelper": {helper}}}
  Codex, in config.toml:      mcp_servers.memorix = {{url = "{url}", http_headers_helper = {helper}}}
  Any other client:           give it the header that `memorix token --json` prints.
For a client that works in another project, end the address with ?project=PATH."""


def _profile(mode: str | None) -> str | None:
    """The first that is valid. Clients hide why a server failed to start, so a bad one is only skipped."""
    for name in filter(None, (mode, os.environ.get("MEMORIX_MODE"))):
        if name.strip().lower() in _PROFILES:
            return name.strip().lower()
        warn(f"skipping the profile {one_line(name, 40)!r}. Name one of {', '.join(_PROFILES)}.")
    return None


@click.command()
@click.option(
    "--port", type=int, help=f"0 takes any free one.  [default: {_USUAL_PORT}, or any if that is taken]"
)
@click.option("--no-open", is_flag=True, help="Only print the URL; open no browser.")
@project_option
def dashboard(project: "Project", port: int | None, no_open: bool) -> None:
    """See and correct what agents believe about this project, in a browser."""
    from memorix.surfaces import loopback
    from memorix.surfaces.dashboard.server import Dashboard, opened_in_browser

    try:
        listener = loopback.listen(_USUAL_PORT if port is None else port)
    except MemorixError:
        if port is not None:
            raise
        listener = loopback.listen(0)
    server = Dashboard(project.root, listener)
    click.echo(server.url)
    click.echo(
        f"The dashboard of {one_line(str(project.root))}. Open the whole URL, and keep it to yourself."
        " Ctrl+C stops it.",
        err=True,
    )
    with suppress(KeyboardInterrupt), nullcontext() if no_open else opened_in_browser(server.url):
        server.serve()


@click.command()
@project_option
def tui(project: "Project") -> None:
    """Search, read and review in the terminal."""
    if find_spec("textual") is None:
        raise MemorixError(
            "The TUI needs Textual. Install Memorix with its `tui` extra, or use `memorix dashboard`."
        )
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        raise MemorixError(
            "The TUI needs a terminal. In a pipe or a script, use `memorix status` or `memorix search`."
        )
    from memorix.surfaces.tui.app import run

    sys.exit(run(project.root))
