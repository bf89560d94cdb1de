import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from memorix import api
from memorix.capture.imports.transfer import import_text
from memorix.capture.ingest.ingesting import ingest
from memorix.core.tokens import count_tokens
from memorix.health.hook_log import hook_activity
from memorix.surfaces.wording.claims import answer_text
from memorix.surfaces.wording.health import hooks_seen

pytestmark = pytest.mark.quick

TASK = "Pool.acquire deadlocks on a retry when connections run out"


def test_a_prompt_gets_its_workset_once(agent, project, warning):
    said = agent.prompt(TASK)
    assert said == f"Memorix, on this task:\n{api.context(project, TASK)['prompt']}"
    assert warning in said
    assert agent.prompt(TASK) == agent.read("app/pool.py") == agent.edit("app/pool.py") == ""


def test_another_conversation_gets_it_too(start, warning):
    assert warning in start("claude").prompt(TASK)
    assert warning in start("codex").prompt(TASK)


@pytest.mark.parametrize(
    "prompt", ["thanks!", "", "Plan my holiday in Portugal", "/compact", "continue", "run the tests"]
)
def test_a_prompt_that_we_have_nothing_for_gets_silence(start, warning, prompt):
    assert start().prompt(prompt) == ""


def test_follow_ups_get_only_what_is_new(start, project, warning):
    agent = start()
    agent.prompt(TASK)
    for prompt in ("ok, go ahead", "now run the tests", "and make the pool faster", "why?"):
        assert agent.prompt(prompt) == ""
    api.remember(project, "Invoice totals round half up, for the tax office.", ["app/invoices.py"])
    said = agent.prompt("round_invoice_total rounds invoice totals wrongly")
    assert "app/invoices.py" in said and "half up" in said and warning not in said


def test_a_short_new_task_gets_its_start_files(start):
    agent = start()
    agent.prompt(TASK)
    assert "Start\n- app/invoices.py" in agent.prompt("Fix the invoice rounding")


def test_reading_or_editing_a_file_surfaces_its_warnings_once(agent, start, warning):
    assert agent.read("app/invoices.py") == ""
    said = agent.read("app/pool.py")
    assert re.fullmatch(rf"Memorix, on app/pool.py:\nKnown\n- \[\w+\] {warning} \(\w+\)", said)
    assert agent.read("app/pool.py") == agent.edit("app/pool.py", "pop()", "pop(0)") == ""
    assert warning not in agent.prompt(TASK)
    assert start(agent.name).edit("app/pool.py").count("released before a retry") == 1


def test_a_warning_whose_code_changed_comes_as_a_caution(agent, repo, warning):
    repo.replace("app/pool.py", "pop()", "pop(0)")
    commit = repo.commit("Take the oldest connection")
    said = agent.read("app/pool.py")
    assert "Careful" in said and "Known" not in said and commit[:7] in said


def test_a_warning_follows_its_file_to_a_new_name(agent, repo, warning):
    agent.read("app/invoices.py")
    repo.git("mv", "app/pool.py", "app/connections.py")
    repo.commit()
    assert warning in agent.read("app/connections.py")


def test_a_rule_about_a_folder_surfaces_in_it_even_for_a_new_file(start, project, repo):
    api.remember(project, "Tests must not open real sockets.", ["tests"])
    new = {"file_path": str(repo.root / "tests/net/test_new.py"), "content": ""}
    assert "real sockets" in start().send("PreToolUse", tool_name="Write", tool_input=new)


def test_a_claim_stored_since_the_last_look_surfaces_and_a_forgotten_one_does_not(agent, project):
    assert agent.read("app/pool.py") == ""
    api.forget(project, api.remember(project, "The pool is not thread-safe.", ["app/pool.py"])["id"])
    api.remember(project, "Release is called from a signal handler.", ["app/pool.py"])
    said = agent.read("app/pool.py")
    assert "signal handler" in said and "thread-safe" not in said


def test_a_file_with_many_claims_shows_the_best_and_counts_the_rest(agent, project):
    api.remember(project, "Never block inside the pool.", ["app/pool.py"], kind="gotcha")
    notes = [
        "Metrics go to statsd",
        "Logging is sampled",
        "Alice's cache warms lazily",
        "Sizes come from env",
    ]
    notes += ["Sockets use keepalive", "Tracing spans wrap checkout"]
    import_text(project, "\n".join(json.dumps({"text": n, "anchors": ["app/pool.py"]}) for n in notes))
    lines = agent.read("app/pool.py").splitlines()
    assert "Never block" in lines[2] and lines[-1] == "3 more: memorix search app/pool.py"
    api.remember(project, "Totals are in cents.", ["app/invoices.py"])
    assert agent.read("app/pool.py") == ""


def test_parallel_tool_calls_get_a_warning_once_and_a_subagent_gets_its_own(start, warning):
    agent = start()
    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(agent.read, ["app/pool.py"] * 4)).count(warning) == 1
    assert warning in agent.read("app/pool.py", agent_id="explorer")


@pytest.mark.parametrize("as_json", [False, True])
def test_what_the_tool_served_is_not_served_again(agent, project, warning, as_json):
    workset = api.context(project, TASK)
    agent.call("memorix_project_context", json.dumps(workset) if as_json else workset["prompt"])
    assert agent.prompt(TASK) == agent.read("app/pool.py") == ""


def test_what_the_agent_stored_is_not_served_back(agent, project):
    stored = api.remember(project, "The pool hands out its newest connection.", ["app/pool.py"])
    agent.call("memorix_store", answer_text(stored))
    stored = api.remember(project, "Totals are in cents.", ["app/invoices.py"])
    agent.shell("memorix remember 'Totals are in cents.' --json", json.dumps(stored))
    assert agent.read("app/pool.py") == agent.read("app/invoices.py") == ""


def test_a_compaction_brings_back_the_rules_and_the_task_and_evicts_the_rest(agent, project, warning):
    api.remember(project, "Never push to main.", pinned=True)
    assert "Never push to main." in agent.send("SessionStart", source="startup")
    assert agent.send("SessionStart", source="resume") == ""
    assert "Never push" not in agent.prompt(TASK)
    agent.fail_test()
    said = agent.compact()
    assert f"Task: {TASK}" in said and "Still failing: pytest" in said and "Never push to main." in said
    said = agent.prompt(TASK)
    assert warning in said and "Never push" not in said


def test_rules_are_ranked_before_they_are_cut(start, project):
    places = [
        "harbour",
        "forest",
        "desert",
        "glacier",
        "meadow",
        "canyon",
        "island",
        "valley",
        "swamp",
        "reef",
    ]
    for place in places:
        api.remember(
            project,
            f"{place.title()} {place}s matter{', and that for good' * 4}.",
            ["app/pool.py"],
            pinned=True,
        )
    api.remember(project, "Never push to main.", pinned=True)
    lines = start().send("SessionStart", source="startup").splitlines()
    assert "Never push to main." in lines[2] and f"{14 - len(lines)} more were left out" in lines[-1]


def test_a_conversation_has_a_hard_budget_that_the_user_can_see(start, repo, project, warning):
    api.remember(project, "Invoice totals round half up, for the tax office.", ["app/invoices.py"])
    repo.write({"memorix.toml": "[hooks]\nbudget = 100\n"})
    agent = start()
    said = [agent.prompt(TASK), agent.read("app/invoices.py"), agent.prompt("Fix round_invoice_total")]
    spent = sum(map(count_tokens, said))
    assert 0 < spent <= 100 and not said[2]
    assert f"{spent} of 100 tokens" in hooks_seen(hook_activity(project))


def test_a_file_resolves_to_its_own_repository(start, repo, make_repo, open_project, warning, records):
    other = make_repo({"app/pool.py": "SIZE = 4\n"}, name="other")
    api.remember(open_project(other), "This pool has four slots.", ["app/pool.py"])
    said = start().read(other.root / "app/pool.py")
    assert "four slots" in said and "in other" in said and warning not in said

    above = start(folder=repo.root.parent)
    assert above.prompt(TASK) == ""
    assert warning in above.edit("project/app/pool.py")
    above.stop()
    assert [(one["task"], one["files"]) for one in records("checkpoint")] == [(TASK, ["app/pool.py"])]


def test_a_folder_without_git_is_a_project_once_it_has_been_used(start, make_repo, open_project, data_dir):
    plain = make_repo({"notes.py": "def tally():\n    return 1\n"}, name="plain", git=False)
    assert start(folder=plain.root).prompt("Fix tally in notes.py") == ""
    assert not list(data_dir.glob("projects/*"))
    api.remember(open_project(plain), "The tally starts at one.", ["notes.py"])
    assert "starts at one" in start(folder=plain.root).read("notes.py")


def test_the_off_switch_silences_every_event_and_records_nothing(
    agent, start, repo, make_repo, warning, records
):
    repo.write({"memorix.toml": "[project]\nenabled = false\n"})
    before = records("source")
    assert agent.prompt(TASK) == agent.read("app/pool.py") == agent.compact() == ""
    agent.fix_test()
    assert agent.stop() == ""
    assert start(folder=make_repo({"a.py": ""}, name="other").root).read(repo.root / "app/pool.py") == ""
    assert records("source") == before and not records("checkpoint")


def test_an_agent_is_not_told_what_it_has_loaded(start, repo, project):
    repo.commit(files={"AGENTS.md": "- Never call `Pool.acquire` in `app/pool.py` from a signal handler.\n"})
    repo.commit(files={"CLAUDE.md": "Hello.\n"})
    ingest(project)
    assert start("codex").read("app/pool.py") == ""
    assert "signal handler" not in start("codex").prompt("Call Pool.acquire from the signal handler")
    assert "signal handler" in start("claude").read("app/pool.py")


@pytest.mark.parametrize(
    "prompt",
    [
        "Memorix, why does Pool.acquire deadlock on a retry?",
        "Memorix: why does Pool.acquire deadlock on a retry?",
        "Memorix, on this task: Pool.acquire deadlocks on a retry",
    ],
)
def test_a_prompt_may_address_memorix(start, warning, prompt):
    assert warning in start().prompt(prompt)


def test_a_hooks_own_words_are_no_prompt(start, project, warning):
    api.remember(project, "Never call Pool.acquire in a signal handler.", pinned=True)
    agent = start()
    said = [agent.send("SessionStart", source="startup"), agent.read("app/pool.py"), agent.prompt(TASK)]
    agent.fix_test()
    said += [agent.stop(), agent.compact()]
    assert all(said)
    assert [start().prompt(text) for text in said] == [""] * 5


def test_claims_in_any_json_answer_are_not_served_again(agent, project, warning):
    agent.shell("memorix search retry --json", json.dumps(api.search(project, "retry")))
    assert agent.read("app/pool.py") == ""


def test_a_json_workset_is_known_by_its_values_whatever_its_prompt_says(agent, project, warning):
    agent.call("memorix_project_context", json.dumps({**api.context(project, TASK), "prompt": ""}))
    assert agent.prompt(TASK) == agent.read("app/pool.py") == ""
