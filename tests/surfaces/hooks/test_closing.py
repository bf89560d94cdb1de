"""The end of a turn that edited, and a review that is asked for by a prompt."""

import os
import time

import pytest

from memorix import api


@pytest.fixture
def claims(project):
    api.remember(project, "Pool.acquire has a timeout of 30 seconds.", ["app/pool.py::Pool.acquire"])
    api.remember(project, "Never call `print()`; use the logger.")


@pytest.fixture
def fragments(repo):
    for n in range(6):
        repo.replace("app/invoices.py", "return ", f"return {n} + ")
        repo.commit(f"Fix rounding {n}", {f"changelog/{n}.bugfix.rst": "Fixed."})


def test_a_contradicted_claim_and_a_broken_rule_are_told_once(agent, claims):
    agent.edit("app/pool.py", "timeout=30", "timeout=60")
    agent.edit("app/invoices.py", "return round", "print(total); return round")
    said = agent.stop()
    assert "`30` became `60`" in said and "app/invoices.py:2 breaks this rule" in said
    assert agent.stop(active=True) == agent.stop() == ""

    agent.edit("app/pool.py", "pop()", "pop(0)")
    assert agent.stop() == ""


def test_what_the_turn_has_mended_by_its_end_is_not_told(agent, claims):
    agent.edit("app/invoices.py", "return round", "print(total); return round")
    agent.edit("app/invoices.py", "print(total);", "log(total);")
    assert agent.stop() == ""


@pytest.mark.parametrize("is_announced", [True, False])
def test_what_was_dirty_before_is_not_laid_to_the_agent(repo, start, claims, is_announced):
    repo.replace("app/pool.py", "timeout=30", "timeout=60")
    repo.replace("app/pool.py", "return self", "print(1); return self")
    agent = start()
    if is_announced:
        agent.edit("app/pool.py", "append(", "insert(0, ")
    else:
        repo.replace("app/pool.py", "append(", "insert(0, ")
        given = {
            "file_path": str(repo.root / "app/pool.py"),
            "old_string": "append(",
            "new_string": "insert(0, ",
        }
        agent.send("PostToolUse", tool_name="Edit", tool_input=given, tool_response={})
    assert agent.stop() == ""


def test_an_edit_counts_though_the_turn_committed_it(repo, start, claims):
    (agent := start()).edit("app/pool.py", "timeout=30", "timeout=60")
    repo.commit()
    assert "`30` became `60`" in agent.stop()


def test_an_edit_by_a_script_counts_and_a_file_that_was_dirty_does_not(repo, start, claims):
    repo.replace("app/invoices.py", "return round", "print(total); return round")
    (agent := start()).send("SessionStart", source="startup")
    agent.about_to_run("python tidy.py")
    repo.replace("app/pool.py", "timeout=30", "timeout=60")
    repo.replace("app/invoices.py", ", 2)", ", 3)")
    said = agent.stop()
    assert "`30` became `60`" in said and "rule" not in said


def test_a_near_certain_omission_is_told_once(repo, start, fragments):
    (agent := start()).edit("app/invoices.py", "round(total, 2)", "round(total, 2) if total else 0")
    assert "- changelog/ (6 of 6 " in agent.stop()
    agent.edit("app/invoices.py", "else 0", "else 1")
    assert agent.stop() == ""

    repo.write({"changelog/7.bugfix.rst": "Fixed."})
    (agent := start()).edit("app/invoices.py", "else 1", "else 2")
    assert agent.stop() == ""


def test_the_users_own_omission_is_not_told(repo, start, fragments):
    repo.replace("app/invoices.py", "round(total, 2)", "round(total, 2) if total else 0")
    (agent := start()).edit("tests/test_pool.py", "acquire()", "acquire(1)")
    assert agent.stop() == ""


def test_a_use_of_a_name_that_the_turn_took_away_is_told(repo, start):
    repo.commit("Bill", {"app/bills.py": "from app.invoices import round_invoice_total\n"})
    (agent := start()).edit("app/invoices.py", "round_invoice_total", "rounded_total")
    assert "round_invoice_total is now rounded_total, but is still used: app/bills.py:1." in agent.stop()


def test_a_review_is_said_whole_and_again_after_more_edits(agent, fragments):
    agent.prompt("Fix the rounding in round_invoice_total")
    agent.edit("app/invoices.py", "round(total, 2)", "round(total, 2) if total else 0")
    said = agent.prompt("anything I forgot before the PR?")
    assert "- app/invoices.py: round_invoice_total:1" in said and "- changelog/ (" in said
    assert agent.prompt("review my diff") == ""

    agent.edit("app/pool.py", "pop()", "pop(0)")
    said = agent.prompt("review my diff")
    assert "- app/invoices.py: round_invoice_total:1" in said and "- app/pool.py: Pool.acquire:2" in said


def test_a_line_that_an_earlier_turn_wrote_is_still_known(start, claims):
    (agent := start()).edit("app/pool.py", "timeout=30", "timeout=30, wait=True")
    assert agent.stop() == ""
    agent.edit("app/pool.py", "timeout=30", "timeout=60")
    assert "`30` became `60`" in agent.stop()


def test_what_the_user_does_between_turns_is_not_laid_to_the_agent(repo, start, claims):
    (agent := start()).edit("app/pool.py", "pop()", "pop(0)")
    agent.stop()
    repo.replace("app/pool.py", "timeout=30", "timeout=60")
    agent.edit("app/pool.py", "pop(0)", "pop(1)")
    assert agent.stop() == ""


def save(repo, path, old, new, ago=0):
    repo.replace(path, old, new)
    os.utime(repo.root / path, (time.time() - ago,) * 2)


@pytest.mark.parametrize(
    ("command", "when", "is_the_agents"),
    [
        ("python tidy.py", "during", True),
        ("sed -i s/30/60/ app/*.py", "during", True),
        ("python tidy.py", "before", False),
        ("python tidy.py", "after", False),
        ("uv run pytest -q 2>&1 | tail -5", "during", False),
        ("git stash pop", "during", False),
    ],
)
def test_a_file_counts_only_if_it_was_written_while_a_command_ran_that_writes(
    repo, agent, claims, command, when, is_the_agents
):
    agent.send("SessionStart", source="startup")
    steps = {"before": lambda: agent.about_to_run(command), "during": lambda: agent.shell(command)}
    for moment in ("before", "during", "after"):
        if moment == when:
            save(repo, "app/pool.py", "timeout=30", "timeout=60", ago=when == "before")
        steps.get(moment, str)()
    said = agent.stop()
    assert ("`30` became `60`" in said and "not yours" in said) if is_the_agents else said == ""


@pytest.mark.parametrize("edits_again", [False, True])
def test_the_users_edit_of_a_file_that_the_agent_is_editing_is_not_the_agents(
    repo, agent, claims, edits_again
):
    agent.edit("app/pool.py", "self.connections.append", "print(1); self.connections.append")
    repo.replace("app/pool.py", "timeout=30", "timeout=60")
    if edits_again:
        agent.edit("app/pool.py", "pop()", "pop(0)")
    said = agent.stop()
    assert "app/pool.py:6 breaks this rule" in said and "60" not in said and "not yours" not in said


def test_a_script_that_fails_has_still_made_its_edit_in_the_agents_file(repo, agent, claims):
    agent.edit("app/pool.py", "pop()", "pop(0)")
    agent.about_to_run("python tidy.py")
    save(repo, "app/pool.py", "timeout=30", "timeout=60")
    agent.shell("python tidy.py", "oops", 1)
    assert "`30` became `60`" in agent.stop()


@pytest.mark.parametrize(
    ("where", "opening", "is_broken"),
    [
        ("in a loop", "while total:", True),
        ("in a loop", "if total:", False),
        ("inside async functions", "async def later(\n        self,\n    ):", True),
        ("inside async functions", "def later():", False),
        ("in a loop or a handler", "if total:", True),
    ],
)
def test_a_rule_for_one_construct_is_broken_only_there(start, project, where, opening, is_broken):
    api.remember(project, f"Never call `time.sleep()` {where}.")
    (agent := start()).edit("app/invoices.py", "return", f"{opening}\n        time.sleep(1)\n    return")
    assert ("breaks this rule" in agent.stop()) == is_broken


def test_a_contradicted_document_is_to_be_corrected_itself(repo, start):
    repo.commit(files={"AGENTS.md": "- `Pool.acquire` has a timeout of 30 seconds.\n"})
    repo.memorix("knowledge", "ingest")
    (agent := start()).edit("app/pool.py", "timeout=30", "timeout=60")
    said = agent.stop()
    assert "(AGENTS.md)" in said and said.endswith("If a document is now out of date, correct it.")


@pytest.mark.parametrize("rule", ["dont use `print()` here", "you shouldnt call `print()`"])
def test_a_rule_needs_no_apostrophe(start, project, rule):
    api.remember(project, rule)
    assert rule in (agent := start()).send("SessionStart", source="startup")
    assert rule in agent.edit("app/invoices.py", "return round", "print(total); return round")
