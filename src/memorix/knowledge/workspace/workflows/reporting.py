"""Records what an agent reports of a run, and lists runs. Memorix is told the results, and runs no gate."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

from memorix.codegraph.roles import role_of
from memorix.core.errors import MemorixError
from memorix.core.ids import by_prefix, new_id
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import run_source
from memorix.knowledge.workspace.workflows.junit import JUnitReport, NotJUnit, report_files
from memorix.knowledge.workspace.workflows.operations import find_workflow
from memorix.knowledge.workspace.workflows.runs import (
    OPEN,
    OUTCOMES,
    CodeState,
    GateResult,
    RunHistory,
    WorkflowRun,
    history,
    is_here,
)
from memorix.knowledge.workspace.workflows.workflow import Workflow, gate_key, slug
from memorix.store.ledger import Ledger, Record

if TYPE_CHECKING:
    from memorix.project import Project


_VERDICTS = ("passed", "failed", "not-run")
_MOST_TESTS = 50
_MOST_ITEMS = 100


@dataclass(frozen=True)
class _TestReports:
    """What some JUnit reports say together."""

    report: JUnitReport
    files: list[str]  # those inside the project
    older_than: str | None  # a file that was changed after one of them was written


@dataclass(frozen=True)
class _RunReport:
    task: str | None = None
    run: str | None = None
    phases: Sequence[str] = ()
    passed: Sequence[str] = ()
    failed: Sequence[str] = ()
    dismissed: Sequence[str] = ()
    tested: _TestReports | None = None
    gate: str | None = None  # the one that `tested` is about
    outcome: str | None = None
    verdict: str | None = None
    reason: str | None = None
    snapshot: str | None = None
    evidence: Sequence[str] = ()


class _Reported(TypedDict):
    """A `GateResult` as the ledger keeps it."""

    gate: str
    state: str
    detail: str
    code: str
    tests: NotRequired[list[str]]
    reports: NotRequired[list[str]]
    source: NotRequired[str]


def _read_reports(given: Sequence[str | Path | bytes], code: CodeState) -> _TestReports:
    """Each is a report's content, its path, or that of a folder of them."""
    root, report = code.checkout.root, JUnitReport()
    files, written = [], []
    for item in given:
        if isinstance(item, bytes):
            report.add(item, "The report")
            continue
        for file, data in report_files(root / item):
            try:
                report.add(data, one_line(file.name))
            except NotJUnit:
                if file == root / item:
                    raise
                continue  # such as Maven's failsafe-summary.xml
            written.append(file.stat().st_mtime_ns)
            if (real := file.resolve()).is_relative_to(root):
                files.append(real.relative_to(root).as_posix())
    if not (report.passed or report.failed):
        raise MemorixError(
            "No test ran in that report, so it proves nothing. Check what the runner selected."
        )
    return _TestReports(report, files[:_MOST_ITEMS], _changed_after(min(written), code) if written else None)


def _record(ledger: Ledger, workflow: Workflow, said: _RunReport, code: CodeState, at: str, by: str) -> str:
    """Appends one report, inside a write, and returns its run's id."""
    outcome = _word("outcome", said.outcome, OUTCOMES)
    past, snapshot = history(ledger), code.checkout.snapshot
    run = _run_meant(past, workflow, said, code.checkout.root)
    run_id = run.id if run else new_id()
    unpassed = past.failing(code.checkout.root)
    results = _results(workflow, _in_full(said, workflow, unpassed), run, unpassed, code)
    states = _states(run, results)
    if outcome == "passed" and (failing := [key for key, state in states.items() if state == "failed"]):
        raise MemorixError(
            f'The run can\'t pass while the gate "{failing[0]}" fails. Report that gate as passed,'
            " or end the run as failed. Nothing was recorded."
        )
    entry: Record = {
        "type": "run",
        "id": new_id() if run else run_id,
        "key": workflow.id,
        "run": run_id,
        # A report never sorts before those that it follows, even if the clock was set back.
        "at": max([at, *(result.at for result in past.results[-1:]), run.started_at if run else ""]),
        "by": by,
        "gates": [_line(gate) for gate in workflow.gates],
        "phases": [_phase(workflow, name) for name in said.phases],
        "results": list(results.values()),
        "evidence": [_line(item) for item in said.evidence[:_MOST_ITEMS]],
        "outcome": outcome,
        "reason": _line(said.reason, 1000),
    }
    if not run:
        entry["task"] = _line(said.task, 1000) or workflow.title
        entry["snapshot"] = _line(said.snapshot) or snapshot.id
        entry |= {"version": workflow.version, "worktree": str(code.checkout.root)}
    ledger.append({"type": "snapshot", **snapshot.to_json()})
    for result in results.values():
        if result["state"] != "dismissed":
            text = f"{result['state']}: {result['detail']}".removesuffix(": ")
            source = run_source(result["gate"], text, snapshot.id, at)
            ledger.append(source)
            result["source"] = source["id"]
    ledger.append({name: value for name, value in entry.items() if value})
    return run_id


def _run_meant(past: RunHistory, workflow: Workflow, said: _RunReport, root: Path) -> WorkflowRun | None:
    """The one named; else the latest that is open here, unless another task is given."""
    own = [run for run in reversed(past.runs) if run.workflow == workflow.id]
    if not (name := _line(said.run)):
        task = _line(said.task, 1000)
        going = (run for run in own if run.outcome == OPEN and is_here(run.worktree, root))
        return next((run for run in going if task in ("", run.task)), None)
    if not (named := by_prefix(name, {run.id: run for run in own}, "runs")):
        raise MemorixError(
            f"{name!r} is not one run of {workflow.id}. `memorix knowledge workflow runs` lists them."
        )
    if named.outcome != OPEN or not is_here(named.worktree, root):
        where = f"has {named.outcome}" if named.outcome != OPEN else "belongs to another worktree"
        raise MemorixError(f"The run {name} {where}. Leave the run out to start a new one.")
    return named


def _in_full(said: _RunReport, workflow: Workflow, failing: Sequence[GateResult]) -> _RunReport:
    """`pytest` stands for the gate `uv run pytest`. A command with other arguments proves something else."""
    known = {gate_key(_line(gate)) for gate in (*workflow.gates, *(result.gate for result in failing))}

    def meant(name: str) -> str:
        if not (key := gate_key(_line(name))) or key in known:
            return name
        fitting = [
            gate
            for gate in workflow.gates
            if key in gate_key(gate).split() or gate_key(gate).endswith(f" {key}")
        ]
        if len(fitting) > 1:
            raise MemorixError(f"Say which gate {_line(name)!r} is: {', '.join(map(repr, fitting))}.")
        return fitting[0] if fitting else name

    return replace(
        said,
        passed=[*map(meant, said.passed)],
        failed=[*map(meant, said.failed)],
        dismissed=[*map(meant, said.dismissed)],
        gate=said.gate and meant(said.gate),
    )


def _results(
    workflow: Workflow,
    said: _RunReport,
    run: WorkflowRun | None,
    failing: Sequence[GateResult],
    code: CodeState,
) -> dict[str, _Reported]:
    """By gate. Where a report says two things of one gate, the failure counts."""
    verdict = _word("verdict", said.verdict, _VERDICTS)
    spelt = {gate_key(gate): gate for gate in map(_line, workflow.gates)}
    whole = f"{workflow.id} verification"  # for a verdict that names no gate
    results: dict[str, _Reported] = {}

    def put(result: _Reported) -> None:
        if not (key := gate_key(gate := _line(result["gate"]))):
            raise MemorixError("A gate's name is empty. Give its command, or its words in the workflow.")
        if key not in results or results[key]["state"] != "failed":
            results[key] = {**result, "gate": spelt.get(key) or gate}

    if verdict == "passed":
        every = [*workflow.gates, *(result.gate for result in failing if run and result.run.id == run.id)]
        said = replace(said, passed=[*said.passed, *(every or [whole])])
    for result in _named_results(workflow, said, failing, code):
        put(result)
    states = _states(run, results)
    if "failed" in states.values():
        if verdict == "passed":
            raise MemorixError("The verdict is passed, but a gate failed. Correct one; nothing was recorded.")
    elif verdict == "failed":
        put(_reported(workflow.gates[0] if len(workflow.gates) == 1 else whole, "failed", code, said.reason))
    elif results and all(states.get(key) == "passed" for key in spelt) and _failure_of(whole, failing):
        put(_reported(whole, "passed", code))
    return results


def _named_results(
    workflow: Workflow, said: _RunReport, failing: Sequence[GateResult], code: CodeState
) -> Iterator[_Reported]:
    for gate in said.dismissed:
        if not _failure_of(gate, failing):
            raise MemorixError(f"No gate {_line(gate)!r} is failing here, so there is nothing to dismiss.")
        yield _reported(gate, "dismissed", code, said.reason)
    yield from (_reported(gate, "passed", code) for gate in said.passed)
    if said.tested:
        gate = said.gate or _test_gate(workflow)
        yield _from_tests(gate, said.tested, _failure_of(gate, failing), code)
    elif said.gate:
        raise MemorixError("`gate` says which gate a JUnit report is for. Give one, or use passed or failed.")
    yield from (_reported(gate, "failed", code, said.reason) for gate in said.failed)


def _reported(gate: str, state: str, code: CodeState, detail: str | None = None) -> _Reported:
    return {"gate": gate, "state": state, "detail": _line(detail), "code": code.state()}


def _failure_of(gate: str, failing: Sequence[GateResult]) -> GateResult | None:
    return next((result for result in failing if gate_key(result.gate) == gate_key(_line(gate))), None)


def _states(run: WorkflowRun | None, results: dict[str, _Reported]) -> dict[str, str]:
    """Of each gate, once these results are added to the run."""
    earlier = {key: result.state for key, result in run.latest().items()} if run else {}
    return earlier | {key: result["state"] for key, result in results.items()}


def _from_tests(gate: str, tested: _TestReports, before: GateResult | None, code: CodeState) -> _Reported:
    report = tested.report
    count = len(report.passed) + len(report.failed)
    unrun = [test for test in (before.tests if before else ()) if test not in report.passed]
    # What failed to load has no entry once it loads, so it can't be waited for.
    awaited = [test for test in dict.fromkeys((*report.failed, *unrun)) if test not in report.unloaded]
    old = tested.older_than and f"the report is older than {_line(tested.older_than)}"
    state = "failed"
    if report.failed:
        test, message = next(iter(report.failed.items()))
        detail = f"{len(report.failed)} of {count} tests, first {test}: {message}".removesuffix(": ")
    elif unrun:
        detail = f"{unrun[0]} failed before, and did not run in the last report"
    elif before and old:
        detail, awaited = old, list(before.tests)
    else:
        state, skipped = "passed", f", {report.skipped} skipped" * bool(report.skipped)
        detail = old or f"{count} test{'s' * (count > 1)}{skipped}"
    return {
        "gate": gate,
        "state": state,
        "detail": detail,
        "tests": awaited[:_MOST_TESTS],
        "code": "" if old else code.state(tested.files),
        "reports": tested.files,
    }


def _changed_after(moment: int, code: CodeState) -> str | None:
    checkout = code.checkout
    for path in code.paths():
        with suppress(OSError):
            is_later = (checkout.root / path).stat().st_mtime_ns > moment
            if is_later and role_of(path, checkout.files) in ("source", "test"):
                return path
    return None


def _test_gate(workflow: Workflow) -> str:
    gates = [gate for gate in workflow.gates if re.search(r"(?i)test|jest|spec\b|\btox\b|\bnox\b", gate)]
    if len(gates) > 1:
        raise MemorixError(f"Say which gate the report is for: {', '.join(map(repr, gates))}.")
    return gates[0] if gates else "tests"


def _phase(workflow: Workflow, name: str) -> str:
    """By its id, its title or its number."""
    ids = [phase.id for phase in workflow.phases]
    for number, phase in enumerate(workflow.phases, 1):
        if name == phase.id or (name not in ids and slug(name) in (slug(phase.title), str(number))):
            return phase.id
    raise MemorixError(f"{workflow.id} has no phase {_line(name, 60)!r}. It has: {', '.join(ids)}.")


def _word(name: str, value: str | None, choices: Sequence[str]) -> str:
    word = re.sub(r"[ _]", "-", _line(value, 40).lower())
    if word and word not in choices:
        raise MemorixError(f"{word!r} is no {name}. Use one of: {', '.join(choices)}.")
    return word


def _line(text: str | None, limit: int = 300) -> str:
    return one_line(redact(text or ""), limit)


class GateJson(TypedDict):
    gate: str
    state: str  # passed, failed, dismissed, stale or not-run
    detail: str


class RunJson(TypedDict):
    id: str
    workflow: str
    version: str
    task: str
    starting_snapshot: str
    started_at: str
    ended_at: str | None
    phases: list[str]  # done
    gates: list[GateJson]
    evidence: list[dict[str, str]]
    outcome: str
    verdict: str
    failure_reason: str | None


class RecordedRun(RunJson):
    next_phase: str | None
    failing_elsewhere: list[str]  # the gates of earlier runs that have not passed since


class Runs(TypedDict):
    runs: list[RunJson]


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
) -> RecordedRun:
    """Starts a run of a workflow, or adds to the open one: phases done, gate results, the outcome.

    `junit` holds reports for `gate`: files or folders, from the project's root, or their content.
    """
    memory = project.memory
    ledger = memory.ledger
    workflow = _workflow(project, id, history(ledger))
    code = CodeState(project.checkout(), project.workspace())
    said = _RunReport(
        task=task,
        run=run,
        phases=phases,
        passed=passed,
        failed=failed,
        dismissed=dismissed,
        tested=_read_reports(junit, code) if junit else None,
        gate=gate,
        outcome=outcome,
        verdict=verdict,
        reason=failure_reason,
        snapshot=starting_snapshot,
        evidence=evidence,
    )

    def change(recorder: Recorder) -> str:
        return _record(recorder.ledger, workflow, said, code, recorder.at, by)

    run_id = memory.write("project", by, change)
    past = history(ledger)
    recorded = next(one for one in past.runs if one.id == run_id)
    report = _run_json(recorded, code)
    if "failed" in (report["outcome"], report["verdict"]):
        project.signal("run_recorded")
    ahead = (phase.id for phase in workflow.phases if phase.id not in recorded.phases)
    return {
        **report,
        "next_phase": next(ahead, None) if recorded.outcome == OPEN else None,
        "failing_elsewhere": [one.gate for one in past.failing(project.root) if one.run is not recorded],
    }


@operation
def workflow_runs(project: Project, id: str | None = None, limit: int = 10) -> Runs:
    """The latest runs, of one workflow or of all, with their gates judged against the code as it is now."""
    limit = checked_limit(limit)
    past = history(project.memory.ledger)
    wanted = _workflow(project, id, past).id if id else None
    runs = [run for run in reversed(past.runs) if wanted in (None, run.workflow)][:limit]
    code = CodeState(project.checkout(), project.workspace())
    return {"runs": [_run_json(run, code) for run in runs]}


@operation
def failing_gates(project: Project) -> dict[str, list[str]]:
    """By workflow: the gates that failed in this worktree, and have not passed since."""
    failing: dict[str, list[str]] = {}
    for result in history(project.memory.ledger).failing(project.root):
        failing.setdefault(result.run.workflow, []).append(result.gate)
    return failing


def _workflow(project: Project, id: str, past: RunHistory) -> Workflow:
    """One whose file is gone still has its runs, and their failed gates must be able to pass."""
    from memorix.knowledge.workspace.workflows.library import load

    # Its whole id must not be taken for the start of another's.
    if (last := past.last_run(id, project.root)) and not load(project.usable_workspace()).get(id):
        return Workflow("", id, id, version=last.version, final_gates=tuple(last.gates))
    return find_workflow(project, id)[1]


def _run_json(run: WorkflowRun, code: CodeState) -> RunJson:
    latest = run.latest()
    gates: list[GateJson] = [
        {"gate": one.gate, "state": code.judge(one), "detail": one.detail} for one in latest.values()
    ]
    gates += [
        {"gate": gate, "state": "not-run", "detail": ""} for gate in run.gates if gate_key(gate) not in latest
    ]
    tests: list[dict[str, str]] = [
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
