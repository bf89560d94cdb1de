"""The `check` command: of every claim, of a branch, or of documents."""

import sys
from typing import TYPE_CHECKING

import click

from memorix.core.limits import LARGEST_CHECKED
from memorix.core.text import one_line
from memorix.surfaces.cli.claims import in_yellow
from memorix.surfaces.cli.options import (
    json_option,
    project_option,
    text_or_stdin,
)
from memorix.surfaces.cli.output import print_json, warn
from memorix.surfaces.wording import claims as wording
from memorix.surfaces.wording import sharing as sharing_wording

if TYPE_CHECKING:
    from memorix.knowledge.claims.report import ListedClaim
    from memorix.project import Project


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--strict", is_flag=True, help="Exit with 1 if a claim is disputed or its verdict isn't `holds`."
)
@click.option("--base", metavar="REF", help="List only the shared claims that this branch made stale.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="With --base: `github` prints annotations for GitHub Actions.",
)
@json_option
@project_option
def check(
    project: "Project", files: tuple[str, ...], strict: bool, base: str | None, style: str, as_json: bool
) -> None:
    """Judge every claim against this worktree.

    With FILEs, such as AGENTS.md, list the paths, symbols and commands in them that no longer exist instead,
    and exit with 1 if there are any.
    """
    from memorix.knowledge.claims import report, search

    if (base is not None and files) or (style != "text" and (base is None or as_json)):
        raise click.UsageError("--base takes no FILE, and --format needs --base and no --json.")
    if files:
        _check_documents(project, files, as_json)
        return
    if base is not None:
        _check_branch(project, base, style == "github", strict, as_json)
        return
    checked = search.check(project)
    for path, why in project.memory.unread().items():
        warn(f"{one_line(path)} was not read. {why}")
    if as_json:
        print_json(checked)
    else:
        _print_check(project, checked["claims"])
    if strict and any(map(report.is_doubted, checked["claims"])):
        sys.exit(1)


def _check_branch(project: "Project", base: str, github: bool, strict: bool, as_json: bool) -> None:
    from memorix.knowledge.sharing.branches import check_branch

    checked = check_branch(project, base)
    if as_json:
        print_json(sharing_wording.branch_json(checked, base))
    elif github and checked["findings"]:
        click.echo(
            "\n".join(sharing_wording.github_annotation(finding, strict) for finding in checked["findings"])
        )
    else:
        click.echo(sharing_wording.branch_text(checked, base))
    if strict and checked["findings"]:
        sys.exit(1)


def _check_documents(project: "Project", files: tuple[str, ...], as_json: bool) -> None:
    from memorix.knowledge.documents.checking import check_documents

    checked = check_documents(
        project, files, stdin=text_or_stdin("-", LARGEST_CHECKED) if "-" in files else ""
    )
    if as_json:
        print_json(checked)
    else:
        lines = [one_line(f"{one['path']}:{one['line']}: {one['message']}") for one in checked["findings"]]
        click.echo("\n".join(lines) or "No stale reference found.")
    if checked["findings"]:
        sys.exit(1)


def _print_check(project: "Project", checked: "list[ListedClaim]") -> None:
    from memorix.knowledge.claims.details import concerns
    from memorix.knowledge.claims.report import is_doubted

    told = [claim for claim in checked if is_doubted(claim) or claim["freshness"] == "moved"]
    for claim, own in zip(told, concerns(project, [claim["id"] for claim in told]), strict=True):
        click.echo("\n".join([wording.claim_line(claim, in_yellow), *wording.concern_lines(own)]))
    click.echo(wording.check_summary(checked))


COMMANDS = [check]
