"""Proposes a guardrail for a workflow whose runs keep failing in the same way."""

import re
from collections.abc import Iterator, Sequence

from memorix.core.text import one_line
from memorix.knowledge.claims.claim import fingerprint
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.review import proposals
from memorix.knowledge.workspace.review.patches import make_patch
from memorix.knowledge.workspace.workflows.library import load
from memorix.knowledge.workspace.workflows.reading import read_workflow, written_key
from memorix.knowledge.workspace.workflows.runs import WorkflowRun, history
from memorix.knowledge.workspace.workflows.workflow import Workflow

REPEATS = 3
_RECENT = 10  # runs of one workflow


def analyse(memory: Memory, workspace: Workspace) -> Iterator[str]:
    """Proposes as it is read, one improvement for a workflow at most, and gives the ids."""
    runs = history(memory.ledger).runs
    for workflow in load(workspace).workflows if runs else ():
        # An accepted improvement raises the version, so that the failures before it count no more.
        own = [run for run in runs if (run.workflow, run.version) == (workflow.id, workflow.version)]
        for signature, guardrail, failures in _repeated(workflow, own[-_RECENT:]):
            before = markdown_files.read(workspace.file(workflow.name))
            after = _with_guardrail(before, workflow, guardrail)
            if guardrail in workflow.guardrails or not read_workflow(workflow.name, after)[0]:
                continue
            tasks = "; ".join(one_line(run.task, 60) for run in failures[-REPEATS:])
            if id_ := proposals.propose(
                memory,
                "workflow",
                workflow.name,
                patch=make_patch(workflow.name, before, after),
                title=f"Add a guardrail to {workflow.id}",
                reason=f"{len(failures)} of its last {len(own[-_RECENT:])} runs failed this way: {tasks}",
                signature=signature,
                evidence=[f"run:{run.id}" for run in failures],
            ):
                yield id_
                break


def _repeated(
    workflow: Workflow, runs: Sequence[WorkflowRun]
) -> Iterator[tuple[str, str, list[WorkflowRun]]]:
    """A gate that fails and then passes within a run is ordinary work, and doesn't count."""
    by_reason: dict[str, list[WorkflowRun]] = {}
    by_gate: dict[str, list[WorkflowRun]] = {}
    for run in runs:
        if run.outcome == "failed" and run.reason:
            by_reason.setdefault(fingerprint(re.sub(r"\d+", "0", run.reason)), []).append(run)
        for key, result in run.latest().items():
            if result.state == "failed":
                by_gate.setdefault(key, []).append(run)
    explained: set[WorkflowRun] = set()
    for key, failures in by_reason.items():
        if len(failures) >= REPEATS:
            explained.update(failures)
            reason = one_line(failures[-1].reason, 200).rstrip(".")
            yield f"reason {key}", f"Rule this out first, as runs keep failing on it: {reason}.", failures
    for key, failures in by_gate.items():
        if len(set(failures) - explained) >= REPEATS:
            gate = failures[-1].latest()[key].gate.replace("`", "")
            advice = f'Runs keep failing at "{gate}": check it before the first phase, and after each.'
            yield f"gate {key}", advice, failures
    explained.update(*by_gate.values())
    stopped = [run for run in runs if run.outcome == "failed" and run not in explained]
    for phase in workflow.phases:
        failures = [run for run in stopped if _stopped_at(workflow, run) == phase.id]
        if len(failures) >= REPEATS and (reasons := [run.reason for run in failures if run.reason]):
            causes = "; ".join(one_line(reason, 80).rstrip(".") for reason in reasons[-REPEATS:])
            yield f"phase {phase.id}", f"Rule out what ended earlier runs: {causes}.", failures


def _stopped_at(workflow: Workflow, run: WorkflowRun) -> str:
    return next((phase.id for phase in workflow.phases if phase.id not in run.phases), workflow.phases[-1].id)


def _with_guardrail(text: str, workflow: Workflow, guardrail: str) -> str:
    meta = markdown_files.parse(text).meta
    version = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), workflow.version[:50])
    version = f"{version}.1" if version == workflow.version else version
    changes = {
        written_key(meta, "guardrails"): [*workflow.guardrails, guardrail],
        next((key for key in meta if key.lower() == "version"), "version"): (
            int(version) if version.isdecimal() else version
        ),
    }
    return markdown_files.with_keys(text, changes)
