"""Answers a call to one of the TypeScript Memorix's tools."""

from collections.abc import Callable, Mapping
from typing import Any

from mcp_types import Tool

from memorix.compat.tools import claims, graph, upkeep
from memorix.core.errors import MemorixError
from memorix.surfaces.mcp.calls import Call

_ANSWERS: dict[str, Callable[[Call], str]] = {
    **{f"memorix_{tool.__name__}": tool for tool in (*claims.TOOLS, *upkeep.TOOLS)},
    **{tool.__name__: tool for tool in graph.TOOLS},
    "memorix_consolidate": upkeep.deduplicate,
}


def answer(tool: Tool, call: Call) -> str:
    try:
        return _ANSWERS[tool.name](call)
    except MemorixError as error:
        if advice := _lacking(tool, call.arguments):
            raise MemorixError(f"{error}{advice}") from error
        raise


def _lacking(tool: Tool, arguments: Mapping[str, Any]) -> str:
    """What to add to the error of a call that left out a required argument."""
    required = tool.input_schema.get("required", [])
    if not (missing := [name for name in required if name not in arguments]):
        return ""
    names = (name if name in required else f"{name}?" for name in tool.input_schema["properties"])
    return f" Call again with `{missing[0]}`. {tool.name} takes: {', '.join(names)}."
