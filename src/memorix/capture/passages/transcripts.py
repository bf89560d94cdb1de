"""Finds the transcripts that Claude Code and Codex keep of a project, and reads their rows as a stream."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NamedTuple

from memorix.capture.passages.clients import Row, folder_in, table
from memorix.core.limits import LARGEST_TRANSCRIPT_ROW
from memorix.knowledge.passages.passage import conversation_key
from memorix.repo.history import worktrees

SUFFIXES = (".jsonl", ".jsonl.zst")
_HEAD_ROWS = 200
_ZSTD_HEADER = 18  # bytes, at most
_ID = r"[\w.-]{1,100}"


class Transcript(NamedTuple):
    file: Path
    client: str
    id: str
    folder: str  # where the conversation started
    is_subagents: bool = False  # no person took part in it

    @property
    def key(self) -> str:
        return conversation_key(self.client, self.id)


class Line(NamedTuple):
    raw: bytes
    row: Row | None  # None if it is damaged or too long
    end: int  # in the file


class AgentFolders:
    """Where the two clients keep their transcripts, and which folders are this project's."""

    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        home = Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())
        self._claude = Path(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "projects"
        self._codex = Path(environ.get("CODEX_HOME") or home / ".codex")
        self._trees: dict[str, Path | None] = {}

    @cached_property
    def _worktrees(self) -> list[Path]:
        return worktrees(self._root)

    def worktree_of(self, folder: str) -> Path | None:
        """None if it is in none of ours, or in another repository inside one."""
        if folder not in self._trees:
            try:
                path = Path(folder).resolve() if Path(folder).is_absolute() else Path()
                around = (
                    one for one in (path, *path.parents) if one in self._worktrees or (one / ".git").exists()
                )
                nearest = next(around, None)
            except (OSError, ValueError):
                nearest = None
            self._trees[folder] = nearest if nearest in self._worktrees else None
        return self._trees[folder]

    def files(self) -> list[Path]:
        """Those that may be ours. The name of Claude Code's folder is a lossy spelling of a path."""
        names = (re.sub(r"[^A-Za-z0-9]", "-", str(tree))[:200] for tree in self._worktrees)
        found = {file for name in names for file in self._claude.glob(f"{name}*/*.jsonl")}
        for name in ("sessions", "archived_sessions"):
            found.update(file for file in (self._codex / name).rglob("*") if file.name.endswith(SUFFIXES))
        # For a moment, Codex has a transcript both plain and compressed.
        return sorted(file for file in found if file.with_suffix("") not in found)


@contextmanager
def opened(file: Path) -> Iterator[BinaryIO]:
    """Its plain bytes. A compressed file that is damaged raises `OSError`, like one that can't be read."""
    if file.suffix != ".zst":
        with file.open("rb") as stream:
            yield stream
        return
    try:
        with _zstd().open(file) as stream:
            yield stream
    except (_zstd().ZstdError, EOFError) as error:
        raise OSError(f"its compression is damaged: {error}") from error


def plain_size(file: Path) -> int | None:
    """None if it doesn't say."""
    with suppress(OSError):
        if file.suffix != ".zst":
            return file.stat().st_size
        with file.open("rb") as stream, suppress(_zstd().ZstdError):
            size: int | None = _zstd().get_frame_info(stream.read(_ZSTD_HEADER)).decompressed_size
            return size
    return None


def _zstd() -> ModuleType:
    """Not at the top, since each turn's end imports this module."""
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def identified(file: Path) -> Transcript | None:
    """None if it is no transcript, or has not said yet where it started."""
    try:
        if not file.is_file():
            return None
        with opened(file) as stream:
            for row in (line.row for line in islice(lines(stream), _HEAD_ROWS) if line.row):
                if (folder := folder_in(row)) is not None:
                    return _transcript(file, row, folder)
    except OSError:
        return None
    return None


def _transcript(file: Path, row: Row, folder: str) -> Transcript | None:
    is_codex = "payload" in row
    about = table(row["payload"]) if is_codex else row
    id_ = str(about.get("id" if is_codex else "sessionId") or file.stem)
    # A fork of Claude Code's starts with its parent's rows, so the file's name knows better.
    if not is_codex and re.fullmatch(r"[0-9a-f-]{36}", file.stem):
        id_ = file.stem
    is_subagents = bool(row.get("isSidechain")) or "subagent" in table(about.get("source"))
    client = "codex" if is_codex else "claude"
    return Transcript(file, client, id_, folder, is_subagents) if re.fullmatch(_ID, id_) else None


def lines(stream: BinaryIO) -> Iterator[Line]:
    """From where the stream stands. A last line that is still being written is left for the next time."""
    end = stream.tell()
    while raw := stream.readline(LARGEST_TRANSCRIPT_ROW):
        end += len(raw)
        row = _parsed(raw)
        while row is None and not raw.endswith(b"\n"):
            if not (raw := stream.readline(LARGEST_TRANSCRIPT_ROW)):
                return
            end += len(raw)
        if row is not None or raw.strip():
            yield Line(raw, row, end)


def _parsed(raw: bytes) -> Row | None:
    try:
        row = json.loads(raw.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
