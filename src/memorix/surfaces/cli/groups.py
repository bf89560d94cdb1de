"""Groups that list their commands under headings, load them on demand, and suggest what a typo meant."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from memorix.core.text import nearest
from memorix.surfaces.cli.completion import complete_ids
from memorix.surfaces.cli.help import EXAMPLES, OTHER_NAMES, SECTIONS, SUMMARIES
from memorix.surfaces.cli.output import colour_choice

# A command's module is imported only when it is run or listed.
MODULES = {
    "worksets": "context index hook eval",
    "claims": "remember search forget",
    "curation": "claim",
    "checking": "check",
    "conversations": "conversations",
    "commands": "commands",
    "knowledge": "knowledge",
    "agents": "setup uninstall",
    "serving": "serve serve-http token dashboard tui",
    "health": "status doctor",
    "ledgers": "export import backup merge split",
    "completion": "completion",
}
_WHOLE_SENTENCE = 200
_MOST_SUGGESTED = 3


class _Formatter(click.HelpFormatter):
    def write_heading(self, heading: str) -> None:
        super().write_heading(click.style(heading, bold=True))


class _Context(click.Context):
    formatter_class = _Formatter


class SectionedGroup(click.Group):
    def sections(self, ctx: click.Context) -> dict[str, list[click.Command]]:
        """The visible commands, by heading."""
        visible, sections = _visible(self, ctx), SECTIONS[str(self.name)]
        return {heading: [visible[name] for name in names.split()] for heading, names in sections.items()}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come first, since they are what a reader looks for."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = self.sections(ctx)
        width = max(len(str(command.name)) for commands in sections.values() for command in commands)
        for heading, commands in sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    (click.style(f"{one.name:{width}}", fg="cyan"), one.get_short_help_str(_WHOLE_SENTENCE))
                    for one in commands
                )


class RootGroup(SectionedGroup):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        _add_shared_help(self, "")

    def make_context(self, *args: Any, **extra: Any) -> click.Context:
        if (chosen := colour_choice()) is not None:
            extra["color"] = chosen
        return super().make_context(*args, **extra)

    def list_commands(self, ctx: click.Context) -> list[str]:
        for module in MODULES:
            self._load(module)
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in [module for module, names in MODULES.items() if cmd_name in names.split()] or MODULES:
            self._load(module)
        return super().get_command(ctx, cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """The CLI's one way into `compat`: an option that the command lacks may be one that it knows."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and not isinstance(command, click.Group) and _has_unknown_option(command, ctx, rest):
            from memorix.compat.flags import with_its_flags

            command = with_its_flags(command)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchCommand as error:
            where = (error.ctx or ctx).command_path.partition(" ")[2]
            meant = _meant(error.command_name.lower(), where, [path for path, _ in walk(self, ctx)])
            hint = f" Did you mean {' or '.join(f'`memorix {path}`' for path in meant)}?" if meant else ""
            raise click.UsageError(error.message + hint, error.ctx) from None

    def _load(self, module: str) -> None:
        for command in vars(import_module(f"{__package__}.{module}")).values():
            is_listed = isinstance(command, click.Command) and command.name in MODULES[module].split()
            if is_listed and command.name not in self.commands:
                self.add_command(command)
                _add_shared_help(command, command.name)


def walk(command: click.Command, ctx: click.Context, path: str = "") -> Iterator[tuple[str, click.Command]]:
    """Every visible command below this one, with its words after `memorix`."""
    for name, child in _visible(command, ctx).items():
        yield (own := f"{path} {name}".strip()), child
        yield from walk(child, ctx, own)


def _visible(group: click.Command, ctx: click.Context) -> dict[str, click.Command]:
    if not isinstance(group, click.Group):
        return {}
    return {name: one for name in group.list_commands(ctx) if not (one := group.commands[name]).hidden}


def _has_unknown_option(command: click.Command, ctx: click.Context, words: list[str]) -> bool:
    known = {name for param in command.get_params(ctx) for name in (*param.opts, *param.secondary_opts)}
    return any(word.startswith("--") and word.partition("=")[0] not in known for word in words)


def _add_shared_help(command: click.Command, path: str) -> None:
    """Adds what is kept in one place for all commands: the help's style, summary and examples, and ids."""
    command.context_class = _Context
    command.short_help = SUMMARIES.get(path, command.short_help)
    complete_ids(command, path)
    if examples := EXAMPLES.get(path):
        lines = [click.style("Examples", bold=True) + ":", *(f"  memorix {line}" for line in examples)]
        command.format_epilog = lambda ctx, formatter: formatter.write(  # type: ignore[method-assign]
            "".join(f"\n{line}" for line in lines) + "\n"
        )
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            _add_shared_help(child, f"{path} {name}")


def _meant(word: str, where: str, paths: list[str]) -> list[str]:
    """The right word in the wrong group, else the nearest word, first among those of this group."""
    if not where and word in OTHER_NAMES:
        return [OTHER_NAMES[word]]
    names = {path: path.rpartition(" ")[2] for path in sorted(paths, key=lambda path: path.count(" "))}
    beside = {path: name for path, name in names.items() if path.rpartition(" ")[0] == where}
    for among, cutoff in ((beside, 0.8), (names, 0.8), (beside, 0.6)):
        close = nearest(word, among.values(), likeness=cutoff)
        close = close or [name for name in among.values() if len(word) > 2 and name.startswith(word)]
        if close:
            found = [path for path, name in among.items() if name in close]
            return found[: 1 if found[0] == word else _MOST_SUGGESTED]  # a command of its own comes first
    return []
