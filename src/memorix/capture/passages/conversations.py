"""Keeps a project's conversations: reads on in each transcript, or takes what a hook saw."""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from zlib import crc32

from memorix.capture.passages import transcripts
from memorix.capture.passages.clients import READERS, Happening, Served, Touched, Unknown, folder_in, id_of
from memorix.capture.passages.exchanges import Gatherer
from memorix.capture.passages.places import Locator
from memorix.capture.passages.speech import served_in
from memorix.capture.passages.transcripts import AgentFolders, Line, Transcript
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.operations import stop_if_cancelled
from memorix.core.text import storable
from memorix.knowledge.passages.forgetting import is_forgotten
from memorix.knowledge.passages.salvaging import salvage
from memorix.knowledge.passages.store import SWEPT, Progress

if TYPE_CHECKING:
    from memorix.project import Project

_PER_WRITE = 200  # exchanges
_TAIL = 256  # bytes
_log = logging.getLogger(__name__)


class Intake:
    """One round of reading. Given `seconds`, it stops about then, and the next goes on from there."""

    def __init__(self, project: Project, seconds: float = float("inf")) -> None:
        self._project, self._store = project, project.passages
        self._deadline = time.monotonic() + seconds
        self.folders = AgentFolders(project.root, project.environ)
        self.counts: Counter[str] = Counter()
        self.unreadable: dict[Path, str] = {}  # each with its cause

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def sweep(self) -> None:
        """Reads each of the project's transcripts that has grown, the newest first."""
        salvage(self._project, lambda: self.is_late)
        with self._store.explained():
            offsets = self._store.offsets()
        others = []
        for file in _newest_first(self.folders.files()):
            offset = offsets.get(storable(str(file)), 0)
            if offset is not None and offset == transcripts.plain_size(file):
                self.counts["unchanged"] += 1
            elif offset is not None and not self.is_late and (transcript := transcripts.identified(file)):
                if self.is_ours(transcript):
                    self.read(transcript)
                elif transcript.is_subagents or Path(transcript.folder).is_dir():
                    others.append(storable(str(file)))
        with self._store.writing():
            self._store.rule_out(others)
            if not self.is_late:
                self._store.set_note(SWEPT, self._project.clock().timestamp())

    def is_ours(self, transcript: Transcript) -> bool:
        return not transcript.is_subagents and self.folders.worktree_of(transcript.folder) is not None

    def read(self, transcript: Transcript) -> None:
        if is_forgotten(self._project, transcript.key):
            return
        try:
            with transcripts.opened(transcript.file) as stream, self._store.explained():
                self._read_on(transcript, stream)
        except OSError as error:
            self.unreadable[transcript.file] = error.strerror or str(error)

    def take(self, key: str, happenings: Iterable[Happening]) -> None:
        """For what only a hook has seen."""
        if is_forgotten(self._project, key):
            return
        now = self._project.clock()
        with self._store.explained():
            gatherer = Gatherer(self._store, self._store.progress(key), self._locator, now)
            for happening in happenings:
                gatherer.hear(self._from_the_root(happening, self._project.root), now, new_id())
            gatherer.keep()

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._project.checkout())

    def _read_on(self, transcript: Transcript, stream: BinaryIO) -> None:
        progress = self._resumed(transcript, stream)
        gatherer = Gatherer(self._store, progress, self._locator, self._project.clock())
        at = datetime.fromtimestamp(transcript.file.stat().st_mtime, UTC)
        stream.seek(end := progress.offset)
        for line in transcripts.lines(stream):
            at = min(_time_of(line) or at, self._project.clock())
            self._hear(gatherer, transcript, line, at)
            end = line.end
            if self.is_late or (len(gatherer) > _PER_WRITE and not _keep(gatherer, stream, end)):
                break
        if end > progress.offset and _keep(gatherer, stream, end):
            passed_over = gatherer.progress.passed_over - progress.passed_over
            self.counts.update(conversations=1, passages=gatherer.added, passed_over=passed_over)
        else:
            self.counts["unchanged"] += 1

    def _resumed(self, transcript: Transcript, stream: BinaryIO) -> Progress:
        """A file that was rewritten is read from its start. So is one whose turns a hook gave before."""
        known, file = self._store.progress(transcript.key), storable(str(transcript.file))
        if not known.file and not self._store.last_turn(known.key):
            return known
        is_same = bool(known.file) and _tail(stream, known.offset) == known.tail
        progress = known._replace(file=file) if is_same else Progress(known.key, file, evicted=known.evicted)
        if progress != known:
            with self._store.writing():
                if not known.file:
                    self._store.drop(known.key)
                self._store.save(progress)
        return progress

    def _hear(self, gatherer: Gatherer, transcript: Transcript, line: Line, at: datetime) -> None:
        progress, row = gatherer.progress, line.row or {}
        folder = folder_in(row) or progress.folder or transcript.folder
        happenings = [*READERS[transcript.client](row)]
        is_unknown = any(isinstance(one, Unknown) for one in happenings)
        gatherer.progress = progress._replace(
            file=storable(str(transcript.file)),
            folder=storable(folder),
            passed_over=progress.passed_over + is_unknown,
        )
        if self.folders.worktree_of(folder):  # it may have gone on in another project
            name = f"{row.get('timestamp')} {id_of(row) or (transcript.key, line.end)}"
            for happening in (*map(Served, served_in(line.raw)), *happenings):
                gatherer.hear(self._from_the_root(happening, Path(folder)), at, name)

    def _from_the_root(self, happening: Happening, folder: Path) -> Happening:
        if not isinstance(happening, Touched):
            return happening
        file = folder / happening.path
        tree = self.folders.worktree_of(str(file.parent))
        inside = file.parent.resolve().relative_to(tree) / file.name if tree else file
        return happening._replace(path=inside.as_posix())


def catch_up(project: Project, seconds: float) -> None:
    """For a caller that has other work to do. What it leaves undone is the background job's."""
    try:
        Intake(project, seconds).sweep()
    except MemorixError as error:
        _log.info("The latest conversations were not read: %s", error)


def _keep(gatherer: Gatherer, stream: BinaryIO, end: int) -> bool:
    stop_if_cancelled()
    gatherer.progress = gatherer.progress._replace(offset=end, tail=_tail(stream, end))
    return gatherer.keep()


def _tail(stream: BinaryIO, end: int) -> int:
    """It leaves the stream at `end`."""
    stream.seek(max(0, end - _TAIL))
    return crc32(stream.read(min(end, _TAIL)))


def _time_of(line: Line) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str((line.row or {}).get("timestamp")))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _newest_first(files: Iterable[Path]) -> Iterator[Path]:
    found = []
    for file in files:
        try:
            found.append((file, file.stat()))
        except OSError as error:  # its client has just deleted it
            _log.info("%s was passed over: %s", file, error)
    return (file for file, _ in sorted(found, key=lambda one: -one[1].st_mtime))
