"""Finds, reads and writes YAML frontmatter with python-frontmatter, within the limits on size and depth.

It is slow to import, so `markdown_files` loads it on demand.
"""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from memorix.core.limits import DEEPEST, LONGEST_FRONTMATTER
from memorix.core.text import one_line

# The library's own boundary takes the blank lines after it, and those are a person's to keep.
_HANDLER = YAMLHandler(re.compile(r"\A\s*-{3,}[ \t]*\n|(?<=\n)(?:-{3,}|\.{3})[ \t]*(?:\n|\Z)"))


class Invalid(Exception):
    def __init__(self, problem: str, line: int, fix: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line  # within the block, from 0
        self.fix = fix


class Parts(NamedTuple):
    """Joined, they are the text again."""

    opening: str
    block: str
    closing: str
    body: str


def split(text: str) -> Parts | None:
    """None if the text has no frontmatter, or if that is never closed."""
    if not _HANDLER.detect(text):
        return None
    try:
        block, body = _HANDLER.split(text)
    except ValueError:
        return None
    start = text.index("\n", text.index("---")) + 1
    return Parts(text[:start], block, text[start + len(block) : len(text) - len(body)], body)


def load(block: str) -> dict[str, Any]:
    """Every scalar is the string that was written. Raises `Invalid`."""
    if len(block) > LONGEST_FRONTMATTER:
        raise Invalid(f"is over {LONGEST_FRONTMATTER:,} characters", 0, "Move long text below it.")
    try:
        meta = _load_as_typed(block)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two, of an escape like \UFFFFFFFF
        mark = getattr(error, "problem_mark", None)
        problem = one_line(str(getattr(error, "problem", None) or getattr(error, "reason", error)), 120)
        raise Invalid(
            f"is not valid YAML: {problem}",
            mark.line if mark else block.count("\n", 0, getattr(error, "position", 0)),
            "Indent with spaces, and quote a value that holds `: ` or starts with a symbol.",
        ) from error
    if not isinstance(meta, dict | None):
        raise Invalid("is not a set of keys", 0, "Write each line as `key: value`.")
    return meta or {}


def dump(meta: Mapping[str, Any]) -> str:
    """Whole lines. A tuple goes on one, which stays valid YAML when git keeps both sides of a merge."""
    return (
        _HANDLER.export(dict(meta), Dumper=_Dumper, sort_keys=False, width=sys.maxsize) + "\n" if meta else ""
    )


def _load_as_typed(block: str) -> Any:
    """Tabs and no-break spaces count as spaces where the parser takes none, as in indentation."""
    block = block.replace(":\xa0", ": ")
    if "\t" in block or "\xa0" in block:
        with suppress(yaml.scanner.ScannerError):
            return _HANDLER.load(block, Loader=_Loader)
    return _HANDLER.load(block.expandtabs(4).replace("\xa0", " "), Loader=_Loader)


class _Loader(yaml.BaseLoader):
    """Counts an alias as all that it stands for, since whoever walks the result will meet it all."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._depth = 0
        self._extents: dict[int, tuple[int, int]] = {}  # of each node: its characters and its levels

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        too_deep = Invalid(f"is nested more than {DEEPEST} deep", mark.line, "Simplify it.")
        if self._depth > DEEPEST:
            raise too_deep
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if id(node) not in self._extents:
            self._extents[id(node)] = self._extent(node)
        characters, levels = self._extents[id(node)]
        if self._depth + levels > DEEPEST:
            raise too_deep
        if characters > LONGEST_FRONTMATTER:
            problem = f"is over {LONGEST_FRONTMATTER:,} characters with its aliases written out"
            raise Invalid(problem, mark.line, "Simplify it.")
        return node

    def _extent(self, node: Any) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 0
        is_list = isinstance(node, yaml.SequenceNode)
        parts = node.value if is_list else [part for pair in node.value for part in pair]
        extents = [self._extents.get(id(part), (0, 0)) for part in parts]
        return 1 + sum(one[0] for one in extents), 1 + max((one[1] for one in extents), default=0)


class _Dumper(yaml.SafeDumper):
    """Writes as people do: lists indented, no aliases, and each string on one line."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, tuple):
            return self.represent_sequence("tag:yaml.org,2002:seq", list(data), flow_style=True)
        return super().represent_data(data)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        """Other programs would take an id such as 12e34567 for a number."""
        event: Any = self.event
        is_digits = event.tag.endswith(":str") and event.value[:1].isdigit()
        return '"' if super().choose_scalar_style() or is_digits else ""
