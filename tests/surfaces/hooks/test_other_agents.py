"""Events in the shapes that these agents document or send."""

import json

import pytest

from memorix.capture.conversations.checkpoints import list_checkpoints
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import answer, read_event

pytestmark = pytest.mark.quick

TASK = "Pool.acquire deadlocks on a retry"


def send(data, agent="", **environ):
    event = read_event(data, agent, "", None, environ=environ)
    return json.loads(answer(event, text)) if event and (text := handle(event)) else None


def test_gemini(repo, warning):
    def event(name, **fields):
        return send({"session_id": "g", "cwd": str(repo.root), "hook_event_name": name, **fields}, "gemini")

    def shell(command, content):
        response = {"llmContent": content, "returnDisplay": ""}
        event(
            "AfterTool",
            tool_name="run_shell_command",
            tool_input={"command": command},
            tool_response=response,
        )

    said = event("BeforeAgent", prompt=TASK)["hookSpecificOutput"]
    assert said["hookEventName"] == "BeforeAgent" and warning in said["additionalContext"]
    event("PreCompress", trigger="auto")
    assert event("AfterTool", tool_name="read_file", tool_input={"file_path": "app/pool.py"}) is None
    event("PreCompress", trigger="manual")
    assert f"Task: {TASK}" in event("BeforeAgent", prompt="ok")["hookSpecificOutput"]["additionalContext"]
    shell("npm test", "Output: boom\nExit Code: 1")
    event("AfterTool", tool_name="replace", tool_input={"file_path": "app/pool.py"})
    shell("npm test", "Output: fine\nProcess Group PGID: 7")
    assert event("AfterAgent", stop_hook_active=False)["decision"] == "deny"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("Output: (empty)\nProcess Group PGID: 7", 0),
        ("Output: boom\nExit Code: 2\nProcess Group PGID: 7", 2),
        ("Output: ..\nSignal: 9\nProcess Group PGID: 7", None),
        ("Command moved to background (PID: 7). Output hidden.", None),
    ],
)
def test_gemini_says_nothing_of_an_exit_code_of_zero(content, code):
    data = {"hook_event_name": "AfterTool", "tool_response": {"llmContent": content}}
    assert read_event(data, "gemini", "", None).exit_code == code


def test_cursor_gets_a_prompts_workset_with_its_next_tool(repo, project, warning):
    def event(name, **fields):
        common = {"conversation_id": "c", "cursor_version": "3.0", "workspace_roots": [str(repo.root)]}
        return send({**common, "hook_event_name": name, **fields}, "claude")  # from Claude Code's settings

    assert event("beforeSubmitPrompt", prompt=TASK) is None
    assert warning in event("postToolUse", tool_name="Grep", tool_input={})["additional_context"]
    assert event("postToolUse", tool_name="Grep", tool_input={}) is None
    for code in (1, 0):
        event("afterFileEdit", file_path=str(repo.root / "app/pool.py"))
        output = json.dumps({"exitCode": code, "stdout": ""})
        event("postToolUse", tool_name="Shell", tool_input={"command": "pytest"}, tool_output=output)
    assert event("stop", status="aborted", loop_count=0) is None
    question = event("stop", status="completed", loop_count=0)["followup_message"]
    assert (
        event("beforeSubmitPrompt", prompt=question)
        is event("stop", status="completed", loop_count=1)
        is None
    )
    (checkpoint,) = list_checkpoints(project)
    assert (checkpoint["agent"], checkpoint["task"], checkpoint["latest"]) == ("cursor", TASK, "")


def test_copilot_is_warned_before_a_tool(repo, warning):
    common = {"sessionId": "v", "cwd": str(repo.root), "hookEventName": "PreToolUse"}
    said = send({**common, "tool_name": "editFiles", "tool_input": {"files": ["app/pool.py"]}})
    assert warning in said["hookSpecificOutput"]["additionalContext"]


def test_copilot_calls_a_patch_an_edit(repo, warning):
    patch = "*** Begin Patch\n*** Update File: app/pool.py\n@@\n-class Pool:\n+class Lake:\n*** End Patch"
    data = {"hook_event_name": "PreToolUse", "cwd": str(repo.root), "tool_name": "Edit", "tool_input": patch}
    assert warning in send(data, "copilot")["additionalContext"]


def test_copilots_subagent_gets_a_workset_for_its_brief_and_no_question(repo, warning):
    def event(name, **fields):
        return send({"hook_event_name": name, "session_id": "p", "cwd": str(repo.root), **fields}, "copilot")

    event("UserPromptSubmit", prompt="Round the invoice total")
    event("UserPromptSubmit", prompt="No, that is wrong: round half to even")
    own = {"session_id": "s", "agent_id": "s", "parent_agent_id": "p"}
    prompt = f"Memorix, the standing rules:\n- Be brief.\n\n{TASK}"
    assert warning in event("UserPromptSubmit", prompt=prompt, **own)["additionalContext"]
    assert event("Stop", **own) is None
    assert event("Stop")["decision"] == "block"


@pytest.mark.parametrize(("ending", "code"), [("completed with exit code 3", 3), ("is still running", None)])
def test_copilots_exit_code_is_the_last_thing_in_its_result(ending, code):
    result = {"text_result_for_llm": f"<shellId: 9 completed with exit code 0>\n<shellId: 0 {ending}>"}
    data = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_result": result}
    assert read_event(data, "copilot", "", None).exit_code == code


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("agent", ["copilot", "cursor", "devin"])
def test_claudes_hooks_serve_a_client_that_runs_them_unless_it_has_its_own(repo, tmp_path, agent, scope):
    mark, in_project, in_home = {
        "copilot": ({"timestamp": "2026"}, ".github/hooks/memorix.json", ".copilot/hooks/memorix.json"),
        "cursor": ({"cursor_version": "3"}, ".cursor/hooks.json", ".cursor/hooks.json"),
        "devin": ({}, ".devin/hooks.v1.json", ".config/devin/config.json"),
    }[agent]
    environ = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path)) | {"DEVIN_PROJECT_DIR": str(repo.root)}

    def sender(named, **fields):
        data = {"hook_event_name": "Stop", "cwd": str(repo.root / "app"), **fields}
        return (event := read_event(data, named, "", None, environ=environ)) and event.agent

    assert sender("claude", **mark) == agent
    file = repo.root / in_project if scope == "project" else tmp_path / in_home
    file.parent.mkdir(parents=True)
    file.write_text(f'"memorix hook --agent {agent}"')
    assert (sender("claude", **mark), sender(agent, **mark)) == (None, agent)
    assert sender("claude", timestamp="2026", transcript_path="/h/.claude/projects/-app/1.jsonl") == "claude"


def test_devin_is_told_with_a_prompt_and_again_after_a_compaction(repo, project, warning):
    def event(name, **fields):
        data = {"hook_event_name": name, "session_id": "d", **fields}  # it names no folder
        return send(data, "devin", DEVIN_PROJECT_DIR=str(repo.root))

    def tool(name, output="", **given):
        return event("PostToolUse", tool_name=name, tool_input=given, tool_response={"output": output})

    assert warning in event("UserPromptSubmit", prompt=TASK)["hookSpecificOutput"]["additionalContext"]
    tool("exec", "FAILED tests/test_pool.py::test_acquire\n1 failed in 0.1s", command="pytest")
    assert event("PostCompaction", summary=None) is None
    said = tool("edit", file_path="app/pool.py")["hookSpecificOutput"]["additionalContext"]
    assert f"Task: {TASK}" in said and warning in said
    tool("exec", "1 passed in 0.1s", command="pytest")
    assert event("Stop", stop_hook_active=False)["decision"] == "block"
    assert [(one["agent"], one["files"]) for one in list_checkpoints(project)] == [("devin", ["app/pool.py"])]


def test_windsurf_leaves_a_checkpoint_and_is_told_nothing(repo, project, warning, monkeypatch):
    monkeypatch.chdir(repo.root)
    for name, info in {
        "pre_user_prompt": {"user_prompt": TASK},
        "post_write_code": {"file_path": str(repo.root / "app/pool.py"), "edits": []},
        "post_cascade_response": {"response": "Done."},
    }.items():
        assert send({"agent_action_name": name, "trajectory_id": "w", "tool_info": info}) is None
    assert [(one["task"], one["files"]) for one in list_checkpoints(project)] == [(TASK, ["app/pool.py"])]


@pytest.mark.parametrize(
    ("named", "fields", "agent"),
    [
        ("claude-code", {}, "claude"),
        ("", {}, "claude"),
        ("", {"turn_id": "t"}, "codex"),
        ("", {"transcript_path": "/h/.codex/sessions/rollout-1.jsonl"}, "codex"),
        ("", {"hook_event_name": "AfterAgent"}, "gemini"),
    ],
)
def test_the_agent_need_not_be_named(named, fields, agent):
    assert read_event({"hook_event_name": "Stop", **fields}, named, "", None).agent == agent
