"""What git knows of an anchor: which other branch has it, and which commit changed it."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memorix.codegraph.anchors.model import Anchor
from memorix.codegraph.anchors.reader import CheckoutReader, content_key
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.values import is_rewritten, lost
from memorix.codegraph.files import Skipped, read_bytes
from memorix.codegraph.worktree import digest
from memorix.core.redaction import redact
from memorix.repo.git import fields

_MOST_BRANCHES = 200
_MOST_WORKTREES = 20
_MOST_PARSED = 30  # versions of one file
_MOST_COMMITS = 256
_MERGES_DEEP = 3


class Commit(NamedTuple):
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


class Neighbours:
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
    commits = [commit.id for commit in _log(reader, f"{base}..HEAD" if base else "HEAD", [path])]
    revisions = [*([base] if base else []), *commits[::-1]]
    return list(dict.fromkeys(filter(None, blobs_at(reader, revisions, path))))


def culprit(
    reader: CheckoutReader, paths: list[str], since: str, is_as_now: Callable[[str], bool]
) -> Commit | None:
    """The commit from which on the files have been as they are now, in the respect that matters."""
    base = reader.merge_base(since)
    span, found = f"{base}..HEAD" if base else "HEAD", None

    for _ in range(_MERGES_DEEP):
        commits = _log(reader, span, paths, "--first-parent")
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


def _log(reader: CheckoutReader, span: str, paths: list[str], *options: str) -> list[Commit]:
    """Newest first."""
    output = reader.git(
        "log", "-z", "--no-follow", f"-n{_MOST_COMMITS}", "--format=%H %P%n%s", *options, span, "--", *paths
    )
    commits = []
    for record in fields(output):
        ids, _, subject = record.partition("\n")
        commit, *parents = ids.split()
        commits.append(Commit(commit, parents, subject))
    return commits
