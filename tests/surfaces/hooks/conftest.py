"""An agent's side of a conversation: events in the shapes that Claude Code and Codex send."""

import itertools
import json

import pytest

from memorix import api
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import answer, read_event

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "app/pool.py": """
        class Pool:
            def acquire(self, timeout=30):
                return self.connections.pop()

            def release(self, connection):
                self.connections.append(connection)
    """,
    "app/invoices.py": """
        def round_invoice_total(total):
            return round(total, 2)
    """,
    "tests/test_pool.py": """
        from app.pool import Pool

        def test_acquire():
            assert Pool().acquire()
    """,
}


class Agent:
    """Each method sends one event, and returns the text that would reach the model."""

    def __init__(self, name, folder, session):
        self.name, self.folder, self.session = name, folder, session

    def payload(self, event, **fields):
        own = {"turn_id": "t1"} if self.name == "codex" else {"permission_mode": "default"}
        common = {"session_id": self.session, "cwd": str(self.folder), "hook_event_name": event}
        return {**common, **own, **fields}

    def send(self, event, **fields):
        heard = read_event(self.payload(event, **fields), self.name, "", None)
        if not (text := handle(heard)):
            return ""
        said = json.loads(answer(heard, text))
        if (event, self.name) == ("Stop", "codex"):
            assert said == {"decision": "block", "reason": text}
        else:
            assert said == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        return text

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def read(self, path, **fields):
        if self.name == "codex":
            return self.shell(f"sed -n '1,200p' {path}", "class Pool:")
        given = {"file_path": str(self.folder / path)}
        return self.send("PostToolUse", tool_name="Read", tool_input=given, tool_response={}, **fields)

    def edit(self, path, old="", new=""):
        tool = {"tool_name": "Edit", "tool_input": {"file_path": str(self.folder / path)}}
        tool["tool_input"] |= {"old_string": old, "new_string": new}
        if self.name == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
            tool = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        before = self.send("PreToolUse", **tool)
        file = self.folder / path
        file.write_text(file.read_text().replace(old, new) if old else file.read_text())
        return before + self.send("PostToolUse", **tool, tool_response={})

    def about_to_run(self, command):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def shell(self, command, output="", status=0):
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.name == "codex":
            return self.send("PostToolUse", **tool, tool_response=output)
        if status:
            return self.send("PostToolUseFailure", **tool, error=f"Exit code {status}\n{output}")
        return self.send("PostToolUse", **tool, tool_response={"stdout": output, "interrupted": False})

    def fail_test(self):
        output = "FAILED tests/test_pool.py::test_acquire - IndexError: pop from empty list\n1 failed in 0.1s"
        return self.shell("pytest -q tests/test_pool.py", output, 1)

    def pass_test(self):
        return self.shell("pytest tests/test_pool.py 2>&1 | tail -3", ".\n1 passed in 0.10s\n")

    def fix_test(self):
        self.fail_test()
        self.edit("app/pool.py", "pop()", "pop(0)")
        self.pass_test()

    def call(self, tool, text):
        blocks = [{"type": "text", "text": text}]
        response = {"content": blocks, "isError": False} if self.name == "codex" else blocks
        return self.send(
            "PostToolUse", tool_name=f"mcp__memorix__{tool}", tool_input={}, tool_response=response
        )

    def compact(self):
        self.send("PreCompact", trigger="auto")
        text = self.send("SessionStart", source="compact")
        self.send("PostCompact", trigger="auto")
        return text

    def stop(self, active=False):
        return self.send("Stop", stop_hook_active=active, last_assistant_message="Done. TODO: the docs.")


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def start(repo):
    """start(name) is a new conversation of that agent in the repository, or in `folder`."""
    numbers = itertools.count()
    return lambda name="claude", folder=None: Agent(name, folder or repo.root, f"session-{next(numbers)}")


@pytest.fixture(params=["claude", "codex"])
def agent(request, start):
    return start(request.param)


@pytest.fixture
def warning(project):
    text = "Connections must be released before a retry, or acquire deadlocks."
    api.remember(project, text, ["app/pool.py::Pool.acquire"])
    return text


@pytest.fixture
def records(project):
    """records(type) is what an export holds of that type."""
    return lambda type_: [r for r in map(json.loads, api.export_ledger(project)) if r["type"] == type_]
