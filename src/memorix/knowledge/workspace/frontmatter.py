"""Frontmatter's YAML into strings, lists and dicts, within the limits on its size and depth."""

from contextlib import suppress
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from memorix.core.limits import DEEPEST, LONGEST_FRONTMATTER


class OverLimit(yaml.MarkedYAMLError):
    """Valid YAML, perhaps, but more than anyone writes."""


def load(block: str) -> Any:
    """Tabs and no-break spaces count as spaces where the parser takes none, as in indentation."""
    block = block.replace(":\xa0", ": ")
    if "\t" in block or "\xa0" in block:
        with suppress(yaml.scanner.ScannerError):
            return YAMLHandler().load(block, Loader=_Loader)
    return YAMLHandler().load(block.expandtabs(4).replace("\xa0", " "), Loader=_Loader)


class _Loader(yaml.BaseLoader):
    """Counts an alias as all that it stands for, since whoever walks the result will meet it all."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._depth = 0
        self._extents: dict[int, tuple[int, int]] = {}  # of each node: its characters and its levels

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        too_deep = OverLimit(problem=f"is nested more than {DEEPEST} deep", problem_mark=mark)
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
            raise OverLimit(problem=problem, problem_mark=mark)
        return node

    def _extent(self, node: Any) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 0
        is_list = isinstance(node, yaml.SequenceNode)
        parts = node.value if is_list else [part for pair in node.value for part in pair]
        extents = [self._extents.get(id(part), (0, 0)) for part in parts]
        return 1 + sum(one[0] for one in extents), 1 + max((one[1] for one in extents), default=0)
