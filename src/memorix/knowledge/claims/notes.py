"""What a caller may say when storing a claim, validated where it enters."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError
from memorix.core.limits import LONGEST_LABEL, LONGEST_TEXT, MOST_ITEMS
from memorix.core.redaction import REDACTED, is_secret_value, redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import EvidenceKind, EvidenceRelation, Kind, Review, Scope

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(.*)")
_SPAN = re.compile(r"(\d{1,4}) ?(d|days?|w|weeks?)", re.I)
_MONTH_NAMED = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")


def moment(value: str, *, day_end: bool = False, after: datetime | None = None) -> str:
    """A bare date means the start of that day, or its end; a time with no zone is in UTC.

    With `after`, a span such as `30d` counts from then.
    """
    text = value.strip()
    if after and (span := _SPAN.fullmatch(text)):
        return timestamp(after + timedelta(days=int(span[1]) * (7 if span[2][0] in "wW" else 1)))
    if date := _YEAR_FIRST.fullmatch(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{date[4].upper().removesuffix(' UTC')}"
    found = _parsed(text)
    if found is None or not 1970 <= found.year < 9999:
        spans = ", or a span such as 30d" if after else ""
        raise MemorixError(f"{value[:40]!r} is not a date. Write it year first, like 2027-01-31{spans}.")
    if day_end and not re.search(r":|\dT\d", text):
        found += timedelta(days=1, milliseconds=-1)
    return timestamp(found if found.tzinfo else found.replace(tzinfo=UTC))


def _parsed(text: str) -> datetime | None:
    for layout in (None, *_MONTH_NAMED):
        try:
            return (
                datetime.strptime(text.replace(",", ""), layout) if layout else datetime.fromisoformat(text)
            )
        except ValueError:
            continue
    return None


_STRAY = re.compile(r"[\ud800-\udfff]")
_NOISE = re.compile(r"\x00|\x1b\[[0-9;]*m")  # padding, and the colours of a pasted log
_Model = TypeVar("_Model", bound=BaseModel)


def _clean(value: Any, limit: int = LONGEST_LABEL) -> Any:
    """Redacted before it is compared or fingerprinted, so that nothing is derived from a secret."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str):
        return value
    if len(value) > limit:
        raise ValueError(f"{len(value):,} characters is over the limit of {limit:,}. Shorten or split it.")
    return redact(_STRAY.sub("\ufffd", _NOISE.sub("", value)).replace("\r\n", "\n").strip())


def _word(value: Any) -> Any:
    return re.sub(r"[ _]", "-", value.strip().lower()) if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """One item may stand in for a list of one, and models often send a list as its JSON text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):  # or it is one item, like `[slug]/page.tsx`
            value = json.loads(value)
    items = [value] if isinstance(value, str | int | Mapping) else [] if value is None else value
    if not isinstance(items, list | tuple):
        return items
    return [item for item in items if item is not None and str(item).strip()]


Label = Annotated[str, BeforeValidator(lambda value: _clean(value))]
_List = (BeforeValidator(listed), Field(max_length=MOST_ITEMS))
Texts = Annotated[list[str], BeforeValidator(listed), Field(default_factory=list)]


class Citation(BaseModel):
    """Evidence as given: an object, or `[RELATION:]KIND:LOCATOR`."""

    kind: Annotated[EvidenceKind, BeforeValidator(_word)]
    locator: Annotated[Label, Field(min_length=1)]
    relation: Annotated[EvidenceRelation, BeforeValidator(_word)] = "supports"
    hash: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        first, _, rest = value.partition(":")
        relation, value = (first, rest) if _word(first) in get_args(EvidenceRelation) else ("supports", value)
        kind, _, locator = value.partition(":")
        if not locator.strip():
            raise ValueError(
                "write it as KIND:LOCATOR, like commit:3f2a91c or verifies:test:tests/test_db.py"
            )
        return {"kind": kind, "locator": locator, "relation": relation}


class Grounds(BaseModel):
    """What comes with any change to a claim."""

    model_config = ConfigDict(defer_build=True)

    anchors: Annotated[list[Label], *_List] = Field(default_factory=list)
    evidence: Annotated[list[Citation], *_List] = Field(default_factory=list)
    reason: Label | None = None


class Note(Grounds):
    """All that `remember`, the store tool and a line of an import may say of a claim.

    A field left out takes its default, or the value of the claim that this one revises. Dates are ISO 8601;
    `valid_to` and `stale_after` also take a span, such as `30d`.
    """

    text: str
    when: Label | None = None
    kind: Annotated[Kind | None, BeforeValidator(_word)] = None
    scope: Annotated[Scope | None, BeforeValidator(_word)] = None
    subject: Label | None = None
    predicate: Label | None = None
    value: Label | None = None
    alternatives: Annotated[list[Label], *_List] = Field(default_factory=list)
    tags: Annotated[list[Label], *_List] = Field(default_factory=list)
    links: Annotated[list[Label], *_List] = Field(default_factory=list)
    topic_key: Label | None = None
    supersedes: Annotated[list[Label], *_List] = Field(default_factory=list)
    remove_anchors: Annotated[list[Label], *_List] = Field(default_factory=list)
    review: Annotated[Review | None, BeforeValidator(_word)] = None
    confidence: Annotated[float | None, Field(ge=0, le=1)] = None
    pinned: bool | None = None
    observed_at: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    stale_after: str | None = None

    def stated(self) -> dict[str, Any]:
        """The claim's fields that it gives, other than its text and what refers to code or other claims."""
        dumped = self.model_dump(
            exclude={"text", "links", "supersedes", "remove_anchors", *Grounds.model_fields}
        )
        return {name: value for name, value in dumped.items() if value not in (None, "", [])}

    @field_validator("text", mode="before")
    @classmethod
    def _says_something(cls, value: Any) -> Any:
        text = _clean(value, LONGEST_TEXT)
        if isinstance(text, str) and not one_line(text.replace(REDACTED, "")):
            raise ValueError("it is all secret" if REDACTED in text else "it is empty. Say what is true")
        return text

    @field_validator("topic_key")
    @classmethod
    def _one_spelling(cls, value: str | None) -> str | None:
        return " ".join(value.casefold().split()) if value else None

    @field_validator("observed_at", "valid_from", "valid_to", "stale_after")
    @classmethod
    def _is_a_date(cls, value: str | None, info: ValidationInfo) -> str | None:
        ends = info.field_name in ("valid_to", "stale_after")
        try:
            return moment(value, day_end=ends, after=info.context if ends else None) if value else None
        except MemorixError as error:
            raise ValueError(redact(str(error))) from error

    @model_validator(mode="after")
    def _hides_a_secret_value(self) -> Self:
        """Apart from the name that it is given to, a password looks like any other word."""
        name = self.subject if self.predicate in ("is", "value", "equals", "=") else self.predicate
        if name and self.value and is_secret_value(name, self.value):
            self.text, self.value = self.text.replace(self.value, REDACTED), REDACTED
        return self

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.valid_from and self.valid_to and self.valid_to <= self.valid_from:
            raise ValueError("valid_to is not after valid_from. Swap them")
        if self.kind == "relation" and not (self.subject and self.predicate and self.value):
            raise ValueError("a relation needs a subject, a predicate and a value")
        if self.scope == "user" and self.anchors:
            raise ValueError("a claim of the user's scope spans projects, so it takes no anchors")
        return self


def validated(model: type[_Model], data: object, now: datetime | None = None) -> _Model:
    """`data` as a `model`, or an error that names the field and doesn't echo a secret."""
    try:
        return model.model_validate(data, context=now)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(one_line(str(part), 40) for part in first["loc"] if isinstance(part, str))
        cause = "it is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise MemorixError(
            f"Invalid {field or 'claim'}: {cause[0].lower()}{cause[1:].rstrip('.')}."
        ) from None
