"""The last step of all that is printed or answered: whatever it holds, it can't drive a terminal."""

import io
import re
from collections.abc import Iterable
from typing import Any

# Everything but our own colours, line ends, tabs, and the return that ends a line of progress.
_DRIVING = re.compile(
    r"\x1b(?!\[(?:[01]|3[1-6])m)|\r(?!\n|\Z)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
)


def visible(text: str) -> str:
    """Control characters become `\\uXXXX`, which a person can see and which JSON reads back unchanged."""
    return _DRIVING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Guarded:
    """Stands in for stdout or stderr.

    With `redacting`, it also hides secrets: a complaint may quote its input, and clients log stderr.
    """

    def __init__(self, stream: io.TextIOWrapper, redacting: bool = False) -> None:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
        self._stream = stream
        self._redacting = redacting

    def write(self, text: str) -> int:
        if text and self._redacting:
            from memorix.core.redaction import redact

            hidden = redact(text)
            text = hidden + "\n" * (text.endswith("\n") and not hidden.endswith("\n"))
        return self._stream.write(visible(text))

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
