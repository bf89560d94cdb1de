"""The `hook` command."""

import click

COMMANDS: list[click.Command] = []
