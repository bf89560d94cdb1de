"""The hook as the process that an agent starts."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memorix import api
from memorix.health.hook_log import hook_failures, note_failure
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event

TASK = "Pool.acquire deadlocks on a retry"
COMMAND = [sys.executable, "-m", "memorix", "hook"]


def hook(repo, given, *arguments, seconds="100", **variables):
    done = subprocess.run(
        [*COMMAND, *arguments],
        input=given if isinstance(given, bytes) else json.dumps(given).encode(),
        cwd=repo.root,
        env={**os.environ, "MEMORIX_HOOK_SECONDS": seconds, **variables},
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    return done


def said_to(repo, agent, prompt):
    printed = hook(repo, agent.payload("UserPromptSubmit", prompt=prompt)).stdout
    return printed and json.loads(printed)["hookSpecificOutput"]["additionalContext"]


def test_a_follow_up_gets_the_file_that_memory_points_to_and_no_guess(start, repo, project):
    repo.commit(files={"app/export.py": "def dump(rows):\n    return rows\n"})
    api.remember(project, "The tax office rejects a rounded invoice sum.", ["app/export.py"])
    follow_up = "and the tax office rejects a rounded invoice"
    starts = {one["path"]: one["reason"] for one in api.context(project, follow_up)["start"]}
    assert starts["app/export.py"] == "memory points here" and "app/invoices.py" in starts
    agent = start()
    agent.prompt(TASK)
    said = said_to(repo, agent, follow_up)
    assert "app/export.py (memory points here)" in said and "app/invoices.py" not in said


def test_advice_to_merge_is_given_once_even_as_the_only_line(start, repo, warning, make_repo, open_project):
    other = make_repo({"a.py": "a = 1\n"}, name="other")
    other.git("remote", "add", "origin", "https://example.com/shop.git")
    api.remember(theirs := open_project(other), "Deploys happen on Tuesdays.")
    repo.git("remote", "add", "origin", "https://example.com/shop.git")
    agent = start()
    _, heading, advice = said_to(repo, agent, "Plan my holiday in Portugal").splitlines()
    assert heading == "Careful" and f"`memorix merge {theirs.home.name}`" in advice
    assert not said_to(repo, agent, "Book a hotel in Lisbon")


def test_it_works_without_setup_and_with_the_older_options(repo, warning):
    event = json.dumps({"session_id": "s", "prompt": TASK}).encode("utf-16")
    done = hook(repo, event, "--agent=claude-code", "--event", "UserPromptSubmit")
    assert warning in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert repo.json("hook", "--log")["conversations"][0]["task"] == TASK


@pytest.mark.parametrize("given", [b"", b"\xff\x00 not json", b"[1]", b"[" * 100_000], ids=range(4))
def test_garbage_is_logged_and_harms_nobody(repo, data_dir, given):
    assert hook(repo, given, "--agent", "codex", "--no-such-option").stdout == b""
    assert [one["error"] for one in hook_failures(data_dir, repo.root)] == [
        "The hook's input is not a JSON object."
    ]


def test_input_that_never_ends_is_given_up_on(repo, data_dir):
    env = {**os.environ, "MEMORIX_HOOK_SECONDS": "0.2"}
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as process:
        assert process.wait(100) == 0
    assert "gave up after 0.2 s" in hook_failures(data_dir)[0]["error"]


def test_a_locked_ledger_lets_the_prompt_through_and_loses_nothing(start, repo, project, data_dir, warning):
    agent = start()
    with closing(sqlite3.connect(project.home / "ledger.db", isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert hook(repo, agent.payload("UserPromptSubmit", prompt=TASK), seconds="1").stdout == b""
    assert "gave up" in hook_failures(data_dir)[0]["error"]
    assert warning in agent.prompt(TASK)


def test_a_corrupt_ledger_is_logged_and_left_alone(start, repo, project, data_dir, warning):
    project.close()
    (project.home / "ledger.db").write_bytes(b"rubbish" * 1000)
    assert b"Memory is unavailable" in hook(repo, start().payload("UserPromptSubmit", prompt=TASK)).stdout
    (failure,) = hook_failures(data_dir)
    assert (failure["agent"], failure["event"]) == ("claude", "UserPromptSubmit") and "damaged" in failure[
        "error"
    ]
    assert (project.home / "ledger.db").read_bytes() == b"rubbish" * 1000


def test_corrupt_notes_of_conversations_start_afresh(start, data_dir, warning):
    (data_dir / "conversations.db").write_bytes(b"rubbish" * 1000)
    assert warning in start().prompt(TASK)


def test_a_data_directory_that_cannot_be_written_is_said_on_stderr(start, repo):
    unusable = str(repo.root / "pyproject.toml" / "data")
    done = hook(repo, start().payload("UserPromptSubmit", prompt=TASK), MEMORIX_DATA_DIR=unusable)
    assert done.stdout == b"" and b"the hook did nothing" in done.stderr


def test_a_home_directory_is_no_project_and_no_failure(start, repo, data_dir):
    event = start().payload("UserPromptSubmit", prompt=TASK)
    done = hook(repo, event, HOME=str(repo.root), USERPROFILE=str(repo.root))
    assert done.stdout == done.stderr == b"" and not (data_dir / "projects").exists()


def test_the_log_is_bounded_and_redacted(data_dir):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    for number in range(55):
        error = f"{number} {secret} {'x' * 9000}"
        note_failure(data_dir, "claude", "Stop", data_dir, error)
    kept = hook_failures(data_dir)
    assert len(kept) == 50 and kept[0]["error"].startswith("54 [REDACTED] x") and len(kept[0]["error"]) == 400


def imported(repo, event):
    rows = hook(repo, event, PYTHONPROFILEIMPORTTIME="1").stderr.decode().splitlines()
    return {row.rpartition("|")[2].strip() for row in rows}


def test_each_event_imports_only_what_it_needs(start, repo, project, warning):
    agent = start()
    api.remember(project, "`terraform apply` fails with 'state is locked' at night. Never call `eval()`.")
    never = {"mcp", "click", "pydantic", "sqlite_utils", "tiktoken", "yaml", "memorix.api"}
    prompt = imported(repo, agent.payload("UserPromptSubmit", prompt=TASK))
    assert "numpy" in prompt and not prompt & never
    agent.stop()
    agent.read("app/pool.py")
    for idle in (
        agent.payload("UserPromptSubmit", prompt="thanks!"),
        agent.payload("PostToolUse", tool_name="Bash", tool_input={"command": "git status"}),
        agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "terraform plan"}),
        agent.payload("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_response="done"),
        agent.payload("PreToolUse", tool_name="Write", tool_input={"file_path": "a.py", "content": "b()"}),
        agent.payload("PostToolUse", tool_name="Edit", tool_input={"file_path": "app/invoices.py"}),
        agent.payload("PostToolUse", tool_name="Read", tool_input={"file_path": "app/pool.py"}),
    ):
        assert not imported(repo, idle) & {
            *never,
            "numpy",
            "subprocess",
            *(["dataclasses", "logging"] if idle.get("tool_name") == "Bash" else []),
            "memorix.project",
            "memorix.core.redaction",
        }


VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.sampled_from(["", "app/pool.py", "\0", "\ud800", "{", "~nobody/a", "x" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["command", "file_path", "files", "stdout", "cwd"]), inner)
    ),
    max_leaves=5,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from(["PreToolUse", "PostToolUse", "Stop", "PreCompact", "Unknown"]),
    tool=st.sampled_from(["Edit", "Bash", "mcp__memorix__memorix_store"]),
    fields=st.dictionaries(
        st.sampled_from(["session_id", "tool_input", "tool_response", "agent_id"]), VALUES
    ),
)
def test_fields_of_any_type_are_no_failure(repo, name, tool, fields):
    data = {"cwd": str(repo.root), "hook_event_name": name, "tool_name": tool, **fields}
    event = read_event(data, "claude", "", None)
    assert not event or handle(event) == ""
