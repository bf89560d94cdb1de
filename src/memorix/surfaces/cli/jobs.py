"""The `knowledge jobs` command."""

import sys
from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import json_option, print_answer, project_option

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("action", type=click.Choice(["list", "run", "cancel"]), default="list")
@click.argument("kind", required=False)
@json_option
@project_option
def jobs(project: "Project", action: str, kind: str | None, as_json: bool) -> None:
    """List the background jobs, run them now, or cancel them.

    `run` takes what is queued, and a KIND such as wiki-lint; it exits 1 if one fails.
    """
    from memorix.jobs.control import cancel_jobs, list_jobs, run_jobs

    report = {"list": list_jobs, "run": run_jobs, "cancel": cancel_jobs}[action](project, kind)
    print_answer(report, as_json)
    if action == "run" and report["failures"]:
        sys.exit(1)
