"""Whether the code that a passage is about has changed since, and in which commit."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from memorix.codegraph.anchors.reader import GIT_SECONDS, CheckoutReader, checkout_reader
from memorix.codegraph.anchors.shapes import version_of
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.passages.passage import Passage, Place
from memorix.repo.git import GitError, fields, read_objects

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_MARGIN = 40  # bytes after a symbol, which show that nothing was added at its end
_SPACES = b" \t\r"
_MOST_COMMITS = 40  # of one file
_log = logging.getLogger(__name__)


class LaterChange(NamedTuple):
    place: str  # the symbol, or else the path
    is_undone: bool  # none of the lines that the passage wrote is left
    commit: str = ""  # empty if the change is uncommitted, or history can't tell
    subject: str = ""


class _Version(NamedTuple):
    commit: str
    subject: str
    source: bytes


def line_mark(line: bytes) -> int:
    return crc32(line.translate(None, _SPACES))


def change_since(checkout: Checkout, passage: Passage, place: Place) -> LaterChange | None:
    """None also where there is nothing to judge by."""
    if not (place.symbol or place.wrote):
        return None
    with checkout_reader(checkout) as reader:
        question = ("since", passage.id, place, checkout.files.get(place.path), reader.head)
        try:
            found = reader.cached(question, partial(_change, reader, passage, place))
        except GitError as error:
            _log.info("The history of %s was not read: %s", place.path, error)
            found = _compared(place, [], reader.source(place.path) or b"")
    return LaterChange(*found) if found else None


def is_undone(checkout: Checkout, place: Place) -> bool:
    """Whether none of the lines that were written there is left. It runs no git."""
    if not place.wrote:
        return False
    with checkout_reader(checkout) as reader:
        lines = reader.once(("line marks", place.path), lambda: _line_marks(reader.source(place.path) or b""))
    return lines.isdisjoint(place.wrote)


def is_in_history(checkout: Checkout, commit: str) -> bool:
    """It may be on another branch, or have been amended."""
    with checkout_reader(checkout) as reader:
        try:
            return reader.cached(
                ("ancestor", commit, reader.head), lambda: reader.merge_base(commit) == commit
            )
        except GitError as error:
            _log.info("The commit %s was not looked up: %s", commit, error)
            return False


def _change(reader: CheckoutReader, passage: Passage, place: Place) -> LaterChange | None:
    return _compared(place, _versions(reader, passage, place.path), reader.source(place.path) or b"")


def _compared(place: Place, past: list[_Version], now: bytes) -> LaterChange | None:
    """`past` is the file as it was when the passage was said, and then after each commit."""
    written = (at for at, version in enumerate(past) if _share_written(place, version.source) == 1)
    start = next(written, None)  # a conversation's own edit is committed after it
    then, *later = past[start or 0 :] or [_Version("", "", b"")]
    is_gone = start is not None and not _share_written(place, now)
    shape = (place.is_seen and place.shape) or _shape(place, then.source) or place.shape
    if not (shape != _shape(place, now) if shape else is_gone):
        return None
    if is_gone:
        culprits: Iterable[_Version] = (one for one in later if not _share_written(place, one.source))
    else:
        culprits = _changing(place, shape, [then, *later])
    commit, subject, _ = next(iter(culprits), ("", "", b""))
    return LaterChange(place.symbol or place.path, is_gone, commit, subject)


def _changing(place: Place, shape: str, past: list[_Version]) -> Iterator[_Version]:
    """The commits that took the symbol away from this shape. A version that has its text needs no parse."""
    text = None
    for version in past:
        if text and text in version.source:
            continue
        if _shape(place, version.source) == shape:
            symbol = version_of(place.path, version.source).symbols(place.symbol)[0]
            text = version.source[symbol.start : symbol.end + _MARGIN]
        elif text:
            yield version


def _versions(reader: CheckoutReader, passage: Passage, path: str) -> list[_Version]:
    if not reader.head:
        return []
    # Git counts whole seconds, and a commit of the same second may have come after the passage.
    seconds = int(datetime.fromisoformat(passage.at).timestamp()) - 1
    first = (
        passage.commit or reader.git("rev-list", "-1", f"--min-age={seconds}", "HEAD", "--").decode().strip()
    )
    span = f"{first}..HEAD" if first else "HEAD"
    listed = fields(reader.git("log", "-z", "--no-merges", "--reverse", "--format=%H %s", span, "--", path))
    commits = [(first, ""), *((line.partition(" ")[::2]) for line in listed[:_MOST_COMMITS])]
    names = (f"{commit}:{path}" if commit else "\n" for commit, _ in commits)
    contents = read_objects(reader.checkout.root, names, GIT_SECONDS)
    return [
        _Version(commit, one_line(redact(subject), 60), reader.readable(content, path) or b"")
        for (commit, subject), content in zip(commits, contents, strict=True)
    ]


def _share_written(place: Place, source: bytes) -> float:
    """Of the lines that the passage wrote."""
    if not place.wrote:
        return 0
    return len(_line_marks(source).intersection(place.wrote)) / len(set(place.wrote))


def _line_marks(source: bytes) -> frozenset[int]:
    """As `line_mark` gives them."""
    return frozenset(map(crc32, source.translate(None, _SPACES).split(b"\n")))


def _shape(place: Place, source: bytes) -> str:
    version = version_of(place.path, source) if source else None
    return version.shape(place.symbol) if version and place.symbol in version.places else ""
