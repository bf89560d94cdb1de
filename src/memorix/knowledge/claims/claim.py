"""A claim as it stands: what the fold of its events gives."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from memorix.codegraph.anchors import Anchor, BranchPoint
from memorix.core.globs import EVERYWHERE

Kind = Literal[
    "note",
    "decision",
    "gotcha",
    "fix",
    "how-it-works",
    "reasoning",
    "convention",
    "mini-skill",
    "relation",
    "entity",
]
Scope = Literal["project", "workspace", "team", "workflow", "task", "user"]
Review = Literal["approved", "needs-review", "draft", "rejected"]
Status = Literal["active", "superseded", "disputed", "unknown"]
EvidenceKind = Literal["observation", "commit", "code", "test", "document", "workflow", "run", "passage"]
EvidenceRelation = Literal["supports", "contradicts", "derives", "verifies"]

# A word of prose, whose capital says nothing. A code span is matched only so that it is passed over.
_PLAIN_CAPITAL = re.compile(r"`[^`]*`|^[^\W\d_](?= )|(?<!\S)[^\W\d_]{2,}(?=[,;:.!?]?(?: |$))")


class Evidence(NamedTuple):
    """A claim's reference to a source."""

    source: str
    kind: str
    relation: str
    locator: str
    hash: str | None = None
    snapshot: str | None = None


class Dispute(NamedTuple):
    event: str
    reason: str
    against: str | None = None  # the other claim, if there is one


_PARTS: Mapping[str, Callable[[Any], object]] = {
    "anchors": Anchor.from_json,
    "evidence": lambda item: Evidence(*item),
    "disputes": lambda item: Dispute(*item),
    "branch_points": lambda item: BranchPoint(*item),
}


@dataclass(frozen=True)
class Claim:
    """Kinds, scopes and the like are plain strings here, since a newer release may add some."""

    id: str
    number: int = 0  # the local alias
    twins: tuple[str, ...] = ()  # ids under which the same words were asserted independently
    text: str = ""
    when: str | None = None  # the situation in which it matters; searched, and never served
    globs: tuple[str, ...] = ()  # the files to which its rule file says that it applies
    errors: tuple[str, ...] = ()  # the telling lines of those that it was stored after
    kind: str = "note"
    scope: str = "project"
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    alternatives: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    topic_key: str | None = None
    links: tuple[str, ...] = ()
    review: str = "approved"
    confidence: float = 0.8  # as stated; see `report.confidence` for what is reported
    pinned: bool = False
    observed_at: str = ""
    valid_from: str | None = None
    valid_to: str | None = None
    stale_after: str | None = None
    anchors: tuple[Anchor, ...] = field(default=(), repr=False)
    evidence: tuple[Evidence, ...] = ()
    retired: str | None = None  # superseded, archived, forgotten or purged
    successor: str | None = None
    replaces: tuple[str, ...] = ()
    lineage: tuple[str, ...] = ()  # the first wordings that it descends from
    confirmations: int = 0
    imported: bool = False  # from a file of notes or from another tool
    corrected: bool = False  # it was once disputed or superseded, or is itself a revision
    disputes: tuple[Dispute, ...] = ()  # those still open
    distinct: tuple[str, ...] = ()  # claims that were ruled to be no conflict with it
    touched_at: str = ""  # of its latest event; for ageing and display, never for order
    disputed: bool = False  # set by the index, which sees the other claims
    shared: bool = False  # this worktree's event files have it
    unshared: bool = False  # it is shared, but the ledger has events of it that those files lack
    foreign: bool = False  # its words come from those files, and not from this user
    unapproved: str | None = None  # a digest of what they say that could do harm, until the user approves it
    branch_points: tuple[BranchPoint, ...] = ()  # where it was stated; empty if it holds on any branch
    set_aside: bool = False  # only in this checkout, whose code bears out its `successor` instead

    @classmethod
    def from_state(cls, state: Mapping[str, Any], **known: Any) -> "Claim":
        """From what `fold.fold` returns."""
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in state.items()
        }
        for name, make in _PARTS.items():
            if name in fields:
                fields[name] = tuple(map(make, fields[name]))
        # The class has the defaults. A frozen `__init__` would set each, which is most of a long listing.
        claim = object.__new__(cls)
        vars(claim).update(fields, **known)
        return claim

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.twins)

    @property
    def alias(self) -> str:
        """Its number. The user's ledger counts for itself, and no id starts with `u`."""
        return f"u{self.number}" if self.scope == "user" else str(self.number)

    @property
    def live(self) -> bool:
        return self.retired is None and self.review != "rejected"

    @property
    def verified(self) -> bool:
        return any(evidence.relation == "verifies" for evidence in self.evidence)

    @property
    def derived(self) -> str | None:
        """`commit` or `document`, if an ingest read it there and nobody has vouched for it since."""
        if self.pinned or any(item.relation != "derives" for item in self.evidence):
            return None
        return next((kind for kind in ("document", "commit") for e in self.evidence if e.kind == kind), None)

    @property
    def is_confined(self) -> bool:
        """Whether its rule file says that it applies to some files only."""
        return bool(self.globs) and EVERYWHERE not in self.globs

    def valid_at(self, moment: str) -> bool:
        return (self.valid_from or "") <= moment and not (self.valid_to and self.valid_to <= moment)

    def servable(self, now: str) -> bool:
        return self.retired is None and self.review == "approved" and self.valid_at(now)

    def status(self, now: str) -> Status:
        if self.retired == "superseded":
            return "superseded"
        if self.disputed:
            return "disputed"
        # Archiving is about use, not truth.
        believed = self.retired in (None, "archived") and self.review == "approved" and self.valid_at(now)
        return "active" if believed else "unknown"


def fingerprint(text: str) -> str:
    """Equal for the same words, whatever their case, spacing or final stop. For names, not for claims."""
    return digest(_tidied(text).casefold())


def wording_key(text: str) -> str:
    """Equal for two texts that are one claim: `fingerprint`, but `-v` is not `-V`, nor `debug` `DEBUG`."""
    return digest(_PLAIN_CAPITAL.sub(lambda word: _lowered(word[0]), _tidied(text)))


def is_shouted(text: str, other: str) -> bool:
    """Whether one is the other in capitals throughout, which hide what case its names have. Flags differ."""
    one, two = _tidied(text), _tidied(other)
    has_flag = re.search(r"(?<!\w)-+[^\W\d]", one)
    return (one.isupper() or two.isupper()) and one.upper() == two.upper() and " " in one and not has_flag


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).rstrip(".。")


def _lowered(word: str) -> str:
    return word.lower() if word[0] != "`" and word.istitle() else word


def digest(*parts: str) -> str:
    return hashlib.sha256("\x1f".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:20]
