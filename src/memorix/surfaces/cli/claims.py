"""The everyday commands for claims: remember, search, check, forget, export and import."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from memorix.core.text import one_line
from memorix.surfaces.cli.curation import anchor_option, answer, claim_group, evidence_option, reason_option
from memorix.surfaces.cli.options import (
    json_option,
    print_json,
    project_option,
    standard_input,
    text_or_stdin,
)
from memorix.surfaces.cli.progress import Progress
from memorix.surfaces.cli.sharing import annotation
from memorix.surfaces.cli.their_flags import their_remember_options, with_theirs

if TYPE_CHECKING:
    from memorix.api import Project
    from memorix.knowledge.report import ClaimJson

_TEXT_SHOWN = 300


@click.command()
@click.argument("text", required=False)
@anchor_option
@click.option(
    "--topic-key", "--topicKey", "topic_key", metavar="KEY", help="Revise the claim that has this key."
)
@click.option("--supersedes", multiple=True, metavar="ID", help="Take this claim's place.")
@click.option(
    "--kind",
    metavar="KIND",
    help="note, decision, gotcha, fix, how-it-works, reasoning, convention, mini-skill, entity or relation.",
)
@click.option(
    "--scope",
    metavar="SCOPE",
    help="project (the default), team, workflow, workspace (never shared), task (for a week), or user.",
)
@click.option("--subject", help="What it is about. With the next two, conflicts are found exactly.")
@click.option("--predicate", help="Which property of the subject.")
@click.option("--value", help="What that property is.")
@click.option("--alternative", "alternatives", multiple=True, help="An option that was turned down.")
@click.option("--tag", "tags", multiple=True, help="A word to find it by.")
@click.option("--link", "links", multiple=True, metavar="ID", help="A related claim.")
@evidence_option
@click.option("--confidence", type=float, metavar="0..1", help="How sure it is. The default is 0.8.")
@click.option("--review", metavar="STATE", help="approved (the default), needs-review or draft.")
@click.option("--observed-at", metavar="DATE", help="When it was learned, if not now.")
@click.option("--valid-from", metavar="DATE", help="When it starts to hold.")
@click.option("--valid-to", metavar="DATE", help="When it stops holding, and being served.")
@click.option(
    "--stale-after", metavar="DATE", help="When it starts to matter less: a date, or a span like 30d."
)
@reason_option
@their_remember_options
@json_option
@project_option
def remember(
    project: "Project", text: str | None, anchors: tuple[str, ...], as_json: bool, **details: Any
) -> None:
    """Store TEXT as a claim (`-` reads it from stdin). The code that it names is anchored."""
    from memorix.api import claims

    said = with_theirs({"text": text and text_or_stdin(text), "anchors": anchors, **details}, project.root)
    answer(claims.remember(project, by="cli", **said), as_json)


@click.command()
@click.argument("query", required=False)
@click.option("--query", "named_query", hidden=True)  # as the TypeScript Memorix takes it
@click.option("--limit", type=int, default=10, show_default=True, help="The most claims to list.")
@click.option("--as-of", metavar="DATE", help="Search what was believed on that date.")
@click.option("--retired", is_flag=True, help="Include superseded, archived and forgotten claims.")
@json_option
@project_option
def search(
    project: "Project",
    query: str | None,
    named_query: str | None,
    limit: int,
    as_of: str | None,
    retired: bool,
    as_json: bool,
) -> None:
    """List the claims that match QUERY, best first."""
    from memorix.api import claims

    found = claims.search(
        project, text_or_stdin(query or named_query or ""), limit, as_of=as_of, retired=retired
    )
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(_line(project, claim) for claim in found["claims"]) or "No claim matches.")


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--strict", is_flag=True, help="Exit with 1 if a claim is changed, gone or disputed.")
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
    from memorix.api import claims

    if (base is not None and files) or (style != "text" and (base is None or as_json)):
        raise click.UsageError("--base takes no FILE, and --format needs --base and no --json.")
    if files:
        _check_documents(project, files, as_json)
        return
    if base is not None:
        _check_branch(project, base, style == "github", strict, as_json)
        return
    checked = claims.check(project)
    for path, why in project.memory.unread().items():
        click.echo(f"memorix: {one_line(path)} was not read. {why}", err=True)
    if as_json:
        print_json(checked)
    else:
        _print_check(project, checked["claims"])
    if strict and any(map(claims.is_doubted, checked["claims"])):
        sys.exit(1)


@click.command()
@click.argument("id_", metavar="ID")
@click.option("--purge", is_flag=True, help="Erase it and its earlier wordings for good.")
@reason_option
@json_option
@project_option
def forget(project: "Project", id_: str, purge: bool, reason: str | None, as_json: bool) -> None:
    """Retire a claim. `memorix claim restore` brings it back."""
    from memorix.api import curation

    answer(curation.forget(project, id_, purge=purge, reason=reason, by="cli"), as_json)


@click.command()
@click.option("--user", is_flag=True, help="Export the claims of the user's scope instead.")
@project_option
def export(project: "Project", user: bool) -> None:
    """Write everything in the ledger to stdout, as JSON Lines."""
    from memorix.api import transfer

    sys.stdout.writelines(f"{line}\n" for line in transfer.export_ledger(project, user=user))


@click.command("import")
@click.argument("file")
@click.option(
    "--from-project",
    "from_projects",
    multiple=True,
    metavar="ID",
    help="Take the rows that the TypeScript Memorix keeps under this id, such as pallets/flask.",
)
@click.option("--whole-graph", is_flag=True, help="Also take the entities that nothing ties to this project.")
@json_option
@project_option
def import_(
    project: "Project", file: str, from_projects: tuple[str, ...], whole_graph: bool, as_json: bool
) -> None:
    """Read an export, JSON Lines of {"text", "anchors"}, or another memory tool's data.

    FILE may also be the TypeScript Memorix's export, data directory or memorix.db, or the memory.jsonl of the
    reference MCP memory server. It is only read, and a second import changes nothing.
    """
    from memorix.api import transfer

    progress = Progress("Tying {} of {} memories to the code of their day")
    done = (
        transfer.import_stream(project, standard_input(), from_projects=from_projects, progress=progress)
        if file == "-"
        else transfer.import_file(
            project, file, from_projects=from_projects, whole_graph=whole_graph, progress=progress
        )
    )
    for warning in done["warnings"]:
        click.echo(f"memorix: {one_line(warning)}", err=True)
    answer(done, as_json)


def _check_branch(project: "Project", base: str, github: bool, strict: bool, as_json: bool) -> None:
    from memorix.api.sharing import check_branch

    checked = check_branch(project, base)
    if as_json:
        print_json(checked)
    elif github and checked["findings"]:
        click.echo("\n".join(annotation(finding, strict) for finding in checked["findings"]))
    else:
        click.echo(checked["message"])
    if strict and checked["findings"]:
        sys.exit(1)


def _check_documents(project: "Project", files: tuple[str, ...], as_json: bool) -> None:
    from memorix.api.documents import check_documents

    checked = check_documents(project, files, stdin=text_or_stdin("-") if "-" in files else "")
    if as_json:
        print_json(checked)
    else:
        lines = [one_line(f"{one['path']}:{one['line']}: {one['message']}") for one in checked["findings"]]
        click.echo("\n".join(lines) or "No stale reference found.")
    if checked["findings"]:
        sys.exit(1)


def _print_check(project: "Project", checked: "list[ClaimJson]") -> None:
    from memorix.api.claim_details import concerns

    for claim in checked:
        if claim["freshness"] not in ("current", "unanchored") or claim["status"] == "disputed":
            click.echo(_line(project, claim))
            for concern in concerns(project, claim["id"]):
                click.echo(f"    {one_line(concern, _TEXT_SHOWN)}")
    counts = Counter(claim["freshness"] for claim in checked)
    disputed = sum(claim["status"] == "disputed" for claim in checked)
    summary = _counted(counts) + (f"; {disputed} disputed" if disputed else "")
    click.echo(
        f"Claims: {summary}." if checked else "There are no claims yet. `memorix remember` stores one."
    )


def _line(project: "Project", claim: "ClaimJson") -> str:
    from memorix.knowledge.report import doubts

    notes = ", ".join(doubts(claim))
    short_id = project.memory.short_id(project.memory.find(claim["id"]))
    marked = click.style(f"({notes}) ", fg="yellow") if notes else ""
    return f"[{short_id}] {marked}{one_line(claim['text'], _TEXT_SHOWN)}"


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())


COMMANDS = [remember, search, check, forget, export, import_, claim_group]
