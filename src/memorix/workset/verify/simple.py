"""The ecosystems that one line of a table describes, and a project's catch-all test command."""

import re
from typing import NamedTuple

from memorix.workset.verify.command import Command, folder_of, operand, stem_of
from memorix.workset.verify.manifests import Manifests


class _Runner(NamedTuple):
    test: str  # a test's path matches this
    files: tuple[str, ...]  # the nearest of these is where it runs
    holds: str  # and matches this
    words: str
    target: str = "{path}"  # or `{one}` path a run, or the file's `{name}`; empty if it can't be narrowed
    option: str = ""
    separator: str = ""


_COMPOSER, _PHPUNIT = ("composer.json",), ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_RUNNERS = (
    _Runner(r"_spec\.rb$", ("Gemfile",), "", "bundle exec rspec"),
    _Runner(r"_test\.rb$", ("Gemfile",), r"""^gem ["']rails["']""", "bundle exec rails test"),
    _Runner(r"(?:_test|/(?:test|spec)_\w+)\.rb$", ("Gemfile",), "", "bundle exec ruby -Ilib -Itest", "{one}"),
    _Runner(r"Test\.php$", _COMPOSER, '"pestphp/pest"', "vendor/bin/pest"),
    _Runner(r"Test\.php$", _PHPUNIT + _COMPOSER, "phpunit", "vendor/bin/phpunit", "{one}"),
    _Runner(r"Tests?\.swift$", ("Package.swift",), "", "swift test", "--filter={name}"),
    _Runner(r"\.cs$", ("*.csproj",), "(?i)test|unit", "dotnet test {file}", "{name}", "--filter=", "|"),
    _Runner(r"_test\.exs$", ("mix.exs",), "", "mix test"),
    _Runner(r"_test\.dart$", ("pubspec.yaml",), "sdk: flutter", "flutter test"),
    _Runner(r"_test\.dart$", ("pubspec.yaml",), "", "dart test"),
    _Runner(r"\.scala$", ("build.sbt",), "", "sbt test", ""),
)
# By a source file's ending: the file to look for, what it must hold, and the command.
_SUITES = {
    ".rb": (
        (".rspec", "", "bundle exec rspec"),
        ("Rakefile", r"TestTask|task :test", "bundle exec rake test"),
    ),
    ".php": (
        ("composer.json", r'"test" *:', "composer test"),
        ("composer.json", "phpunit", "vendor/bin/phpunit"),
    ),
    ".swift": (("Package.swift", "testTarget", "swift test"),),
    ".cs": (("*.sln", "", "dotnet test {file}"), ("*.slnx", "", "dotnet test {file}")),
    ".ex": (("mix.exs", "", "mix test"),),
}
_CHECKS = {
    ".rb": ((".rubocop.yml", "bundle exec rubocop"), (".standard.yml", "bundle exec standardrb")),
    ".php": (("phpstan.neon*", "vendor/bin/phpstan analyse"), ("psalm.xml*", "vendor/bin/psalm")),
    ".swift": ((".swiftlint.yml", "swiftlint lint"),),
    ".sh": ((".shellcheckrc", "shellcheck"),),
}
_TASK_FILES = {
    "Makefile": "make",
    "GNUmakefile": "make",
    "makefile": "make",
    "justfile": "just",
    "Justfile": "just",
}
# One plain command: no variable, pipe or template, and no step that only prepares for the tests.
_CI_TEST = (
    r"^(?!.*\b(?:install|add|echo|cd|cp|mv|rm|mkdir|git|curl|wget|sudo)\b|test |-|.*: )"
    r"(?=.*(?:\b|_)c?tests?\b)[\w ./:=,-]{1,80}$"
)


def test(manifests: Manifests, path: str) -> Command | None:
    if path.endswith(".bats"):
        return Command(("bats",), path, targets=(operand(path),))
    for runner in _RUNNERS:
        file = manifests.nearest(path, *runner.files) if re.search(runner.test, path) else None
        if file and manifests.find(file, runner.holds) is not None:
            name = stem_of(path).partition(".")[0]
            if "{name}" in runner.target and not _is_test_class(manifests, path, name):
                return None  # a filter that matches nothing passes
            words, folder = _located(runner.words, file)
            if runner.target == "{one}":  # it takes a single file, so each gets a run of its own
                return Command(words, file, folder, (operand(path, folder),), joins=False)
            target = runner.target.format(path=operand(path, folder), name=name)
            return Command(words, file, folder, (target,) if target else (), runner.option, runner.separator)
    return None


def _is_test_class(manifests: Manifests, path: str, name: str) -> bool:
    declared = manifests.find(path, rf"\b(?:class|struct|extension) \w*{re.escape(name)}")
    return bool(declared and manifests.find(path, r"\[\w*(?:Fact|Theory|Test)|func test|@Test\b"))


def suite(manifests: Manifests, path: str) -> Command | None:
    for name, holds, line in _SUITES.get(path[path.rfind(".") :], ()):
        file = manifests.nearest(path, name)
        if file and manifests.find(file, holds) is not None:
            words, folder = _located(line, file)
            return Command(words, file, folder)
    return None


def checks(manifests: Manifests, path: str) -> list[Command]:
    return [
        Command(tuple(line.split()), file, folder_of(file), (operand(path, folder_of(file)),))
        for name, line in _CHECKS.get(path[path.rfind(".") :], ())
        if (file := manifests.nearest(path, name))
    ]


def task(manifests: Manifests, path: str, *names: str) -> Command | None:
    """The first of these targets that the nearest Makefile or justfile has."""
    for file in manifests.above(path, *_TASK_FILES):
        for name in names:
            if manifests.find(file, rf"^@?{name}(?: +\*\w+)? *:(?!=)"):
                return Command((_TASK_FILES[file.rpartition("/")[2]], name), file, folder_of(file))
    return None


def any_suite(manifests: Manifests, path: str) -> Command | None:
    """What the project runs as its tests, whatever the language."""
    if run := task(manifests, path, "test", "tests", "check"):
        return run
    for lists in reversed(list(manifests.above(path, "CMakeLists.txt"))):
        if manifests.find(lists, r"(?i)enable_testing|include *\(CTest"):
            return Command(
                ("cmake", "-B", "build"),
                lists,
                folder_of(lists),
                then="cmake --build build && ctest --test-dir build",
            )
    if (file := manifests.nearest(path, "tox.ini")) and manifests.find(file, r"^\[testenv\]"):
        return Command(("tox", "-e", "py"), file, folder_of(file))
    if (file := manifests.nearest(path, "noxfile.py")) and (name := manifests.find(file, r"^def (tests?)\(")):
        return Command(("nox", "-s", name), file, folder_of(file))
    line = manifests.ci_line(_CI_TEST)
    # A step with a working directory of its own would fail from the root.
    if line and not manifests.find(line[1], r"working[-_]directory|\bcd "):
        return Command(tuple(line[0].split()), line[1])
    return None


def _located(line: str, file: str) -> tuple[tuple[str, ...], str]:
    """The words and their folder. A command that is told its manifest runs from the root."""
    words = tuple(operand(file) if word == "{file}" else word for word in line.split())
    return words, "" if "{file}" in line else folder_of(file)
