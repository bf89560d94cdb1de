"""Tells what a branch made stale from what was stale before it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from memorix.codegraph.anchors import Anchor, AnchorStatus
from memorix.codegraph.anchors.history import holds
from memorix.codegraph.anchors.reader import checkout_reader
from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.repo.git import fields, git, read_objects
from memorix.repo.history import commit_named


class Branch:
    """The worktree, uncommitted edits included, since it parted from `base`."""

    def __init__(self, checkout: Checkout, base: str) -> None:
        self._checkout = checkout
        self.fork = _fork(checkout, base)
        listed = git(checkout.root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", self.fork, "HEAD")
        self.touched = {*fields(listed), *checkout.changed}
        self._sources = cache(self._sources_like)

    def broke(self, verdict: AnchorStatus, anchors_at_fork: Sequence[Anchor]) -> bool:
        """`anchors_at_fork` are those that its claim had there."""
        anchor = verdict.anchor
        if verdict.state not in ("changed", "gone", "elsewhere"):
            return False
        if anchor not in anchors_at_fork:  # the branch shares it, and it is stale on arrival
            return True
        if anchor.kind == "folder":
            return any(path.startswith(f"{anchor.path}/") for path in self.touched)
        # It may have moved before the fork, so every file of its type that the branch touched is tried.
        sources = self._sources(PurePosixPath(anchor.path).suffix)
        known = anchor.symbol or anchor.marks
        paths = [path for path in sources if known or path in (anchor.path, verdict.path)]
        with checkout_reader(self._checkout) as survey:
            return any(
                holds(
                    survey, replace(anchor, path=path, symbol=symbol), survey.readable(sources[path]) or b""
                )
                for path in paths
                for symbol in {anchor.symbol, verdict.symbol}
            )

    def _sources_like(self, suffix: str) -> dict[str, bytes]:
        paths = sorted(path for path in self.touched if PurePosixPath(path).suffix == suffix)
        contents = read_objects(self._checkout.root, [f"{self.fork}:{path}" for path in paths], timeout=300)
        return {path: content for path, content in zip(paths, contents, strict=True) if content is not None}


def _fork(checkout: Checkout, base: str) -> str:
    name = one_line(base, 80)
    if not checkout.has_git or not checkout.snapshot.revision:
        raise MemorixError(f"There is no commit here to compare with {name!r}. Run it in a git clone.")
    if not (commit := commit_named(checkout.root, base)):
        raise MemorixError(f"{name!r} is no commit here. Fetch it, or name another, such as origin/main.")
    fork = git(checkout.root, "merge-base", commit, "HEAD", ok=(0, 1)).decode().strip()
    if not fork:
        raise MemorixError(
            f"{name} and HEAD have no commit in common here."
            " If this is a shallow clone, run `git fetch --unshallow` (in GitHub Actions, fetch-depth: 0)."
        )
    return fork
