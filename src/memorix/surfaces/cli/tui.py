"""The `tui` command."""

import click

COMMANDS: list[click.Command] = []
