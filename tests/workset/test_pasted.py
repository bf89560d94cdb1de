import pytest

from memorix.workset.task import Task, read_task

pytestmark = pytest.mark.quick

# Each runner's output, the test and the error in it, and the words that only its frame has.
RUNS = {
    "unittest": (
        "FAIL: test_acquire (tests.test_pool.PoolTest)\n"
        "AssertionError: 1 != 2\nRan 3 tests in 0.1s\nFAILED (failures=1)",
        "tests.test_pool.PoolTest AssertionError: 1 != 2",
        "Ran failures",
    ),
    "vitest": (
        "> shop@1.0.0 test /home/dev/shop\n> vitest run\n"
        " RUN  v2.1.1 /home/dev/shop\n ✓ src/mail.test.ts (2)\n"
        "⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯\n FAIL  src/pool.test.ts > waits\nTypeError: no slot\n"
        " Test Files  1 failed | 1 passed (2)\n   Start at  10:01:02\n   Duration  1.20s (transform 20ms)",
        "src/pool.test.ts TypeError: no slot",
        "vitest mail Start Duration transform",
    ),
    "jest": (
        "PASS src/mail.test.js\nFAIL src/pool.test.js\n"
        "    TypeError: no slot\nTest Suites: 1 failed, 2 total\n"
        "Snapshots:   0 total\nTime:        1.2 s, estimated 2 s\nRan all test suites.",
        "src/pool.test.js TypeError: no slot",
        "mail Suites Snapshots estimated suites",
    ),
    "go": (
        "=== RUN   TestMail\n--- FAIL: TestWait (0.00s)\n"
        "    pool_test.go:9: no slot\nFAIL\nFAIL\tshop/db\t0.01s",
        "TestWait pool_test.go:9: no slot",
        "TestMail shop",
    ),
    "cargo": (
        "   Compiling shop v0.1.0 (/shop)\nrunning 2 tests\n"
        "test mail::sends ... ok\ntest pool::waits ... FAILED\n"
        "assertion `left == right` failed\nnote: run with `RUST_BACKTRACE=1`\n"
        "test result: FAILED. 0 measured",
        "pool::waits assertion `left == right` failed",
        "Compiling running mail BACKTRACE measured",
    ),
}


@pytest.mark.parametrize(("output", "failure", "frame"), RUNS.values(), ids=RUNS)
@pytest.mark.parametrize("form", ["why?\n{}", "why?\n```\n{}\n```", "{}\n\nwhy?"])
def test_a_runners_frame_is_no_part_of_the_task(form, output, failure, frame):
    task = read_task(form.format(output))
    assert task.gist == f"why? ({failure})" and task.title.startswith("why?")
    assert [word for word in frame.split() if word in task.text] == []


def test_a_task_about_a_banner_keeps_its_words():
    text = "The rootdir: line is wrong\n\nIt says platform linux on a Mac.\nTime: it has since May."
    assert (read_task(text).text, read_task(text).paste) == (text, None)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "rebase onto feature/retry-limits and force push",
            "why is CI red?",
            "squash the last three commits",
        ),
        *("commit this with the message 'Round the invoices'", "open a draft PR please", "git stash pop it"),
        *("ugh, main has moved again and now the branch has merge conflicts", "switch to the release branch"),
        *("how much context do you have left?", "use a subagent for that", "why did you stop?"),
    ],
)
def test_talk_about_git_ci_or_the_agent_is_told_from_work(text):
    assert Task(text).is_about_process


@pytest.mark.parametrize(
    "text",
    [
        *("merge two sorted lists", "commit the transaction on exit", "push notifications arrive twice"),
        *("add mypy to the GitHub CI workflow", "fix the pool timeout and push it", "finish my branch"),
        *(
            "the comment in commit.go is wrong",
            "branch coverage is wrong for generators",
            "can you fix the header",
        ),
    ],
)
def test_work_may_share_its_words(text):
    assert not Task(text).is_about_process


def test_a_report_that_lists_files_is_no_plan():
    steps = "\n\n1. Open app/db.py\n2. Run tools/load.py\n"
    assert Task(f"Wait for a connection{steps}").is_plan
    assert not Task(f"It hangs\nSteps to reproduce:{steps}").is_plan
