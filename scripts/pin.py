"""Writes the snapshot of the public surface, and the manifests, from the code: `python dev.py docs`."""

import inspect
import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import click

from memorix import __version__, api
from memorix.compat.flags import with_its_flags
from memorix.compat.tools.profiles import tools_of
from memorix.core.config import KEYS, VARIABLES
from memorix.knowledge.claims.notes import Note
from memorix.surfaces.agents.clients import CLIENTS
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.parts import Hooks, Server
from memorix.surfaces.agents.target import NAME, Launcher, SetupTarget
from memorix.surfaces.cli import cli
from memorix.surfaces.cli.claims import list_claims
from memorix.surfaces.cli.groups import walk
from memorix.surfaces.mcp import HTTP_PATH

ROOT = Path(__file__).parents[1]
NOTE = "# Written by `python dev.py docs`. A line may gain names; see stability.md before one loses any."


def commands() -> Iterator[str]:
    unlisted = [("knowledge claims", list_claims)]  # the help leaves it out, and it is promised all the same
    for path, command in (("", cli), *walk(cli, click.Context(cli)), *unlisted):
        params = (command if " " in path else with_its_flags(command)).params
        yield " ".join(filter(None, ["memorix", path, *map(spelled, params)]))


def spelled(param: click.Parameter) -> str:
    if isinstance(param, click.Option):
        word = "|".join([*param.opts, *param.secondary_opts]) + "=" * (not param.is_flag)
    else:
        word = str(param.name).strip("_").upper()
    if isinstance(param.type, click.Choice):
        word += "{" + ",".join(param.type.choices) + "}"
    word += "..." * (param.multiple or param.nargs < 0)
    return word if param.required else f"[{word}]"


def tools() -> Iterator[str]:
    """Each tool under the first profile that lists it with these arguments."""
    seen = set()
    for profile in (None, "micro", "lite", "team", "full"):
        listed = tools_of(profile)
        yield f"{profile or 'default'}: {' '.join(tool.name for tool in listed)}"
        for tool in listed:
            if (line := f"  {tool.name}{shape(tool.input_schema)}") not in seen:
                seen.add(line)
                yield line


def shape(schema: dict) -> str:
    if "properties" in schema:
        marks = dict.fromkeys(schema.get("required", ()), "")
        fields = (f"{name}{marks.get(name, '?')}: {shape(one)}" for name, one in schema["properties"].items())
        return f"({', '.join(fields)})"
    if "items" in schema:
        return f"[{shape(schema['items'])}]"
    kinds = schema.get("enum") or schema.get("type", "any")
    return "|".join(map(str, kinds)) if isinstance(kinds, list) else kinds


def python_names() -> Iterator[str]:
    """Without types, which each Python prints in its own way."""
    for name in api.__all__:
        value = getattr(api, name)
        if isinstance(value, type) and issubclass(value, Exception):
            yield name
            continue
        shown = [
            one.replace(annotation=one.empty, default=default_of(one))
            for one in inspect.signature(value).parameters.values()
        ]
        yield name + str(inspect.Signature(shown)).replace("Ellipsis", "...")
    yield f"details: {' '.join(name for name in Note.model_fields if name not in ('text', 'anchors'))}"


def default_of(parameter: inspect.Parameter) -> object:
    return (
        ... if parameter.default is os.environ or inspect.isfunction(parameter.default) else parameter.default
    )


def surface() -> str:
    sections = {
        "Commands": commands(),
        "MCP tools": tools(),
        "memorix.api": python_names(),
        "memorix.toml": (f"{key.table}.{key.name}" for key in KEYS),
        "Environment": (name for name in VARIABLES if name.startswith("MEMORIX_")),
        "HTTP": [HTTP_PATH],
    }
    return (
        "\n\n".join([NOTE, *("\n".join([f"## {head}", *lines]) for head, lines in sections.items())]) + "\n"
    )


def plugin() -> str:
    """What setup would write for a `memorix` on PATH."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    about = {
        "name": NAME,
        "version": __version__,
        "description": f"{project['description']} Needs the `memorix` command on PATH.",
        "author": {"name": "Memorix"},
        "license": project["license"],
    }
    file = Document(Path("plugin.json"), json.dumps(about, indent=2))
    for part in CLIENTS["claude"].parts(SetupTarget(ROOT, {})):
        if isinstance(part, Server | Hooks):
            part.add(file, Launcher((NAME,), windows=False))
    return json.dumps(json.loads(file.text), indent=2) + "\n"


def server() -> str:
    text = (ROOT / "server.json").read_text("utf-8")
    return re.sub(r'"version": "[^"]*"', f'"version": "{__version__}"', text)


def files() -> dict[str, str]:
    return {"docs/surface.txt": surface(), ".claude-plugin/plugin.json": plugin(), "server.json": server()}


if __name__ == "__main__":
    for name, text in files().items():
        (ROOT / name).write_text(text, "utf-8", newline="\n")
        print(f"Wrote {name}.")
