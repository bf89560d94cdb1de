"""Where the work is once a conversation has begun it. A follow-up's own words say little of that.

Some file always matches them best, so they are weighed against what was read, edited and spoken of.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from memorix.codegraph.search.engine import Ranking
from memorix.knowledge.conversation_state import Touch
from memorix.knowledge.passages.settling import chance
from memorix.workset import tuning
from memorix.workset.lines import Reason, Start
from memorix.workset.starts import LikelyFile
from memorix.workset.task import Task

_OPEN = Reason("match", "open in the editor")
_HOW = {"edited": "edited earlier", "read": "read earlier", "shown": "as before"}


class Following:
    def __init__(self, ranking: Ranking, task: Task) -> None:
        self._ranking, self._task, self._background = ranking, task, task.background
        self._matches = dict(ranking.files)
        self._files = {
            path: one for path, one in task.background.files.items() if path in ranking.checkout.files
        }

    @cached_property
    def is_placed(self) -> bool:
        """Whether it is a plan that gives its own files."""
        return self._task.is_plan and any(map(self._ranking.is_named, self._matches))

    @cached_property
    def is_follow_up(self) -> bool:
        """It is one unless it can be understood alone and clearly leads somewhere else."""
        task, (best, match) = self._task, next(iter(self._matches.items()), ("", 0))
        if not self._files or task.is_plan or task.is_about_whole_project:
            return False
        if task.goes_ahead or (task.refers_back and not task.stands_alone(best)):
            return True
        if task.is_first:
            return False
        if not task.stands_alone(best):
            return True
        is_new_work = task.asks_for_work and self._files.keys().isdisjoint([*self._matches][:2])
        return best in self._files or match < (tuning.MATCH_OF_NEW_WORK if is_new_work else tuning.SURE_START)

    @cached_property
    def signals(self) -> dict[str, dict[str, float]]:
        """For each file that the follow-up may be about."""
        task, background, busy = self._task, self._background, self._background.last_busy

        def recency(kind: str, since: int) -> dict[str, float]:
            """Each file counts for less, the more of them there were."""
            own = {path: 0.5 ** max(0, since - one[kind]) for path, one in self._files.items() if kind in one}
            return {path: weight / max(1, sum(own.values())) ** 0.5 for path, weight in own.items()}

        edited, read = recency("edited", busy), recency("read", busy)
        spoken, shown = recency("spoken", background.turn - 1), recency("shown", background.turn - 1)
        common = {
            "bias": 1,
            "question": task.is_question or (task.title.endswith("?") and not task.asks_for_work),
            "work": task.asks_for_work or task.goes_ahead,
            "idle": min(3, max(0, background.turn - 1 - busy)) / 3,
        }
        return {
            path: {
                **common,
                "match": (match := self._matches.get(path, 0) * bool(task.subject)),
                "slight_match": math.log1p(match / 0.002) / 6,
                "named": self._ranking.is_named(path),
                "edited": edited.get(path, 0),
                "read": read.get(path, 0),
                "opened": path in edited or path in read,
                "spoken": spoken.get(path, 0),
                "agreed": task.goes_ahead * spoken.get(path, 0),
                "shown": shown.get(path, 0),
                "open": path == background.open_file,
            }
            for path in dict.fromkeys([*[*self._matches][:10], *self._files, *self._open])
        }

    @cached_property
    def chances(self) -> dict[str, float]:
        """That the agent reads or edits each file in this turn, best first."""
        rated = {path: chance(signals, tuning.FOLLOW_UP_WEIGHTS) for path, signals in self.signals.items()}
        return dict(sorted(rated.items(), key=lambda item: -item[1])[: tuning.MOST_STARTS])

    def likely(self, ranked: Sequence[LikelyFile]) -> Sequence[LikelyFile]:
        """For memory, which is searched by the likely files."""
        if not self.is_follow_up:
            hinted = (LikelyFile(one.path, one.probability, ()) for one in self._hint([*self._matches][:1]))
            return sorted([*ranked, *hinted], key=lambda one: -one.probability)
        total, symbols = sum(self.chances.values()), {one.path: one.symbols for one in ranked}
        return [LikelyFile(path, own / total, symbols.get(path, ())) for path, own in self.chances.items()]

    def starts(self, ranked: Sequence[Start]) -> list[Start]:
        """What the task names comes first. A runner-up is only ever shown below the file that beat it."""
        if self._task.is_about_process or (self._task.is_overheard and not self._is_about_code):
            return [start for start in ranked if self._ranking.is_named(start.path)]
        if not self.is_follow_up:
            starts = {start.path: start for start in ranked}
            for hint in self._hint([*self._matches][:1]):
                own = starts.get(hint.path, hint)
                starts[hint.path] = replace(own, probability=max(own.probability, hint.probability))
                starts = dict(sorted(starts.items(), key=lambda one: (not one[1].asked, -one[1].probability)))
            return [*starts.values()][: tuning.MOST_STARTS] if self._open else [*ranked]
        named = [start for start in ranked if start.reason.ground == "named" and self._task.subject]
        if named and named[0] is ranked[0] and not named[0].is_guess:
            return named
        by_path, best = {start.path: start for start in ranked}, max(self.chances.values())
        kept = [path for path, own in self.chances.items() if own >= tuning.SHARE_OF_BEST_IN_HAND * best]
        kept = [path for path in kept if path in {*self._files, *by_path, *self._open}][: tuning.MOST_IN_HAND]
        is_worth_it = 1 - math.prod(1 - self.chances[path] for path in kept) >= tuning.BAR_OF_FOLLOW_UP
        if self._task.is_overheard and not (is_worth_it or named):
            return []
        starts = {path: self._start(path, by_path.get(path)) for path in kept}
        return [*{**starts, **{start.path: start for start in named}}.values()]

    def _start(self, path: str, ranked: Start | None) -> Start:
        if touch := self._files.get(path):
            is_telling = ranked and self._task.subject and ranked.probability >= tuning.MATCH_FOR_SYMBOLS
            symbols = ranked.symbols[:2] if ranked and is_telling else ()
            return Start(path, self.chances[path], symbols, reason=Reason("in hand", _how(touch)))
        return ranked or Start(path, self.chances[path], reason=_OPEN)

    @property
    def _is_about_code(self) -> bool:
        """A chore such as "run the tests" matches some file too."""
        return bool(self._task.subject or self._task.lens == "release" or self._task.background.open_file)

    @property
    def _open(self) -> list[str]:
        return [path for path in [self._background.open_file] if path in self._ranking.checkout.files]

    def _hint(self, best: Sequence[str]) -> list[Start]:
        """People leave files open, so it counts only if it matches too, or the task points at something."""
        is_meant = self._task.refers_back and not self._task.stands_alone(*best)
        return [
            Start(path, max(tuning.OPEN_AND_MEANT * is_meant, 2 * match / (1 + match)), reason=_OPEN)
            for path in self._open
            if (match := self._matches.get(path, 0)) >= tuning.LEAST_BESIDE_SURE or is_meant
        ]


def _how(touch: Touch) -> str:
    return next(how for kind, how in _HOW.items() if kind in touch)
