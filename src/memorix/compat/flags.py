"""The flags of the TypeScript Memorix's `remember`, which work here unlisted."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from memorix.surfaces.cli.options import text_or_stdin

# Each with the argument of its store tool that it stands for.
_SINGLE = {"--text": "narrative", "--title": "title", "--entity": "entityName", "--type": "type"}
_COMMA_SEPARATED = {"--facts": "facts", "--files": "filesModified", "--concepts": "concepts"}


def their_remember_options(command: Callable[..., None]) -> Callable[..., None]:
    for flag, name in (_SINGLE | _COMMA_SEPARATED).items():
        command = click.option(flag, name, hidden=True)(command)
    return command


def with_theirs(given: dict[str, Any], root: Path) -> dict[str, Any]:
    """The arguments of `api.remember`."""
    theirs = {name: given.pop(name) for name in (_SINGLE | _COMMA_SEPARATED).values()}
    if given["text"] is None and theirs["narrative"] is None and theirs["title"] is None:
        raise click.UsageError("Missing argument 'TEXT'.")
    if all(value is None for value in theirs.values()):
        return given
    from memorix.compat.observations import translated

    if given["text"] and theirs["narrative"]:
        raise click.UsageError("Give the text once: as TEXT, or with --text.")
    theirs["narrative"] = given.pop("text") or text_or_stdin(theirs["narrative"] or "")
    for name in _COMMA_SEPARATED.values():
        if (items := theirs[name]) and not items.lstrip().startswith('["'):
            theirs[name] = [item.strip() for item in items.split(",")]
    said = {"text": "", **translated(theirs, root)}
    for name, value in given.items():
        if value not in (None, ()):
            said[name] = [*value, *said.get(name, ())] if isinstance(value, tuple) else value
    return said
