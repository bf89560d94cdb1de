"""Shell completion: the `completion` command, and the ids that a command's arguments complete to."""

import logging
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.text import one_line

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from memorix.project import Project


_MOST = 40
_TITLE = 60
_SHORT = 8  # as listings print a random id
_CATCH_UP_SECONDS = 0.3
# The start of a command's path -> its parameters that take an id -> the kind of id.
_IDS = {
    "forget": {"id_": "claim"},
    "conversations": {"id_": "passage"},
    "commands": {"id_": "command"},
    "remember": {"supersedes": "claim", "links": "claim"},
    "claim": {"id": "claim", "against": "claim"},
    "knowledge share": {"ids": "claim"},
    "knowledge promote": {"id": "claim"},
    "knowledge show": {"page": "page"},
    "knowledge review": {"id": "review", "ids": "review", "keep": "claim"},
    "knowledge workflow": {"id": "workflow", "run": "run"},
}


def _ids(project: "Project", kind: str, start: str) -> Iterable[tuple[str, str]]:
    """Each with a few words about it. Some may not have that `start`."""
    memory, length = project.memory, max(_SHORT, len(start))
    if kind == "page":
        from memorix.knowledge.workspace.pages.page import cards

        workspace = project.workspace()
        pages = cards(workspace) if workspace else []
        # Bash splits a word at a colon, and a page is found without the `page:` too.
        return [
            (name, one.title) for one in pages for name in (one.name, one.id.removeprefix("page:")) if name
        ]
    if kind == "workflow":
        from memorix.knowledge.workspace.workflows.library import load

        return [(one.id, one.title) for one in load(project.workspace()).workflows]
    if kind == "run":
        from memorix.knowledge.workspace.workflows.runs import history

        return [(one.id[:length], one.task) for one in history(memory.ledger).runs[::-1]]
    if kind == "passage":  # the first of each conversation
        from memorix.knowledge.passages.forgetting import list_conversations

        kept = list_conversations(project, _MOST)["conversations"]
        return [(one["id"][:length], one["opening"]) for one in kept]
    if kind == "command":
        from memorix.capture.conversations.learned import list_commands

        return [(one["id"], one["command"]) for one in list_commands(project)["commands"]]
    memory.take_in(_CATCH_UP_SECONDS)
    if kind == "review":
        from memorix.knowledge.workspace.review.items import queue

        items = queue(memory, project.usable_workspace())
        return [(one.id[:length], f"{one.kind}: {one.title}") for one in items]
    return [(claim.id[:length], claim.text) for claim in memory.by_prefix(start, _MOST)]


class _Id(click.types.StringParamType):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        from memorix.project import Project

        named = ctx.params.get("folder") or ctx.find_root().params.get("folder")
        try:
            with Project(named or os.environ.get("MEMORIX_PROJECT_ROOT") or Path()) as project:
                found = [one for one in _ids(project, self.kind, incomplete) if one[0].startswith(incomplete)]
        except Exception as error:  # noqa: BLE001 - a message would land in the middle of the user's line
            logging.getLogger(__name__).info("No ids to complete: %s", error)
            return []
        # A teammate's file may give a page any id, and a shell pastes a completion unquoted.
        safe = {id_: title for id_, title in found[:_MOST] if shlex.quote(id_) == id_}
        return [CompletionItem(id_, help=one_line(title, _TITLE)) for id_, title in safe.items()]


def complete_ids(command: click.Command, path: str) -> None:
    kinds = next((own for start, own in _IDS.items() if f"{path} ".startswith(f"{start} ")), {})
    for param in command.params:
        if param.name in kinds:
            param.type = _Id(kinds[param.name])


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, options and ids.

    \b
    bash, in ~/.bashrc:  eval "$(memorix completion bash)"
    zsh, in ~/.zshrc:    eval "$(memorix completion zsh)"
    fish:                memorix completion fish > ~/.config/fish/completions/memorix.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    click.echo(completer(root, {}, "memorix", "_MEMORIX_COMPLETE").source())
