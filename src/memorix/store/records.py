"""The shapes of the ledger's sources and events. They are JSON, so what a later release adds passes through.

`knowledge.claims.sources` makes every source, and `knowledge.claims.events` every event.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

AnchorJson = dict[str, Any]  # what `Anchor.to_json` gives


class Source(TypedDict):
    """Raw evidence. A purge leaves only its `type`, `id`, `kind` and `at`."""

    type: Literal["source"]
    id: str
    kind: str
    locator: str
    hash: str | None
    text: NotRequired[str]  # someone's own words, or a test run's result
    original: NotRequired[Mapping[str, Any]]  # the row that another tool kept
    snapshot: NotRequired[str]
    at: NotRequired[str]
    by: NotRequired[str]


class Reference(TypedDict):
    """What an event repeats of a source, so that it says all that a claim needs when it travels alone."""

    source: str
    kind: str
    relation: str
    locator: str
    hash: NotRequired[str]
    snapshot: NotRequired[str]


class Fields(TypedDict, total=False):
    """Those of a claim that an event sets. None takes a value away."""

    text: str
    when: str | None
    globs: Sequence[str] | None
    errors: Sequence[str] | None
    kind: str | None
    scope: str | None
    subject: str | None
    predicate: str | None
    value: str | None
    topic_key: str | None
    review: str | None
    confidence: float | None
    pinned: bool | None
    observed_at: str | None
    valid_from: str | None
    valid_to: str | None
    stale_after: str | None
    alternatives: Sequence[str] | None
    tags: Sequence[str] | None
    links: Sequence[str] | None
    anchors: list[AnchorJson] | None


class EventDetails(TypedDict, total=False):
    """What an event may say besides its evidence and the fields that it sets. Ids are those of claims."""

    reason: str | None
    replaces: Sequence[str]
    lineage: Sequence[str]  # the first wordings that a revision descends from
    confirmations: int  # that a mended typo carries over
    against: str | None
    settles: Sequence[str]  # the ids of disputing events
    distinct: Sequence[str]  # they hold beside this one
    successor: str | None
    source: str  # the id of the one that is detached
    on: Sequence[str]  # the branch on which it was stated, and its commit if the trunk lacked that
    outdated: Mapping[str, str]  # the anchors whose code had changed, each with a blob or ""
    rival: str  # whose anchors those are
    everywhere: bool  # it holds in every checkout, whatever was outdated
    approves: str | None  # a digest of the risky words that the user accepted


class Event(EventDetails):
    """Something that was said of a claim. A purge leaves only the keys that are required."""

    type: Literal["event"]
    id: str
    format: int
    claim: str
    kind: str
    follows: list[str]
    at: str
    by: NotRequired[str]
    evidence: NotRequired[list[Reference]]
    set: NotRequired[Fields]
