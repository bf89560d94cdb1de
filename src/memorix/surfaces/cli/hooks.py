"""The `hook` command. `memorix.__main__` runs the hook without this module where it can."""

from pathlib import Path

import click

from memorix.surfaces.cli.options import folder_option, json_option, project_folder
from memorix.surfaces.cli.output import print_with_message


@click.command()
@click.option(
    "--agent", default="", help="claude, codex, gemini, cursor, copilot or windsurf. Else it is guessed."
)
@click.option("--event", default="", help="The event's name, if the input doesn't give it.")
@click.option(
    "--log", is_flag=True, help="Show what hooks added to the latest conversations, and their failures."
)
@json_option
@folder_option
def hook(agent: str, event: str, log: bool, as_json: bool, folder: Path | None) -> None:
    """Handle one of an agent's hook events, read from stdin."""
    named = project_folder(folder)
    if not log:
        from memorix.surfaces.hooks.process import run

        run(agent, event, None if named == Path() else named.absolute())
    from memorix.health.hook_log import hook_activity
    from memorix.project import Project
    from memorix.surfaces.wording.health import hooks_seen

    with Project(named) as project:
        activity = hook_activity(project)
        print_with_message(activity, hooks_seen(activity), as_json)


COMMANDS: list[click.Command] = [hook]
