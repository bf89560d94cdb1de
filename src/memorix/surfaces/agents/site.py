"""Where setup works: one project's settings or the user's own, on this machine."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from platformdirs import user_config_path

from memorix.core.config import load_settings
from memorix.surfaces.agents.launcher import Launcher


@dataclass(frozen=True)
class Site:
    root: Path | None  # None for the user's own settings
    environ: Mapping[str, str]

    @cached_property
    def launcher(self) -> Launcher:
        return Launcher.find(self.environ)

    @cached_property
    def data_dir(self) -> Path:
        return load_settings(self.root or self.home, self.environ).data_dir

    @cached_property
    def home(self) -> Path:
        named = self.environ.get("USERPROFILE" if os.name == "nt" else "HOME")
        return Path(named) if named else Path.home()

    @cached_property
    def _folders(self) -> dict[str, Path]:
        def named(variable: str, default: Path) -> Path:
            return Path(self.environ.get(variable) or default).expanduser().absolute()

        config = named("XDG_CONFIG_HOME", self.home / ".config")
        return {
            "~": self.home,
            "<claude>": named("CLAUDE_CONFIG_DIR", self.home / ".claude"),
            "<claude-state>": named("CLAUDE_CONFIG_DIR", self.home),
            "<codex>": named("CODEX_HOME", self.home / ".codex"),
            "<copilot>": named("COPILOT_HOME", self.home / ".copilot"),
            "<gemini>": named("GEMINI_CLI_HOME", self.home) / ".gemini",
            "<config>": config,
            "<applications>": user_config_path(roaming=True),
        }

    def path(self, name: str) -> Path:
        """`name` is relative to the project, or starts with one of the user's folders, like `<codex>/`."""
        first, _, rest = name.partition("/")
        return self._folders[first] / rest if first in self._folders else (self.root or self.home) / name

    def shown(self, path: Path) -> str:
        if self.root and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return f"~/{path.relative_to(self.home).as_posix()}" if path.is_relative_to(self.home) else str(path)
