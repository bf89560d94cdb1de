"""Commands that connect agents: `setup` and `uninstall`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memorix.core.errors import MemorixError
from memorix.surfaces.cli.options import folder_option, json_option, project_folder
from memorix.surfaces.cli.output import painted_diff, print_json, wants_json
from memorix.surfaces.wording.conversations import keeping_notice

if TYPE_CHECKING:
    from memorix.surfaces.agents.changes import Change
    from memorix.surfaces.agents.connecting import Outcome
    from memorix.surfaces.agents.target import SetupTarget


def _complete(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:
    from memorix.surfaces.agents.clients import CLIENTS

    return [name for name in CLIENTS if name.startswith(begun)]


def _options(command: Callable[..., None]) -> Callable[..., None]:
    agents = "claude, codex, cursor, windsurf, copilot, gemini, opencode or all. May be repeated."
    for option in (
        folder_option,
        json_option,
        click.option("--yes", "-y", is_flag=True, help="Don't ask first. Without a terminal it never asks."),
        click.option("--dry-run", is_flag=True, help="Show every line of the change, and make none."),
        click.option("--global", "everywhere", is_flag=True, help="Your own settings, for every project."),
        click.option(
            "--agent", "names", multiple=True, metavar="NAME", help=agents, shell_complete=_complete
        ),
    ):
        command = option(command)
    return command


@click.command()
@_options
@click.option("--no-verify", is_flag=True, help="Don't try the server, or ask the client whether it sees it.")
@click.option(
    "--conversations/--no-conversations",
    default=None,
    help="Whether what you and your agents say is kept, to be quoted later. It is, unless you have refused.",
)
def setup(
    names: tuple[str, ...],
    everywhere: bool,
    dry_run: bool,
    yes: bool,
    folder: Path | None,
    no_verify: bool,
    conversations: bool | None,
) -> None:
    """Connect your coding agents to this project.

    Writes the MCP entry, the hooks and a few lines of guidance for the agents that you name, or else for
    those in use here, and starts reading the project in the background.
    """
    from memorix.surfaces.agents import connecting, plans

    target = _target(everywhere, folder)
    clients = connecting.to_connect(names, target)
    changes = plans.plan_setup(clients, target)
    _show(changes, in_full=dry_run)
    titles = ", ".join(client.title for client in clients)
    notice = keeping_notice(connecting.would_keep(target, conversations), everywhere)
    if not wants_json():
        click.echo(notice)
    outcome = connecting.Outcome([f"Nothing was changed. This would connect: {titles}."])
    if not dry_run:
        _confirm(changes, f"Connect {titles}?", yes)
        connecting.note_choice(target, conversations)
        outcome = connecting.connect(clients, changes, target, project_folder(folder), verify=not no_verify)
    outcome.notes[:0] = [notice] * wants_json()
    _report([client.name for client in clients], changes, outcome, dry_run)


@click.command()
@_options
def uninstall(
    names: tuple[str, ...], everywhere: bool, dry_run: bool, yes: bool, folder: Path | None
) -> None:
    """Undo setup, and keep what Memorix knows.

    Disconnects the agents that you name, or else all of them.
    """
    from memorix.surfaces.agents import clients, connecting, plans

    target = _target(everywhere, folder)
    leaving = clients.named(names or ("all",))
    changes = plans.plan_uninstall(leaving, target)
    _show(changes, in_full=dry_run)
    outcome = connecting.Outcome(["Nothing was changed."])
    if not dry_run:
        _confirm(changes, "Undo the setup?", yes)
        outcome = connecting.disconnect(leaving, changes, target)
    _report([client.name for client in leaving], changes, outcome, dry_run)


def _target(everywhere: bool, folder: Path | None) -> "SetupTarget":
    from memorix.repo.root import find_root
    from memorix.surfaces.agents.target import SetupTarget

    return SetupTarget(None if everywhere else find_root(project_folder(folder)), os.environ)


def _show(changes: list["Change"], in_full: bool) -> None:
    """A line for each file, and the difference for those that stay the user's."""
    if wants_json() or not changes:
        return
    for change in changes:
        title = click.style(f"{change.action.capitalize()} {change.shown}", bold=True)
        click.echo(f"{title}: {change.about}")
        for line in change.diff() if in_full or change.action == "edit" else ():
            click.echo(f"  {painted_diff(line.rstrip())}".rstrip())
    click.echo()


def _confirm(changes: list["Change"], question: str, agreed: bool) -> None:
    at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    if changes and at_terminal and not (agreed or wants_json() or click.confirm(question, default=True)):
        raise MemorixError("Nothing was changed.")


def _report(agents: list[str], changes: list["Change"], outcome: "Outcome", dry_run: bool) -> None:
    if wants_json():
        listed = [{"path": one.shown, "action": one.action, "diff": "\n".join(one.diff())} for one in changes]
        print_json({"agents": agents, "dry_run": dry_run, "changes": listed, **vars(outcome)})
    else:
        steps = ["", "Only you can do this:"] * bool(outcome.steps) + [f"- {step}" for step in outcome.steps]
        click.echo("\n".join([*outcome.notes, *steps]))
    if outcome.failure:
        raise MemorixError(outcome.failure)
