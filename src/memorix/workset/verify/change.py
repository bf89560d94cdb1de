"""The commands that cover a change, and whether each has passed on the files as they are now."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from memorix.capture.conversations.invocations import Call, read_call
from memorix.capture.conversations.learned import Run, content_of
from memorix.codegraph.roles import role_of
from memorix.workset.lines import Verify
from memorix.workset.quoting import inert
from memorix.workset.verify import chosen_commands, line_of
from memorix.workset.verify.choosing import Chooser
from memorix.workset.verify.command import Command, Discovery
from memorix.workset.verify.ecosystems import ecosystem_of

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.project import Project

_MOST_SOURCES, _MOST_TESTS = 6, 8


def commands_for_change(project: Project, checkout: Checkout, changed: Sequence[str]) -> list[Verify]:
    """Best first: the changed tests with those of the changed code, then the checks."""
    chooser = Chooser(checkout, project)
    roles = {path: role_of(path, checkout.files) for path in changed if path in checkout.files}
    code = [path for path, role in roles.items() if role == "source"]
    tests = [
        path
        for path, role in roles.items()
        if role.startswith("test")
        and ecosystem_of(path).discovery(chooser.manifests, path) != Discovery.NO_TEST
    ]
    if code:
        ranking = project.code_search.rank(checkout, " ".join(code[:_MOST_SOURCES]))
        tests += (test for path in code[:_MOST_SOURCES] for test in ranking.tests({path: 1.0})[:1])
    found = []
    starts = code or tests or sorted(roles, key=lambda path: roles[path] == "doc")
    for command, paths in chosen_commands(chooser, starts, [*dict.fromkeys(tests)][:_MOST_TESTS], "review"):
        line = line_of(command, paths)
        if call := read_call(command.argv):  # any other command is not watched for
            note = f"{_outcome(chooser, command, call)} since the last edit; {command.origin}"
            line = replace(line, note=inert(note))
        found.append(line)
    return found


def _outcome(chooser: Chooser, command: Command, own: Call) -> Literal["passed", "failed", "not run"]:
    """Its files may have been run one by one, or as part of more."""
    runs = [one for one in chooser.ways.runs if one[0].content == content_of(chooser.manifests.checkout)]
    passed = []
    for target in own.targets or ("",):
        place = posixpath.normpath(posixpath.join(command.folder, target))
        for run, call in runs:
            if not _includes(run, call, command, own, place):
                continue
            if run.outcome == "passed":
                passed.append(target)
                break
            # A failure of more than this command may be of the rest.
            is_its_own = run.folder == command.folder and {*call.targets} <= {*own.targets}
            if run.outcome in ("failed", "broke off") and is_its_own and bool(call.targets) == bool(target):
                return "failed"
    return "passed" if len(passed) == len(own.targets or ("",)) else "not run"


def _includes(run: Run, call: Call, command: Command, own: Call, place: str) -> bool:
    is_same_runner = call.name in (own.name, command.via) and (
        call.runner.takes != "script" or call.head[-1] == own.head[-1]
    )
    is_the_suite = call.runner.takes == "script" and call.head[-1] == "test" and not call.options
    is_the_suite &= own.runner.is_test and run.folder == command.folder and len(call.spelling.split()) <= 3
    is_the_suite &= call.runner.endings in ((), own.runner.endings)
    if not (is_same_runner or is_the_suite):
        return False
    if call.selection not in ((), own.selection, ("--workspace",), ("--all",)):
        return False
    if call.name in ("cargo", "clippy") and not call.selection and "-p" in own.selection:
        return False  # which may then run the root package alone
    if not call.targets:
        is_everything = call.name not in ("go", "go vet") or place == (run.folder or ".")
        is_in_reach = run.folder == command.folder or call.name in ("pytest", "vitest", "jest")
        return is_everything and is_in_reach and f"{place}/".startswith(f"{run.folder}/".lstrip("/"))
    for word in call.targets:
        ran = posixpath.normpath(posixpath.join(run.folder, word.removesuffix("...")))
        goes_below = word.endswith("...") or call.runner.takes != "names"
        if ran == place or (goes_below and (ran == "." or place.startswith(f"{ran}/"))):
            return True
    return False
