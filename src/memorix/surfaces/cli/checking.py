"""The `check` command: of every claim, of a branch, or of documents."""

import sys
from typing import TYPE_CHECKING

import click

from memorix.core.limits import LARGEST_CHECKED
from memorix.core.text import one_line
from memorix.surfaces.cli.claims import in_yellow
from memorix.surfaces.cli.options import text_or_stdin, usual_options
from memorix.surfaces.cli.output import print_json, print_result, wants_json, warn
from memorix.surfaces.wording import claims as wording
from memorix.surfaces.wording import sharing

if TYPE_CHECKING:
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
@usual_options
def check(project: "Project", files: tuple[str, ...], strict: bool, base: str | None, style: str) -> None:
    """Judge every claim against this worktree.

    With FILEs, such as AGENTS.md, list the paths, symbols and commands in them that no longer exist instead,
    and exit with 1 if there are any.
    """
    if (base is not None and files) or (style != "text" and (base is None or wants_json())):
        raise click.UsageError("--base takes no FILE, and --format needs --base and no --json.")
    if files:
        fails = _check_documents(project, files)
    elif base is not None:
        fails = _check_branch(project, base, style == "github", strict) and strict
    else:
        fails = _check_claims(project) and strict
    sys.exit(1 if fails else 0)


def _check_branch(project: "Project", base: str, github: bool, strict: bool) -> bool:
    from memorix.knowledge.sharing.branches import check_branch

    checked = check_branch(project, base)
    annotations = [sharing.github_annotation(one, strict) for one in checked["findings"] if github]
    text = "\n".join(annotations) or sharing.branch_text(checked, base)
    print_result(sharing.branch_json(checked, base), text)
    return bool(checked["findings"])


def _check_documents(project: "Project", files: tuple[str, ...]) -> bool:
    from memorix.knowledge.documents.checking import check_documents

    stdin = text_or_stdin("-", LARGEST_CHECKED) if "-" in files else ""
    checked = check_documents(project, files, stdin=stdin)
    lines = [one_line(f"{one['path']}:{one['line']}: {one['message']}") for one in checked["findings"]]
    print_result(checked, "\n".join(lines) or "No stale reference found.")
    return bool(lines)


def _check_claims(project: "Project") -> bool:
    from memorix.knowledge.claims import search
    from memorix.knowledge.claims.details import concerns
    from memorix.knowledge.claims.report import is_doubted

    checked = search.check(project)
    for path, why in project.memory.unread().items():
        warn(f"{one_line(path)} was not read. {why}")
    if wants_json():
        print_json(checked)
    else:
        told = [claim for claim in checked["claims"] if is_doubted(claim) or claim["freshness"] == "moved"]
        for claim, own in zip(told, concerns(project, [claim["id"] for claim in told]), strict=True):
            click.echo("\n".join([wording.claim_line(claim, in_yellow), *wording.concern_lines(own)]))
        click.echo(wording.check_summary(checked["claims"]))
    return any(map(is_doubted, checked["claims"]))
