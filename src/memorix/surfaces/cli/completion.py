"""Shell completion: the `completion` command, and the ids that a command's arguments complete to."""

import logging
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# The start of a command's path -> its parameters that take an id -> the kind of id.
_IDS = {
    "forget": {"id_": "claim"},
    "remember": {"supersedes": "claim", "links": "claim"},
    "claim": {"id": "claim", "against": "claim"},
    "knowledge share": {"ids": "claim"},
    "knowledge promote": {"id": "claim"},
    "knowledge show": {"page": "page"},
    "knowledge review": {"id": "review", "ids": "review", "keep": "claim"},
    "knowledge workflow": {"id": "workflow", "run": "run"},
}


class _Id(click.types.StringParamType):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        from memorix.project import Project
        from memorix.surfaces.cli.ids import ids_starting

        named = ctx.params.get("folder") or ctx.find_root().params.get("folder")
        try:
            with Project(named or os.environ.get("MEMORIX_PROJECT_ROOT") or Path()) as project:
                found = ids_starting(project, self.kind, incomplete)
        except Exception as error:  # noqa: BLE001 - a message would land in the middle of the user's line
            logging.getLogger(__name__).info("No ids to complete: %s", error)
            return []
        # A teammate's file may give a page any id, and a shell pastes a completion unquoted.
        return [CompletionItem(id_, help=title) for id_, title in found.items() if shlex.quote(id_) == id_]


def complete_ids(command: click.Command, path: str) -> None:
    for start, kinds in _IDS.items():
        for param in command.params:
            if f"{path} ".startswith(f"{start} ") and param.name in kinds:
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


COMMANDS = [completion]
