"""What workflows add to a Workset: the first phase of those that fit the task, and gates that don't hold."""

from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import Workspace
from memorix.workset.quoting import inert
from memorix.workset.recall import Caution
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.workset.workflows.selection import Choice


class NextStep(NamedTuple):
    id: str
    title: str
    phase: str  # the first one's title; may be empty
    next: str
    phases: int
    reason: str
    from_repository: bool


def next_steps(workspace: Workspace, task: Task, lens: str) -> tuple[list[NextStep], list[Caution]]:
    """With a caution for each workflow that would fit, but waits for approval."""
    choices, waiting = _choices(workspace, task, lens)
    return [_step(choice) for choice in choices], waiting


def guidance(
    workspace: Workspace | None, task: Task, lens: str, memory: Memory, checkout: Checkout
) -> tuple[list[NextStep], list[Caution]]:
    """The steps, and the cautions: failing gates first, then the doubts about those steps."""
    choices, waiting = _choices(workspace, task, lens) if workspace else ([], [])
    ledger = memory.ledger
    seen, past = checkout.memo.get("runs", (None, None))
    if not (choices or (past and past.runs) or ledger.records("run")):
        return [], waiting  # most projects have no run, and import nothing for one
    from memorix.knowledge.workspace.workflows.runs import history
    from memorix.workset.workflows.cautions import doubts_about, failing_gates

    if seen != (last := ledger.last()):
        checkout.memo["runs"] = last, (past := history(ledger))
    doubts = [one for choice in choices for one in doubts_about(choice, task, past, checkout, workspace)]
    return [_step(choice) for choice in choices], failing_gates(past, checkout) + doubts + waiting


def _choices(workspace: Workspace, task: Task, lens: str) -> tuple[list["Choice"], list[Caution]]:
    from memorix.knowledge.workspace.workflows.library import active_cards
    from memorix.workset.workflows.selection import select

    cards, held = active_cards(workspace)
    fitting = [file for card, file in held if not file.is_rejected and select([card], task, lens)]
    waiting = [
        Caution(
            "incomplete",
            "A workflow from the repository could do harm, and is left out until the user approves it:"
            f" `memorix knowledge review show {file.id[:8]}`.",
            reason="it fits the task",
        )
        for file in fitting[:1]
    ]
    return select(cards, task, lens) if cards else [], waiting


def _step(choice: "Choice") -> NextStep:
    card = choice.card
    step = ": ".join(filter(None, (card.phase.rstrip(".:"), card.step))) or card.title
    return NextStep(
        card.id,
        inert(card.title),
        inert(card.phase),
        inert(step),
        card.phases,
        inert(choice.reason),
        card.from_repository,
    )
