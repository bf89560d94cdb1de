"""The tables and keys of the TypeScript Memorix's `memorix.toml` that have no use here."""

UNUSED = (
    *("memory", "embedding", "rerank", "agent", "git", "server"),
    *("codegraph.external_command", "codegraph.external_timeout_ms"),
)


def is_unused(table: str, key: str) -> bool:
    return table.lower().partition(".")[0] in UNUSED or f"{table}.{key}".lower() in UNUSED


def unused_notice(names: list[str]) -> str:
    return f"Ignoring the TypeScript Memorix's settings: {', '.join(names)}."
