"""Each agent's hook events: which to register, how to read one, and how to answer it."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memorix.core.agents import agent_named
from memorix.core.errors import MemorixError
from memorix.core.redacted_names import distinct_name

Moment = Literal[
    "start",
    "subagent",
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
_COPILOT_STEPS = "Edit|Write|Bash|apply_patch|powershell"

HOOKS: dict[str, tuple[Hook, ...]] = {
    "claude": (
        Hook("SessionStart", "start", speaks=True),
        Hook("SubagentStart", "subagent", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PreToolUse", "before_tool", f"{_CLAUDE_EDITS}|Bash|PowerShell|{_OURS}", speaks=True),
        Hook("PostToolUse", "after_tool", f"Read|{_CLAUDE_EDITS}|Bash|PowerShell|{_OURS}", speaks=True),
        Hook("PostToolUseFailure", "tool_failed", "Bash|PowerShell", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end", timeout=3),
    ),
    "codex": (
        Hook("SessionStart", "start", speaks=True),
        Hook("SubagentStart", "subagent", speaks=True),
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
    "copilot": (  # spelled so, its events name themselves. VS Code's older runtime ignores the matchers.
        Hook("SessionStart", "start", speaks=True),
        Hook("SubagentStart", "subagent", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PreToolUse", "before_tool", _COPILOT_STEPS, speaks=True),
        Hook("PostToolUse", "after_tool", f"Read|{_COPILOT_STEPS}|.*memorix.*", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end"),
    ),
    "opencode": (  # as our plugin names them
        Hook("SessionStart", "start", speaks=True),
        Hook("SubagentStart", "subagent", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PostToolUse", "after_tool", speaks=True),
        Hook("PreCompact", "compacting"),
        Hook("Stop", "stop"),
    ),
    "devin": (
        Hook("SessionStart", "start", speaks=True),
        Hook("UserPromptSubmit", "prompt", speaks=True),
        Hook("PostToolUse", "after_tool", f"^(read|write|edit|apply_patch|exec|{_OURS})$", speaks=True),
        Hook("PostCompaction", "compacting"),
        Hook("Stop", "stop", speaks=True),
        Hook("SessionEnd", "end"),
    ),
    "windsurf": (
        Hook("pre_user_prompt", "prompt"),
        Hook("post_write_code", "after_tool"),
        Hook("post_run_command", "after_tool"),
        Hook("post_cascade_response", "stop"),
    ),
}


_MARKS = {"cursor_version": "cursor", "agent_action_name": "windsurf", "hookEventName": "copilot"}
# These also run the hooks in Claude Code's settings. Each has the project's file of its own hooks,
# the variable that moves the first folder of the user's file, and that file.
_OWN_HOOKS = {
    "cursor": (".cursor/hooks.json", "", ".cursor/hooks.json"),
    "copilot": (".github/hooks/memorix.json", "COPILOT_HOME", ".copilot/hooks/memorix.json"),
    "devin": (
        ".devin/hooks.v1.json",
        "APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME",
        ".config/devin/config.json",
    ),
}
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
    "edit": "edit multiedit write create notebookedit applypatch writefile replace editfiles createfile"
    " strreplace replacestringinfile multireplacestringinfile inserteditintofile afterfileedit postwritecode",
    "shell": "bash powershell shell exec execcommand shellcommand runshellcommand runinterminal"
    " runterminalcommand aftershellexecution postruncommand",
}
_CONVERSATION_KEYS = ("conversation_id", "session_id", "sessionId", "trajectory_id")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_RESPONSE_KEYS = ("tool_response", "tool_result", "tool_output", "result_json")
_OUTPUT_KEYS = (
    "stdout",
    "stderr",
    "output",
    "llmContent",
    "text_result_for_llm",
    "content",
    "text",
    "result",
)
# Where a client ends a command's output with its exit code.
_EXIT_CODES = {
    "gemini": r"(?m)^Exit Code: (\d{1,3})$",
    "copilot": r"<(?:shellId: .* completed|exited) with exit code (-?\d{1,10})>\s*\Z",
}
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
    cause: str  # of a start or a compaction: `startup`, `resume`, `clear`, `compact`, `fork`...
    continued: bool  # the turn that ends was started by a hook, was cut short, or is a subagent's
    tool: str  # read, edit, shell, memorix, or empty for any other
    tool_name: str
    paths: list[Path]
    lines: slice  # that were read
    changes: list[Change]
    command: str
    command_folder: Path
    output: str
    exit_code: int | None
    amended: dict[str, Any] | None = None  # the arguments that the tool should get instead


def read_event(
    data: Any,
    agent: str,
    event: str,
    folder: Path | None,
    started_in: str = "",
    environ: Mapping[str, str] = os.environ,
) -> Event | None:
    """None for an event that means nothing to us, or comes twice. `event` counts if `data` names none."""
    if not isinstance(data, dict):
        raise MemorixError("The hook's input is not a JSON object.")
    name = _text(data, "hook_event_name", "hookEventName", "agent_action_name") or event
    name = name or "SubagentStart" * ("agentName" in data)  # the one event that Copilot doesn't name
    named = agent if agent in HOOKS else agent_named(agent)
    agent = _agent(data, named, name, environ)
    if not (hook := _hook(agent, name)):
        return None
    given = _parsed(data.get("tool_input") or data.get("tool_info") or data)
    arguments = given if isinstance(given, dict) else {"command": given}
    roots = data.get("workspace_roots")
    cwd = _text(data, "cwd") or (roots[0] if isinstance(roots, list) and roots else "")
    cwd = cwd or (environ.get("DEVIN_PROJECT_DIR") if agent == "devin" else "")
    working = Path(started_in, native(str(cwd or folder or ""))).absolute()
    if named == "claude" and agent in _OWN_HOOKS and _has_own_hooks(agent, working, environ):
        return None
    tool_name = _text(data, "tool_name") or name
    tool = _tool(tool_name)
    command = _command(arguments)
    paths = _paths(arguments) if tool in ("read", "edit") else []
    changes = _changes(arguments, "") if tool == "edit" else []
    if "*** Begin Patch" in command and (tool == "edit" or (tool == "shell" and "patch" in command[:200])):
        tool, paths, changes = "edit", re.findall(_PATCHED, command), _patched(command)
    here = working / _text(arguments, "workdir", "cwd", "dir_path", "working_directory")
    response = next((data[key] for key in _RESPONSE_KEYS if key in data), None)
    response = _parsed(response) if agent == "cursor" else response
    output = _output(response) or _text(data, "error", "error_message", "output")
    prompt = _text(data, "prompt") or _text(arguments, "user_prompt")
    if agent == "copilot" and "agent_id" in data:  # what we told the subagent at its start stands in front
        prompt = re.sub(r"(?s)\A(?:Memorix, .*?\n\n)+", "", prompt)
    # Claude Code tells the server nothing of the worktree that it has given to a subagent.
    calls_us = (agent, hook.moment, tool) == ("claude", "before_tool", "memorix")
    is_apart = calls_us and "agent_id" in data and not folder and (_top(working) / ".git").is_file()
    is_fork = hook.moment == "subagent" and _is_fork(data)
    return Event(
        agent=agent,
        hook=hook,
        conversation=distinct_name(
            _text(data, "parent_agent_id" * (agent == "copilot"), *_CONVERSATION_KEYS)
        )[:200],
        reader=distinct_name(_text(data, "agent_id"))[:200],
        folder=folder or working,
        prompt=prompt,
        answer=_text(data, "last_assistant_message", "prompt_response", "text")
        or _text(arguments, "response"),
        transcript=Path(started_in, native(file)) if (file := _text(data, "transcript_path")) else None,
        cause="fork" if is_fork else _text(data, "source", "trigger", "reason"),
        continued=bool(data.get("stop_hook_active") or data.get("loop_count") or data.get("agent_id"))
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
        amended={"project": str(working), **arguments} if is_apart else None,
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
    is_stop = event.hook.moment == "stop"
    if event.agent == "cursor":
        return json.dumps({"followup_message" if is_stop else "additional_context": text})
    said: dict[str, Any] = {"updatedInput": event.amended} if event.amended else {"additionalContext": text}
    # Claude Code would show a refusal to stop as a hook's error. The others go on for nothing else.
    if refuses := is_stop and event.agent != "claude":
        said = {"decision": "deny" if event.agent == "gemini" else "block", "reason": text}
    nested = {"hookSpecificOutput": {"hookEventName": event.hook.event, **said}}
    if event.agent == "copilot":  # VS Code's older runtime reads only the nested form
        return json.dumps(said | nested)
    return json.dumps(said if refuses else nested)


def _agent(data: dict[str, Any], named: str, event: str, environ: Mapping[str, str]) -> str:
    """Other clients run Claude Code's hooks too, so what an event shows of its sender comes first."""
    if marked := next((agent for mark, agent in _MARKS.items() if mark in data), None):
        return marked
    transcript = _text(data, "transcript_path").replace("\\", "/")
    if named in ("", "claude") and "/.gemini/" not in transcript:
        is_claudes = re.search(r"/projects/[^/]+/[^/]+$", transcript)
        if "timestamp" in data and _hook("claude", event) and not is_claudes:
            return "copilot"
        if "DEVIN_PROJECT_DIR" in environ and not transcript:
            return "devin"
    if named:
        if named not in HOOKS:
            raise MemorixError(f"There are no hooks for the agent {named!r}. Use one of: {', '.join(HOOKS)}.")
        return named
    if "turn_id" in data or "/rollout-" in transcript:
        return "codex"
    if "/.gemini/" in transcript:
        return "gemini"
    return next((agent for agent, hooks in HOOKS.items() if event in [h.event for h in hooks]), "claude")


def _has_own_hooks(agent: str, folder: Path, environ: Mapping[str, str]) -> bool:
    in_project, variable, in_home = _OWN_HOOKS[agent]
    home = Path(environ.get("USERPROFILE" if os.name == "nt" else "HOME", ""))
    first, _, rest = in_home.partition("/")
    with suppress(OSError, ValueError):
        files = (_top(folder) / in_project, Path(environ.get(variable) or home / first, rest))
        return any(file.is_file() and f"hook --agent {agent}".encode() in file.read_bytes() for file in files)
    return False


def _is_fork(data: dict[str, Any]) -> bool:
    """Whether a subagent starts with a copy of its parent's context. Codex says so only in the transcript."""
    with suppress(OSError, ValueError):
        if "turn_id" in data and (file := Path(_text(data, "transcript_path"))).is_file():
            with file.open("rb") as transcript:
                return b'"forked_from_id":"' in transcript.readline(4096)
    return data.get("agent_type") == "fork"


def _top(folder: Path) -> Path:
    return next((one for one in (folder, *folder.parents) if os.path.lexists(one / ".git")), folder)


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
    return _text(arguments, "command", "cmd", "command_line", "input", "patch", "patchText")


def _paths(arguments: dict[str, Any]) -> list[str]:
    lists = (value for key in ("files", "replacements") if isinstance(value := arguments.get(key), list))
    items = [arguments, *(item for value in lists for item in value)]
    named = (_text(item, *_PATH_KEYS) if isinstance(item, dict) else item for item in items)
    return [path for path in named if path and isinstance(path, str)]


def _lines(arguments: dict[str, Any]) -> slice:
    def number(*keys: str) -> int | None:
        return next((value for key in keys if type(value := arguments.get(key)) is int and value > 0), None)

    if isinstance(span := arguments.get("view_range"), list):
        arguments = dict(zip(("startLine", "endLine"), span, strict=False))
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
    if agent in _EXIT_CODES and (said := re.search(_EXIT_CODES[agent], output[-500:])):
        return int(said[1])
    # Gemini CLI leaves out an exit code of 0. Only a command that ran to its end has a process group.
    if agent == "gemini" and (
        ending := re.findall(r"(?m)^(Error|Signal|Process Group PGID): ", output[-500:])
    ):
        return 0 if ending == ["Process Group PGID"] else None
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
