"""Writes the three reference pages from the code: `python dev.py docs`."""

import inspect
import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from memorix.compat.settings import UNUSED
from memorix.compat.tools.profiles import tools_of
from memorix.core.config import CONFIG_NAME, KEYS, VARIABLES, Settings
from memorix.surfaces.cli import cli
from memorix.surfaces.cli.groups import walk
from memorix.surfaces.cli.help import EXAMPLES
from memorix.surfaces.mcp.tools import INSTRUCTIONS

NOTE = "<!-- Written by `python dev.py docs`. Change the code, not this page. -->"
PROFILES = (None, "micro", "lite", "team", "full")
WIDTH = 116

CLI = """
- **The project** is the one that contains the current folder, or `--project PATH` (`--cwd` is the same).
- **Output.** With `--json`, stdout is one JSON document. Progress and notices go to stderr. A failure exits
  with 1, and a mistake in the arguments with 2.
- **Ids.** Any start of an id will do if it names one claim, page, workflow, run or review item. Otherwise the
  candidates are listed.
- **Colour** is used on a terminal only. `NO_COLOR` turns it off, and `FORCE_COLOR` keeps it in a pipe.
- **Completion** of commands, options and ids: see [`completion`](#memorix-completion).
"""
CONFIG = f"""
`{CONFIG_NAME}` in the project's root is optional. It is read on every call, so a running server follows an
edit. If it has a fault, the settings that can still be made out apply, and the rest keep their
defaults. Each Workset then carries a caution with the line and the cause, and commands print it on stderr. If
it is `[knowledge] path` that can't be made out, no other workspace stands in. An unknown table or key is
ignored, with a notice on stderr that suggests the nearest one. `memorix doctor` fails on either.

A mistake never switches Memorix on. If the file can't be read, or `enabled = false` is misspelled or
misplaced, the hooks and the tools stay off until it is corrected. Commands still work, and say so.
"""


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def command_reference() -> Iterator[str]:
    root = click.Context(cli, info_name="memorix", **cli.context_settings)
    yield "# Commands"
    yield CLI.strip()
    sections = cli.sections(root)
    yield table(
        ("For", "Commands"),
        (
            (heading, ", ".join(f"[`{one.name}`](#memorix-{one.name})" for one in commands))
            for heading, commands in sections.items()
        ),
    )
    for top in (command for commands in sections.values() for command in commands):
        for path, command in ((top.name, top), *walk(top, root, top.name)):
            yield from described(path, command, click.Context(command, root))


def described(path: str, command: click.Command, ctx: click.Context) -> Iterator[str]:
    yield f"{'###' if ' ' in path else '##'} memorix {path}"
    usage = [piece for piece in command.collect_usage_pieces(ctx) if piece != "[OPTIONS]"]
    flags = ["[--json]"] * any("--json" in param.opts for param in command.params)
    yield f"`{' '.join(['memorix', path, *usage, *flags])}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        yield f"```{paragraph[1:]}\n```" if paragraph.startswith("\b") else textwrap.fill(paragraph, WIDTH)
    own = [param for param in command.params if not {"--json", "--project"} & set(param.opts)]
    records = (param.get_help_record(ctx) for param in own if isinstance(param, click.Option))
    if rows := [(f"`{record[0]}`", " ".join(record[1].split())) for record in records if record]:
        yield table(("Option", "Meaning"), rows)
    if not isinstance(command, click.Group) and path in EXAMPLES:
        yield "\n".join(["```sh", *(f"memorix {line}" for line in EXAMPLES[path]), "```"])


def config_reference() -> Iterator[str]:
    defaults, lines = Settings(data_dir=Path()), []
    for name in dict.fromkeys(key.table for key in KEYS):
        lines += ["", f"[{name}]"]
        for key in (key for key in KEYS if key.table == name):
            lines += textwrap.wrap(key.meaning, 100, initial_indent="# ", subsequent_indent="# ")
            value = getattr(defaults, key.field)
            lines.append(
                f"# {key.name} = {key.wanted}" if value is None else f"{key.name} = {json.dumps(value)}"
            )
    yield "# Settings"
    yield CONFIG.strip()
    yield "## The file, with its defaults"
    yield "\n".join(["```toml", *lines[1:], "```"])
    yield "## Environment variables"
    yield "A repository's file can't set these, so a clone can't start a download or choose where data goes."
    yield table(("Variable", "Meaning"), ((f"`{name}`", meaning) for name, meaning in VARIABLES.items()))
    yield "## The TypeScript Memorix's file"
    unused = (f"`[{name}]`" if "." not in name else "`[{}] {}`".format(*name.split(".")) for name in UNUSED)
    yield textwrap.fill(
        f"It loads as it is. These have no use here, and get one notice: {', '.join(unused)}.", WIDTH
    )


def type_of(schema: dict) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema.get("type") == "array":
        return f"list of {type_of(schema.get('items', {}))}"
    if fields := schema.get("properties"):
        return "{" + ", ".join(fields) + "}"
    kind = schema.get("type", "any")
    return " or ".join(kind) if isinstance(kind, list) else kind


def tool_reference() -> Iterator[str]:
    yield "# MCP tools"
    yield "What each profile lists, in the words that a model reads. [The server](mcp.md) explains them."
    yield "The server's instructions:"
    yield textwrap.indent(textwrap.fill(INSTRUCTIONS, WIDTH), "> ")
    listed = {profile or "default": {tool.name: tool for tool in tools_of(profile)} for profile in PROFILES}
    for name in dict.fromkeys(name for tools in listed.values() for name in tools):
        having = {profile: tools[name] for profile, tools in listed.items() if name in tools}
        first = next(iter(having.values()))
        effect = "Read-only" if first.annotations and first.annotations.read_only_hint else "Writes"
        yield f"## {name}"
        yield textwrap.fill(first.description, WIDTH)
        yield f"{effect}. Profiles: {', '.join(having)}."
        rows = {}
        for profile, tool in having.items():
            required = tool.input_schema.get("required", ())
            for argument, schema in tool.input_schema.get("properties", {}).items():
                notes = ["Required." * (argument in required), schema.get("description", "")]
                notes.append(f"Listed from {profile} on." * (tool is not first))
                rows.setdefault(argument, (f"`{argument}`", type_of(schema), " ".join(filter(None, notes))))
        yield table(("Argument", "Type", "Notes"), rows.values())


def pages() -> dict[str, str]:
    parts = {"cli.md": command_reference(), "config.md": config_reference(), "tools.md": tool_reference()}
    return {name: "\n\n".join([NOTE, *blocks]) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).with_name("reference") / name).write_text(text, "utf-8", newline="\n")
        print(f"Wrote docs/reference/{name}.")
