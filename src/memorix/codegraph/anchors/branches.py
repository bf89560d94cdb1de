"""Which branches have work that this checkout lacks. Content decides, so a squash merge counts as merged."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors.history import blobs_at, versions_since
from memorix.codegraph.anchors.model import Anchor, Origin
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader
from memorix.codegraph.worktree import digest
from memorix.repo.branches import TRUNK_NAMES, Refs, read_refs, unmerged_commits
from memorix.repo.git import GitError, fields

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_log = logging.getLogger(__name__)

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
        self._found: dict[Origin, Unmerged | None] = {}

    def unmerged(self, origins: Iterable[Origin]) -> Unmerged | None:
        """The branch on which something was said, unless one of its `origins` is part of this checkout."""
        found = None
        for origin in origins:
            if origin not in self._found:
                self._found[origin] = self._look_up(origin)
            if not (found := self._found[origin]):
                return None
        return found

    def withholds(self, branch: Unmerged, anchor: Anchor) -> bool:
        """Whether the branch changed the anchor's file, in a way that has not come here."""
        if not anchor.blob or anchor.blob == self._checkout.files.get(anchor.path):
            return False
        # A deleted branch may have been squashed after more edits, and a symbol's shape is proof enough.
        if anchor.symbol and not branch.exists:
            return False
        with checkout_reader(self._checkout) as reader:
            question = (
                "withholds",
                reader.head,
                reader.files.get(anchor.path),
                branch,
                anchor.path,
                anchor.blob,
            )
            try:
                return reader.cached(question, partial(_withholds, reader, branch, anchor))
            except GitError as error:
                _log.info("Judging %r without its branch: %s", anchor.spec, error)
                return False

    @cached_property
    def _refs(self) -> Refs:
        return read_refs(self._checkout.root)

    def _look_up(self, origin: Origin) -> Unmerged | None:
        head = self._checkout.snapshot.revision
        if not head or origin.branch in TRUNK_NAMES or origin.commit == head:
            return None
        try:
            with checkout_reader(self._checkout) as reader:
                return self._unless_merged(reader, origin)
        except GitError as error:
            _log.info("Serving a claim without its branch: %s", error)
            return None

    def _unless_merged(self, reader: CheckoutReader, origin: Origin) -> Unmerged | None:
        refs = self._refs
        name = origin.branch or self._holder(reader, origin.commit)
        if not name or name == refs.current or name in refs.trunks:
            return None
        tip = refs.tips.get(name, origin.commit)
        landed = f"landed {digest(tip, refs.current)}"  # what has been merged stays so, whatever HEAD becomes
        if not tip or self._checkout.cache.get(landed):
            return None
        fork = reader.cached(("fork", reader.head, tip, origin.commit), lambda: _fork(reader, tip, origin))
        if not fork:
            return None
        if reader.cached(("landed", reader.head, tip), lambda: _has_landed(reader, fork, tip)):
            if refs.current:
                self._checkout.cache.put(landed, "yes")
            return None
        return Unmerged(name, tip, fork, name in refs.tips)

    def _holder(self, reader: CheckoutReader, commit: str) -> str | None:
        """For what was said on a detached HEAD, or without a record of the branch."""
        refs = self._refs
        if not refs.tips.keys() - {refs.current, *refs.trunks}:
            return None
        question = ("unmerged commits", reader.head, digest(refs))
        holders = reader.once(
            question, lambda: reader.cached(question, lambda: unmerged_commits(reader.checkout.root, refs))
        )
        return holders.get(commit)


def _fork(reader: CheckoutReader, tip: str, origin: Origin) -> str | None:
    """None if HEAD has the tip or the commit itself, or git no longer has them."""
    if origin.commit and reader.merge_base(origin.commit) == origin.commit:
        return None
    fork = reader.merge_base(tip)
    return None if fork == tip else fork


def _has_landed(reader: CheckoutReader, fork: str, tip: str) -> bool:
    paths = fields(reader.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", fork, tip))
    sample = paths[:: len(paths) // _FILES_COMPARED + 1]
    arrived = [_has_arrived(reader, path, fork, blobs_at(reader, [tip], path)[0]) for path in sample]
    return 2 * sum(arrived) > len(arrived)


def _withholds(reader: CheckoutReader, branch: Unmerged, anchor: Anchor) -> bool:
    at_fork, at_tip = blobs_at(reader, [branch.fork, branch.tip], anchor.path)
    # What was uncommitted when the claim was stored may never have become a blob.
    theirs = anchor.blob if reader.stored(anchor.blob) is not None else at_tip
    return theirs != at_fork and not any(
        _has_arrived(reader, anchor.path, branch.fork, blob) for blob in {theirs, at_tip} - {at_fork}
    )


def _has_arrived(reader: CheckoutReader, path: str, fork: str, theirs: str | None) -> bool:
    """Whether some version here since the fork has most of the lines that were added and removed there."""
    ours = [*versions_since(reader, fork, path), reader.files.get(path)]
    if theirs in ours:
        return True

    def lines(blob: str | None) -> set[bytes]:
        return {line.strip() for line in ((blob and reader.stored(blob)) or b"").splitlines()} - {b""}

    before, after = lines(blobs_at(reader, [fork], path)[0]), lines(theirs)
    added, removed = after - before, before - after
    return any(
        2 * (len(added & version) + len(removed - version)) > len(added) + len(removed)
        for version in map(lines, ours[:_VERSIONS_COMPARED])
    )
