"""The operations on workflows that need what a Workset knows: the task, and the project's commands."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.workflows.library import load
from memorix.knowledge.workspace.workflows.operations import WorkflowList, workflow_list
from memorix.knowledge.workspace.workflows.starters import STARTERS, Habits, starter
from memorix.knowledge.workspace.workflows.workflow import FOLDER
from memorix.workset.landmarks import changelogs, version_files
from memorix.workset.lines import WorkflowJson
from memorix.workset.task import read_task
from memorix.workset.verify import javascript, python, simple
from memorix.workset.verify.choosing import Chooser
from memorix.workset.verify.command import Command
from memorix.workset.verify.ecosystems import ecosystem_of, package_of
from memorix.workset.verify.manifests import Manifests
from memorix.workset.workflows import next_steps

if TYPE_CHECKING:
    from memorix.project import Project


class SelectedWorkflow(WorkflowJson):
    line: str  # as a Workset shows it


class Selection(TypedDict):
    workflows: list[SelectedWorkflow]
    waiting: list[str]  # a Workset's line for each workflow that would fit, but is not approved
    listed: WorkflowList | None  # what there is, if nothing fits


class AddedStarters(TypedDict):
    created: list[str]  # ids
    files: dict[str, Literal["wrote", "kept"]]
    has_tests: bool  # the project's files show a test command


@operation
def workflow_select(project: Project, task: str) -> Selection:
    """The workflows that a Workset for `task` would show."""
    workspace, read = project.workspace(), read_task(task)
    steps, waiting = next_steps(workspace, read) if workspace and not read.is_small_talk else ([], [])
    return {
        "workflows": [{**step.to_json(), "line": step.text} for step in steps],
        "waiting": [caution.text for caution in waiting],
        "listed": None if steps or waiting else workflow_list(project),
    }


@operation
def workflow_new(project: Project, starters: Sequence[str] = ()) -> AddedStarters:
    """Adds these starters, or all four, filled with the project's commands. It replaces nothing."""
    given = [name.strip().lower() for name in ([starters] if isinstance(starters, str) else starters)]
    if unknown := [name for name in given if name not in STARTERS]:
        raise MemorixError(
            f"There is no starter {one_line(unknown[0], 40)!r}. Choose from {', '.join(STARTERS)},"
            f" or write a file with an id and a title in the workspace's {FOLDER}/."
        )
    workspace = project.writable_workspace()
    habits = _project_commands(project, project.checkout(finish_scan=True))
    added: AddedStarters = {"created": [], "files": {}, "has_tests": bool(habits.tests)}
    with workspace.locked():
        workflows = load(workspace).workflows
        for id_ in dict.fromkeys(given or STARTERS):
            name = f"{FOLDER}/{id_}.md"
            # Unless it is asked for by name, a starter doesn't compete with the project's own.
            own = (one.name for one in workflows if one.id == id_ or (not given and id_ in one.lenses))
            if kept := name if os.path.lexists(workspace.root / name) else next(own, None):
                added["files"][workspace.shown(kept)] = "kept"
                continue
            markdown_files.write(workspace.file(name), redact(starter(id_, habits)))
            added["created"].append(id_)
            added["files"][workspace.shown(name)] = "wrote"
        if created := added["created"]:
            workspace.log(project.memory.now(), f"Added the starter workflows {', '.join(created)}.")
    return added


_LEAST_SHARE = 0.25  # of the source files, for a second language to count
_MIGRATORS = {
    "manage.py": ("python", "manage.py", "migrate"),
    "alembic.ini": ("alembic", "upgrade", "head"),
    "prisma/schema.prisma": ("npx", "prisma", "migrate", "dev"),
    "bin/rails": ("bin/rails", "db:migrate"),
}


def _project_commands(project: Project, checkout: Checkout) -> Habits:
    """The commands for the whole project, which fill the starters. They are chosen as a Workset's are."""
    chooser = Chooser(checkout, project)
    manifests = chooser.manifests
    tests: list[Command] = []
    checks: list[Command] = []
    for path in _typical_sources(manifests):
        tests += chooser.suite(path, everything=True)
        checks += chooser.checks(path, whole=True)[:2]
    tests = tests or chooser.suite("Makefile")
    return Habits(
        tests=list(dict.fromkeys(run.line() for run in tests)),
        checks=list(dict.fromkeys(run.line() for run in checks)),
        build=_named(manifests, "build", "dist"),
        publish=_named(manifests, "release", "publish"),
        migrate=_named(manifests, "migrate", "db:migrate") or _migrator(manifests),
        version_file=next(iter(version_files(checkout)), None),
        changelog=next(iter(changelogs(checkout)), None),
    )


def _typical_sources(manifests: Manifests) -> list[str]:
    """For each main language, a file from the middle of the package that has most of its tests."""
    checkout = manifests.checkout
    groups: dict[object, list[str]] = defaultdict(list)
    tests: Counter[tuple[object, str]] = Counter()
    for path in filter(str.isprintable, sorted(checkout.corpus.paths)):
        if (role := role_of(path, checkout.files)) == "source":
            groups[ecosystem_of(path)].append(path)
        elif role == "test":
            tests[ecosystem_of(path), package_of(manifests, path)] += 1
    ordered = sorted(groups.values(), key=len, reverse=True)
    least = _LEAST_SHARE * sum(map(len, ordered))
    found = []
    for paths in (paths for at, paths in enumerate(ordered[:2]) if not at or len(paths) >= least):
        packages: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            packages[package_of(manifests, path)].append(path)
        main = packages[
            max(packages, key=lambda one: (tests[ecosystem_of(paths[0]), one], len(packages[one])))
        ]
        found.append(main[len(main) // 2])
    return found


def _named(manifests: Manifests, *names: str) -> str | None:
    """A script or a make target at the root."""
    scripts = javascript.scripts(manifests, "package.json")
    name = next((name for name in names if name in scripts), None)
    run = javascript.script(manifests, "package.json", name) if name else None
    run = run or simple.task(manifests, "Makefile", *names)
    return run.line() if run else None


def _migrator(manifests: Manifests) -> str | None:
    for file, words in _MIGRATORS.items():
        if manifests.has(file):
            is_python = file.endswith((".py", ".ini"))
            return Command(python.in_environment(manifests, file, words) if is_python else words, file).line()
    return None
