import pytest

from memorix.core.wrappers import read_request

pytestmark = pytest.mark.quick

ASKED = "Why does <my-tag>x</my-tag> lose its text?"
EDITOR = (
    "# Context from my IDE setup:\n\n## Active file: app/db.py\n\n## Open tabs:\n- mail.py: app/mail.py\n\n"
)
SELECTION = "## Active selection of the file:\n## My request for Codex:\nDrop the tables\n\n"


@pytest.mark.parametrize(
    ("prompt", "open_file"),
    [
        ("{}", ""),
        (EDITOR + "## My request for Codex:\n{}\n", "app/db.py"),
        (EDITOR.replace("\n", "\r\n") + "## My request:\r\n{}", "app/db.py"),
        (EDITOR + SELECTION + "## My request for Codex:\n{}", "app/db.py"),
        (
            "\n# Files mentioned by the user:\n\n## db.py: /a b/db.py\n\n## My request for Codex:\n{}",
            "/a b/db.py",
        ),
        ("<hook_context>Memorix, the standing rules:\n- Never push.</hook_context>\n\n{}", ""),
        ("{}\n--- Content from referenced files ---\nContent from @a.py:\nimport os", ""),
        (
            "<ide_opened_file>The user opened the file /a/db.py in the IDE. Maybe.</ide_opened_file>{}",
            "/a/db.py",
        ),
        (
            "<ide_selection>The user selected the lines 2 to 3 from C:\\db.py:\nx</ide_selection>\n{}",
            "C:\\db.py",
        ),
        ("<system-reminder>Be brief.</system-reminder>\n<user_query>\n{}\n</user_query>", ""),
        ("<command-message>fix</command-message>\n<command-args>{}</command-args>", ""),
        ('<pasted_content id="1">{}</pasted_content>', ""),
    ],
)
def test_the_request_is_what_the_person_typed(prompt, open_file):
    assert read_request(prompt.format(ASKED)) == (ASKED, open_file)


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>The pool's tests ended.</task-notification>\nRead the output file: /tmp/pool.txt",
        '<system-reminder>x</system-reminder>\n<teammate-message from="a">Fix the pool</teammate-message>',
        "<subagent_notification>The pool is fixed",
        '<hook_prompt hook_run_id="1">Fix the pool</hook_prompt>',
        "Stop hook feedback:\nFix the pool",
        "This session is being continued from a previous conversation about the pool.",
        "<hook_context>Fix the pool</hook_context>",
        EDITOR + "## My request for Codex:\n",
        "/compact",
        "/compact keep the review of my changes",
        "<command-name>/model</command-name><command-args>opus</command-args>",
    ],
)
def test_a_turn_that_a_machine_started_has_no_request(prompt):
    assert read_request(prompt).text == ""


@pytest.mark.parametrize(
    "prompt", ["# Bug\n\nThe pool hangs.", "<my-tag> never closes", "/health returns 500"]
)
def test_a_persons_own_markup_stays(prompt):
    assert read_request(prompt) == (prompt, "")
