"""Each agent's hook events: which to register, how to read one, and how to answer it."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memorix.core.agents import agent_named
from memorix.core.errors import MemorixError
from memorix.core.redacted_names import distinct_name

Moment = Literal[
    "start",
    "prompt",
    "before_tool",
    "after_tool",
    "tool_failed",
    "compacting",
    "compacted",
    "answered",
    "stop",
    "end",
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
        Hook("PreToolUse", "before_tool", f"{_CLAUDE_EDITS}|Bash|PowerShell", speaks=True),
        Hook("PostToolUse", "after_tool", f"Read|{_CLAUDE_EDITS}|Bash|PowerShell|{_OURS}", speaks=True),
        Hook("PostToolUseFailure", "tool_failed", "Bash|PowerShell", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end", timeout=3),
    ),
    "codex": (
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PreToolUse", "before_tool", "Bash|apply_patch", speaks=True),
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
        Hook("afterAgentResponse", "answered"),
        Hook("stop", "stop", speaks=True),
        Hook("sessionEnd", "end"),
    ),
    "copilot": (  # in VS Code, which ignores matchers
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "before_tool", speaks=True),
        Hook("PostToolUse", "after_tool", speaks=True),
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


# Cursor and VS Code also run the hooks in Claude Code's settings, so an event's own marks come first.
_MARKS = {"cursor_version": "cursor", "agent_action_name": "windsurf", "hookEventName": "copilot"}
# Events that setup doesn't register, but that a user or the TypeScript Memorix may have.
_UNREGISTERED = (
    Hook("PostCompact", "compacted"),
    Hook("afterFileEdit", "after_tool"),
    Hook("afterShellExecution", "after_tool"),
    Hook("afterMCPExecution", "after_tool"),
)
# What a tool does, by its name in lower case without underscores. Some agents name only the event.
_TOOLS = {
    "read": "read readfile view",
    "edit": "edit multiedit write notebookedit applypatch writefile replace editfiles createfile strreplace"
    " replacestringinfile multireplacestringinfile inserteditintofile afterfileedit postwritecode",
    "shell": "bash powershell shell execcommand shellcommand runshellcommand runinterminal runterminalcommand"
    " aftershellexecution postruncommand",
}
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "content", "text", "result")
_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+?)\r?$"


class Change(NamedTuple):
    file: Path
    old: str | None  # None if the whole file is written
    new: str


class Event(NamedTuple):
    agent: str
    hook: Hook
    conversation: str
    reader: str  # a subagent's id, since it has a context of its own; else empty
    folder: Path
    prompt: str
    answer: str  # the agent's, at the end of a turn
    transcript: Path | None
    cause: str  # of a start or a compaction: `startup`, `resume`, `clear`, `compact`, `auto`...
    continued: bool  # the turn that ends was itself started by a hook, or was cut short
    tool: str  # read, edit, shell, memorix, or empty for any other
    tool_name: str
    paths: list[Path]
    lines: slice  # that were read
    changes: list[Change]
    command: str
    command_folder: Path
    output: str
    exit_code: int | None


def read_event(data: Any, agent: str, event: str, folder: Path | None, started_in: str = "") -> Event | None:
    """None for an event that means nothing to us. `event` counts if the data names none."""
    if not isinstance(data, dict):
        raise MemorixError("The hook's input is not a JSON object.")
    name = _text(data, "hook_event_name", "hookEventName", "agent_action_name") or event
    agent = _agent(data, agent, name)
    if not (hook := _hook(agent, name)):
        return None
    given = _parsed(data.get("tool_input") or data.get("tool_info") or data)
    arguments = given if isinstance(given, dict) else {"command": given}
    roots = data.get("workspace_roots")
    cwd = _text(data, "cwd") or (roots[0] if isinstance(roots, list) and roots else "")
    working = Path(started_in, native(str(cwd or folder or ""))).absolute()
    tool_name = _text(data, "tool_name") or name
    tool = _tool(tool_name)
    command = _command(arguments)
    paths = _paths(arguments) if tool in ("read", "edit") else []
    changes = _changes(arguments, "") if tool == "edit" else []
    if tool in ("edit", "shell") and "*** Begin Patch" in command and "patch" in tool_name + command[:200]:
        tool, paths, changes = "edit", re.findall(_PATCHED, command), _patched(command)
    here = working / _text(arguments, "workdir", "cwd", "dir_path", "working_directory")
    response = next(
        (data[key] for key in ("tool_response", "tool_output", "result_json") if key in data), None
    )
    response = _parsed(response) if agent == "cursor" else response
    output = _output(response) or _text(data, "error", "error_message", "output")
    return Event(
        agent=agent,
        hook=hook,
        conversation=distinct_name(
            _text(data, "conversation_id", "session_id", "sessionId", "trajectory_id")
        )[:200],
        reader=distinct_name(_text(data, "agent_id"))[:200],
        folder=folder or working,
        prompt=_text(data, "prompt") or _text(arguments, "user_prompt"),
        answer=_text(data, "last_assistant_message", "prompt_response", "text")
        or _text(arguments, "response"),
        transcript=Path(started_in, native(file)) if (file := _text(data, "transcript_path")) else None,
        cause=_text(data, "source", "trigger", "reason"),
        continued=bool(data.get("stop_hook_active") or data.get("loop_count"))
        or data.get("status") in ("aborted", "error"),
        tool=tool,
        tool_name=tool_name,
        paths=[here / native(path) for path in paths],
        lines=_lines(arguments),
        changes=[Change(here / native(path), old, new) for path, old, new in changes],
        command=command,
        command_folder=here,
        output=output,
        exit_code=_exit_code(agent, hook, arguments, response, output),
    )


def is_heard(agent: str) -> bool:
    return any(hook.speaks for hook in HOOKS[agent])


def speaks_before_tools(agent: str) -> bool:
    return any(hook.moment == "before_tool" for hook in HOOKS[agent])


def native(path: str, windows: bool = os.name == "nt") -> str:
    """On Windows, an editor may spell `C:/x` as `/c:/x`, and Git Bash as `/c/x`."""
    return re.sub(r"^/([A-Za-z]):?(?:[/\\]|$)", r"\1:/", path) if windows else path


def answer(event: Event, text: str) -> str:
    """What to print so that `text` reaches the model."""
    said: dict[str, object]
    if event.hook.moment == "stop":
        refusal = {"decision": "deny" if event.agent == "gemini" else "block", "reason": text}
        said = {"followup_message": text} if event.agent == "cursor" else {**refusal}
    elif event.agent == "cursor":
        said = {"additional_context": text}
    else:
        said = {"hookSpecificOutput": {"hookEventName": event.hook.event, "additionalContext": text}}
    return json.dumps(said)


def _agent(data: dict[str, Any], named: str, event: str) -> str:
    named = agent_named(named)
    if marked := next((agent for mark, agent in _MARKS.items() if mark in data), None):
        return marked
    if named:
        if named not in HOOKS:
            raise MemorixError(f"There are no hooks for the agent {named!r}. Use one of: {', '.join(HOOKS)}.")
        return named
    transcript = _text(data, "transcript_path").replace("\\", "/")
    if "turn_id" in data or "/rollout-" in transcript:
        return "codex"
    if "/.gemini/" in transcript:
        return "gemini"
    return next((agent for agent, hooks in HOOKS.items() if event in [h.event for h in hooks]), "claude")


def _hook(agent: str, name: str) -> Hook | None:
    known = (*HOOKS[agent], *_UNREGISTERED)
    return next((hook for hook in known if _plain(hook.event) == _plain(name)), None)


def _tool(name: str) -> str:
    if "memorix" in name.lower():
        return "memorix"
    return next((tool for tool, names in _TOOLS.items() if _plain(name) in names.split()), "")


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _command(arguments: dict[str, Any]) -> str:
    if isinstance(words := arguments.get("command"), list):
        import shlex

        return shlex.join(map(str, words))
    return _text(arguments, "command", "cmd", "command_line", "input", "patch")


def _paths(arguments: dict[str, Any]) -> list[str]:
    lists = (value for key in ("files", "replacements") if isinstance(value := arguments.get(key), list))
    items = [arguments, *(item for value in lists for item in value)]
    named = (_text(item, *_PATH_KEYS) if isinstance(item, dict) else item for item in items)
    return [path for path in named if path and isinstance(path, str)]


def _lines(arguments: dict[str, Any]) -> slice:
    def number(*keys: str) -> int | None:
        return next((value for key in keys if type(value := arguments.get(key)) is int and value > 0), None)

    start, count = (number("offset", "startLine", "start_line") or 1) - 1, number("limit")
    return slice(start, start + count if count else number("endLine", "end_line"))


def _changes(arguments: dict[str, Any], path: str) -> list[tuple[str, str | None, str]]:
    path = _text(arguments, *_PATH_KEYS) or path
    if new := _text(arguments, "new_string", "newString", "new_str", "new_source", "code"):
        return [(path, _text(arguments, "old_string", "oldString", "old_str"), new)]
    if whole := _text(arguments, "content", "contents", "file_text"):
        return [(path, None, whole)]
    lists = (value for key in ("edits", "replacements") if isinstance(value := arguments.get(key), list))
    return [
        change for value in lists for one in value if isinstance(one, dict) for change in _changes(one, path)
    ]


def _patched(patch: str) -> list[tuple[str, str | None, str]]:
    def marked(sign: str, hunks: str) -> str:
        return "\n".join(line[1:] for line in hunks.splitlines() if line.startswith((sign, " ")))

    _, *parts = re.split(_PATCHED, patch)
    files = zip(parts[::2], parts[1::2], strict=True)
    return [(path, marked("-", hunks), marked("+", hunks)) for path, hunks in files]


def _output(response: object) -> str:
    if isinstance(response, dict):
        response = [response.get(key) for key in _OUTPUT_KEYS]
    if isinstance(response, list):
        return "\n".join(filter(None, map(_output, response)))
    return response if isinstance(response, str) else ""


def _exit_code(
    agent: str, hook: Hook, arguments: dict[str, Any], response: object, output: str
) -> int | None:
    told = response if isinstance(response, dict) else {}
    if told.get("interrupted") or told.get("backgroundTaskId") or arguments.get("run_in_background"):
        return None
    for key in ("exit_code", "exitCode"):
        if type(code := told.get(key)) is int:
            return code
    if hook.moment == "tool_failed" and (said := re.match(r"Exit code (\d{1,3})\b", output)):
        return int(said[1])
    if agent == "gemini" and (said := re.search(r"(?m)^Exit Code: (\d{1,3})$", output[-500:])):
        return int(said[1])
    # Claude Code reports a command that failed with another event. Codex reports both alike.
    return 0 if agent == "claude" and hook.moment == "after_tool" and "stdout" in told else None


def _parsed(value: object) -> object:
    """Cursor sends some objects as JSON in a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def _text(data: dict[str, Any], *keys: str) -> str:
    found = next((value for key in keys if isinstance(value := data.get(key), str) and value), "")
    return found if found.isascii() else found.encode("utf-8", "replace").decode()
