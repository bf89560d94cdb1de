"""The things that setup puts in an agent's files. Each knows how to add itself to a text, and to leave it."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from itertools import pairwise
from typing import Any, ClassVar, Literal

from memorix.core.markdown import prose
from memorix.surfaces.agents.document import Document
from memorix.surfaces.agents.json_text import Keys
from memorix.surfaces.agents.target import NAME, Launcher, Shell, is_hook, is_users
from memorix.surfaces.hooks.events import HOOKS, Hook

BEGIN, END = "<!-- memorix:begin -->", "<!-- memorix:end -->"
GUIDANCE = f"""{BEGIN}
## Memorix

- Before you search or edit code for a task, call `memorix_project_context` with the task, unless Memorix has already added its notes to the prompt.
- Check what it lists under Careful before you rely on it, then confirm, revise or retire it by its id.
- When you learn something that the code doesn't show (a decision, a gotcha, a root cause), save it with `memorix_store` and name the code.
{END}
"""  # noqa: E501

_BLOCK = re.compile(rf"^{BEGIN}[ \t\r]*\n(?:(?!{BEGIN}).*\n)*?{END}[ \t\r]*(?:\n|\Z)", re.M)
_KEPT_OPTIONS = ("--mode", "--project", "--cwd")
_REMOTE = ("url", "httpUrl", "serverUrl")


@dataclass(frozen=True)
class Part(ABC):
    """`files` are the places where it may be. It goes in the first that exists, else in the first."""

    files: tuple[str, ...]
    # Whether a linked worktree gets its main checkout's: `above` if it lies inside that.
    of_main: Literal["", "above", "also", "only"] = field(default="", kw_only=True)
    about: ClassVar[str] = ""

    @property
    def shared(self) -> bool:
        """Whether its file is one that a team commits."""
        return not is_users(self.files[0]) and ".local." not in self.files[0]

    @abstractmethod
    def add(self, file: Document, launcher: Launcher) -> None: ...

    @abstractmethod
    def remove(self, file: Document) -> None: ...


@dataclass(frozen=True)
class Server(Part):
    """The MCP entry. Of an entry that is there already it keeps the profile, and every key but its own."""

    about = "the MCP server"
    tables: tuple[Keys, ...] = (("mcpServers",),)  # the first that is in use, else the last
    kind: str | None = None
    defaults: Mapping[str, object] = field(default_factory=dict)
    one_list: bool = False  # the arguments follow the program in `command`

    def keys(self, file: Document) -> Keys:
        holding = [table for table in self.tables if NAME in file.table(table)]
        present = [table for table in self.tables if file.get(table) is not None]
        return (*(holding or present or self.tables[-1:])[0], NAME)

    def words(self, file: Document) -> list[str]:
        """The entry's command line."""
        entry = file.table(self.keys(file))
        given = (entry.get("command", []), entry.get("args", []))
        return [str(word) for words in given for word in (words if isinstance(words, list) else [words])]

    def add(self, file: Document, launcher: Launcher) -> None:
        keys, words = self.keys(file), self.words(file)
        spellings = launcher.spellings(self.shared)
        program = next((one for one in spellings if tuple(words[: len(one)]) == one), spellings[0])
        line = [*program, "serve", *_options(words)]
        own: dict[str, object] = {"type": self.kind} if self.kind else {}
        own |= {"command": line} if self.one_list else {"command": line[0], "args": line[1:]}
        entry = file.table(keys)
        if not entry or any(key in entry for key in _REMOTE):
            file.put(keys, own | dict(self.defaults))
            return
        for key, value in own.items():
            file.put((*keys, key), value)
        _complete(file, keys, self.defaults)

    def remove(self, file: Document) -> None:
        for table in self.tables:
            file.remove((*table, NAME))


def _complete(file: Document, keys: Keys, wanted: object) -> None:
    """Adds what is missing, and overrules nothing."""
    if file.get(keys) is None:
        file.put(keys, wanted)
    elif isinstance(wanted, Mapping):
        for key, value in wanted.items():
            _complete(file, (*keys, key), value)
    elif isinstance(wanted, list):
        for item in wanted:
            if item not in (listed := file.items(keys)):
                file.put((*keys, len(listed)), item)


def _options(words: list[str]) -> list[str]:
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return [word for pair in pairwise(split) if pair[0] in _KEPT_OPTIONS for word in pair]


@dataclass(frozen=True)
class Hooks(Part):
    """One handler for each event. Others' handlers keep their places, which Codex's approvals count on."""

    about = "hooks"
    agent: str
    grouped: bool = True  # handlers are inside groups that hold the matcher
    typed: bool = True
    timeout: tuple[str, int] | None = ("timeout", 1)  # its key, and how many make a second
    shells: Mapping[str, Shell] = field(default_factory=lambda: {"command": "either"})  # by a line's key
    table: Keys = ("hooks",)

    def add(self, file: Document, launcher: Launcher) -> None:
        spellings = [self.lines(one, launcher) for one in launcher.spellings(self.shared)]
        lines = next((one for one in spellings if self.has(one, file)), spellings[0])
        wanted = {hook.event: self._entry(hook, lines) for hook in HOOKS[self.agent]}
        for event, entry in wanted.items():
            entries = file.items((*self.table, event))
            at = next((at for at, one in enumerate(entries) if _all_ours(one)), len(entries))
            file.put((*self.table, event, at), entry)
            self._clear(file, event, but=at)
        for event in self._events(file):
            if event not in wanted:
                self._clear(file, event)

    def remove(self, file: Document) -> None:
        for event in self._events(file):
            self._clear(file, event)

    def lines(self, program: tuple[str, ...], launcher: Launcher) -> dict[str, str]:
        return {key: launcher.hook_command(program, self.agent, shell) for key, shell in self.shells.items()}

    def has(self, lines: dict[str, str], file: Document) -> bool:
        return any(lines.items() <= file.table(keys).items() for keys in self.handlers(file))

    def handlers(self, file: Document) -> list[Keys]:
        """Where the handlers of any Memorix are."""
        found: list[Keys] = []
        for event in self._events(file):
            for at, entry in enumerate(file.items((*self.table, event))):
                inner = [(at, "hooks", number) for number, one in enumerate(_group(entry)) if _ours(one)]
                found += [(*self.table, event, *keys) for keys in ([(at,)] if _ours(entry) else inner)]
        return found

    def _events(self, file: Document) -> list[str]:
        return [event for event, entries in file.table(self.table).items() if isinstance(entries, list)]

    def _clear(self, file: Document, event: str, but: int | None = None) -> None:
        at = len(self.table) + 1  # where a handler's keys have the number of its entry
        while doomed := [keys for keys in self.handlers(file) if keys[at - 1] == event and keys[at] != but]:
            entry = doomed[-1][: at + 1]
            file.remove(entry if _all_ours(file.get(entry)) else doomed[-1])

    def _entry(self, hook: Hook, lines: dict[str, str]) -> dict[str, object]:
        handler: dict[str, object] = {**({"type": "command"} if self.typed else {}), **lines}
        if self.timeout:
            handler[self.timeout[0]] = hook.timeout * self.timeout[1]
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {**matcher, "hooks": [handler]} if self.grouped else {**handler, **matcher}


def _group(entry: Any) -> list[Any]:
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else []


def _ours(handler: Any) -> bool:
    if not isinstance(handler, dict):
        return False
    arguments = handler["args"] if isinstance(handler.get("args"), list) else []
    return any(is_hook(" ".join(map(str, [handler.get(key), *arguments]))) for key in ("command", "bash"))


def _all_ours(entry: Any) -> bool:
    return all(map(_ours, _group(entry) or [entry]))


@dataclass(frozen=True)
class Plugin(Part):
    """OpenCode's hooks are functions, in a file that is wholly ours."""

    about = "hooks"

    def add(self, file: Document, launcher: Launcher) -> None:
        texts = [self.text(one) for one in launcher.spellings(self.shared)]
        file.text = file.text if file.text in texts else texts[0]

    def remove(self, file: Document) -> None:
        file.text = ""

    def text(self, program: tuple[str, ...]) -> str:
        source = resources.files(__package__).joinpath("opencode_plugin.js").read_text("utf-8")
        return source.replace(json.dumps([NAME]), json.dumps(program), 1)


@dataclass(frozen=True)
class Listed(Part):
    """Names in one of the client's lists."""

    about = "permission for the server and its two tools"
    keys: Keys
    names: tuple[str, ...]

    def add(self, file: Document, launcher: Launcher) -> None:
        _complete(file, self.keys, list(self.names))

    def remove(self, file: Document) -> None:
        for at, name in reversed(list(enumerate(file.items(self.keys)))):
            if name in self.names:
                file.remove((*self.keys, at))


@dataclass(frozen=True)
class PluginOff(Part):
    """Our plugin has the server and hooks too. This keeps it off, even if it is installed later."""

    keys: ClassVar[Keys] = ("enabledPlugins", f"{NAME}@{NAME}")

    def add(self, file: Document, launcher: Launcher) -> None:
        file.put(self.keys, False)

    def remove(self, file: Document) -> None:
        if file.get(self.keys) is False:
            file.remove(self.keys)


@dataclass(frozen=True)
class Default(Part):
    """A top-level setting, unless the user has one."""

    key: str
    value: object
    needed: bool = False  # by whatever else is in the file

    def add(self, file: Document, launcher: Launcher) -> None:
        _complete(file, (self.key,), self.value)

    def remove(self, file: Document) -> None:
        if file.get((self.key,)) == self.value and not (self.needed and len(file.table(())) > 1):
            file.remove((self.key,))


@dataclass(frozen=True)
class Guidance(Part):
    """A few marked lines of Markdown."""

    about = "three lines of guidance"
    frontmatter: str = ""  # of a rule file that is ours alone

    def add(self, file: Document, launcher: Launcher) -> None:
        text = file.text
        if spans := guidance_blocks(text):
            start, end = spans[0]
            if text[start:end].replace("\r", "").rstrip() != GUIDANCE.rstrip():
                file.text = text[:start] + GUIDANCE + text[end:]
        elif text.strip():
            file.text = text + ("\n" if text.endswith("\n") else "\n\n") + GUIDANCE
        else:
            file.text = self._head + GUIDANCE

    def remove(self, file: Document) -> None:
        for start, end in reversed(spans := guidance_blocks(file.text)):
            before, after = file.text[:start], file.text[end:]
            file.text = (before[:-1] if before.endswith("\n\n") and not after[:1].strip() else before) + after
        if spans and file.text.strip() == self._head.strip():
            file.text = ""

    @property
    def _head(self) -> str:
        return f"---\n{self.frontmatter}\n---\n" if self.frontmatter else ""


def guidance_blocks(text: str) -> list[tuple[int, int]]:
    begins = {number for number, line in prose(text, 0) if line.rstrip() == BEGIN}
    found = [block for block in _BLOCK.finditer(text) if text.count("\n", 0, block.start()) in begins]
    if len(found) < len(begins):
        raise ValueError(f"a line {BEGIN} has no line {END} after it")
    return [block.span() for block in found]
