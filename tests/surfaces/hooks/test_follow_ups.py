import pytest

from memorix import api
from memorix.capture.conversations.checkpoints import list_checkpoints

pytestmark = pytest.mark.quick

TASK = "Pool.acquire deadlocks on a retry when connections run out"
FILES = {
    "app/groups.py": "def retry_group(cause):\n    return [cause]\n",
    "app/merging.py": "def merge_conflicts(parent, branch):\n    return parent.commit(branch)\n",
    "tests/test_pool.py": """
        from app.pool import Pool

        def test_acquire():
            assert Pool().acquire()

        def test_giving_back():
            Pool().release(1)

        def test_size():
            assert Pool()
    """,
}
OUTPUT = """\
============================= test session starts ==============================
platform linux -- Python 3.12.1, pytest-8.3.2, pluggy-1.5.0
rootdir: /home/dev/shop
collected 3 items

tests/test_pool.py F..                                                   [100%]

=================================== FAILURES ===================================
_________________________________ test_acquire _________________________________

    def test_acquire():
>       assert Pool().acquire()
E       IndexError: pop from empty list

app/pool.py:3: IndexError
=========================== short test summary info ============================
FAILED tests/test_pool.py::test_acquire - IndexError: pop from empty list
========================= 1 failed, 2 passed in 0.03s ==========================
"""
PLAN = """Implement the following plan:

# Wait for a connection

1. In `app/pool.py`, make acquire wait and retry.
2. Cover the timeout in `tests/test_pool.py`.
"""


@pytest.fixture(autouse=True)
def more_code(repo):
    repo.commit(files=FILES)


@pytest.mark.parametrize(
    "prompt", ["ok now same thing for groups with a cause", "add logging of retry groups to it"]
)
def test_a_runner_up_never_passes_for_the_answer(agent, prompt):
    assert "app/pool.py" in agent.prompt(TASK)
    agent.edit("app/pool.py", "pop()", "pop(0)")
    said = agent.prompt(prompt)
    assert said == "" or said.splitlines()[2].startswith("- still app/pool.py")


def test_work_that_the_agent_has_placed_itself_is_said_to_be_still_there_once(agent):
    agent.prompt("Something is off with the amounts that customers see")
    agent.edit("app/invoices.py", "2)", "3)")
    said = agent.prompt("also handle a negative total")
    assert "Start\n- still app/invoices.py" in said and "(edited earlier)" in said and "maybe" not in said
    assert agent.prompt("and handle a missing total") == ""


@pytest.mark.parametrize(
    "report",
    ["invoice totals lose a cent when they are rounded", "the invoice total has halves in it"],
)
def test_a_new_report_leaves_the_files_in_hand_behind(agent, report):
    agent.prompt(TASK)
    agent.edit("app/pool.py", "pop()", "pop(0)")
    said = agent.prompt(report)
    assert "app/invoices.py" in said and "pool.py" not in said.partition("Verify")[0]


@pytest.mark.parametrize(
    "prompt", ["pytest is failing", "have a look at POOL-12 (https://example.com/pool/retry)"]
)
def test_a_chore_or_a_ticket_gets_no_guesses(start, prompt):
    assert "Start" not in start().prompt(prompt)


def test_a_new_task_in_a_file_that_was_only_named_gets_its_own_symbols(start):
    (agent := start()).prompt(TASK)
    said = agent.prompt(other := "the pool appends a released connection twice")
    assert "- app/pool.py: Pool.release" in said and agent.prompt(other) == ""


def test_a_yes_gets_what_is_known_of_the_file_that_the_agent_proposed_to_change(agent):
    agent.prompt("Something is off with the amounts that customers see")
    agent.read("app/invoices.py")
    agent.send("Stop", last_assistant_message="invoices.py cuts them short. Shall I change that?")
    assert "- still app/invoices.py" in agent.prompt("yes")
    assert agent.prompt("yes") == agent.prompt("thanks") == ""


def test_a_yes_that_begins_the_work_gets_every_file_of_a_wide_proposal(agent):
    agent.prompt("Something is off with the amounts that customers see")
    paths = ["app/invoices.py", "app/groups.py", "app/merging.py", "app/pool.py"]
    for path in paths:
        agent.read(path)
    agent.send("Stop", last_assistant_message=f"Shall I change {', '.join(paths)}?")
    said = agent.prompt("yes")
    assert all(f"- still {path}" in said for path in paths)


@pytest.mark.parametrize("prompt", ["add a test for it", "can we add a regression test?", "needs tests too"])
def test_a_test_for_it_gets_the_file_its_neighbour_and_the_notes(agent, project, prompt):
    agent.prompt("The pool loses connections under load")
    agent.edit("app/pool.py", "append(connection)", "insert(0, connection)")
    api.remember(project, sockets := "Never open a real socket here.", ["tests"])
    api.remember(project, names := "Tests must be named as sentences.")
    api.remember(project, "Totals are tested in cents.", ["app/invoices.py"])
    said = agent.prompt(prompt)
    assert said.splitlines()[2].startswith("- tests/test_pool.py: test_giving_back:")
    assert "tests Pool.release" in said and sockets in said and names in said and "cents" not in said


def test_the_tool_knows_the_conversation_or_else_its_callers_last_task(start, project):
    agent = start()
    agent.prompt("The pool loses connections under load")
    agent.edit("app/pool.py", "append(connection)", "insert(0, connection)")
    (found,) = api.context(project, "add a test for it", by=f"agent:claude#{agent.session}")["start"]
    assert (found["path"], found["symbols"][0]["name"]) == ("tests/test_pool.py", "test_giving_back")

    api.context(project, TASK, by="agent:other")
    assert api.context(project, "and log it too", by="agent:other")["start"][0]["path"] == "app/pool.py"


def test_a_test_that_is_a_call_is_found_by_its_title(start, repo):
    tests = 'import { slug, trim } from "./text";\n'
    tests += (
        'test("trims", () => trim(" a"));\ntest("joins words", () => slug("a b"));\ntest("x", () => 1);\n'
    )
    code = "export function slug(text) {\n  return text;\n}\nexport function trim(text) {\n  return 1;\n}\n"
    repo.commit(files={"web/text.ts": code, "web/text.test.ts": tests})
    (agent := start()).edit("web/text.ts", "return text", "return text.toLowerCase()")
    assert "- web/text.test.ts: joins words:3 (tests slug" in agent.prompt("add a test")


def test_talk_about_git_gets_no_starts_and_is_not_the_task(agent, project):
    talk = "fix the merge conflicts from the parent"
    assert "Start" not in agent.prompt(talk) and not api.context(project, talk)["start"]
    agent.prompt(TASK)
    assert agent.prompt(talk) == ""
    agent.stop()
    assert list_checkpoints(project)[0]["task"] == TASK
    assert "app/merging.py" in agent.prompt("merge_conflicts drops the parent's commit")


def test_a_plan_gets_what_is_known_of_its_files_and_no_starts(agent, warning):
    said = agent.prompt(PLAN)
    assert warning in said and "Start" not in said


@pytest.mark.parametrize("prompt", [f"why is this failing\n{OUTPUT}", f"{OUTPUT}\nwhy is this failing"])
@pytest.mark.parametrize("before", [TASK, ""])
def test_pasted_output_is_a_failure_of_the_task(start, prompt, before):
    (agent := start()).prompt(before)
    agent.prompt(prompt)
    agent.stop()
    said = (later := start("codex")).prompt("continue")
    assert f"- Task: {before or 'why is this failing (tests/test_pool.py::test_acquire'}" in said
    assert "- Still failing: tests/test_pool.py::test_acquire (IndexError: pop from empty list)" in said
    assert "session starts" not in said and "platform" not in said
    later.pass_test()
    later.stop()
    assert "Still failing" not in start().prompt("continue")


def test_a_question_about_the_failure_means_the_one_that_was_seen(start):
    (agent := start()).fail_test()
    assert "tests/test_pool.py" in agent.prompt("why is this failing?")


def test_a_question_does_not_take_the_place_of_work_that_is_under_way(agent, project):
    agent.prompt(TASK)
    agent.edit("app/pool.py", "pop()", "pop(0)")
    assert "app/invoices.py" in agent.prompt("What does round_invoice_total do with halves?")
    agent.stop()
    assert list_checkpoints(project)[0]["task"] == TASK


def test_the_editors_file_is_a_hint_and_its_request_is_the_task(start, project):
    editor = (
        "# Context from my IDE setup:\n\n## Active file: app/invoices.py\n\n## Open tabs:\n- app/groups.py\n"
    )
    editor += "\n## My request for Codex:\n"
    assert "- maybe app/invoices.py (open in the editor)" in start("codex").prompt(editor + "simplify this")
    agent = start("codex")
    assert "invoices" not in agent.prompt(editor + TASK)
    agent.stop()
    assert f"- Task: {TASK}\n" in start("codex").prompt(editor + "continue")


def test_continue_has_the_last_tasks_own_edits_and_an_earlier_task_by_its_name(start):
    (agent := start()).prompt("invoice totals lose a cent when they are rounded")
    agent.edit("app/invoices.py", "2)", "3)")
    agent.stop()
    agent.prompt(TASK)
    agent.edit("app/pool.py", "append(connection)", "insert(0, connection)")
    agent.stop()
    assert agent.prompt("/compact keep the review of my changes") == ""
    agent.stop()
    said = start().prompt("continue")
    assert "- Edited: app/pool.py\nStart\n- app/pool.py: Pool.release:5-6 (edited last time)" in said
    said = start().prompt("continue with the invoice rounding")
    assert "- Task: invoice totals lose" in said and "- Edited: app/invoices.py\n" in said


def test_a_commit_changes_nothing_about_a_failing_test(start, repo):
    (agent := start()).prompt(TASK)
    agent.edit("app/pool.py", "pop()", "pop(0)")
    agent.edit("app/merging.py", "parent.commit", "parent.push")
    agent.fail_test()
    agent.stop()
    repo.commit()
    said = start().prompt("continue")
    assert (
        "- Still failing: pytest" in said
        and said.count("(edited last time)") == 2
        and "maybe app/m" not in said
    )


def test_memory_points_to_no_file_without_saying_why(start, repo, project):
    repo.commit(files={"app/export.py": "def dump(rows):\n    return rows\n"})
    api.remember(project, note := "The tax office rejects a rounded invoice sum.", ["app/export.py"])
    (agent := start()).prompt(TASK)
    agent.call("memorix_project_context", f"[{api.search(project, note)['claims'][0]['id']}] {note}")
    assert "export.py" not in agent.prompt("and the tax office rejects a rounded invoice")
