"""What a task's conversation has done so far, which a follow-up takes for granted."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memorix.knowledge.conversation_state import Conversation, Touch


class Background(NamedTuple):
    task: str = ""  # that the work is for
    files: Mapping[str, Touch] = {}  # in hand
    turn: int = 0
    failure: str = ""  # of the last test run that has not passed since
    open_file: str = ""  # in the person's editor

    @property
    def last_busy(self) -> int:
        """The last turn in which a file was read or edited."""
        return max((max(one.get("read", 0), one.get("edited", 0)) for one in self.files.values()), default=0)

    def edited(self) -> list[str]:
        """Latest first."""
        return sorted(
            (path for path in [*self.files][::-1] if "edited" in self.files[path]),
            key=lambda path: -self.files[path]["edited"],
        )


def background_of(conversation: Conversation, root: Path, open_file: str = "") -> Background:
    failing = conversation.work(root)["failing"][:1]
    failure = "".join(" ".join([*one["tests"][:3], one["detail"]]) for one in failing)
    files = conversation.touched.get(str(root), {})
    return Background(conversation.task, files, conversation.prompts, failure, open_file)
