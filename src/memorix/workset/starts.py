"""Where to start: the ranked files, lifted by what memory knows of them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memorix.codegraph.outline import Symbol
from memorix.codegraph.search.engine import Ranking
from memorix.workset.task import Task

MOST_STARTS = 5
REMEMBERED = "memory points here"
# A line costs some twenty tokens and a look at the file, which a smaller chance than this doesn't repay.
LEAST_PROBABILITY = 0.004
_LIFT = 0.4  # the probability that a claim which matches the task fully adds to its file
_LEAST_GAIN = 0.02  # for memory to bring in a file that would not be shown without it
_WEAK = 0.05
_RESHAPING = re.compile(
    r"\b(?:rename|inline|move) (?:the )?(?:function |method |class )?`?([\w.]*\w)", re.IGNORECASE
)


class Start(NamedTuple):
    path: str
    probability: float  # that this is a file to change
    symbols: tuple[Symbol, ...] = ()
    reason: str = ""


def ranked_starts(ranking: Ranking) -> list[Start]:
    """Every ranked file; those that may be shown come with their symbols."""
    return [
        Start(
            path,
            chance,
            ranking.symbols(path) if place < MOST_STARTS and chance >= LEAST_PROBABILITY else (),
        )
        for place, (path, chance) in enumerate(ranking.files)
    ]


def lifted(ranking: Ranking, lifts: Mapping[str, float]) -> dict[str, float]:
    """Each file's probability with what memory adds, best first."""
    own = dict(ranking.files)
    gains = {
        path: _LIFT * lift
        for path, lift in sorted(lifts.items())
        if _LIFT * lift >= _LEAST_GAIN or own.get(path, 0) >= LEAST_PROBABILITY
    }
    chances = {path: own.get(path, 0) + gains.get(path, 0) for path in (*own, *gains)}
    return {path: chances[path] for path in sorted(chances, key=lambda path: -chances[path])}


def choose_starts(ranking: Ranking, lifts: Mapping[str, float]) -> list[Start]:
    own = dict(ranking.files)
    return [
        Start(
            path,
            chance,
            ranking.symbols(path),
            ranking.reason(path) if own.get(path, 0) > chance / 2 else REMEMBERED,
        )
        for path, chance in [*lifted(ranking, lifts).items()][:MOST_STARTS]
        if chance >= LEAST_PROBABILITY
    ]


def with_users(ranking: Ranking, task: Task, starts: Sequence[Start]) -> list[Start]:
    """To rename, move or inline a symbol is to change its users too. They take the weak starts' places."""
    said = _RESHAPING.search(task.title)
    name = said[1].rpartition(".")[2] if said else ""
    if not any(one.name.rpartition(".")[2] == name for start in starts for one in start.symbols):
        return list(starts)
    chosen = {start.path: start for start in starts if start.probability >= _WEAK}
    own = dict(ranking.files)
    users = ranking.users(name)
    for path in sorted(users, key=lambda path: -own.get(path, 0)):
        chosen.setdefault(
            path, Start(path, own.get(path, 0) or LEAST_PROBABILITY, users[path], f"uses {name}")
        )
    return [*chosen.values(), *(start for start in starts if start.path not in chosen)][:MOST_STARTS]


def covering_tests(ranking: Ranking, starts: Sequence[Start]) -> list[str]:
    return ranking.tests({start.path: start.probability for start in starts})
