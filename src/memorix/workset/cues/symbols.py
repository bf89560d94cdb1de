"""The claims on the very functions that an edit changes, as far as that shows without a parser."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorix.workset.cues.edits import Edit


class SymbolCue(NamedTuple):
    id: str
    path: str
    symbol: str


def about_edited_code(cues: Sequence[SymbolCue], edit: Edit) -> list[str]:
    source = edit.source
    at = next((at for text in (edit.old, edit.new) if text and (at := source.find(text)) >= 0), 0)
    old, new = edit.old.splitlines(), edit.new.splitlines()
    changed = "\n".join(set(old).symmetric_difference(new))
    around = "\n".join([*_enclosing(source[:at].split("\n"), (old or new)[0]), *old[:1], changed])
    names = set(re.findall(r"\w+", around))
    return [cue.id for cue in cues if cue.symbol.rpartition(".")[2] in names]


def _enclosing(above: list[str], first: str) -> Iterator[str]:
    """The lines that open the blocks around it, which are those that are ever less indented."""
    *lines, start = above
    depth = _depth(start + first)
    yield start
    for line in reversed(lines):
        if re.match(r"\s*[^\s)\]}{#/*]", line) and _depth(line) < depth:
            depth = _depth(line)
            yield line


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip()) if line.strip() else 1_000
