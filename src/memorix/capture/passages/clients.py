"""What the rows of Claude Code's and Codex's transcripts say happened."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from memorix.knowledge.passages.passage import Speaker

Row = dict[str, Any]


class Said(NamedTuple):
    by: Speaker
    text: str


class Touched(NamedTuple):
    path: str
    is_edit: bool = False
    before: str = ""  # the lines that an edit replaced, with those around them
    after: str = ""


class Failed(NamedTuple):
    output: str  # of a command; none of its words are kept


class Served(NamedTuple):
    """Words that the agent had from us, or gave us."""

    text: str


class Compacted(NamedTuple):
    """What came before is no longer in the agent's context."""


class Unknown(NamedTuple):
    """A kind of row that we don't know."""


Happening = Said | Touched | Failed | Served | Compacted | Unknown

_CLAUDE_BOOKKEEPING = (
    r"progress|summary|tag|(?:file-history|attribution|queue|api|pr|last|custom|ai|agent|atis|worktree"
    r"|permission|content|cost|session|tools|call)-[\w-]+|mode"
)
_CODEX_BOOKKEEPING = ("session_meta", "turn_context", "world_state")
_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_REFUSED_WITH = r"(?s)The user doesn't want to proceed.*?the user said:\s*(.+)"
_PATCHED_FILE = r"(?m)^\*\*\* (?:Update|Add) File: (.+)\n"


def claude(row: Row) -> Iterator[Happening]:
    kind, attached = row.get("type"), table(row.get("attachment"))
    if row.get("isSidechain") or any(map(row.get, _NOT_SPOKEN)):
        return
    if kind == "user":
        yield from _claude_user(row)
    elif kind == "assistant":
        for block in _blocks(table(row.get("message")).get("content")):
            if block.get("type") == "text":
                yield Said("agent", _string(block.get("text")))
            elif block.get("type") == "tool_use":
                yield from _claude_tool(str(block.get("name")), table(block.get("input")))
    elif row.get("subtype") == "compact_boundary":
        yield Compacted()
    elif attached.get("type") == "queued_command":  # typed while the agent was at work
        yield Said("person", _text(attached.get("prompt")))
    elif kind not in ("system", "attachment") and not re.fullmatch(_CLAUDE_BOOKKEEPING, str(kind)):
        yield Unknown()


def _claude_user(row: Row) -> Iterator[Happening]:
    """A tool's result is a user's row too, and two kinds of result hold the person's own words."""
    content = table(row.get("message")).get("content")
    yield Said("person", _text(content))
    result = table(row.get("toolUseResult"))
    for question, answer in table(result.get("answers")).items():
        options = (one for asked in _blocks(result.get("questions")) for one in _blocks(asked.get("options")))
        meant = next((_string(one.get("description")) for one in options if one.get("label") == answer), "")
        yield Said("agent", question)
        yield Said("person", f"{answer}: {meant}" if meant else _string(answer))
    for block in _blocks(content):
        output = _text(block.get("content")) if block.get("is_error") else ""
        if refusal := re.match(_REFUSED_WITH, output):
            yield Said("person", refusal[1])
        elif output.startswith("Exit code"):
            yield Failed(output)


def _claude_tool(name: str, given: Row) -> Iterator[Happening]:
    path = _string(given.get("file_path") or given.get("notebook_path"))
    if name == "ExitPlanMode":
        yield Said("agent", _string(given.get("plan")))
    elif "memorix_store" in name:
        yield Served(_string(given.get("text")))
    elif name == "Read":
        yield Touched(path)
    elif name in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        for edit in _blocks(given.get("edits")) or [given]:
            yield Touched(path, True, _string(edit.get("old_string")), _string(edit.get("new_string")))


def codex(row: Row) -> Iterator[Happening]:
    """Speech is taken from events alone: the other rows repeat it, mixed with what was injected."""
    payload = table(row.get("payload"))
    if row.get("type") == "event_msg":
        is_wrapped = payload.get("type") == "item_completed"
        yield from _codex_event(table(payload.get("item")) if is_wrapped else payload)
    elif row.get("type") == "compacted":
        yield Compacted()
    elif row.get("type") == "response_item":
        if payload.get("name") == "apply_patch":  # older versions log no event for it
            parts = re.split(_PATCHED_FILE, _string(payload.get("input")))
            for path, diff in zip(parts[1::2], parts[2::2], strict=True):
                yield from edits_in(path, diff)
    elif row.get("type") not in _CODEX_BOOKKEEPING:
        yield Unknown()


def _codex_event(item: Row) -> Iterator[Happening]:
    kind = str(item.get("type")).replace("_", "").lower()
    if kind in ("usermessage", "agentmessage", "plan"):
        text = _text(item.get("content") or item.get("message") or item.get("text"))
        yield Said("person" if kind == "usermessage" else "agent", text)
    elif kind in ("filechange", "patchapplyend"):
        listed = {str(one.get("path")): one for one in _blocks(item.get("changes"))}
        for path, change in (table(item.get("changes")) or listed).items():
            yield from edits_in(path, _string(table(change).get("unified_diff") or table(change).get("diff")))
    elif kind in ("commandexecution", "execcommandend"):
        read = (one for one in _blocks(item.get("parsed_cmd")) if one.get("type") == "read")
        yield from (Touched(_string(one.get("path"))) for one in read)
        if item.get("exit_code"):
            yield Failed(_string(item.get("aggregated_output")))
    elif "memorix_store" in str(item.get("tool")):
        yield Served(_string(table(item.get("arguments")).get("text")))


def edits_in(path: str, diff: str) -> Iterator[Touched]:
    """One for each hunk."""
    for hunk in [*filter(str.strip, re.split(r"(?m)^@@.*\n", diff))] or [""]:
        lines = [line for line in hunk.split("\n") if not line.startswith(("--- ", "+++ "))]
        before, after = (
            "\n".join(line[1:] for line in lines if line.startswith((" ", sign))) for sign in "-+"
        )
        yield Touched(path, True, before, after)


READERS: dict[str, Callable[[Row], Iterator[Happening]]] = {"claude": claude, "codex": codex}


def folder_in(row: Row) -> str | None:
    """Where the conversation is at work from this row on, if the row says."""
    is_codex = row.get("type") in ("session_meta", "turn_context")
    folder = (table(row.get("payload")) if is_codex else row).get("cwd")
    return folder if isinstance(folder, str) else None


def id_of(row: Row) -> str:
    """Empty if it has none. A conversation that was forked has its parent's rows, with their ids."""
    return _string(row.get("uuid") or table(table(row.get("payload")).get("item")).get("id"))


def table(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def _blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text(content: object) -> str:
    spoken = (block for block in _blocks(content) if str(block.get("type")).lower() == "text")
    return "\n\n".join(_string(block.get("text")) for block in spoken)


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
