"""The task as the agent stated it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from memorix.core.errors import MemorixError
from memorix.core.limits import TASK_READ
from memorix.core.redaction import redact, redacted_part, without_private

if TYPE_CHECKING:
    from memorix.workset.intents import Intent

_FAILURE = (
    r"(?m)^(?:Traceback \(most recent|panic: |thread '.{1,200}' panicked|Exception in thread|Caused by: "
    r"|=+ (?:FAILURES|ERRORS) =|(?:--- )?FAIL\b|[\w.]{0,80}(?:Error|Exception): |error(?:\[\w+\])?: )"
)
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class Task:
    text: str
    agent: str | None = None  # the client that asks, as it names itself

    @cached_property
    def title(self) -> str:
        return self.text.partition("\n")[0].strip()[:_LONGEST_TITLE]

    @cached_property
    def intent(self) -> "Intent":
        from memorix.workset.intents import Intent

        return Intent(self.text)


def read_task(text: str, agent: str | None = None) -> Task:
    text = read_part(text.strip()).encode("utf-8", "replace").decode().removeprefix("\ufeff").strip()
    if not text:
        raise MemorixError("The task is empty. Say in a sentence what you are about to do.")
    return Task(redact(text.replace("\r\n", "\n")), agent)


def read_part(text: str) -> str:
    """Of a pasted log: the request at its start, its end, and the first failure between them."""
    if len(text) <= TASK_READ or len(text := without_private(text)) <= TASK_READ:
        return text
    half, quarter, end = TASK_READ // 2, TASK_READ // 4, len(text)
    parts = [(0, half)]
    if failure := re.compile(_FAILURE).search(text, quarter, end - half):
        parts = [(0, quarter), (failure.start(), min(failure.start() + quarter, end - half))]
    return "\n".join(redacted_part(text, *part) for part in (*parts, (end - half, end)))
