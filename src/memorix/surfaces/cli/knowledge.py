"""The `knowledge` group, and its commands for the workspace and the wiki."""

from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli import capture
from memorix.surfaces.cli.claims import list_claims, share
from memorix.surfaces.cli.groups import SectionedGroup
from memorix.surfaces.cli.health import jobs
from memorix.surfaces.cli.options import json_option, project_option, text_or_stdin
from memorix.surfaces.cli.output import print_result
from memorix.surfaces.cli.review import review
from memorix.surfaces.cli.workflows import promote, workflow
from memorix.surfaces.wording import pages as wording

if TYPE_CHECKING:
    from memorix.project import Project


@click.group(
    "knowledge",
    cls=SectionedGroup,
    commands=[
        # Those that other modules define.
        list_claims,
        jobs,
        promote,
        review,
        share,
        workflow,
        *capture.COMMANDS,
    ],
)
def knowledge_group() -> None:
    """The wiki, workflows, review, and what a team shares."""


@knowledge_group.command()
@click.option("--path", metavar="DIR", help="Keep it in git, in this folder of the project.")
@json_option
@project_option
def init(project: "Project", path: str | None, as_json: bool) -> None:
    """Make the workspace: private, or versioned in DIR, which is relative to the project's root."""
    from memorix.knowledge.workspace.pages import operations

    made = operations.init_workspace(project, path)
    print_result(made, wording.initialised_text(made), as_json)
    if made["written"] and not as_json:
        click.echo(
            "`memorix knowledge compile` writes pages; `memorix knowledge workflow new` adds workflows."
        )


@knowledge_group.command()
@json_option
@project_option
def status(project: "Project", as_json: bool) -> None:
    """Say where the workspace is, what it holds, and what is due."""
    from memorix.knowledge.workspace.pages import operations

    found = operations.workspace_status(project)
    print_result(found, wording.workspace_text(found), as_json)


@knowledge_group.command("compile")
@json_option
@project_option
def compile_(project: "Project", as_json: bool) -> None:
    """Turn approved claims into pages. A versioned workspace gets proposals instead."""
    from memorix.knowledge.workspace.pages import operations

    done = operations.compile_wiki(project, by="cli")
    print_result(done, wording.compiled_text(done), as_json)


@knowledge_group.command()
@json_option
@project_option
def lint(project: "Project", as_json: bool) -> None:
    """Check pages and workflows. Exits 1 on an error."""
    from memorix.knowledge.workspace.pages import operations

    linted = operations.lint_wiki(project)
    print_result(linted, wording.lint_text(linted, _painted_severity), as_json)
    click.get_current_context().exit(1 if linted["errors"] else 0)


def _painted_severity(severity: str) -> str:
    return click.style(severity, fg="red" if severity == "error" else "yellow")


@knowledge_group.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=int, default=5, show_default=True, help="The most pages, and the most claims.")
@json_option
@project_option
def query(project: "Project", words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search pages and claims."""
    from memorix.knowledge.workspace.pages import operations

    found = operations.query_wiki(project, text_or_stdin(" ".join(words)), limit)
    print_result(found, wording.matches_text(found), as_json)


@knowledge_group.command()
@click.argument("page")
@json_option
@project_option
def show(project: "Project", page: str, as_json: bool) -> None:
    """Open a page by its id or path, checked against the code as it is now."""
    from memorix.knowledge.workspace.pages import operations

    opened = operations.show_page(project, page)
    print_result(opened, wording.page_text(opened), as_json)


COMMANDS = [knowledge_group]
