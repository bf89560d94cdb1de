"""Events in the shapes that these agents document. None of them was run."""

import json

import pytest

from memorix.capture.conversations.checkpoints import list_checkpoints
from memorix.surfaces.hooks.events import answer, read_event
from memorix.surfaces.hooks.process import handle

pytestmark = pytest.mark.quick

TASK = "Pool.acquire deadlocks on a retry"


def send(data, agent=""):
    event = read_event(data, agent, "", None)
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
    shell("npm test", "Output: fine\nExit Code: 0")
    assert event("AfterAgent", stop_hook_active=False)["decision"] == "deny"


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
