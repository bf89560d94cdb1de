"""The agents that setup knows: where each keeps its settings, and what goes in them."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from memorix.core.agents import agent_named
from memorix.core.config import VARIABLES
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.surfaces.agents.parts import Default, Guidance, Hooks, Listed, Part, Plugin, PluginOff, Server
from memorix.surfaces.agents.target import SetupTarget, is_users


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    programs: tuple[str, ...]  # it is in use if one of these is on PATH,
    signs: tuple[str, ...]  # or one of these exists
    all_parts: tuple[Part, ...]  # each with its files in a project, and among the user's own settings
    approval: str = ""  # what the user must do in the client, where its settings don't tell us

    def parts(self, target: SetupTarget) -> list[Part]:
        """Each with only those of its files that are this target's."""
        return [
            replace(part, files=files)
            for part in self.all_parts
            if (files := tuple(name for name in part.files if is_users(name) == (target.root is None)))
        ]

    def in_use(self, target: SetupTarget) -> bool:
        return any(target.path(sign).exists() for sign in self.signs) or self.program(target) is not None

    def program(self, target: SetupTarget) -> str | None:
        """Where it is installed. Windows looks in the current folder first, which may be anyone's clone."""
        found = (shutil.which(name, path=target.environ.get("PATH", "")) for name in self.programs)
        return next((path for path in found if path and Path(path).is_absolute()), None)


_TOOLS = ("mcp__memorix__memorix_project_context", "mcp__memorix__memorix_store")
# Unlike a project's settings.json, the first is also read when Claude starts in a subfolder.
_CLAUDE_SETTINGS = (".claude/settings.local.json", "<claude>/settings.json")
_CODEX_CONFIG = (".codex/config.toml", "<codex>/config.toml")
_CODEX_SERVER = {
    "omit_tools_from": ["deferred"],
    # Codex hides its environment from a server, which would then find other data than the hooks do.
    "env_vars": [*(name for name in VARIABLES if name.startswith("MEMORIX_")), "XDG_DATA_HOME"],
}
_CURSOR_SERVER = {"env": {"MEMORIX_PROJECT_ROOT": "${workspaceFolder}"}}
_CURSOR_HOOKS = (".cursor/hooks.json", "~/.cursor/hooks.json")
_WINDSURF = "~/.codeium/windsurf"
_COPILOT_HOOKS = (".github/hooks/memorix.json", "<copilot>/hooks/memorix.json")
_GEMINI_SETTINGS = (".gemini/settings.json", "<gemini>/settings.json")
_OPENCODE = tuple(f"{top}opencode.{end}" for top in ("", "<config>/opencode/") for end in ("json", "jsonc"))

_ALL = (
    Client(
        "claude",
        "Claude Code",
        programs=("claude",),
        signs=(".claude", "CLAUDE.md", "<claude>"),
        all_parts=(
            Server(
                (".mcp.json", "<claude-state>/.claude.json"),
                kind="stdio",
                defaults={"alwaysLoad": True},  # not deferred, and waited for
                of_main="above",
            ),
            Listed(_CLAUDE_SETTINGS[:1], ("enabledMcpjsonServers",), ("memorix",)),
            Listed(_CLAUDE_SETTINGS, ("permissions", "allow"), _TOOLS),
            Hooks(_CLAUDE_SETTINGS, "claude", of_main="also"),
            PluginOff(_CLAUDE_SETTINGS),
            # A new CLAUDE.md could keep an AGENTS.md from being read.
            Guidance((".claude/rules/memorix.md", "CLAUDE.md")),
            Guidance(("<claude>/rules/memorix.md", "<claude>/CLAUDE.md")),
        ),
    ),
    Client(
        "codex",
        "Codex",
        programs=("codex",),
        signs=(".codex", "<codex>"),
        all_parts=(
            # `required = true` would also wait, but then a server that fails would end the session.
            Default(_CODEX_CONFIG, "mcp_optional_startup_grace_ms", 10_000),
            Server(_CODEX_CONFIG, (("mcp_servers",),), defaults=_CODEX_SERVER),
            Hooks(
                (".codex/hooks.json", "<codex>/hooks.json"),
                "codex",
                shells={"command": "sh", "commandWindows": "windows"},
                of_main="only",
            ),
            Guidance(("AGENTS.md", "<codex>/AGENTS.md")),
        ),
    ),
    Client(
        "cursor",
        "Cursor",
        programs=("cursor", "cursor-agent"),
        signs=(".cursor", ".cursorrules", "~/.cursor"),
        all_parts=(
            Server((".cursor/mcp.json",), kind="stdio", defaults=_CURSOR_SERVER),
            Server(("~/.cursor/mcp.json",), kind="stdio"),
            Default(_CURSOR_HOOKS, "version", 1, needed=True),
            Hooks(_CURSOR_HOOKS, "cursor", grouped=False, typed=False, shells={"command": "spliced"}),
            Guidance((".cursor/rules/memorix.mdc",), "description: Project memory\nalwaysApply: true"),
        ),
        approval="Trust the workspace, and switch on the memorix server in Cursor's MCP settings.",
    ),
    Client(
        "windsurf",
        "Windsurf",
        programs=("windsurf", "devin"),
        signs=(".windsurf", ".windsurfrules", ".devin", _WINDSURF),
        all_parts=(
            Server((".devin/mcp_config.json", f"{_WINDSURF}/mcp_config.json", "<devin>/mcp_config.json")),
            Hooks(
                (".windsurf/hooks.json", f"{_WINDSURF}/hooks.json"),
                "windsurf",
                grouped=False,
                typed=False,
                timeout=None,
                shells={"command": "sh", "powershell": "powershell"},
            ),
            Hooks((".devin/hooks.v1.json",), "devin", table=()),
            Hooks(("<devin>/config.json",), "devin"),
            Guidance((".windsurf/rules/memorix.md",), "trigger: always_on"),
            Guidance((f"{_WINDSURF}/memories/global_rules.md",)),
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
        all_parts=(
            Server((".vscode/mcp.json", "<applications>/Code/User/mcp.json"), (("servers",),), kind="stdio"),
            # Its CLI reads the first that exists.
            Server((".mcp.json", ".github/mcp.json", "<copilot>/mcp-config.json"), kind="stdio"),
            Default(_COPILOT_HOOKS, "version", 1, needed=True),
            Hooks(
                _COPILOT_HOOKS,
                "copilot",
                grouped=False,
                timeout=("timeoutSec", 1),
                shells={"bash": "sh", "powershell": "powershell"},
            ),
            Guidance((".github/copilot-instructions.md",)),
            Guidance(("<copilot>/instructions/memorix.instructions.md",), 'applyTo: "**"'),
        ),
        approval="Trust the folder when `copilot` or VS Code asks, and in VS Code the memorix server too.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        programs=("gemini",),
        signs=(".gemini/settings.json", "GEMINI.md", "<gemini>/settings.json"),
        all_parts=(
            Server(_GEMINI_SETTINGS),
            Hooks(_GEMINI_SETTINGS, "gemini", timeout=("timeout", 1000)),
            Guidance(("GEMINI.md", "<gemini>/GEMINI.md")),
        ),
        approval="Start `gemini` in the project's top folder, and trust the folder when it asks.",
    ),
    Client(
        "opencode",
        "OpenCode",
        programs=("opencode",),
        signs=(".opencode", "opencode.json", "opencode.jsonc", "<config>/opencode"),
        all_parts=(
            # Without this, OpenCode edits the file to add it.
            Default(_OPENCODE, "$schema", "https://opencode.ai/config.json", needed=True),
            # Version 2 reads version 1's table too.
            Server(_OPENCODE, (("mcp", "servers"), ("mcp",)), kind="local", one_list=True),
            Plugin((".opencode/plugins/memorix-hooks.js", "<config>/opencode/plugins/memorix-hooks.js")),
            # It reads the second only where the first is missing.
            Guidance(("AGENTS.md", "CLAUDE.md", "<config>/opencode/AGENTS.md")),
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
