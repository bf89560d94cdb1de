"""The `claim` group: everything that is done to a known claim."""

from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.options import text_or_stdin, usual_options
from memorix.surfaces.cli.output import print_result, print_with_message
from memorix.surfaces.wording import claims as wording

if TYPE_CHECKING:
    from memorix.knowledge.claims.answers import Answer
    from memorix.project import Project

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


def answer(result: "Answer") -> None:
    lines = [wording.answer_text(result)]
    if result["conflicts"]:
        lines.append("To settle it: memorix claim resolve RIGHT_ID --reason WHY (add --both if both hold)")
    if result.get("close"):
        lines.append("If the new claim replaces or repeats that: memorix forget OLD_ID")
    print_result(wording.answer_json(result), "\n".join(lines))


@click.group("claim")
def claim_group() -> None:
    """Open, confirm, revise, dispute and restore claims. An ID may be a prefix, or the claim's number."""


@claim_group.command()
@usual_options
def rules(project: "Project") -> None:
    """List the standing rules, which an agent is told at the start, the most important first."""
    from memorix.workset.standing import standing_rules

    print_result(standing_rules(project), wording.search_text)


@claim_group.command()
@click.argument("id")
@usual_options
def show(project: "Project", id: str) -> None:
    """Open a claim, with its evidence and history."""
    from memorix.knowledge.claims import details

    shown = details.show(project, id)
    project.memory.usage.note_use("cli", shown["id"])
    print_result(shown, wording.details_text(shown))


@claim_group.command()
@click.argument("id")
@anchor_option
@evidence_option
@reason_option
@seen_option
@usual_options
def confirm(project: "Project", **given: Any) -> None:
    """Say that a claim still holds, and re-anchor it."""
    from memorix.knowledge.claims import curation

    answer(curation.confirm(project, by="cli", **given))


@claim_group.command()
@click.argument("id")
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
@usual_options
def revise(project: "Project", text: str | None, **given: Any) -> None:
    """Put TEXT in a claim's place, keeping its history.

    It keeps all that still fits the new words. --anchor replaces its anchors. Without TEXT, only what the
    options name changes.
    """
    from memorix.knowledge.claims import curation

    answer(curation.revise(project, text=text and text_or_stdin(text), by="cli", **given))


@claim_group.command()
@click.argument("id")
@needed_reason_option
@click.option("--against", metavar="ID", help="The claim that it contradicts.")
@evidence_option
@usual_options
def dispute(project: "Project", **given: Any) -> None:
    """Mark a claim as doubted until it is resolved."""
    from memorix.knowledge.claims import curation

    answer(curation.dispute(project, by="cli", **given))


@claim_group.command()
@click.argument("id")
@needed_reason_option
@click.option("--against", multiple=True, metavar="ID", help="Settle only the conflict with this claim.")
@click.option("--both", is_flag=True, help="Both hold: supersede nothing.")
@usual_options
def resolve(project: "Project", **given: Any) -> None:
    """Settle a conflict in favour of the claim ID."""
    from memorix.knowledge.claims import curation

    answer(curation.resolve(project, by="cli", **given))


@claim_group.command()
@click.argument("id")
@usual_options
def pin(project: "Project", id: str) -> None:
    """Keep a claim important, however long it goes unused."""
    from memorix.knowledge.claims import curation

    answer(curation.pin(project, id, by="cli"))


@claim_group.command()
@click.argument("id")
@usual_options
def unpin(project: "Project", id: str) -> None:
    """Let a pinned claim age again."""
    from memorix.knowledge.claims import curation

    answer(curation.pin(project, id, pinned=False, by="cli"))


@claim_group.command()
@click.argument("id")
@reason_option
@usual_options
def restore(project: "Project", **given: Any) -> None:
    """Bring back a forgotten, archived or superseded claim."""
    from memorix.knowledge.claims import curation

    answer(curation.restore(project, by="cli", **given))


@claim_group.command()
@click.option("--dry-run", is_flag=True, help="Only list what would be archived.")
@click.option("--status", is_flag=True, help="Only list what is in the archive, and since when.")
@usual_options
def archive(project: "Project", dry_run: bool, status: bool) -> None:
    """Archive the claims unused for 60 days of use."""
    from memorix.knowledge.claims import archiving

    if status:
        print_result(archiving.archive_status(project), wording.archive_status_text)
    else:
        print_result(archiving.archive(project, dry_run=dry_run, by="cli"), wording.archiving_text)


@claim_group.command()
@click.option("--limit", type=int, default=10, show_default=True, help="The most Worksets to list.")
@usual_options
def served(project: "Project", limit: int) -> None:
    """List the claims that were served lately, for which task and why."""
    from memorix.knowledge.claims import details

    log = details.served(project, limit)
    print_result(log, wording.served_text(log["served"]))


@claim_group.command("remove-source")
@click.argument("source")
@reason_option
@usual_options
def remove_source(project: "Project", **given: Any) -> None:
    """Withdraw a source, or all that came from a document, conversation or import.

    SOURCE is a source's id or locator, or an origin from `memorix knowledge origins`, which is then not read
    again. Claims that have other sources rest on those. The others are forgotten, and can be restored.
    """
    from memorix.knowledge.claims import curation

    print_with_message(curation.remove_source(project, by="cli", **given), wording.reattribution_text)
