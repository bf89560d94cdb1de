"""What a ledger record from outside must look like. Fields and kinds that we don't know pass untouched."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from memorix.core.errors import MemorixError
from memorix.core.limits import DEEPEST, LONGEST_TEXT
from memorix.knowledge.claims.events import FORMAT, OPENING
from memorix.knowledge.claims.notes import validated

Id = Annotated[str, Field(pattern=r"^[0-9a-z][0-9a-z_-]{0,79}$")]
ClaimId = Annotated[str, Field(pattern=r"^[a-tv-z][0-9a-z]{19}$")]
Time = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{3}Z$")]


def _is_anchor(anchor: dict[str, Any]) -> dict[str, Any]:
    path, symbol = anchor.get("path"), anchor.get("symbol")
    if not (isinstance(path, str) and path and isinstance(symbol, str | None)):
        raise ValueError('an anchor needs a "path", and its "symbol" is text')
    return anchor


class _Strict(BaseModel):
    # Strict, since the record is stored as it came, not as it was coerced.
    model_config = ConfigDict(strict=True)


class Header(_Strict):
    format: int
    scope: Literal["project", "user"]
    records: int


class _Record(_Strict):
    type: Id
    id: Id


class _Source(_Record):
    text: str | None = None


class _Envelope(_Record):
    """The same in every format."""

    format: int
    claim: ClaimId
    kind: str
    follows: list[Id]
    at: Time


class _Evidence(_Strict):
    source: Id
    kind: str
    relation: str
    locator: str
    hash: str | None = None
    snapshot: Id | None = None


class _Fields(_Strict):
    # Redaction can lengthen a text that was within the limit.
    text: Annotated[str, Field(min_length=1, max_length=4 * LONGEST_TEXT)] | None = None
    when: str | None = None
    globs: list[str] | None = None
    errors: list[str] | None = None
    kind: str | None = None
    scope: str | None = None
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    topic_key: str | None = None
    review: str | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    pinned: bool | None = None
    observed_at: Time | None = None
    valid_from: Time | None = None
    valid_to: Time | None = None
    stale_after: Time | None = None
    alternatives: list[str] | None = None
    tags: list[str] | None = None
    links: list[ClaimId] | None = None
    anchors: list[Annotated[dict[str, Any], AfterValidator(_is_anchor)]] | None = None


class _Event(_Envelope):
    by: str = ""
    reason: str = ""
    set: _Fields = _Fields()
    evidence: list[_Evidence] = Field(default_factory=list)
    replaces: list[ClaimId] = Field(default_factory=list)
    lineage: list[ClaimId] = Field(default_factory=list)
    distinct: list[ClaimId] = Field(default_factory=list)
    settles: list[Id] = Field(default_factory=list)
    successor: ClaimId | None = None
    against: ClaimId | None = None
    source: Id | None = None


class _Hunk(_Strict):
    at: Annotated[int, Field(ge=0)]
    count: Annotated[int, Field(ge=0)]
    above: str
    old: str
    new: str


class _Patch(_Strict):
    path: Annotated[str, Field(pattern=r"(?i)\.md$")]
    base: str | None
    result: str
    hunks: list[_Hunk]


class _Proposal(_Record):
    """A purge leaves only its id and time."""

    at: Time
    key: str = ""
    kind: str = ""
    title: str = ""
    reason: str = ""
    claims: list[ClaimId] = Field(default_factory=list)
    evidence: list[str] = Field(default_factory=list)
    patch: _Patch | None = None


class _Verdict(_Record):
    outcome: str
    at: Time
    by: str = ""
    reason: str = ""


_OTHERS: dict[str, type[_Record]] = {"source": _Source, "proposal": _Proposal, "verdict": _Verdict}


def check_record(record: Mapping[str, Any]) -> None:
    """Raises unless the fold can take it: one bad record must never disable a ledger."""
    if _too_deep(record, DEEPEST):
        raise MemorixError(f"The record is nested more than {DEEPEST} deep.")
    if record.get("type") != "event":
        validated(_OTHERS.get(str(record.get("type")), _Record), record)
    elif not isinstance(record.get("format"), int) or record["format"] > FORMAT:
        validated(_Envelope, record)
    elif (event := validated(_Event, record)).kind in OPENING and event.set.text and not event.evidence:
        raise MemorixError("The claim has no evidence.")


def _too_deep(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_too_deep(item, levels - 1) for item in items if isinstance(item, dict | list))
