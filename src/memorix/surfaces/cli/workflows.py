"""The commands for workflows, their runs, and mini-skills."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.options import listing_group, text_or_stdin, usual_options
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.wording import workflows as wording
from memorix.surfaces.wording.claims import answer_json, answer_text

if TYPE_CHECKING:
    from memorix.project import Project

_agent_option = click.option("--agent", metavar="NAME", help="claude-code, codex, cursor or windsurf.")


@listing_group
def workflow() -> None:
    """Workflows and their runs. Alone, it lists them."""


@workflow.command("list")
@usual_options
def list_(project: "Project") -> None:
    """List the workflows, and the mistakes in their files."""
    from memorix.knowledge.workspace.workflows.operations import workflow_list

    print_result(workflow_list(project), wording.workflows_text)


@workflow.command()
@click.argument("id")
@usual_options
def show(project: "Project", id: str) -> None:
    """Print a whole workflow."""
    from memorix.knowledge.workspace.workflows.operations import workflow_show

    print_result(workflow_show(project, id), wording.workflow_text)


@workflow.command()
@click.argument("starters", nargs=-1)
@usual_options
def new(project: "Project", starters: tuple[str, ...]) -> None:
    """Add starters with this project's commands: release, bugfix, migration, review, or all four."""
    from memorix.workset.workflow_operations import workflow_new

    print_result(workflow_new(project, starters), wording.starters_text)


@workflow.command()
@click.argument("task", required=False)
@click.option("--task", "named", hidden=True)
@usual_options
def select(project: "Project", task: str | None, named: str | None) -> None:
    """Say which workflows TASK calls for, and why."""
    from memorix.workset.workflow_operations import workflow_select

    print_result(workflow_select(project, text_or_stdin(task or named or "")), wording.selection_text)


@workflow.command("import")
@usual_options
def import_(project: "Project") -> None:
    """Copy the Windsurf workflows in .windsurf/workflows/, which stay as they are."""
    from memorix.knowledge.workspace.workflows.operations import workflow_import

    print_result(workflow_import(project), wording.import_text)


@workflow.command()
@click.argument("id")
@_agent_option
@usual_options
def preview(project: "Project", id: str, agent: str | None) -> None:
    """Show what `apply` would write."""
    from memorix.knowledge.workspace.workflows.operations import workflow_preview

    print_result(workflow_preview(project, id, agent), wording.preview_text)


@workflow.command()
@click.argument("id")
@_agent_option
@usual_options
def apply(project: "Project", id: str, agent: str | None) -> None:
    """Write a workflow into the project as an agent's skill, rule or workflow."""
    from memorix.knowledge.workspace.workflows.operations import workflow_apply

    print_result(workflow_apply(project, id, agent), wording.applied_text)


@workflow.command()
@click.argument("id")
@click.option("--task", help="What the run is for. Another task starts another run.")
@click.option("--run", metavar="RUN", help="The run to add to. The default is the latest open one.")
@click.option("--phase", "phases", multiple=True, metavar="PHASE", help="A phase that is done.")
@click.option("--passed", multiple=True, metavar="GATE", help="A gate that passed.")
@click.option("--failed", multiple=True, metavar="GATE", help="A gate that failed.")
@click.option("--dismiss", "dismissed", multiple=True, metavar="GATE", help="A failed gate that is moot.")
@click.option("--junit", multiple=True, metavar="PATH", help="A JUnit XML report, or a folder of them.")
@click.option("--gate", metavar="GATE", help="The gate that the reports are for. The default is the tests'.")
@click.option("--verdict", metavar="WORD", help="For all gates at once: passed, failed or not-run.")
@click.option("--outcome", metavar="WORD", help="Ends the run: passed, failed or cancelled.")
@click.option("--reason", "--failure-reason", "failure_reason", help="Why it failed.")
@click.option("--snapshot", "starting_snapshot", metavar="ID", help="Where it began, if not at this code.")
@click.option("--evidence", multiple=True, metavar="ID", help="A claim or source that the run relied on.")
@usual_options
def run(project: "Project", id: str, junit: tuple[str, ...], **said: Any) -> None:
    """Start a run of a workflow, or report on it. No command is executed."""
    from memorix.knowledge.workspace.workflows.reporting import workflow_run

    reports = [text_or_stdin(name).encode() if name == "-" else Path(name).absolute() for name in junit]
    said["task"] = said["task"] and text_or_stdin(said["task"])
    print_result(workflow_run(project, id, junit=reports, by="cli", **said), wording.recorded_run_text)


@workflow.command()
@click.argument("id", required=False)
@click.option("--limit", type=int, default=10, show_default=True, help="The most runs to list.")
@usual_options
def runs(project: "Project", id: str | None, limit: int) -> None:
    """List the latest runs, and whether their gates still hold for this code."""
    from memorix.knowledge.workspace.workflows.reporting import workflow_runs

    print_result(workflow_runs(project, id, limit), wording.runs_text)


@click.command()
@click.argument("id")
@click.option("--trigger", help='When it applies, such as "adding a payment provider".')
@click.option("--instruction", help="A new wording, as something to do.")
@usual_options
def promote(project: "Project", id: str, trigger: str | None, instruction: str | None) -> None:
    """Make a claim a mini-skill."""
    from memorix.knowledge.claims import skills

    done = skills.promote(project, id, trigger, instruction and text_or_stdin(instruction), by="cli")
    fields = {name: value for name, value in answer_json(done).items() if name != "message"}
    print_result(fields, answer_text(done))
