"""The commands for workflows, their runs, and mini-skills."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.options import json_option, listing_group, project_option, text_or_stdin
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
@json_option
@project_option
def list_(project: "Project", as_json: bool) -> None:
    """List the workflows, and the mistakes in their files."""
    from memorix.knowledge.workspace.workflows.operations import workflow_list

    listed = workflow_list(project)
    print_result(listed, wording.workflows_text(listed), as_json)


@workflow.command()
@click.argument("id")
@json_option
@project_option
def show(project: "Project", id: str, as_json: bool) -> None:
    """Print a whole workflow."""
    from memorix.knowledge.workspace.workflows.operations import workflow_show

    opened = workflow_show(project, id)
    print_result(opened, wording.workflow_text(opened), as_json)


@workflow.command()
@click.argument("starters", nargs=-1)
@json_option
@project_option
def new(project: "Project", starters: tuple[str, ...], as_json: bool) -> None:
    """Add starters with this project's commands: release, bugfix, migration, review, or all four."""
    from memorix.workset.workflow_operations import workflow_new

    added = workflow_new(project, starters)
    print_result(added, wording.starters_text(added), as_json)


@workflow.command()
@click.argument("task", required=False)
@click.option("--task", "named", hidden=True)
@json_option
@project_option
def select(project: "Project", task: str | None, named: str | None, as_json: bool) -> None:
    """Say which workflows TASK calls for, and why."""
    from memorix.workset.workflow_operations import workflow_select

    selection = workflow_select(project, text_or_stdin(task or named or ""))
    print_result(selection, wording.selection_text(selection), as_json)


@workflow.command("import")
@json_option
@project_option
def import_(project: "Project", as_json: bool) -> None:
    """Copy the Windsurf workflows in .windsurf/workflows/, which stay as they are."""
    from memorix.knowledge.workspace.workflows.operations import workflow_import

    done = workflow_import(project)
    print_result(done, wording.import_text(done), as_json)


@workflow.command()
@click.argument("id")
@_agent_option
@json_option
@project_option
def preview(project: "Project", id: str, agent: str | None, as_json: bool) -> None:
    """Show what `apply` would write."""
    from memorix.knowledge.workspace.workflows.operations import workflow_preview

    adapters = workflow_preview(project, id, agent)
    print_result(adapters, wording.preview_text(adapters), as_json)


@workflow.command()
@click.argument("id")
@_agent_option
@json_option
@project_option
def apply(project: "Project", id: str, agent: str | None, as_json: bool) -> None:
    """Write a workflow into the project as an agent's skill, rule or workflow."""
    from memorix.knowledge.workspace.workflows.operations import workflow_apply

    adapters = workflow_apply(project, id, agent)
    print_result(adapters, wording.applied_text(adapters), as_json)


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
@json_option
@project_option
def run(project: "Project", id: str, junit: tuple[str, ...], as_json: bool, **said: Any) -> None:
    """Start a run of a workflow, or report on it. No command is executed."""
    from memorix.knowledge.workspace.workflows.reporting import workflow_run

    reports = [text_or_stdin(name).encode() if name == "-" else Path(name).absolute() for name in junit]
    said["task"] = said["task"] and text_or_stdin(said["task"])
    recorded = workflow_run(project, id, junit=reports, by="cli", **said)
    print_result(recorded, wording.recorded_run_text(recorded), as_json)


@workflow.command()
@click.argument("id", required=False)
@click.option("--limit", type=int, default=10, show_default=True, help="The most runs to list.")
@json_option
@project_option
def runs(project: "Project", id: str | None, limit: int, as_json: bool) -> None:
    """List the latest runs, and whether their gates still hold for this code."""
    from memorix.knowledge.workspace.workflows.reporting import workflow_runs

    listed = workflow_runs(project, id, limit)
    print_result(listed, wording.runs_text(listed), as_json)


@click.command()
@click.argument("id")
@click.option("--trigger", help='When it applies, such as "adding a payment provider".')
@click.option("--instruction", help="A new wording, as something to do.")
@json_option
@project_option
def promote(project: "Project", id: str, trigger: str | None, instruction: str | None, as_json: bool) -> None:
    """Make a claim a mini-skill."""
    from memorix.knowledge.claims import skills

    done = skills.promote(project, id, trigger, instruction and text_or_stdin(instruction), by="cli")
    fields = {name: value for name, value in answer_json(done).items() if name != "message"}
    print_result(fields, answer_text(done), as_json)
