"""The task as the agent stated it."""

from dataclasses import dataclass
from functools import cached_property

from memorix.core.errors import MemorixError
from memorix.core.redaction import redact

# Of a longer task, usually a pasted log, the start and the end are read: the request and the failure.
_READ_CHARACTERS = 40_000
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class Task:
    text: str
    agent: str | None = None  # the client that asks, as it names itself

    @cached_property
    def title(self) -> str:
        return self.text.partition("\n")[0].strip()[:_LONGEST_TITLE]


def read_task(text: str, agent: str | None = None) -> Task:
    text = text.encode("utf-8", "replace").decode().strip().removeprefix("\ufeff")
    if not text:
        raise MemorixError("The task is empty. Say in a sentence what you are about to do.")
    if len(text) > _READ_CHARACTERS:
        text = text[: _READ_CHARACTERS // 2] + "\n" + text[-_READ_CHARACTERS // 2 :]
    return Task(redact(text.replace("\r\n", "\n")), agent)
