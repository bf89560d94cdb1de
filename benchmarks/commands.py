"""Runs the first command that a Workset suggests for real fixes: does it start, and does it catch the bug?

It runs other projects' code. CHECKOUTS holds a clone of each, named `owner__name`, in which the tests are
ready to run. Their tracked files are overwritten. For a baseline, use another installation's Python.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.cases import git
from benchmarks.commit_cases import TRAILER
from memorix import api

# Apart from the product's own reading of output, which is among what is measured.
RAN_TESTS = re.compile(
    r"(?<![\w.])[1-9]\d* (?:(?:passed|failed|passing|failing)\b|(?:examples?|runs?|tests?),)|^Ran [1-9]"
    r"|^[#ℹ] (?:tests|pass) +[1-9]|^ok +\t\S+\t(?!.*no tests to run)|^--- FAIL"
    r"|tests failed out of [1-9]|^# TOTAL: [1-9]",
    re.MULTILINE,
)
IS_A_TEST = re.compile(r"(?:^|/)(?:tests?|testing|spec|testdata)/|[._](?:test|spec)\.\w+$")
SECONDS = 600


def put(checkout: Path, commit: str, tests_of: str = "") -> None:
    """Leaves what git ignores, such as installed packages."""
    git(checkout, "checkout", "-qf", "--detach", commit)
    if tests_of:
        changed = git(checkout, "diff", "--name-only", "--no-renames", "--diff-filter=AM", commit, tests_of)
        git(checkout, "checkout", tests_of, "--", *filter(IS_A_TEST.search, changed.splitlines()))


def first_command(checkout: Path, commit: str, data: Path) -> str:
    """It is asked before the fix and its tests exist, with the fix's message as the task."""
    put(checkout, f"{commit}^")
    task = TRAILER.sub("", git(checkout, "log", "-1", "--format=%B", commit))
    with api.Project(checkout, environ={"MEMORIX_DATA_DIR": str(data), "MEMORIX_WORKER": "off"}) as project:
        api.index(project)
        workset = api.context(project, task)
    return next((one["command"] for one in workset["verify"]), "")


def run(checkout: Path, command: str) -> tuple[int, str]:
    environ = {**os.environ, "PATH": f"{checkout}/.venv/bin:{os.environ['PATH']}", "NO_COLOR": "1", "CI": "1"}
    done = subprocess.run(
        ["timeout", str(SECONDS), "bash", "-c", command],
        cwd=checkout,
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return done.returncode, done.stdout + done.stderr


def outcome(checkout: Path, commit: str, command: str) -> dict[str, bool]:
    """It catches the bug if it passes with the fix, and fails with the fix's tests alone."""
    put(checkout, commit)
    status, output = run(checkout, command) if command else (1, "")
    starts = bool(RAN_TESTS.search(output))
    put(checkout, f"{commit}^", tests_of=commit)
    return {"starts": starts, "catches": starts and not status and run(checkout, command)[0] != 0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="JSON Lines of {repo, commit}")
    parser.add_argument("checkouts", type=Path)
    parser.add_argument(
        "--work", type=Path, required=True, help="for indexes, and the outcomes of earlier runs"
    )
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    kept = arguments.work / "outcomes.json"
    known = json.loads(kept.read_text()) if kept.exists() else {}
    data = arguments.work.resolve() / re.sub(r"\W", "_", sys.prefix)
    totals: Counter[str] = Counter()
    for case in map(json.loads, arguments.cases.read_text().splitlines()):
        checkout, commit = arguments.checkouts.resolve() / case["repo"].replace("/", "__"), case["commit"]
        command = first_command(checkout, commit, data)
        if (key := f"{commit} {command}") not in known:
            known[key] = outcome(checkout, commit, command)
            kept.write_text(json.dumps(known))
        reached = [name for name, is_so in known[key].items() if is_so]
        totals.update(["cases", *["has a command"] * bool(command), *reached])
        print(case["repo"], commit[:8], "+".join(reached) or "NEITHER", command, flush=True)
    print(", ".join(f"{name}: {count}" for name, count in totals.items()))


if __name__ == "__main__":
    main()
