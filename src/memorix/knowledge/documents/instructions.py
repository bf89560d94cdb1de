"""Which files each coding agent loads by itself, and whether a document still says what it did."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph.files import Skipped, read_bytes
from memorix.core.limits import LARGEST_DOCUMENT
from memorix.core.markdown import prose
from memorix.core.text import decode

CLAUDE_MEMORY = "claude-memory:"  # starts the locator of one of Claude Code's own memory files

# Rule files that their client loads only on request, unless their head says for which files, or always.
ON_REQUEST = r"(?:.*/)?\.(?:cursor/rules|windsurf/rules|github/instructions)/.*"

_IMPORT = re.compile(r"(?<![\w`@])@((?:[\w.-]+/)*[\w-][\w.-]*\w)")
_MOST_IMPORTS = 50


class AgentFiles(NamedTuple):
    name: str  # a pattern for what the client calls itself
    first_of: tuple[str, ...] = ()  # it loads the first of these that exists
    loads: str = "(?!)"  # and these, at the start or when it opens a file that they cover
    importing: tuple[str, ...] = ()  # files in which `@path` loads another


CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_ANYWHERE = r"(?:.*/)?AGENTS\.md"
AGENT_FILES = (
    AgentFiles(
        "claude(?!-ai)",  # that is the chat app, which reads no project's files
        first_of=(*CLAUDE_FILES, "AGENTS.md"),
        loads=rf"(?:.*/)?CLAUDE(?:\.local)?\.md|(?:.*/)?\.claude/rules/.*\.md|{CLAUDE_MEMORY}MEMORY\.md",
        importing=CLAUDE_FILES,
    ),
    AgentFiles("codex", first_of=("AGENTS.override.md", "AGENTS.md")),
    AgentFiles("cursor", loads=rf"{_AGENTS_ANYWHERE}|\.cursorrules|(?:.*/)?\.cursor/rules/.*"),
    AgentFiles("windsurf|devin", loads=rf"{_AGENTS_ANYWHERE}|\.windsurfrules|(?:.*/)?\.windsurf/rules/.*"),
    AgentFiles("gemini", loads=r"(?:.*/)?GEMINI\.md", importing=("GEMINI.md",)),
    AgentFiles("opencode", first_of=("AGENTS.md", "CLAUDE.md")),
    AgentFiles(
        "copilot|vs ?code|visual studio",
        loads=r"AGENTS\.md|\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md",
    ),
)


class LoadedDocuments:
    """The documents that one agent has in its context without our help. An unknown agent has none."""

    def __init__(self, agent: str | None, root: Path) -> None:
        reader = next(
            (one for one in AGENT_FILES if re.search(one.name, (agent or "").lower())), AgentFiles("")
        )
        self._pattern = re.compile(reader.loads)
        first = [path for path in reader.first_of if (root / path).is_file()][:1]
        named = [
            *first,
            *reader.importing,
            *imported(root, (*first, *reader.importing) if reader.importing else ()),
        ]
        self._named = {real_name(root, path) for path in named}

    def __contains__(self, locator: str) -> bool:
        return locator in self._named or bool(self._pattern.fullmatch(locator))


def imported(root: Path, paths: tuple[str, ...]) -> Iterator[str]:
    """The project's files that these bring in with `@path`, directly or not."""
    seen = list(paths)
    for path in seen:
        text = read_document(root, path) or ""
        for _, line in prose(text) if _IMPORT.search(text) else ():  # a Workset seldom has to parse it
            for name in _IMPORT.findall(line):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                is_new = target not in seen and len(seen) < _MOST_IMPORTS
                if is_new and read_document(root, target) is not None:
                    seen.append(target)
                    yield target


def real_name(root: Path, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md."""
    try:
        return (root / path).resolve().relative_to(root).as_posix()
    except (OSError, ValueError, RuntimeError):
        return path


def read_document(root: Path, path: str) -> str | None:
    try:
        return decode(read_bytes(root, path, LARGEST_DOCUMENT))
    except Skipped:
        return None


def is_outside(locator: str) -> bool:
    """Whether a document is not one of the project's own files."""
    return locator.startswith(CLAUDE_MEMORY) or Path(locator).is_absolute()
