"""Edits JSON with comments in place: whatever an edit doesn't name keeps its characters."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

Keys = tuple[str | int, ...]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.S)
_REST_OF_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*(?:(?!\*/).)*\*/))*+[ \t]*(?=\r?\n)")
_SCALAR = json.JSONDecoder()


@dataclass
class _Node:
    head: int  # where its key starts, or itself if it has none
    start: int
    end: int = 0
    key: str | int = 0
    comma: int | None = None
    value: Any = None
    children: list["_Node"] = field(default_factory=list)


def load(text: str) -> dict[str, Any]:
    """Raises `ValueError`, with the line, for anything but one object. An empty file is an empty one."""
    with suppress(ValueError, RecursionError):  # plain JSON, which can run to megabytes, has a quicker parser
        if isinstance(plain := json.loads(text), dict):
            return plain
    return dict(_root(text).value) if _skip(text, 0) < len(text) else {}


def put(text: str, keys: Keys, value: object) -> str:
    """Sets a value, making the objects on the way. An index past a list's end appends."""
    if _skip(text, 0) == len(text):
        text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
    root = _root(text)
    node, missing = _find(root, keys)
    unit = _indent(text, root.children[0].head) if root.children else ""
    if not missing:
        written = _dump(value, _indent(text, node.head), unit, isinstance(node.key, int))
        return _splice(text, node.start, node.end, written)
    for key in reversed(missing[1:]):
        value = {key: value} if isinstance(key, str) else [value]
    label = f"{json.dumps(missing[0], ensure_ascii=False)}: " if isinstance(missing[0], str) else ""
    if not node.children:
        outer, unit = _indent(text, node.start), unit or "  "
        member = label + _dump(value, outer + unit, unit, not label)
        inside = text[node.start + 1 : node.end - 1].rstrip()
        return _splice(text, node.start + 1, node.end - 1, f"{inside}\n{outer}{unit}{member}\n{outer}")
    last = node.children[-1]
    at = last.end if last.comma is None else last.comma + 1
    trailing = "" if last.comma is None else ","
    if _starts_line(text, last.head):
        indent = _indent(text, last.head)
        member = f"\n{indent}{label}{_dump(value, indent, unit, not label)}{trailing}"
        at = rest.end() if (rest := _REST_OF_LINE.match(text, at)) else at
    else:
        member = f" {label}{json.dumps(value, ensure_ascii=False)}{trailing}"
    text = _splice(text, at, at, member)
    return text if trailing else _splice(text, last.end, last.end, ",")


def remove(text: str, keys: Keys) -> str:
    """Removes a value that exists. The comments around it stay."""
    parent, _ = _find(_root(text), keys[:-1])
    doomed = [child for child in parent.children if child.key == keys[-1]]
    node = doomed[-1]
    start, end = node.head, node.end
    if node.comma is not None:
        text = _splice(text, node.comma, node.comma + 1, "")
    if _starts_line(text, start) and not text[end:].partition("\n")[0].strip():
        start = text.rfind("\n", 0, start)
    elif text[start - 1] == " " and not _starts_line(text, start):
        start -= 1
    text = _splice(text, start, end, "")
    if len(parent.children) == 1:
        closing = parent.end - (end - start) - (node.comma is not None) - 1
        if not text[parent.start + 1 : closing].strip():
            text = _splice(text, parent.start + 1, closing, "")
    elif node.comma is None and (comma := parent.children[-2].comma) is not None:
        text = _splice(text, comma, comma + 1, "")
    return remove(text, keys) if len(doomed) > 1 else text


def is_empty(text: str, keys: Keys) -> bool:
    """Whether an object or a list holds nothing, not even a comment."""
    node, _ = _find(_root(text), keys)
    return not text[node.start + 1 : node.end - 1].strip()


def _root(text: str) -> _Node:
    at = _skip(text, 0)
    try:
        root = _parse(text, at, at)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if (after := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, after)
    if not isinstance(root.value, dict):
        raise ValueError("it is not a JSON object")
    return root


def _parse(text: str, head: int, start: int) -> _Node:
    node = _Node(head, start)
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        node.value, node.end = _SCALAR.raw_decode(text, start)
        return node
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if node.children and node.children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        key: str | int = len(node.children)
        child_head = at
        if closer == "}":
            if not text.startswith('"', at):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
            key, at = _SCALAR.raw_decode(text, at)
            if not text.startswith(":", at := _skip(text, at)):
                raise json.JSONDecodeError("Expecting ':'", text, at)
            at = _skip(text, at + 1)
        child = _parse(text, child_head, at)
        child.key = key
        node.children.append(child)
        if text.startswith(",", at := _skip(text, child.end)):
            child.comma, at = at, _skip(text, at + 1)
    values = {child.key: child.value for child in node.children}
    node.value, node.end = values if closer == "}" else list(values.values()), at + 1
    return node


def _find(node: _Node, keys: Keys) -> tuple[_Node, Keys]:
    """The deepest node on the way, and the keys that are left. Of two equal keys the last counts."""
    found = [child for child in node.children if keys and child.key == keys[0]]
    return _find(found[-1], keys[1:]) if found else (node, keys)


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _starts_line(text: str, at: int) -> bool:
    return not text[text.rfind("\n", 0, at) + 1 : at].strip()


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _dump(value: object, indent: str, unit: str, in_list: bool) -> str:
    """A list of words, and each entry of any other list, takes one line. So does all, without a `unit`."""
    inner = indent + unit
    if unit and not in_list and value and isinstance(value, dict):
        members = (f"{json.dumps(key)}: {_dump(one, inner, unit, False)}" for key, one in value.items())
        return f"{{\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}}}"
    if unit and not in_list and isinstance(value, list) and any(isinstance(one, dict) for one in value):
        members = (_dump(one, inner, unit, True) for one in value)
        return f"[\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
