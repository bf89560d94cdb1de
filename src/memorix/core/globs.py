"""Patterns for paths, as agents' rule files have them. Hooks use this, so it imports little."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

EVERYWHERE = "**"

_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_CHOICES = 50


def from_root(pattern: str, folder: str = "") -> list[str]:
    """A pattern that was written in `folder`, as those that `covers` takes: one for each choice in braces.

    One without a `/` holds at any depth, as in `.gitignore`.
    """
    sign, pattern = "!" * pattern.startswith("!"), pattern.removeprefix("!").replace("\\[", "[")
    choices = [pattern.replace("\\]", "]").replace("\\", "/")]
    while any(map(_BRACES.search, choices)):
        choices = [one for choice in choices for one in _first_expanded(choice)][:_MOST_CHOICES]
    found = []
    for choice in choices:
        parts = [EVERYWHERE] * ("/" not in choice.rstrip("/")) + choice.split("/")
        parts = [part for part in (*folder.split("/"), *parts) if part not in ("", ".")]
        joined = re.sub(r"(?<![^/])\*\*(?:/\*\*?)+$", EVERYWHERE, "/".join(parts))
        found.append(sign + re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", joined))  # `**.ts`
    return found


def covers(patterns: Sequence[str], path: str) -> bool:
    """Whether a pattern matches the file or a folder above it, and none that starts with `!` does."""
    matched = [pattern for pattern in patterns if _matches(pattern.removeprefix("!"), path.split("/"))]
    return bool(matched) and not any(pattern.startswith("!") for pattern in matched)


def _first_expanded(pattern: str) -> list[str]:
    if not (found := _BRACES.search(pattern)):
        return [pattern]
    return [pattern[: found.start()] + one.strip() + pattern[found.end() :] for one in found[1].split(",")]


def _matches(pattern: str, names: list[str]) -> bool:
    reached = {0}  # how many names the pattern's parts so far can stand for
    for part in pattern.split("/"):
        if part == EVERYWHERE:
            reached = set(range(min(reached), len(names) + 1))
        else:  # `[id]` may be a folder's very name
            left = (at for at in reached if at < len(names))
            reached = {at + 1 for at in left if names[at] == part or fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True
