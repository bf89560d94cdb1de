"""Dates as people type them, into stored timestamps."""

import re
from datetime import UTC, datetime, timedelta

from memorix.core.clock import timestamp
from memorix.core.errors import MemorixError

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
