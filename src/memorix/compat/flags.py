"""The TypeScript Memorix's flags on our commands. The CLI loads this for an option that it doesn't know."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import click

from memorix.surfaces.cli.options import project_folder, text_or_stdin

_Values = dict[str, Any]

# The flags of its `remember`, each with the argument of its store tool that it stands for.
_SINGLE = {"--text": "narrative", "--title": "title", "--entity": "entityName", "--type": "type"}
_COMMA_SEPARATED = {"--facts": "facts", "--files": "filesModified", "--concepts": "concepts"}


class _Flags(NamedTuple):
    names: dict[str, str]  # each flag, and the name of its value
    translate: Callable[[_Values, _Values], _Values]  # our values and its values, as ours


def with_its_flags(command: click.Command) -> click.Command:
    """A copy of one of our top-level commands that also takes its flags for that, unlisted."""
    wider = copy.copy(command)
    wider.params = list(map(copy.copy, command.params))
    if command.name == "serve":  # it needed this for a folder without git
        wider.params.append(
            click.Option(["--allow-untracked"], is_flag=True, hidden=True, expose_value=False)
        )
    if (flags := _FLAGS.get(str(command.name))) and (run := command.callback):
        for param in wider.params:
            if isinstance(param, click.Argument):
                param.required = False  # a flag may give it
            elif "--topic-key" in param.opts:
                param.opts = [*param.opts, "--topicKey"]
        wider.params += [click.Option([flag, name], hidden=True) for flag, name in flags.names.items()]

        def translated(**ours: Any) -> None:
            theirs = {name: ours.pop(name) for name in flags.names.values()}
            run(**flags.translate(ours, theirs))

        wider.callback = translated
    return wider


def _as_argument(name: str, ours: _Values, theirs: _Values) -> _Values:
    """It takes with a flag what we take as the argument `name`."""
    (given,) = theirs.values()
    return {**ours, name: ours[name] or given}


def _remembered(ours: _Values, theirs: _Values) -> _Values:
    from memorix.compat.observations import translated
    from memorix.repo.root import find_root

    if ours["text"] is None and theirs["narrative"] is None and theirs["title"] is None:
        raise click.UsageError("Missing argument 'TEXT'.")
    if all(value is None for value in theirs.values()):
        return ours
    if ours["text"] and theirs["narrative"]:
        raise click.UsageError("Give the text once: as TEXT, or with --text.")
    theirs["narrative"] = text_or_stdin(ours["text"] or theirs["narrative"] or "")
    for name in _COMMA_SEPARATED.values():
        if (items := theirs[name]) and not items.lstrip().startswith('["'):
            theirs[name] = [item.strip() for item in items.split(",")]
    said = {**ours, "text": ""}
    for name, value in translated(theirs, find_root(project_folder(ours["folder"]))).items():
        if isinstance(said[name], tuple):
            said[name] = (*said[name], *value)
        elif not said[name]:
            said[name] = value
    return said


_FLAGS = {
    "context": _Flags({"--task": "named_task"}, partial(_as_argument, "task")),
    "search": _Flags({"--query": "named_query"}, partial(_as_argument, "query")),
    "remember": _Flags(_SINGLE | _COMMA_SEPARATED, _remembered),
}
