"""Each agent's hook events: which to register, what each means, and which can carry text to the model."""

from typing import Literal, NamedTuple

Moment = Literal[
    "start", "prompt", "before_tool", "after_tool", "tool_failed", "compacting", "compacted", "stop", "end"
]


class Hook(NamedTuple):
    event: str  # in the agent's own spelling
    moment: Moment
    matcher: str | None = None  # a regular expression on the tool's name; None for every occurrence
    speaks: bool = False  # what the hook prints reaches the model
    timeout: int = 10  # seconds; the hook gives up sooner by itself. Gemini CLI's files take milliseconds.


_OURS = "mcp_.*memorix.*"
_CLAUDE_EDITS = "Edit|MultiEdit|Write|NotebookEdit"

HOOKS: dict[str, tuple[Hook, ...]] = {
    "claude": (
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PreToolUse", "before_tool", _CLAUDE_EDITS, speaks=True),
        Hook("PostToolUse", "after_tool", f"Read|{_CLAUDE_EDITS}|Bash|PowerShell|{_OURS}", speaks=True),
        Hook("PostToolUseFailure", "tool_failed", "Bash|PowerShell", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end", timeout=3),
    ),
    "codex": (
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PreToolUse", "before_tool", "apply_patch", speaks=True),
        Hook("PostToolUse", "after_tool", f"Bash|apply_patch|{_OURS}", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end", timeout=3),
    ),
    "gemini": (
        Hook("SessionStart", "start", speaks=True),
        Hook("BeforeAgent", "prompt", speaks=True),
        Hook(
            "AfterTool",
            "after_tool",
            "read_file|write_file|replace|run_shell_command|.*memorix.*",
            speaks=True,
        ),
        Hook("PreCompress", "compacting"),
        Hook("AfterAgent", "stop", speaks=True),
        Hook("SessionEnd", "end"),
    ),
    "cursor": (
        Hook("sessionStart", "start", speaks=True),
        Hook("beforeSubmitPrompt", "prompt"),
        Hook("postToolUse", "after_tool", speaks=True),
        Hook("postToolUseFailure", "tool_failed"),
        Hook("preCompact", "compacting"),
        Hook("stop", "stop", speaks=True),
        Hook("sessionEnd", "end"),
    ),
    "copilot": (  # in VS Code, which ignores matchers
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "before_tool", speaks=True),
        Hook("PostToolUse", "after_tool"),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop"),
    ),
    "windsurf": (
        Hook("pre_user_prompt", "prompt"),
        Hook("post_write_code", "after_tool"),
        Hook("post_run_command", "after_tool"),
        Hook("post_cascade_response", "stop"),
    ),
}
