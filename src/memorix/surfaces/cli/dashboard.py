"""The `dashboard` command."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import project_option

if TYPE_CHECKING:
    from memorix.api import Project

_USUAL_PORT = 3210


@click.command()
@click.option(
    "--port", type=int, help=f"0 takes any free one.  [default: {_USUAL_PORT}, or any if that is taken]"
)
@click.option("--no-open", is_flag=True, help="Only print the URL; open no browser.")
@project_option
def dashboard(project: "Project", port: int | None, no_open: bool) -> None:
    """See and correct what agents believe about this project, in a browser."""
    import os
    import threading
    import webbrowser

    from memorix.core.errors import MemorixError
    from memorix.core.programs import without_relative_paths
    from memorix.core.text import one_line
    from memorix.surfaces import loopback
    from memorix.surfaces.dashboard import serve

    try:
        listener = loopback.listen(_USUAL_PORT if port is None else port)
    except MemorixError:
        if port is not None:
            raise
        listener = loopback.listen(0)
    url = f"{loopback.url_of(listener)}/"
    click.echo(url)
    click.echo(f"The dashboard of {one_line(str(project.root))}. Ctrl+C stops it.", err=True)
    if not no_open:  # a browser in the terminal would not return until it was closed
        os.environ.update(without_relative_paths(os.environ))
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        serve(project.root, listener)


COMMANDS: list[click.Command] = [dashboard]
