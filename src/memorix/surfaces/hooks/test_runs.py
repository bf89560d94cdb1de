"""A conversation's test runs: each is kept as evidence, and a pass settles the failures that it covers."""

import itertools
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from memorix.capture.conversations import shell
from memorix.capture.conversations.checkpoints import Failing
from memorix.capture.conversations.learned import content_of, learn
from memorix.capture.conversations.runners import RunResult, runs
from memorix.capture.conversations.shell import typed
from memorix.capture.conversations.test_runs import cite_runs, record_test, report_gate
from memorix.core.redaction import REDACTED, redact
from memorix.core.text import one_line
from memorix.knowledge.conversation_state import Tested
from memorix.surfaces.hooks.call import HookCall, place_of

_MOST_FAILING = 5
# Options that only spread a run or end it. Any other may leave tests out.
_HARMLESS = r"--|-[nj]\w*|\d+|auto|-race|--(?:parallel|run|runInBand|test)(?:=\d+)?"


def on_runs(call: HookCall, steps: list[shell.Step], tested: Sequence[RunResult]) -> None:
    for run in tested:
        place = place_of(run.step.folder / "_", call.root)
        if not place or not call.is_on(root := place[0]):
            continue
        project, folder = call.project(root), place[1][:-2]
        learn(project, run, folder, steps, call.event.exit_code)
        if not run.call.runner.is_test:
            continue
        command = f"cd {shlex.quote(folder)} && {run.command}" if folder else run.command
        source = record_test(project, command, run.state, run.detail, call.by)
        if run.state == "unknown":
            continue
        content = content_of(project.checkout()) if run.state == "failed" else ""
        new = _tested(run, folder, source["locator"], source["id"], content)
        with call.editing() as conversation:
            conversation.unsaved = True
            work = conversation.work(root)
            settled = [old for old in work["failing"] if _covers(new, old)]
            work["failing"] = [old for old in work["failing"] if old not in settled]
            if run.state == "failed":
                work["failing"] = [new, *work["failing"]][:_MOST_FAILING]
            elif settled:  # with no edit too: what the environment lacked is a lesson as well
                work["proof"] = [settled[0], new]
                conversation.lesson = f"`{one_line(settled[0]['command'], 100)}` failed and now passes"
            elif len(work["proof"]) < 2:
                work["proof"] = [new]
        report_gate(project, command, run.state == "passed", new["detail"], call.by)
        if work["claims"] and run.state == "passed":
            cite_runs(project, work["claims"], work["proof"], work["files"], call.by, asked=False)


def inherit(failing: Sequence[Failing]) -> list[Tested]:
    """A checkpoint's failures, for the conversation that goes on from it."""
    found = []
    for one in failing:
        tested = runs(shell.steps(one["command"], Path()), one["detail"].replace("; ", "\n"), None)
        if not tested and " " not in one["command"]:
            found.append(pasted([one["command"]], one["detail"], one["snapshot"]))
        for run in tested[:1]:
            folder = "/".join(run.step.folder.parts)
            found.append(
                _tested(
                    run._replace(detail=one["detail"], tests=[]), folder, one["command"], "", one["snapshot"]
                )
            )
    return found


def pasted(tests: Sequence[str], error: str, snapshot: str) -> Tested:
    """A failure that the person has shown. Its command is unknown, so its test stands for that."""
    place = {"command": tests[0], "runner": "", "folder": "", "source": "", "snapshot": snapshot}
    return cast(Tested, {**place, "arguments": [], "detail": error, "tests": [*tests]})


def _tested(run: RunResult, folder: str, command: str, source: str, snapshot: str) -> Tested:
    call = run.call
    chosen = [
        *call.targets,
        *call.selection,
        *(one for one in call.options if not re.fullmatch(_HARMLESS, one)),
    ]
    # A secret may be known only by the option before it, so the words are redacted in their own order.
    shown = redact(run.command)
    return Tested(
        command=command,
        runner=re.sub(r" run\b", "", redact(call.spelling)),
        arguments=[word for one in chosen for word in (one if typed(one) in shown else REDACTED).split()],
        folder=folder,
        detail=one_line(redact(run.detail), 300),
        tests=[redact(test) for test in run.tests],
        source=source,
        snapshot=snapshot,
    )


def _covers(new: Tested, old: Tested) -> bool:
    """Whether the new run ran all that failed in the old one."""
    if old["runner"] and (new["runner"], new["folder"]) != (old["runner"], old["folder"]):
        return False
    if new["arguments"] == old["arguments"]:
        return True
    if any(word.startswith("-") for word in new["arguments"]):
        return False
    if not new["arguments"]:
        return new["runner"] != "go test"  # which then runs one package
    targets = [re.sub(r"^\./|/?(?:\.\.\.)?$", "", word).removeprefix(".") for word in new["arguments"]]

    def includes(names: Sequence[str]) -> bool:
        paths = [name.removeprefix("./") for name in names]
        within = [rf"{re.escape(target)}(?:$|[/.:\[])" if target else "" for target in targets]
        return bool(paths) and all(any(re.match(pattern, path) for pattern in within) for path in paths)

    places = itertools.takewhile(lambda word: not word.startswith("-"), old["arguments"])
    return includes(old["tests"]) or includes(list(places))
