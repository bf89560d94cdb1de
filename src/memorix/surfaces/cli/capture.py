"""`knowledge ingest`, and the commands for what it read."""

import click

COMMANDS: list[click.Command] = []
