"""What git knows of anchored code: which commit changed it, and which other branch or worktree has it.

Content decides whether a branch's work is here, so a squash merge counts as merged.
"""

from __future__ import annotations

import logging
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memorix.codegraph.anchors.model import Anchor, BranchPoint
from memorix.codegraph.anchors.reader import CheckoutReader, checkout_reader, content_key
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.values import is_rewritten, lost
from memorix.codegraph.files import Skipped, read_bytes
from memorix.codegraph.snapshot import digest
from memorix.core.redaction import redact
from memorix.repo.git import GitError, fields
from memorix.repo.history import TRUNK_NAMES, Refs, read_refs, unmerged_commits

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


_MOST_BRANCHES = 200
_MOST_WORKTREES = 20
_MOST_PARSED = 30  # versions of one file
_MOST_COMMITS = 256
_MERGES_DEEP = 3


class LoggedCommit(NamedTuple):
    id: str
    parents: list[str]
    subject: str


def holds(reader: CheckoutReader, anchor: Anchor, source: bytes | None) -> bool:
    """Whether the anchor would be current if its file had this content."""
    if source is None:
        return False
    if not anchor.symbol:
        return not lost(source, anchor.watched) and not is_rewritten(source, anchor.marks)
    if anchor.symbol.rpartition(".")[2].encode("utf-8", "replace") not in source and anchor.kind != "section":
        return False
    version = version_of(anchor.path, source)
    return anchor.symbol in version.places and (
        version.shape(anchor.symbol, anchor.shallow) == reader.expected(anchor, version)
    )


class OtherCheckouts:
    """The other branches and worktrees. They change while this checkout doesn't, so ask anew on each call."""

    def __init__(self, reader: CheckoutReader) -> None:
        self._reader = reader

    def holder(self, anchor: Anchor) -> str | None:
        """Where the anchored code is, if this checkout's history never had it."""
        reader = self._reader
        if not reader.head or self._was_committed_here(anchor):
            return None
        question = ("holder", reader.head, self._branches_id, content_key(anchor))
        name, tip = (
            reader.cached(question, lambda: self._branch_with(anchor))
            or self._worktree_with(anchor)
            or (None, "")
        )
        if name and not reader.cached(
            ("had", reader.head, tip, content_key(anchor)), lambda: self._had(anchor, tip)
        ):
            return name
        return None

    def _was_committed_here(self, anchor: Anchor) -> bool:
        reader = self._reader
        if anchor.dirty or not anchor.commit:
            return False
        question = ("descends", reader.head, anchor.commit)
        return reader.once(
            question,
            lambda: reader.cached(question, lambda: reader.merge_base(anchor.commit) == anchor.commit),
        )

    @cached_property
    def _branches(self) -> dict[str, str]:
        """Each tip's name, a local one before a remote one."""
        listing = self._reader.git(
            "for-each-ref",
            f"--count={_MOST_BRANCHES}",
            "--sort=-committerdate",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/remotes",
        )
        refs = [line.split(" ", 1) for line in listing.decode(errors="replace").splitlines()]
        tips: dict[str, str] = {}
        for tip, ref in sorted(refs, key=lambda ref: ref[1].startswith("refs/remotes")):
            if tip != self._reader.head and not ref.endswith("/HEAD"):
                tips.setdefault(tip, ref.split("/", 2)[2])
        return tips

    @cached_property
    def _branches_id(self) -> str:
        return digest(self._branches)

    @cached_property
    def _worktrees(self) -> list[tuple[Path, str]]:
        root = self._reader.checkout.root
        if (root / ".git").is_dir() and not (root / ".git/worktrees").exists():
            return []
        lines = (
            self._reader.git("worktree", "list", "--porcelain").decode("utf-8", "surrogateescape").split("\n")
        )
        listed = [
            (Path(line[9:]).resolve(), after[5:])
            for line, after in pairwise(lines)
            if line.startswith("worktree ") and after.startswith("HEAD ")
        ]
        return [(folder, tip) for folder, tip in listed if folder != root][:_MOST_WORKTREES]

    def _branch_with(self, anchor: Anchor) -> tuple[str, str] | None:
        tips = list(self._branches)
        distinct: dict[str, str] = {}
        for tip, blob in zip(tips, blobs_at(self._reader, tips, anchor.path), strict=True):
            if blob and blob != self._reader.files.get(anchor.path):
                distinct.setdefault(blob, tip)
        for blob in sorted(distinct, key=lambda blob: blob != anchor.blob)[:_MOST_PARSED]:
            if self._is_in(anchor, blob):
                return f"branch {redact(self._branches[distinct[blob]])}", distinct[blob]
        return None

    def _worktree_with(self, anchor: Anchor) -> tuple[str, str] | None:
        reader = self._reader
        for folder, tip in self._worktrees:
            try:
                source = reader.readable(
                    read_bytes(folder, anchor.path, reader.checkout.settings.max_file_bytes)
                )
            except Skipped:
                continue  # it lacks the file
            question = ("holds", digest(source), content_key(anchor))
            if reader.cached(question, partial(holds, reader, anchor, source)):
                return f"worktree {folder.name}", tip
        return None

    def _is_in(self, anchor: Anchor, blob: str) -> bool:
        reader = self._reader
        if blob == anchor.blob or not (anchor.symbol or anchor.scheme):
            return True
        return reader.cached(
            ("holds", blob, content_key(anchor)), lambda: holds(reader, anchor, reader.stored(blob))
        )

    def _had(self, anchor: Anchor, tip: str) -> bool:
        """Whether some version since we parted from `tip` had it, as after a squash merge or a rebase."""
        reader = self._reader
        base = reader.merge_base(tip)
        if not base and reader.git("rev-parse", "--is-shallow-repository").strip() == b"true":
            return True  # we can't say never, and it is true in any case that it isn't here
        blobs = versions_since(reader, base, anchor.path)
        return anchor.blob in blobs or any(self._is_in(anchor, blob) for blob in blobs[:_MOST_PARSED])


def versions_since(reader: CheckoutReader, base: str | None, path: str) -> list[str]:
    """A file's blobs from `base` on. Oldest first: what a branch brought lies close to where it forked."""
    commits = [commit.id for commit in _commits(reader, f"{base}..HEAD" if base else "HEAD", [path])]
    revisions = [*([base] if base else []), *commits[::-1]]
    return list(dict.fromkeys(filter(None, blobs_at(reader, revisions, path))))


def changing_commit(
    reader: CheckoutReader, paths: list[str], since: str, is_as_now: Callable[[str], bool]
) -> LoggedCommit | None:
    """The commit from which on the files have been as they are now, in the respect that matters."""
    base = reader.merge_base(since)
    span, found = f"{base}..HEAD" if base else "HEAD", None

    for _ in range(_MERGES_DEEP):
        commits = _commits(reader, span, paths, "--first-parent")
        at = bisect_left(commits, True, key=lambda commit: not is_as_now(commit.id))
        # A commit with no parent may be a shallow clone's edge, which holds every change before it.
        if (
            not at
            or not commits[at - 1].parents
            or (at == len(commits) and is_as_now(commits[-1].parents[0]))
        ):
            break
        found = commits[at - 1]
        if len(found.parents) < 2:
            break
        span = f"{found.parents[0]}..{found.parents[1]}"  # a merge's subject says little: look inside it
    return found


def blobs_at(reader: CheckoutReader, revisions: list[str], path: str) -> list[str | None]:
    if not revisions or "\n" in path:
        return [None] * len(revisions)
    feed = "".join(f"{revision}:{path}\n" for revision in revisions).encode("utf-8", "surrogateescape")
    lines = reader.git("cat-file", "--batch-check=%(objectname)", feed=feed).split(b"\n")[:-1]
    return [None if b" " in line else line.decode() for line in lines]


def _commits(reader: CheckoutReader, span: str, paths: list[str], *options: str) -> list[LoggedCommit]:
    """Newest first."""
    output = reader.git(
        "log", "-z", "--no-follow", f"-n{_MOST_COMMITS}", "--format=%H %P%n%s", *options, span, "--", *paths
    )
    commits = []
    for record in fields(output):
        ids, _, subject = record.partition("\n")
        commit, *parents = ids.split()
        commits.append(LoggedCommit(commit, parents, subject))
    return commits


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
        name = point.branch or self._holder(reader, point.commit)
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


def _fork(reader: CheckoutReader, tip: str, point: BranchPoint) -> str | None:
    """None if HEAD has the tip or the commit itself, or git no longer has them."""
    if point.commit and reader.merge_base(point.commit) == point.commit:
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
