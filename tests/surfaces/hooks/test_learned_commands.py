"""Commands that hooks see an agent run, and what Worksets then suggest."""

import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from memorix import api
from memorix.capture.conversations.learned import list_commands
from memorix.surfaces.cli import cli
from memorix.workset.verify import verify_commands
from memorix.workset.verify.change import commands_for_change

PASSED, FAILED = "1 passed in 0.1s", "FAILED tests/test_pool.py::test_acquire\n1 failed in 0.1s"
TEST = "tests/test_pool.py"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def repo(repo):
    repo.write({"tests/test_other.py": "def test_it(): assert 1\n", ".gitignore": ".venv\n"})
    repo.commit("Add a test")
    return repo


@pytest.fixture
def suggested(project):
    return lambda test=TEST: [
        one.text for one in verify_commands(project.checkout(), [], [test], "bugfix", project)
    ]


def test_what_worked_is_suggested_to_the_next_conversation_with_its_file(agent, start):
    agent.shell("TZ=UTC timeout 60 uv run pytest -xq -p no:cov -k it tests/test_other.py 2>&1 | tail", PASSED)
    told = start().prompt("Pool.acquire crashes when connections run out")
    assert f"- TZ=UTC uv run pytest -p no:cov {TEST}  # worked here today" in told


@pytest.mark.parametrize(
    ("ran", "then"),
    [
        ("cd {root} && python3 -m pytest {root}/tests/test_other.py::test_it", "python3 -m pytest {test}"),
        ("export PYTHONPATH=$PWD/app && pytest --tb short", "PYTHONPATH=$PWD/app pytest {test}"),
        ("pip install -e . && pytest -m 'not slow' tests && git push", "pytest -m 'not slow' {test}"),
        ("source .venv/bin/activate && pytest", "source .venv/bin/activate && pytest {test}"),
        ("docker compose run --rm web pytest tests/", "docker compose run --rm web pytest {test}"),
        ("tox -e py -- tests/test_other.py", "tox -e py -- {test}"),
        ("cd tests && pytest test_other.py", "cd tests && pytest test_pool.py"),
    ],
)
def test_only_the_way_to_run_tests_is_learned(start, repo, suggested, ran, then):
    repo.write({".venv/bin/activate": ""})
    start().shell(ran.format(root=repo.root), PASSED)
    assert suggested() == [then.format(test=TEST) + "  # worked here today"]


@pytest.mark.parametrize(
    "command",
    [
        f"TOKEN={SECRET} pytest",
        "sudo pytest",
        "pytest --snapshot-update",
        "UPDATE_GOLDEN=1 pytest",
        "DATABASE_URL=postgres://db.example.com/shop pytest",
        'pytest -c "$CONFIG"',
        "source ./setup-everything.sh && pytest",
        "pytest --collect-only",
    ],
)
def test_what_is_unsafe_or_cannot_be_repeated_is_not_learned(start, project, command):
    start().shell(command, PASSED)
    assert list_commands(project) == {"commands": []}


def test_a_run_says_how_it_went_and_when(start, suggested, project, repo, open_project):
    assert suggested() == [f"python -m pytest {TEST}  # inferred from pyproject.toml"]
    start().shell(f"pytest -q {TEST}", FAILED, 1)
    assert suggested() == [f"pytest {TEST}  # failed here today"]
    start().pass_test()
    assert suggested() == [f"pytest {TEST}  # passed here today"]
    now = project.clock()
    project.clock = lambda: now + timedelta(days=3)
    assert suggested() == [f"pytest {TEST}  # passed here on {now:%F}"]
    project.clock = lambda: now + timedelta(days=200)
    assert "inferred" in suggested()[0]


def test_what_did_not_start_is_not_suggested_until_it_has(agent, suggested):
    agent.shell("python -m pytest tests/test_other.py | tail", "bash: line 1: python: command not found")
    assert suggested() == [f"pytest {TEST}  # inferred from pyproject.toml"]
    agent.shell("pytest", "zsh: command not found: pytest", 127)
    agent.shell("python3 -m pytest", "/usr/bin/python3: No module named pytest", 1)
    assert suggested() == []
    agent.shell("pytest", PASSED)
    assert suggested() == [f"pytest {TEST}  # worked here today"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest tests/test_typo.py", "ERROR: file or directory not found: tests/test_typo.py"),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov"),
        ("pytest --timeout=5", "pytest: error: unrecognized arguments: --timeout=5"),
        ("pytest -k nothing", "no tests ran in 0.1s"),
        ("pytest", "ImportError while loading conftest\nE   NameError: name 'Pool' is not defined"),
        ("pytest -s | head -3", "ValueError: printed by a test"),
        ("make && pytest", "make: *** No targets specified"),
    ],
)
def test_a_slip_or_a_broken_edit_rules_nothing_out(start, repo, suggested, command, output):
    start().shell("pytest", PASSED)
    repo.write({"app/pool.py": "x = 1\n"})
    start().shell(command, output, 2)
    assert suggested()[0].startswith(f"pytest {TEST} ")


def test_a_crash_in_a_package_leads_to_the_root_until_the_manifests_change(agent, repo, suggested):
    scripts = {"scripts": {"test": "vitest run"}}
    repo.write({"package.json": json.dumps(scripts), "web/package.json": json.dumps(scripts)})
    repo.write({"web/a.test.ts": "", "web/b.test.ts": ""})
    agent.shell(
        "cd web && npm test -- a.test.ts", "⎯⎯ Startup Error ⎯⎯\nError: Projects definition is wrong", 1
    )
    assert suggested("web/b.test.ts") == ["npm test -- web/b.test.ts  # inferred from package.json"]
    repo.write({"web/vitest.config.ts": "export default {}"})
    assert suggested("web/b.test.ts")[0].startswith("cd web && npm test -- b.test.ts")


def test_a_way_holds_only_for_its_own_package_and_language(start, repo, suggested):
    package = lambda name: json.dumps({"name": name, "scripts": {"test": "jest"}})  # noqa: E731
    repo.write({f"{name}/package.json": package(f"@x/{name}") for name in ("api", "web")})
    repo.write(dict.fromkeys(("api/a.test.js", "web/a.test.js", "web/b.test.js"), ""))
    start().shell("pnpm --filter @x/web test a.test.js", "Tests: 1 passed, 1 total")
    assert suggested("web/b.test.js") == ["pnpm --filter @x/web test b.test.js  # worked here today"]
    assert "inferred" in suggested("api/a.test.js")[0]
    assert "inferred" in suggested()[0]


def test_a_runner_that_goes_by_names_keeps_its_options(start, repo, suggested):
    repo.write({"go.mod": "", "a/a_test.go": "", "b/b_test.go": ""})
    start().shell("CGO_ENABLED=1 go test -race -v -run TestA ./a/...", "ok  \tx/a\t0.1s")
    assert suggested("b/b_test.go") == [
        "CGO_ENABLED=1 go test -race ./b  # worked here today; runs b_test.go"
    ]


@pytest.mark.parametrize(
    ("ran", "test", "then"),
    [
        (
            "cd t && python3 runtests.py --settings=lite forms",
            "t/a/test_b.py",
            "cd t && python3 runtests.py --settings=lite a.test_b",
        ),
        ("ruby -Ilib test/b_test.rb -n /adds/", "test/a_test.rb", "ruby -Ilib test/a_test.rb"),
        ("bin/rspec -e adds", "spec/a_spec.rb", "bin/rspec spec/a_spec.rb"),
        ("./mvnw -Pfast test -Dtest=BTest", "src/ATest.java", "./mvnw -Pfast test -Dtest=ATest"),
        ("cargo nextest run --release --test b", "tests/a.rs", "cargo nextest run --release --test=a"),
    ],
)
def test_each_runner_gets_the_new_test_in_its_own_words(start, repo, suggested, ran, test, then):
    repo.write(
        dict.fromkeys(("Gemfile", "pom.xml", "mvnw", "bin/rspec"), "") | {"Cargo.toml": "[package]\nname='a'"}
    )
    repo.write({"t/runtests.py": "if __name__ == '__main__': get_runner(parse_args())"})
    repo.write({test: "#[test] @Test\ndef test_it(): pass\n"})
    repo.commit("Add other runners")
    start().shell(ran)
    assert suggested(test) == [f"{then}  # worked here today"]


def test_commands_are_listed_forgotten_and_purged(start, project, repo, suggested):
    def run(*words):
        return CliRunner().invoke(cli, ["--project", str(repo.root), "commands", *words])

    agent = start()
    agent.fix_test()
    agent.shell("cd app && ruff check pool.py", "All checks passed!")
    check, test = json.loads(run("--json").output)["commands"]
    assert (check["command"], check["folder"], check["outcome"]) == ("ruff check pool.py", "app", "passed")
    assert (test["command"], test["runs"]) == (f"pytest {TEST}", 2)
    assert "passed in app: ruff check pool.py" in run().output
    assert run("forget", test["id"]).exit_code == 0
    assert "inferred" in suggested()[0]
    assert "No learned command" in str(run("forget", test["id"]).exception)
    api.forget(project, api.remember(project, "The pool is small.")["id"], purge=True)
    assert list_commands(project) == {"commands": []}
    assert not any(b"ruff check" in file.read_bytes() for file in project.home.glob("activity.db*"))


def test_a_change_knows_whether_its_tests_have_passed_since_the_last_edit(start, project, repo):
    def outcome():
        (found,) = commands_for_change(project, project.checkout(), ["app/pool.py"])
        assert TEST in found.command and " since the last edit" in found.note
        return found.note.partition(" since")[0]

    agent = start()
    agent.edit("app/pool.py", "pop()", "pop(0)")
    agent.shell("pytest -k release", PASSED)
    agent.shell("pytest tests/test_other.py", PASSED)
    agent.shell("git stash && pytest && git stash pop", PASSED)
    assert outcome() == "not run"
    agent.fail_test()
    assert outcome() == "failed"
    agent.shell("python -m pytest tests/", PASSED)
    repo.commit("Take the oldest")
    assert outcome() == "passed"
    agent.edit("app/pool.py", "pop(0)", "pop(1)")
    assert outcome() == "not run"
