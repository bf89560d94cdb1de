"""A claim arrives before its command, on its error, on an edit that breaks it, or at the start."""

import json

import pytest
from click.testing import CliRunner

from memorix import api
from memorix.core.tokens import count_tokens
from memorix.surfaces.cli import cli
from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import answer, read_event
from memorix.surfaces.mcp.calls import Call, store

APPLY = "`terraform apply` needs the staging workspace selected first."
LOCKED = '"database is locked" means that the dev server is still running.'
SLEEP = "Never call `time.sleep()` while a connection is held."
TUNNEL = "Open the tunnel with bin/vpn first."
REFUSED = "psycopg.OperationalError: server at 10.0.0.{} closed the connection unexpectedly"
NOUNS = "harbour forest desert glacier meadow canyon island valley swamp reef tundra lagoon"


def run(repo, *args):
    result = CliRunner().invoke(cli, [*args, "--project", str(repo.root)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def stores(agent, project, text, **more):
    store(Call(project, {"text": text, **more}, agent.name, False, agent.session))


def crowd(project):
    things = ("ferry", "bridge", "beacon")
    rows = [{"text": f"The {noun} {thing} is red."} for noun in NOUNS.split() for thing in things]
    for at, row in enumerate(rows):
        api.remember(project, row["text"].replace("red", f"number {at}"))


def test_a_claim_on_a_command_comes_before_it_and_once(agent, project):
    api.remember(project, APPLY)
    assert agent.about_to_run("terraform plan") == agent.about_to_run("git status") == ""
    said = agent.about_to_run("cd app && terraform apply -auto-approve")
    assert said.startswith("Memorix, on this command:\nKnown\n") and APPLY in said
    assert agent.shell("terraform apply") == agent.about_to_run("terraform apply") == ""
    agent.compact()
    assert APPLY in agent.about_to_run("terraform apply")


def test_what_is_stored_or_forgotten_counts_at_the_next_step(start, project):
    assert start().about_to_run("terraform apply") == ""
    stored = api.remember(project, APPLY, scope="user")
    assert APPLY in start().about_to_run("terraform apply")
    api.forget(project, stored["id"])
    assert start().about_to_run("terraform apply") == ""


def test_a_command_in_a_temporary_folder_calls_for_nothing(agent, project):
    api.remember(project, APPLY)
    assert agent.about_to_run("cd /tmp/trial && terraform apply") == ""
    assert APPLY in agent.about_to_run("cd app && terraform apply")


def test_very_many_claims_are_taken_in_over_several_steps(start, project, monkeypatch):
    monkeypatch.setattr("memorix.surfaces.hooks.watchlists._MOST_READ_AT_ONCE", 1)
    for text in (APPLY, LOCKED, SLEEP):
        api.remember(project, text)
    assert [APPLY in start().about_to_run("terraform apply") for _ in range(3)] == [False, False, True]


def test_a_doubted_claim_comes_only_as_a_caution(agent, project, repo):
    text = "`make load` fails with 'pool exhausted', since acquire waits 30 seconds. Never call `drain()`."
    api.remember(project, text, ["app/pool.py::Pool.acquire"])
    api.remember(project, APPLY, review="draft")
    repo.replace("app/pool.py", "30", "60")
    assert agent.about_to_run("terraform apply") == ""
    for step in (
        lambda: agent.about_to_run("make load"),
        lambda: agent.shell("bin/serve", "Error: pool exhausted", 1),
        lambda: agent.edit("app/invoices.py", "round(total, 2)", "drain(total)"),
    ):
        agent.session += "+"
        assert "\nCareful\n" in (said := step()) and "Known" not in said


def test_a_claim_that_quotes_an_error_comes_when_it_is_printed(agent, start, project):
    api.remember(project, LOCKED)
    assert agent.shell("grep -rn locked app", 'app/db.py:4: raise Error("database is locked")') == ""
    assert LOCKED in start(agent.name).shell("git log", "fatal: database is locked", 128)
    assert agent.shell("make", "sqlite3.OperationalError: no such table: users", 2) == ""
    said = agent.shell("bin/migrate 2>&1 | tail -3", "sqlite3.OperationalError: database is locked")
    assert said.startswith("Memorix, on this error:") and LOCKED in said


@pytest.mark.parametrize("by_tool", [True, False])
def test_a_claim_that_was_stored_after_an_error_comes_when_that_does(agent, start, project, repo, by_tool):
    agent.shell("bin/report", REFUSED.format(4), 1)
    for text in (TUNNEL, "Invoices go out on Mondays."):
        stores(agent, project, text) if by_tool else run(repo, "remember", text)
    assert start().shell("bin/export", "psycopg.OperationalError: deadlock detected", 1) == ""
    said = start().shell("bin/export", f"Traceback:\n{REFUSED.format(7)}", 1)
    assert TUNNEL in said and "Mondays" not in said


def test_a_claim_on_other_work_is_not_tied_to_the_error(agent, start, project):
    agent.shell("bin/report", REFUSED.format(4), 1)
    stores(start(), project, TUNNEL)
    stores(agent, project, "Totals are in cents.", anchors=["app/invoices.py"])
    assert start().shell("bin/report", REFUSED.format(4), 1) == ""


def test_an_error_is_kept_without_secrets_and_goes_with_a_purge(agent, start, project, data_dir):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    agent.shell(f"bin/push --token {secret}", f"error: the quokka registry rejected {secret}", 1)
    stores(agent, project, TUNNEL)
    assert TUNNEL in start().shell("bin/push", "error: the quokka registry rejected it", 1)

    def kept():
        return b"".join(file.read_bytes() for file in data_dir.rglob("*") if file.is_file())

    assert secret.encode() not in kept()
    api.forget(project, "1", purge=True)
    assert b"quokka" not in kept() and b"bin/vpn" not in kept()


def test_an_edit_that_breaks_a_rule_is_warned_once_even_after_the_start(agent, project):
    api.remember(project, SLEEP)
    assert SLEEP in agent.send("SessionStart", source="startup")
    assert agent.edit("app/invoices.py", "2)", "3)") == ""
    said = agent.edit("app/invoices.py", "return round", "time.sleep(1); return round")
    assert said.startswith("Memorix, on a rule that this edit may break:") and said.count(SLEEP) == 1
    assert agent.edit("app/pool.py", "return self", "time.sleep(1); return self") == ""


def test_a_whole_file_breaks_a_rule_only_by_what_is_new_in_it(start, project, repo):
    api.remember(project, SLEEP)
    repo.write({"app/wait.py": "time.sleep(1)\n"})

    def write(content):
        given = {"file_path": str(repo.root / "app/wait.py"), "content": content}
        return start().send("PreToolUse", tool_name="Write", tool_input=given)

    assert write("import time\ntime.sleep(2)\n") == ""
    assert SLEEP in write("time.sleep(1)\ntime.sleep(2)\n")
    assert SLEEP in start().about_to_run("cat > app/new.py <<'EOF'\ntime.sleep(1)\nEOF")


def test_a_task_that_names_the_call_gets_the_rule(agent, project):
    crowd(project)
    api.remember(project, rule := "Never call `time.After()` in a loop.")
    assert rule in agent.prompt("add a retry loop with time.After")


@pytest.mark.parametrize("by_tool", [True, False])
def test_a_claim_that_was_used_in_a_task_comes_with_the_next_like_it(agent, start, project, by_tool):
    api.remember(project, TUNNEL)
    assert TUNNEL not in agent.prompt("the nightly invoice export hangs halfway")
    if by_tool:  # of a client that doesn't tell the server its conversation
        store(Call(project, {"id": "1", "action": "confirm"}, agent.name, False))
    else:
        agent.shell("memorix claim show 1", TUNNEL)
    assert TUNNEL in start().prompt("why does the nightly invoice export hang?")


def test_the_start_has_every_standing_rule_while_they_fit(agent, project, repo):
    rules = [SLEEP, "Never push to main.", "I prefer small commits.", "Answer in German."]
    for text in (*rules, "Staging is rebuilt every night.", LOCKED):
        api.remember(project, text)
    api.remember(project, "Tabs, everywhere.", scope="user")
    api.remember(project, "Never round twice.", ["app/invoices.py"])
    said = agent.send("SessionStart", source="startup")
    assert [row.partition("] ")[2].split(" (")[0] for row in said.splitlines()[2:]] == [
        "Tabs, everywhere.",
        *rules[:0:-1],
        SLEEP,
    ]


def test_past_their_room_the_start_has_those_that_no_step_would_bring(agent, project, repo):
    for noun in NOUNS.split():
        for verb in ("open", "drain", "paint"):
            api.remember(project, f"Never call `{verb}_{noun}()`: it would {verb} the whole {noun}.")
    api.remember(project, "Never push to main.")
    said = agent.send("SessionStart", source="startup")
    assert "Never push to main." in said and "Never call" not in said and count_tokens(said) <= 400
    assert said.endswith("36 more were left out: `memorix claim rules` lists them.")
    assert len(json.loads(run(repo, "claim", "rules", "--json"))["claims"]) == 37


def test_the_start_leaves_out_the_agents_own_files(start, project, repo):
    repo.commit("Add rules", {"CLAUDE.md": "# Rules\n\n- Never edit the generated client by hand.\n"})
    run(repo, "knowledge", "ingest")
    assert start("claude").send("SessionStart", source="startup") == ""
    assert "generated client" in start("codex").send("SessionStart", source="startup")


def test_an_edit_is_warned_of_a_rule_in_the_agents_own_files_too(start, project, repo):
    repo.commit("Add rules", {"CLAUDE.md": f"# Rules\n\n- {SLEEP}\n"})
    run(repo, "knowledge", "ingest")
    assert "Never call" in start("claude").edit("app/pool.py", "return self", "time.sleep(1); return self")


def test_among_many_claims_a_file_brings_those_on_the_task_or_the_edited_code(agent, project):
    crowd(project)
    api.remember(project, newest := "The newest one is handed out.", ["app/pool.py::Pool.acquire"])
    api.remember(project, twice := "Giving one back twice corrupts it.", ["app/pool.py::Pool.release"])
    assert "harbour" not in agent.prompt("Tidy up the harbour module's imports and spacing")
    assert agent.read("app/pool.py") == ""
    said = agent.edit("app/pool.py", "        self.connections.append(connection)", "        pass")
    assert twice in said and newest not in said


def test_among_many_claims_one_on_an_error_waits_for_it(agent, project):
    crowd(project)
    text = "`TypeError: immutable` means that the connection came from a frozen pool."
    api.remember(project, text, ["app/pool.py::Pool.release"])
    assert "immutable" not in agent.prompt("Count each connection that the pool hands out")
    assert agent.edit("app/pool.py", "        self.connections.append(connection)", "        pass") == ""
    assert "frozen pool" in agent.shell("node serve.js", "TypeError: immutable\n    at set (a.js:1:2)\n500")


def test_among_many_claims_an_edit_leaves_those_on_other_functions(agent, project):
    crowd(project)
    api.remember(project, "The newest one is handed out.", ["app/pool.py::Pool.acquire"])
    api.remember(project, "Giving one back twice corrupts it.", ["app/pool.py::Pool.release"])
    assert agent.edit("app/pool.py", "class Pool:", "import os\n\n\nclass Pool:") == ""


def send(agent, data):
    event = read_event(data, agent, "", None)
    return answer(event, text) if (text := handle(event)) else ""


def test_gemini_hears_after_the_tool(repo, project):
    for text in (APPLY, LOCKED, SLEEP):
        api.remember(project, text)

    def after(tool, given, content=""):
        common = {"session_id": "g", "cwd": str(repo.root), "hook_event_name": "AfterTool"}
        fields = {"tool_name": tool, "tool_input": given, "tool_response": {"llmContent": content}}
        return json.loads(send("gemini", common | fields))["hookSpecificOutput"]["additionalContext"]

    assert APPLY in after("run_shell_command", {"command": "terraform apply"})
    assert LOCKED in after(
        "run_shell_command", {"command": "make"}, "Output: database is locked\nExit Code: 2"
    )
    repo.write({"app/wait.py": "time.sleep(1)"})
    assert SLEEP in after("write_file", {"file_path": "app/wait.py", "content": "time.sleep(1)"})


def test_cursor_hears_of_a_failure_with_its_next_tool(repo, project):
    api.remember(project, LOCKED)
    common = {"conversation_id": "c", "cursor_version": "3.0", "workspace_roots": [str(repo.root)]}
    failure = {"tool_name": "Shell", "tool_input": {"command": "make"}, "error_message": "database is locked"}
    assert send("cursor", {**common, "hook_event_name": "postToolUseFailure", **failure}) == ""
    following = {**common, "hook_event_name": "postToolUse", "tool_name": "Grep", "tool_input": {}}
    assert LOCKED in json.loads(send("cursor", following))["additional_context"]
    assert send("cursor", following) == ""


def test_copilot_hears_before_a_tool_and_after_it(repo, project):
    for text in (APPLY, LOCKED, SLEEP):
        api.remember(project, text)

    def event(name, tool, given, **fields):
        common = {"sessionId": "v", "cwd": str(repo.root), "hookEventName": name}
        said = json.loads(send("copilot", {**common, "tool_name": tool, "tool_input": given, **fields}))
        assert said["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
        return said["hookSpecificOutput"]["additionalContext"]

    assert APPLY in event("PreToolUse", "run_in_terminal", {"command": "terraform apply"})
    failed = {"tool_response": "Error: database is locked"}
    assert LOCKED in event("PostToolUse", "run_in_terminal", {"command": "make"}, **failed)
    change = {"filePath": "app/pool.py", "oldString": "a", "newString": "time.sleep(1)"}
    assert SLEEP in event("PreToolUse", "multi_replace_string_in_file", {"replacements": [change]})
