"""The commands that read code: context and index."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.options import (
    json_option,
    project_option,
    text_or_stdin,
)
from memorix.surfaces.cli.output import Progress, print_json, print_with_message
from memorix.surfaces.wording import worksets as wording

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("task", required=False)
@click.option("--budget", type=int, default=400, show_default=True, help="The most tokens that it may take.")
@click.option("--summary", is_flag=True, help="Print only the paths, and how much else there is.")
@click.option(
    "--explain", is_flag=True, help="Show the scores, and what just missed. Nothing counts as served."
)
@json_option
@project_option
def context(
    project: "Project",
    task: str | None,
    budget: int,
    summary: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Print the Workset for TASK (`-` reads it from stdin)."""
    from memorix.workset import context as worksets
    from memorix.workset import explanation
    from memorix.workset import lines as render

    text = text_or_stdin(task or "")
    if explain:
        explained = explanation.explain(project, text, budget)
        print_with_message(explained, wording.explained(explained), as_json)
        return
    workset = worksets.context(project, text, budget)
    if as_json:
        print_json(workset)
    else:
        click.echo(render.summary(workset) if summary else workset["prompt"])


@click.command()
@click.option("--skipped", is_flag=True, help="List each file that was left out, and why.")
@json_option
@project_option
def index(project: "Project", skipped: bool, as_json: bool) -> None:
    """Bring the index up to date with the worktree, and describe the snapshot."""
    from memorix.workset import context as worksets

    snapshot = worksets.index(project, Progress("Parsing {} of {} files"))
    left_out = dict(sorted(project.checkout().skipped.items())) if skipped else {}
    if as_json:
        print_json({"snapshot": snapshot, **({"skipped": left_out} if skipped else {})})
        return
    click.echo(wording.indexed(snapshot, left_out))


COMMANDS: list[click.Command] = [context, index]
