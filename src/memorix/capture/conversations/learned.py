"""The commands that agents were seen to run here, and how each went. They are private; we run none."""

from __future__ import annotations

import json
import logging
import os
import re
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from memorix.capture.conversations.invocations import Call, read_call
from memorix.capture.conversations.runners import PREPARATIONS, RunResult
from memorix.capture.conversations.shell import LEFT_TO_THE_SHELL, Step, only_looks, typed
from memorix.codegraph.snapshot import digest
from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.trust import could_do_harm
from memorix.store.sqlite import transaction, waiting

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

# `failed` ran its tests. What `broke off` failed before them, for a cause that may be the code's.
Outcome = Literal["passed", "failed", "broke off", "did not start", "found no tests"]

_TABLE = "CREATE TABLE IF NOT EXISTS commands (number INTEGER PRIMARY KEY, id TEXT, at TEXT, run TEXT)"
_FORMAT = 1  # a row has this, and then the fields of a `Run` in order
_KEPT = timedelta(days=90)
_MOST_WAYS, _MOST_OF_A_WAY = 40, 12
_LONGEST = 600
_SETTINGS = r".*\.(?:json|toml|cfg|ini|ya?ml|lock|mod|xml|gradle|kts|config\.\w+)|\w+file|conftest\.py"
_SHOW_THE_END = (["tail"], ["tee"], ["cat"])
_ACTIVATES = r"(?:source|\.) \S*/(?:activate|nvm\.sh|\.cargo/env)|(?:conda|micromamba) activate \S+|nvm use.*"

_REMOTE = r"://(?!(?:[^/@\s]*@)?(?:localhost|127\.0\.0\.1)(?::[\w$]+)?(?![\w.:@-])|/|:memory:)"
_ABSENT = (
    r"(?m)command not found: (\S+)|([^\s:]+): (?:(?:command )?not found|No such file or directory"
    r"|Permission denied)$|'([^\s']+)' is not recognized|No module named (\w+)$"
    r"|Failed to spawn: `(\S+)`|Command \"(\S+)\" not found"
)
_REFUSED = (
    r"(?im)^.*(?:missing script|ERR_PNPM_NO_|No rule to make target|No targets specified"
    r"|no such (?:sub)?command|no test target named|could not find `Cargo|go\.mod file not found"
    r"|does not contain main module|Could not locate Gemfile|Startup Error"
    r"|(?:unrecognized|unknown|unexpected) (?:argument|option|flag)).*"
)
_CRASHED = r"(?m)^(?:E +|[^\w\n]{0,40})(?:(?!Assertion)\w*(?:Error|Exception)\b|ERROR\b|ERR_|error:).*"
_RAN = (
    r"(?m)\b\d+ (?:passed|failed|passing|failing|examples?|tests?|runs?)\b|^(?:not )?ok\b"
    r"|^[#ℹ] (?:tests|pass) |^ *(?:--- )?(?:PASS|FAIL)(?::| +\S+\.)|^FAILED \S|[✓✔]|^Tests(?: run)?:"
)
_IN_THE_CODE = (
    r"(?m)SyntaxError|IndentationError|during collection|could not compile|build failed|COMPILATION ERROR"
    r"|^\S+[:(]\d+[:,]\d+\)?:? |^ +\d+:\d+ +error"
)
# Runners count a file that they could not load as a failure.
_RAN_NONE = r"(?m)^ *Tests:? +(?:0 total|no tests)|\b_FailedTest\b|\[(?:build|setup) failed\]"
_FOUND_NONE = r"(?im)^[= ]*no tests? (?:ran|(?:files )?found)|^Ran 0 tests|^Error: No test files found"


class Run(NamedTuple):
    at: str
    worktree: str  # a digest of its path
    folder: str
    setup: str  # what put its tools on the path, such as `source .venv/bin/activate`
    words: Sequence[str]
    outcome: Outcome
    content: str  # of the files that it ran on; empty if that is not known
    settings: str  # of the manifests and settings around it
    absent: bool  # its program was not there


class LearnedCommand(TypedDict):
    id: str
    command: str  # as it was last run
    folder: str
    outcome: Outcome
    at: str
    runs: int  # that are kept


@operation
def list_commands(project: Project) -> dict[str, list[LearnedCommand]]:
    """Newest first. Runs that differ only in the tests that they chose are one command."""
    found: dict[str, LearnedCommand] = {}
    for id_, run in seen_runs(project):
        command = " && ".join(filter(None, (run.setup, " ".join(map(typed, run.words)))))
        new = LearnedCommand(
            id=id_, command=command, folder=run.folder, outcome=run.outcome, at=run.at, runs=0
        )
        found.setdefault(id_, new)["runs"] += 1
    return {"commands": [*found.values()]}


@operation
def forget_command(project: Project, id_: str) -> dict[str, LearnedCommand]:
    """It is learned again when an agent next runs it."""
    if not (found := [one for one in list_commands(project)["commands"] if one["id"] == id_.strip("[] ")]):
        raise MemorixError(f"No learned command has the id {one_line(id_, 40)!r}. See `memorix commands`.")
    with waiting(project.activity, 5000):
        project.activity.execute("DELETE FROM commands WHERE id = ?", (found[0]["id"],))
    return {"forgotten": found[0]}


def seen_runs(project: Project) -> list[tuple[str, Run]]:
    """Newest first, each with the id of its command."""
    known = f"iif(json_valid(run), json_extract(run, '$[0]'), 0) = {_FORMAT}"
    query = f"SELECT id, run FROM commands WHERE at >= ? AND {known} ORDER BY number DESC"
    try:
        rows = project.activity.execute(query, (timestamp(project.clock() - _KEPT),)).fetchall()
    except sqlite3.Error:  # nothing has been learned
        return []
    return [(id_, Run(*json.loads(run)[1:])) for id_, run in rows]


def is_fit_to_tell(line: str) -> bool:
    """Whether a command may be kept and suggested. One that has lost a secret would no longer work."""
    is_remote = re.search(_REMOTE, line)
    is_plain = len(line) <= _LONGEST and line.isprintable() and not is_remote
    return is_plain and not could_do_harm(line) and redact(line) == line


def content_of(checkout: Checkout) -> str:
    """Unlike a snapshot's id, it stays the same when the files are committed."""
    if content_of not in checkout.memo:
        checkout.memo[content_of] = digest(sorted(checkout.searched.items()))
    return str(checkout.memo[content_of])


def settings_of(checkout: Checkout, folder: str) -> str:
    """When this changes, what did not start may start, and what worked may not."""
    paths: list[str] = []
    for place in dict.fromkeys(("", folder)):
        with suppress(OSError):
            names = (file.name for file in (checkout.root / place).iterdir())
            paths += [f"{place}/{name}".lstrip("/") for name in names if re.fullmatch(_SETTINGS, name)]
    return digest(sorted((path, checkout.files[path]) for path in paths if path in checkout.files))


def learn(
    project: Project, result: RunResult, folder: str, command: list[Step], exit_code: int | None
) -> None:
    """Keeps one step of the shell `command`, with what prepared its environment and nothing else."""
    at = next(at for at, step in enumerate(command) if step is result.step)
    here = project.root / folder
    setup, variables = preparation(command[:at], project.root, here)
    call = read_call([*variables, *(_from(here, project.root, word) for word in result.step.words)])
    if setup is None or not call or not call.is_check or not _is_repeatable(setup, call):
        return
    checkout, id_ = project.checkout(), digest(folder, setup, call.way)[:6]
    has_worked = any(one == id_ and run.outcome in ("passed", "failed") for one, run in seen_runs(project))
    is_alone = all(step.words[0] in PREPARATIONS for step in command[:at] if step.words)
    # A filter may have hidden the summary, and left an error that some test printed.
    is_cut = any(step.before == "|" and step.words[:1] not in _SHOW_THE_END for step in command[at + 1 :])
    is_alone &= not is_cut or bool(re.search(_REFUSED, result.output))
    absent = _absent(result)
    outcome = _outcome(result, exit_code, is_alone, may_be_an_edit=has_worked and bool(checkout.changed))
    # A script that was written for one experiment is no way to run the project's tests.
    scripts = {os.path.normpath(Path(folder, word)).replace(os.sep, "/") for word in call.head}
    if not outcome or (call.name == "own" and not scripts.isdisjoint(checkout.changed)):
        return
    content = content_of(checkout) if all(map(_changes_nothing, command[at + 1 :])) else ""
    run = Run(
        *(timestamp(project.clock()), digest(project.root), folder, setup, call.words, outcome, content),
        *(settings_of(checkout, folder), outcome == "did not start" and absent == call.program),
    )
    db, newest = project.activity, "ORDER BY max(number) DESC LIMIT"
    try:
        with waiting(db, 1000), transaction(db):
            db.execute(_TABLE)
            db.execute(
                "INSERT INTO commands VALUES (NULL, ?, ?, ?)", (id_, run.at, json.dumps([_FORMAT, *run]))
            )
            db.execute(
                f"DELETE FROM commands WHERE id NOT IN (SELECT id FROM commands GROUP BY id {newest} ?2)"
                " OR at < ?4 OR id = ?1"
                f" AND number NOT IN (SELECT number FROM commands WHERE id = ?1 GROUP BY number {newest} ?3)",
                (id_, _MOST_WAYS, _MOST_OF_A_WAY, timestamp(project.clock() - _KEPT)),
            )
    except sqlite3.Error as error:
        logging.getLogger(__name__).info("A command went unrecorded: %s", error)


def preparation(before: list[Step], root: Path, here: Path) -> tuple[str | None, list[str]]:
    """What activated an environment, or None if that can't be repeated; and the variables that were set."""
    lines, variables = [], []
    for step in before:
        program, *rest = step.words or [""]
        if program == "export":
            variables += [word for word in rest if "=" in word]
        elif program in PREPARATIONS and program not in ("cd", "pushd", "set"):
            if not re.fullmatch(_ACTIVATES, " ".join(step.words)):
                return None, []
            if program in ("source", ".") and not rest[0].startswith(("~", "$")):
                rest = [_from(here, root, os.path.normpath(step.folder / rest[0]))]
            if not all(re.fullmatch(r"[\w./~$-]+", word) for word in rest):  # they have lost their quotes
                return None, []
            lines.append(" ".join([program, *rest]))
    return " && ".join(lines), variables


def _from(here: Path, root: Path, word: str) -> str:
    """With a path inside the project made relative, so that it holds in any worktree."""
    name, path = re.split(r"(?<==)", word, maxsplit=1) if "=" in word else ("", word)
    if not Path(path).is_relative_to(root):
        return word
    relative = os.path.relpath(path, here).replace(os.sep, "/")
    return name + (relative if "/" in relative or relative == "." else f"./{relative}")


def _is_repeatable(setup: str, call: Call) -> bool:
    """The shell may have filled in what we can't see. Only a variable's value is left for it to fill in."""
    words = [word for word in call.words if not re.fullmatch(LEFT_TO_THE_SHELL, word)]
    lines = (" ".join([setup, *map(spelled, call.words)]) for spelled in (str, typed))
    return not re.search(r"[$`]", " ".join(words)) and all(map(is_fit_to_tell, lines))


def _changes_nothing(step: Step) -> bool:
    is_kept = step.words[:2] in (["git", "add"], ["git", "commit"], ["git", "push"])
    is_edit = step.words[:1] == ["sed"] and any(word.startswith("-i") for word in step.words)
    call = read_call(step.words)
    return call.is_check if call else is_kept or (only_looks(step) and not (step.written or is_edit))


def _absent(result: RunResult) -> str:
    """The word of the command that the shell or a launcher could not find."""
    missed = {found[found.lastindex or 0] for found in re.finditer(_ABSENT, result.output[-2000:])}
    return next((word for word in result.call.head if word in missed), "")


def _outcome(
    result: RunResult, exit_code: int | None, is_alone: bool, may_be_an_edit: bool
) -> Outcome | None:
    """None if the run says nothing of this way to run tests."""
    call, text = result.call, result.output
    if result.state == "passed":
        return "passed"
    ran_none = re.search(_FOUND_NONE, text) or re.search(_RAN_NONE, text)
    if call.runner.is_test and re.search(_RAN, text) and not ran_none:
        return "failed" if result.state == "failed" else None
    if _absent(result) or (is_alone and exit_code in (126, 127)):
        return "did not start"
    places = [result.step.folder / re.split(r"::|:\d", word)[0] for word in call.targets if "." in word]
    is_mistyped = call.runner.takes != "names" and not all(map(os.path.exists, places))
    if not is_alone or is_mistyped or (exit_code or 0) >= 124:
        return None
    if re.search(_FOUND_NONE, text):
        return None if call.selection or not call.targets else "found no tests"
    refusal = re.search(_REFUSED, text)
    is_in_the_code = re.search(_IN_THE_CODE, text) and "ModuleNotFoundError" not in text
    is_crash = call.runner.is_test and not may_be_an_edit and not is_in_the_code
    if fault := refusal or (is_crash and re.search(_CRASHED, text)):
        passing = (word.partition("=")[0] for word in call.words if word not in call.way)
        if any(word in re.findall(r"[\w-]+", fault[0]) for word in passing):
            return None  # it is about an option or a name that this run alone had
        return "did not start"
    if result.state == "failed":
        return "broke off" if call.runner.is_test else "failed"
    return None
