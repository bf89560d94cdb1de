"""What workflows add to a Workset: the first phase of those that fit the task, and gates that don't hold.

Most projects have no workflow and no run, so the code that reads those is imported when it is needed.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.core.terms import terms
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import Workspace
from memorix.store.faults import LedgerError
from memorix.workset import tuning
from memorix.workset.lines import Caution, Line, NextStep, Reason
from memorix.workset.notices import no_memory
from memorix.workset.quoting import inert, quoted
from memorix.workset.task import Task, lens_of_term

if TYPE_CHECKING:
    from memorix.knowledge.workspace.workflows.library import WorkflowCard
    from memorix.knowledge.workspace.workflows.runs import GateResult, RunHistory

_SLACK = 2  # other words among a trigger's own
_IN_ANY_TITLE = "workflow process procedure checklist playbook runbook guide steps new"
_NAMED, _TRIGGERED, _BY_LENS, _FALLBACK = 3, 2, 1, 0


class _Choice(NamedTuple):
    card: WorkflowCard
    rank: tuple[int, int]  # how it was chosen, and by how many terms
    reason: Reason


def next_steps(workspace: Workspace, task: Task) -> tuple[list[NextStep], list[Caution]]:
    """With a caution for a workflow that would fit, but waits for approval."""
    choices, waiting = _choices(workspace, task)
    return [_step(choice) for choice in choices], waiting


def guidance(
    workspace: Workspace | None, task: Task, memory: Memory, checkout: Checkout, instructed: Collection[str]
) -> list[Line]:
    """The steps, and the cautions: failing gates first, then the doubts about those steps.

    Our starter gives way for the lenses in which the project's own documents have `instructed` the agent.
    """
    choices, waiting = _choices(workspace, task) if workspace else ([], [])
    choices = [
        one
        for one in choices
        if not (one.card.is_starter and one.card.id in instructed) or one.rank[0] == _NAMED
    ]
    try:
        past = _history(memory, checkout, is_needed=bool(choices))
    except LedgerError as error:
        return [no_memory(error)]
    if not past:
        return [*waiting]
    doubts = [one for choice in choices for one in _doubts(choice.card, task, past, checkout, workspace)]
    return [*map(_step, choices), *_failing_gates(past, checkout), *doubts, *waiting]


def _choices(workspace: Workspace, task: Task) -> tuple[list[_Choice], list[Caution]]:
    from memorix.knowledge.workspace.workflows.library import active_cards

    cards, held = active_cards(workspace)
    fitting = [file for card, file in held if not file.is_rejected and _match(card, task)]
    waiting = [
        Caution(
            "incomplete",
            "A workflow from the repository could do harm, and is left out until the user approves it:"
            f" `memorix knowledge review show {file.id[:8]}`.",
            reason=Reason("match", "it fits the task"),
        )
        for file in fitting[:1]
    ]
    return _select(cards, task), waiting


def _select(cards: Sequence[WorkflowCard], task: Task) -> list[_Choice]:
    """Best first: named in the task, then by the longest trigger, then by lens."""
    fitting = [choice for card in cards if (choice := _match(card, task))]
    fitting.sort(key=lambda choice: choice.rank, reverse=True)
    specific = [choice for choice in fitting if choice.rank[0] != _FALLBACK]
    return (specific or fitting)[: tuning.MOST_WORKFLOWS]


def _match(card: WorkflowCard, task: Task) -> _Choice | None:
    name = card.id.lower().removeprefix("workflow:")
    if _calls(task, name):
        return _Choice(card, (_NAMED, 0), Reason("named", "named in the task"))
    if hits := [trigger for trigger in card.triggers if _asks_for(task, terms(trigger))]:
        trigger = max(hits, key=len)
        reason = Reason("match", inert(f'matches its trigger "{trigger}"'))
        return _Choice(card, (_TRIGGERED, len(terms(trigger))), reason)
    if lens := next((lens for lens in card.lenses if lens in task.lenses), None):
        rank = _FALLBACK if lens == "general" else _BY_LENS
        return _Choice(card, (rank, 0), Reason("match", f"a {lens} task"))
    for label in () if card.triggers or card.lenses else (card.title, name):
        wanted = [term for term in terms(label) if term not in terms(_IN_ANY_TITLE)]
        if _asks_for(task, wanted, at_start=len(wanted) == 1):
            rank = _TRIGGERED if len(wanted) > 1 else _BY_LENS
            return _Choice(card, (rank, len(wanted)), Reason("match", "matches its name"))
    return None


def _calls(task: Task, name: str) -> bool:
    """As in "/deploy" or "run the deploy workflow"."""
    if name not in task.title.lower():
        return False
    own, verb = re.escape(name), r"\b(?:run|use|follow|start) (?:the |our )?"
    call = rf"(?:^|{verb})/{own}(?![\w/.-])|{verb}{own} workflow\b"
    return any(re.search(call, clause) for clause in task.clauses)


def _asks_for(task: Task, wanted: list[str], at_start: bool = False) -> bool:
    """Whether one clause of the request has these terms close together."""
    lenses = {lens_of_term().get(term) for term in wanted}
    if len(lenses) == 1 and None not in lenses:
        # "Release" alone means a release, in whatever words, and never "release the lock".
        return lenses.pop() in task.lenses
    if task.is_question or not wanted:
        return False
    in_any_order = all(lens in task.lenses for lens in lenses if lens)
    for clause in map(terms, task.clauses):
        for at in range(1 if at_start else len(clause)):
            window = clause[at : at + len(wanted) + (0 if at_start else _SLACK)]
            rest = iter(window)
            if set(wanted) <= set(window) and (in_any_order or all(term in rest for term in wanted)):
                return True
    return False


def _step(choice: _Choice) -> NextStep:
    card = choice.card
    step = ": ".join(filter(None, (card.phase.rstrip(".:"), card.step))) or card.title
    return NextStep(
        id=card.id,
        title=inert(card.title),
        next=inert(step),
        phase=inert(card.phase),
        phases=card.phases,
        from_repository=card.from_repository,
        reason=choice.reason,
    )


def _history(memory: Memory, checkout: Checkout, is_needed: bool) -> RunHistory | None:
    """None if there is no run and it is not needed. It is kept for as long as the ledger stays the same."""
    ledger = memory.ledger
    past: RunHistory | None
    seen, past = checkout.memo.get("runs", (None, None))
    if not (is_needed or (past and past.runs) or ledger.records("run")):
        return None
    from memorix.knowledge.workspace.workflows.runs import history

    if seen != (last := ledger.last()):
        checkout.memo["runs"] = last, (past := history(ledger))
    return past


def _failing_gates(past: RunHistory, checkout: Checkout) -> Iterator[Caution]:
    failing = past.failing(checkout.root)
    for result in failing[: tuning.MOST_FAILED_GATES]:
        detail = f": {inert(result.detail, 160).rstrip('.')}" if result.detail else ""
        brief = f"Gate {_gate(result)} failed"
        full = f"{brief} in {inert(result.run.workflow, 40)} and has not passed since{detail}"
        yield _failure(result, full, f"{brief}.")
    if rest := failing[tuning.MOST_FAILED_GATES :]:
        names = ", ".join(map(_gate, rest[:3])) + f" and {len(rest) - 3} more" * (len(rest) > 3)
        yield _failure(rest[0], f"Also failing: {names}")


def _failure(result: GateResult, text: str, *briefer: str) -> Caution:
    reason = Reason("news", f"reported in run {inert(result.run.id, 40)}")
    return Caution("failed_gate", f"{text}.", briefer, reason=reason)


def _doubts(
    card: WorkflowCard, task: Task, past: RunHistory, checkout: Checkout, workspace: Workspace | None
) -> Iterator[Caution]:
    """Code that the workflow refers to and that is gone, and passes that no longer hold."""
    from memorix.knowledge.workspace.workflows.library import gone_code
    from memorix.knowledge.workspace.workflows.runs import OPEN, CodeState

    name = inert(card.id)
    reason = Reason("match", f"about the workflow {name}")
    if gone := gone_code(card.code, checkout):
        yield Caution(
            "stale", f"Workflow {name} refers to {inert(gone[0], 80)}, which is gone.", reason=reason
        )
    run = past.last_run(card.id, checkout.root)
    if run and (run.outcome == OPEN or run.task.casefold() == task.title.casefold()):
        code = CodeState(checkout, workspace)
        if stale := [result for result in run.latest().values() if code.judge(result) == "stale"]:
            gates = ", ".join(map(_gate, stale[:3]))
            yield Caution("stale", f"{gates} passed before the code changed: run again.", reason=reason)


def _gate(result: GateResult) -> str:
    return quoted(inert(result.gate, 80))
