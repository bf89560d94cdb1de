"""Passages that are told without being asked for: on the functions in hand, and on an error that is back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from memorix.capture.conversations.errors import error_marks
from memorix.core.operations import operation
from memorix.core.terms import terms
from memorix.knowledge.passages.index import Spot, Thread
from memorix.workset import tuning
from memorix.workset.budget import fit
from memorix.workset.earlier.choosing import finder_of_passage, is_in_context, quoted
from memorix.workset.earlier.finding import Finder, Match
from memorix.workset.earlier.matching import Wanted, Whereabouts, signals_of
from memorix.workset.earlier.quotes import solution
from memorix.workset.lines import Earlier, Line
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_READ = 30


@operation
def passages_at(
    project: Project,
    task: Task,
    spots: Collection[Spot],
    is_edit: bool,
    is_told: Callable[[str], bool],
    budget: int,
) -> list[Line]:
    """`spots` are the functions in hand. Where much has been said of them, the task must pick among it."""
    store, lines = project.passages, list[Earlier]()
    where = Whereabouts({path: 1 for path, _ in spots}, dict.fromkeys(spots, 1))
    checkout = project.checkout()
    with _reading(project):
        finder = Finder(project, checkout, Wanted(store.index, terms(task.text)), where)
        numbers = {number for spot in spots for number in store.index.at_place(*spot, _MOST_READ)}
        worthy = [one for one in store.index.threads(numbers) if _is_worthy(one, spots, finder.latest_commit)]
        worthy = [one for one in worthy if not is_in_context(finder, task, one) and finder.is_here(one)]
        rated = {one.number: signals_of(one, finder.wanted, where, finder.latest_commit) for one in worthy}
        if len({one.source for one in worthy}) > tuning.MOST_UNCROWDED_PASSAGES:
            least = tuning.COSINE_OF_PASSAGE_AT_EDIT if is_edit else tuning.COSINE_OF_PASSAGE_AT_READ
            worthy = [one for one in worthy if rated[one.number]["cosine"] >= least]
        worthy.sort(
            key=lambda one: (round(rated[one.number]["cosine"] + one.firmness / 4, 1), one.at), reverse=True
        )
        for thread in worthy[: tuning.PASSAGES_BY_PLACE]:
            own, _ = finder_of_passage(project, checkout, finder.passage(thread.number))
            own.where = where
            widths = [int(share * budget) for share in tuning.QUOTE_WIDTHS[len(lines) :]]
            chain = [line for line, *_ in quoted(own, [Match(thread, 1, {})], task, widths)]
            if (
                chain
                and not is_told(chain[0].id)
                and not {one.id for one in chain} & {one.id for one in lines}
            ):
                lines += chain
            if len(lines) >= tuning.MOST_EARLIER:
                break
    return fit(lines, budget)


@operation
def passage_on_error(
    project: Project, task: Task, error: Sequence[str], is_told: Callable[[str], bool], budget: int
) -> list[Line]:
    """The last exchange in which these lines were printed, if the agent said there what was behind them."""
    store, checkout = project.passages, project.checkout()
    with _reading(project):
        finder = Finder(project, checkout, Wanted(store.index, terms(" ".join(error))), Whereabouts())
        for passage in map(
            finder.passage, store.index.with_error(error_marks(error), tuning.PASSAGES_BY_PLACE)
        ):
            is_news = finder.may_tell(passage) and not is_in_context(finder, task, passage)
            if is_news and (line := solution(finder, passage, int(tuning.QUOTE_WIDTHS[0] * budget))):
                return [] if is_told(line.id) else fit([line], budget)
    return []


def _is_worthy(thread: Thread, spots: Collection[Spot], latest: datetime) -> bool:
    is_close = any(thread.places.get(spot, 0) >= tuning.TIE_OF_PASSAGE_AT_STEP for spot in spots)
    is_old = (
        thread.is_commit and (latest - datetime.fromisoformat(thread.at)).days > tuning.DAYS_OF_COMMIT_AT_STEP
    )
    return is_close and thread.firmness >= tuning.FIRMNESS_OF_PASSAGE_AT_STEP and not is_old


@contextmanager
def _reading(project: Project) -> Iterator[None]:
    with project.passages.explained(), project.passages.reading():
        yield
