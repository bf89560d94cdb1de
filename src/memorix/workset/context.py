"""The operations on code: a task's Workset, and the index behind it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.capture.conversations.checkpoints import checkpoint_meant
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.search.engine import Ranking
from memorix.core.errors import MemorixError
from memorix.core.operations import operation
from memorix.knowledge.claims.activity import Shape
from memorix.ledgers.relatives import unseen_by_newcomer
from memorix.workset.lens import Lens, lens_of
from memorix.workset.lines import HEADINGS, Workset
from memorix.workset.notices import unseen_memory
from memorix.workset.pipeline import LANES, Working, build_workset
from memorix.workset.starts import choose_starts, covering_tests
from memorix.workset.task import Task, read_task

if TYPE_CHECKING:
    from memorix.project import Project

DEFAULT_BUDGET = 400
_MOST_SEGMENTS = 8  # each one slows a search a little, so past this a worker merges them


class Assembled(NamedTuple):
    workset: Workset
    task: Task
    lens: Lens
    ranking: Ranking | None


@operation
def context(
    project: Project, task: str, budget: int = DEFAULT_BUDGET, *, agent: str | None = None
) -> Workset:
    """The Workset for `task`, in at most `budget` tokens. It never waits for a scan.

    `agent` names the client, which is then not told what its own instruction files say. A task such
    as "continue" gets the last checkpoint, and the Workset of the task that was in hand then.
    """
    if budget > 0 and (checkpoint := checkpoint_meant(project, task)):
        from memorix.workset.resuming import go_on

        return go_on(project, checkpoint, budget, agent)
    return context_by_lanes(project, task, budget, LANES, agent)


def context_by_lanes(
    project: Project, text: str, budget: int, lanes: Collection[str], agent: str | None = None
) -> Workset:
    """`context` with only some lanes, for measuring what each is worth."""
    workset, task, *_ = assemble(project, text, budget, lanes, agent)
    served = {claim["id"]: claim["reason"] for claim in workset["claims"]}
    served |= {claim: caution["reason"] for caution in workset["cautions"] for claim in caution["claims"]}
    shape = Shape(
        tokens=workset["tokens"],
        budget=budget,
        start=[start["path"] for start in workset["start"]],
        cautions=[caution["kind"] for caution in workset["cautions"]],
    )
    has_content = any(workset[section] for section in HEADINGS)
    project.memory.usage.note(served, task.title, served, shape if has_content else None)
    return workset


def assemble(
    project: Project,
    text: str,
    budget: int,
    lanes: Collection[str] = LANES,
    agent: str | None = None,
    working: Working | None = None,
) -> Assembled:
    """A Workset that is not yet recorded as served."""
    if budget < 1:
        raise MemorixError(
            f"The budget is {budget}. Give a positive number of tokens, such as {DEFAULT_BUDGET}."
        )
    task = read_task(text, agent)
    lens = lens_of(task.text)
    ranking = None if lens.name == "small_talk" else _rank(project, task.text, lanes)
    checkout = ranking.checkout if ranking else project.checkout()
    notice = next(map(unseen_memory, unseen_by_newcomer(project)), None)
    workset = build_workset(task, lens, budget, checkout, ranking, project.memory, lanes, working, notice)
    if checkout.corpus.pending or len(checkout.corpus.segments) > _MOST_SEGMENTS or project.memory.behind:
        project.signal("unscanned")
    project.signal("snapshot", checkout.snapshot.id)
    return Assembled(workset, task, lens, ranking)


def _rank(project: Project, task: str, lanes: Collection[str]) -> Ranking:
    guessed: list[Ranking] = []

    def guess(last: Checkout) -> None:
        if not last.corpus.pending:
            guessed.append(ranking := project.code_search.rank(last, task, lanes))
            covering_tests(ranking, choose_starts(ranking, {}))

    checkout = project.scanner.checkout(project.settings, guess)
    if guessed and guessed[0].checkout is checkout:
        return guessed[0]
    if checkout.corpus.pending:
        from memorix.codegraph.search.unscanned import promising_files

        checkout = project.scanner.widen(checkout, promising_files(checkout, task))
    return project.code_search.rank(checkout, task, lanes)


@operation
def index(project: Project, progress: Callable[[int, int], None] | None = None) -> dict[str, Any]:
    """Brings the index up to date, and returns the snapshot. `progress` gets files done and files to do."""
    checkout = project.scanner.finish(project.settings, progress)
    project.code_search.prepare(checkout)
    project.memory.take_in(checkout=checkout)
    return checkout.snapshot.to_json()
