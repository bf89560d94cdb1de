"""Cautions about gates that failed, passes that no longer hold, and workflows whose code is gone."""

from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.workflows.runs import OPEN, CodeState, GateResult, RunHistory
from memorix.workset.quoting import inert
from memorix.workset.recall import Caution
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.workset.workflows.selection import Choice

_MOST_GATES = 2


def failing_gates(past: RunHistory, checkout: Checkout) -> list[Caution]:
    failing = past.failing(checkout.root)
    cautions = []
    for result in failing[:_MOST_GATES]:
        detail = f": {inert(result.detail, 160).rstrip('.')}" if result.detail else ""
        brief = f"Gate {_quoted(result)} failed"
        full = f"{brief} in {inert(result.run.workflow, 40)} and has not passed since{detail}"
        cautions.append(_failure(result, full, f"{brief}."))
    if rest := failing[_MOST_GATES:]:
        names = ", ".join(map(_quoted, rest[:3])) + f" and {len(rest) - 3} more" * (len(rest) > 3)
        cautions.append(_failure(rest[0], f"Also failing: {names}"))
    return cautions


def _failure(result: GateResult, text: str, *briefer: str) -> Caution:
    reason = f"reported in run {inert(result.run.id, 40)}"
    return Caution("failed_gate", f"{text}.", reason=reason, briefer=briefer)


def doubts_about(
    choice: "Choice", task: Task, past: RunHistory, checkout: Checkout, workspace: Workspace | None
) -> list[Caution]:
    from memorix.knowledge.workspace.workflows.library import gone_code

    card, texts = choice.card, []
    if gone := gone_code(card.code, checkout):
        texts.append(f"Workflow {inert(card.id)} refers to {inert(gone[0], 80)}, which is gone.")
    run = past.last_run(card.id, checkout.root)
    if run and (run.outcome == OPEN or run.task.casefold() == task.title.casefold()):
        code = CodeState(checkout, workspace)
        if stale := [result for result in run.latest().values() if code.judge(result) == "stale"]:
            texts.append(f"{', '.join(map(_quoted, stale[:3]))} passed before the code changed: run again.")
    return [Caution("stale", text, reason=f"about the workflow {inert(card.id)}") for text in texts]


def _quoted(result: GateResult) -> str:
    return '"' + inert(result.gate, 80).replace('"', "'") + '"'
