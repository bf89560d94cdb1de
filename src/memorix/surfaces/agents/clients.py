"""The agents that setup knows: where each keeps its settings, and what goes in them."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memorix.core.agents import agent_named
from memorix.core.config import VARIABLES
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.agents.parts import Default, Guidance, Hooks, Listed, Part, Plugin, PluginOff, Server
from memorix.surfaces.agents.target import SetupTarget


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    programs: tuple[str, ...]  # it is in use if one of these is on PATH,
    signs: tuple[str, ...]  # or one of these exists
    project: tuple[Part, ...]
    user: tuple[Part, ...]
    approval: str = ""  # what the user must do in the client, where its settings don't tell us

    def parts(self, target: SetupTarget) -> tuple[Part, ...]:
        return self.project if target.root else self.user

    def in_use(self, target: SetupTarget) -> bool:
        return any(target.path(sign).exists() for sign in self.signs) or self.program(target) is not None

    def program(self, target: SetupTarget) -> str | None:
        """Where it is installed. Windows looks in the current folder first, which may be anyone's clone."""
        found = (shutil.which(name, path=target.environ.get("PATH", "")) for name in self.programs)
        return next((path for path in found if path and Path(path).is_absolute()), None)


_TOOLS = ("mcp__memorix__memorix_project_context", "mcp__memorix__memorix_store")
_CLAUDE_LOCAL, _CLAUDE_USER = (".claude/settings.local.json",), ("<claude>/settings.json",)
_CLAUDE_SERVER = {"alwaysLoad": True}  # not deferred, and waited for
_CODEX_SERVER = {
    "omit_tools_from": ["deferred"],
    # Codex hides its environment from a server, which would then find other data than the hooks do.
    "env_vars": [*(name for name in VARIABLES if name.startswith("MEMORIX_")), "XDG_DATA_HOME"],
}
# `required = true` would also wait, but then a server that fails would end the session.
_CODEX_WAIT = ("mcp_optional_startup_grace_ms", 10_000)
_CODEX_TABLES = (("mcp_servers",),)
_OPENCODE = ("opencode.json", "opencode.jsonc")
_OPENCODE_USER = tuple(f"<config>/opencode/{name}" for name in _OPENCODE)
_OPENCODE_SCHEMA = ("$schema", "https://opencode.ai/config.json")  # or OpenCode edits the file to add it
_OPENCODE_TABLES = (("mcp", "servers"), ("mcp",))  # version 2 reads version 1's too
_WINDSURF_USER = "~/.codeium/windsurf"
# The form of each client's hooks. Where a client has a key for each system's line, both are written.
_codex_hooks = partial(Hooks, agent="codex", shells={"command": "sh", "commandWindows": "windows"})
_cursor_hooks = partial(Hooks, agent="cursor", grouped=False, typed=False, shells={"command": "spliced"})
_cascade_hooks = partial(
    Hooks,
    agent="windsurf",
    grouped=False,
    typed=False,
    timeout=None,
    shells={"command": "sh", "powershell": "powershell"},
)
_copilot_hooks = partial(
    Hooks,
    agent="copilot",
    grouped=False,
    timeout=("timeoutSec", 1),
    shells={"bash": "sh", "powershell": "powershell"},
)
_gemini_hooks = partial(Hooks, agent="gemini", timeout=("timeout", 1000))

_ALL = (
    Client(
        "claude",
        "Claude Code",
        programs=("claude",),
        signs=(".claude", "CLAUDE.md", "<claude>"),
        project=(
            Server((".mcp.json",), kind="stdio", defaults=_CLAUDE_SERVER, found_above=True),
            # Unlike settings.json, this one is also read when Claude starts in a subfolder.
            Listed(_CLAUDE_LOCAL, ("enabledMcpjsonServers",), ("memorix",)),
            Listed(_CLAUDE_LOCAL, ("permissions", "allow"), _TOOLS),
            Hooks(_CLAUDE_LOCAL, "claude", shared=False, of_main="also"),
            PluginOff(_CLAUDE_LOCAL),
            # A new CLAUDE.md could keep an AGENTS.md from being read.
            Guidance((".claude/rules/memorix.md", "CLAUDE.md")),
        ),
        user=(
            Server(("<claude-state>/.claude.json",), kind="stdio", defaults=_CLAUDE_SERVER, shared=False),
            Listed(_CLAUDE_USER, ("permissions", "allow"), _TOOLS),
            Hooks(_CLAUDE_USER, "claude", shared=False),
            PluginOff(_CLAUDE_USER),
            Guidance(("<claude>/rules/memorix.md", "<claude>/CLAUDE.md")),
        ),
    ),
    Client(
        "codex",
        "Codex",
        programs=("codex",),
        signs=(".codex", "<codex>"),
        project=(
            Default((".codex/config.toml",), *_CODEX_WAIT),
            Server((".codex/config.toml",), _CODEX_TABLES, defaults=_CODEX_SERVER),
            _codex_hooks((".codex/hooks.json",), of_main="only"),
            Guidance(("AGENTS.md",)),
        ),
        user=(
            Default(("<codex>/config.toml",), *_CODEX_WAIT),
            Server(("<codex>/config.toml",), _CODEX_TABLES, defaults=_CODEX_SERVER, shared=False),
            _codex_hooks(("<codex>/hooks.json",), shared=False),
            Guidance(("<codex>/AGENTS.md",)),
        ),
    ),
    Client(
        "cursor",
        "Cursor",
        programs=("cursor", "cursor-agent"),
        signs=(".cursor", ".cursorrules", "~/.cursor"),
        project=(
            Server(
                (".cursor/mcp.json",),
                kind="stdio",
                defaults={"env": {"MEMORIX_PROJECT_ROOT": "${workspaceFolder}"}},
            ),
            Default((".cursor/hooks.json",), "version", 1, needed=True),
            _cursor_hooks((".cursor/hooks.json",)),
            Guidance((".cursor/rules/memorix.mdc",), "description: Project memory\nalwaysApply: true"),
        ),
        user=(
            Server(("~/.cursor/mcp.json",), kind="stdio", shared=False),
            Default(("~/.cursor/hooks.json",), "version", 1, needed=True),
            _cursor_hooks(("~/.cursor/hooks.json",), shared=False),
        ),
        approval="Trust the workspace, and switch on the memorix server in Cursor's MCP settings.",
    ),
    Client(
        "windsurf",
        "Windsurf",
        programs=("windsurf", "devin"),
        signs=(".windsurf", ".windsurfrules", ".devin", _WINDSURF_USER),
        project=(
            Server((".devin/mcp_config.json",)),
            _cascade_hooks((".windsurf/hooks.json",)),
            Hooks((".devin/hooks.v1.json",), "devin", table=()),
            Guidance((".windsurf/rules/memorix.md",), "trigger: always_on"),
        ),
        user=(
            Server((f"{_WINDSURF_USER}/mcp_config.json", "<devin>/mcp_config.json"), shared=False),
            _cascade_hooks((f"{_WINDSURF_USER}/hooks.json",), shared=False),
            Hooks(("<devin>/config.json",), "devin", shared=False),
            Guidance((f"{_WINDSURF_USER}/memories/global_rules.md",)),
        ),
        approval="Refresh the list of MCP servers. Cascade reads servers only from your own settings,"
        " which `memorix setup --agent windsurf --global` writes.",
    ),
    Client(
        "copilot",
        "GitHub Copilot",
        programs=("copilot",),
        signs=(
            *(".vscode/mcp.json", ".github/copilot-instructions.md", ".github/instructions", "<copilot>"),
            "<applications>/Code/User/globalStorage/github.copilot-chat",
        ),
        project=(
            Server((".vscode/mcp.json",), (("servers",),), kind="stdio"),
            Server((".mcp.json", ".github/mcp.json"), kind="stdio"),  # its CLI reads the first that exists
            Default((".github/hooks/memorix.json",), "version", 1, needed=True),
            _copilot_hooks((".github/hooks/memorix.json",)),
            Guidance((".github/copilot-instructions.md",)),
        ),
        user=(
            Server(("<applications>/Code/User/mcp.json",), (("servers",),), kind="stdio", shared=False),
            Server(("<copilot>/mcp-config.json",), kind="stdio", shared=False),
            Default(("<copilot>/hooks/memorix.json",), "version", 1, needed=True),
            _copilot_hooks(("<copilot>/hooks/memorix.json",), shared=False),
            Guidance(("<copilot>/instructions/memorix.instructions.md",), 'applyTo: "**"'),
        ),
        approval="Trust the folder when `copilot` or VS Code asks, and in VS Code the memorix server too.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        programs=("gemini",),
        signs=(".gemini/settings.json", "GEMINI.md", "<gemini>/settings.json"),
        project=(
            Server((".gemini/settings.json",)),
            _gemini_hooks((".gemini/settings.json",)),
            Guidance(("GEMINI.md",)),
        ),
        user=(
            Server(("<gemini>/settings.json",), shared=False),
            _gemini_hooks(("<gemini>/settings.json",), shared=False),
            Guidance(("<gemini>/GEMINI.md",)),
        ),
        approval="Start `gemini` in the project's top folder, and trust the folder when it asks.",
    ),
    Client(
        "opencode",
        "OpenCode",
        programs=("opencode",),
        signs=(".opencode", "opencode.json", "opencode.jsonc", "<config>/opencode"),
        project=(
            Default(_OPENCODE, *_OPENCODE_SCHEMA, needed=True),
            Server(_OPENCODE, _OPENCODE_TABLES, kind="local", one_list=True),
            Plugin((".opencode/plugins/memorix-hooks.js",)),
            Guidance(("AGENTS.md", "CLAUDE.md")),  # it reads the second only where the first is missing
        ),
        user=(
            Default(_OPENCODE_USER, *_OPENCODE_SCHEMA, needed=True),
            Server(_OPENCODE_USER, _OPENCODE_TABLES, kind="local", one_list=True, shared=False),
            Plugin(("<config>/opencode/plugins/memorix-hooks.js",), shared=False),
            Guidance(("<config>/opencode/AGENTS.md",)),
        ),
    ),
)
CLIENTS = {client.name: client for client in _ALL}


def named(names: tuple[str, ...]) -> list[Client]:
    """Each of `names` may be a list with commas, or `all`."""
    chosen: dict[str, Client] = {}
    for name in (part.strip() for given in names for part in given.split(",")):
        found = {one.name: one for one in _ALL if name.lower() == "all" or agent_named(name) == one.name}
        if not found:
            raise MemorixError(
                f"Setup doesn't know the agent {one_line(name, 40)!r}. Name one of {', '.join(CLIENTS)};"
                " any other MCP client can be given the command `memorix serve`."
            )
        chosen |= found
    return list(chosen.values())
