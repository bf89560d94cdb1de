"""Python: a project's own runner, pytest, manage.py or unittest, in the environment that it locks."""

import posixpath
import re
from fnmatch import fnmatchcase

from memorix.workset.verify.command import Command, folder_of, operand, within
from memorix.workset.verify.manifests import Manifests, strings

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "Pipfile", "manage.py")
_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py")
_DEPENDENCY_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "setup.py", "Pipfile")
_PYTEST = r"^[^#\n]*?\bpy\.?test\b(?!_cache)"
_RUNS_PYTEST = r"^(?!.*\b(?:install|add)\b).*(?:^|\s)py\.?test(?:\s|$)"
_DEFINES_TEST = r"^[ \t]*(?:async )?def test"
_TAKES_ARGUMENTS = r"sys\.argv|parse_args|parse_known_args"
# A tool's words, the files that are its own, and its section in a shared one.
_LINTERS = (
    (("ruff", "check"), ("ruff.toml", ".ruff.toml"), r"^\[tool\.ruff[].]"),
    (("flake8",), (".flake8",), r"^\[flake8\]"),
    (("pylint",), (".pylintrc", "pylintrc"), r"^\[tool\.pylint[].]"),
)
_TYPE_CHECKERS = (
    (("mypy",), ("mypy.ini", ".mypy.ini"), r"^\[(?:tool\.)?mypy\]"),
    (("pyright",), ("pyrightconfig.json",), r"^\[tool\.pyright\]"),
)


def test(manifests: Manifests, path: str) -> Command | None:
    # Models, settings and sample input lie among the tests too, and a runner finds nothing in them.
    if not re.search(r"(?:^|/)tests?(?:_[^/]*)?\.py$|_tests?\.py$", path) and not (
        manifests.find(path, _DEFINES_TEST)
        and manifests.find(path, r"^[ \t]*assert |pytest|unittest|TestCase")
    ):
        return None
    return _runner(manifests, path, narrow=True)


def suite(manifests: Manifests, path: str) -> Command | None:
    return _runner(manifests, path, narrow=False)


def checks(manifests: Manifests, path: str) -> list[Command]:
    runs = []
    for tools in (_LINTERS, _TYPE_CHECKERS):
        for words, own, section in tools:
            shared = manifests.above(path, "pyproject.toml", "setup.cfg", "tox.ini")
            sections = (file for file in shared if manifests.find(file, section))
            if source := manifests.nearest(path, *own) or next(sections, None):
                folder = folder_of(source)
                runs.append(
                    Command(
                        in_environment(manifests, source, words), source, folder, (operand(path, folder),)
                    )
                )
                break
    return runs


def in_environment(
    manifests: Manifests, path: str, words: tuple[str, ...], tool: str = ""
) -> tuple[str, ...]:
    """`words` as run by the tool that keeps the environment of the project around `path`."""
    project = manifests.nearest(path, "pyproject.toml") or ""
    tool = tool or words[0]
    if (lock := manifests.nearest(path, *_LOCKS)) and _covers(manifests, lock, project):
        keeper = _LOCKS[posixpath.basename(lock)]
        return (keeper, "run", *(_uv_options(manifests, project, tool) if keeper == "uv" else ()), *words)
    hatch = manifests.table(project, "tool", "hatch", "envs")
    if tool == "pytest" and "hatch-test" in hatch:
        return ("hatch", "test", *words[1:])
    for name, settings in hatch.items():
        if (
            isinstance(settings, dict)
            and "matrix" not in settings
            and _lists(settings.get("dependencies"), tool)
        ):
            return ("hatch", "run", words[0] if name == "default" else f"{name}:{words[0]}", *words[1:])
    return words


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
    project = manifests.nearest(path, *_PROJECT_FILES)
    folder = folder_of(project or "")
    target = (operand(path, folder),) if narrow else ()

    def run(source: str, *words: str, targets: tuple[str, ...] = target) -> Command:
        return Command(in_environment(manifests, path, words), source, folder, targets)

    def by_module(script: str, *words: str) -> Command:
        # Django's runner refuses a path to a file.
        module = within(folder_of(script), path).removesuffix(".py").removesuffix("/__init__").split("/")
        named = narrow and all(map(str.isidentifier, module)) and path.startswith(folder_of(script))
        return run(script, "python", operand(script, folder), *words, targets=(".".join(module),) * named)

    script = manifests.nearest(path, "runtests.py", "run_tests.py", "tests/runtests.py", "bin/test")
    if (
        script
        and script.startswith(folder)
        and manifests.find(script, r"\A#!.*python|__main__")
        and not manifests.ci_line(_RUNS_PYTEST)
    ):
        if not manifests.find(script, _TAKES_ARGUMENTS):
            return run(script, "python", operand(script, folder), targets=())
        if manifests.find(script, r"get_runner|DiscoverRunner|execute_from_command_line|loadTestsFromName"):
            return by_module(script)
        if script.endswith("bin/test") or manifests.find(script, r"pytest\.main"):
            return run(script, "python", operand(script, folder))
    source = _pytest_source(manifests, path)
    if not source and (manage := manifests.nearest(path, "manage.py")) and manifests.find(manage, "django"):
        return by_module(manage, "test")
    if not source and narrow and manifests.find(path, r"^class \w+\(.*TestCase"):
        return run(path, "python", "-m", "unittest")
    if not source and narrow and manifests.find(path, _DEFINES_TEST):
        source = path
    if not source:
        return None
    # Unless the project is installed, only `python -m` puts its folder on the import path.
    installed = manifests.nearest(path, "setup.py") or manifests.find(
        project or "", r"^\[(?:project|tool\.poetry|build-system)\]|^pythonpath"
    )
    return run(source, "pytest") if installed else run(source, "python", "-m", "pytest")


def _pytest_source(manifests: Manifests, path: str) -> str | None:
    mentions = (file for file in manifests.above(path, *_DEPENDENCY_FILES) if manifests.find(file, _PYTEST))
    if source := next(mentions, None) or manifests.nearest(path, *_PYTEST_FILES):
        return source
    for file in (*manifests.above(path, "*requirements*.txt"), *manifests.matching("requirements", "*.txt")):
        if manifests.find(file, _PYTEST):
            return file
    line = manifests.ci_line(_RUNS_PYTEST)
    return line[1] if line else None
