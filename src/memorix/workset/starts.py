"""Where to start: the files that code search ranks, lifted by what memory knows of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.checkout import Checkout
from memorix.codegraph.outline import Outline, Symbol
from memorix.codegraph.search.engine import Ranking
from memorix.codegraph.snapshot import Snapshot
from memorix.core.terms import terms
from memorix.workset import tuning
from memorix.workset.lines import Caution, Reason, Start
from memorix.workset.task import Task

if TYPE_CHECKING:
    from memorix.project import Project


class LikelyFile(NamedTuple):
    """Where the work may be, before memory has had its say."""

    path: str
    probability: float
    symbols: tuple[Symbol, ...]


def rank_code(project: Project, task: Task, lanes: Collection[str]) -> Ranking:
    """While git says what has changed, the last checkout is ranked. That is kept if nothing has."""
    guessed: list[Ranking] = []

    def guess(last: Checkout) -> None:
        if not last.corpus.pending:
            guessed.append(ranking := project.code_search.rank(last, task.text, lanes))
            covering_tests(ranking, task, best_starts(ranking, {}))  # the ranking keeps what this works out

    checkout = project.scanner.checkout(project.settings, guess)
    if guessed and guessed[0].checkout is checkout:
        return guessed[0]
    if checkout.corpus.pending:
        from memorix.codegraph.search.unscanned import promising_files

        checkout = project.scanner.widen(checkout, promising_files(checkout, task.text))
    return project.code_search.rank(checkout, task.text, lanes)


def likely_files(ranking: Ranking, task: Task) -> list[LikelyFile]:
    """Best first. Those that may be shown come with their symbols."""
    if task.is_about_whole_project:
        starts = choose_starts(ranking, task, {})
        return [LikelyFile(start.path, start.probability, start.symbols) for start in starts]
    shown = worth_showing(dict(ranking.files), ranking.in_traceback())
    return [
        LikelyFile(path, chance, ranking.symbols(path) if path in shown else ())
        for path, chance in ranking.files
    ]


def choose_starts(ranking: Ranking, task: Task, lifts: Mapping[str, float]) -> list[Start]:
    """`lifts` say how well the claims about each file match the task, from 0 to 1."""
    starts = best_starts(ranking, lifts)
    return _at_landmarks(ranking, task, starts) if task.is_about_whole_project else starts


def best_starts(ranking: Ranking, lifts: Mapping[str, float]) -> list[Start]:
    return [
        Start(path, chance, ranking.symbols(path), reason=reason_of_file(ranking, path, chance))
        for path, chance in worth_showing(lifted(ranking, lifts), ranking.in_traceback()).items()
    ]


def least_chance(chances: Mapping[str, float]) -> float:
    """That a start needs. Beside a sure one, a long shot only distracts."""
    is_sure = max(chances.values(), default=0) >= tuning.SURE_START
    return tuning.LEAST_BESIDE_SURE if is_sure else tuning.LEAST_START


def worth_showing(chances: Mapping[str, float], wanted: Collection[str] = ()) -> dict[str, float]:
    """As many of these files, which come best first, as the evidence bears. The `wanted` need no chance."""
    least, best = least_chance(chances), [*chances.items()][: tuning.MOST_STARTS]
    return {path: chance for path, chance in best if chance >= least or path in wanted}


def lifted(ranking: Ranking, lifts: Mapping[str, float]) -> dict[str, float]:
    """Each file's probability with what memory adds, best first."""
    chances = dict(ranking.files)
    for path, lift in sorted(lifts.items()):
        gain, own = tuning.LIFT * lift, chances.get(path, 0)
        if gain >= tuning.LEAST_LIFT or own >= tuning.LEAST_START:
            chances[path] = own + gain
    return dict(sorted(chances.items(), key=lambda item: -item[1]))


def reason_of_file(ranking: Ranking, path: str, chance: float) -> Reason:
    """Memory's, if it gave at least half of the file's `chance`; else the code ranker's."""
    if dict(ranking.files).get(path, 0) <= chance / 2:
        return Reason("memory", "memory points here")
    found = ranking.reason(path)
    return Reason("named" if found.is_named else "match", found.text)


def covering_tests(ranking: Ranking, task: Task, starts: Sequence[Start]) -> list[str]:
    """Work on the whole project has none, except those of a file that it names."""
    tested = [start for start in starts if not task.is_about_whole_project or ranking.is_named(start.path)]
    return ranking.tests({start.path: start.probability for start in tested})


def _at_landmarks(ranking: Ranking, task: Task, ranked: Sequence[Start]) -> list[Start]:
    """What the task names, then the landmarks, and for a release the ranked files that are about it."""
    from memorix.workset.landmarks import is_release_tooling, landmarks

    chosen = {start.path: start for start in ranked if ranking.is_named(start.path)}
    for path, what in landmarks(ranking.checkout, task).items():
        chance = max(tuning.LANDMARK, dict(ranking.files).get(path, 0))
        chosen.setdefault(path, Start(path, chance, reason=Reason("convention", what)))
    for start in ranked:
        if task.lens == "release" and is_release_tooling(start.path):
            chosen.setdefault(start.path, start)
    return [*chosen.values()][: tuning.MOST_STARTS]


def with_external_symbols(
    checkout: Checkout, task: Task, starts: list[Start]
) -> tuple[list[Start], Snapshot, list[Caution]]:
    """Takes the symbols from a project's own CodeGraph index, where the user has asked for that.

    The snapshot says whether CodeGraph served any, and the caution says why it failed.
    """
    snapshot = checkout.snapshot
    if not (checkout.settings.external_context and starts):
        return starts, snapshot, []
    from memorix.codegraph.providers.external import external_outlines

    sources = {start.path: source for start in starts if (source := checkout.source(start.path)) is not None}
    outlines, failure = external_outlines(checkout.root, sources)
    wanted = set(terms(task.text))
    starts = [
        _with_symbols(one, outlines[one.path], wanted) if one.path in outlines else one for one in starts
    ]
    if outlines:
        snapshot = replace(snapshot, provider="codegraph")
    if failure:
        return starts, replace(snapshot, confidence=snapshot.confidence / 2), [Caution("provider", failure)]
    return starts, snapshot, []


def _with_symbols(start: Start, outline: Outline, wanted: set[str]) -> Start:
    """The outline's symbols where the ranker chose one, then those of its others that the task names."""
    by_line = {symbol.line: symbol for symbol in outline.symbols}
    chosen = [by_line.get(symbol.line, symbol) for symbol in start.symbols]
    for symbol in outline.symbols:
        own = set(terms(symbol.name.rpartition(".")[2]))
        if symbol not in chosen and len(own & wanted) > max(1, len(own) / 2):
            chosen.append(symbol)
    return replace(start, symbols=tuple(chosen[:3]))
