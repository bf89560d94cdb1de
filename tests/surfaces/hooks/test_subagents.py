import pytest

from memorix import api
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import Hook, read_event

pytestmark = pytest.mark.quick

TASK = "Pool.acquire deadlocks on a retry when connections run out"
OTHER = "round_invoice_total rounds invoice totals wrongly"


def spawn(agent, name="helper"):
    event = read_event(agent.payload("SessionStart", agent_id=name), agent.name, "", None)
    return handle(event._replace(hook=Hook("SubagentStart", "subagent", speaks=True)))


def test_a_subagent_gets_the_rules_and_what_its_parent_was_told_for_this_task(agent, project, warning):
    api.remember(project, "Never push to main.", pinned=True)
    api.remember(project, "Invoice totals round half up, for the tax office.", ["app/invoices.py"])
    agent.send("SessionStart", source="startup")
    assert "half up" in agent.prompt(OTHER) and warning in agent.prompt(TASK)
    said = spawn(agent)
    assert said.count("Never push") == said.count(warning) == 1
    assert "half up" not in said and "Start" not in said
    assert spawn(agent) == "" and spawn(agent, "another") == said


def test_what_the_parent_has_since_made_false_comes_as_a_caution(agent, repo, warning):
    agent.prompt(TASK)
    repo.write({"app/pool.py": "SIZE = 4\n"})
    assert "Careful" in (said := spawn(agent)) and "Known" not in said


def test_a_subagents_prompt_is_answered_and_is_not_the_conversations_task(agent, records):
    agent.prompt(TASK)
    assert "app/invoices.py" in agent.send("UserPromptSubmit", prompt=OTHER, agent_id="helper")
    agent.stop()
    assert [(one["task"], one["latest"]) for one in records("checkpoint")] == [(TASK, "")]
