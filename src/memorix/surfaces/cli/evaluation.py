"""`memorix eval`."""

import sys
from pathlib import Path

import click

from memorix.core.errors import MemorixError
from memorix.surfaces.cli.options import json_option
from memorix.surfaces.cli.output import print_json


@click.command("eval")
@click.argument("fixtures", nargs=-1)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results here, as JUnit XML.",
)
@json_option
def evaluate(fixtures: tuple[str, ...], junit: Path | None, as_json: bool) -> None:
    """Check Worksets on small sample repositories; exit 1 on a regression.

    Each task is also given memories alone, and memories with code search but no checking, for comparison.
    FIXTURES are names of bundled fixtures, or folders of your own. The default is all bundled ones.
    """
    from memorix import evaluation
    from memorix.surfaces.wording.evaluation import as_junit, as_text

    report = evaluation.evaluate(fixtures)
    if as_json:
        print_json(report.to_json())
    else:
        click.echo(as_text(report))
    if junit:
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(as_junit(report))
        except OSError as error:
            raise MemorixError(f"Cannot write {junit}: {error.strerror}. Name another file.") from error
    if not report.ok:
        sys.exit(1)


COMMANDS = [evaluate]
