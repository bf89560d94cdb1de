"""The commands that serve and check Worksets: context, index, hook and eval."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.surfaces.cli.options import (
    folder_option,
    json_option,
    project_folder,
    text_or_stdin,
    usual_options,
)
from memorix.surfaces.cli.output import Progress, print_result, print_with_message, wants_json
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
@usual_options
def context(project: "Project", task: str | None, budget: int, summary: bool, explain: bool) -> None:
    """Print the Workset for TASK (`-` reads it from stdin)."""
    from memorix.workset import context as worksets
    from memorix.workset import explanation

    text = text_or_stdin(task or "")
    if explain:
        print_with_message(explanation.explain(project, text, budget), wording.explained)
    elif summary and not wants_json():
        click.echo(worksets.context_summary(project, text, budget, by="cli"))
    else:
        print_result(worksets.context(project, text, budget, by="cli"), lambda workset: workset["prompt"])


@click.command()
@click.option("--skipped", is_flag=True, help="List each file that was left out, and why.")
@usual_options
def index(project: "Project", skipped: bool) -> None:
    """Bring the index up to date with the worktree, and describe the snapshot."""
    from memorix.project import index as refresh_index

    snapshot = refresh_index(project, Progress("Parsing {} of {} files"))
    left_out = dict(sorted(project.checkout().skipped.items())) if skipped else {}
    result = {"snapshot": snapshot, **({"skipped": left_out} if skipped else {})}
    print_result(result, wording.indexed(snapshot, left_out))


@click.command()
@click.option("--agent", default="", help="A name that `setup` takes, such as claude. Else it is guessed.")
@click.option("--event", default="", help="The event's name, if the input doesn't give it.")
@click.option(
    "--log", is_flag=True, help="Show what hooks added to the latest conversations, and their failures."
)
@json_option
@folder_option
def hook(agent: str, event: str, log: bool, folder: Path | None) -> None:
    """Handle one of an agent's hook events, read from stdin."""
    # `memorix.__main__` starts the hook without this module where it can, since click is slow to import.
    named = project_folder(folder)
    if not log:
        from memorix.surfaces.hooks.entry import run

        run(agent, event, "" if named == Path() else str(named))
    from memorix.health.hook_log import hook_activity
    from memorix.project import Project
    from memorix.surfaces.wording.health import hooks_seen

    with Project(named) as project:
        print_with_message(hook_activity(project), hooks_seen)


@click.command("eval")
@click.argument("fixtures", nargs=-1)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results here, as JUnit XML.",
)
@json_option
def evaluate(fixtures: tuple[str, ...], junit: Path | None) -> None:
    """Check Worksets on small sample repositories; exit 1 on a regression.

    Each task is also given memories alone, and memories with code search but no checking, for comparison.
    FIXTURES are names of bundled fixtures, or folders of your own. The default is all bundled ones.
    """
    from memorix import evaluation
    from memorix.surfaces.wording.evaluation import as_junit, as_text

    report = evaluation.evaluate(fixtures)
    print_result(report.to_json(), as_text(report))
    if junit:
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(as_junit(report))
        except OSError as error:
            raise MemorixError(f"Cannot write {junit}: {error.strerror}. Name another file.") from error
    if not report.ok:
        sys.exit(1)
