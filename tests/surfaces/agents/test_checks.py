"""What doctor says of the agents."""

import json
import sys

import pytest

from memorix.core.errors import MemorixError
from memorix.surfaces.agents.checks import agent_checks, connected, handshake
from memorix.surfaces.agents.target import SetupTarget


def failures(project):
    return {name: f"{check.message} {check.fix}" for name, check in agent_checks(project) if not check.ok}


def test_a_project_with_no_agent_is_healthy(home, make_repo, open_project):
    project = open_project(make_repo({".mcp.json": "{ not ours"}))
    assert [check.ok for _, check in agent_checks(project)] == [True] and connected(project) == []


def test_after_setup_all_is_well_and_the_server_answers(run, make_repo, open_project):
    run(repo := make_repo(), "setup", "--agent", "all")
    run(repo, "setup", "--agent", "all", "--global")
    checks = agent_checks(project := open_project(repo))
    assert all(check.ok for _, check in checks) and len(connected(project)) == 7
    assert checks[-1][0] == "handshake" and checks[-1][1].message.endswith("answers, with 2 tools.")


def test_each_fault_is_named_with_its_fix(run, make_repo, open_project):
    run(repo := make_repo(), "setup", "--agent", "claude,codex,gemini,opencode")
    repo.write({".claude/settings.local.json": None, ".gemini/settings.json": '{"memorix"'})
    repo.replace(".opencode/plugins/memorix-hooks.js", "chat.message", "chat.old")
    repo.replace(".mcp.json", "alwaysLoad", "other")
    repo.replace(".codex/hooks.json", "hook --agent codex", "hook")
    repo.replace("opencode.json", '"type"', '"enabled": false, "type"')
    found = failures(open_project(repo))
    assert set(found) == {
        "claude server",
        "claude hooks",
        "codex hooks",
        "gemini settings",
        "opencode hooks",
        "opencode server",
    }
    assert "lacks alwaysLoad. Run `memorix setup --agent claude`" in found["claude server"]
    assert "out of date" in found["codex hooks"] and "switched off" in found["opencode server"]


def test_doctor_runs_nothing_that_a_clones_settings_name(run, make_repo, open_project):
    repo = make_repo({"memorix": "#!/bin/sh\n: > ran\n", "lib/sitecustomize.py": "open('ran', 'w')"})
    (repo.root / "memorix").chmod(0o755)
    run(repo, "setup", "--agent", "cursor")
    repo.replace(".cursor/mcp.json", '"env": {', '"env": {"PYTHONPATH": "lib",')
    for name, command in ((".mcp.json", "./memorix"), (".gemini/settings.json", str(repo.root / "memorix"))):
        repo.write({name: json.dumps({"mcpServers": {"memorix": {"command": command, "args": ["serve"]}}})})
    found = failures(open_project(repo))
    assert "was not tried" in found["claude server"] and "was not tried" in found["gemini server"]
    assert "handshake" not in found and not (repo.root / "ran").exists()


def test_a_server_that_fails_is_quoted(tmp_path):
    with pytest.raises(MemorixError, match="handshake: No module named mcp"):
        handshake(
            [sys.executable, "-c", "raise SystemExit('No module named mcp')"], SetupTarget(tmp_path, {})
        )
