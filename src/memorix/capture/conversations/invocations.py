"""The one table of runners, for recognising and for suggesting, and the parts of a call of one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from memorix.capture.conversations.shell import LAUNCHERS, for_matching


class Runner(NamedTuple):
    usual: str  # how we suggest it
    spelled: str  # a pattern for what follows its launchers
    endings: tuple[str, ...] = ()  # of the files that it is for; none if it may be for any
    # How it is told which tests to run. A `script` may or may not pass its arguments on, and
    # a runner of `tasks` has them among its options.
    takes: Literal["paths", "one path", "names", "tasks", "script"] = "script"
    is_test: bool = True

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.usual.split())


PYTHON = (".py", ".pyi")
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
JVM = (".java", ".kt", ".groovy", ".scala")
_RUBY, _PHP = (".rb",), (".php",)
_MANAGER = (
    r"(?:npm|pnpm|yarn|bun)(?: (?:--filter|-F|-w|--workspace|--prefix|-C|--dir|--cwd|workspace) (?!-)\S+"
    r"| -\S+)*"
)
_TASKS = r"(?:g?make|just|task|mise(?: run)?|invoke|inv|poe)(?: -[Cjf] (?!-)\S+| -\S+)*"
_TESTS = r"(?:(?:unit|e2e|integration)[-_:]?)?tests?(?:[-_:]\S+)?"
_LINTS = r"lint(?:[-_:]\S+)?|type-?check|check[-:]types|test:types|types|tsc"
# The first row that fits counts.
RUNNERS = {
    "pytest": Runner("pytest", r"pytest|py\.test", PYTHON, "paths"),
    "unittest": Runner("python -m unittest", "unittest", PYTHON, "paths"),
    "hatch": Runner("hatch test", "hatch test", PYTHON, "paths"),
    "django": Runner("python manage.py test", r"(?:manage\.py|django|django-admin) test", PYTHON, "names"),
    "tox": Runner("tox", "tox(?: run| r)?", PYTHON),
    "nox": Runner("nox", "nox", PYTHON),
    **{
        name: Runner(name, name, JAVASCRIPT, "paths")
        for name in ("jest", "mocha", "ava", "tap", "tape", "jasmine", "borp")
    },
    "vitest": Runner("vitest", "vitest(?: run)?", JAVASCRIPT, "paths"),
    **{
        name: Runner(f"{name} --test", rf"{name}(?=(?: \S+)*? --test(?!\S))", JAVASCRIPT, "paths")
        for name in ("node", "tsx")
    },
    **{
        name: Runner(f"{name} test", f"{name} test", JAVASCRIPT, "paths")
        for name in ("bun", "deno", "playwright", "react-scripts")
    },
    "npm check": Runner(
        "npm run lint", rf"{_MANAGER}(?: run)? (?:{_LINTS}|check)", JAVASCRIPT, is_test=False
    ),
    "npm": Runner(
        "npm test",
        rf"npm t|{_MANAGER}(?: run)? (?:test|unit|e2e)\S*|{_MANAGER} run (?:jest|mocha|vitest)\S*",
        JAVASCRIPT,
    ),
    "nx": Runner(
        "npx nx test", r"nx (?:test|run \S+:test\S*|(?:run-many|affected)(?: \S+)*? (?:--targets?=)?test)"
    ),
    "turbo": Runner("npx turbo run test", r"(?:turbo|lerna)(?: run)? test\S*|ng test", JAVASCRIPT),
    "go": Runner("go test", "go test|gotestsum", (".go",), "names"),
    "cargo": Runner("cargo test", r"cargo(?: \+\S+)? (?:test|nextest run)", (".rs",), "names"),
    "maven": Runner("mvn test", r"mvnw?(?: \S+)*? (?:test|verify)", JVM, "tasks"),
    "gradle": Runner("gradle test", r"gradlew?(?: \S+)*? \S*(?:[tT]ests?|check)", JVM, "tasks"),
    "sbt": Runner("sbt test", r"sbt (?:\S+/)?test(?:Only)?", JVM),
    "rspec": Runner("bundle exec rspec", "rspec", _RUBY, "paths"),
    "rails": Runner("bundle exec rails test", "rails test", _RUBY, "paths"),
    "ruby": Runner(
        "bundle exec ruby -Ilib -Itest",
        r"ruby(?=(?: -I (?!-)\S+| -\S+)* (?:\S*/)?(?:\w+_(?:test|spec)|(?:test|spec)_\w+)\.rb)",
        _RUBY,
        "one path",
    ),
    "rake": Runner("bundle exec rake test", r"rake (?:test|spec)\S*", _RUBY),
    "pest": Runner("vendor/bin/pest", "pest|artisan test", _PHP, "paths"),
    "phpunit": Runner("vendor/bin/phpunit", "phpunit", _PHP, "one path"),
    "composer": Runner("composer test", rf"composer(?: run(?:-script)?)? (?:{_TESTS}|phpunit)", _PHP),
    "swift": Runner("swift test", "swift test", (".swift",), "names"),
    "dotnet": Runner("dotnet test", "dotnet test", (".cs", ".fs"), "names"),
    "mix": Runner("mix test", "mix test", (".ex", ".exs"), "paths"),
    "flutter": Runner("flutter test", "flutter test", (".dart",), "paths"),
    "dart": Runner("dart test", "dart test", (".dart",), "paths"),
    "bats": Runner("bats", "bats", (".bats", ".sh", ".bash"), "paths"),
    "ctest": Runner("ctest", "ctest"),
    "meson": Runner("meson test", "meson test|bazel(?:isk)? test|zig build test"),
    "make": Runner("make test", rf"{_TASKS} (?:{_TESTS}|check)"),
    "own": Runner(
        "./run_tests.sh",
        r"(?:run[-_]?|(?<=/))tests?(?:\.py)?|(?:run[-_]?)?tests?\.(?:sh|ps1)|[\w-]+\.(?:sh|py) tests?"
        r"|(?<=run )(?:[\w-]+:)?tests?",
    ),
    "make check": Runner("make lint", rf"{_TASKS} (?:{_LINTS})", is_test=False),
    **{
        usual: Runner(usual, usual.rpartition("/")[2].removeprefix("bundle exec "), endings, "paths", False)
        for endings, usuals in (
            (PYTHON, ("ruff check", "flake8", "pylint", "mypy", "pyright")),
            (_RUBY, ("bundle exec rubocop", "bundle exec standardrb")),
            (_PHP, ("vendor/bin/phpstan analyse", "vendor/bin/psalm")),
            ((".swift",), ("swiftlint lint",)),
            ((".sh",), ("shellcheck",)),
        )
        for usual in usuals
    },
    "go vet": Runner("go vet", "go vet", (".go",), "names", False),
    "golangci-lint": Runner("golangci-lint run", "golangci-lint run", (".go",), "names", False),
    "clippy": Runner("cargo clippy", r"cargo(?: \+\S+)? clippy", (".rs",), "names", False),
}
# Most commands hold none of these, and then the patterns are never compiled.
HINT = (
    r"(?i)test|[tn]ox|jest|mocha|spec|unit|pest|bats|check|verify|lint|jasmine|e2e|flake8|mypy|pyright|clippy"
    r"|rubocop|standardrb|phpstan|psalm|\b(?:npm t|ava|tape?|borp|vet|types|tsc)\b"
)
_RUNS_NONE = (
    r"-h|--(?:help|version|co|collect-only|no-run|list|listTests|list-tests|listenvs|dry-run|fixtures)"
    r"|-DskipTests.*"
)
# With these a run rewrites what it should compare with, or waits for a person.
_NO_CHECK = (
    r"-u|--?(?:update\S*|fix|write|bless|accept|snapshot-update|force-regen|regen\S*|autocorrect\S*|record\S*"
    r"|watch|watchAll|ui|pdb|trace|inspect\S*|inline-snapshot=\S+)|(?i:\w*(?:update|bless|regen|record)\w*=.*)"
    r"|\w+=overwrite|(?:test|lint)\S*[:_-](?:watch|update|fix|debug|ui)\S*"
)
# Options that choose among the tests, and those that only change how a run prints, stops or repeats.
_SELECTS = (
    r"-[mtg]|-[qvxs]*k|-k\w+|-(?:run|skip|bench|fuzz|pl|am|R|E|Dtest|Dit\.test)|--(?:grep|filter|name|example|tests?|lib"
    r"|bins?|doc|package|workspace|all|all-targets|exclude|testNamePattern|test-name-pattern|testPathPatterns?"
    r"|match|lf|last-failed|sw|deselect|only-failures|onlyChanged|changed|shard|tag|group|testsuite|project"
    r"|ignore|ignore-glob|fgrep|only|plain-name|stepwise|findRelatedTests)"
)
_ALSO_SELECTS = {"ruby": "-n", "rails": "-n", "dart": "-n", "rspec": "-e", "mocha": "-f", "bats": "-f"}
_ALSO_SELECTS |= dict.fromkeys(("cargo", "clippy", "gradle"), "-p")
_SHOWS = (
    r"-[qvxsl]+|-r[fEsxXpPaAN]+|-(?:cover\w*|json|failfast|count)|-D\w+\.failIfNo\w+|--(?:quiet|verbos\w+|no-header"
    r"|tb|(?:no-)?colou?rs?|maxfail|exitfirst|failfast|bail|nocapture|capture|no-fail-fast|durations|silent"
    r"|(?:test-)?reporters?|cov|cov-\w+|coverage\S*|disable-warnings|ff|log-cli-level|junit-?xml|basetemp|seed"
    r"|showlocals|output-on-failure|info|stacktrace)"
)
_SWITCH = (
    r"-[qvxslAibB]+|-[rnjIPDW]\S+|-(?:race|short|am)|--(?:run|test|recursive|exit|bail|check-leaks|coverage"
    r"|verbose|quiet|silent|ci|colors?|runInBand|passWithNoTests|globals|forceExit|enable-source-maps|lf|lib"
    r"|release|offline|locked|all|all-\w+|workspace|keepdb|(?:no|allow|experimental)-?.*)"
)
_HAS_A_VALUE = (
    r"-[cCeIknmoprtgW]|-(?:run|pl)|--(?:config\S*|rootdir|ignore\S*|deselect|require|import|loader|project|file"
    r"|settings|grep|filter|basetemp|junit-?xml|test-dir|manifest-path|bootstrap|cov)"
)
PLACEHOLDER = r"[<‹{\[]\S*[>}\]]\S*|(?=\S*[<‹{])(?=\S*[>}])\S*|(?:\S*/)?path/to\S*|[A-Z_]*(?:FILE|PATH)S?"
_PLACE = rf"{PLACEHOLDER}|.*(?:/|::).*|.*\.[a-z]{{1,5}}(?::\d+)?|\.|tests?|testing|spec"


class Call(NamedTuple):
    """`CI=1 uv run pytest | -n auto | -k slow | tests/test_a.py`: head, options, selection, targets."""

    name: str  # of its runner
    head: tuple[str, ...]
    options: tuple[str, ...]  # that may be needed for any file
    selection: tuple[str, ...]
    targets: tuple[str, ...]
    words: tuple[str, ...]
    spelling: str  # of the runner alone
    arguments: tuple[str, ...]  # all that follows it

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.name]

    @property
    def way(self) -> tuple[str, ...]:
        """What stays when other tests are run."""
        return (*self.head, *self.options)

    @property
    def start(self) -> tuple[str, ...]:
        """Its head, which is the same for `npm test` and `npm run test`."""
        return tuple(word for word in self.head if word != "run")

    @property
    def program(self) -> str:
        return next(word for word in self.head if word != "env" and not re.match(r"\w+=", word))

    @property
    def is_check(self) -> bool:
        """Whether its result says anything of the code."""
        return not any(re.fullmatch(_NO_CHECK, word) for word in self.words if not word.endswith("=false"))


def read_call(words: Sequence[str]) -> Call | None:
    """None unless it runs tests, or a linter or type checker."""
    return _read(tuple(words))


@lru_cache(maxsize=1024)
def _read(words: tuple[str, ...]) -> Call | None:
    line = for_matching(words)
    line = re.sub(r"(?i)\.(?:exe|bat|cmd)(?!\S)", "", line) if re.search(HINT, line) else ""
    if not line or any(re.fullmatch(_RUNS_NONE, word) for word in words):
        return None
    if not (found := _pattern().match(line)):
        return None
    group = str(found.lastgroup)
    name, start = [*RUNNERS][int(group[1:])], line[: found.start(group)].count(" ")
    end = start + 1 if RUNNERS[name].takes == "tasks" else found[0].count(" ") + 1
    parts: dict[str, list[str]] = {"options": [], "selection": [], "targets": [], "shows": []}
    for kind, own in _arguments(name, words[end:]):
        parts[kind] += own
    options, selection, targets, _ = map(tuple, parts.values())
    rest = words[found[0].count(" ") + 1 :]
    return Call(name, _plain(words[:end]), options, selection, targets, words, found[group], rest)


def grouped(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Each option with its value, and each other word alone."""
    at = 0
    while at < len(words):
        word, following = words[at], words[at + 1 : at + 2] or ["-"]
        has_value = re.fullmatch(r"--?\w[^=]*", word) and not following[0].startswith("-")
        if has_value and not re.fullmatch(_HAS_A_VALUE, word):
            has_value = not re.fullmatch(_SWITCH, word) and not re.fullmatch(_PLACE, following[0])
        yield words[at : (at := at + 1 + bool(has_value))]


@cache
def _pattern() -> re.Pattern[str]:
    rows = "|".join(f"(?P<r{at}>{runner.spelled})" for at, runner in enumerate(RUNNERS.values()))
    launchers = rf"(?:(?:{LAUNCHERS}|(?:ba)?sh|node(?= \S*/)) ){{0,8}}?"
    return re.compile(rf"{launchers}(?:\S*/|(?<=run )[\w-]+:)?(?:{rows})(?!\S)")


def _plain(head: Sequence[str]) -> tuple[str, ...]:
    """Without what only times the run."""
    line = re.sub(r"(?:^|(?<=\0))(?:time|nice|timeout(?:\0-[^\0]+)*\0\d[^\0]*)\0", "", "\0".join(head))
    return tuple(line.split("\0"))


def _arguments(name: str, words: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    takes = RUNNERS[name].takes
    if name in ("cargo", "clippy") and "--" in words:  # the rest is for the tests' own program
        at = words.index("--")
        words, rest = words[:at], words[at + 1 :]
        yield "selection", [word for word in rest if name == "cargo" and not word.startswith("--no")]
    for own in grouped(words):
        option, value = own[0].partition("=")[0], own[-1]
        # Whatever the option, a value like this is the name of a test.
        names_a_test = len(own) > 1 and re.fullmatch(r"Test\w+|(?!not ).+ .+", value)
        if names_a_test or option == _ALSO_SELECTS.get(name):
            yield "selection", own
        elif (name, option) in (("node", "--test"), ("tsx", "--test"), ("nox", "-s")):
            yield "options", own
        elif re.fullmatch(_SELECTS, option):
            # What is always left out, such as tests that need a network, is part of the way.
            yield "options" if option == "-m" and value.startswith("not ") else "selection", own
        elif option.startswith("-"):
            is_shown = re.fullmatch(_SHOWS, option) or (name == "unittest" and "discover" in words)
            yield "shows" if is_shown else "options", own
        elif takes == "tasks" or (name, value) == ("unittest", "discover"):
            yield "selection" if value.count(":") > 1 else "shows", own
        elif re.match(r"[A-Z_]+=", value) and not re.fullmatch(_PLACE, value.partition("=")[2]):
            yield "options", own
        else:
            yield "targets", own
