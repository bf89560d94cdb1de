"""The `knowledge` group, and its commands for the workspace and the wiki."""

import sys
from typing import TYPE_CHECKING

import click

from memorix.surfaces.cli.capture import ingest, origins
from memorix.surfaces.cli.claims import list_claims, share
from memorix.surfaces.cli.groups import SectionedGroup
from memorix.surfaces.cli.health import jobs
from memorix.surfaces.cli.options import text_or_stdin, usual_options
from memorix.surfaces.cli.output import print_result, wants_json
from memorix.surfaces.cli.review import review
from memorix.surfaces.cli.workflows import promote, workflow
from memorix.surfaces.wording import pages as wording

if TYPE_CHECKING:
    from memorix.project import Project


@click.group(
    "knowledge",
    cls=SectionedGroup,
    commands=[ingest, jobs, list_claims, origins, promote, review, share, workflow],  # of other modules
)
def knowledge_group() -> None:
    """The wiki, workflows, review, and what a team shares."""


@knowledge_group.command()
@click.option("--path", metavar="DIR", help="Keep it in git, in this folder of the project.")
@usual_options
def init(project: "Project", path: str | None) -> None:
    """Make the workspace: private, or versioned in DIR, which is relative to the project's root."""
    from memorix.knowledge.workspace.pages import operations

    made = operations.init_workspace(project, path)
    print_result(made, wording.initialised_text)
    if made["written"] and not wants_json():
        click.echo(
            "`memorix knowledge compile` writes pages; `memorix knowledge workflow new` adds workflows."
        )


@knowledge_group.command()
@usual_options
def status(project: "Project") -> None:
    """Say where the workspace is, what it holds, and what is due."""
    from memorix.knowledge.workspace.pages import operations

    print_result(operations.workspace_status(project), wording.workspace_text)


@knowledge_group.command("compile")
@usual_options
def compile_(project: "Project") -> None:
    """Turn approved claims into pages. A versioned workspace gets proposals instead."""
    from memorix.knowledge.workspace.pages import operations

    print_result(operations.compile_wiki(project, by="cli"), wording.compiled_text)


@knowledge_group.command()
@usual_options
def lint(project: "Project") -> None:
    """Check pages and workflows. Exits 1 on an error."""
    from memorix.knowledge.workspace.pages import operations

    linted = operations.lint_wiki(project)
    print_result(linted, wording.lint_text(linted, _painted_severity))
    sys.exit(1 if linted["errors"] else 0)


def _painted_severity(severity: str) -> str:
    return click.style(severity, fg="red" if severity == "error" else "yellow")


@knowledge_group.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=int, default=5, show_default=True, help="The most pages, and the most claims.")
@usual_options
def query(project: "Project", words: tuple[str, ...], limit: int) -> None:
    """Search pages and claims."""
    from memorix.knowledge.workspace.pages import operations

    print_result(operations.query_wiki(project, text_or_stdin(" ".join(words)), limit), wording.matches_text)


@knowledge_group.command()
@click.argument("page")
@usual_options
def show(project: "Project", page: str) -> None:
    """Open a page by its id or path, checked against the code as it is now."""
    from memorix.knowledge.workspace.pages import operations

    print_result(operations.show_page(project, page), wording.page_text)
