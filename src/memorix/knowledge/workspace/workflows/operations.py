"""List, select, import and render workflows. Each result's `message` is its text."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.answers import quoted
from memorix.knowledge.claims.report import reported
from memorix.knowledge.workspace.folder import Workspace
from memorix.store.ledger import redacted

if TYPE_CHECKING:
    from memorix.knowledge.claims.claim import Claim
    from memorix.knowledge.workspace.workflows.adapters import Adapter
    from memorix.knowledge.workspace.workflows.workflow import Problem, Workflow
    from memorix.project import Project

_STARTERS_HINT = "`memorix knowledge workflow new` adds starters for release, bugfix, migration and review."


@operation
def workflow_list(project: Project) -> dict[str, Any]:
    """Every workflow, and what is wrong in their files."""
    from memorix.knowledge.workspace.workflows.library import load
    from memorix.knowledge.workspace.workflows.workflow import Problem

    workspace = project.workspace()
    library = load(workspace)
    workflows = [_summary(workspace, each) for each in library.workflows] if workspace else []
    found = [*library.problems, *(Problem.of_held(one.name, file) for one, file in library.held)]
    problems = [_problem(workspace, problem) for problem in found] if workspace else []
    lines = [
        f"{each['id']}: {each['title']}"
        + f" ({each['status']})" * (each["status"] != "active")
        + " (from the repository)" * each["from_repository"]
        for each in workflows
    ]
    lines += [f"No workflows. {_STARTERS_HINT}"] * (not lines and not library.held)
    message = "\n".join([*lines, *map(_problem_line, problems)])
    return {"workflows": workflows, "problems": problems, "message": message}


@operation
def workflow_show(project: Project, id: str) -> dict[str, Any]:
    """The whole workflow, with the claims that it cites and the references that no longer hold."""
    from memorix.knowledge.workspace.workflows.library import doubts
    from memorix.knowledge.workspace.workflows.workflow import written_out

    workspace, workflow = find(project, id)
    problems = [
        _problem(workspace, one) for one in doubts(workspace, workflow, project.memory, project.checkout())
    ]
    cited = _cited(project, workflow)
    claims = reported(project, cited)
    rests = [
        f"- {quoted(project.memory, claim)}{_doubt(report['freshness'])}"
        for claim, report in zip(cited, claims, strict=True)
    ]
    summary = _summary(workspace, workflow)
    blocks = [
        one_line("Workflow {id}, version {version}, {status}, from {path}".format_map(summary))
        + " (from the repository)" * workflow.from_repository,
        "\n".join(f"Careful: {problem['message']}" for problem in problems),
        written_out(workflow),
        "\n".join(["Rests on:", *rests]) if rests else "",
    ]
    whole = {name: value for name, value in asdict(workflow).items() if name not in ("name", "final_gates")}
    whole |= {"gates": workflow.gates, "phases": [phase._asdict() for phase in workflow.phases]}
    message = "\n\n".join(filter(None, blocks))
    return {**redacted(whole), "path": summary["path"], "problems": problems, "message": message}


def names_workflow(project: Project, id: str) -> bool:
    from memorix.knowledge.workspace.workflows.library import load

    library = load(project.usable_workspace())
    return bool(library.get(id) or library.withheld(id))


@operation
def workflow_select(project: Project, task: str) -> dict[str, Any]:
    """The workflows that a Workset for `task` would show."""
    from memorix.workset.lens import lens_of
    from memorix.workset.lines import workflow_line
    from memorix.workset.task import read_task
    from memorix.workset.workflows import next_steps

    workspace, read = project.workspace(), read_task(task)
    lens = lens_of(read.text).name
    steps, waiting = next_steps(workspace, read, lens) if workspace and lens != "small_talk" else ([], [])
    lines = [workflow_line(step) for step in steps]
    told = [f"{line.text}\n  Why: {line.item['reason']}" for line in lines]
    message = "\n".join([*told, *(caution.text for caution in waiting)])
    if not message:
        listed = workflow_list(project)
        hints = [*map(_problem_line, listed["problems"]), *[_STARTERS_HINT] * (not listed["workflows"])]
        message = "\n".join(["No workflow fits this task.", *hints])
    return {"workflows": [line.item for line in lines], "message": message}


@operation
def workflow_new(project: Project, starters: Sequence[str] = ()) -> dict[str, Any]:
    """Adds these starters, or all four, filled with the project's commands. It replaces nothing."""
    from memorix.knowledge.workspace import markdown_files
    from memorix.knowledge.workspace.workflows.library import load
    from memorix.knowledge.workspace.workflows.starters import STARTERS, starter
    from memorix.knowledge.workspace.workflows.workflow import FOLDER
    from memorix.workset.verify.habits import habits_of

    given = [name.strip().lower() for name in as_list(starters)]
    if unknown := [name for name in given if name not in STARTERS]:
        raise MemorixError(
            f"There is no starter {one_line(unknown[0], 40)!r}. Choose from {', '.join(STARTERS)},"
            f" or write a file with an id and a title in the workspace's {FOLDER}/."
        )
    workspace = project.writable_workspace()
    habits = habits_of(project.checkout(finish_scan=True))
    created, lines = [], []
    with workspace.locked():
        workflows = load(workspace).workflows
        for id_ in dict.fromkeys(given or STARTERS):
            name = f"{FOLDER}/{id_}.md"
            # Unless it is asked for by name, a starter doesn't compete with the project's own.
            own = (one.name for one in workflows if one.id == id_ or (not given and id_ in one.lenses))
            if kept := name if os.path.lexists(workspace.root / name) else next(own, None):
                lines.append(f"Kept {one_line(workspace.shown(kept))}.")
                continue
            markdown_files.write(workspace.file(name), redact(starter(id_, habits)))
            created.append(id_)
            lines.append(f"Wrote {workspace.shown(name)}.")
        if created:
            workspace.log(project.memory.now(), f"Added the starter workflows {', '.join(created)}.")
    if created and not habits.tests:
        lines.append("The project's files show no test command. Add yours under verificationGates.")
    return {"created": created, "message": "\n".join(lines)}


@operation
def workflow_import(project: Project) -> dict[str, Any]:
    """Copies the project's Windsurf workflows into the workspace, and follows their changes."""
    from memorix.knowledge.workspace.workflows import adapters as windsurf
    from memorix.knowledge.workspace.workflows.library import load

    if not (sources := windsurf.windsurf_files(project.root, project.checkout().files)):
        return {"imported": [], "message": "There are no Windsurf workflows in .windsurf/workflows/."}
    workspace = project.writable_workspace()
    with workspace.locked():
        imported = list(windsurf.import_windsurf(workspace, sources))
        if changed := [str(one.id) for one in imported if one.action in ("created", "updated")]:
            workspace.log(project.memory.now(), f"Imported the Windsurf workflows {', '.join(changed)}.")
    lines = [
        f"{one.source}: skipped: {one.why.rstrip('.')}."
        if one.why
        else f"{one.source}: {one.action}, as {one.id}."
        for one in imported
    ]
    lines += [f"{file.why} {file.remedy}" for _, file in load(workspace).held if not file.is_rejected]
    return {"imported": [one._asdict() for one in imported], "message": "\n".join(map(one_line, lines))}


@operation
def workflow_preview(project: Project, id: str, agent: str | None = None) -> dict[str, Any]:
    """What `workflow_apply` would write for one agent, or for each. It writes nothing."""
    adapters = _planned(project, find(project, id)[1], agent)
    blocks = [
        f"{one.agent}: would not write {one.path}: {one.why}."
        if one.why
        else f"{one.agent}: {one.path} is up to date."
        if one.action == "unchanged"
        else f"{one.agent}: would {one.action} {one.path}\n{one.diff}"
        for one in adapters
    ]
    return {"adapters": [one._asdict() for one in adapters], "message": "\n".join(blocks).rstrip()}


@operation
def workflow_apply(project: Project, id: str, agent: str | None = None) -> dict[str, Any]:
    """Writes the adapter for `agent`, or for those that the workflow names. If one is refused, none is."""
    from memorix.knowledge.workspace import markdown_files
    from memorix.knowledge.workspace.workflows.adapters import FORMATS

    workspace, workflow = find(project, id)
    if not (agent or workflow.agents):
        raise MemorixError(f"Name the agent to write for: {', '.join(FORMATS)}.")
    if workflow.status != "active":
        raise MemorixError(f"{workflow.id} is {workflow.status}. Set `status: active` in its file first.")
    with workspace.locked():
        adapters = _planned(project, workflow, agent)
        if refused := next((one for one in adapters if one.why), None):
            raise MemorixError(f"Cannot write {refused.path}: {refused.why}. Nothing was written.")
        lines = [
            f"Wrote {one.path}."
            if markdown_files.write(project.root / one.path, one.text)
            else f"{one.path} is up to date."
            for one in adapters
        ]
    written = [{"agent": one.agent, "path": one.path, "action": one.action} for one in adapters]
    return {"adapters": written, "message": "\n".join(lines)}


def find(project: Project, id: str) -> tuple[Workspace, Workflow]:
    from memorix.knowledge.workspace.workflows.library import load

    if not (workspace := project.workspace()):
        raise MemorixError(f"This project has no workflows. {_STARTERS_HINT}")
    return workspace, load(workspace).find(id)


def as_list(value: Any) -> list[Any]:
    """One item may stand for a list of one."""
    return [value] if isinstance(value, str | bytes | os.PathLike) else list(value or ())


def _planned(project: Project, workflow: Workflow, agent: str | None) -> list[Adapter]:
    from memorix.knowledge.workspace.workflows import adapters

    return [adapters.plan(workflow, name, project.root) for name in adapters.agents_for(workflow, agent)]


def _cited(project: Project, workflow: Workflow) -> list[Claim]:
    """Those that stand. The others are among its problems."""
    claims = []
    for reference in workflow.claims:
        try:
            claims.append(project.memory.find(reference))
        except MemorixError:
            continue
    return [claim for claim in claims if claim.live and not claim.disputed]


def _doubt(freshness: str) -> str:
    return (
        "" if freshness in ("current", "moved", "unanchored") else f" (check this: its code is {freshness})"
    )


def _summary(workspace: Workspace, workflow: Workflow) -> dict[str, Any]:
    fields = ("id", "title", "description", "status", "version")
    return {
        **{name: redact(getattr(workflow, name)) for name in fields},
        "path": workspace.shown(workflow.name),
        "from_repository": workflow.from_repository,
    }


def _problem(workspace: Workspace, problem: Problem) -> dict[str, Any]:
    return {
        "rule": problem.rule,
        "severity": "error" if problem.is_error else "warning",
        "path": workspace.shown(problem.name),
        "line": problem.line,
        "message": redact(problem.message),
        "fix": problem.fix,
    }


def _problem_line(problem: dict[str, Any]) -> str:
    return one_line("{path}:{line}: {severity}: {message} {fix}".format_map(problem))
