"""The `dashboard` command."""

from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import project_option

if TYPE_CHECKING:
    from memorix.project import Project

_USUAL_PORT = 3210


@click.command()
@click.option(
    "--port", type=int, help=f"0 takes any free one.  [default: {_USUAL_PORT}, or any if that is taken]"
)
@click.option("--no-open", is_flag=True, help="Only print the URL; open no browser.")
@project_option
def dashboard(project: "Project", port: int | None, no_open: bool) -> None:
    """See and correct what agents believe about this project, in a browser."""
    from memorix.core.errors import MemorixError
    from memorix.core.text import one_line
    from memorix.surfaces import loopback
    from memorix.surfaces.dashboard import Dashboard
    from memorix.surfaces.dashboard.browser import opened_in_browser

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


COMMANDS: list[click.Command] = [dashboard]
