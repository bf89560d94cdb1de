"""Hooks hand their events to a running server, and work alone where that would not be the same."""

import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from memorix import api
from memorix.health.hook_log import hook_failures

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Python has no local sockets on Windows")

NOTE = "Connections must be released before a retry, or acquire deadlocks."
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Pool.acquire deadlocks on a retry"}


@pytest.fixture(autouse=True)
def sockets(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder, f"memorix-{os.getuid()}")


@pytest.fixture(autouse=True)
def note(repo, open_project):
    api.remember(open_project(repo), NOTE, ["app/db.py::Pool.acquire"])


def hook(folder, event, session="s", seconds=400, **variables):
    """What it told the model, and whether it did the work itself."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "memorix", "hook", "--agent", "claude"],
        input=json.dumps({"session_id": session, "cwd": str(folder), **event}),
        cwd=folder,
        env={**os.environ, "MEMORIX_HOOK_SECONDS": str(seconds), **variables},
        capture_output=True,
        text=True,
        check=True,
    )
    said = done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    return said, "memorix.surfaces.hooks.call" in done.stderr


@pytest.fixture
def server(repo, start):
    (started := start(repo.root)).greet()
    return started


def test_the_server_says_what_the_hook_would_have_said_and_only_once(repo, start):
    expected, alone = hook(repo.root, PROMPT, session="before")
    assert NOTE in expected and alone
    start(repo.root).greet()
    assert hook(repo.root / "app", {**PROMPT, "cwd": "."}) == (expected, False)
    assert hook(repo.root, PROMPT) == ("", False)
    assert hook(repo.root, PROMPT, MEMORIX_DEBUG="1") == ("", True)


def test_it_follows_the_ledger_the_code_and_the_settings(repo, server):
    assert NOTE in hook(repo.root, PROMPT)[0]
    repo.memorix("remember", "Pool.acquire waits for a timeout of 30.", "--anchor", "app/db.py::Pool.acquire")
    repo.replace("app/db.py", "30", "60")
    said, alone = hook(repo.root, {**PROMPT, "prompt": "Change the timeout of Pool.acquire"}, session="next")
    assert "`30` became `60`" in said and not alone
    repo.write({"memorix.toml": "[project]\nenabled = false\n"})
    assert hook(repo.root, PROMPT, session="last") == ("", False)


def test_other_settings_or_another_project_are_not_served(repo, server, make_app, tmp_path):
    said, alone = hook(repo.root, PROMPT, MEMORIX_DATA_DIR=str(tmp_path / "other data"))
    assert alone and "app/db.py" in said and NOTE not in said
    assert hook(repo.root, PROMPT, HOME=str(tmp_path / "other home"))[1]
    other = make_app("other")
    assert hook(other.root, PROMPT, session="there")[1]
    said, alone = hook(repo.root, {**PROMPT, "cwd": str(other.root)}, session="from here")
    assert alone and "app/db.py" in said and NOTE not in said


def test_only_the_owner_can_reach_it_and_it_leaves_nothing_behind(repo, server, sockets):
    assert stat.S_IMODE(sockets.stat().st_mode) == 0o700 and len([*sockets.iterdir()]) == 1
    sockets.chmod(0o755)
    assert hook(repo.root, PROMPT)[1]
    server.process.stdin.close()
    assert server.process.wait(60) == 0 and not [*sockets.iterdir()]


def test_a_folder_that_others_can_open_gets_no_socket(repo, start, sockets):
    sockets.mkdir()
    sockets.chmod(0o777)
    (server := start(repo.root)).greet()
    assert NOTE in server.call("project_context", task=PROMPT["prompt"]) and not [*sockets.iterdir()]


def test_a_server_that_is_stuck_or_killed_costs_no_answer(repo, server, sockets):
    server.process.send_signal(signal.SIGSTOP)
    said, alone = hook(repo.root, PROMPT, seconds=32)
    assert NOTE in said and alone
    server.process.kill()
    server.process.wait()
    said, alone = hook(repo.root, PROMPT, session="next")
    assert NOTE in said and alone and not [*sockets.iterdir()]


def test_what_a_hook_gave_up_on_does_not_count_as_told(repo, start, hanging_git, tmp_path, data_dir):
    start(repo.root).greet()
    assert hook(repo.root, {**PROMPT, "prompt": "thanks"}) == ("", False)
    assert hook(repo.root, PROMPT, seconds=4)[0] == ""
    assert "gave up after 4 s" in hook_failures(data_dir)[0]["error"]
    (tmp_path / "bin/git").unlink()
    said, alone = hook(repo.root, PROMPT)
    assert NOTE in said and not alone
