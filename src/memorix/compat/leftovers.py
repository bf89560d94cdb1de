"""What the TypeScript Memorix's setup left in agents' settings, which ours takes the place of."""

import re
from dataclasses import dataclass
from itertools import pairwise

from memorix.core.markdown import prose
from memorix.surfaces.agents.clients import Client
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.parts import GUIDANCE, Guidance, Part, Server, guidance_blocks
from memorix.surfaces.agents.target import NAME, Launcher, SetupTarget

ABOUT = "the TypeScript Memorix's"
_OLD_TOOLS = re.compile(r"memorix_(?:search|store|session_start|project_context)")
# The folder of each client's global plugin, and how to remove it, which only the client can do.
_GLOBAL_PLUGINS = {
    "claude": (
        "<claude>/plugins/marketplaces/memorix-local",
        "`claude plugin marketplace remove memorix-local`",
    ),
    "codex": ("~/plugins/memorix", "/plugins in Codex"),
    "gemini": ("<gemini>/extensions/memorix", "`gemini extensions uninstall memorix`"),
}


@dataclass(frozen=True)
class _Plugin(Part):
    """A file that is wholly the TypeScript Memorix's."""

    def add(self, file: Document, launcher: Launcher) -> None:
        self.remove(file)

    def remove(self, file: Document) -> None:
        if NAME in file.text.lower():
            file.text = ""


_PARTS = {
    "claude": Server((".claude/settings.json",)),
    "opencode": _Plugin((".opencode/plugins/memorix.js",)),
}


def leftover_parts(clients: list[Client], target: SetupTarget) -> list[Part]:
    """What it wrote to files of a project that our own parts don't go in."""
    return [_PARTS[client.name] for client in clients if target.root and client.name in _PARTS]


def make_way(part: Part, file: Document) -> None:
    """Before `part` is added: our guidance goes where its section was."""
    if isinstance(part, Guidance) and not guidance_blocks(file.text) and (span := _old_section(file.text)):
        file.text = file.text[: span[0]] + GUIDANCE + file.text[span[1] :]


def removal_steps(client: Client, target: SetupTarget) -> list[str]:
    """What only the user can remove."""
    if client.name not in _GLOBAL_PLUGINS:
        return []
    folder, how = _GLOBAL_PLUGINS[client.name]
    step = f"The TypeScript Memorix's plugin would run beside this. Remove it: {how}."
    return [step] if target.path(folder).exists() else []


def _old_section(text: str) -> tuple[int, int] | None:
    """From a heading that starts `# Memorix` to the next of that rank, if it is about the tools."""
    lines = text.split("\n")
    headings = [number for number, line in prose(text.replace("\r", ""), 0) if line.startswith("# ")]
    for first, last in pairwise([*headings, len(lines)]):
        section = "\n".join(lines[first:last]).rstrip()
        if section.startswith("# Memorix") and _OLD_TOOLS.search(section):
            start = sum(len(line) + 1 for line in lines[:first])
            return start, text.find("\n", start + len(section)) + 1 or len(text)
    return None
