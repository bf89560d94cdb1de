"""The one way from a task to a Workset: lens, code, memory, workspace, commands, budget."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.search import engine
from memorix.core.tokens import count_tokens
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.workspace.folder import UnusableWorkspace, find_workspace
from memorix.store.faults import LedgerError
from memorix.workset import lines as render
from memorix.workset import notices
from memorix.workset.budget import fit
from memorix.workset.lens import Lens
from memorix.workset.lines import Line, Workset
from memorix.workset.pages import choose_pages
from memorix.workset.quoting import inert
from memorix.workset.recall import LANES as MEMORY_LANES
from memorix.workset.recall import Caution, Recall, recall
from memorix.workset.releases import is_false_friend, is_release, release_starts
from memorix.workset.starts import choose_starts, covering_tests, ranked_starts, with_users
from memorix.workset.task import Task
from memorix.workset.tours import is_tour, tour_starts
from memorix.workset.verify import verify_commands
from memorix.workset.workflows import guidance

LANES = frozenset((*engine.LANES, *MEMORY_LANES))


@dataclass
class Working:
    """What lay behind a Workset, for explaining it."""

    recalled: Recall = field(default_factory=Recall)
    offered: list[Line] = field(default_factory=list)  # to the budget
    shown: list[Line] = field(default_factory=list)


def build_workset(
    task: Task,
    lens: Lens,
    budget: int,
    checkout: Checkout,
    ranking: engine.Ranking | None,
    memory: Memory,
    lanes: Collection[str] = LANES,
    working: Working | None = None,
    notice: Caution | None = None,
) -> Workset:
    """Small talk has no `ranking`, and gets nothing. `working` is filled in. `notice` leads the cautions."""
    working = working or Working()
    offered: list[Line] = []
    required: list[Line] = []
    snapshot = checkout.snapshot.to_json()
    if ranking:
        offered = _gather(task, lens, ranking, memory, lanes, snapshot, working)
        offered = [render.caution_line(notice), *offered] if notice else offered
        required = [render.caution_line(caution) for caution in notices.incomplete(checkout)]
    lines = fit(required, offered, budget, lens.shares, count_tokens)
    _count_the_rest(lines, offered, working.recalled, budget)
    working.offered, working.shown = [*offered, *required], lines
    is_silent = not (offered or required)
    prompt = render.NOTHING if is_silent and count_tokens(render.NOTHING) <= budget else render.prompt(lines)
    return render.workset_of(lines, prompt, budget, snapshot)


def _count_the_rest(lines: list[Line], offered: list[Line], recalled: Recall, budget: int) -> None:
    """The last claim's line says how many more passed, if there is room. Derived ones are never few."""
    told = {at: line.item["claims"] for at, line in enumerate(lines) if line.section == "cautions"}
    told |= {at: [line.item["id"]] for at, line in enumerate(lines) if line.section == "claims"}
    passed = {one.claim.id for one in recalled.considered if one.passed and not one.claim.derived}
    last = next((at for at in reversed(told) if told[at] and lines[at] in offered), None)
    if last is not None and (left := len(passed.difference(*told.values()))):
        more = f"+{left}" if left < 10 else "10+"  # the lanes stop looking at some point
        counted = lines[last]._replace(text=f"{lines[last].text} ({more} more left out)")
        if count_tokens(render.prompt([*lines[:last], counted, *lines[last + 1 :]])) <= budget:
            offered[offered.index(lines[last])] = counted
            lines[last] = counted


def _gather(
    task: Task,
    lens: Lens,
    ranking: engine.Ranking,
    memory: Memory,
    lanes: Collection[str],
    snapshot: dict[str, Any],
    working: Working,
) -> list[Line]:
    """Every line worth showing. If another provider is asked for symbols, `snapshot` learns how it went."""
    checkout, touring = ranking.checkout, is_tour(task, lens)
    ranked = [] if touring else ranked_starts(ranking)
    try:
        recalled = recall(task, lens, ranked, memory, checkout, lanes, partial(is_false_friend, task))
    except LedgerError as error:  # the code is still worth pointing to
        recalled = Recall(cautions=[notices.no_memory(error)])
    working.recalled = recalled
    starts = choose_starts(ranking, recalled.lifts)
    if releasing := is_release(task):
        starts = release_starts(ranking, task, starts)
    elif touring:
        starts = tour_starts(checkout)
    elif lens.name == "refactor":
        starts = with_users(ranking, task, starts)
    cautions = [*recalled.cautions, *notices.blind_spots(checkout, task, starts)]
    if checkout.settings.external_context and starts:
        from memorix.workset.external import with_external_symbols

        starts, served, failure = with_external_symbols(checkout, task, starts)
        if served:
            snapshot["provider"] = "codegraph"
        if failure:
            snapshot["confidence"] /= 2
            cautions.append(Caution("provider", failure))
    try:
        workspace = find_workspace(checkout.root, memory.home, checkout.settings)
    except UnusableWorkspace as error:
        workspace = None
        cautions.append(Caution("incomplete", inert(str(error), 300)))
    paths = [start.path for start in starts]
    told = [*(known.id for known in recalled.known), *(id_ for one in cautions for id_ in one.claims)]
    pages = choose_pages(workspace, task, paths, told) if workspace else []
    try:
        steps, doubts = guidance(workspace, task, lens.name, memory, checkout)
    except LedgerError as error:
        steps = []
        doubts = [] if notices.no_memory(error) in cautions else [notices.no_memory(error)]
    tests = covering_tests(ranking, [start for start in starts if start.probability])
    commands = verify_commands(checkout, paths, tests, "release" if releasing else lens.name)
    return [
        *map(render.start_line, starts),
        *map(render.known_line, recalled.known),
        *map(render.caution_line, (*doubts, *cautions)),
        *map(render.page_line, pages),
        *map(render.workflow_line, steps),
        *map(render.verify_line, commands),
    ]
