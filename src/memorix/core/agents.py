"""The one name of each coding agent, whatever a user or its MCP client calls it."""

_OTHER_NAMES = {
    "claude": ("claude-code",),
    "codex": ("codex-cli", "codex-mcp-client"),
    "cursor": ("cursor-agent",),
    "windsurf": ("devin", "cascade"),
    "copilot": ("copilot-cli", "vscode", "vs-code", "github-copilot", "vscode-copilot"),
    "gemini": ("gemini-cli",),
    "opencode": ("open-code",),
}


def agent_named(name: str) -> str:
    """An unknown name comes back as it is."""
    word = name.strip().lower().replace("_", "-").replace(" ", "-")
    return next((agent for agent, others in _OTHER_NAMES.items() if word in (agent, *others)), name)
