import pytest

from memorix.surfaces.hooks.dispatch import handle
from memorix.surfaces.hooks.events import read_event

TASK = "Pool.acquire hangs when the pool is exhausted"
RULE = "When the pool is exhausted, Pool.acquire must wait at most 5 seconds."
ERROR = "psycopg.OperationalError: server closed the pgbouncer socket unexpectedly"


def read(one, path, **given):
    given = {"file_path": str(one.folder / path), **given}
    return one.hook("PostToolUse", tool_name="Read", tool_input=given, tool_response={})


def test_a_turn_is_kept_as_it_ends_and_reaches_the_other_agent_once(talk, keep, client):
    keep()
    one = talk(client, days_ago=0).agree()
    assert one.hook("Stop", last_assistant_message="Noted.") == ""
    assert "Earlier" not in one.hook("UserPromptSubmit", prompt=TASK)
    other = talk({"claude": "codex", "codex": "claude"}[client], days_ago=0)
    assert "at most 5 seconds" in other.hook("UserPromptSubmit", prompt=TASK)
    assert "Earlier" not in other.hook("UserPromptSubmit", prompt=f"{TASK} again") + read(other, "app/db.py")

    one.hook("PreCompact", trigger="manual")
    assert "at most 5 seconds" in one.hook("UserPromptSubmit", prompt=TASK)


def test_a_last_message_that_is_written_late_is_kept_once(talk, keep, said):
    keep()
    one = talk().person(RULE)
    one.hook("Stop", last_assistant_message="Understood.")
    assert said() == [RULE, "Understood."]
    one.agent("Understood.")("Thanks.", "Welcome.").hook("Stop", last_assistant_message="Welcome.")
    assert said() == [RULE, "Understood.", "Thanks.", "Welcome."]


def test_turns_that_only_hooks_saw_give_way_to_the_transcript(talk, keep, said):
    keep()
    one = talk()
    one.hook("UserPromptSubmit", prompt=RULE)
    one.hook("Stop", last_assistant_message="Understood.")
    assert said() == [RULE, "Understood."]
    one(RULE, "Understood.")
    keep()
    assert said() == [RULE, "Understood."]


@pytest.mark.parametrize(
    ("agent", "prompt", "answer"),
    [
        (
            "gemini",
            lambda text: {"hook_event_name": "BeforeAgent", "prompt": text},
            lambda text: {"hook_event_name": "AfterAgent", "prompt_response": text},
        ),
        (
            "cursor",
            lambda text: {"hook_event_name": "beforeSubmitPrompt", "prompt": text},
            lambda text: {"hook_event_name": "afterAgentResponse", "text": text},
        ),
        (
            "windsurf",
            lambda text: {"agent_action_name": "pre_user_prompt", "tool_info": {"user_prompt": text}},
            lambda text: {"agent_action_name": "post_cascade_response", "tool_info": {"response": text}},
        ),
    ],
)
def test_other_clients_are_kept_from_their_hooks(repo, keep, earlier, said, on_disk, agent, prompt, answer):
    def turn(asked, answered):
        for event in (prompt(asked), answer(answered)):
            handle(read_event({**event, "session_id": "s1", "cwd": str(repo.root)}, agent, "", None))

    turn("Hello", "My cat is called Biscuit.")
    assert not on_disk("Biscuit")
    keep()
    turn(
        "What should Pool.acquire do when the pool is exhausted?",
        "I'd make it fail after 7 seconds, and never retry.",
    )
    turn("yes", "Noted.")
    (quote,) = earlier()
    assert "7 seconds" in quote["text"] and agent.capitalize() in quote["by"]
    assert said()[-2:] == ["yes", "Noted."]


def test_a_functions_passage_comes_when_it_is_opened_or_edited(talk, keep):
    talk()(RULE, "Understood.")
    keep()
    one = talk(days_ago=0)
    assert read(one, "app/mail.py") == read(one, "app/db.py", offset=6, limit=2) == ""
    assert read(one, "app/db.py").startswith("Memorix, on code in app/db.py:\nEarlier\n- [")
    assert read(one, "app/db.py") == ""

    def edit(old):
        given = {"file_path": str(one.folder / "app/db.py"), "old_string": old, "new_string": "pass"}
        return talk(days_ago=0).hook("PreToolUse", tool_name="Edit", tool_input=given)

    assert edit("self.idle.put(connection)") == "" and RULE in edit("self.idle.get(timeout=30)")


def test_talk_that_settled_nothing_does_not_come_with_its_function(talk, keep):
    talk()("What does Pool.acquire return?", "A connection from the idle queue.")
    keep()
    assert read(talk(days_ago=0), "app/db.py") == ""


def test_an_error_brings_the_conversation_that_solved_it(talk, keep, client, on_disk):
    cause = "The root cause was that pgbouncer closed the socket after 60 idle seconds."
    talk(client).person("Run the import.").output(f"Zebra stripes\n{ERROR}", 1).agent(cause)
    talk(client).person("Run the export.").output("ValueError: the quarterly ledger is unbalanced", 1).agent(
        "I gave up."
    )
    keep()

    def fail(output):
        return talk(days_ago=0).hook(
            "PostToolUseFailure",
            tool_name="Bash",
            tool_input={"command": "make load"},
            error=f"Exit code 1\n{output}",
        )

    assert cause in fail(ERROR) and not on_disk("Zebra")
    assert (
        fail("ValueError: the quarterly ledger is unbalanced") == fail("KeyError: no warehouse column") == ""
    )


@pytest.mark.parametrize(
    "wrapped",
    [
        "<ide_opened_file>The user opened the file app/mail.py in the IDE.</ide_opened_file>\n{}",
        "# Context from my IDE setup:\n\n## Open tabs:\n- app/mail.py\n\n## My request for Codex:\n{}",
    ],
)
def test_what_a_client_puts_around_a_prompt_is_no_part_of_the_task(talk, wrapped):
    plain = talk().hook("UserPromptSubmit", prompt=TASK)
    assert "app/db.py" in plain
    assert talk().hook("UserPromptSubmit", prompt=wrapped.format(TASK)) == plain


def test_a_follow_up_quotes_a_long_talk_only_if_that_is_on_the_conversations_task(talk, keep):
    asides = " ".join(f"Ledger{one} entry{one} was audited." for one in range(60))
    talk()("How does round_invoice_total bill our customers?", asides)(
        "round_invoice_total must always round a total half up, because the tax office says so.", "Noted."
    )
    keep()

    def follow_up(task):
        (one := talk(days_ago=0)).hook("UserPromptSubmit", prompt=task)
        one.hook("PreCompact", trigger="manual")  # so that nothing counts as told
        return one.hook("UserPromptSubmit", prompt="also round the total half up there, for the tax office")

    assert "must always round" in follow_up("round_invoice_total bills our customers too little")
    assert "must always round" not in follow_up(TASK)


def test_a_commit_comes_with_its_function_and_not_with_all_of_a_long_file(repo, talk, keep):
    others = "".join(f"\n\ndef other_{n}():\n    return {n}\n" for n in range(80))
    repo.commit(files={"app/mail.py": "def send_letter(letter):\n    return letter.post()\n" + others})
    repo.replace("app/mail.py", "post()", "post(twice=False)")
    repo.commit("Post a letter once\n\nWe must never post twice, because the carrier bills each attempt.")
    keep()
    assert read(talk(days_ago=0), "app/mail.py") == ""
    assert "the carrier bills" in read(talk(days_ago=0), "app/mail.py", offset=1, limit=10)
