"""List, open, import and render workflows."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, TypedDict

from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.knowledge.claims.report import ListedClaim, reported
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.workflows import adapters
from memorix.knowledge.workspace.workflows.adapters import FORMATS, Adapter, AdapterFile, ImportedWorkflow
from memorix.knowledge.workspace.workflows.library import doubts, load
from memorix.knowledge.workspace.workflows.workflow import Finding, Problem, Workflow, written_out
from memorix.store.ledger import redacted

if TYPE_CHECKING:
    from memorix.project import Project


class WorkflowSummary(TypedDict):
    id: str
    title: str
    description: str
    status: str
    version: str
    path: str
    from_repository: bool


class WorkflowList(TypedDict):
    workflows: list[WorkflowSummary]
    held: int  # others, which the user has not approved
    problems: list[Finding]


class PhaseJson(TypedDict):
    id: str
    title: str
    instructions: str
    branches: list[str]
    outputs: list[str]
    gates: list[str]


class OpenedWorkflow(WorkflowSummary):
    triggers: list[str]
    lenses: list[str]
    assumptions: list[str]
    context: list[str]
    guardrails: list[str]
    tools: list[str]
    outputs: list[str]
    claims: list[str]  # as its file names them
    evidence: list[str]
    code: list[str]
    agents: list[str]
    phases: list[PhaseJson]
    gates: list[str]  # its own and those of its phases
    notes: str
    text: str  # all of it as Markdown, as an agent is given it
    problems: list[Finding]  # its references that no longer hold
    cited: list[ListedClaim]  # those of its claims that stand


class WindsurfImport(TypedDict):
    imported: list[ImportedWorkflow]
    unapproved: list[Finding]  # the workflows that wait for the user's approval


class PreviewedAdapters(TypedDict):
    adapters: list[Adapter]


class AppliedAdapters(TypedDict):
    adapters: list[AdapterFile]


@operation
def workflow_list(project: Project) -> WorkflowList:
    """Every workflow, and what is wrong in their files."""
    if not (workspace := project.workspace()):
        return {"workflows": [], "held": 0, "problems": []}
    library = load(workspace)
    problems = [*library.problems, *(Problem.of_held(one.name, file) for one, file in library.held)]
    return {
        "workflows": [_summary(workspace, one) for one in library.workflows],
        "held": len(library.held),
        "problems": [one.finding(workspace.shown(one.name)) for one in problems],
    }


@operation
def workflow_show(project: Project, id: str) -> OpenedWorkflow:
    """The whole workflow, with the claims that it cites and the references that no longer hold."""
    workspace, workflow = find_workflow(project, id)
    problems = doubts(workspace, workflow, project.memory, project.checkout())
    stated = {name: value for name, value in asdict(workflow).items() if name not in ("name", "final_gates")}
    stated |= {"gates": workflow.gates, "phases": [phase._asdict() for phase in workflow.phases]}
    opened: OpenedWorkflow = redacted(stated)
    cited = filter(None, map(project.memory.look_up, workflow.claims))
    return {
        **opened,
        "path": workspace.shown(workflow.name),
        "text": written_out(workflow),
        "problems": [one.finding(workspace.shown(one.name)) for one in problems],
        "cited": reported(project, [claim for claim in cited if claim.live and not claim.disputed]),
    }


def names_workflow(project: Project, id: str) -> bool:

    library = load(project.usable_workspace())
    return bool(library.get(id) or library.withheld(id))


@operation
def workflow_import(project: Project) -> WindsurfImport:
    """Copies the project's Windsurf workflows into the workspace, and follows their changes."""
    if not (sources := adapters.windsurf_files(project.root, project.checkout().files)):
        return {"imported": [], "unapproved": []}
    workspace = project.writable_workspace()
    with workspace.locked():
        imported = list(adapters.import_windsurf(workspace, sources))
        if changed := [str(one["id"]) for one in imported if one["action"] in ("created", "updated")]:
            workspace.log(project.memory.now(), f"Imported the Windsurf workflows {', '.join(changed)}.")
    held = [Problem.of_held(one.name, file) for one, file in load(workspace).held if not file.is_rejected]
    return {"imported": imported, "unapproved": [one.finding(workspace.shown(one.name)) for one in held]}


@operation
def workflow_preview(project: Project, id: str, agent: str | None = None) -> PreviewedAdapters:
    """What `workflow_apply` would write for one agent, or for each. It writes nothing."""
    return {"adapters": _planned(project, find_workflow(project, id)[1], agent)}


@operation
def workflow_apply(project: Project, id: str, agent: str | None = None) -> AppliedAdapters:
    """Writes the adapter for `agent`, or for those that the workflow names. If one is refused, none is."""
    workspace, workflow = find_workflow(project, id)
    if not (agent or workflow.agents):
        raise MemorixError(f"Name the agent to write for: {', '.join(FORMATS)}.")
    if workflow.status != "active":
        raise MemorixError(f"{workflow.id} is {workflow.status}. Set `status: active` in its file first.")
    with workspace.locked():
        planned = _planned(project, workflow, agent)
        if refused := next((one for one in planned if one["why"]), None):
            raise MemorixError(f"Cannot write {refused['path']}: {refused['why']}. Nothing was written.")
        for adapter in planned:
            markdown_files.write(project.root / adapter["path"], adapter["text"])
    files = [AdapterFile(agent=one["agent"], path=one["path"], action=one["action"]) for one in planned]
    return {"adapters": files}


def find_workflow(project: Project, id: str) -> tuple[Workspace, Workflow]:

    if not (workspace := project.workspace()):
        raise MemorixError(
            "This project has no workflows."
            " `memorix knowledge workflow new` adds starters for release, bugfix, migration and review."
        )
    return workspace, load(workspace).find(id)


def _planned(project: Project, workflow: Workflow, agent: str | None) -> list[Adapter]:

    return [adapters.plan(workflow, name, project.root) for name in adapters.agents_for(workflow, agent)]


def _summary(workspace: Workspace, workflow: Workflow) -> WorkflowSummary:
    return {
        "id": redact(workflow.id),
        "title": redact(workflow.title),
        "description": redact(workflow.description),
        "status": workflow.status,
        "version": redact(workflow.version),
        "path": workspace.shown(workflow.name),
        "from_repository": workflow.from_repository,
    }
