"""Answers a call to one of the TypeScript Memorix's tools."""

from collections.abc import Callable

from memorix.compat.tools import claims, graph, upkeep
from memorix.surfaces.mcp.calls import Call

PROFILE_CALLS: dict[str, Callable[[Call], str]] = {
    **{f"memorix_{view.__name__}": view for view in (*claims.VIEWS, *upkeep.VIEWS)},
    **{view.__name__: view for view in graph.VIEWS},
    "memorix_consolidate": upkeep.deduplicate,
}
