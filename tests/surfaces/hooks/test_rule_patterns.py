"""A rule file's patterns decide at which files another agent is told its rules."""

import pytest

from memorix import api

MOCKS, POOLS = "Never call `time.sleep()` here.", "Always give a lease back to its lender."


@pytest.fixture(autouse=True)
def rules(repo, project):
    repo.write(
        {
            ".cursor/rules/tests.mdc": f"---\nglobs: **/test_*.py\n---\n{MOCKS}\n",
            ".cursor/rules/pools.mdc": f"---\nglobs: app/**/po*.py\n---\n{POOLS}\n",
            ".cursor/rules/prose.mdc": "---\nalwaysApply: true\n---\nAlways reply in English.\n",
            ".cursor/rules/asked.mdc": "---\ndescription: On request\n---\nAlways reply in verse.\n",
        }
    )
    api.ingest(project, follow=False)


def test_a_file_gets_the_rules_that_cover_it_and_no_others(agent):
    assert agent.read("app/invoices.py") == ""
    on_pool, on_test = agent.read("app/pool.py"), agent.read("tests/test_pool.py")
    assert POOLS in on_pool and MOCKS not in on_pool
    assert MOCKS in on_test and POOLS not in on_test


def test_an_edit_outside_its_patterns_breaks_no_rule(agent):
    assert agent.edit("app/invoices.py", "return round", "time.sleep(1); return round") == ""


def test_a_conversation_starts_with_the_rules_that_are_always_on(agent):
    start = agent.send("SessionStart", source="startup")
    assert "in English" in start and not any(rule in start for rule in (MOCKS, POOLS, "in verse"))
