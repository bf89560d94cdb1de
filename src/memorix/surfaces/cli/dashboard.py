"""The `dashboard` command."""

import click

COMMANDS: list[click.Command] = []
