"""The clients themselves, set up from the installed wheel, as seen by the model that they call."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memorix.surfaces.agents.checks import awaited
from memorix.surfaces.agents.clients import CLIENTS
from memorix.surfaces.agents.target import SetupTarget

STORE, CONTEXT = "mcp__memorix__memorix_store", "mcp__memorix__memorix_project_context"
POOL = {
    "app/pool.py": """
        class Pool:
            def acquire(self):
                return self.free.pop()

            def release(self, connection):
                self.free.append(connection)
    """
}
TEST = """
    import unittest
    from pathlib import Path

    class PoolTest(unittest.TestCase):
        def test_is_fixed(self):
            self.assertTrue("fixed" in Path("app/pool.py").read_text())
"""
# The scripted model runs only the test's own commands, and Codex's sandbox doesn't start in every container.
MAY_EDIT = {"claude": ("--allowedTools", "Bash,Edit"), "codex": ("--sandbox", "danger-full-access")}
TASK = "Fix the deadlock in Pool.acquire when a request is retried"
RULE = "Answer in plain English."
LESSON = "Release the connection before a retry, or Pool.acquire deadlocks under load."


@pytest.fixture
def repo(agents, make_repo):
    repo = make_repo(POOL)
    said = agents.setup(repo.root)
    assert "Claude Code finds its entry" in said and "Codex finds its entry" in said
    agents.trust_folder(repo.root)
    agents.trust_hooks(repo.root)
    return repo


@pytest.mark.parametrize(("writer", "reader"), [("claude", "codex"), ("codex", "claude")])
def test_a_lesson_that_one_agent_stores_reaches_the_other_by_tool_and_by_hook(agents, repo, writer, reader):
    first, stored = agents.converse(writer, repo.root, "Hello", (STORE, {"text": LESSON}))
    assert "Save one lasting fact" in first, "the tools are in the first request, and not deferred"
    assert "Check what it lists under Careful" in first, "so is the guidance"
    assert "Stored [" in stored

    before, after = agents.converse(reader, repo.root, "Hello", (CONTEXT, {"task": TASK}))
    assert LESSON not in before and LESSON in after

    (only,) = agents.converse(reader, repo.root / "app", TASK)
    assert only.count(LESSON) == 1

    agents.run(repo.root, "memorix", "uninstall")
    assert repo.git("status", "--porcelain", "--ignored") == ""
    (found,) = json.loads(agents.run(repo.root, "memorix", "search", "deadlock", "--json"))["claims"]
    assert found["text"] == LESSON


def test_the_entries_that_the_http_server_prints_connect_both_clients(agents, make_repo):
    root, memorix = make_repo(POOL).root, agents.programs["memorix"]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    command = [memorix, "serve", "--http", "--port", "0"]
    with subprocess.Popen(command, cwd=root, env=agents.env, encoding="utf-8", **pipes) as server:
        try:
            _, claude, codex = (re.split(r":  +", server.stderr.readline())[-1] for _ in range(3))
            (root / ".mcp.json").write_text(f'{{"mcpServers": {{{claude}}}}}')
            settings = agents.home / ".codex/config.toml"
            settings.write_text(codex + settings.read_text())
            agents.trust_folder(root)
            allowed = ("--allowedTools", STORE)
            _, stored = agents.converse("claude", root, "Hello", (STORE, {"text": LESSON}), options=allowed)
            assert "Stored [" in stored
            assert LESSON in agents.converse("codex", root, "Hello", (CONTEXT, {"task": TASK}))[-1]
        finally:
            server.kill()


def test_what_claude_stores_after_clear_belongs_to_the_new_conversation(agents, repo):
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [agents.programs["claude"], "-p", *streams]
    with subprocess.Popen(command, cwd=repo.root, env=agents.env, encoding="utf-8", **pipes) as claude:

        def say(prompt, *steps):
            agents.model.steps, agents.model.requests = list(steps), []
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(message), file=claude.stdin, flush=True)
            return next(one for one in map(json.loads, claude.stdout) if one["type"] == "result")[
                "session_id"
            ]

        first = say("Hello", (STORE, {"text": LESSON}))
        say("/clear")
        second = say("Hello", (STORE, {"text": "Invoices are rounded half to even."}))
    origins = agents.run(repo.root, "memorix", "knowledge", "origins")
    assert f"{first} (claims: 1)" in origins and f"{second} (claims: 1)" in origins


def shell(agent, command):
    if agent == "codex":
        return "exec_command", {"cmd": command}
    name = {"claude": "Bash", "gemini": "run_shell_command"}.get(agent, "bash")
    return name, {"command": command, "description": "A step"}


def edit(agent, file, old, new):
    if agent == "codex":
        return [
            ("apply_patch", f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch")
        ]
    read, write, *keys = {
        "claude": ("Read", "Edit", "file_path", "old_string", "new_string"),
        "gemini": ("read_file", "replace", "file_path", "old_string", "new_string", "instruction"),
        "copilot": ("view", "edit", "path", "old_str", "new_str"),
        "opencode": ("read", "edit", "filePath", "oldString", "newString"),
    }[agent]
    return [
        (read, {keys[0]: str(file)}),
        (write, dict(zip(keys, (str(file), old, new, "Fix"), strict=False))),
    ]


@pytest.mark.parametrize(("agent", "other"), [("claude", "codex"), ("codex", "claude")])
def test_a_fix_brings_the_files_warning_then_one_question_and_leaves_a_checkpoint(agents, repo, agent, other):
    repo.commit("Test the pool", {"app/__init__.py": "", "test_pool.py": TEST})
    warning = {"text": LESSON, "kind": "gotcha", "anchors": ["app/pool.py::Pool.acquire"]}
    agents.converse(other, repo.root, "Hello", (STORE, warning))

    test = shell(agent, f'"{Path(sys.executable).as_posix()}" -B -m unittest test_pool')
    fix = edit(agent, repo.root / "app/pool.py", "class Pool:", "class Pool:  # fixed")
    requests = agents.converse(
        agent, repo.root, "Make the build green", test, *fix, test, options=MAY_EDIT[agent]
    )
    assert [request.count(LESSON) for request in requests[:2]] == [0, 0] and requests[-1].count(LESSON) == 1
    assert ["failed and now passes" in request for request in requests] == [False] * (len(fix) + 3) + [True]

    (resumed,) = agents.converse(other, repo.root, "continue")
    assert "Make the build green" in resumed and "Edited: app/pool.py" in resumed


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_claim_reaches_the_model_at_the_start_and_with_a_command_an_error_and_an_edit(agents, repo, agent):
    claims = (
        "Answer in plain English.",
        "`git stash list` is slow on this repository.",
        "'ambiguous argument: unknown revision or path' means that the tags were not fetched.",
        "Never call `time.sleep()` here.",
    )
    for claim in claims:
        agents.run(repo.root, "memorix", "remember", claim)
    looks = [shell(agent, command) for command in ("git stash list", "git log v9")]
    change = edit(agent, repo.root / "app/pool.py", "class Pool:", "class Pool(time.sleep(0)):")
    requests = agents.converse(agent, repo.root, "Hello", *looks, *change, options=MAY_EDIT[agent])
    assert [[claim in request for request in requests].index(True) for claim in claims] == [0, 1, 2, 0]
    assert [request.count(claims[-1].rstrip(".")) for request in requests[-3:]] == [1, 2, 3]
    assert "app/pool.py:1 breaks this rule" in requests[-1], "the turn ended with the edit still there"
    assert "time.sleep(0)" in (repo.root / "app/pool.py").read_text(), "nothing is blocked"


@pytest.mark.skipif(os.name == "nt", reason="needs a link")
@pytest.mark.parametrize(
    ("agent", "tools"), [("gemini", "mcp_memorix_"), ("copilot", "memorix-"), ("opencode", "memorix_")]
)
def test_a_whole_conversation_from_settings_that_a_team_commits(agents, make_repo, tmp_path, agent, tools):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/memorix").symlink_to(agents.programs["memorix"])
    agents.env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{agents.env['PATH']}"
    invoices = {"app/invoices.py": "def total(lines):\n    return sum(lines)\n"}
    repo = make_repo({**POOL, **invoices, "app/__init__.py": "", "test_pool.py": TEST})
    task, rounding = "Round the total in app/invoices.py", "Invoice totals are rounded half to even."
    claims = (RULE, rounding, "`git stash list` is slow on this repository.", LESSON)
    for claim, anchor in zip(claims, (None, "app/invoices.py::total", None, "app/pool.py"), strict=True):
        agents.run(repo.root, "memorix", "remember", claim, *(("--anchor", anchor) if anchor else ()))
    agents.setup(repo.root, "--no-verify", clients=f"claude,{agent}")  # Copilot runs Claude's hooks too

    test = shell(agent, f"{Path(sys.executable).as_posix()} -B -m unittest test_pool")
    fix = edit(agent, repo.root / "app/pool.py", "class Pool:", "class Pool:  # fixed")
    ask = (f"{tools}memorix_project_context", {"task": "How are invoice totals rounded?"})
    steps = (shell(agent, "git stash list"), test, *fix, test, ask)
    requests = agents.converse(agent, repo.root, task, *steps)

    assert [[claim in request for request in requests].index(True) for claim in claims] == [0, 0, 1, 3]
    assert [requests[-1].count(claim) for claim in claims] == [1, 2, 1, 1], "only the tool repeats one"
    asked = ["failed and now passes" in request for request in requests]
    assert asked == [False] * (len(steps) + 1) + [True] * (agent != "opencode")
    exported = agents.run(repo.root, "memorix", "export")
    assert f"agent:{agent}#" in exported and "agent:claude" not in exported
    resumed = agents.run(repo.root, "memorix", "context", "continue")
    assert f"Task: {task}\n" in resumed and "Edited: app/pool.py" in resumed and agent in resumed


def test_opencode_is_reminded_after_it_has_compacted(agents, make_repo):
    repo = make_repo(POOL)
    agents.run(repo.root, "memorix", "remember", RULE)
    agents.setup(repo.root, "--no-verify", clients="opencode")
    step = shell("opencode", "true")
    *_, compacted, reminded = agents.converse("opencode", repo.root, TASK, (*step, 5_000_000), step)
    assert TASK not in compacted and RULE not in compacted
    assert f"Task: {TASK}" in reminded and RULE in reminded


SUBTASK = "Count the classes."
CLAUDES_SUBAGENT = {"description": "Count", "prompt": SUBTASK, "run_in_background": False}
SPAWN = {
    "claude": [("Agent", CLAUDES_SUBAGENT)],
    "codex": [
        ("spawn_agent", {"task_name": "count", "message": SUBTASK, "fork_turns": "none"}, "collaboration"),
        ("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
    ],
    "codex-fork": [
        ("spawn_agent", {"task_name": "count", "message": SUBTASK}, "collaboration"),
        ("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
    ],
    "copilot": [
        (
            "task",
            {"name": "count", "agent_type": "general-purpose", "description": "Count", "prompt": SUBTASK},
        )
    ],
    "opencode": [("task", {"subagent_type": "general", "description": "Count", "prompt": SUBTASK})],
}


@pytest.mark.parametrize("kind", SPAWN)
def test_a_subagent_gets_the_rules_and_what_its_parent_was_told(agents, make_repo, kind):
    repo, agent = make_repo(POOL), kind.removesuffix("-fork")
    agents.run(repo.root, "memorix", "remember", RULE)
    agents.run(repo.root, "memorix", "remember", LESSON, "--anchor", "app/pool.py::Pool.acquire")
    agents.setup(repo.root, "--no-verify", clients=agent)
    agents.trust_folder(repo.root)
    if agent == "codex":
        agents.trust_hooks(repo.root)
    agents.model.aside = lambda request: TASK not in request or "x-openai-subagent" in request

    requests = agents.converse(agent, repo.root, TASK, *SPAWN[kind])

    (subagents,) = filter(agents.model.aside, requests)
    assert [subagents.count(text) for text in (RULE, LESSON)] == [1, 1]
    resumed = agents.run(repo.root, "memorix", "context", "continue")
    assert TASK in resumed and SUBTASK not in resumed


def test_claudes_tools_follow_it_and_its_subagents_into_a_worktree_and_back(agents, make_repo):
    repo = make_repo(POOL)
    agents.run(repo.root, "memorix", "remember", LESSON, "--anchor", "app/pool.py::Pool.acquire")
    agents.setup(repo.root, "--no-verify", clients="claude")
    agents.trust_folder(repo.root)
    change = shell("claude", "echo 'class Pool: pass' > app/pool.py; echo 'SIZE = 4' > app/sizes.py")
    store = (STORE, {"text": "The database allows four connections.", "anchors": ["app/sizes.py"]})
    ask, apart = (CONTEXT, {"task": TASK}), ("Agent", {**CLAUDES_SUBAGENT, "isolation": "worktree"})
    enter, leave = ("EnterWorktree", {"name": "side"}), ("ExitWorktree", {"action": "keep"})
    steps = (enter, change, ask, store, leave, ask, apart, change, ask, None)
    options = ("--allowedTools", "Bash,Agent,EnterWorktree,ExitWorktree", "--add-dir", str(agents.home))

    requests = agents.converse("claude", repo.root, "Hello", *steps, options=options)

    def result(step):
        blocks = (block for message in json.loads(requests[step])["messages"] for block in message["content"])
        return next(str(one) for one in blocks if f"'tool_use_id': 'toolu_{step}'" in str(one))

    assert ["Known" in result(step) for step in (3, 6, 9)] == [False, True, False]
    assert "gone" in result(3) and "Stored [" in result(4) and "gone" in result(9)


def test_doctor_says_of_each_worktree_what_the_clients_do_there(agents, make_repo, tmp_path):
    repo = make_repo({**POOL, ".gitignore": "settings.local.json\n"})
    agents.run(repo.root, "memorix", "remember", RULE)
    agents.run(repo.root, "memorix", "setup", "--agent", "claude,codex", "--no-verify")
    agents.trust_folder(repo.root)
    agents.trust_hooks(repo.root)

    def worktree(folder):
        repo.git("worktree", "add", "-q", str(folder))
        status, doctor = (
            json.loads(agents.run(folder, "memorix", name, "--json", check=False))
            for name in ("status", "doctor")
        )
        return status["agents"], [check["name"] for check in doctor["checks"] if not check["ok"]]

    assert worktree(tmp_path / "bare") == ([], ["claude server", "codex server"])
    inside, beside = repo.root / ".claude/worktrees/inside", tmp_path / "beside"
    assert worktree(inside) == (["claude"], ["codex server"])
    (request,) = agents.converse("claude", inside, "Hello")
    assert RULE in request and "Save one lasting fact" in request
    repo.git("worktree", "remove", str(inside))
    repo.commit("Share the settings")
    assert worktree(beside) == (["claude", "codex"], [])
    assert all(RULE in agents.converse(agent, beside, "Hello")[0] for agent in ("claude", "codex"))


def test_doctor_knows_what_each_client_still_waits_for(agents, make_repo):
    repo = make_repo(POOL)
    agents.run(repo.root, "memorix", "remember", LESSON)
    agents.setup(repo.root, "--no-verify")

    def waiting():
        return [
            name
            for name, client in CLIENTS.items()
            for _ in awaited(client, SetupTarget(repo.root, agents.env))
        ]

    assert waiting() == ["claude", "codex", "codex"]
    agents.trust_folder(repo.root)
    assert waiting() == ["codex"] and LESSON not in agents.converse("codex", repo.root, TASK)[0]
    agents.trust_hooks(repo.root)
    assert waiting() == []
    assert "Connected" in agents.run(repo.root, "claude", "mcp", "list")

    repo.replace(".codex/hooks.json", '"timeout": 90}', '"timeout": 80}')
    assert waiting() == ["codex"], "a hook that has changed has lost its approval"


def test_a_global_setup_serves_any_project_but_one_that_is_switched_off(agents, make_repo):
    repo = make_repo(POOL)
    said = agents.setup(agents.home, "--global")
    assert "Claude Code finds its entry" in said and "Codex finds its entry" in said
    agents.trust_hooks(repo.root)
    agents.run(repo.root, "memorix", "remember", LESSON)
    for agent in ("claude", "codex"):
        before, after = agents.converse(agent, repo.root, TASK, (CONTEXT, {"task": TASK}))
        assert (before.count(LESSON), after.count(LESSON)) == (1, 2)
    repo.write({"memorix.toml": "[project]\nenabled = false\n"})
    assert LESSON not in agents.converse("claude", repo.root, TASK, (CONTEXT, {"task": TASK}))[-1]
