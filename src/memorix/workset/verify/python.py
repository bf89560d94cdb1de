"""Python: a project's own runner, pytest, manage.py or unittest, in the environment that it locks."""

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from memorix.capture.conversations.invocations import RUNNERS
from memorix.workset.verify.command import Command, Discovery, beside, folder_of, operand, within
from memorix.workset.verify.manifests import Manifests, strings, table_of

PACKAGES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "Pipfile", "manage.py")
LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py")
_DEPENDENCY_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "setup.py", "Pipfile")
_PYTEST = r"^[^#\n]*?\bpy\.?test\b(?!_cache)"
_RUNS_PYTEST = r"^(?!.*\b(?:install|add)\b).*(?:^|\s)py\.?test(?:\s|$)"
# Where pytest looks for its settings, in its order, with the table or section that has them.
_PYTEST_SETTINGS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_PYTEST_DEFAULTS = {
    "python_files": ["test_*.py", "*_test.py"],
    "norecursedirs": ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"],
}
_DEFINES_TEST = r"^[ \t]*(?:async )?def test"
_MAY_GET_TESTS = r"^class .*Test|^test\w* =|import \*|load_tests|\A\s*\Z"
_OWN_RUNNERS = ("runtests.py", "run_tests.py", "tests/runtests.py", "bin/test")
_TAKES_ARGUMENTS = r"sys\.argv|parse_args|parse_known_args"
# A tool's words, the files that are its own, and its section in a shared one.
_LINTERS = (
    ("ruff check", ("ruff.toml", ".ruff.toml"), r"^\[tool\.ruff[].]"),
    ("flake8", (".flake8",), r"^\[flake8\]"),
    ("pylint", (".pylintrc", "pylintrc"), r"^\[tool\.pylint[].]"),
)
_TYPE_CHECKERS = (
    ("mypy", ("mypy.ini", ".mypy.ini"), r"^\[(?:tool\.)?mypy\]"),
    ("pyright", ("pyrightconfig.json",), r"^\[tool\.pyright\]"),
)


def discovery(manifests: Manifests, path: str) -> Discovery:
    folder, settings = _pytest_settings(manifests, path)
    own = within(folder, path)
    folders = [own[: found.start()] for found in re.finditer("/", own)]
    ignored = re.findall(r"--ignore(?:-glob)?[= ](?:\./)?(\S+)", " ".join(settings.get("addopts", ())))
    tops = [posixpath.normpath(top) for top in settings.get("testpaths", ())]
    is_in_reach = (
        not tops or "." in tops or any(fnmatchcase(one, top) for one in (*folders, own) for top in tops)
    )
    # pytest goes into a folder that `testpaths` names, whatever it is called.
    if any(_is_like(one, settings["norecursedirs"]) and one not in tops for one in folders):
        return Discovery.NO_TEST
    is_named = _is_like(own, settings["python_files"]) or (
        settings == _PYTEST_DEFAULTS
        and re.search(r"(?:^|/)test[^/]*\.py$", own)
        and manifests.find(path, "TestCase")
    )
    # Models, settings and sample input lie among the tests too, and a runner finds nothing in them.
    if manifests.find(path, _DEFINES_TEST):
        is_test = bool(is_named or manifests.find(path, r"^[ \t]*assert |pytest|unittest|TestCase"))
    else:
        may_get_tests = manifests.find(path, _MAY_GET_TESTS) is not None
        is_named = is_named or posixpath.basename(own) in ("test.py", "tests.py")
        is_test = bool(is_named) and (may_get_tests or "python_functions" in settings)
    if not is_test:
        return Discovery.NO_TEST
    is_ignored = any(fnmatchcase(one, pattern.rstrip("/")) for one in (*folders, own) for pattern in ignored)
    return Discovery.FOUND if is_named and is_in_reach and not is_ignored else Discovery.IF_NAMED


def test(manifests: Manifests, path: str) -> list[Command]:
    return [*filter(None, [_runner(manifests, path, narrow=True)])]


def suite(manifests: Manifests, path: str) -> list[Command]:
    return [*filter(None, [_runner(manifests, path, narrow=False)])]


def checks(manifests: Manifests, path: str) -> list[Command]:
    runs = []
    for tools in (_LINTERS, _TYPE_CHECKERS):
        for name, own, section in tools:
            shared = manifests.above(path, "pyproject.toml", "setup.cfg", "tox.ini")
            sections = (file for file in shared if manifests.find(file, section))
            if source := manifests.nearest(path, *own) or next(sections, None):
                runs.append(beside(source, in_environment(manifests, source, RUNNERS[name].words), path))
                break
    return runs


def in_environment(
    manifests: Manifests, path: str, words: tuple[str, ...], tool: str = ""
) -> tuple[str, ...]:
    """`words` as run by the tool that keeps the environment of the project around `path`."""
    project = manifests.nearest(path, "pyproject.toml") or ""
    tool = tool or words[0]
    if (lock := manifests.nearest(path, *LOCKS)) and _covers(manifests, lock, project):
        keeper = LOCKS[posixpath.basename(lock)]
        return (keeper, "run", *(_uv_options(manifests, project, tool) if keeper == "uv" else ()), *words)
    hatch = manifests.table(project, "tool", "hatch", "envs")
    if tool == "pytest" and "hatch-test" in hatch:
        return (*RUNNERS["hatch"].words, *words[1:])
    for name, settings in hatch.items():
        if "matrix" not in table_of(settings) and _lists(table_of(settings).get("dependencies"), tool):
            return ("hatch", "run", words[0] if name == "default" else f"{name}:{words[0]}", *words[1:])
    return from_venv(manifests, folder_of(manifests.nearest(path, *PACKAGES) or ""), words)


def from_venv(manifests: Manifests, folder: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """With the program of the folder's virtual environment, which an agent's shell has seldom activated."""
    parts = (f"bin/{words[0]}", f"Scripts/{words[0]}.exe")
    for program in (f"{name}/{part}" for name in (".venv", "venv") for part in parts):
        if words[0].isidentifier() and (manifests.checkout.root / folder / program).is_file():
            return program, *words[1:]
    return words


def module_name(path: str) -> str:
    """Empty if it can't be imported."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return ".".join(parts) if all(map(str.isidentifier, parts)) else ""


def _covers(manifests: Manifests, lock: str, project: str) -> bool:
    """A project below a lock, such as an example, gets an empty environment unless it is in its workspace."""
    top, folder = folder_of(lock), folder_of(project)
    if len(folder) <= len(top):
        return True
    workspace = manifests.table(posixpath.join(top, "pyproject.toml"), "tool", "uv", "workspace")
    return any(fnmatchcase(within(top, folder), member) for member in strings(workspace.get("members")))


def _uv_options(manifests: Manifests, project: str, tool: str) -> tuple[str, ...]:
    """uv installs only the default groups, so another that holds the tool has to be named."""
    settings, groups = manifests.table(project, "tool", "uv"), manifests.table(project, "dependency-groups")
    default = strings(settings.get("default-groups", "dev"))
    holders = [name for name, needs in groups.items() if _lists(needs, tool)]
    if "all" in default or set(holders) & set(default) or _lists(settings.get("dev-dependencies"), tool):
        return ()
    if holders:
        return (f"--group={holders[0]}",)
    extras = manifests.table(project, "project", "optional-dependencies")
    return tuple(f"--extra={name}" for name, needs in extras.items() if _lists(needs, tool))[:1]


def _lists(requirements: object, tool: str) -> bool:
    return any(re.match(rf"(?i){tool}(?![\w.-])", requirement) for requirement in strings(requirements))


def _runner(manifests: Manifests, path: str, narrow: bool) -> Command | None:
    project = manifests.nearest(path, *PACKAGES)
    folder = folder_of(project or "")
    target = (operand(path, folder),) if narrow else ()

    def run(source: str, *words: str, targets: tuple[str, ...] = target) -> Command:
        return Command(in_environment(manifests, path, words), source, folder, targets)

    def by_module(script: str, *words: str) -> Command:
        # Django's runner refuses a path to a file.
        module = module_name(within(folder_of(script), path))
        named = narrow and bool(module) and path.startswith(folder_of(script))
        return run(script, "python", operand(script, folder), *words, targets=(module,) * named)

    script = manifests.holding(r"\A#!.*python|__main__", path, *_OWN_RUNNERS)
    if script and script.startswith(folder) and not manifests.ci_line(_RUNS_PYTEST):
        if not manifests.find(script, _TAKES_ARGUMENTS):
            return run(script, "python", operand(script, folder), targets=())
        if manifests.find(script, r"get_runner|DiscoverRunner|execute_from_command_line|loadTestsFromName"):
            return by_module(script)
        if script.endswith("bin/test") or manifests.find(script, r"pytest\.main"):
            return run(script, "python", operand(script, folder))
    source = _pytest_source(manifests, path)
    if not source and (manage := manifests.holding("django", path, "manage.py")):
        return by_module(manage, "test")
    if not source and narrow and manifests.find(path, r"^class \w+\(.*TestCase"):
        return run(path, *RUNNERS["unittest"].words)
    if not source and narrow and manifests.find(path, _DEFINES_TEST):
        source = path
    if not source:
        return None
    # Unless the project is installed, only `python -m` puts its folder on the import path.
    installed = manifests.nearest(path, "setup.py") or manifests.find(
        project or "", r"^\[(?:project|tool\.poetry|build-system)\]|^pythonpath"
    )
    return run(source, *("python", "-m") * (not installed), *RUNNERS["pytest"].words)


def _pytest_source(manifests: Manifests, path: str) -> str | None:
    mentions = (file for file in manifests.above(path, *_DEPENDENCY_FILES) if manifests.find(file, _PYTEST))
    if source := next(mentions, None) or manifests.nearest(path, *_PYTEST_FILES):
        return source
    for file in (*manifests.above(path, "*requirements*.txt"), *manifests.matching("requirements", "*.txt")):
        if manifests.find(file, _PYTEST):
            return file
    line = manifests.ci_line(_RUNS_PYTEST)
    return line[1] if line else None


def _pytest_settings(manifests: Manifests, path: str) -> tuple[str, dict[str, list[str]]]:
    """The folder of the file that has them, and the words of each."""
    for file in manifests.above(path, *_PYTEST_SETTINGS):
        section = _PYTEST_SETTINGS[posixpath.basename(file)]
        if file.endswith(".toml"):
            table = manifests.table(file, *section.split("."))
            table = table_of(table, "ini_options") or table
        else:
            table = manifests.read(file, _section, section)
        if table or "pytest." in posixpath.basename(file):
            given = {key: " ".join(strings(value)).split() for key, value in table.items()}
            return folder_of(file), _PYTEST_DEFAULTS | given
    return "", _PYTEST_DEFAULTS


def _section(text: str, name: str) -> dict[str, Any]:
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):  # it keeps the lines that it could read
        parser.read_string(text)
    return dict(parser[name]) if name in parser else {}


def _is_like(path: str, patterns: list[str]) -> bool:
    """As pytest matches: a pattern with a slash is for the path's end, and any other for its name."""
    name = posixpath.basename(path)
    return any(
        fnmatchcase(f"/{path}", f"*/{one}") if "/" in one else fnmatchcase(name, one) for one in patterns
    )
