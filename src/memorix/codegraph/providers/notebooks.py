"""Reads a Jupyter notebook as a Python script, without its outputs, and finds its cells there.

Each line of a cell keeps the number that it has in the file.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

_MARK = re.compile(rb"(?m)^# %% cell (\d+) (\w+)(.*)\n")
_HEADING = re.compile(rb"(?m)^# (#{1,6}) +(.{1,200}?)[ #]*$")
_MAGIC = re.compile(r"(\s*)((?:\w+ *= *)?(?:%+[A-Za-z]|![^=]).*|\?.*|[\w.]+\?\??)")
_RUNS_PYTHON = ("%%time", "%%capture", "%%prun", "%%writefile")
_NAMING_WORDS = 4


class Part(NamedTuple):
    """A code cell, or the cells under a heading."""

    name: str
    start: int
    end: int
    aliases: tuple[str, ...] = ()  # a cell's number, id and tags


def as_script(source: bytes) -> bytes:
    """What is no notebook, such as a script or a half-written file, comes back as it is."""
    try:
        notebook = json.loads(source)
        kernel = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        cells = [list(_lines(at, cell, kernel.lower())) for at, cell in enumerate(notebook["cells"], 1)]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return source
    starts = [at for at, line in enumerate(source.split(b"\n")) if line.lstrip().startswith(b'"source"')]
    script: list[str] = []
    for at, cell in enumerate(cells):
        script += [""] * (starts[at] - len(script) if len(starts) == len(cells) else 0) + cell
    return "\n".join([*script, ""]).encode("utf-8", "replace")


def _lines(number: int, cell: dict[str, Any], kernel: str) -> Iterator[str]:
    """What is not Python stays as a string, so that it parses and a change to it still counts."""
    about = cell.get("metadata", {})
    labels = " ".join([cell.get("id") or about.get("id") or "", *about.get("tags", ())]).split()
    kind = cell["cell_type"].lower().split()[:1]
    yield " ".join([f"# %% cell {number}", *kind, *labels])
    text = "".join(cell["source"])
    is_python = kernel.startswith("python") and (not text.startswith("%%") or text.startswith(_RUNS_PYTHON))
    for line in re.split(r"\r?\n", text.rstrip()):
        if kind != ["code"]:
            yield f"# {line}"
        elif not is_python:
            yield repr(line.strip()) if line.strip() else ""
        else:
            yield magic[1] + repr(magic[2]) if (magic := _MAGIC.fullmatch(line)) else line


def parts(script: bytes) -> list[Part]:
    """A cell is named by its first words: its number and its id change when another cell is put in."""
    marks = list(_MARK.finditer(script))
    found: list[Part] = []
    headings: list[tuple[int, int, str]] = []  # where each one's cell starts, its level and its title
    seen: Counter[str] = Counter()
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(script)], strict=False):
        text = script[mark.end() : end].rstrip()
        if mark[2] != b"code":
            titles = _HEADING.findall(re.sub(rb"(?s)```.*?```", b"", text))
            headings += [(mark.start(), len(level), title.decode()) for level, title in titles]
        elif code := re.sub(r"(?m)^\s*#.*", "", text.decode()).strip():
            # Names only: what is in a string, or follows a command, may be a secret.
            opening = re.match(r"['\"]\W*\w*|[^'\"#\n]*", code)
            words = re.findall(r"\b[^\W\d]\w{0,30}\b", opening[0] if opening else "")
            name = " ".join(["cell", *words[:_NAMING_WORDS]])
            seen[name] += 1
            name += f" ({seen[name]})" * (seen[name] > 1)
            found.append(
                Part(name, mark.end(), mark.end() + len(text), (mark[1].decode(), *mark[3].decode().split()))
            )
    for at, (start, level, title) in enumerate(headings):
        later = (other for other, depth, _ in headings[at + 1 :] if depth <= level)
        found.append(Part(title, start, start + len(script[start : next(later, len(script))].rstrip())))
    return found


def cell_called(script: bytes, written: str) -> str | None:
    """The name of the code cell that has this number, id or tag: `cell 3`, `cell[3]`, `parameters`."""
    alias = re.sub(r"(?i)^cells?\b[ _#:=\[-]*|^cell(?=\d)|\]$", "", written.strip())
    names = [part.name for part in parts(script) if alias in part.aliases[:1]]
    names = names or [part.name for part in parts(script) if alias in part.aliases]
    return names[0] if len(names) == 1 else None
