"""Edits TOML a statement at a time: the lines that an edit doesn't name keep their characters.

tomlkit alone would regroup tables that are out of order, and drop the comments that follow a removed one.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from memorix.surfaces.agents.json_text import Keys

_KEY = re.compile(r"""[ \t\[]*((?:"(?:[^"\\]|\\.)*"|'[^']*'|[\w\-. \t])+)""")


class _Statement(NamedTuple):
    text: str
    table: Keys
    keys: Keys  # in full; a header's are its table's, and a comment or blank line has none


load = tomllib.loads


def put(text: str, keys: Keys, value: object) -> str:
    """Sets a value. A dictionary that is new becomes a table at the end of the file."""
    lines = list(_statements(text))
    if (inline := _edit_inline(lines, keys, value)) is not None:
        return inline
    for at, line in enumerate(lines):
        if line.keys == keys != line.table and not isinstance(value, dict):
            document = tomlkit.parse(line.text)  # keeps the comment beside it
            _level(document, keys[len(line.table) : -1])[keys[-1]] = value
            return _replaced(lines, at, document.as_string())
    if any(line.keys[: len(keys)] == keys for line in lines):
        return put(remove(text, keys), keys, value)
    parent = keys[:-1]
    siblings = [
        at
        for at, line in enumerate(lines)
        if line.keys and line.keys[: len(parent)] == parent and len(line.table) <= len(parent)
    ]
    if isinstance(value, dict) or (parent and not siblings):
        table, pairs = (keys, value) if isinstance(value, dict) else (parent, {keys[-1]: value})
        body = "".join(_pair((key,), item) for key, item in pairs.items())
        return _ended(text) + ("\n" if text.strip() else "") + f"[{_dotted(table)}]\n{body}"
    # A first top-level key goes below a `#:schema` line, and above a table's own comment.
    at = siblings[-1] + 1 if siblings else int(text.startswith("#:"))
    before, after = ("".join(line.text for line in part) for part in (lines[:at], lines[at:]))
    return _ended(before) + _pair(keys[len(lines[at - 1].table) if siblings else 0 :], value) + after


def remove(text: str, keys: Keys) -> str:
    """Removes a value or a table. The comments on lines of their own stay."""
    lines = list(_statements(text))
    if (inline := _edit_inline(lines, keys, None)) is not None:
        return inline
    kept: list[str] = []
    for line in lines:
        if line.keys[: len(keys)] != keys:
            kept.append(line.text)
        elif line.keys == line.table and kept and not kept[-1].strip():
            kept.pop()
    return "".join(kept)


def is_empty(text: str, keys: Keys) -> bool:
    """Whether a table holds nothing, and has no comment beside it."""
    level = load(text)
    for key in keys:
        level = level.get(str(key), {})
    return not level and not any("#" in line.text for line in _statements(text) if line.keys == keys)


def _statements(text: str) -> Iterator[_Statement]:
    table: Keys = ()
    pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        try:
            holds = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue  # a value of several lines
        keys = _keys(found[1]) if holds and (found := _KEY.match(pending)) else ()
        if pending.lstrip().startswith("["):
            table, keys = keys, ()
        yield _Statement(pending, table, (*table, *keys) if holds else ())
        pending = ""


def _keys(dotted: str) -> Keys:
    keys: list[str] = []
    level = tomllib.loads(f"{dotted} = 0")
    while level:
        ((key, level),) = level.items()
        keys.append(key)
    return tuple(keys)


def _edit_inline(lines: list[_Statement], keys: Keys, value: object) -> str | None:
    """The edited text, if the keys lead into an inline table. A value of None removes."""
    for at, line in enumerate(lines):
        if len(line.table) < len(line.keys) < len(keys) and keys[: len(line.keys)] == line.keys:
            document = tomlkit.parse(line.text)
            level = _level(document, keys[len(line.table) : -1])
            if value is None:
                del level[keys[-1]]
            else:
                level[keys[-1]] = _item(value)
            return _replaced(lines, at, document.as_string())
    return None


def _level(table: Any, keys: Keys) -> Any:
    for key in keys:
        table = table.setdefault(key, tomlkit.inline_table())
    return table


def _replaced(lines: list[_Statement], at: int, text: str) -> str:
    return "".join(text if number == at else line.text for number, line in enumerate(lines))


def _item(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _dotted(keys: Keys) -> str:
    return tomlkit.key([str(key) for key in keys]).as_string()


def _pair(keys: Keys, value: object) -> str:
    return f"{_dotted(keys)} = {_item(value).as_string()}\n"


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"
