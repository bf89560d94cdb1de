"""Test runs, checkpoints and the request for a lesson."""

import json

import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import end_conversation, list_checkpoints, save_checkpoint
from memorix.capture.imports.transfer import import_text
from memorix.core.tokens import count_tokens
from memorix.jobs.control import run_jobs
from memorix.knowledge.claims.curation import remove_source
from memorix.knowledge.workspace.workflows.reporting import workflow_run
from memorix.surfaces.wording.claims import answer_text
from memorix.workset.workflow_operations import workflow_new

TASK = "Pool.acquire crashes when connections run out"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_test_runs_become_evidence_and_routine_events_nothing(agent, project, records):
    agent.prompt(TASK)
    for command in ("ls", "git status", "grep -rn pytest .", "cat tests/test_pool.py", "pytest --version"):
        agent.shell(command, "output")
    agent.fix_test()
    agent.shell("cd tests && pytest | head -1", "collecting")
    agent.stop()
    assert [(one["kind"], one["locator"], one["text"].partition(":")[0]) for one in records("source")] == [
        ("test", "pytest -q tests/test_pool.py", "failed"),
        ("test", "pytest tests/test_pool.py", "passed"),
        ("test", "cd tests && pytest", "unknown"),
    ]
    assert {one["snapshot"] for one in records("source")} == {one["id"] for one in records("snapshot")}
    assert api.check(project)["claims"] == []


def test_a_fixed_failure_asks_for_the_lesson_once(agent):
    agent.prompt(TASK)
    assert agent.stop() == ""
    agent.fix_test()
    assert agent.stop(active=True) == ""
    assert "`pytest -q tests/test_pool.py` failed and now passes" in agent.stop()
    agent.fix_test()
    agent.prompt("No, that's wrong: use a deque")
    assert agent.stop() == ""


@pytest.mark.parametrize(
    "prompt",
    ["No, we use uv here, not pip", "Don't use mocks, use the fake pool instead", "不对，应该用队列"],
)
def test_a_correction_asks_for_the_lesson(start, prompt):
    agent = start()
    agent.prompt(TASK)
    agent.prompt("no, thanks")
    assert agent.stop() == ""
    agent.prompt(prompt)
    assert "the user corrected you" in agent.stop()


def test_nothing_is_asked_while_it_fails_or_after_a_run_that_does_not_cover_it(start):
    agent = start("codex")
    agent.fail_test()
    assert agent.stop() == ""
    agent.edit("app/pool.py", "pop()", "pop(0)")
    agent.shell("pytest -q tests/test_pool.py", "")
    agent.shell("pytest tests/test_invoices.py", "1 passed in 0.1s")
    agent.shell("pytest -k release", "1 passed, 1 deselected in 0.1s")
    assert agent.stop() == ""
    agent.shell("python -m pytest", "9 passed in 0.1s")
    assert "now passes" in agent.stop()


def test_nothing_is_asked_of_an_agent_that_stored_a_claim(start, project):
    seen, unseen = start(), start()
    for agent in (seen, unseen):
        agent.fix_test()
    seen.call("memorix_store", answer_text(api.remember(project, "An empty pool must wait.")))
    api.remember(project, "Connections are reused oldest first.", by=f"agent:claude#{unseen.session}")
    assert seen.stop() == unseen.stop() == ""


def test_a_lesson_cites_the_runs_but_is_not_verified_by_them_or_kept_by_them(agent, project):
    agent.fix_test()
    by = f"agent:{agent.name}#{agent.session}"
    lesson = api.remember(project, "Hand out the oldest connection first.", ["app/pool.py"], by=by)
    other = api.remember(project, "Releases are tagged on Fridays.")
    for stored in (lesson, other):
        agent.call("memorix_store", answer_text(stored))
    agent.pass_test()
    cited = {
        c["id"]: [(e["kind"], e["relation"]) for e in c["evidence"]] for c in api.check(project)["claims"]
    }
    assert cited[lesson["id"]] == [("observation", "supports"), ("test", "derives"), ("test", "derives")]
    assert cited[other["id"]] == [("observation", "supports")]
    assert remove_source(project, by)["forgotten"] == [lesson["id"]]


def test_a_run_is_the_result_of_the_gate_that_it_is(agent, project):
    workflow_new(project, ["bugfix"])
    workflow_run(project, "bugfix", TASK, failed=["pytest"])
    agent.pass_test()  # only a part of the gate
    agent.shell("python -m pytest -q | head -1", "")
    assert "failed_gate" in [one["kind"] for one in api.context(project, TASK)["cautions"]]
    agent.shell("python -m pytest -q", "7 passed in 1.0s")
    assert "failed_gate" not in [one["kind"] for one in api.context(project, TASK)["cautions"]]
    agent.shell("pytest", "1 failed, 6 passed in 1.0s", 1)
    assert "1 failed, 6 passed" in api.context(project, TASK)["prompt"]
    workflow_run(project, "bugfix", outcome="failed")
    agent.shell("pytest", "7 passed in 1.0s")
    assert "failed_gate" not in [one["kind"] for one in api.context(project, TASK)["cautions"]]


def leave_off(agent, event="Stop"):
    agent.prompt(TASK)
    agent.edit("app/pool.py", "pop()", "pop(0)")
    agent.prompt("also log the waiting time")
    agent.fail_test()
    assert agent.send(event) == ""


@pytest.mark.parametrize("event", ["Stop", "SessionEnd", "PreCompact"])
def test_continue_works_in_another_agent(start, warning, event):
    leave_off(start("claude"), event)
    codex = start("codex")
    said = codex.prompt("continue")
    assert said.splitlines()[2:6] == [
        f"- Task: {TASK}",
        "- Still failing: pytest -q tests/test_pool.py (FAILED tests/test_pool.py::test_acquire"
        " - IndexError: pop from empty list; 1 failed in 0.1s)",
        "- Edited: app/pool.py",
        "- Last request: also log the waiting time",
    ]
    assert (
        "Last time (claude, 20" in said
        and "app/pool.py" in said.partition("Start\n")[2]
        and "released before" in said
    )
    assert codex.prompt("continue") == codex.prompt("pick up where we left off") == ""

    codex.edit("app/pool.py", "pop(0)", "popleft()")
    codex.pass_test()
    assert "now passes" in codex.stop()
    said = start("claude").prompt("Where were we?")
    assert TASK in said and "(codex" in said and "failing" not in said


def test_continue_works_without_hooks_within_any_budget(start, repo, project):
    assert api.context(project, "continue")["prompt"] == "Nothing known for this task."
    leave_off(start())
    repo.replace("app/pool.py", "pop(0)", "popleft()")
    workset = repo.json("context", "continue")
    assert f"Task: {TASK}" in workset["checkpoint"]["lines"] and workset["start"][0]["path"] == "app/pool.py"
    assert "Failed, and the code has changed since" in workset["prompt"]
    for budget in (1, 20, 45, 80, 150):
        workset = api.context(project, "continue", budget)
        assert workset["tokens"] == count_tokens(workset["prompt"]) <= budget


def test_continue_means_the_work_that_it_names_else_the_last_that_changed_something(start, project):
    leave_off(start())
    later = start()
    later.prompt("What does round_invoice_total do with halves?")
    later.stop()

    def meant(request):
        return api.context(project, request).get("checkpoint", {"lines": [""]})["lines"][0]

    assert (
        TASK in meant("continue") and TASK in meant("let's continue from yesterday") and TASK in meant("继续")
    )
    assert "halves" in meant("continue with the invoice rounding")
    assert not meant("continue statements in Pool.acquire are skipped")
    assert not meant("continue with the Kubernetes migration")
    assert later.prompt("continue") == ""  # its own last turn


def test_a_vague_request_is_the_task_until_a_prompt_says_more(start, project):
    agent = start()
    for prompt, task in (("Fix the failing test", "Fix the failing test"), (TASK, TASK), ("commit it", TASK)):
        agent.prompt(prompt)
        agent.stop()
        assert list_checkpoints(project)[0]["task"] == task


def test_a_worktree_does_not_continue_the_work_of_another(start, repo, tmp_path):
    leave_off(start())
    repo.git("worktree", "add", "-q", str(tmp_path / "second"))
    assert start(folder=tmp_path / "second").prompt("continue") == ""


def test_a_stop_with_nothing_new_adds_no_checkpoint_and_checkpoints_travel(
    start, project, records, make_repo, open_project
):
    leave_off(agent := start())
    agent.prompt("thanks")
    agent.stop()
    agent.send("SessionEnd")
    assert len(records("checkpoint")) == 1
    other = open_project(make_repo({"a.py": ""}, name="other"))
    import_text(other, "\n".join(api.export_ledger(project)))
    assert list_checkpoints(other) == list_checkpoints(project)


def test_no_secret_and_no_purged_claim_stays_on_disk(start, project, data_dir):
    text = "The staging bastion answers on the purple jumphost only."
    stored = api.remember(project, text)
    agent = start()
    agent.prompt(f"{text} So export API_TOKEN={SECRET} and fix Pool.acquire")
    agent.shell(
        f"API_TOKEN={SECRET} pytest --token {SECRET}", f"FAILED tests/a.py::t[{SECRET}] - {SECRET}", 1
    )
    agent.stop()
    assert "[REDACTED]" in json.dumps(list_checkpoints(project))

    def on_disk():
        return b"".join(file.read_bytes() for file in data_dir.rglob("*") if file.is_file())

    assert SECRET.encode() not in on_disk()
    api.forget(project, stored["id"], purge=True)
    assert b"purple jumphost" not in on_disk()


def test_a_run_is_its_gate_however_either_is_quoted(agent, project):
    workflow_new(project, ["bugfix"])
    gate = 'pytest -k "not slow" tests/*.py'
    (file := project.workspace().file("workflows/bugfix.md")).write_text(
        file.read_text().replace("- pytest", f"- {gate}")
    )
    workflow_run(project, "bugfix", TASK, failed=[gate])
    agent.shell(gate, "7 passed in 1.0s")
    assert "failed_gate" not in [one["kind"] for one in api.context(project, TASK)["cautions"]]


def test_a_summary_and_the_hooks_checkpoint_complete_each_other(agent, project):
    agent.prompt(TASK)
    agent.prompt("Also close the idle sockets")
    agent.stop()
    ended = end_conversation(project, agent.session, "The retry is fixed.", "other")
    assert (ended["task"], ended["latest"]) == (TASK, "Also close the idle sockets")

    agent.edit("app/pool.py")
    agent.stop()
    (last,) = list_checkpoints(project)
    assert (last["summary"], last["files"]) == ("The retry is fixed.", ["app/pool.py"])

    assert save_checkpoint(project, agent.session, task="Round the invoices")["summary"] == ""


def test_a_start_has_the_rules_read_that_were_added_since_the_last_ingest(agent, repo, project):
    rule = "Never call `Pool.acquire` while holding the lock."
    api.ingest(project)
    repo.commit("Add a rule", {"CONTRIBUTING.md": f"- {rule}\n"})

    agent.send("SessionStart", source="startup")
    run_jobs(project)
    assert rule in agent.prompt("Hold the lock while calling Pool.acquire")


@pytest.mark.parametrize(
    ("command", "stores"),
    [
        ("grep -rn remember src/memorix", False),
        ("echo memorix remember", False),
        ("memorix search remember", False),
        ("ls memorix && ./remember", False),
        ("memorix --project remember show 1", False),
        ("memorix search pool && memorix remember 'It is FIFO.'", False),  # the first id is the search's
        ("memorix remember 'It is FIFO.'", True),
        ("cd app && ../.venv/bin/memorix --project '../a b' remember 'It is FIFO.'", True),
        ("MEMORIX_WORKER=off uv run --with rich memorix --cwd=. remember 'It is FIFO.'", True),
        ("python3 -m memorix remember 'It is FIFO.'", True),
        ("uvx --from ./tools memorix remember 'It is FIFO.'", True),
        ("uvx memorix@latest remember 'It is FIFO.'", True),
        ("pipx run memorix remember 'It is FIFO.'", True),
        ("bash -lc 'memorix.exe remember FIFO'", True),
    ],
)
def test_only_our_own_remember_command_counts_as_storing_the_lesson(start, project, command, stores):
    agent = start()
    agent.prompt(TASK)
    agent.fix_test()
    agent.shell(command, answer_text(api.remember(project, "It is FIFO.", ["app/pool.py"])))
    assert (agent.stop() == "") == stores
