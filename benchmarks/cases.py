"""Reads case files, and checks out their repositories."""

import argparse
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from memorix.project import Project

Case = dict[str, Any]


def read_cases(path: Path) -> list[Case]:
    lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def one_repository_parser(description: str | None, repo: str, tasks: int) -> argparse.ArgumentParser:
    """The options of a benchmark that asks one repository's last tasks, with these defaults."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, help="JSON Lines with `repo`, `base_commit` and `task`")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--repo", default=repo)
    parser.add_argument("--tasks", type=int, default=tasks)
    return parser


def last_cases(options: argparse.Namespace) -> list[Case]:
    """Those that the options of `one_repository_parser` ask for."""
    cases = [case for case in read_cases(options.cases) if case["repo"] == options.repo][-options.tasks :]
    if not cases:
        raise SystemExit(f"{options.cases} has no case for {options.repo}.")
    return cases


def sharing(cases: list[Case], count: int) -> list[Case]:
    """One repository's cases, oldest first, with every `count` asked at the oldest of their commits."""
    return [case | {"base_commit": cases[at - at % count]["base_commit"]} for at, case in enumerate(cases)]


def first_line(task: str) -> str:
    return task.strip().partition("\n")[0].strip()


def git(folder: Path, *args: str, check: bool = True) -> str:
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}  # the user's settings would shape the output
    done = subprocess.run(
        ["git", *args], cwd=folder, env=plain, stdin=subprocess.DEVNULL, capture_output=True, check=check
    )
    return done.stdout.decode(errors="replace")


def find_repository(repos: Path, name: str) -> Path:
    """`owner/name` is looked for as `owner__name`, `owner/name` and `name`."""
    for folder in (name.replace("/", "__"), name, name.rpartition("/")[2]):
        if (repos / folder).is_dir():
            return (repos / folder).resolve()
    raise SystemExit(f"No clone of {name} in {repos}. Clone it there as {name.replace('/', '__')}.")


def borrow(repos: Path, repo: str, work: Path) -> Path:
    """A repository under `work` with the clone's objects, and none of its refs to later commits."""
    root = work / repo.replace("/", "__")
    if not (root / ".git").exists():
        source = find_repository(repos, repo)
        objects = source / git(source, "rev-parse", "--git-path", "objects").strip()
        root.mkdir(parents=True, exist_ok=True)
        git(root, "init", "-q")
        git(root, "remote", "add", "origin", f"https://example.com/{repo}")
        (root / ".git/objects/info/alternates").write_text(f"{objects}\n")
    return root


def empty_memory(project: Project) -> None:
    """The index of its code stays."""
    project.close()
    for pattern in ("ledger.db*", "index-claims*", "activity.db*"):
        for path in project.home.glob(pattern):
            path.unlink()
    shutil.rmtree(project.home / "backups", ignore_errors=True)  # or the ledger would count as lost


class Workbench:
    """One worktree per repository."""

    def __init__(self, repos_dir: Path, work_dir: Path) -> None:
        self._repos = Path(repos_dir)
        self._work = Path(work_dir).resolve()
        self._open: Project | None = None

    def at(self, repo: str, commit: str) -> Project:
        """The project at that commit. It closes the one before."""
        self.close()
        root = borrow(self._repos, repo, self._work)
        # A clone that lacks its largest files makes git complain, but the rest is checked out.
        git(root, "checkout", "-q", "--force", "--detach", commit, check=False)
        git(root, "clean", "-qfdx")
        if git(root, "rev-parse", "HEAD") != git(root, "rev-parse", f"{commit}^{{commit}}"):
            raise SystemExit(f"Cannot check out {commit} of {repo}.")
        self._open = Project(
            root, environ={"MEMORIX_DATA_DIR": str(self._work / "data"), "MEMORIX_WORKER": "off"}
        )
        return self._open

    def in_order(self, cases: list[Case]) -> list[Case]:
        """By repository and date, so that each checkout changes little."""

        @cache
        def date(repo: str, commit: str) -> str:
            return (
                git(find_repository(self._repos, repo), "show", "-s", "--format=%ct", commit)
                .strip()
                .zfill(12)
            )

        return sorted(
            cases, key=lambda case: (case["repo"], date(case["repo"], case["base_commit"]), case["id"])
        )

    def close(self) -> None:
        if self._open:
            self._open.close()
            self._open = None
