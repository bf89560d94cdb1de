"""What a hook reads from a shell command."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.capture.conversations.invocations import RUNNERS, read_call
from memorix.capture.conversations.runners import runs
from memorix.capture.conversations.shell import files, steps

pytestmark = pytest.mark.quick

TODO = """ℹ pass 1
ℹ fail 0
ℹ todo 1

✖ failing tests:

test at a.test.js:1:53
✖ later (0.4ms) # TODO
  Error: boom
      at TestContext.<anonymous> (a.test.js:1:89)
"""


def states(command, output="", exit_code=None):
    return [run.state for run in runs(steps(command, Path()), output, exit_code)]


@pytest.mark.parametrize(
    ("command", "read", "written"),
    [
        ("cat a.py 'b c.py' missing.py", ["a.py", "b c.py"], []),
        ("nl -ba a.py | sed -n '10,40p'", ["a.py"], []),
        ("cd sub && head -n 5 d.py 2>/dev/null; tail ../a.py", ["sub/d.py", "a.py"], []),
        ("/bin/bash -lc \"sed -n '1,9p' a.py\"", ["a.py"], []),
        (r"cat b\ c.py  # cat a.py", ["b c.py"], []),
        ("sed -i 's/a/b/' a.py", [], ["a.py"]),
        ("cat > a.py <<'END'\ncat sub/d.py\nEND\nhead 'b c.py'", ["b c.py"], ["a.py"]),
        ("python a.py > sub/d.py; echo 'cat a.py'; git add a.py", [], []),
        (f"sed -n '{'x' * 5000}' a.py", ["a.py"], []),
    ],
)
def test_the_files_that_a_command_shows_and_changes(make_repo, command, read, written):
    root = make_repo({"a.py": "", "b c.py": "", "sub/d.py": ""}, git=False).root
    found = files(steps(command, root))
    assert [[file.resolve().relative_to(root).as_posix() for file in own] for own in found] == [read, written]


@pytest.mark.parametrize(
    "command",
    [
        *("pytest", "python3 -m pytest -x", ".venv/bin/pytest", "CI=1 timeout 60 uv run --frozen pytest"),
        *("uv run --extra dev python -m unittest", "python tests/runtests.py basic", "./manage.py test"),
        *(
            "python bin/test sympy/core",
            "npm test -- a.ts",
            "pnpm --filter web run test:unit",
            "npx vitest run",
        ),
        *("go test ./...", "cargo +nightly test -p a", "./mvnw -q test -Dtest=A", "./gradlew :app:test"),
        *("bundle exec rspec", "vendor/bin/phpunit", "make -C lib test", "cd web && yarn jest", "tox -e py"),
        *("hatch test", "hatch run qa:pytest", "hatch run test", "composer test", "npx ava", "pnpm exec tap"),
        *("npx nx test web", "nx run-many -t test", "pnpm nx run web:test", "turbo run test --filter=web"),
        *("gradlew.bat test", r".\gradlew.bat :app:test", "mvnw.cmd verify", "node --import tsx --test a.ts"),
        *("bash scripts/test.sh", "ruby -Itest test/a_test.rb", "node node_modules/.bin/jest", "meson test"),
    ],
)
def test_a_test_command_is_known(command):
    assert states(command, exit_code=0) == ["passed"]


@pytest.mark.parametrize(
    "command",
    [
        *("pip install pytest", "echo pytest", "git commit -m 'npm test'", "test -f a", "which pytest"),
        *("pytest --collect-only", "cargo test --no-run", "cat > run.sh <<E\npytest\nE", "ls tests"),
        *("npm install jest", "go build ./test", "uv add pytest", "uv run --with pytest python a.py"),
        *(
            "node test/a.js",
            "nx build test-app",
            "ruby test.rb",
            "cat bin/test",
            "npm run lint",
            "mypy tests",
        ),
    ],
)
def test_another_command_is_no_test(command):
    assert states(command, "1 passed in 1s", 0) == []


@pytest.mark.parametrize(
    ("passed", "failed"),
    [
        ("===== 3 passed, 1 warning in 0.12s =====", "== 1 failed, 2 passed in 0.1s =="),
        ("\x1b[32m3 passed\x1b[0m in 1.02s\r\n", "2 passed, 1 error in 0.1s"),
        ("Ran 4 tests in 0.1s\n\nOK (skipped=1)", "Ran 4 tests in 0.1s\n\nFAILED (errors=1)"),
        ("Tests:       4 passed, 4 total", "Tests:       1 failed, 3 passed, 4 total"),
        ("      Tests  4 passed (4)", " Test Files  1 failed | 1 passed (2)\n      Tests  4 passed (4)"),
        ("  ✓ reports 3 errors\n  4 passing (9ms)", "  3 passing (9ms)\n  1 failing"),
        ("ok  \tx.org/a\t0.01s", "ok  \tx.org/a\t0.01s\nFAIL\tx.org/b [build failed]"),
        ("test result: ok. 2 passed; 0 failed", "test result: ok. 2 passed\ntest result: FAILED. 1 failed"),
        ("[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE"),
        ("1 passed, 2 subtests passed in 0.1s", "1 failed, 1 passed, 2 subtests passed in 0.1s"),
        (TODO, TODO.replace("fail 0", "fail 1")),
        ("  2 tests passed", "  1 test failed"),
        (" Tasks:    2 successful, 2 total", " Tasks:    1 successful, 2 total\nFailed:    web#test"),
        (
            " NX   Successfully ran target test for project a",
            " NX   Running target test for project a failed",
        ),
        ("4 examples, 0 failures", "4 examples, 1 failure"),
    ],
)
def test_without_an_exit_code_the_runners_summary_decides(passed, failed):
    assert states("make test", passed) == ["passed"]
    assert states("make test", failed) == states("make test | tail", failed, 0) == ["failed"]


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [
        ("pytest", "", None),
        ("pytest", "tests/a.py ..", None),
        ("pytest", "no tests ran in 0.01s", 5),
        ("pytest", "KeyboardInterrupt\n2 passed in 3s", 2),
        ("pytest", "pytest: command not found", 127),
        ("pytest | head -1", "collecting", 0),
        ("pytest || true", "", 0),
        ("pytest; echo done", "done", 0),
        ("pytest &", "", 0),
        ("true || pytest", "", 0),
        ("ruff check && pytest", "Found 1 error.", 1),
        ("go test ./... | head -1", "ok  \tx.org/a\t0.01s", 0),
        ("go test -run None", "ok  \tx.org/a\t0.01s [no tests to run]", 0),
        ("npm run build && npm test", "  3 passing (9ms)", 1),
        ("npm test", "  3 passing (9ms)\n\na.js\n  1:7  error  'x' is unused", None),
        ("tox", "3 passed in 0.1s\n  py: OK\n  lint: FAIL code 1\n  evaluation failed :(", None),
        ("npx vitest run", "      Tests  3 passed (3)\n     Errors  1 error", None),
    ],
)
def test_what_cannot_be_told_is_unknown(command, output, exit_code):
    assert states(command, output, exit_code) == ["unknown"]


def test_what_follows_a_pass_and_reports_no_error_leaves_it_a_pass():
    after = "errors.js | 100\nsrc/error | 90\nFound 0 errors\nErrors: 0\nNo errors"
    assert states("npm test", f"Error: expected, and logged\n  3 passing (9ms)\n{after}") == ["passed"]


@pytest.mark.parametrize(
    ("command", "error", "summary"),
    [
        ("go test ./...", "./conn_test.go:445:19: not enough arguments in call to rc.Limit", "FAIL"),
        ("cargo test", "error[E0061]: this function takes 2 arguments", "error: could not compile `a`"),
        ("make test", "src/a.c:3:1: error: unknown type name", "make: *** [test] Error 1"),
    ],
)
def test_a_run_that_does_not_build_keeps_the_compilers_first_error(command, error, summary):
    (run,) = runs(steps(command, Path()), f"src/b.c:1:1: warning: unused\n{error}\n{summary}\n", 1)
    assert (run.state, run.detail) == ("failed", f"{error}; {summary}")


def test_a_folder_that_the_shell_has_already_entered_is_not_entered_again(make_repo):
    root = make_repo({"sub/d.py": ""}, git=False).root
    assert files(steps("cd sub && cat d.py", root / "sub")) == ([root / "sub/d.py"], [])


@pytest.mark.parametrize("name", RUNNERS)
def test_every_runner_that_can_be_suggested_is_recognised(name):
    assert read_call([*RUNNERS[name].words, "test/a_test.rb"]).name == name


def test_an_exit_code_of_its_own_decides():
    assert states("cd app && npm test", "Error: boom", 1) == ["failed"]
    assert states("npm test && go test ./...", "", 0) == ["passed", "passed"]


@given(
    st.lists(st.sampled_from([*"'\"\\\n;|&<>()# $", "cd ", "pytest ", "cat ", "sh -c ", "<<E", "\0", "a"]))
)
def test_any_text_can_be_read_as_a_command(parts):
    found = steps("".join(parts), Path("/nowhere"))
    assert files(found) == ([], [])
    assert all(run.state == "unknown" for run in runs(found, "", None))
