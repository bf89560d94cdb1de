"""Doctor and status as they print, colour, and notices."""

import json

import pytest

ESCAPE = "\x1b["


def test_doctor_prints_each_finding_with_its_fix_and_exits_1(run, repo):
    assert run("doctor").stdout.endswith("checks passed.\n")
    repo.write({"memorix.toml": "[codegraph]\nmax_file = 1\n"})
    shown = run("doctor", status=1).stdout
    assert "FAIL  config" in shown and "Fix: Correct or remove it" in shown and "\n1 of " in shown
    checks = json.loads(run("doctor", "--json", status=1).stdout)["checks"]
    assert [check["name"] for check in checks if not check["ok"]] == ["config"]
    assert all(isinstance(check["message"], str) and check["message"] for check in checks)


def test_doctor_shakes_hands_with_a_connected_agent_and_sees_its_hooks_go(run, repo):
    repo.memorix("setup", "--agent", "cursor")
    checks = {check["name"]: check["ok"] for check in repo.json("doctor")["checks"]}
    assert checks["cursor server"] and checks["cursor hooks"] and checks["handshake"]
    assert "Agents     cursor\n" in run("status").stdout
    repo.write({".cursor/hooks.json": "{}"})
    checks = repo.json("doctor", status=1)["checks"]
    assert [check["name"] for check in checks if not check["ok"]] == ["cursor hooks"]


def test_status_is_one_screen_that_says_where_to_go_on(run, repo):
    assert run("status").stdout.endswith("\nNothing needs attention.\n")
    run("remember", "Pool.acquire times out after 30 seconds.")
    repo.replace("app/db.py", "30", "60")
    shown = run("status").stdout
    assert "Claims     1 in use; anchored: 1 contradicted\n" in shown
    assert shown.endswith("Needs attention\n  1 stale claim  memorix check\n")
    assert json.loads(run("status", "--json").stdout)["freshness"] == {"changed": 1}


@pytest.mark.parametrize("command", ["--help", "knowledge --help", "doctor", "status", "search Pool"])
def test_colour_is_for_terminals_unless_the_environment_says_otherwise(run, repo, monkeypatch, command):
    run("remember", "Pool.acquire times out after 30 seconds.")
    repo.replace("app/db.py", "30", "60")
    words = command.split()
    assert ESCAPE in run(*words, terminal=True).stdout
    assert ESCAPE not in (piped := run(*words).stdout)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert ESCAPE in run(*words).stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert run(*words, terminal=True).stdout == piped


def test_a_diff_is_coloured_but_never_in_json(run):
    run("knowledge", "init", "--path", "knowledge")
    run("knowledge", "share", json.loads(run("remember", "Pool.acquire blocks.", "--json").stdout)["id"])
    item = next(iter(json.loads(run("knowledge", "compile", "--json").stdout)["proposed"].values()))
    assert f"{ESCAPE}32m+" in run("knowledge", "review", "show", item, terminal=True).stdout
    assert "u001b" not in run("knowledge", "review", "show", item, "--json", terminal=True).stdout


def test_notices_go_to_stderr_and_never_reach_json_hooks_or_the_server(run, repo):
    repo.write({"memorix.toml": '[memory]\ninject = "full"\n[codegraph]\nmax_file = 1\n'})
    done = run("search", "pool", "--json")
    assert json.loads(done.stdout) == {"claims": [], "earlier": []}
    assert "Did you mean [codegraph] max_files?" in done.stderr and "settings: [memory]." in done.stderr
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(repo.root),
        "prompt": "Fix Pool.acquire",
    }
    hook = repo.memorix("hook", "--agent", "claude", stdin=json.dumps(event))
    assert "app/db.py" in hook.stdout and "max_file" not in hook.stdout + hook.stderr
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    served = repo.memorix("serve", stdin=json.dumps(request) + "\n")
    assert [json.loads(line)["id"] for line in served.stdout.splitlines()] == [1]


@pytest.mark.parametrize("group", ["conversations", "commands", "knowledge review", "knowledge workflow"])
def test_a_group_alone_lists_and_takes_the_options_of_its_list(run, repo, group):
    words = group.split()
    assert run(*words).stdout == run(*words, "list").stdout
    listed = json.loads(run(*words, "list", "--json").stdout)
    for rest in (["--json", "--project", str(repo.root)], ["--json", "list"]):
        assert json.loads(run(*words, *rest).stdout) == listed
