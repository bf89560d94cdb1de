"""Derives localisation cases from the SWE-gen sets, each asked at a commit from before its fix was merged.

A task is kept if its pull request can be found on the trunk, and changes one to three source files.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import Case, borrow, find_repository, git, sharing
from memorix.codegraph.files import skip_reason
from memorix.codegraph.roles import role_of
from memorix.repo.git import read_objects

SETS = [f"abundant-ai/SWE-gen-{language}" for language in ("Go", "Rust", "JS", "Java", "Cpp")]
PARTS = ("instruction.md", "solution/fix.patch", "environment/Dockerfile")
CHANGED = re.compile(r"^--- a/(.+)\n\+\+\+ b/", re.MULTILINE)
MERGES = re.compile(r"^Merge (?:pull request )?#(\d+)|\(#(\d+)\)$")
MOST_FILES = 3


def list_tasks(repos: Path, work: Path) -> dict[str, tuple[Path, str, list[str]]]:
    """For each task, such as `owner__name-12`: its set's repository and commit, and its test files."""
    tasks: dict[str, tuple[Path, str, list[str]]] = {}
    for name in SETS:
        root, head = borrow(repos, name, work), git(find_repository(repos, name), "rev-parse", "HEAD").strip()
        for path in git(root, "ls-tree", "-rz", "--name-only", f"{head}:tasks").split("\0"):
            task, _, inside = path.partition("/")
            tests = tasks.setdefault(task, (root, head, []))[2]
            tests += [inside.removeprefix("tests/")] if inside.startswith("tests/") else []
    return tasks


def derive(source: Path, repo: str, revision: str, tasks: dict) -> Iterator[tuple[int, Case]]:
    """Each with its age, in commits of the trunk."""
    log = git(source, "log", "--first-parent", "--format=%H %s", revision).split("\n")[:-1]
    ages = {line[:40]: age for age, line in enumerate(log)}
    ages |= {found[1] or found[2]: age for age, line in enumerate(log) if (found := MERGES.search(line[41:]))}
    own = [task for task in tasks if task.rpartition("-")[0] == repo.lower().replace("/", "__")]
    root, head, _ = tasks[own[0]]
    texts = iter(read_objects(root, [f"{head}:tasks/{task}/{part}" for task in own for part in PARTS], 600))
    for task in own:
        text, patch, recipe = ((next(texts) or b"").decode(errors="replace") for _ in PARTS)
        names = [task.rpartition("-")[2], *re.findall(r"\b[0-9a-f]{40}\b", recipe)]
        age = next((ages[name] + 1 for name in names if name in ages), len(log))
        files = [p for p in CHANGED.findall(patch) if not skip_reason(p) and role_of(p, ()) == "source"]
        if age < len(log) and 0 < len(files) <= MOST_FILES and text.strip():
            tests = [path for path in tasks[task][2] if role_of(path, ()) == "test" and path != "test.sh"]
            case = {"id": task, "repo": repo, "base_commit": log[age][:40], "task": text.strip()}
            yield age, case | {"files": files, "symbols": [], "tests": tests}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", metavar="OWNER/NAME@COMMIT")
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones, with the five sets")
    parser.add_argument("--work", type=Path, required=True, help="for repositories that borrow the clones")
    parser.add_argument("--count", type=int, default=40, help="the cases to take from each, close together")
    parser.add_argument("--sharing", type=int, default=10, help="how many cases are asked at one commit")
    options = parser.parse_args()
    tasks = list_tasks(options.repos, options.work)
    for repo, _, revision in (name.partition("@") for name in options.names):
        found = derive(borrow(options.repos, repo, options.work), repo, revision, tasks)
        aged = sorted(found, key=lambda one: -one[0])
        runs = [aged[at : at + options.count] for at in range(len(aged) - options.count + 1)]
        closest = min(runs, key=lambda run: run[0][0] - run[-1][0], default=aged)
        for case in sharing([case for _, case in closest], options.sharing):
            print(json.dumps(case), flush=True)


if __name__ == "__main__":
    main()
