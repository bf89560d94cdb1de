"""Commands that connect agents: `setup` and `uninstall`."""

import click

COMMANDS: list[click.Command] = []
