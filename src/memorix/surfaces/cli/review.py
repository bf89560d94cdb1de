"""The `knowledge review` group."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from memorix.surfaces.cli.curation import seen_option
from memorix.surfaces.cli.options import json_option, project_option
from memorix.surfaces.cli.output import painted_diff, print_with_message
from memorix.surfaces.wording import review as wording

if TYPE_CHECKING:
    from memorix.project import Project

_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_reason_option = click.option("--reason", help="Why, for the record.")


class _ListingGroup(click.Group):
    """Without an action it lists, and takes that action's options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args and not ctx.resilient_parsing  # a shell that completes has the action yet to come
        if is_bare or (args and args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_ListingGroup)
def review() -> None:
    """List, open, accept and reject what awaits review. An ID may be a prefix."""


@review.command("list")
@click.option("--kind", help="Only approval, conflict, draft, merge, lesson, page or workflow.")
@click.option("--limit", type=int, default=50, show_default=True, help="The most items to list.")
@json_option
@project_option
def list_(project: "Project", kind: str | None, limit: int, as_json: bool) -> None:
    """List the queue. This is the default."""
    from memorix.knowledge.workspace.review.operations import review_queue

    queue = review_queue(project, kind, limit)
    print_with_message(queue, wording.queue_text(queue), as_json)
    if queue["items"] and not as_json:
        click.echo("Next: memorix knowledge review show|accept|reject ID")


@review.command()
@click.argument("id", metavar="ID")
@json_option
@project_option
def show(project: "Project", id: str, as_json: bool) -> None:
    """Open an item, with its diff and evidence."""
    from memorix.knowledge.workspace.review.operations import review_item

    item = review_item(project, id)
    print_with_message(item, wording.item_text(item, str if as_json else painted_diff), as_json)


@review.command()
@_ids_argument
@click.option("--keep", metavar="CLAIM", help="Of a conflict or a merge: the claim that stays.")
@click.option("--force", is_flag=True, help="Patch a file that has changed since, if the patch still fits.")
@_reason_option
@seen_option
@json_option
@project_option
def accept(project: "Project", ids: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Apply a proposal, approve a draft or a file, or settle a conflict."""
    from memorix.knowledge.workspace.review import operations

    for id_ in _each(project, ids, as_json or given["keep"] or given["seen"]):
        ruling = operations.accept(project, id_, by="cli", **given)
        print_with_message(ruling, wording.ruling_text(ruling), as_json)


@review.command()
@_ids_argument
@_reason_option
@seen_option
@json_option
@project_option
def reject(project: "Project", ids: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Turn an item down. For a conflict: rule that both claims hold."""
    from memorix.knowledge.workspace.review import operations

    for id_ in _each(project, ids, as_json or given["seen"]):
        ruling = operations.reject(project, id_, by="cli", **given)
        print_with_message(ruling, wording.ruling_text(ruling), as_json)


@review.command()
@click.argument("id", metavar="ID")
@json_option
@project_option
def reopen(project: "Project", id: str, as_json: bool) -> None:
    """Put a rejected draft or proposal back into the queue."""
    from memorix.knowledge.workspace.review import operations

    item = operations.reopen(project, id, by="cli")
    print_with_message(item, f"It is in the queue, as [{item['id'][:8]}].", as_json)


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
@json_option
@project_option
def reflect(project: "Project", limit: int, as_json: bool) -> None:
    """Look for lessons, duplicates, missing or stale pages and failing workflows."""
    from memorix.knowledge.workspace.review import operations

    run = operations.reflect(project, limit, by="cli")
    print_with_message(run, wording.reflection_text(run), as_json)
