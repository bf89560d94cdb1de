"""What an import did, and how it writes: in short transactions, so that others can write meanwhile."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

_BATCH = 500
_T = TypeVar("_T")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)  # the ids of those that it wrote to
    kinds: dict[str, Counter[str]] = field(default_factory=dict)  # the counts again, by what they count
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # by what, and why
    other_projects: Counter[str] = field(default_factory=Counter)  # rows, by their project's id
    progress: Callable[[int, int], None] | None = None  # gets memories done and memories to do

    def count(self, what: str, outcome: str, number: int = 1) -> None:
        self.counts[outcome] += number
        self.kinds.setdefault(what, Counter())[outcome] += number

    def leave(self, what: str, why: str, number: int = 1) -> None:
        if number:
            self.count(what, "left out", number)
            self.left_out[what, why] += number


def batches(items: Iterable[_T], size: int = _BATCH) -> Iterator[list[_T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
