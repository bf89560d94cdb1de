"""Cuts a task or a query that is too long to be read whole."""

import re

from memorix.core.limits import TASK_READ
from memorix.core.redaction import redacted_part, without_private

_FAILURE = (
    r"(?m)^(?:Traceback \(most recent|panic: |thread '.{1,200}' panicked|Exception in thread|Caused by: "
    r"|=+ (?:FAILURES|ERRORS) =|(?:--- )?FAIL\b|[\w.]{0,80}(?:Error|Exception): |error(?:\[\w+\])?: )"
)


def read_part(text: str) -> str:
    """Of a pasted log: the request at its start, its end, and the first failure between them."""
    if len(text) <= TASK_READ or len(text := without_private(text)) <= TASK_READ:
        return text
    half, quarter, end = TASK_READ // 2, TASK_READ // 4, len(text)
    parts = [(0, half)]
    if failure := re.compile(_FAILURE).search(text, quarter, end - half):
        parts = [(0, quarter), (failure.start(), min(failure.start() + quarter, end - half))]
    return "\n".join(redacted_part(text, *part) for part in (*parts, (end - half, end)))
