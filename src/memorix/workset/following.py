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
        opened = [path for path, touch in self._files.items() if touch.keys() != {"shown"}]
        if best in opened or (match >= tuning.SURE_START and best not in self._files):
            return best in opened
        # People discuss the work in the first person, and state a new piece of it without.
        least = tuning.MATCH_OF_NEW_WORK if task.is_personal else tuning.MATCH_OF_NEW_REPORT
        is_talk = task.is_personal or task.is_question or task.title.endswith("?")
        is_new = (task.asks_for_work or not is_talk) and match >= least
        return not (is_new and sum(self._matches.get(path, 0) for path in opened) < match / 2)

    @cached_property
    def signals(self) -> dict[str, dict[str, float]]:
        """For each file that the follow-up may be about."""
        task, background, busy = self._task, self._background, self._background.last_busy

        def recency(kind: str, since: int) -> dict[str, float]:
            """Each file counts for less, the more of them there were."""
            own = {path: 0.5 ** max(0, since - one[kind]) for path, one in self._files.items() if kind in one}
            return {path: weight / max(1, sum(own.values())) ** 0.5 for path, weight in own.items()}

        edited, read = recency("edited", busy), recency("read", busy)
        spoken = recency("spoken", background.turn - 1)
        common = {
            "bias": 1,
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
            hinted = (LikelyFile(one.path, one.probability, ()) for one in self._hint())
            return sorted([*ranked, *hinted], key=lambda one: -one.probability)
        total, symbols = sum(self.chances.values()), {one.path: one.symbols for one in ranked}
        return [LikelyFile(path, own / total, symbols.get(path, ())) for path, own in self.chances.items()]

    def starts(self, ranked: Sequence[Start]) -> list[Start]:
        task = self._task
        if task.is_about_process or (task.is_overheard and task.is_placeless and not self._open):
            return [start for start in ranked if self._ranking.is_named(start.path)]
        if self.is_follow_up:
            return self._of_follow_up(ranked)
        starts = {start.path: start for start in ranked}
        for hint in self._hint():
            own = starts.get(hint.path, hint)
            starts[hint.path] = replace(own, probability=max(own.probability, hint.probability))
            starts = dict(sorted(starts.items(), key=lambda one: (not one[1].asked, -one[1].probability)))
        named = [one for one in starts.values() if one.reason.ground != "match" or one.path in self._open]
        is_a_long_shot = sum(start.probability for start in starts.values()) < tuning.BAR_OF_PROMPT
        return named if task.is_overheard and is_a_long_shot else [*starts.values()][: tuning.MOST_STARTS]

    def _of_follow_up(self, ranked: Sequence[Start]) -> list[Start]:
        """A runner-up is only ever shown below the file in hand that beat it."""
        by_path, best = {start.path: start for start in ranked}, max(self.chances.values())
        news = [start for start in ranked if self._is_news(start)]
        if news and news[0] is ranked[0] and not news[0].is_guess:
            return news
        # Once the work has its place, a pointer is worth less, and one that the agent has had least of all.
        has_begun = bool(self._background.edited())
        bar, share, most = (
            (tuning.BAR_AFTER_AN_EDIT, tuning.SHARE_OF_BEST_AFTER_AN_EDIT, tuning.MOST_AFTER_AN_EDIT)
            if has_begun
            else (tuning.BAR_BEFORE_AN_EDIT, tuning.SHARE_OF_BEST_BEFORE_AN_EDIT, tuning.MOST_STARTS)
        )
        kept = [path for path, own in self.chances.items() if own >= share * best]
        kept = [path for path in kept if path in {*self._files, *by_path, *self._open}][:most]
        if self._task.stands_alone() and not (self._task.refers_back or self._task.goes_ahead):
            kept = [path for path in kept if self._matches.get(path, 0) >= tuning.LEAST_BESIDE_SURE]
        if has_begun and kept and "shown" in self._files.get(kept[0], ()):
            bar = tuning.BAR_OF_STILL_THERE
        if self._task.is_overheard and 1 - math.prod(1 - self.chances[path] for path in kept) < bar:
            return news
        starts = {path: self._start(path, by_path.get(path)) for path in kept}
        return [*{**starts, **{start.path: start for start in news}}.values()]

    def _is_news(self, start: Start) -> bool:
        """People name and quote much in passing, and mostly what the agent has just shown them."""
        if start.reason.ground != "named":
            return start.reason.ground == "memory" and start.path not in self._files
        task, match = self._task, self._matches.get(start.path, 0)
        is_brief = len(task.subject) <= tuning.TERMS_OF_A_LOOK_UP and not task.goes_ahead
        if self.signals.get(start.path, {}).get("opened"):
            return is_brief and task.asks_where
        if task.is_personal and task.refers_back and not (task.asks_for_work or task.asks_where):
            return match >= tuning.SURE_START
        return is_brief or match >= tuning.MATCH_OF_NEW_WORK

    def _start(self, path: str, ranked: Start | None) -> Start:
        if touch := self._files.get(path):
            is_telling = (
                ranked and not self._task.goes_ahead and ranked.probability >= tuning.MATCH_FOR_SYMBOLS
            )
            symbols = ranked.symbols[:2] if ranked and is_telling else ()
            return Start(path, self.chances[path], symbols, reason=Reason("in hand", _how(touch)))
        return ranked or Start(path, self.chances[path], reason=_OPEN)

    @property
    def _open(self) -> list[str]:
        return [path for path in [self._background.open_file] if path in self._ranking.checkout.files]

    def _hint(self) -> list[Start]:
        """People leave files open, so it counts only if it matches too, or the task points at something."""
        is_meant = self._task.refers_back and not self._task.stands_alone(*[*self._matches][:1])
        return [
            Start(path, max(tuning.OPEN_AND_MEANT * is_meant, 2 * match / (1 + match)), reason=_OPEN)
            for path in self._open
            if (match := self._matches.get(path, 0)) >= tuning.LEAST_BESIDE_SURE or is_meant
        ]


def _how(touch: Touch) -> str:
    return next(how for kind, how in _HOW.items() if kind in touch)
