"""The everyday commands for claims: remember, search, forget and share."""

import sys
from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.curation import anchor_option, answer, evidence_option, reason_option, seen_option
from memorix.surfaces.cli.options import text_or_stdin, usual_options
from memorix.surfaces.cli.output import print_result, print_with_message
from memorix.surfaces.wording import claims as wording
from memorix.surfaces.wording.conversations import forgetting_text
from memorix.surfaces.wording.sharing import sharing_json, sharing_text

if TYPE_CHECKING:
    from memorix.project import Project


@click.command()
@click.argument("text")
@anchor_option
@click.option("--when", metavar="TEXT", help="The situation in which it matters, in the words of a task.")
@click.option("--topic-key", metavar="KEY", help="Revise the claim that has this key.")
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
@usual_options
def remember(project: "Project", text: str, anchors: tuple[str, ...], **details: Any) -> None:
    """Store TEXT as a claim (`-` reads it from stdin). The code that it names is anchored."""
    from memorix.capture.conversations.lessons import tie_to_error
    from memorix.knowledge.claims import writing

    stored = writing.remember(project, text_or_stdin(text), anchors, by="cli", **details)
    if not sys.stdout.isatty():  # a person at a terminal has not seen an agent's error
        tie_to_error(project, stored["id"], "cli")
    answer(stored)


review_option = click.option(
    "--review", metavar="STATE", help="Only approved, needs-review, draft or rejected claims."
)


@click.command()
@click.argument("query", required=False)
@click.option("--limit", type=int, default=10, show_default=True, help="The most claims to list.")
@review_option
@click.option("--as-of", metavar="DATE", help="Search what was believed on that date.")
@click.option("--retired", is_flag=True, help="Include superseded, archived and forgotten claims.")
@usual_options
def search(project: "Project", query: str | None, **options: Any) -> None:
    """List the claims and passages that match QUERY, best first, or with no QUERY the newest claims."""
    from memorix.knowledge.claims import search as claims
    from memorix.workset.earlier.looking_up import search_passages
    from memorix.workset.lines import prompt

    text = text_or_stdin(query or "")
    found = claims.search(project, text, **options)
    is_about_claims = options["review"] or options["as_of"]
    earlier = [] if is_about_claims else search_passages(project, text, options["limit"])
    parts = [wording.search_text(found, in_yellow) if found["claims"] or not earlier else "", prompt(earlier)]
    result = {**found, "earlier": [line.to_json() for line in earlier]}
    print_result(result, "\n".join(filter(None, parts)))


@click.command("claims", hidden=True)
@review_option
@click.option("--limit", type=int, default=50, show_default=True, help="The most claims to list.")
@usual_options
def list_claims(project: "Project", review: str | None, limit: int) -> None:
    """List the newest claims, as `memorix search` does with no query."""
    from memorix.knowledge.claims import search as claims

    found = claims.list_claims(project, review, limit)
    print_with_message(found, wording.search_text(found, in_yellow))


def in_yellow(text: str) -> str:
    return click.style(text, fg="yellow")


@click.command()
@click.argument("id_", metavar="ID")
@click.option("--purge", is_flag=True, help="Erase it and its earlier wordings for good.")
@reason_option
@seen_option
@usual_options
def forget(project: "Project", id_: str, purge: bool, **given: Any) -> None:
    """Retire a claim, which `memorix claim restore` brings back.

    Given the id of a passage, forget the whole conversation or commit message that it is from.
    """
    from memorix.knowledge.claims import curation
    from memorix.knowledge.passages.forgetting import forget_conversation, passage_named

    if passage := passage_named(project, id_):
        print_result(forget_conversation(project, passage.id, purge=purge), forgetting_text)
    else:
        answer(curation.forget(project, id_, purge=purge, by="cli", **given))


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--pending",
    is_flag=True,
    help="Also your changes to shared claims, their new wordings, and claims of the team's scope.",
)
@click.option("--dry-run", is_flag=True, help="Only list what would be shared.")
@usual_options
def share(project: "Project", ids: tuple[str, ...], pending: bool, dry_run: bool) -> None:
    """Write claims into the versioned workspace, ready to commit."""
    from memorix.knowledge.sharing import outgoing

    done = outgoing.share(project, ids, pending=pending, dry_run=dry_run)
    print_result(sharing_json(done), sharing_text(done))
