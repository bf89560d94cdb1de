"""Commands from memorix.toml, from the project's instructions and from claims; and which files are tests."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix import api
from memorix.workset.verify import said, verify_commands
from memorix.workset.verify.command import Command
from memorix.workset.workflow_operations import workflow_new

PYTHON = {
    "pyproject.toml": '[project]\nname = "a"\n[tool.pytest]\n',
    "tests/test_a.py": "def test_a(): pass\n",
}
VITEST = json.dumps({"scripts": {"test": "vitest run", "test:e2e": "vitest run -c e2e.ts"}})
WORKSPACE = {
    "pnpm-lock.yaml": "",
    "package.json": VITEST,
    "libs/ui/package.json": VITEST,
    "libs/ui/a.test.ts": "",
}
RUST = "#[test]\nfn works() {}\n"


@pytest.fixture
def suggest(make_repo, open_project):
    def suggest(files, test="tests/test_a.py", claim="", starts=()):
        project = open_project(make_repo(files, git=False))
        if claim:
            api.remember(project, claim)
        return [one.text for one in verify_commands(project.checkout(), starts, [test], "bugfix", project)]

    return suggest


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("- `uv run pytest <path> -k <name>` - one test\n- `uv run pytest --runslow`", "uv run pytest"),
        (
            "```sh\n# wrong\npytest\n# right\n$ PYTHONPATH=. pytest -v tests/  # all\n```",
            "PYTHONPATH=. pytest",
        ),
        ("Never run `pytest` directly; use\n`hatch test path/to/test.py`.", "hatch test"),
        ("Use `python -m pytest` instead of `uv run pytest`.", "python -m pytest"),
        ("| `./bin/test [file]` | Runs tests |", "./bin/test"),
        ("Don't forget to run `pip install -e . && tox -e py -- tests/test_x.py`.", "tox -e py --"),
    ],
)
def test_instructions_come_before_manifests(suggest, text, command):
    found = suggest({**PYTHON, "bin/test": "", "AGENTS.md": text})
    assert found == [f"{command} tests/test_a.py  # as AGENTS.md says"]


@pytest.mark.parametrize(
    "text",
    [
        "Tests are written with `pytest`.",
        "Run `./gone.sh test`, `make test` or `npm test`.",
        "Run `sudo pytest`, `pytest --snapshot-update` or `pytest $(cat list)`.",
        "Don't run `pytest` without arguments, as the whole suite is slow.",
        "`pytest` crashes on Windows. `pytest -n auto` is broken.",
        "`pytest` crashes in CI. Build the docs with `tox -e docs`.",
    ],
)
def test_a_passing_stale_or_harmful_mention_changes_nothing(suggest, text):
    assert suggest({**PYTHON, "AGENTS.md": text}) == [
        "pytest tests/test_a.py  # inferred from pyproject.toml"
    ]


@pytest.mark.parametrize(
    ("text", "recipe", "commands"),
    [
        ("Run `make test`.", "$(PYTHON) -m pytest", ["pytest tests/test_a.py", "make test"]),
        ("Run `make test`.", "./with-database.sh", ["make test", "pytest tests/test_a.py"]),
        ("Run `make test`, never `pytest`.", "pytest", ["make test"]),
        ("Run `make test T=tests/test_b.py`.", "pytest $(T)", ["make test T=tests/test_a.py"]),
        ("", "TZ=UTC pytest tests", ["TZ=UTC pytest tests/test_a.py"]),
    ],
)
def test_a_task_is_narrowed_where_that_is_known_to_work(suggest, text, recipe, commands):
    found = suggest({**PYTHON, "CLAUDE.md": text, "Makefile": f"test:\n\t{recipe}\n"})
    assert [one.partition("  #")[0] for one in found] == commands


def test_contributors_pages_count_and_of_a_readme_only_the_part_for_them(suggest):
    readme = "# Use it in tests\n\nRun `uv run pytest a.py`\n\n"
    readme += "## Development\n\n### Checks\n\nRun `python -m pytest`.\n"
    assert suggest({**PYTHON, "README.md": readme}) == [
        "python -m pytest tests/test_a.py  # as README.md says"
    ]
    guide = "Like this::\n\n    $ tox -e lint,py\n\nOr::\n\n    $ uv run pytest tests/test_b.py\n"
    assert suggest({**PYTHON, "CONTRIBUTING.rst": guide})[0].startswith("uv run pytest tests/test_a.py ")


@pytest.mark.parametrize(
    "claim",
    [
        "`cd libs/ui && pnpm test` crashes with a projects error.",
        "Running pnpm test inside libs/ui crashes at startup.",
        "If you run `pnpm run test` in libs/ui, it crashes before any test runs.",
        "`cd libs/ui && pnpm test <file>`: crashes when Vitest loads the projects.",
        "In `libs/ui`, vitest doesn't start.",
        "Don't run `pnpm test` from the package folder.",
        "cd libs/ui && pnpm test a.test.ts fails with 'Projects definition references a missing file'",
    ],
)
def test_what_a_claim_says_does_not_start_is_not_suggested(suggest, claim):
    found = suggest(WORKSPACE, "libs/ui/a.test.ts", claim)
    assert found == ["pnpm test libs/ui/a.test.ts  # inferred from package.json"]


@pytest.mark.parametrize(
    "claim",
    [
        "`pnpm test` in libs/ui crashes; run `pnpm vitest run <path>` from the repo root.",
        "Run tests from the root with pnpm vitest run <path>, not from libs/ui.",
    ],
)
def test_a_claim_comes_before_instructions(suggest, claim):
    (found,) = suggest({**WORKSPACE, "AGENTS.md": "Run `pnpm test <file>`."}, "libs/ui/a.test.ts", claim)
    assert found.startswith("pnpm vitest run libs/ui/a.test.ts  # as claim ")


@pytest.mark.parametrize(
    "claim",
    [
        "`pytest tests/test_a.py` fails since the pool was split.",
        "`pytest` fails if Redis is not running.",
        "pytest crashes with two files of one name.",
        "We use pytest for tests.",
    ],
)
def test_a_claim_about_something_else_changes_nothing(suggest, claim):
    assert suggest(PYTHON, claim=claim) == ["pytest tests/test_a.py  # inferred from pyproject.toml"]


def test_the_settings_overrule_all_and_say_what_they_refuse(make_repo, open_project):
    settings = '[verify]\ntest = ["cd web && npx jest {files}", "./go {files} -q"]\n'
    settings += 'checks = ["sudo make lint", "make style"]\n'
    files = {"a.py": "def parse(): ...", "web/a.test.js": "", "AGENTS.md": "Run `pytest`."}
    project = open_project(make_repo({**PYTHON, **files, "memorix.toml": settings}))
    found = verify_commands(
        project.checkout(), ["a.py"], ["tests/test_a.py", "web/a.test.js"], "bugfix", project
    )
    assert [one.command for one in found] == [
        "./go tests/test_a.py -q",
        "cd web && npx jest a.test.js",
        "make style",
    ]
    assert {one.note for one in found} == {"from memorix.toml"}
    assert "[verify] in memorix.toml is not used" in api.context(project, "Fix parse in a.py")["prompt"]


def test_starters_take_their_gates_from_the_same_place(make_repo, open_project):
    files = {
        **WORKSPACE,
        "package.json": json.dumps({"scripts": {"lint": "biome lint --write", "lint:check": "biome lint"}}),
        "libs/ui/a.ts": "",
        "libs/site/package.json": json.dumps({"scripts": {"lint": "next lint"}}),
        **{f"libs/site/{name}.ts": "" for name in "abc"},
        "AGENTS.md": "Run `pnpm vitest run <path>`. Lint with `pnpm lint`.",
    }
    project = open_project(make_repo(files))
    workflow_new(project, ["bugfix"])
    assert "`pnpm vitest run` and `pnpm run lint:check`" in next(project.home.rglob("bugfix.md")).read_text()


def jest(**settings):
    return {"package.json": json.dumps({"scripts": {"test": "jest"}, "jest": settings})}


def vitest(settings):
    return {"package.json": VITEST, "vitest.config.ts": f"export default {{ test: {{ {settings} }} }}"}


CRATE = "[package]\nname = 'a'\nautotests = false\n[[test]]\nname = 'it'\npath = 'tests/all.rs'\n"
CRATE += "[[bin]]\nname = 'a'\npath = 'core/main.rs'\n"
CASE = "def test_a(): pass\n"
# The last file is the test.
DISCOVERED = [
    (
        {"pytest.ini": "[pytest]\npython_files =\n  t/py/*.py", "t/py/a.py": CASE},
        "python -m pytest t/py/a.py",
    ),
    ({"setup.cfg": "[tool:pytest]\nnorecursedirs = t/samples", "t/samples/test_a.py": CASE}, None),
    ({"pytest.ini": "", "test_tools.py": "def make(): ..."}, None),
    ({**PYTHON, ".venv/bin/pytest": "", "test_a.py": CASE}, ".venv/bin/pytest test_a.py"),
    (
        {**jest(testMatch=["<rootDir>/t/**/?(*.)+(spec|it).[jt]s?(x)"]), "t/a.it.ts": "it()"},
        "npm test -- t/a.it.ts",
    ),
    ({**jest(testMatch=["**/t/*.js"]), "a.test.js": ""}, None),
    ({**jest(testRegex=r"\.spec\.js$"), "a.test.js": ""}, None),
    ({**jest(testPathIgnorePatterns=["<rootDir>/old/"]), "old/a.test.js": ""}, None),
    ({**jest(roots=["<rootDir>/src"]), "a.test.js": ""}, None),
    ({**jest(), "test/a.js": "it()"}, None),
    (
        {"package.json": VITEST, "vite.config.ts": "dts({ include: ['src'] }), test: {}", "a.test.ts": ""},
        "npm test -- a.test.ts",
    ),
    ({**vitest("coverage: { include: ['src/**'] }"), "a.test.ts": ""}, "npm test -- a.test.ts"),
    ({**vitest("include: ['src/**/*.{ts,js}']"), "a.test.ts": ""}, "npm run test:e2e -- a.test.ts"),
    ({**WORKSPACE, **vitest("projects: ['libs/*']"), "libs/ui/b.test.ts": ""}, "pnpm test libs/ui/b.test.ts"),
    (
        {
            "package.json": '{"scripts": {"build": "tsc", "test": "npm run build && ava t/*"}}',
            "t/a.js": "test()",
        },
        "npm run build && npx ava t/a.js",
    ),
    ({"Cargo.toml": CRATE, "tests/all.rs": "mod a;", "tests/a.rs": RUST}, "cargo test --test=it -- a::"),
    ({"Cargo.toml": CRATE, "tests/all.rs": "mod a;", "tests/b.rs": RUST}, None),
    ({"Cargo.toml": CRATE, "core/main.rs": "mod a;", "core/a/b.rs": RUST}, "cargo test --bin=a -- a::b::"),
    ({"go.mod": "", "a_test.go": "//go:build (slow || all) && !short && db\n"}, "go test -tags=slow,db ."),
    ({"go.mod": "", "a_test.go": "// +build slow\n"}, "go test -tags=slow ."),
    ({"go.mod": "", "a_test.go": "//go:build ignore\n"}, None),
    ({"go.mod": "", "a_plan9_test.go": ""}, None),
    ({"go.mod": "", "testdata/a_test.go": ""}, None),
    ({"pom.xml": "failsafe", "ITCart.java": "class ITCart { @Test }"}, "mvn verify -Dit.test=ITCart"),
    ({"Gemfile": "gem 'minitest'", "spec/a_spec.rb": ""}, "bundle exec ruby -Ilib -Ispec spec/a_spec.rb"),
    ({"a.gemspec": "rspec", "spec/a_spec.rb": ""}, "rspec spec/a_spec.rb"),
]


@pytest.mark.parametrize(("files", "command"), DISCOVERED, ids=range(len(DISCOVERED)))
def test_each_runner_finds_tests_by_its_own_rules(suggest, files, command):
    found = suggest(files, [*files][-1])
    assert [one.partition("  #")[0] for one in found] == ([command] if command else [])


def test_a_start_behind_a_build_tag_gets_it(suggest):
    files = {"go.mod": "", "a.go": "//go:build fast\n", "a_test.go": ""}
    found = suggest(files, "a_test.go", starts=["a.go"])
    assert [one.partition("  #")[0] for one in found] == ["go test -tags=fast .", "go vet -tags=fast ."]


def test_a_crates_unit_and_integration_tests_are_one_run(suggest):
    files = {"Cargo.toml": "[package]\nname='a'", "src/lib.rs": "", "src/a.rs": RUST, "tests/b.rs": RUST}
    assert suggest(files, "tests/b.rs", starts=["src/a.rs"])[0].startswith("cargo test --test=b --lib  #")


def test_automake_is_configured_first_only_where_it_has_not_been(suggest):
    files = {"configure.ac": "", "Makefile.am": "TESTS = t/run", "a.c": ""}
    assert suggest(files, "", starts=["a.c"])[0].startswith("autoreconf -i && ./configure && make check  #")
    files |= {"configure": "", "Makefile": ""}
    assert suggest(files, "", starts=["a.c"]) == ["make check  # inferred from Makefile.am"]


def test_a_makefile_that_knows_nothing_of_cmakes_tests_comes_second(suggest):
    files = {
        "Makefile": "test: demo",
        "CMakeLists.txt": "include(CTest)",
        "tests/CMakeLists.txt": "",
        "a.c": "",
    }
    assert "ctest" in suggest(files, "", starts=["a.c"])[0]


def test_a_workset_names_a_test_file_that_only_the_settings_show_to_be_one(make_repo, open_project):
    files = {
        "pyproject.toml": '[project]\n[tool.pytest]\npython_files = ["test_*.py", "testing/py/*.py"]',
        "lib/approx.py": "def approx_decimal(value): ...\n",
        "testing/py/approx.py": "from lib.approx import approx_decimal\n"
        "def test_a(): approx_decimal(1)\ndef test_b(): ...",
        "testing/test_other.py": "from lib import approx\ndef test_other(): ...",
    }
    workset = api.context(open_project(make_repo(files)), "approx_decimal rounds wrongly")
    assert workset["verify"][0]["command"].startswith("pytest testing/py/approx.py")


PIECES = [
    *"`\n #,;:(<>{'\"\0$",
    "```",
    "---",
    "cd ",
    "&& ",
    "pytest ",
    "npm test",
    "never ",
    "in ",
    " crashes",
    "-k ",
]


@given(st.lists(st.sampled_from([*PIECES, "Testing", "source ", "a/b.py", "A=", "timeout 1 ", "env "])))
def test_any_text_can_be_read_for_commands(pieces):
    text = "".join(pieces)
    found = [*said.in_claim(text), *said.in_document(text, "readme"), *said.in_document(text, "agents")]
    assert all(mention.call.program in mention.call.words for mention in found)


def test_a_name_is_never_left_to_the_shell_inside_a_templates_own_quotes():
    targets = ("tests/test_a.py", "tests/test_$(id).py")
    quoted = Command((), "memorix.toml", targets=targets, template='sh -c "pytest {files}"')
    plain = Command((), "memorix.toml", targets=targets, template="pytest {files}")
    assert quoted.line() == 'sh -c "pytest tests/test_a.py"'
    assert plain.line() == "pytest tests/test_a.py 'tests/test_$(id).py'"
