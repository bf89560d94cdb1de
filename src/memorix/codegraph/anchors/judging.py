"""Says whether anchored code still stands. Content decides, and nothing is written but a cache."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from memorix.codegraph.anchors.branches import Branches
from memorix.codegraph.anchors.following import follow
from memorix.codegraph.anchors.history import holds
from memorix.codegraph.anchors.migrations import overtaken
from memorix.codegraph.anchors.model import Anchor, AnchorStatus, State
from memorix.codegraph.anchors.reader import GIT_SECONDS, CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import Version
from memorix.codegraph.anchors.thinning import thin_today
from memorix.codegraph.anchors.values import lost
from memorix.codegraph.providers import language_of
from memorix.core.text import one_line
from memorix.repo.git import GitError, differences

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


_Finding = tuple[State, str | None, str]  # a status without its anchor
_MISSING: _Finding = ("gone", None, "")
_BROKEN: _Finding = ("unknown", None, "its file does not parse")
_POINTER: _Finding = ("unknown", None, "its file is a Git LFS pointer")


def statuses_of(checkout: Checkout, anchors: Iterable[Anchor]) -> dict[Anchor, AnchorStatus]:
    with checkout_reader(checkout) as reader:
        others = Branches(checkout)
        by_file = sorted(anchors, key=lambda anchor: anchor.path)  # so that each is parsed once
        return {anchor: _judge(reader, others, anchor) for anchor in by_file}


def is_in_place(checkout: Checkout, anchor: Anchor) -> bool:
    with checkout_reader(checkout) as reader:
        if anchor.kind == "folder":
            return anchor.path in reader.folders
        try:
            return anchor.path in reader.files and _in_file(reader, anchor, anchor.path)[0] == "current"
        except GitError as error:
            logging.getLogger(__name__).info("Judging %r without its history: %s", anchor.spec, error)
            return False


def _judge(reader: CheckoutReader, others: Branches, anchor: Anchor) -> AnchorStatus:
    status = AnchorStatus(anchor, "unknown", why="git did not answer")
    try:
        question = (
            "status",
            content_key(anchor),
            anchor.commit,
            anchor.blob,
            anchor.twins,
            anchor.kind,
            anchor.waiting,
        )
        status = AnchorStatus(anchor, *reader.once(question, partial(_here, reader, anchor)))
        if (
            anchor.resolved
            and status.state in ("changed", "gone")
            and (holder := others.holder(reader, anchor))
        ):
            return AnchorStatus(anchor, "elsewhere", why=holder)
        if anchor.is_sql_symbol and status.state == "current":
            return overtaken(reader, anchor) or status
    except GitError as error:
        logging.getLogger(__name__).info("Judging %r without its history: %s", anchor.spec, error)
    return status


def _here(reader: CheckoutReader, anchor: Anchor) -> _Finding:
    path = anchor.path
    if not anchor.resolved:
        return _never_resolved(reader, anchor)
    if anchor.kind == "folder" and path in reader.folders:
        return "current", None, ""
    if path in reader.files:
        finding = _in_file(reader, anchor, path)
        if finding[0] != "gone":
            return finding
    elif (cause := reader.checkout.hidden_by(path)) and cause != "symlink":  # a link may mark a move
        return "unknown", None, _HIDDEN[cause]
    snapshot = reader.checkout.snapshot
    question = ("trace", snapshot.id, snapshot.complete, content_key(anchor), anchor.commit, anchor.twins)
    now, intact, doubt = reader.cached(question, partial(follow, reader, anchor))
    if not now:
        doubt = doubt or _why_hidden(reader, anchor)
        return ("unknown", None, doubt) if doubt else _MISSING
    if intact and anchor.kind == "file":
        state, _, why = _in_file(reader, anchor, now)
        return "moved" if state == "current" else state, now, why
    return "moved" if intact else "changed", now, ""


def _never_resolved(reader: CheckoutReader, anchor: Anchor) -> _Finding:
    if anchor.path not in reader.files:
        cause = reader.checkout.hidden_by(anchor.path)
        return ("unknown", None, _HIDDEN[cause]) if cause else _MISSING
    if _is_lfs_pointer(reader, anchor.path):
        return _POINTER
    if anchor.waiting and reader.is_half_written(anchor.path):
        return _BROKEN
    if anchor.waiting and lost(reader.source(anchor.path) or b"", anchor.watched):
        return "changed", None, ""
    if anchor.symbol and all(symbol.name != anchor.symbol for symbol in reader.checkout.symbols(anchor.path)):
        return _MISSING
    return "unknown", None, "it was not seen when the claim was stored"


def _in_file(reader: CheckoutReader, anchor: Anchor, path: str) -> _Finding:
    if not anchor.symbol and not (anchor.watched or anchor.marks):
        return "current", None, ""
    if reader.source(path) is None:
        if not anchor.symbol and not anchor.watched:
            return "current", None, ""
        return "unknown", None, f"its file can't be read ({reader.checkout.skipped.get(path, 'unreadable')})"
    if _is_lfs_pointer(reader, path):
        # The same pointer stands for the same content.
        return ("current", None, "") if reader.files[path] == anchor.blob else _POINTER
    settled = reader.checkout.has_git and path not in reader.changed
    question = (
        "in file",
        path,
        reader.content_id(path),
        content_key(anchor),
        anchor.blob,
        anchor.rough,
        settled,
    )
    state, _, why = reader.cached(question, partial(_compare, reader, anchor, path, settled))
    return state, None, why


def _compare(reader: CheckoutReader, anchor: Anchor, path: str, settled: bool) -> _Finding:
    if not anchor.symbol and holds(reader, anchor, reader.source(path)):
        return "current", None, ""
    today = thin_today(reader, path)
    is_named = any(f".{name}".endswith(f".{anchor.symbol}") for name in today.named)
    if anchor.symbol and today.is_sound and not is_named:
        return _MISSING
    version = reader.version(path)
    assert version
    broken = _is_half_written(version, anchor, settled)
    if not anchor.symbol:
        return _BROKEN if broken else ("changed", None, "")
    anchor = reader.as_named_now(anchor, version)
    assert anchor.symbol
    if anchor.symbol not in version.places:
        return _BROKEN if broken or version.may_hide(anchor.symbol) else _MISSING
    expected = reader.expected(anchor, version)
    if expected == version.shape(anchor.symbol, anchor.shallow):
        return "current", None, ""
    if expected is None:
        return "unknown", None, "the parser has changed since, and too little was kept to compare"
    return _BROKEN if broken and version.has_errors_at(anchor.symbol) else ("changed", None, "")


def _is_half_written(version: Version, anchor: Anchor, settled: bool) -> bool:
    """Grammars have gaps, so errors in a committed file, or one that always had some, prove little."""
    if not version.has_errors:
        return False
    return (version.is_torn or not settled) if not anchor.rough else (version.is_torn and not settled)


_HIDDEN = {
    "sparse checkout": "its file is not checked out",
    "submodule": "it is in a submodule",
    "nested repository": "it is in another repository",
    "symlink": "it is behind a symlink",
}


def _is_lfs_pointer(reader: CheckoutReader, path: str) -> bool:
    return (reader.source(path) or b"").startswith(b"version https://git-lfs")


def _why_hidden(reader: CheckoutReader, anchor: Anchor) -> str:
    """For an anchor that was looked for in vain. Empty if it is really gone."""
    checkout, path = reader.checkout, anchor.path
    if path not in reader.files:
        if cause := checkout.hidden_by(path):
            return _HIDDEN[cause]
        files = [f"{path}/{mark}" for mark in anchor.marks] if anchor.kind == "folder" else [path]
        if any(checkout.is_on_disk(file) and not (checkout.root / file).is_dir() for file in files):
            return "git ignores it"
    if not reader.head or checkout.is_whole:
        return ""
    question = ("destination", checkout.snapshot.id, path, anchor.commit, anchor.kind)
    place = reader.cached(question, partial(_destination, reader, anchor))
    return f"it may have moved to {one_line(place, 120)}, which can't be seen from here" if place else ""


def _destination(reader: CheckoutReader, anchor: Anchor) -> str:
    """An unseen place that changed along with the anchor's file. It reads names, and no content."""
    own = anchor.path + "/" * (anchor.kind == "folder")
    commits = reader.ancestry.touching([own], reader.merge_base(anchor.commit))[:20]
    pairs = [(commit.id, *commit.parents) for commit in commits if len(commit.parents) == 1]
    for path in chain(*differences(reader.checkout.root, pairs, GIT_SECONDS)):
        cause = reader.checkout.unseen.get(path)
        fits = anchor.kind == "folder" or language_of(path) == language_of(anchor.path)
        if cause == "submodule" or (cause == "sparse checkout" and fits):
            return path
    return ""
