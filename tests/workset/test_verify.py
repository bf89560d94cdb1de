import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from memorix.capture.conversations.runners import runs
from memorix.capture.conversations.shell import steps
from memorix.workset.verify import verify_commands

PYTEST = "def test_it(): pass\n"
UNITTEST = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n"
PROJECT = '[project]\nname = "app"\n'
JUNIT = "class CartTest { @Test void adds() {} }"
RUST = "#[test]\nfn works() {}\n"


def package(manager=None, **scripts):
    named = {"packageManager": manager} if manager else {}
    return json.dumps({"scripts": {name.replace("_", ":"): line for name, line in scripts.items()}, **named})


def workflow(command):
    return {".github/workflows/ci.yml": f"jobs:\n  a:\n    steps:\n      - run: |\n          {command}\n"}


def is_recognised(command):
    return [run.state for run in runs(steps(command, Path()), "", 0)] == ["passed"]


@pytest.fixture
def suggest(make_repo, open_project):
    def suggest(files, starts=(), tests=(), lens="bugfix"):
        repo = make_repo({**dict.fromkeys([*starts, *tests], ""), **files}, git=False)
        project = open_project(repo)
        return verify_commands(project.checkout(), starts, tests, lens, project)

    return suggest


# The last file is the test.
NARROWED = {
    "pytest tests/test_a.py": {"pyproject.toml": PROJECT + "[tool.pytest]", "tests/test_a.py": UNITTEST},
    "python -m pytest test_a.py": {"requirements-dev.txt": "pytest==8", "test_a.py": UNITTEST},
    "python -m pytest ci/test_a.py": {**workflow("pytest -q"), "ci/test_a.py": UNITTEST},
    "python -m unittest tests/test_a.py": {"setup.py": "", "tests/test_a.py": UNITTEST},
    "poetry run pytest test_a.py": {"pyproject.toml": PROJECT, "poetry.lock": "", "test_a.py": PYTEST},
    "uv run --group=qa pytest test_a.py": {
        "pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["pytest-cov"]\nqa = ["pytest>=8"]',
        "uv.lock": "",
        "test_a.py": PYTEST,
    },
    "hatch run qa:pytest test_a.py": {
        "pyproject.toml": PROJECT + '[tool.hatch.envs.qa]\ndependencies = ["pytest"]',
        "test_a.py": PYTEST,
    },
    "cd api && pytest test_a.py": {"api/pyproject.toml": PROJECT, "api/test_a.py": PYTEST},
    "python tests/runtests.py forms.test_a": {
        "tests/runtests.py": "if __name__ == '__main__': get_runner(parser.parse_args())",
        "tests/forms/test_a.py": UNITTEST,
    },
    "python bin/test lib/test_a.py": {"bin/test": "#!/usr/bin/python\nparse_args()", "lib/test_a.py": PYTEST},
    "cd site && python manage.py test shop.tests": {
        "site/manage.py": "import django",
        "site/shop/tests.py": "",
    },
    "npm test -- --run a.test.ts": {"package.json": package(test="vitest"), "a.test.ts": ""},
    "bun run test a.test.ts": {"package.json": package(test="tsc && jest"), "bun.lock": "", "a.test.ts": ""},
    "yarn run test:unit a.test.js": {
        "package.json": package(
            "yarn@4.1.0", test="run-s test:*", test_e2e="playwright test", test_unit="jest"
        ),
        "a.test.js": "",
    },
    "env TZ=UTC npx mocha --require test/env.js --exit test/a.js": {
        "package.json": package(
            test="cross-env TZ=UTC nyc mocha --require test/env.js --exit 'test/**/*.js'"
        ),
        "test/a.js": "it('works')",
    },
    "npm run e2e -- a.spec.ts": {
        "package.json": package(test="jest", e2e="playwright test"),
        "a.spec.ts": "import { test } from '@playwright/test'",
    },
    "bun test rt/bun/a.test.ts": {
        "package.json": package(test="vitest run", test_bun="bun test rt/bun/*"),
        "rt/bun/a.test.ts": "",
    },
    "cd libs/ui && pnpm test a.test.ts": {
        "package.json": package(test="turbo run test"),
        "pnpm-lock.yaml": "",
        "libs/ui/package.json": package(test="jest"),
        "libs/ui/a.test.ts": "",
    },
    "npm test -- libs/ui/a.test.ts": {
        "package.json": package(test="jest"),
        "libs/ui/package.json": "{}",
        "libs/ui/a.test.ts": "",
    },
    "deno test a_test.ts": {"deno.json": "{}", "a_test.ts": "Deno.test('a', () => {})"},
    "go test ./db": {"go.mod": "", "db/a_test.go": "//go:build linux && !race\n"},
    "cd svc && go test -tags=slow .": {"svc/go.mod": "", "svc/a_test.go": "//go:build slow\n"},
    "cargo test -p net --features=full,tls --test=dial": {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
        "crates/net/Cargo.toml": '[package]\nname = "net"\n[features]\nfull = ["io"]\nio = []\ntls = []',
        "crates/net/tests/dial.rs": '#![cfg(all(feature = "io", feature = "tls", not(miri)))]\n' + RUST,
    },
    "cargo test --test=it -- dial::": {
        "Cargo.toml": "[package]\nname='a'",
        "tests/it/main.rs": "",
        "tests/it/dial.rs": RUST,
    },
    "cargo test --lib -- net::": {
        "Cargo.toml": "[package]\nname='a'",
        "src/lib.rs": "",
        "src/net/mod.rs": RUST,
    },
    "./mvnw test -Dtest=CartTest": {"pom.xml": "", "mvnw": "", "src/test/java/CartTest.java": JUNIT},
    "mvn test -pl web -am -Dsurefire.failIfNoSpecifiedTests=false -Dtest=CartTest": {
        "pom.xml": "<module>core</module><module>web</module>",
        "web/pom.xml": "<dependency><version>${project.version}</version></dependency>",
        "web/src/test/java/CartTest.java": JUNIT,
    },
    "./gradlew -p web test --tests=CartTest": {
        "settings.gradle.kts": "",
        "gradlew": "",
        "web/build.gradle.kts": "",
        "web/src/test/kotlin/CartTest.kt": JUNIT,
    },
    "bundle exec rspec spec/a_spec.rb": {"Gemfile": "", "spec/a_spec.rb": ""},
    "bundle exec rails test test/a_test.rb": {"Gemfile": "gem 'rails'", "test/a_test.rb": ""},
    "vendor/bin/phpunit tests/ATest.php": {"composer.json": '{"phpunit/phpunit": 1}', "tests/ATest.php": ""},
    "swift test --filter=CartTests": {
        "Package.swift": "",
        "Tests/Shop/CartTests.swift": "class CartTests { func testAdds() {} }",
    },
    "dotnet test t/T.csproj --filter=CartTests": {
        "t/T.csproj": "xunit",
        "t/CartTests.cs": "class CartTests { [Fact] void Adds() {} }",
    },
    "./gradlew allTests": {
        "gradlew": "",
        "build.gradle.kts": 'kotlin("multiplatform")',
        "src/nativeTest/CartTest.kt": JUNIT,
    },
    "cd demo && pytest test_a.py": {
        "pyproject.toml": PROJECT,
        "uv.lock": "",
        "demo/pyproject.toml": PROJECT,
        "demo/test_a.py": PYTEST,
    },
    "cd libs/a && uv run pytest test_a.py": {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]',
        "uv.lock": "",
        "libs/a/pyproject.toml": PROJECT,
        "libs/a/test_a.py": PYTEST,
    },
}


@pytest.mark.parametrize("command", NARROWED)
def test_a_test_file_gets_its_projects_runner_and_is_named(command, suggest):
    *_, test = NARROWED[command]
    (found,) = suggest(NARROWED[command], tests=[test])
    assert found.command == command
    assert is_recognised(command)
    assert test in found.command + found.reason.text


WHOLE = {
    "make check": {"Makefile": "test := 1\ncheck: all\n"},
    "just test": {"justfile": "test *args:\n  run"},
    "cmake -B build && cmake --build build && ctest --test-dir build": {"CMakeLists.txt": "include(CTest)"},
    "tox -e py": {"tox.ini": "[testenv]"},
    "nox -s tests": {"noxfile.py": "def tests(session): ..."},
    "meson test -C out": workflow("pip install test-tools\n          meson test -C out"),
    "./run_tests.sh": {".gitlab-ci.yml": "unit:\n  script:\n  - echo test\n  - './run_tests.sh'\n"},
}


@pytest.mark.parametrize("command", WHOLE)
def test_without_a_covering_test_the_projects_own_command_is_given(command, suggest):
    assert [found.command for found in suggest(WHOLE[command], ["main.c"])] == [command]
    assert is_recognised(command)


DOCUMENTS = {
    "make -C docs html": {"docs/conf.py": "# Sphinx", "docs/Makefile": "html:\n"},
    "sphinx-build docs docs/_build/html": {"docs/conf.py": "html_theme = 'a'"},
    "mkdocs build --strict": {"mkdocs.yml": "", **workflow("mkdocs build --strict")},
    "npm run docs:build": {"package.json": package(docs_build="vitepress build docs", test="jest")},
}


@pytest.mark.parametrize("command", DOCUMENTS)
def test_a_page_gets_the_documentation_build(command, suggest):
    assert [found.command for found in suggest(DOCUMENTS[command], ["docs/a.md"])] == [command]


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"pytest.ini": ""}, "tests/models.py"),
        ({"package.json": package(test='echo "Error: no test specified" && exit 1')}, "a.test.js"),
        ({"package.json": package(test="jest"), "a.test.ts": "Deno.test()"}, "a.test.ts"),
        ({"Cargo.toml": "[package]\nname='a'", "tests/a.rs": "#![cfg(unstable)]\n" + RUST}, "tests/a.rs"),
        ({"pom.xml": "", "CartTest.java": "abstract " + JUNIT}, "CartTest.java"),
        ({}, "a_test.go"),
        ({"pytest.ini": ""}, "app/testing.py"),
        ({"pytest.ini": "", "tests/input/unused.py": PYTEST}, "tests/input/unused.py"),
        ({"t/T.csproj": "xunit", "t/FakeSink.cs": "class FakeSink {}"}, "t/FakeSink.cs"),
    ],
)
def test_there_is_no_command_that_would_run_nothing(files, test, suggest):
    assert suggest(files, tests=[test]) == []


def test_a_ci_step_that_needs_its_surroundings_is_not_copied(suggest):
    assert suggest(workflow("ctest -C ${{ matrix.type }}\n          curl x | sh -s test"), ["main.c"]) == []


@pytest.mark.parametrize(
    ("lens", "checks"),
    [("question", []), ("bugfix", ["ruff check a.py"]), ("refactor", ["ruff check a.py", "mypy a.py"])],
)
def test_tests_share_one_command_and_the_lens_sets_the_checks(lens, checks, suggest):
    files = {"pyproject.toml": PROJECT + "[tool.pytest]\n[tool.ruff.lint]\n[tool.mypy]"}
    found = suggest(files, ["a.py"], ["test_b.py", "test_a.py"], lens)
    assert [each.command for each in found] == ["pytest test_b.py test_a.py", *checks]


def test_a_script_that_rewrites_files_is_no_check(suggest):
    files = {"package.json": package(lint="eslint --fix .", typecheck="tsc --noEmit")}
    assert [each.command for each in suggest(files, ["a.ts"], lens="review")] == ["npm run typecheck"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_awkward_paths_reach_the_runner_as_files(suggest, tmp_path):
    tests = ["-x/test_a.py", "it's $(here); ok/test_b.py", "测试/test_c.py"]
    (found,) = suggest(dict.fromkeys(tests, PYTEST), tests=tests)
    command = found.command.replace("python", shlex.quote(sys.executable), 1)
    assert "3 passed" in subprocess.check_output(command, shell=True, cwd=tmp_path / "project", text=True)


BROKEN = [
    b"<<<<<<< HEAD\n{",
    b"[1]",
    b"\0\xff",
    b"[" * 5000,
    b'{"scripts": {"test": 1}, "packageManager": []}',
]
BROKEN += [b"tool = 1\ntest = [1]\npackage = {name = 2}\nworkspace = {members = 3}\nfeatures = {full = 4}"]


@pytest.mark.parametrize("content", BROKEN, ids=range(len(BROKEN)))
def test_a_broken_manifest_costs_no_other_command(content, suggest):
    files = dict.fromkeys(
        ["pyproject.toml", "uv.lock", "package.json", "Cargo.toml", ".gitlab-ci.yml"], content
    )
    files |= {"go.mod": "", "test_a.py": PYTEST, "tests/a.rs": RUST}
    found = suggest(files, ["a.ts"], ["a_test.go", "test_a.py", "a.test.ts", "tests/a.rs"])
    assert found[0].command == "go test ."


def test_an_edited_manifest_is_read_again_however_it_was_saved(make_repo, open_project):
    repo = make_repo({"package.json": package(test="jest"), "a.test.js": ""})
    project = open_project(repo)

    def suggested():
        return verify_commands(project.checkout(), [], ["a.test.js"], "bugfix", project)[0].command

    assert suggested().startswith("npm ")
    repo.write({"package.json": package("pnpm@9", test="jest").encode("utf-16")})
    assert suggested().startswith("pnpm ")


def test_a_build_file_that_ends_in_txt_is_no_document(suggest):
    (found,) = suggest({"CMakeLists.txt": "include(CTest)"}, starts=["CMakeLists.txt"])
    assert "ctest" in found.command
    files = {"package.json": package(docs_build="vitepress build")}
    assert suggest({**files, "CMakeLists.txt": ""}, starts=["requirements.txt"]) == []


def test_a_package_whose_manifest_does_not_parse_does_not_get_anothers_commands(suggest):
    files = {
        "package.json": package(test="mocha", lint="eslint ."),
        "web/package.json": package(test="jest") + ",",
        "pyproject.toml": PROJECT + "[tool.pytest]",
        "web/test_build.py": PYTEST,
    }
    found = suggest(files, ["web/cart.js"], ["web/cart.test.js", "web/test_build.py"])
    assert [one.command for one in found] == ["pytest web/test_build.py"]
