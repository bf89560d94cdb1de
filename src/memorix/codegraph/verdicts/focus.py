"""Which steps of some code a claim rests on."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from memorix.codegraph.verdicts.reading import Reading, Value
from memorix.codegraph.verdicts.steps import Step

RESTS = 0.5  # the share from which a claim rests on a step
_WIDE = 100  # steps: a file or a big class, where most that matches does so by chance
_ENOUGH, _ENOUGH_IF_WIDE = 1.8, 4.0  # the score that makes a full share
_LEAST = 0.6  # a lower score is no full share, though it be the best
_AGAIN = 0.35  # what a step adds to a word's count, if the one before or above it has the word too
_SMALL_BLOCK = 4  # steps
_NEAR = 0.7  # of a step's share, for those beside it and those that give its variables their values

Key = str | Value  # something that a claim states


class Focus:
    """`leads` are the names by which the claim reached this code, if it is only about their values."""

    def __init__(self, reading: Reading, steps: Sequence[Step], leads: Collection[str] = ()) -> None:
        self.reading, self.steps, self._leads = reading, steps, leads
        functions = {step.head for step in steps}
        self.is_wide = len(steps) > _WIDE or len(functions - {None}) > 1
        self._keys = {step: self.keys_of(step) for step in steps}
        self._counts: defaultdict[Key, float] = defaultdict(float)
        for earlier, step in zip((None, *steps), steps, strict=False):
            near = [self._keys.get(one, ()) for one in (earlier, step.parent) if one and not one.function]
            for key in self._keys[step]:
                self._counts[key] += _AGAIN if any(key in keys for keys in near) else 1
        self.children: defaultdict[Step | None, list[Step]] = defaultdict(list)
        for step in steps:
            for above in step.ancestors:
                self.children[above].append(step)
        best = max(map(self.score, steps), default=0)
        self._full = max(_LEAST, min(best, _ENOUGH_IF_WIDE if self.is_wide else _ENOUGH))

    def keys(self, tokens: Sequence[str]) -> set[Key]:
        return {*self.reading.matched(tokens), *self.reading.stated(tokens)}

    def keys_of(self, step: Step) -> set[Key]:
        if step.is_import:
            return set()
        keys, target = self.keys(step.tokens), step.target
        if keys and target and self.reading.is_named(target):
            keys.add(f"={target.lower()}")
        return keys | {key for key in self.reading.commented(step.comment) if key[1:] not in keys}

    @property
    def found(self) -> Collection[Key]:
        return self._counts.keys()

    def weight(self, keys: Collection[Key]) -> float:
        """What many steps have says little of any."""
        return sum(self.reading.worth(key) / (1 + math.log(self._counts.get(key, 1))) for key in keys)

    def score(self, step: Step) -> float:
        own = self._keys[step] if step in self._keys else self.keys_of(step)
        if not own or not self.is_wide:
            return self.weight(own)
        around = {key for above in step.ancestors for key in self._keys.get(above, ())}
        return self.weight(own) + 0.5 * self.weight(around - own)

    def own_share(self, step: Step) -> float:
        """By its own words. It need not be one of `steps`."""
        return min(1.0, self.score(step) / self._full)

    @cached_property
    def shares(self) -> dict[Step, float]:
        if led := [step for step in self.steps if self._is_led(step)]:
            inside = {entry for step in led for entry in (step, *self._entries(step))}
            return {step: float(step in inside) for step in self.steps}
        shares = self._spread({step: self.own_share(step) for step in self.steps})
        for function in self._functions_meant(shares) if self.is_wide else ():
            for step, share in Focus(self.reading, [function, *self.children[function]]).shares.items():
                shares[step] = max(shares[step], share)
        return shares

    @property
    def rested_on(self) -> list[Step]:
        return [step for step, share in self.shares.items() if share >= RESTS]

    def _spread(self, own: dict[Step, float]) -> dict[Step, float]:
        """A step also counts for what it guards, what guards it or goes with it, and what feeds it."""
        shares = dict(own)
        givers: defaultdict[tuple[str, Step | None], list[Step]] = defaultdict(list)
        for step in self.steps:
            givers[step.target, step.head].append(step)
        for step in (step for step in self.steps if own[step] >= RESTS):
            guards = [above for above in step.ancestors if above in own and not above.function]
            below = self.children[step] if self.is_wide or not step.function else []
            beside = (
                self.children[step.parent] if guards[:1] == [step.parent] and guards[0].is_condition else []
            )
            feeding = (one for text in step.tokens for one in givers.get((text, step.head), ()))
            for others, part in (
                (guards, 1.0),
                (below, 1.0 if len(below) <= _SMALL_BLOCK else 0.45),
                (beside if len(beside) <= _SMALL_BLOCK else [], _NEAR),
                ([one for one in feeding if one.start < step.start or one.target == step.target], _NEAR),
            ):
                shares.update({other: max(shares[other], own[step] * part) for other in others})
        return shares

    def _functions_meant(self, shares: dict[Step, float]) -> list[Step]:
        """Those that have most of the claim between their steps, and those that they call for it."""
        heads = [step for step in self.steps if step.head is step and len(self.children[step]) < _WIDE]
        scores = {
            head: self.weight({key for step in (head, *self.children[head]) for key in self._keys[step]})
            for head in heads
        }
        least = 0.7 * max(self._full, *scores.values(), 0)
        called = {
            text
            for step, share in shares.items()
            if share >= RESTS and not step.function
            for text in step.tokens
        }
        return [
            head
            for head in heads
            if scores[head] >= least or (head.function in called and scores[head] >= _LEAST)
        ]

    def _is_led(self, step: Step) -> bool:
        return step.target in self._leads or any(f'"{lead}' in step.tokens for lead in self._leads)

    def _entries(self, table: Step) -> list[Step]:
        """Those that the claim points to. All, if it points to none or the table is a plain list."""
        entries = self.children[table]
        best = max(map(self.score, entries), default=0)
        if best < _LEAST or not all(step.target for step in entries if step.parent is table):
            return entries
        meant = [
            step for step in entries if self.score(step) >= RESTS * best or self.reading.stated(step.tokens)
        ]
        return [entry for step in meant for entry in (step, *self.children[step])]
