"""Runs and gate results, folded from the ledger's records: a run is one record for each report on it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import ADAPTER_PREFIX
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.workflows.workflow import gate_key
from memorix.store.ledger import Ledger, items_in, text_in

OPEN = "in-progress"
OUTCOMES = (OPEN, "passed", "failed", "cancelled")

# What running the gates, or rendering an adapter, leaves in a worktree that doesn't ignore it.
_NOT_CODE = re.compile(
    rf"(?:^|/)(?:__pycache__/|\.[a-z]+_cache/|node_modules/|htmlcov/|{ADAPTER_PREFIX}|\.coverage(?:\.|$)"
    r"|(?:surefire-reports|failsafe-reports|test-results)/|(?:junit|coverage|report|TEST-)[^/]*\.xml$)"
)


class GateResult(NamedTuple):
    """One gate's result, as it was reported."""

    gate: str
    state: str  # passed, failed or dismissed
    detail: str
    tests: Sequence[str]  # those that failed
    code: str  # the state of the code that it holds for; empty if that is not known
    reports: Sequence[str]  # the files that it was read from, which are no part of that code
    source: str
    at: str
    run: "WorkflowRun"


@dataclass(eq=False)
class WorkflowRun:
    id: str
    workflow: str
    version: str
    task: str
    snapshot: str
    worktree: str
    started_at: str
    gates: Sequence[str]  # those that the workflow had at the last report
    phases: list[str] = field(default_factory=list)  # done
    evidence: list[str] = field(default_factory=list)
    results: list[GateResult] = field(default_factory=list, repr=False)
    outcome: str = OPEN
    reason: str = ""
    ended_at: str = ""

    def latest(self) -> dict[str, GateResult]:
        return {gate_key(result.gate): result for result in self.results}


class RunHistory(NamedTuple):
    runs: list[WorkflowRun]  # oldest first
    results: list[GateResult]

    def failing(self, root: Path) -> list[GateResult]:
        """The gates that failed in this worktree and have not passed since, newest first."""
        here = {place for place in {run.worktree for run in self.runs} if is_here(place, root)}
        failed: dict[str, GateResult] = {}
        for result in self.results:
            if result.run.worktree in here:
                failed.pop(key := gate_key(result.gate), None)
                if result.state == "failed":
                    failed[key] = result
        return list(reversed(failed.values()))

    def last_run(self, workflow: str, root: Path) -> WorkflowRun | None:
        own = (run for run in reversed(self.runs) if run.workflow == workflow)
        return next((run for run in own if is_here(run.worktree, root)), None)


class CodeState:
    """The state of the code, by content: a commit, or a change to the workspace, leaves it as it is."""

    def __init__(self, checkout: Checkout, workspace: Workspace | None) -> None:
        self.checkout = checkout
        self._apart = f"{workspace.shown()}/" if workspace and workspace.versioned else "/"

    def paths(self) -> list[str]:
        files = self.checkout.files
        return [path for path in files if not (path.startswith(self._apart) or _NOT_CODE.search(path))]

    def state(self, reports: Sequence[str] = ()) -> str:
        memo, files = self.checkout.memo, self.checkout.files
        if (key := ("code state", self._apart, *reports)) not in memo:
            kept = sorted(set(self.paths()).difference(reports))
            memo[key] = digest(*kept, *(files[path] for path in kept))
        return str(memo[key])

    def judge(self, result: GateResult) -> str:
        """The result's state, or `stale` for a pass on other code than this."""
        is_stale = result.state == "passed" and result.code != self.state(result.reports)
        return "stale" if is_stale else result.state

    def verdict(self, run: WorkflowRun) -> str:
        states = {key: self.judge(result) for key, result in run.latest().items()}
        own = {states.get(gate_key(gate), "not-run") for gate in run.gates}
        counted = own.union(states.values())
        if "failed" in counted:
            return "failed"
        if "not-run" in counted or "dismissed" in own or counted <= {"dismissed"}:
            return "not-run"
        return "stale" if "stale" in counted else "passed"


def is_here(worktree: str, root: Path) -> bool:
    """Worktrees share a ledger but not their code. One that is gone may be this one, moved."""
    try:
        return worktree == str(root) or not (worktree and Path(worktree).is_dir())
    except OSError:
        return True


def history(ledger: Ledger) -> RunHistory:
    """An import may have brought records of any shape, so nothing in one is taken for granted."""
    runs: dict[str, WorkflowRun] = {}
    results = []
    # A stable sort, so that the ledger's order holds except where an import brought older runs.
    for record in sorted(ledger.records("run"), key=lambda record: text_in(record, "at")):
        at, id_ = text_in(record, "at"), text_in(record, "run") or record["id"]
        if id_ not in runs:
            said = (text_in(record, name) for name in ("key", "version", "task", "snapshot", "worktree"))
            workflow, version, task, snapshot, worktree = said
            runs[id_] = WorkflowRun(id_, workflow, version, task, snapshot, worktree, at, ())
        run = runs[id_]
        run.gates = items_in(record, "gates")
        run.phases = _joined(run.phases, items_in(record, "phases"))
        for item in items_in(record, "results", dict):
            gate, state, detail, code, source = (
                text_in(item, name) for name in ("gate", "state", "detail", "code", "source")
            )
            tests, reports = items_in(item, "tests"), items_in(item, "reports")
            results.append(result := GateResult(gate, state, detail, tests, code, reports, source, at, run))
            run.results.append(result)
        run.evidence = _joined(run.evidence, items_in(record, "evidence"))
        run.reason = text_in(record, "reason") or run.reason
        if text_in(record, "outcome") in OUTCOMES[1:]:
            run.outcome, run.ended_at = record["outcome"], at
    return RunHistory(list(runs.values()), results)


def _joined(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys((*first, *second)))
