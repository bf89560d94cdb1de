"""The `knowledge review` group."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.curation import seen_option
from memorix.surfaces.cli.options import listing_group, usual_options
from memorix.surfaces.cli.output import painted_diff, print_with_message, wants_json
from memorix.surfaces.wording import review as wording

if TYPE_CHECKING:
    from memorix.project import Project

_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_reason_option = click.option("--reason", help="Why, for the record.")


@listing_group
def review() -> None:
    """List, open, accept and reject what awaits review. An ID may be a prefix."""


@review.command("list")
@click.option("--kind", help="Only approval, conflict, draft, merge, lesson, page or workflow.")
@click.option("--limit", type=int, default=50, show_default=True, help="The most items to list.")
@usual_options
def list_(project: "Project", kind: str | None, limit: int) -> None:
    """List the queue. This is the default."""
    from memorix.knowledge.workspace.review.operations import review_queue

    queue = review_queue(project, kind, limit)
    print_with_message(queue, wording.queue_text)
    if queue["items"] and not wants_json():
        click.echo("Next: memorix knowledge review show|accept|reject ID")


@review.command()
@click.argument("id", metavar="ID")
@usual_options
def show(project: "Project", id: str) -> None:
    """Open an item, with its diff and evidence."""
    from memorix.knowledge.workspace.review.operations import review_item

    print_with_message(review_item(project, id), lambda item: wording.item_text(item, painted_diff))


@review.command()
@_ids_argument
@click.option("--keep", metavar="CLAIM", help="Of a conflict or a merge: the claim that stays.")
@click.option("--force", is_flag=True, help="Patch a file that has changed since, if the patch still fits.")
@_reason_option
@seen_option
@usual_options
def accept(project: "Project", ids: tuple[str, ...], **given: Any) -> None:
    """Apply a proposal, approve a draft or a file, or settle a conflict."""
    from memorix.knowledge.workspace.review import operations

    for id_ in _each(project, ids, wants_json() or given["keep"] or given["seen"]):
        print_with_message(operations.accept(project, id_, by="cli", **given), wording.ruling_text)


@review.command()
@_ids_argument
@_reason_option
@seen_option
@usual_options
def reject(project: "Project", ids: tuple[str, ...], **given: Any) -> None:
    """Turn an item down. For a conflict: rule that both claims hold."""
    from memorix.knowledge.workspace.review import operations

    for id_ in _each(project, ids, wants_json() or given["seen"]):
        print_with_message(operations.reject(project, id_, by="cli", **given), wording.ruling_text)


@review.command()
@click.argument("id", metavar="ID")
@usual_options
def reopen(project: "Project", id: str) -> None:
    """Put a rejected draft or proposal back into the queue."""
    from memorix.knowledge.workspace.review import operations

    item = operations.reopen(project, id, by="cli")
    print_with_message(item, f"It is in the queue, as [{item['id'][:8]}].")


def _each(project: "Project", ids: tuple[str, ...], only_one: bool) -> Iterator[str]:
    """All are looked up first. One that an earlier ruling has settled is passed over."""
    from memorix.knowledge.workspace.review.operations import review_item

    if len(ids) == 1:
        yield from ids
        return
    if only_one:
        raise click.UsageError("--json, --keep and --seen take one ID. Run the command for each.")
    for id_ in [review_item(project, given)["id"] for given in ids]:
        if review_item(project, id_)["state"] == "superseded":
            click.echo(f"[{id_[:8]}] is no longer needed.")
        else:
            yield id_


@review.command()
@click.option("--limit", type=int, default=20, show_default=True, help="The most new proposals.")
@usual_options
def reflect(project: "Project", limit: int) -> None:
    """Look for lessons, duplicates, missing or stale pages and failing workflows."""
    from memorix.knowledge.workspace.review import operations

    print_with_message(operations.reflect(project, limit, by="cli"), wording.reflection_text)
