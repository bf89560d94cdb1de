"""The `claim` group: everything that is done to a known claim."""

from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.options import (
    json_option,
    project_option,
    text_or_stdin,
)
from memorix.surfaces.cli.output import print_json, print_result, print_with_message
from memorix.surfaces.wording import claims as wording

if TYPE_CHECKING:
    from memorix.knowledge.claims.answers import Answer
    from memorix.project import Project

id_argument = click.argument("id", metavar="ID")
reason_option = click.option("--reason", help="Why, for the claim's history.")
needed_reason_option = click.option("--reason", required=True, help="Why, for the claim's history.")
anchor_option = click.option(
    "--anchor", "anchors", multiple=True, metavar="PATH[::SYMBOL]", help="Code that the claim is about."
)
evidence_option = click.option(
    "--evidence",
    multiple=True,
    metavar="[RELATION:]KIND:LOCATOR",
    help="Such as commit:3f2a91c, passage:e81cw2v or verifies:test:tests/test_db.py.",
)
seen_option = click.option(
    "--seen", metavar="MARK", help="Do nothing if it has changed since `show --json` gave this as `seen`."
)


def answer(result: "Answer", as_json: bool) -> None:
    if as_json:
        print_json(wording.answer_json(result))
        return
    click.echo(wording.answer_text(result))
    if result["conflicts"]:
        click.echo("To settle it: memorix claim resolve RIGHT_ID --reason WHY (add --both if both hold)")
    if result.get("close"):
        click.echo("If the new claim replaces or repeats that: memorix forget OLD_ID")


@click.group("claim")
def claim_group() -> None:
    """Open, confirm, revise, dispute and restore claims. An ID may be a prefix, or the claim's number."""


@claim_group.command()
@json_option
@project_option
def rules(project: "Project", as_json: bool) -> None:
    """List the standing rules, which an agent is told at the start, the most important first."""
    from memorix.workset.standing import standing_rules

    found = standing_rules(project)
    print_result(found, wording.search_text(found, str), as_json)


@claim_group.command()
@id_argument
@json_option
@project_option
def show(project: "Project", id: str, as_json: bool) -> None:
    """Open a claim, with its evidence and history."""
    from memorix.knowledge.claims import details

    shown = details.show(project, id)
    project.memory.usage.note_use("cli", shown["id"])
    print_result(shown, wording.details_text(shown), as_json)


@claim_group.command()
@id_argument
@anchor_option
@evidence_option
@reason_option
@seen_option
@json_option
@project_option
def confirm(project: "Project", as_json: bool, **given: Any) -> None:
    """Say that a claim still holds, and re-anchor it."""
    from memorix.knowledge.claims import curation

    answer(curation.confirm(project, by="cli", **given), as_json)


@claim_group.command()
@id_argument
@click.argument("text", required=False)
@anchor_option
@click.option(
    "--remove-anchor",
    "remove_anchors",
    multiple=True,
    metavar="PATH[::SYMBOL]",
    help="An anchor to take away.",
)
@click.option("--kind", metavar="KIND", help="Another kind.")
@click.option("--valid-from", metavar="DATE", help="When it starts to hold.")
@click.option("--valid-to", metavar="DATE", help="When it stops holding, and being served.")
@evidence_option
@reason_option
@seen_option
@json_option
@project_option
def revise(project: "Project", text: str | None, as_json: bool, **given: Any) -> None:
    """Put TEXT in a claim's place, keeping its history.

    It keeps all that still fits the new words. --anchor replaces its anchors. Without TEXT, only what the
    options name changes.
    """
    from memorix.knowledge.claims import curation

    answer(curation.revise(project, text=text and text_or_stdin(text), by="cli", **given), as_json)


@claim_group.command()
@id_argument
@needed_reason_option
@click.option("--against", metavar="ID", help="The claim that it contradicts.")
@evidence_option
@json_option
@project_option
def dispute(project: "Project", as_json: bool, **given: Any) -> None:
    """Mark a claim as doubted until it is resolved."""
    from memorix.knowledge.claims import curation

    answer(curation.dispute(project, by="cli", **given), as_json)


@claim_group.command()
@id_argument
@needed_reason_option
@click.option("--against", multiple=True, metavar="ID", help="Settle only the conflict with this claim.")
@click.option("--both", is_flag=True, help="Both hold: supersede nothing.")
@json_option
@project_option
def resolve(project: "Project", as_json: bool, **given: Any) -> None:
    """Settle a conflict in favour of the claim ID."""
    from memorix.knowledge.claims import curation

    answer(curation.resolve(project, by="cli", **given), as_json)


@claim_group.command()
@id_argument
@json_option
@project_option
def pin(project: "Project", id: str, as_json: bool) -> None:
    """Keep a claim important, however long it goes unused."""
    from memorix.knowledge.claims import curation

    answer(curation.pin(project, id, by="cli"), as_json)


@claim_group.command()
@id_argument
@json_option
@project_option
def unpin(project: "Project", id: str, as_json: bool) -> None:
    """Let a pinned claim age again."""
    from memorix.knowledge.claims import curation

    answer(curation.pin(project, id, pinned=False, by="cli"), as_json)


@claim_group.command()
@id_argument
@reason_option
@json_option
@project_option
def restore(project: "Project", as_json: bool, **given: Any) -> None:
    """Bring back a forgotten, archived or superseded claim."""
    from memorix.knowledge.claims import curation

    answer(curation.restore(project, by="cli", **given), as_json)


@claim_group.command()
@click.option("--dry-run", is_flag=True, help="Only list what would be archived.")
@click.option("--status", is_flag=True, help="Only list what is in the archive, and since when.")
@json_option
@project_option
def archive(project: "Project", dry_run: bool, status: bool, as_json: bool) -> None:
    """Archive the claims unused for 60 days of use."""
    from memorix.knowledge.claims import archiving

    if status:
        state = archiving.archive_status(project)
        print_result(state, wording.archive_status_text(state), as_json)
    else:
        run = archiving.archive(project, dry_run=dry_run, by="cli")
        print_result(run, wording.archiving_text(run), as_json)


@claim_group.command()
@click.option("--limit", type=int, default=10, show_default=True, help="The most Worksets to list.")
@json_option
@project_option
def served(project: "Project", limit: int, as_json: bool) -> None:
    """List the claims that were served lately, for which task and why."""
    from memorix.knowledge.claims import details

    log = details.served(project, limit)
    print_result(log, wording.served_text(log["served"]), as_json)


@claim_group.command("remove-source")
@click.argument("source")
@reason_option
@json_option
@project_option
def remove_source(project: "Project", as_json: bool, **given: Any) -> None:
    """Withdraw a source, or all that came from a document, conversation or import.

    SOURCE is a source's id or locator, or an origin from `memorix knowledge origins`, which is then not read
    again. Claims that have other sources rest on those. The others are forgotten, and can be restored.
    """
    from memorix.knowledge.claims import curation

    done = curation.remove_source(project, by="cli", **given)
    text = wording.reattribution_text(done)
    print_with_message(done, text, as_json)
