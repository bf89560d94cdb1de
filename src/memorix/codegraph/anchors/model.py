"""What an anchor keeps, and what binding, judging and explaining one give back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.ids import GIT_ID

State = Literal["current", "moved", "elsewhere", "unknown", "changed", "gone"]
_BEST_FIRST: tuple[State, ...] = ("current", "moved", "elsewhere", "unknown", "changed", "gone")
Obstacle = Literal["not in git", "unreadable", "too long"]  # to comparing two versions of the code
_MOST_GROUNDS = 16
HOLDING = ("current", "moved", "unanchored")  # the freshness that needs no caution


@dataclass(frozen=True)
class Anchor:
    """A folder, a file or a symbol, as it was when a claim was tied to it."""

    path: str
    symbol: str | None = None
    kind: str = ""  # `folder`, `file` or the symbol's kind; empty if it never resolved
    found: bool = False  # in the claim's text, rather than given by the caller
    shape: str = ""
    scheme: str = ""  # how the shape was made, with the grammar's version
    commit: str = ""
    blob: str = ""
    line: int = 0
    text: str = ""  # the symbol's source, redacted and bounded
    partial: bool = False  # redaction or the bound took something from `text`
    dirty: bool = False  # the file differed from `commit`
    rough: bool = False  # the grammar stumbled over the file even then
    shallow: bool = False  # the shape of a big class, without its methods
    watched: tuple[str, ...] = ()  # what the claim names in a file: `name`, or `name value`
    marks: tuple[str, ...] = ()  # words to know a file by under another name
    twins: tuple[str, ...] = ()  # look-alikes that were there already
    waiting: str = ""  # stands for the worktree that binds it, once its half-written file can be read
    grounds: tuple["Anchor", ...] = ()  # other code that the claim rests on, reached from here
    traced: bool = False  # its grounds were looked for when it was bound
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)  # fields of a newer release

    @property
    def spec(self) -> str:
        return spec_of(self.path, self.symbol)

    @property
    def is_sql_symbol(self) -> bool:
        """Then a later migration may change it, while its own file stays as it is."""
        return bool(self.symbol) and self.path.lower().endswith((".sql", ".ddl", ".psql"))

    @property
    def resolved(self) -> bool:
        return bool(self.kind)

    def to_json(self) -> dict[str, Any]:
        """Only the fields that say something."""
        own = {name: getattr(self, name) for name in _TYPES}
        kept = {
            name: list(value) if isinstance(value, tuple) else value for name, value in own.items() if value
        }
        if self.grounds:
            kept["grounds"] = [ground.to_json() for ground in self.grounds]
        return {**self.extra, **kept}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Anchor":
        """Unknown fields are carried along, and one of the wrong type counts as missing."""
        if not isinstance(data, Mapping) or not isinstance(data.get("path"), str) or not data["path"]:
            raise MemorixError('An anchor must be an object with a "path".')
        own: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        for name, value in data.items():
            expected = _TYPES.get(name)
            if expected is None:
                extra[name] = value
            elif name == "grounds":
                items = value if isinstance(value, list) else ()
                sound = (
                    item for item in items if isinstance(item, dict) and isinstance(item.get("path"), str)
                )
                own[name] = tuple(cls.from_json({**item, "grounds": ()}) for item in sound if item["path"])[
                    :_MOST_GROUNDS
                ]
            elif expected is tuple and isinstance(value, list | tuple):
                own[name] = tuple(item for item in value if isinstance(item, str))
            # Object ids reach git's command line, and the data may come from anyone's branch.
            elif type(value) is expected and (
                name not in ("commit", "blob") or not value or GIT_ID.fullmatch(str(value))
            ):
                own[name] = value
        anchor = object.__new__(cls)  # the class has the defaults, and a frozen `__init__` is slow
        vars(anchor).update(own, extra=extra)
        return anchor


_TYPES: Mapping[str, type] = {
    **{item.name: type(item.default) for item in fields(Anchor) if item.name != "extra"},
    "path": str,
    "symbol": str,
}


class BranchPoint(NamedTuple):
    """The branch and commit on which something was said."""

    branch: str = ""  # empty if it is not known
    commit: str = ""  # empty on the trunk, and on a branch that had no commit of its own yet


class Unresolved(NamedTuple):
    """A given anchor that names nothing here. To keep it all the same, store `anchor`: it is `gone`."""

    spec: str
    reason: str  # a whole sentence that names the anchor
    anchor: Anchor

    def __str__(self) -> str:
        return self.reason


class Unbound(NamedTuple):
    """A name in a claim's text that leads to no one place."""

    name: str
    candidates: list[str]  # the places that it could mean


class Binding(NamedTuple):
    anchors: list[Anchor]  # the given ones first
    unresolved: list[Unresolved]


class AnchorStatus(NamedTuple):
    anchor: Anchor
    state: State
    now: str | None = None  # `path` or `path::symbol`, if it moved; it may have changed as well
    # What stands in the way of an `unknown`; where an `elsewhere` is; the migration that alters or drops SQL.
    why: str = ""
    edited: bool = False  # its file is not as it was, whatever that means for the anchor

    @property
    def path(self) -> str:
        """The file in which to look for it today."""
        return self.now.partition("::")[0] if self.now else self.anchor.path

    @property
    def symbol(self) -> str | None:
        return (self.now.partition("::")[2] or None) if self.now else self.anchor.symbol

    def to_json(self) -> dict[str, str | None]:
        return {"anchor": self.anchor.spec, "state": self.state, "now": self.now}


class Change(NamedTuple):
    summary: str  # `30` became `60`; deleted; only on branch fix-pool
    commit: str | None = None  # None if it is uncommitted, or history can't tell
    subject: str | None = None
    contradicts: bool = False  # a value that the claim states is what changed
    uncommitted: bool = False
    is_bare: bool = False  # the summary says no more than the anchor's state does


def spec_of(path: str, symbol: str | None) -> str:
    return f"{path}::{symbol}" if symbol else path


def worst(statuses: Iterable[AnchorStatus]) -> str:
    """A claim's freshness."""
    states = [status.state for status in statuses]
    return max(states, key=_BEST_FIRST.index) if states else "unanchored"
