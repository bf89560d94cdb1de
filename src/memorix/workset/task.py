"""The task as the agent stated it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from memorix.core.errors import MemorixError
from memorix.core.queries import read_part
from memorix.core.redaction import redact

if TYPE_CHECKING:
    from memorix.workset.intents import Intent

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
