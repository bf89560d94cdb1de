"""The folder of segments.

It needs no lock. A segment appears whole under a new name or not at all, a merge writes its result
before it removes its inputs, and a document that two processes both indexed is merely there twice.
"""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from memorix.codegraph.index.segment import Segment, merge, read_segment
from memorix.core.files import DRAFTS
from memorix.core.ids import new_id

_log = logging.getLogger(__name__)

# A segment is merged with the smaller ones unless it is this many times their size together, so a byte
# is rewritten a logarithmic number of times.
_GROWTH = 4
_QUICK_MERGE_BYTES = 4_000_000
_ABANDONED_SECONDS = 3600


def save(folder: Path, segment: Segment) -> Path:
    path = folder / f"{new_id()}.segment"
    segment.write(path)
    return path


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._open: dict[Path, Segment] = {}
        self._unsaved: list[Segment] = []

    def segments(self) -> list[Segment]:
        """The present segments, largest first; the same objects for as long as they last."""
        while True:
            try:
                found = {
                    path: self._open.get(path) or self._read(path) for path in self.folder.glob("*.segment")
                }
            except FileNotFoundError:
                continue  # merged away since the listing, so its successor is there now
            self._open = {path: segment for path, segment in found.items() if segment}
            return sorted([*self._open.values(), *self._unsaved], key=lambda segment: -segment.size)

    def add(self, segment: Segment) -> None:
        try:
            self._open[save(self.folder, segment)] = segment
        except OSError as error:
            _log.info("Keeping part of the index in memory: %s", error)
            self._unsaved = [merge([segment, *self._unsaved], lambda key: True)]

    def tidy(self, live: Collection[str], *, quick: bool) -> None:
        """Merges small segments, and drops old contents once they far outnumber the `live` ones."""
        segments = [segment for segment in self.segments() if segment not in self._unsaved]
        prune = not quick and sum(len(segment.keys) for segment in segments) > 2 * len(live) + 2000
        while segments and not prune:
            largest, rest = segments[0].size, sum(segment.size for segment in segments[1:])
            if largest < _GROWTH * rest and not (quick and largest + rest > _QUICK_MERGE_BYTES):
                break
            del segments[0]
        if not segments:
            return
        try:
            save(self.folder, merge(segments, live.__contains__ if prune else lambda key: True))
            drafts = self.folder.glob(DRAFTS)
            old = [path for path in drafts if abs(time.time() - path.stat().st_mtime) > _ABANDONED_SECONDS]
        except OSError as error:
            _log.warning("The index was not merged: %s", error)
            return
        old += [path for path, segment in self._open.items() if segment in segments]
        segments.clear()
        for path in old:
            self._open.pop(path, None)
            _remove(path)

    def drop(self, is_mended: Callable[[str], bool]) -> None:
        """Removes the segments that a failure spoilt, once it is mended, so their files are read again."""
        self.segments()
        for path, segment in list(self._open.items()):
            if any(map(is_mended, {failure for _, _, failure in segment.notes if failure})):
                del self._open[path]
                _remove(path)

    def close(self) -> None:
        self._open = {}

    def _read(self, path: Path) -> Segment | None:
        try:
            return read_segment(path)
        except ValueError as error:
            _log.info("Rebuilding the damaged index file %s: %s", path, error)
        _remove(path)
        return None


def _remove(path: Path) -> None:
    with suppress(OSError):  # mapped by a process on Windows; a later merge finds it again
        path.unlink()
