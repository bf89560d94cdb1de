"""A change to one text file, kept as hunks: the lines that it leaves alone are never rewritten."""

import difflib
import re
from typing import TypedDict

from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.workspace import markdown_files
from memorix.knowledge.workspace.folder import Workspace
from memorix.knowledge.workspace.pages.markup import unescaped

_CONTEXT = 3  # lines
_FRONTMATTER = re.compile(r"\A---\r?\n.*?^---\r?\n", re.S | re.M)
# A citation, or a link to a file.
_REFERENCE = re.compile(r" ?\[\^?claim[- ]\w+\]|(?<!\\)\[([^\[\]]+)\]\([^():]*\)")


class Hunk(TypedDict):
    at: int  # the lines before it
    count: int  # the lines that it replaces
    above: str
    old: str
    new: str


class Patch(TypedDict):
    path: str  # within the workspace
    base: str | None  # the digest of the text that it was made for; None for a new file
    result: str
    hunks: list[Hunk]


def make_patch(path: str, before: str | None, after: str) -> Patch:
    old, new = _lines(before or ""), _lines(after)
    hunks: list[Hunk] = [
        {
            "at": start,
            "count": end - start,
            "above": redact("".join(old[max(start - _CONTEXT, 0) : start])),
            "old": redact("".join(old[start:end])),
            "new": redact("".join(new[first:last])),
        }
        for change, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if change != "equal"
    ]
    result = digest(_in_place(hunks, before or ""))
    return {"path": path, "base": version(before), "result": result, "hunks": hunks}


def version(text: str | None) -> str | None:
    return None if text is None else digest(text)


def current_text(workspace: Workspace, patch: Patch) -> str | None:
    file = workspace.file(patch["path"])
    try:
        return markdown_files.read(file) if file.exists() else None
    except markdown_files.Malformed as error:
        raise MemorixError(f"{workspace.shown(patch['path'])}: {error.problem} {error.fix}") from error


def is_outdated(patch: Patch, text: str | None) -> bool:
    return version(text) not in (patch["base"], patch["result"])


def fits(patch: Patch, text: str | None) -> bool:
    return version(text) == patch["result"] or applied(patch, text) is not None


def applied(patch: Patch, text: str | None) -> str | None:
    """`text` with the patch. If the text has changed since, None unless each hunk has one place in it."""
    if version(text) == patch["base"]:
        return _in_place(patch["hunks"], text or "")
    if text is None or patch["base"] is None:
        return None
    moved: list[Hunk] = []
    lines, floor = _lines(text), 0
    for hunk in patch["hunks"]:
        sought = _lines(hunk["above"] + hunk["old"])
        starts = range(len(lines) + 1) if hunk["above"] else [0]
        found = [at + len(_lines(hunk["above"])) for at in starts if lines[at : at + len(sought)] == sought]
        if len(found) != 1 or found[0] < floor:
            return None
        moved.append({**hunk, "at": found[0]})
        floor = found[0] + hunk["count"]
    return _in_place(moved, text)


def diff(patch: Patch, text: str | None) -> str:
    """As a unified diff: against `text` where it fits, and else as it was made."""
    names = (f"a/{patch['path']}" if patch["base"] else "/dev/null", f"b/{patch['path']}")
    if version(text) != patch["result"] and (after := applied(patch, text)) is not None:
        shown = list(difflib.unified_diff(_lines(text or ""), _lines(after), *names))
    else:
        shown = [f"--- {names[0]}", f"+++ {names[1]}"]
        shift = 0
        for hunk in patch["hunks"]:
            old, new = _lines(hunk["old"]), _lines(hunk["new"])
            shown.append(
                f"@@ -{hunk['at'] + bool(old)},{len(old)} +{hunk['at'] + shift + bool(new)},{len(new)} @@"
            )
            shown += [f"-{line}" for line in old] + [f"+{line}" for line in new]
            shift += len(new) - len(old)
    return redact("".join(line.rstrip("\r\n") + "\n" for line in shown))


def gist(patch: Patch, text: str | None) -> str:
    """The lines of a page's own words that the patch adds or removes, with those beside them."""

    def said(page: str) -> list[str]:
        lines = _FRONTMATTER.sub("", page).splitlines()
        own = (line for line in lines if line.strip() and not line.startswith("[^"))
        return [unescaped(_REFERENCE.sub(r"\1", line)) for line in own if not markdown_files.is_marker(line)]

    if (after := applied(patch, text)) is None:
        return ""
    changes = [*difflib.unified_diff(said(text or ""), said(after), n=1, lineterm="")][3:]
    return redact("\n".join("@@" if line.startswith("@@") else line for line in changes))


def _in_place(hunks: list[Hunk], text: str) -> str:
    lines = _lines(text)
    for hunk in reversed(hunks):
        lines[hunk["at"] : hunk["at"] + hunk["count"]] = [hunk["new"]]
    return "".join(lines)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
