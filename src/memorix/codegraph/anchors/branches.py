"""The other branches and worktrees: what they have, and whether their work has reached this checkout.

Content decides, so a squash merge counts as merged.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from memorix.codegraph.anchors.history import blobs_at, holds, versions_since
from memorix.codegraph.anchors.model import Anchor, BranchPoint
from memorix.codegraph.anchors.reader import GIT_SECONDS, CheckoutReader, checkout_reader, content_key
from memorix.codegraph.files import Skipped, read_bytes
from memorix.codegraph.snapshot import digest
from memorix.core.operations import operation_scope
from memorix.core.redaction import redact
from memorix.repo.git import GitError, differences
from memorix.repo.history import TRUNK_NAMES, Refs, other_worktrees, read_refs, unmerged_commits
from memorix.repo.state import blob_id

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_log = logging.getLogger(__name__)

_T = TypeVar("_T")
_all_refs = partial(read_refs, with_remotes=True)
_MOST_BRANCHES = 200
_MOST_WORKTREES = 20
_MOST_PARSED = 30  # versions of one file
_FILES_COMPARED = 5  # of a branch, to tell whether it was squashed or rebased into this checkout
_VERSIONS_COMPARED = 10  # of each


class Unmerged(NamedTuple):
    name: str
    tip: str
    fork: str  # the last commit that it has in common with this checkout
    exists: bool


class Branches:
    """They change while this checkout doesn't, so make a new one for each call."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._found: dict[BranchPoint, Unmerged | None] = {}

    def unmerged(self, points: Iterable[BranchPoint]) -> Unmerged | None:
        """The branch on which something was said, unless one of its `points` is part of this checkout."""
        found = None
        for point in points:
            if point not in self._found:
                self._found[point] = self._look_up(point)
            if not (found := self._found[point]):
                return None
        return found

    def withholds(self, branch: Unmerged, anchor: Anchor) -> bool:
        """Whether the branch changed the anchor's file, in a way that has not come here."""
        here = self._checkout.files.get(anchor.path)
        if not anchor.blob or anchor.blob == here:
            return False
        # A deleted branch may have been squashed after more edits, and a symbol's shape is proof enough.
        if anchor.symbol and not branch.exists:
            return False
        with checkout_reader(self._checkout) as reader:
            try:
                # An edit that no worktree has any more was either committed, and is in the tip, or discarded.
                is_kept = not anchor.dirty or any(
                    blob_id(content, anchor.blob) == anchor.blob for *_, content in self._copies(anchor.path)
                )
                blob = anchor.blob if is_kept else ""
                question = ("withholds", reader.head, here, branch, anchor.path, blob)
                return reader.cached(question, partial(_withholds, reader, branch, anchor.path, blob))
            except GitError as error:
                _log.info("Judging %r without its branch: %s", anchor.spec, error)
                return False

    def holder(self, reader: CheckoutReader, anchor: Anchor) -> str | None:
        """The branch or worktree that has the anchored code, if this checkout's history never had it."""
        if not reader.head or _was_committed_here(reader, anchor):
            return None
        question = ("holder", reader.head, self._refs_id, content_key(anchor))
        name, tip = (
            reader.cached(question, partial(self._branch_with, reader, anchor))
            or self._worktree_with(reader, anchor)
            or (None, "")
        )
        had = ("had", reader.head, tip, content_key(anchor))
        return name if name and not reader.cached(had, partial(_was_here, reader, anchor, tip)) else None

    @cached_property
    def _refs(self) -> Refs:
        return _for_this_operation(self._checkout.root, _all_refs)

    @cached_property
    def _refs_id(self) -> str:
        return digest(self._refs)

    @cached_property
    def _worktrees(self) -> list[tuple[Path, str]]:
        return _for_this_operation(self._checkout.root, other_worktrees)[:_MOST_WORKTREES]

    def _copies(self, path: str) -> Iterator[tuple[Path, str, bytes]]:
        """The other worktrees that have this file, each with its commit and the file's content."""
        for folder, tip in self._worktrees:
            try:
                yield folder, tip, read_bytes(folder, path, self._checkout.settings.max_file_bytes)
            except Skipped:
                continue

    def _branch_with(self, reader: CheckoutReader, anchor: Anchor) -> tuple[str, str] | None:
        named = [*self._refs.tips.items(), *self._refs.remotes.items()]
        others = [(name, tip) for name, tip in named if tip != reader.head][:_MOST_BRANCHES]
        blobs = blobs_at(reader, [tip for _, tip in others], anchor.path)
        distinct: dict[str, tuple[str, str]] = {}
        for (name, tip), blob in zip(others, blobs, strict=True):
            if blob and blob != reader.files.get(anchor.path):
                distinct.setdefault(blob, (name, tip))
        for blob in sorted(distinct, key=lambda blob: blob != anchor.blob)[:_MOST_PARSED]:
            if _is_in(reader, anchor, blob):
                return f"branch {redact(distinct[blob][0])}", distinct[blob][1]
        return None

    def _worktree_with(self, reader: CheckoutReader, anchor: Anchor) -> tuple[str, str] | None:
        for folder, tip, content in self._copies(anchor.path):
            source = reader.readable(content, anchor.path)
            question = ("holds", digest(source), content_key(anchor))
            if reader.cached(question, partial(holds, reader, anchor, source)):
                return f"worktree {folder.name}", tip
        return None

    def _look_up(self, point: BranchPoint) -> Unmerged | None:
        head = self._checkout.snapshot.revision
        if not head or point.branch in TRUNK_NAMES or point.commit == head:
            return None
        try:
            with checkout_reader(self._checkout) as reader:
                return self._unless_merged(reader, point)
        except GitError as error:
            _log.info("Serving a claim without its branch: %s", error)
            return None

    def _unless_merged(self, reader: CheckoutReader, point: BranchPoint) -> Unmerged | None:
        refs = self._refs
        name = point.branch or self._branch_of(reader, point.commit)
        if not name or name == refs.current or name in refs.trunks:
            return None
        tip = refs.tips.get(name, point.commit)
        landed = f"landed {digest(tip, refs.current)}"  # what has been merged stays so, whatever HEAD becomes
        if not tip or self._checkout.cache.get(landed):
            return None
        fork = reader.cached(("fork", reader.head, tip, point.commit), lambda: _fork(reader, tip, point))
        if not fork:
            return None
        if reader.cached(("landed", reader.head, tip), lambda: _has_landed(reader, fork, tip)):
            if refs.current:
                self._checkout.cache.put(landed, "yes")
            return None
        return Unmerged(name, tip, fork, name in refs.tips)

    def _branch_of(self, reader: CheckoutReader, commit: str) -> str | None:
        """For what was said on a detached HEAD, or without a record of the branch."""
        refs = self._refs
        if not refs.tips.keys() - {refs.current, *refs.trunks}:
            return None
        question = ("unmerged commits", reader.head, self._refs_id)
        holders = reader.once(
            question, lambda: reader.cached(question, lambda: unmerged_commits(reader.checkout.root, refs))
        )
        return holders.get(commit)


def _for_this_operation(root: Path, read: Callable[[Path], _T]) -> _T:
    with operation_scope() as scope:
        if (root, read) not in scope.kept:
            scope.kept[root, read] = read(root)
        return cast("_T", scope.kept[root, read])


def _fork(reader: CheckoutReader, tip: str, point: BranchPoint) -> str | None:
    """None if HEAD has the tip or the commit itself, or git no longer has them."""
    if point.commit and reader.merge_base(point.commit) == point.commit:
        return None
    fork = reader.merge_base(tip)
    return None if fork == tip else fork


def _has_landed(reader: CheckoutReader, fork: str, tip: str) -> bool:
    paths = [*differences(reader.checkout.root, [(tip, fork)], GIT_SECONDS)[0]]
    sample = paths[:: len(paths) // _FILES_COMPARED + 1]
    arrived = [_has_arrived(reader, path, fork, blobs_at(reader, [tip], path)[0]) for path in sample]
    return 2 * sum(arrived) > len(arrived)


def _withholds(reader: CheckoutReader, branch: Unmerged, path: str, blob: str) -> bool:
    at_fork, at_tip = blobs_at(reader, [branch.fork, branch.tip], path)
    # What was uncommitted when the claim was stored may never have become a blob.
    theirs = blob if blob and reader.stored(blob, path) is not None else at_tip
    return theirs != at_fork and not any(
        _has_arrived(reader, path, branch.fork, version) for version in {theirs, at_tip} - {at_fork}
    )


def _has_arrived(reader: CheckoutReader, path: str, fork: str, theirs: str | None) -> bool:
    """Whether some version here since the fork has most of the lines that were added and removed there."""
    ours = [*versions_since(reader, fork, path), reader.files.get(path)]
    if theirs in ours:
        return True

    def lines(blob: str | None) -> set[bytes]:
        return {line.strip() for line in ((blob and reader.stored(blob, path)) or b"").splitlines()} - {b""}

    before, after = lines(blobs_at(reader, [fork], path)[0]), lines(theirs)
    added, removed = after - before, before - after
    return any(
        2 * (len(added & version) + len(removed - version)) > len(added) + len(removed)
        for version in map(lines, ours[:_VERSIONS_COMPARED])
    )


def _was_committed_here(reader: CheckoutReader, anchor: Anchor) -> bool:
    if anchor.dirty or not anchor.commit:
        return False
    question = ("descends", reader.head, anchor.commit)
    return reader.once(
        question, lambda: reader.cached(question, lambda: reader.merge_base(anchor.commit) == anchor.commit)
    )


def _was_here(reader: CheckoutReader, anchor: Anchor, tip: str) -> bool:
    """Whether some version since we parted from `tip` had the code, as after a squash merge or a rebase."""
    fork = reader.merge_base(tip)
    is_shallow = partial(reader.git, "rev-parse", "--is-shallow-repository")
    if not fork and reader.once("shallow", is_shallow).strip() == b"true":
        return True  # we can't say never, and it is true in any case that it isn't here
    blobs = versions_since(reader, fork, anchor.path)
    return anchor.blob in blobs or any(_is_in(reader, anchor, blob) for blob in blobs[:_MOST_PARSED])


def _is_in(reader: CheckoutReader, anchor: Anchor, blob: str) -> bool:
    if blob == anchor.blob or not (anchor.symbol or anchor.scheme):
        return True
    question = ("holds", blob, content_key(anchor))
    return reader.cached(question, lambda: holds(reader, anchor, reader.stored(blob, anchor.path)))
