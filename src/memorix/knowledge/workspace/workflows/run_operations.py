"""Record and list the runs of workflows. Memorix runs no gate itself: it is told the results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.text import one_line
from memorix.knowledge.workspace.workflows.operations import as_list, find

if TYPE_CHECKING:
    from memorix.knowledge.claims.index.shelf import Shelf
    from memorix.knowledge.workspace.workflows.model import Workflow
    from memorix.knowledge.workspace.workflows.runs import Code, History, Run
    from memorix.project import Project

_SHORT_ID = 8
_SAID = {"stale": "passed on other code, which is no proof now", "not-run": "not run"}


@operation
def workflow_run(
    project: Project,
    id: str,
    task: str | None = None,
    *,
    run: str | None = None,
    phases: Sequence[str] = (),
    passed: Sequence[str] = (),
    failed: Sequence[str] = (),
    dismissed: Sequence[str] = (),
    junit: Sequence[str | Path | bytes] = (),
    gate: str | None = None,
    outcome: str | None = None,
    verdict: str | None = None,
    failure_reason: str | None = None,
    starting_snapshot: str | None = None,
    evidence: Sequence[str] = (),
    by: str = "api",
) -> dict[str, Any]:
    """Starts a run of a workflow, or adds to the open one: phases done, gate results, the outcome.

    `junit` holds reports for `gate`: files or folders, from the project's root, or their content.
    """
    from memorix.knowledge.workspace.workflows import reporting
    from memorix.knowledge.workspace.workflows.runs import OPEN, Code, history

    memory = project.memory
    ledger = memory.shelf("project").ledger
    workflow = _workflow(project, id, history(ledger))
    code = Code(project.checkout(), project.workspace())
    said = reporting.Progress(
        task=task,
        run=run,
        phases=[str(phase) for phase in as_list(phases)],
        passed=as_list(passed),
        failed=as_list(failed),
        dismissed=as_list(dismissed),
        tested=reporting.read_reports(as_list(junit), code) if junit else None,
        gate=gate,
        outcome=outcome,
        verdict=verdict,
        reason=failure_reason,
        snapshot=starting_snapshot,
        evidence=as_list(evidence),
    )

    def change(shelf: Shelf) -> str:
        return reporting.record(shelf.ledger, workflow, said, code, memory.now(), by)

    run_id = memory.write("project", change)
    past = history(ledger)
    recorded = next(one for one in past.runs if one.id == run_id)
    report = _report(recorded, code)
    lines = _lines(report)
    ahead = [phase for phase in workflow.phases if phase.id not in recorded.phases]
    if recorded.outcome == OPEN and ahead:
        lines.append(f"  Next phase: {ahead[0].id}")
    others = [result.gate for result in past.failing(project.root) if result.run is not recorded]
    if others:
        lines.append(one_line(f"Still failing from earlier runs: {', '.join(others)}", 300))
    if "failed" in (report["outcome"], report["verdict"]):
        project.signal("run")
    return {**report, "message": "\n".join(lines)}


@operation
def workflow_runs(project: Project, id: str | None = None, limit: int = 10) -> dict[str, Any]:
    """The latest runs, of one workflow or of all, with their gates judged against the code as it is now."""
    from memorix.knowledge.workspace.workflows.runs import Code, history

    limit = checked_limit(limit)
    past = history(project.memory.shelf("project").ledger)
    wanted = _workflow(project, id, past).id if id else None
    runs = [run for run in reversed(past.runs) if wanted in (None, run.workflow)][:limit]
    code = Code(project.checkout(), project.workspace())
    reports = [_report(run, code) for run in runs]
    return {
        "runs": reports,
        "message": "\n".join(line for one in reports for line in _lines(one)) or "No runs.",
    }


def _workflow(project: Project, id: str, past: History) -> Workflow:
    """One whose file is gone still has its runs, and their failed gates must be able to pass."""
    from memorix.knowledge.workspace.workflows.library import load
    from memorix.knowledge.workspace.workflows.model import Workflow

    # Its whole id must not be taken for the start of another's.
    if (last := past.last_run(id, project.root)) and not load(project.usable_workspace()).get(id):
        return Workflow("", id, id, version=last.version, final_gates=tuple(last.gates))
    return find(project, id)[1]


def _report(run: Run, code: Code) -> dict[str, Any]:
    from memorix.knowledge.workspace.workflows.model import gate_key

    latest = run.latest()
    gates = [{"gate": one.gate, "state": code.judge(one), "detail": one.detail} for one in latest.values()]
    gates += [
        {"gate": gate, "state": "not-run", "detail": ""} for gate in run.gates if gate_key(gate) not in latest
    ]
    tests = [
        {"id": one.source, "kind": "test", "locator": one.gate, "result": one.state, "at": one.at}
        for one in run.results
        if one.source
    ]
    return {
        "id": run.id,
        "workflow": run.workflow,
        "version": run.version,
        "task": run.task,
        "starting_snapshot": run.snapshot,
        "started_at": run.started_at,
        "ended_at": run.ended_at or None,
        "phases": run.phases,
        "gates": gates,
        "evidence": [*tests, *({"kind": "given", "locator": item} for item in run.evidence)],
        "outcome": run.outcome,
        "verdict": code.verdict(run),
        "failure_reason": run.reason or None,
    }


def _lines(run: dict[str, Any]) -> list[str]:
    head = f"Run {run['id'][:_SHORT_ID]} of {run['workflow']}: {run['outcome']}, verdict {run['verdict']}."
    lines = [
        f"Task: {one_line(run['task'], 100)} ({run['started_at'][:10]}, snapshot {run['starting_snapshot']})"
    ]
    lines += [f"Phases done: {', '.join(run['phases'])}"] * bool(run["phases"])
    for gate in run["gates"]:
        detail = f" ({gate['detail']})" if gate["detail"] else ""
        lines.append(f"Gate {gate['gate']}: {_SAID.get(gate['state'], gate['state'])}{detail}")
    lines += [f"Reason: {run['failure_reason']}"] * bool(run["failure_reason"])
    return [one_line(head), *(f"  {one_line(line)}" for line in lines)]
