"""The repository as a plugin, in the real Claude Code."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

MANIFESTS = Path(__file__).parents[3] / ".claude-plugin"
POOL = {"pool.py": "class Pool:\n    def acquire(self):\n        return self.free.pop()\n"}
TASK = "Fix the deadlock in Pool.acquire when a request is retried"
LESSON = "Release the connection before a retry, or Pool.acquire deadlocks under load."


@pytest.fixture
def repo(agents, make_repo, tmp_path):
    """A project with one lesson, on a machine that has the plugin."""
    plugin = tmp_path / "plugin"
    manifest = shutil.copytree(MANIFESTS, plugin / MANIFESTS.name) / "plugin.json"
    manifest.write_bytes(manifest.read_bytes().replace(b'"timeout": 10', b'"timeout": 90'))  # a busy machine
    agents.env["PATH"] = os.pathsep.join([str(agents.programs["memorix"].parent), agents.env["PATH"]])
    repo = make_repo(POOL)
    agents.run(repo.root, "memorix", "remember", LESSON)
    agents.run(repo.root, "claude", "plugin", "marketplace", "add", str(plugin))
    agents.run(repo.root, "claude", "plugin", "install", "memorix@memorix")
    agents.trust_folder(repo.root)
    return repo


def seen(agents, repo):
    """How often the model is told the lesson, and the names under which it can store one."""
    (request,) = agents.converse("claude", repo.root, TASK)
    tools = [tool["name"] for tool in json.loads(request)["tools"]]
    return request.count(LESSON), [name for name in tools if name.endswith("memorix_store")]


def test_claude_code_accepts_the_manifests(agents):
    for manifest in MANIFESTS.iterdir():
        said = agents.run(agents.home, "claude", "plugin", "validate", str(manifest))
        assert re.search(r"Validation passed\s*$", said), said


def test_the_plugin_serves_by_itself_and_stands_down_while_the_project_is_set_up(agents, repo):
    by_plugin = (1, ["mcp__plugin_memorix_memorix__memorix_store"])
    assert seen(agents, repo) == by_plugin
    agents.setup(repo.root)
    assert seen(agents, repo) == (1, ["mcp__memorix__memorix_store"])
    agents.run(repo.root, "memorix", "uninstall")
    assert seen(agents, repo) == by_plugin


def test_a_global_setup_switches_the_plugin_off_and_doctor_sees_it_come_back(agents, repo):
    agents.run(repo.root, "memorix", "setup", "--agent", "claude", "--global", "--no-verify")
    assert seen(agents, repo)[1] == ["mcp__memorix__memorix_store"]
    agents.run(repo.root, "claude", "plugin", "enable", "memorix@memorix")
    with pytest.raises(AssertionError, match="our hooks and our plugin, so each runs twice"):
        agents.run(repo.root, "memorix", "doctor")
