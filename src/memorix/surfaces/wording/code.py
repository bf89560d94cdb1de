"""Sentences about anchored code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memorix.knowledge.claims.browsing import CodeChange


def diff_note(change: "CodeChange") -> str:
    """What is missing from the diff or the code that is shown for an anchor."""
    match change["obstacle"]:
        case "not in git" if change["code"]:
            return "Git doesn't have the file as it was then, and only this much was kept."
        case "not in git":
            return "Git doesn't have the file as it was then."
        case "unreadable":
            return "It can't be read here, so nothing is compared."
        case "too long":
            return "It is too long to compare here. Use `git diff`."
    return f"And {change['lines_cut']} more lines." if change["lines_cut"] else ""
