"""What a conversation already has in its context, known by the lines that put it there."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

Sections = dict[str, list[str]]  # the lines under each heading

_ID = r"(?<!\w)\[([0-9a-z]{4,32})\]"


def sections(prompt: str) -> Sections:
    """A Workset's text, whose lines are `- ` and what no stored text can break."""
    found: Sections = {}
    lines: list[str] = []
    for row in prompt.split("\n"):
        if row.startswith("- "):
            lines.append(row[2:])
        else:
            found[row] = lines = []
    return {heading: lines for heading, lines in found.items() if lines}


def text(title: str, shown: Sections) -> str:
    rows = (row for heading, lines in shown.items() for row in (heading, *(f"- {line}" for line in lines)))
    return "\n".join([title, *rows])


def keys(line: str) -> list[str]:
    """A claim's line is known by its ids, and any other by its file, command or name."""
    if line.startswith("[") and (ids := re.findall(_ID, line)):
        return ids
    subject = line if line.startswith(("Task: ", "Edited: ", "Still ")) else re.split(r": | \(|  #", line)[0]
    return [mark(subject)]


def mark(subject: str) -> str:
    """Never an id, and none of the subject's words reach the disk."""
    return f"#{crc32(subject.encode('utf-8', 'replace')):08x}"


def is_told(key: str, told: Iterable[str]) -> bool:
    """An id is shown by its start, which grows as the ledger does."""
    return any(key.startswith(one) or one.startswith(key) for one in told)


def is_new(line: str, told: Iterable[str]) -> bool:
    return not all(is_told(key, told) for key in keys(line))


def in_answer(output: str) -> tuple[list[str], str | None]:
    """What an answer of our tools or commands showed, and the id of the claim that it says was stored."""
    with suppress(ValueError, RecursionError):
        if isinstance(said := json.loads(output), dict):
            if "outcome" in said and isinstance(id_ := said.get("id"), str) and id_.isalnum():
                return [id_[:32]], id_[:32]
            output = str(said.get("prompt", output))
    shown = [key for lines in sections(output).values() for line in lines for key in keys(line)]
    stored = re.search(rf"(?m)^(?:Stored|Already known|Brought back|Confirmed)\b[^\[\n]*{_ID}", output)
    return [*shown, *re.findall(_ID, output)][:200], stored[1] if stored else None
