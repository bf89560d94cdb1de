import json

import pytest

from memorix.surfaces.hooks.events import read_event

TASK = "Pool.acquire deadlocks on a retry"


def test_a_project_may_have_an_equals_sign_in_its_path(make_repo, repo, monkeypatch):
    monkeypatch.setenv("MEMORIX_HOOK_SECONDS", "100")
    there = make_repo({"README.md": "# Notes\n"}, name="branch=main")
    event = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": TASK}
    repo.memorix("hook", "--agent", "codex", "--project", str(there.root), stdin=json.dumps(event))
    assert there.json("hook", "--log")["conversations"][0]["task"] == TASK


@pytest.mark.parametrize(("given", "meant"), [("codex-cli", "codex"), ("VS Code", "copilot")])
def test_an_agent_goes_by_the_names_that_setup_takes(given, meant):
    assert read_event({"hook_event_name": "Stop"}, given, "", None).agent == meant
