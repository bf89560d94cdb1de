"""Commands for the ledger's backups."""

import click

COMMANDS: list[click.Command] = []
