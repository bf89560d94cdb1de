"""The operations on workflows that need what a Workset knows: the task, and the project's commands."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.workflows.library import load
from memorix.knowledge.workspace.workflows.operations import WorkflowList, workflow_list
from memorix.knowledge.workspace.workflows.starters import STARTERS, starter
from memorix.knowledge.workspace.workflows.workflow import FOLDER
from memorix.workset.lines import Caution, NextStep
from memorix.workset.task import read_task
from memorix.workset.verify.habits import habits_of
from memorix.workset.workflows import next_steps

if TYPE_CHECKING:
    from memorix.project import Project


class Selection(NamedTuple):
    steps: list[NextStep]
    waiting: list[Caution]  # of a workflow that would fit, but is not approved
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
    return Selection(steps, waiting, None if steps or waiting else workflow_list(project))


@operation
def workflow_new(project: Project, starters: Sequence[str] = ()) -> AddedStarters:
    """Adds these starters, or all four, filled with the project's commands. It replaces nothing."""
    given = [name.strip().lower() for name in starters]
    if unknown := [name for name in given if name not in STARTERS]:
        raise MemorixError(
            f"There is no starter {one_line(unknown[0], 40)!r}. Choose from {', '.join(STARTERS)},"
            f" or write a file with an id and a title in the workspace's {FOLDER}/."
        )
    workspace = project.writable_workspace()
    habits = habits_of(project.checkout(finish_scan=True))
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
