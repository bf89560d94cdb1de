"""A settings file's text: read from its bytes without loss, and edited by key whether it is JSON or TOML."""

import codecs
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memorix.surfaces.agents import json_text, toml_text
from memorix.surfaces.agents.json_text import Keys

_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_T = TypeVar("_T", dict[str, Any], list[Any])


class Encoding(NamedTuple):
    mark: bytes
    codec: str
    newline: str

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.codec, "surrogateescape")


def read_text(content: bytes) -> tuple[str, Encoding]:
    """Bytes that are not UTF-8 survive. So do mixed line ends, which stay in the text."""
    mark, codec = next((pair for pair in _MARKS if content.startswith(pair[0])), (b"", "utf-8"))
    text = content[len(mark) :].decode(codec, "surrogateescape")
    if "\0" in text:
        raise ValueError("it is not text")
    ends = [end for end in ("\r\n", "\r") if end in text and "\n" not in text.replace(end, "")]
    newline = ends[0] if ends else "\n"
    return text.replace(newline, "\n"), Encoding(mark, codec, newline)


class Document:
    """Its methods raise `ValueError` for text that doesn't parse, or has a value of the wrong shape."""

    def __init__(self, path: Path, text: str) -> None:
        self.text = text
        self._syntax = toml_text if path.suffix == ".toml" else json_text
        self._loaded: tuple[str, dict[str, Any]] | None = None

    def get(self, keys: Keys) -> Any:
        if self._loaded is None or self._loaded[0] != self.text:
            self._loaded = self.text, self._syntax.load(self.text)
        value: Any = self._loaded[1]
        for depth, key in enumerate(keys):
            if isinstance(key, str):
                value = _shaped(value, dict, keys[:depth]).get(key)
            else:
                value = next(iter(_shaped(value, list, keys[:depth])[key:]), None)
        return value

    def table(self, keys: Keys) -> dict[str, Any]:
        return _shaped(self.get(keys), dict, keys)

    def items(self, keys: Keys) -> list[Any]:
        return _shaped(self.get(keys), list, keys)

    def put(self, keys: Keys, value: object) -> None:
        if self.get(keys) == value:
            return
        if len(keys) > 1 and self.get(keys[:-1]) is None and self._has(keys[:-1]):  # an explicit null
            self.put(keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value])
        elif self._syntax is toml_text and isinstance(keys[-1], int):  # it edits whole statements
            items = self.items(keys[:-1])
            self.put(keys[:-1], [*items[: keys[-1]], value, *items[keys[-1] + 1 :]])
        else:
            self.text = self._syntax.put(self.text, keys, value)
        if self.get(keys) != value:
            raise ValueError(f"{_named(keys)} is written in a way that cannot be edited safely")

    def remove(self, keys: Keys) -> None:
        """Removes a value if it is there, and then each table or list that this leaves empty."""
        if self._has(keys):
            self.text = self._syntax.remove(self.text, keys)
            if len(keys) > 1 and self._syntax.is_empty(self.text, keys[:-1]):
                self.remove(keys[:-1])

    def _has(self, keys: Keys) -> bool:
        last = keys[-1]
        return last in self.table(keys[:-1]) if isinstance(last, str) else last < len(self.items(keys[:-1]))


def _shaped(value: object, shape: type[_T], keys: Keys) -> _T:
    if value is None:
        return shape()
    if not isinstance(value, shape):
        raise ValueError(f"{_named(keys)} should be {'a list' if shape is list else 'a table of names'}")
    return value


def _named(keys: Keys) -> str:
    return "`" + ".".join(map(str, keys)) + "`"
