"""Records what an agent reports of a run, and lists runs. Memorix is told the results, and runs no gate."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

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
from memorix.knowledge.workspace.workflows.library import load
from memorix.knowledge.workspace.workflows.operations import find_workflow
from memorix.knowledge.workspace.workflows.runs import (
    OPEN,
    OUTCOMES,
    CodeState,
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


class _TestReports(NamedTuple):
    """What some JUnit reports say together."""

    report: JUnitReport
    files: list[str]  # those inside the project
    older_than: str | None  # a file that was changed after one of them was written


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


def _run_meant(past: RunHistory, workflow: Workflow, name: str, task: str, root: Path) -> WorkflowRun | None:
    """The one named; else the latest that is open here, unless another task is given."""
    own = [run for run in reversed(past.runs) if run.workflow == workflow.id]
    if not name:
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


class _Gates:
    """What one report says of a run's gates. Where it says two things of one gate, the failure counts."""

    def __init__(
        self, workflow: Workflow, run: WorkflowRun | None, past: RunHistory, code: CodeState
    ) -> None:
        self._workflow, self._run, self._code = workflow, run, code
        self._spelt = {gate_key(gate): gate for gate in map(_line, workflow.gates)}
        self._failing = {gate_key(one.gate): one for one in past.failing(code.checkout.root)}
        self._whole = f"{workflow.id} verification"  # for a verdict that names no gate
        self.results: dict[str, _Reported] = {}

    @property
    def states(self) -> dict[str, str]:
        """Of each gate, once the results are added to the run."""
        earlier = {key: result.state for key, result in self._run.latest().items()} if self._run else {}
        return earlier | {key: result["state"] for key, result in self.results.items()}

    def meant(self, name: str) -> str:
        """`pytest` stands for the gate `uv run pytest`. With other arguments it proves something else."""
        if not (key := _key(name)) or key in self._spelt or key in self._failing:
            return name
        own = {gate: gate_key(gate) for gate in self._workflow.gates}
        fitting = [gate for gate, words in own.items() if key in words.split() or words.endswith(f" {key}")]
        if len(fitting) > 1:
            raise MemorixError(f"Say which gate {_line(name)!r} is: {', '.join(map(repr, fitting))}.")
        return fitting[0] if fitting else name

    def add(self, gate: str, state: str, detail: str | None = None) -> None:
        if state == "dismissed" and _key(gate) not in self._failing:
            raise MemorixError(f"No gate {_line(gate)!r} is failing here, so there is nothing to dismiss.")
        self._put({"gate": gate, "state": state, "detail": _line(detail), "code": self._code.state()})

    def add_tests(self, gate: str, tested: _TestReports) -> None:
        report, before = tested.report, self._failing.get(_key(gate))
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
        result = _Reported(
            gate=gate, state=state, detail=detail, code="" if old else self._code.state(tested.files)
        )
        self._put({**result, "tests": awaited[:_MOST_TESTS], "reports": tested.files})

    def pass_all(self) -> None:
        own = (one.gate for one in self._failing.values() if one.run is self._run)
        for gate in [*self._workflow.gates, *own] or [self._whole]:
            self.add(gate, "passed")

    def conclude(self, verdict: str, outcome: str, reason: str | None) -> None:
        """Adds what the verdict says beyond the gates, and refuses one that they contradict."""
        states, gates = self.states, self._workflow.gates
        all_pass = self.results and all(states.get(key) == "passed" for key in self._spelt)
        if "failed" in states.values():
            if verdict == "passed":
                raise MemorixError(
                    "The verdict is passed, but a gate failed. Correct one; nothing was recorded."
                )
        elif verdict == "failed":
            self.add(gates[0] if len(gates) == 1 else self._whole, "failed", reason)
        elif all_pass and _key(self._whole) in self._failing:
            self.add(self._whole, "passed")
        if outcome == "passed" and (
            failing := [key for key, state in self.states.items() if state == "failed"]
        ):
            raise MemorixError(
                f'The run can\'t pass while the gate "{failing[0]}" fails. Report that gate as passed,'
                " or end the run as failed. Nothing was recorded."
            )

    def keep_sources(self, ledger: Ledger, at: str) -> None:
        snapshot = self._code.checkout.snapshot
        ledger.append({"type": "snapshot", **snapshot.to_json()})
        for result in self.results.values():
            if result["state"] != "dismissed":
                text = f"{result['state']}: {result['detail']}".removesuffix(": ")
                ledger.append(source := run_source(result["gate"], text, snapshot.id, at))
                result["source"] = source["id"]

    def _put(self, result: _Reported) -> None:
        if not (key := _key(result["gate"])):
            raise MemorixError("A gate's name is empty. Give its command, or its words in the workflow.")
        if key not in self.results or self.results[key]["state"] != "failed":
            self.results[key] = {**result, "gate": self._spelt.get(key) or _line(result["gate"])}


def _key(gate: str) -> str:
    return gate_key(_line(gate))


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
    ledger, task = project.memory.ledger, _line(task, 1000)
    workflow = _workflow(project, id, history(ledger))
    code = CodeState(project.checkout(), project.workspace())
    tested = _read_reports(junit, code) if junit else None
    outcome, verdict = _word("outcome", outcome, OUTCOMES), _word("verdict", verdict, _VERDICTS)
    if gate and not tested:
        raise MemorixError("`gate` says which gate a JUnit report is for. Give one, or use passed or failed.")

    def change(recorder: Recorder) -> str:
        past = history(ledger)
        going = _run_meant(past, workflow, _line(run), task, code.checkout.root)
        gates = _Gates(workflow, going, past, code)
        for name in dismissed:
            gates.add(gates.meant(name), "dismissed", failure_reason)
        for name in passed:
            gates.add(gates.meant(name), "passed")
        if verdict == "passed":
            gates.pass_all()
        if tested:
            gates.add_tests(gates.meant(gate) if gate else _test_gate(workflow), tested)
        for name in failed:
            gates.add(gates.meant(name), "failed", failure_reason)
        gates.conclude(verdict, outcome, failure_reason)
        entry: Record = {
            "type": "run",
            "id": (id_ := new_id()),
            "key": workflow.id,
            "run": going.id if going else id_,
            # A report never sorts before those that it follows, even if the clock was set back.
            "at": max(recorder.at, *(one.at for one in past.results[-1:]), going.started_at if going else ""),
            "by": by,
            "gates": [_line(one) for one in workflow.gates],
            "phases": [_phase(workflow, name) for name in phases],
            "results": list(gates.results.values()),
            "evidence": [_line(item) for item in evidence[:_MOST_ITEMS]],
            "outcome": outcome,
            "reason": _line(failure_reason, 1000),
        }
        if not going:
            entry["task"] = task or workflow.title
            entry["snapshot"] = _line(starting_snapshot) or code.checkout.snapshot.id
            entry |= {"version": workflow.version, "worktree": str(code.checkout.root)}
        gates.keep_sources(ledger, recorder.at)
        ledger.append({name: value for name, value in entry.items() if value})
        return going.id if going else id_

    run_id = project.memory.write("project", by, change)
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
