"""Gives a call's arguments the types that its tool declares, since models and clients often don't."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mcp_types import Tool

from memorix.core.errors import MemorixError

_Schema = Mapping[str, Any]
_WANTED = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "an object",
}
_SWITCH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def coerced(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the tool doesn't declare pass as they are: it may take more than it lists."""
    declared = tool.input_schema["properties"]
    typed = {}
    for name, given in arguments.items():
        schema = declared.get(name, {})
        value = _coerce(schema, given)
        # Some models fill in every argument, with nothing where they have nothing to say.
        if value in (None, "", []):
            continue
        if (kind := schema.get("type")) in _WANTED and not _is(kind, value):
            raise MemorixError(f"Invalid {name}: call again with `{name}` as {_WANTED[kind]}.")
        typed[name] = value
    return typed


def lacking(tool: Tool, arguments: Mapping[str, Any]) -> str:
    """What to add to the error of a call that left out a required argument."""
    required = tool.input_schema.get("required", [])
    if not (missing := [name for name in required if name not in arguments]):
        return ""
    names = (name if name in required else f"{name}?" for name in tool.input_schema["properties"])
    return f" Call again with `{missing[0]}`. {tool.name} takes: {', '.join(names)}."


def _coerce(schema: _Schema, value: Any) -> Any:
    """`value` as the schema's type, or unchanged if it can't be read as that."""
    kind = schema.get("type")
    if kind is None or value is None:
        return value
    if kind == "string":
        if value in ([], {}):
            return None
        # Some clients parse whatever looks like JSON, so text comes back as text.
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        spelled = {_plain(choice): choice for choice in schema.get("enum", ())}
        return spelled.get(_plain(text), text) if spelled else text
    if kind == "boolean" and (word := str(value).strip().lower()) in _SWITCH_WORDS:
        return _SWITCH_WORDS[word]
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):  # or it is one item, like `[slug]/page.tsx`
            parsed = json.loads(value.strip() or "null")
            if parsed is None or _is(kind, parsed):
                value = parsed
    if kind == "array" and value is not None:
        items = (_coerce(schema.get("items", {}), item) for item in _listed(value))
        return [item for item in items if item not in (None, "")]
    if kind == "object" and isinstance(value, dict):
        return {name: _coerce(schema.get("properties", {}).get(name, {}), value[name]) for name in value}
    return int(value) if kind == "integer" and _is(kind, value) else value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is(kind: str, value: Any) -> bool:
    if kind == "integer":
        return type(value) is int or (type(value) is float and value.is_integer())
    return type(value) in {"number": (int, float), "boolean": (bool,), "array": (list,)}.get(kind, (dict,))


def _plain(word: str) -> str:
    return word.strip().lower().replace("_", "-").replace(" ", "-")
