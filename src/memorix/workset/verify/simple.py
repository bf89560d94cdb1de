"""The ecosystems that one line of a table describes, and a project's catch-all test command."""

import posixpath
import re
from typing import NamedTuple

from memorix.capture.conversations.invocations import RUNNERS, read_call
from memorix.codegraph.roles import role_of
from memorix.workset.verify.command import Command, Discovery, beside, folder_of, operand, stem_of
from memorix.workset.verify.manifests import Manifests


class _Runner(NamedTuple):
    test: str  # a test's path matches this
    files: tuple[str, ...]  # the nearest of these is where it runs
    holds: str  # and matches this
    name: str  # in the table of runners
    target: str = "{path}"  # or the file's `{name}`; empty if it can't be narrowed
    option: str = ""
    separator: str = ""


_COMPOSER, _PHPUNIT = ("composer.json",), ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_GEMS = ("Gemfile", "*.gemspec", "Rakefile")
PACKAGES = ("Gemfile", *_COMPOSER, "Package.swift", "mix.exs", "pubspec.yaml", "build.sbt")
_RUNNERS = (
    _Runner(r"_spec\.rb$", (".rspec", *_GEMS), r"(?i)rspec|\A(?![\s\S]*minitest)", "rspec"),
    _Runner(r"_test\.rb$", ("Gemfile",), r"""^gem ["']rails["']""", "rails"),
    _Runner(r"(?:_test|_spec|/(?:test|spec)_(?!helper)\w+)\.rb$", _GEMS, "", "ruby"),
    _Runner(r"Test\.php$", _COMPOSER, '"pestphp/pest"', "pest"),
    _Runner(r"Test\.php$", _PHPUNIT + _COMPOSER, "phpunit", "phpunit"),
    _Runner(r"Tests?\.swift$", ("Package.swift",), "", "swift", "--filter={name}"),
    _Runner(r"\.cs$", ("*.csproj",), "(?i)test|unit", "dotnet", "{name}", "--filter=", "|"),
    _Runner(r"_test\.exs$", ("mix.exs",), "", "mix"),
    _Runner(r"_test\.dart$", ("pubspec.yaml",), "sdk: flutter", "flutter"),
    _Runner(r"_test\.dart$", ("pubspec.yaml",), "", "dart"),
    _Runner(r"\.scala$", ("build.sbt",), "", "sbt", ""),
)
# By a source file's ending: the file to look for, what it must hold, and the runner.
_SUITES = {
    ".rb": ((".rspec", "", "rspec"), ("Rakefile", r"TestTask|task :test", "rake")),
    ".php": (("composer.json", r'"test" *:', "composer"), ("composer.json", "phpunit", "phpunit")),
    ".swift": (("Package.swift", "testTarget", "swift"),),
    ".cs": (("*.sln", "", "dotnet"), ("*.slnx", "", "dotnet")),
    ".ex": (("mix.exs", "", "mix"),),
}
_CHECKS = {
    ".rb": ((".rubocop.yml", "bundle exec rubocop"), (".standard.yml", "bundle exec standardrb")),
    ".php": (("phpstan.neon*", "vendor/bin/phpstan analyse"), ("psalm.xml*", "vendor/bin/psalm")),
    ".swift": ((".swiftlint.yml", "swiftlint lint"),),
    ".sh": ((".shellcheckrc", "shellcheck"),),
}
_TASK_FILES = ("Makefile", "GNUmakefile", "makefile", "justfile", "Justfile")
# One plain command: no variable, pipe or template, and no step that only prepares for the tests.
_CI_TEST = (
    r"^(?!.*\b(?:install|add|echo|cd|cp|mv|rm|mkdir|git|curl|wget|sudo)\b|test |-|.*: )"
    r"(?=.*(?:\b|_)c?tests?\b)[\w ./:=,-]{1,80}$"
)


def discovery(manifests: Manifests, path: str) -> Discovery:
    if path.endswith((".cs", ".swift")):  # a filter that matches nothing passes
        is_test = _is_test_class(manifests, path, stem_of(path).partition(".")[0])
    elif path.endswith((".rb", ".php")):
        is_named = any(re.search(runner.test, path) for runner in _RUNNERS)
        is_test = is_named and not manifests.find(path, r"^abstract class")
    else:
        is_test = path.endswith(".bats") or role_of(path, ()) == "test"
    return Discovery.FOUND if is_test else Discovery.NO_TEST


def test(manifests: Manifests, path: str) -> list[Command]:
    if path.endswith(".bats"):
        return [Command(RUNNERS["bats"].words, path, targets=(operand(path),))]
    for runner in _RUNNERS:
        if re.search(runner.test, path) and (file := manifests.holding(runner.holds, path, *runner.files)):
            words, folder = _located(manifests, runner.name, file)
            if runner.name == "ruby" and operand(path, folder).startswith("spec/"):
                words = (*words[:-1], "-Ispec")
            target = runner.target.format(path=operand(path, folder), name=stem_of(path).partition(".")[0])
            targets, joins = (target,) if target else (), RUNNERS[runner.name].takes != "one path"
            return [Command(words, file, folder, targets, runner.option, runner.separator, joins)]
    return []


def _is_test_class(manifests: Manifests, path: str, name: str) -> bool:
    declared = manifests.find(path, rf"\b(?:class|struct|extension) \w*{re.escape(name)}")
    return bool(declared and manifests.find(path, r"\[\w*(?:Fact|Theory|Test)|func test|@Test\b"))


def suite(manifests: Manifests, path: str) -> list[Command]:
    found = []
    for name, holds, runner in _SUITES.get(path[path.rfind(".") :], ()):
        if file := manifests.holding(holds, path, name):
            words, folder = _located(manifests, runner, file)
            found.append(Command(words, file, folder))
    return found


def checks(manifests: Manifests, path: str) -> list[Command]:
    return [
        beside(file, RUNNERS[line].words, path)
        for name, line in _CHECKS.get(path[path.rfind(".") :], ())
        if (file := manifests.nearest(path, name))
    ]


def task(manifests: Manifests, path: str, *names: str) -> Command | None:
    """The first of these targets that the nearest Makefile or justfile has."""
    for file in manifests.above(path, *_TASK_FILES):
        for name in names:
            if manifests.find(file, _target(name)):
                return beside(file, ("make" if file.endswith("akefile") else "just", name))
    return None


def recipe(manifests: Manifests, task: Command) -> str:
    """The lines of its target."""
    return manifests.find(task.source, rf"{_target(task.words[-1])}.*\n((?:[ \t].*\n?|\n)*)") or ""


def _target(name: str) -> str:
    return rf"^@?(?:[\w-]+ )*{re.escape(name)}(?: +[*+]?[\w-]+(?:=\S+)?)* *:(?!=)"


def any_suite(manifests: Manifests, path: str) -> list[Command]:
    """What the project runs as its tests, whatever the language; the likeliest first."""
    builds = [_automake(manifests, path), ctest(manifests, path, "", ("ctest",)), _meson(manifests, path)]
    # Of several build systems, one that has been set up here is the one in use.
    found = [build for build in builds if build]
    found.sort(key=lambda run: bool(re.search("configure|cmake -B|meson", run.setup)))
    if run := task(manifests, path, "test", "tests", "check"):
        # A Makefile that is kept beside a build system may know nothing of the tests that this lists.
        top = run.folder
        lists = [one for one in ("tests", "test") if manifests.matching(posixpath.join(top, one), "CMake*")]
        is_partial = lists and not manifests.find(run.source, rf"(?i)\b{lists[0]}/|-C {lists[0]}|cmake|ctest")
        found.insert(len(found) if is_partial else 0, run)
    if file := manifests.holding(r"^\[testenv\]", path, "tox.ini"):
        found.append(beside(file, (*RUNNERS["tox"].words, "-e", "py")))
    if (file := manifests.nearest(path, "noxfile.py")) and (name := manifests.find(file, r"^def (tests?)\(")):
        found.append(beside(file, (*RUNNERS["nox"].words, "-s", name)))
    line = None if found else manifests.ci_line(_CI_TEST)
    # A step with a working directory of its own would fail from the root.
    if line and read_call(line[0].split()) and not manifests.find(line[1], r"working[-_]directory|\bcd "):
        found.append(Command(tuple(line[0].split()), line[1]))
    return found


def ctest(
    manifests: Manifests, path: str, folder: str, words: tuple[str, ...], note: str = ""
) -> Command | None:
    """CTest builds nothing, so a build comes first. `words` were run in `folder`."""
    file = manifests.outermost(path, "CMakeLists.txt")
    if not file or not (note or manifests.find(file, r"(?i)enable_testing|include *\(CTest")):
        return None
    top = folder_of(file)
    given = re.search(r"--test-dir[= ]([\w./-]+)", " ".join(words))
    build = posixpath.normpath(posixpath.join(folder, given[1] if given else "."))
    build = "build" if build in (".", top) or not re.fullmatch(r"\w[\w./-]*", build) else operand(build, top)
    setup = f"cmake --build {build}"
    if not _is_made(manifests, top, f"{build}/CMakeCache.txt"):
        setup = f"cmake -B {build} && {setup}"
    return Command((*RUNNERS["ctest"].words, "--test-dir", build), file, top, setup=setup, note=note)


def _automake(manifests: Manifests, path: str) -> Command | None:
    script = manifests.nearest(path, "configure.ac", "configure.in")
    top = folder_of(script or "")
    file = posixpath.join(top, "Makefile.am")
    if not script or not manifests.find(
        file, r"^(?:TESTS|check[-_]\w+)\b|^(?:SUBDIRS|include)\b.*(?:\\\n.*)*test"
    ):
        return None
    steps = {"configure": "autoreconf -i", "Makefile": "./configure"}
    setup = " && ".join(step for made, step in steps.items() if not _is_made(manifests, top, made))
    return Command(("make", "check"), file, top, setup=setup)


def _meson(manifests: Manifests, path: str) -> Command | None:
    file = manifests.outermost(path, "meson.build")
    if not file or not manifests.find(file, r"\btest *\(|subdir *\(.test"):
        return None
    top = folder_of(file)
    setup = "" if _is_made(manifests, top, "build/meson-info") else "meson setup build"
    return Command((*RUNNERS["meson"].words, "-C", "build"), file, top, setup=setup)


def _is_made(manifests: Manifests, folder: str, name: str) -> bool:
    """Git ignores what a build makes, so the manifests don't have it."""
    return manifests.checkout.is_on_disk(posixpath.join(folder, name))


def _located(manifests: Manifests, runner: str, file: str) -> tuple[tuple[str, ...], str]:
    """The words and their folder. A command that is told its manifest runs from the root."""
    words = RUNNERS[runner].words
    if words[0] == "bundle" and not manifests.nearest(file, "Gemfile"):
        words = words[2:]
    return ((*words, operand(file)), "") if runner == "dotnet" else (words, folder_of(file))
