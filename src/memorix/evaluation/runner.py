"""Builds a fixture into a git repository, step by step, asks its tasks on the way, and reports."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

from memorix.core.errors import MemorixError
from memorix.core.text import decode
from memorix.evaluation.expectations import Score, failures, score
from memorix.evaluation.spec import (
    SPEC_NAME,
    Commit,
    Delete,
    Edit,
    Kind,
    Remember,
    Spec,
    TaskStep,
    bundled,
    locate,
    read_spec,
)
from memorix.evaluation.ways import WAYS, contexts
from memorix.knowledge.claims.writing import remember
from memorix.project import Project, index
from memorix.repo.git import GitError, git
from memorix.workset import context as worksets

_FIRST_DAY = 1_735_732_800
# Fixed names and dates, and none of the user's settings, make the same commits on every machine.
_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Fixture" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "fixture@example.com" for role in ("AUTHOR", "COMMITTER")},
}


@dataclass(frozen=True)
class Result:
    fixture: str
    step: int
    task: str
    kind: str
    tokens: int
    budget: int
    failures: list[str]
    prompt: str
    ways: dict[str, Score]


@dataclass(frozen=True)
class Report:
    results: list[Result]

    @property
    def passed(self) -> int:
        return sum(not result.failures for result in self.results)

    @property
    def ok(self) -> bool:
        return self.passed == len(self.results)

    def to_json(self) -> dict[str, Any]:
        def totals(results: Sequence[Result]) -> dict[str, Any]:
            return {way: asdict(total(results, way)) for way in WAYS}

        return {
            "ok": self.ok,
            "passed": self.passed,
            "failed": len(self.results) - self.passed,
            "ways": totals(self.results),
            "kinds": {kind: totals(results) for kind, results in self.by_kind().items()},
            "tasks": [{**asdict(result), "ok": not result.failures} for result in self.results],
        }

    def by_kind(self) -> dict[str, list[Result]]:
        groups = {kind: [one for one in self.results if one.kind == kind] for kind in get_args(Kind)}
        return {kind: results for kind, results in groups.items() if results}


def total(results: Sequence[Result], way: str) -> Score:
    scores = [asdict(result.ways[way]) for result in results]
    return Score(**{name: sum(score[name] for score in scores) for name in scores[0]})


def evaluate(names: Sequence[str] = ()) -> Report:
    """Runs the named fixtures, or all bundled ones. The user's own data is neither read nor written."""
    results: list[Result] = []
    fixtures = [fixture for name in names for fixture in locate(name)] or bundled().values()
    for fixture, spec in {fixture: read_spec(fixture) for fixture in fixtures}.items():
        with tempfile.TemporaryDirectory(prefix="memorix-eval-", ignore_cleanup_errors=True) as folder:
            results += _play(fixture, spec, Path(folder, "tree"), Path(folder, "data"), ask=True)
    return Report(results)


def build_fixture(name: str, folder: str | os.PathLike[str], data_dir: str | os.PathLike[str]) -> Path:
    """Leaves a fixture's final state, indexed, in the new `folder`, and its notes in `data_dir`."""
    root = Path(folder).resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise MemorixError(f"{root} is not empty. Name a new folder.")
    fixture, *others = locate(name)
    if others:
        raise MemorixError(f"{name} holds several fixtures. Name one of them.")
    list(_play(fixture, read_spec(fixture), root, Path(data_dir), ask=False))
    return root


class _Story:
    """One fixture being played, and what its steps so far say of its notes."""

    def __init__(self, name: str, project: Project) -> None:
        self._name, self._project = name, project
        self._ids: dict[str, str] = {}
        self._untrue: set[str] = set()

    def act(self, step: Commit | Remember | Edit | Delete, number: int) -> None:
        if isinstance(step, Commit):
            _commit(self._project.root, step, number)
        elif isinstance(step, Remember):
            self._ids[step.label] = remember(self._project, step.remember, anchors=step.anchors)["id"]
            self._untrue |= {step.label, *step.contradicts} if step.contradicts else set()
        else:
            _change(self._project.root, step)
            self._untrue = (self._untrue | set(step.outdates)) - set(step.restores)

    def ask(self, task: TaskStep, number: int) -> Result:
        project, status = self._project, ("status", "--porcelain", "--ignored", "--untracked-files=all")
        before = git(project.root, *status, env=_GIT)
        index(project)
        given = contexts(project, task.task, task.budget)
        workset = worksets.context(project, task.task, budget=task.budget)
        found = failures(task, workset, self._ids, self._untrue)
        if given["workset"].prompt != workset["prompt"]:
            found.append("differs when the task is asked again")
        if git(project.root, *status, env=_GIT) != before:
            found.append("left a change in the repository")
        ways = {way: score(task, context, self._ids, self._untrue) for way, context in given.items()}
        tokens, prompt = workset["tokens"], workset["prompt"]
        return Result(self._name, number, task.task, task.kind, tokens, task.budget, found, prompt, ways)


def _play(fixture: Path, spec: Spec, root: Path, data_dir: Path, ask: bool) -> Iterator[Result]:
    try:
        # An installer may have compiled the Python files.
        ignore = shutil.ignore_patterns("__pycache__", ".git")
        shutil.copytree(fixture / "files", root, ignore=ignore, dirs_exist_ok=True)
    except OSError as error:
        cause = error.args[0][0][2] if isinstance(error, shutil.Error) else error
        raise MemorixError(f"Cannot copy the files of {fixture}: {cause}.") from error
    git(root, "init", "-q", "--template=", "-b", "main", env=_GIT)
    with Project(root, environ={"MEMORIX_DATA_DIR": str(data_dir), "MEMORIX_WORKER": "off"}) as project:
        story = _Story(fixture.name, project)
        for number, step in enumerate(spec.step, 1):
            try:
                if not isinstance(step, TaskStep):
                    story.act(step, number)
                elif ask:
                    yield story.ask(step, number)
            except (MemorixError, GitError) as error:
                raise MemorixError(f"{fixture / SPEC_NAME}, step {number}: {error}") from error
        if not ask:
            index(project)


def _commit(root: Path, step: Commit, day: int) -> None:
    date = f"{_FIRST_DAY + day * 86_400} +0000"
    git(root, "-c", f"core.excludesFile={os.devnull}", "add", "-A", "--", *step.paths, env=_GIT)
    env = {**_GIT, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    git(root, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", step.commit, env=env)


def _change(root: Path, step: Edit | Delete) -> None:
    path = root / (step.edit if isinstance(step, Edit) else step.delete)
    try:
        if isinstance(step, Delete):
            path.unlink()
            return
        text = step.new
        if step.old:
            before = decode(path.read_bytes())
            if (count := before.count(step.old)) != 1:
                raise MemorixError(f"`old` is in {step.edit} {count} times. Make it match once.")
            text = before.replace(step.old, step.new)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise MemorixError(f"Cannot change {path.relative_to(root)}: {error.strerror}.") from error
