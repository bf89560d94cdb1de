"""The `doctor` and `status` commands."""

import click

COMMANDS: list[click.Command] = []
