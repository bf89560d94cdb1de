"""The sentences for workflows, their adapters and their runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.text import one_line
from memorix.surfaces.wording.claims import quoted

if TYPE_CHECKING:
    from memorix.knowledge.claims.report import ClaimJson
    from memorix.knowledge.workspace.workflows.adapters import Adapter
    from memorix.knowledge.workspace.workflows.operations import (
        AppliedAdapters,
        OpenedWorkflow,
        PreviewedAdapters,
        WindsurfImport,
        WorkflowList,
    )
    from memorix.knowledge.workspace.workflows.reporting import RecordedRun, RunJson, Runs
    from memorix.knowledge.workspace.workflows.workflow import Finding
    from memorix.workset.workflow_operations import AddedStarters, Selection

_STARTERS_HINT = "`memorix knowledge workflow new` adds starters for release, bugfix, migration and review."
_FROM_REPOSITORY = " (from the repository)"
_GATE_STATES = {"stale": "passed on other code, which is no proof now", "not-run": "not run"}


def workflows_text(listed: WorkflowList) -> str:
    lines = [
        f"{one['id']}: {one['title']}"
        + ("" if one["status"] == "active" else f" ({one['status']})")
        + _FROM_REPOSITORY * one["from_repository"]
        for one in listed["workflows"]
    ]
    if not lines and not listed["held"]:
        lines.append(f"No workflows. {_STARTERS_HINT}")
    return "\n".join([*lines, *map(_problem_line, listed["problems"])])


def _problem_line(problem: Finding) -> str:
    return one_line("{path}:{line}: {severity}: {message} {fix}".format_map(problem))


def workflow_text(opened: OpenedWorkflow) -> str:
    return f"{workflow_headline(opened)}\n\n{workflow_body(opened)}"


def workflow_headline(opened: OpenedWorkflow) -> str:
    headline = one_line("Workflow {id}, version {version}, {status}, from {path}".format_map(opened))
    return headline + _FROM_REPOSITORY * opened["from_repository"]


def workflow_body(opened: OpenedWorkflow) -> str:
    """As Markdown."""
    blocks = ["\n".join(f"Careful: {one['message']}" for one in opened["problems"]), opened["text"]]
    if opened["cited"]:
        lines = [f"- {quoted(claim)}{_doubt(claim)}" for claim in opened["cited"]]
        blocks.append("\n".join(["Rests on:", *lines]))
    return "\n\n".join(filter(None, blocks))


def _doubt(claim: ClaimJson) -> str:
    state = "changed" if claim["freshness"] in ("current", "moved") else claim["freshness"]
    return "" if claim["verdict"] == "holds" else f" (check this: its code is {state})"


def selection_text(selection: Selection) -> str:
    lines = [f"{one['line']}\n  Why: {one['reason']}" for one in selection["workflows"]]
    lines += selection["waiting"]
    if listed := selection["listed"]:
        lines += ["No workflow fits this task.", *map(_problem_line, listed["problems"])]
        lines += [] if listed["workflows"] else [_STARTERS_HINT]
    return "\n".join(lines)


def starters_text(added: AddedStarters) -> str:
    lines = [f"{action.capitalize()} {one_line(path)}." for path, action in added["files"].items()]
    if added["created"] and not added["has_tests"]:
        lines.append("The project's files show no test command. Add yours under verificationGates.")
    return "\n".join(lines)


def import_text(done: WindsurfImport) -> str:
    lines = [
        f"{one['source']}: skipped: {one['why'].rstrip('.')}."
        if one["why"]
        else "{source}: {action}, as {id}.".format_map(one)
        for one in done["imported"]
    ]
    lines += ["{message} {fix}".format_map(one) for one in done["unapproved"]]
    return "\n".join(map(one_line, lines)) or "There are no Windsurf workflows in .windsurf/workflows/."


def preview_text(previewed: PreviewedAdapters) -> str:
    return "\n".join(f"{one['agent']}: {_plan(one)}" for one in previewed["adapters"]).rstrip()


def _plan(adapter: Adapter) -> str:
    if adapter["why"]:
        return "would not write {path}: {why}.".format_map(adapter)
    if adapter["action"] == "unchanged":
        return f"{adapter['path']} is up to date."
    return "would {action} {path}\n{diff}".format_map(adapter)


def applied_text(applied: AppliedAdapters) -> str:
    return "\n".join(
        f"{one['path']} is up to date." if one["action"] == "unchanged" else f"Wrote {one['path']}."
        for one in applied["adapters"]
    )


def recorded_run_text(run: RecordedRun) -> str:
    lines = [_run_text(run)]
    if run["next_phase"]:
        lines.append(f"  Next phase: {run['next_phase']}")
    if run["failing_elsewhere"]:
        lines.append(one_line(f"Still failing from earlier runs: {', '.join(run['failing_elsewhere'])}", 300))
    return "\n".join(lines)


def runs_text(listed: Runs) -> str:
    return "\n".join(map(_run_text, listed["runs"])) or "No runs."


def _run_text(run: RunJson) -> str:
    return "\n  ".join(run_lines(run))


def run_lines(run: RunJson) -> list[str]:
    """Its headline, then its details."""
    lines = [
        f"Run {run['id'][:8]} of {run['workflow']}: {run['outcome']}, verdict {run['verdict']}.",
        f"Task: {one_line(run['task'], 100)} ({run['started_at'][:10]}, snapshot {run['starting_snapshot']})",
    ]
    if run["phases"]:
        lines.append(f"Phases done: {', '.join(run['phases'])}")
    for gate in run["gates"]:
        detail = f" ({gate['detail']})" if gate["detail"] else ""
        lines.append(f"Gate {gate['gate']}: {_GATE_STATES.get(gate['state'], gate['state'])}{detail}")
    if run["failure_reason"]:
        lines.append(f"Reason: {run['failure_reason']}")
    return [one_line(line) for line in lines]
