"""The learned commands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.clock import minute
from memorix.core.text import one_line

if TYPE_CHECKING:
    from memorix.capture.conversations.learned import LearnedCommand


def commands_text(commands: list[LearnedCommand]) -> str:
    rows = (
        f"[{one['id']}] {minute(one['at'])} {one['outcome']}"
        + (f" in {one_line(one['folder'])}" if one["folder"] else "")
        + f": {one['command']}"
        for one in commands
    )
    return "\n".join(rows) or "No commands have been learned. They come from the tests that agents run."
