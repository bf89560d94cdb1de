"""What this checkout's history knows of anchored code: its earlier versions, and which commit changed it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from memorix.codegraph.anchors.model import Anchor
from memorix.codegraph.anchors.reader import GIT_SECONDS, CheckoutReader
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.anchors.values import is_rewritten, lost
from memorix.repo.ancestry import LoggedCommit
from memorix.repo.git import object_ids

_MERGES_DEEP = 3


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


def versions_since(reader: CheckoutReader, base: str | None, path: str) -> list[str]:
    """A file's blobs from `base` on. Oldest first: what a branch brought lies close to where it forked."""
    commits = [commit.id for commit in reader.ancestry.touching([path], base)]
    revisions = [*([base] if base else []), *commits[::-1]]
    return list(dict.fromkeys(filter(None, blobs_at(reader, revisions, path))))


def changing_commit(
    reader: CheckoutReader, paths: list[str], since: str, is_as_now: Callable[[str], bool]
) -> LoggedCommit | None:
    """The commit from which on the files have been as they are now, in the respect that matters."""
    base, tip, found = reader.merge_base(since), None, None
    for _ in range(_MERGES_DEEP):
        commits = reader.ancestry.touching(paths, base, tip, first_parent=True)
        least = int(bool(commits) and not tip)  # the newest left the files as HEAD has them
        at = bisect_left(commits, True, least, key=lambda commit: not is_as_now(commit.id))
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
        base, tip = found.parents[:2]  # a merge's subject says little: look inside it
    return found


def blobs_at(reader: CheckoutReader, revisions: list[str], path: str) -> list[str | None]:
    return object_ids(reader.checkout.root, [f"{revision}:{path}" for revision in revisions], GIT_SECONDS)
