"""What a change usually brings along and this one lacks.

`history` reads the past, `habits` and `ties` learn from it, and `lines` words what they find.
"""

from typing import NamedTuple

from memorix.workset.also.history import Kind

LEAST_TIMES = 3  # that something was seen, to pass for a habit
# What is near-certain was seen in this share of changes, and has one of these chances.
_NEAR_CERTAIN = 0.78
_IF_ALWAYS, _OF_CHANGELOG, _OF_OTHER = 0.6, 0.76, 0.88


class Count(NamedTuple):
    times: int
    of: int
    scope: str  # a file, a folder with its slash, or empty for all the code
    is_of_new: bool = False  # it counts the changes that added a file there

    @property
    def least(self) -> float:
        """The share, with what a small count leaves in doubt taken off."""
        return self.times / (self.of + 1)


class Companion(NamedTuple):
    path: str  # a folder ends with a slash
    kind: Kind
    chance: float
    seen: Count
    example: str = ""  # in the folder: the likeliest file, or else the last one that was added
    is_new: bool = False  # a file is usually added there
    is_kind: bool = False  # the count is of its kind, wherever that went

    @property
    def is_near_certain(self) -> bool:
        is_always = self.seen.times == self.seen.of and not (self.is_kind and self.seen.scope)
        bar = _IF_ALWAYS if is_always else _OF_CHANGELOG if self.kind == "changelog" else _OF_OTHER
        return self.seen.least >= _NEAR_CERTAIN and self.chance >= bar
