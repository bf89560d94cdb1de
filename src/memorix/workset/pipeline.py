"""The one way from a task to a Workset."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from memorix.capture.conversations.checkpoints import Checkpoint
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.search import engine
from memorix.codegraph.snapshot import Snapshot
from memorix.core.errors import MemorixError
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import UnusableWorkspace, Workspace, find_workspace
from memorix.workset import notices, tuning
from memorix.workset.also.lines import for_task
from memorix.workset.budget import fit
from memorix.workset.earlier import recollect
from memorix.workset.exact import Exact
from memorix.workset.following import Following
from memorix.workset.lines import NOTHING, Caution, Line, Recap, Workset, only, prompt, workset_json
from memorix.workset.pages import choose_pages
from memorix.workset.precedent import with_precedent
from memorix.workset.quoting import inert
from memorix.workset.recall import LANES as MEMORY_LANES
from memorix.workset.recall import Recall, recall
from memorix.workset.resuming import last_time, task_in_hand, where_left
from memorix.workset.starts import (
    LikelyFile,
    choose_starts,
    covering_tests,
    likely_files,
    rank_code,
    with_external_symbols,
)
from memorix.workset.task import Task
from memorix.workset.verify import refused_commands, verify_commands
from memorix.workset.workflows import guidance

if TYPE_CHECKING:
    from memorix.project import Project

LANES = frozenset((*engine.LANES, *MEMORY_LANES))  # the kinds of evidence; benchmarks leave some out
_MOST_SEGMENTS = 8  # each one slows a search a little, so past this a worker merges them


def build_workset(
    project: Project,
    task: Task,
    budget: int,
    checkpoint: Checkpoint | None = None,
    *,
    lanes: Collection[str] = LANES,
    memory: Memory | None = None,
) -> BuiltWorkset:
    """With a `checkpoint`, it recaps that and is for its task. `memory` stands in for the project's."""
    _check(budget)
    memory = project.memory if memory is None else memory
    if checkpoint:
        task = task_in_hand(checkpoint, task.agent)
    elif task.is_small_talk:
        _ask_for_upkeep(project, checkout := project.checkout())
        return BuiltWorkset(task, budget, checkout.snapshot)
    elif task.asks_for_review:
        return _reviewed(project, task, budget, memory)

    # Code and memory inform each other: likely files bring up claims and passages, which lift their files.
    ranking = rank_code(project, task, lanes)
    checkout = ranking.checkout
    if task.asks_for_test and (built := _for_a_test(project, ranking, task, budget, lanes, memory)):
        return built
    exact, following = Exact(ranking, task), Following(ranking, task)
    likely = following.likely(likely_files(ranking, task))
    recalled = recall(task, exact.ahead_of(likely), memory, checkout, lanes)
    earlier = recollect(project, task, ranking, budget, task.background.task * following.is_follow_up)
    ranked = choose_starts(ranking, task, {**earlier.lifts, **recalled.lifts})
    starts, along = with_precedent(memory, checkout, task, following.starts(exact.starts(ranked)))
    starts = where_left(checkout, checkpoint, starts) if checkpoint else starts
    starts, snapshot, provider_faults = with_external_symbols(checkout, task, starts)
    paths = [start.path for start in starts]
    workspace, workspace_faults = _workspace(checkout, memory)

    # Within a section, the earlier line is the one that a small budget keeps.
    offered = _once_each(
        *(() if following.is_placed else starts),
        *notices.other_memory(project),
        *guidance(workspace, task, memory, checkout, recalled.instructed),
        *recalled.apart_from(earlier.commits),
        *earlier.lines,
        *exact.left_out(starts),
        *notices.blind_spots(checkout, paths),
        *provider_faults,
        *workspace_faults,
        *(along or for_task(checkout, task, starts)),
        *choose_pages(workspace, task, paths, recalled.told),
        *verify_commands(checkout, paths, covering_tests(ranking, task, starts), task.lens, project),
        *refused_commands(checkout),
    )
    recap = last_time(checkpoint, checkout, budget) if checkpoint else []
    partial = notices.partial_scan(checkout)
    wants_places = not (following.is_placed or task.is_about_process)
    if listed := exact.listing(ranked, [*recap, *partial], offered, budget) if wants_places else []:
        offered = [line for line in offered if line.section != "start"]
    lines: Sequence[Line] = fit(offered, budget, required=[*recap, *listed, *partial]) or recap
    lines = _counting_the_rest(lines, offered, recalled, budget)

    _ask_for_upkeep(project, checkout)
    offered = [*recap, *listed, *offered, *partial]
    return BuiltWorkset(task, budget, snapshot, lines, offered, ranking, recalled, checkpoint)


def _for_a_test(
    project: Project, ranking: engine.Ranking, task: Task, budget: int, lanes: Collection[str], memory: Memory
) -> BuiltWorkset | None:
    from memorix.workset.new_test import notes_on_testing, place_of_test

    if not (start := place_of_test(project, ranking, task, lanes)):
        return None
    checkout, paths = ranking.checkout, [start.path]
    recalled = recall(task, [LikelyFile(start.path, 1, start.symbols)], memory, checkout, lanes)
    offered = _once_each(
        start,
        *recalled.lines,
        *notes_on_testing(memory, checkout, task, start.path, recalled.told),
        *guidance(_workspace(checkout, memory)[0], task, memory, checkout, recalled.instructed),
        *verify_commands(checkout, paths, paths, "test", project)[:1],
    )
    return BuiltWorkset(task, budget, checkout.snapshot, fit(offered, budget), offered, ranking, recalled)


def _reviewed(project: Project, task: Task, budget: int, memory: Memory) -> BuiltWorkset:
    from memorix.workset.review.lines import review

    checkout = project.checkout()
    workspace, workspace_faults = _workspace(checkout, memory)
    of_change, partial = review(project, checkout, memory, task), notices.partial_scan(checkout)
    offered = _once_each(*of_change, *guidance(workspace, task, memory, checkout, ()), *workspace_faults)
    _ask_for_upkeep(project, checkout)
    return BuiltWorkset(task, budget, checkout.snapshot, fit(offered, budget, partial), [*offered, *partial])


@dataclass(frozen=True)
class BuiltWorkset:
    """A Workset as values, with what lay behind it."""

    task: Task
    budget: int
    snapshot: Snapshot
    lines: Sequence[Line] = ()  # that it shows
    offered: Sequence[Line] = ()  # to the budget
    ranking: engine.Ranking | None = None  # small talk has none
    recalled: Recall = field(default_factory=Recall)
    checkpoint: Checkpoint | None = None

    @property
    def prompt(self) -> str:
        is_silent = not self.offered and count_tokens(NOTHING) <= self.budget
        return NOTHING if is_silent else prompt(self.lines)

    def to_json(self) -> Workset:
        workset = workset_json(self.lines, self.prompt, self.budget, self.snapshot)
        if self.checkpoint and (recap := only(Recap, self.lines)):
            workset["checkpoint"] = {
                "conversation": self.checkpoint["conversation"],
                "agent": self.checkpoint["agent"],
                "at": self.checkpoint["at"],
                "lines": [line.text for line in recap],
            }
        return workset


def _check(budget: int) -> None:
    if budget < 1:
        raise MemorixError(
            f"The budget is {budget}. Give a positive number of tokens, such as {tuning.DEFAULT_BUDGET}."
        )


def _workspace(checkout: Checkout, memory: Memory) -> tuple[Workspace | None, list[Caution]]:
    try:
        return find_workspace(checkout.root, memory.home, checkout.settings), []
    except UnusableWorkspace as error:
        return None, [Caution("incomplete", inert(str(error), 300))]


def _once_each(*lines: Line) -> list[Line]:
    """Several steps may run into the same fault."""
    return [line for at, line in enumerate(lines) if line not in lines[:at]]


def _counting_the_rest(
    lines: Sequence[Line], offered: Sequence[Line], recalled: Recall, budget: int
) -> Sequence[Line]:
    """The last line about a claim says how many more were worth telling, if there is room for that.

    Derived claims don't count, since a project has plenty of them near any task.
    """
    worthy = {one.claim.id for one in recalled.considered if one.passed and not one.claim.derived}
    left_out = worthy.difference(*(line.claims for line in lines))
    whole = [line for line in lines if line.claims and line in offered]
    if not (left_out and whole):
        return lines
    last = next((line for line in reversed(whole) if line.section == "claims"), whole[-1])
    counted = [replace(line, left_out=len(left_out)) if line is last else line for line in lines]
    return counted if count_tokens(prompt(counted)) <= budget else lines


def _ask_for_upkeep(project: Project, checkout: Checkout) -> None:
    if checkout.corpus.pending or len(checkout.corpus.segments) > _MOST_SEGMENTS or project.memory.behind:
        project.signal("index_behind")
    project.signal("snapshot_seen", checkout.snapshot.id)
