"""Whose settings setup edits, a project's or the user's, and how they should name this installation."""

import filecmp
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_config_path

from memorix.core.config import load_settings
from memorix.repo.root import git_dirs

NAME = "memorix"
# What reads a hook's line. `windows` is cmd or PowerShell. `either` is sh or PowerShell, by the system, and
# `spliced` is too, but with the event put into the line: piped in front, or as a here-document behind.
Shell = Literal["sh", "powershell", "windows", "either", "spliced"]

_PROGRAM = r"""(?:^|[\s/\\'"])memorix(?:@[\w.]+|\.exe|\.cmd|\.ps1)?['"]*"""
_HOOK = re.compile(_PROGRAM + r"""\s+['"]?hook\b""")


@dataclass(frozen=True)
class Launcher:
    absolute: tuple[str, ...]
    on_path: bool = False  # the bare name starts this installation, here and now
    lasting: bool = False  # and not just because a virtual environment is active
    windows: bool = os.name == "nt"

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        if (script := _installed_script()) is None:
            # -P, so that a project's own folder named memorix is not imported in our place.
            return cls((sys.executable, "-P", "-m", NAME))
        found = shutil.which(NAME, path=environ.get("PATH", ""))
        # Installers link to the script, or on Windows copy it.
        if found is None or not Path(found).is_absolute() or not filecmp.cmp(found, script, shallow=False):
            return cls((script,))
        activated = sys.prefix != sys.base_prefix or "CONDA_PREFIX" in environ
        is_passing = activated and Path(found).parent == Path(script).parent
        return cls((found,), on_path=True, lasting=not is_passing)

    def spellings(self, shared: bool) -> list[tuple[str, ...]]:
        """Those that work here, the best first. In a file that a team shares, that is the bare name."""
        if shared and self.lasting:
            return [(NAME,)]
        return [self.absolute, *([(NAME,)] if self.on_path else [])]

    def hook_command(self, program: tuple[str, ...], agent: str, shell: Shell) -> str:
        """A shell line that prints nothing and succeeds where the program is missing."""
        arguments = ("hook", "--agent", agent)
        words = [word.replace("\\", "/") if self.windows else word for word in program]
        sh = f"{shlex.join([*words, *arguments])} 2>/dev/null || true"
        first, *rest = words if self.windows else [NAME]
        call = " ".join(["&", "'" + first.replace("'", "''") + "'", *rest, *arguments])
        before, after = {"either": ("", " 2>$null"), "spliced": ("$e | ", "")}.get(shell, ("", ""))
        powershell = f"try {{ {before}{call}{after} }} catch {{}}; exit 0"
        # sh takes all from one "\" to the next for a single word. PowerShell exits before the second.
        # `set` does no harm in either, and in PowerShell it keeps what is piped in.
        both = f'"\\"; {powershell}; "\\"; {shlex.join(("/bin/sh", "-c", sh))}'
        return {
            "sh": sh,
            "powershell": powershell,
            "windows": f'powershell -NoProfile -Command "{powershell}"',
            "either": f"set e {both}",
            "spliced": f"set e -Description {both}",
        }[shell]


def is_hook(command: object) -> bool:
    """Whether a shell line runs the `hook` command of any program named Memorix, however it is installed."""
    return isinstance(command, str) and bool(_HOOK.search(command))


def is_users(name: str) -> bool:
    """Whether a file's name starts with one of the user's folders, like `<codex>/`, and not in a project."""
    return name.startswith(("~", "<"))


def _installed_script() -> str | None:
    """By the installer's record, since another program of our name may be in any folder."""
    try:
        files = metadata.files("memorix-mcp") or []
    except metadata.PackageNotFoundError:
        return None
    scripts = (os.path.normpath(str(file.locate())) for file in files if file.name in (NAME, f"{NAME}.exe"))
    return next((script for script in scripts if Path(script).is_file()), None)


@dataclass(frozen=True)
class SetupTarget:
    root: Path | None  # None for the user's own settings
    environ: Mapping[str, str]

    @cached_property
    def launcher(self) -> Launcher:
        return Launcher.find(self.environ)

    @cached_property
    def main(self) -> "SetupTarget | None":
        """For a linked worktree, its main checkout."""
        own, common = git_dirs(self.root) if self.root else (Path(), Path())
        is_linked = common.name == ".git" and (own / "commondir").is_file()
        return SetupTarget(common.parent, self.environ) if is_linked else None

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
            "<devin>": (named("APPDATA", config) if os.name == "nt" else config) / "devin",
            "<gemini>": named("GEMINI_CLI_HOME", self.home) / ".gemini",
            "<config>": config,
            "<applications>": user_config_path(roaming=True),
        }

    def path(self, name: str) -> Path:
        first, _, rest = name.partition("/")
        return self._folders[first] / rest if is_users(name) else (self.root or self.home) / name

    def shown(self, path: Path) -> str:
        if self.root and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return f"~/{path.relative_to(self.home).as_posix()}" if path.is_relative_to(self.home) else str(path)
