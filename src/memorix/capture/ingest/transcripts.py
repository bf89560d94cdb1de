"""Finds this project's Claude Code and Codex transcripts and memory files, and streams what was said."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memorix.core.limits import LARGEST_TRANSCRIPT_ROW
from memorix.repo.git import GitError, git

_HEAD_ROWS = 200
_ID = re.compile(r"[\w.-]{1,100}")
_STORED = re.compile(r"memorix_store")


class Transcript(NamedTuple):
    file: Path
    client: str
    id: str
    folder: str  # where the conversation started

    @property
    def locator(self) -> str:
        return f"agent:{self.client}#{self.id}"


class Turn(NamedTuple):
    role: Literal["user", "agent", "other"]  # the last is whatever else the agent was shown, or stored
    text: str


class Homes:
    """Where the two clients keep their data, and which of it is this project's."""

    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        home = Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())
        self._claude = Path(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "projects"
        self._codex = Path(environ.get("CODEX_HOME") or home / ".codex")
        self._ours: dict[str, bool] = {}

    @cached_property
    def _worktrees(self) -> list[Path]:
        try:
            listing = git(self._root, "worktree", "list", "--porcelain").decode(errors="surrogateescape")
        except GitError:
            listing = ""
        others = [Path(path) for path in re.findall(r"(?m)^worktree (.+)$", listing)]
        return others if self._root in others else [self._root]

    def is_ours(self, folder: str) -> bool:
        """In one of our worktrees, and not in another repository inside it."""
        if folder not in self._ours:
            try:
                path = Path(folder).resolve() if Path(folder).is_absolute() else Path()
                around = (
                    one for one in (path, *path.parents) if one in self._worktrees or (one / ".git").exists()
                )
                self._ours[folder] = next(around, None) in self._worktrees
            except (OSError, ValueError):
                self._ours[folder] = False
        return self._ours[folder]

    def transcripts(self) -> Iterator[Transcript]:
        # A folder's name is a lossy spelling of a path, so it only narrows the search.
        files = [
            file for tree in self._worktrees for file in self._claude.glob(f"{_slug(tree)[:200]}*/*.jsonl")
        ]
        files += [
            file
            for name in ("sessions", "archived_sessions")
            for file in (self._codex / name).rglob("*.jsonl")
        ]
        for file in sorted(set(files)):
            if (found := identified(file)) and self.is_ours(found.folder):
                yield found

    def memory_files(self) -> Iterator[Path]:
        for folder in (self._claude / _slug(tree) for tree in self._worktrees):
            # `my-app` and `my_app` have one folder, and only its conversations can say whose it is.
            started = [found.folder for file in folder.glob("*.jsonl") if (found := identified(file))]
            if not started or any(map(self.is_ours, started)):
                yield from sorted(folder.glob("memory/*.md"))


def identified(file: Path) -> Transcript | None:
    """None if it is no transcript of a conversation with a person."""
    try:
        for row in islice(rows(file), _HEAD_ROWS):
            client, about = (
                ("codex", _table(row.get("payload")))
                if row.get("type") == "session_meta"
                else ("claude", row)
            )
            if row.get("isSidechain") or "subagent" in _table(about.get("source")):
                return None
            if isinstance(folder := about.get("cwd"), str):
                id_ = str(about.get("id" if client == "codex" else "sessionId") or file.stem)
                return Transcript(file, client, id_, folder) if _ID.fullmatch(id_) else None
    except OSError:
        return None
    return None


def rows(file: Path) -> Iterator[dict[str, Any]]:
    """One at a time. A damaged row, or the one being written, is passed over."""
    if not file.is_file():
        return
    with file.open("rb") as stream:
        while line := stream.readline(LARGEST_TRANSCRIPT_ROW):
            if len(line) == LARGEST_TRANSCRIPT_ROW:
                while line and not line.endswith(b"\n"):
                    line = stream.readline(LARGEST_TRANSCRIPT_ROW)
                continue
            try:
                row = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row


def turns(transcript: Transcript, homes: Homes) -> Iterator[Turn]:
    here = True
    for row in rows(transcript.file):
        payload = _table(row.get("payload"))
        folder = payload.get("cwd") if row.get("type") == "turn_context" else row.get("cwd")
        here = homes.is_ours(folder) if isinstance(folder, str) else here
        said = _codex(row, payload) if transcript.client == "codex" else _claude(row)
        if said and said.text and here:
            yield said
        for text in _strings(row) if not said or said.role == "user" else ():
            yield Turn("other", text)
        yield from _stored(row, payload)


def _claude(row: dict[str, Any]) -> Turn | None:
    is_spoken = not any(
        row.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
    )
    if row.get("type") not in ("user", "assistant") or not is_spoken:
        return None
    return Turn(
        "user" if row["type"] == "user" else "agent", _text(_table(row.get("message")).get("content"))
    )


def _codex(row: dict[str, Any], payload: dict[str, Any]) -> Turn | None:
    """Only events: the other rows repeat them, mixed with what was injected."""
    item = _table(payload.get("item")) if payload.get("type") == "item_completed" else payload
    kind = str(item.get("type")).replace("_", "").lower()
    if row.get("type") != "event_msg" or kind not in ("usermessage", "agentmessage"):
        return None
    text = _text(item.get("content") or item.get("message") or item.get("text"))
    return Turn("user" if kind == "usermessage" else "agent", text)


def _stored(row: dict[str, Any], payload: dict[str, Any]) -> Iterator[Turn]:
    """What the agent stored itself, written as a Workset would show it."""
    content = _table(row.get("message")).get("content")
    for call in map(_table, [*(content if isinstance(content, list) else ()), payload.get("item")]):
        if _STORED.search(str(call.get("name") or call.get("tool"))):
            text = _table(call.get("input") or call.get("arguments")).get("text")
            yield Turn("other", f"- [stored] {' '.join(str(text).split())}")


def _text(content: object) -> str:
    if isinstance(content, list):
        blocks = [block for block in map(_table, content) if str(block.get("type")).lower() == "text"]
        return "\n\n".join(str(block.get("text", "")) for block in blocks)
    return content if isinstance(content, str) else ""


def _strings(value: object, depth: int = 8) -> Iterator[str]:
    """Those that could hold a Workset's lines."""
    if isinstance(value, str) and "- [" in value:
        yield value
    elif depth and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth - 1)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _slug(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))
