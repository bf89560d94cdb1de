"""The code as an earlier commit had it, so that an old claim is tied to what its author saw."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import accumulate

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.anchors.shapes import version_of
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import as_source, size_limit, skip_reason
from memorix.codegraph.outline import Symbol
from memorix.core.text import is_binary
from memorix.repo.git import fields, git, read_objects
from memorix.repo.history import commit_named

_MOST_GREPPED = 500  # files that differ from today's
_MOST_PARSED = 40


class PastCheckout(Checkout):
    """Enough of a checkout to bind anchors. It leans on today's index for the files that are the same."""

    def __init__(self, past: "Past", commit: str, files: dict[str, str]) -> None:
        today = past.today
        vars(self).update(vars(today))
        self.snapshot = replace(today.snapshot, revision=commit, worktree="clean", changed_paths=0)
        self.files, self.changed, self.skipped, self.memo, self._outlines = files, (), {}, {}, {}
        self.searched = files
        self._today, self._stored = today, past.stored
        self._commit = commit
        self._holders: dict[str, list[str]] = {}

    def source(self, path: str) -> bytes | None:
        if self._is_same(path):
            return self._today.source(path)
        return (
            self._stored(self.files[path], path)
            if path in self.files and skip_reason(path) != "secret"
            else None
        )

    def symbols(self, path: str) -> list[Symbol]:
        if self._is_same(path):
            return self._today.symbols(path)
        source = self.source(path)
        return list(version_of(path, source).outline.symbols) if source else []

    def defining(self, name: str, among: Iterable[str] | None = None) -> list[tuple[str, Symbol]]:
        paths = {path for path, _ in self._today.defining(name) if path in self.files}
        return [
            (path, symbol)
            for path in sorted(paths) or self._holding(name.rpartition(".")[2])
            for symbol in self.symbols(path)
            if f".{symbol.name}".endswith(f".{name}")
        ]

    def _is_same(self, path: str) -> bool:
        return path in self.files and self.files[path] == self._today.files.get(path)

    @cached_property
    def _different(self) -> list[str]:
        return [path for path in self.files if not self._is_same(path) and not skip_reason(path)]

    def _holding(self, word: str) -> list[str]:
        """Where a name may have been defined that has since been moved or deleted."""
        if word not in self._holders and (paths := self._different[:_MOST_GREPPED]):
            found = git(self.root, "grep", "-lzIwF", "-e", word, self._commit, "--", *paths, ok=(0, 1))
            self._holders[word] = [name.partition(":")[2] for name in fields(found)][:_MOST_PARSED]
        return self._holders.get(word, [])


class Past:
    """Finds earlier checkouts. Ask in order of time: only the last few are kept."""

    def __init__(self, today: Checkout) -> None:
        self.today = today
        self.of_commit = lru_cache(maxsize=4)(self._of_commit)
        self.stored = lru_cache(maxsize=512)(self._stored)

    def at(self, moment: str) -> Checkout | None:
        """This branch at that time. None if its history doesn't go back so far."""
        commits, ages = self._line
        at = bisect_left(ages, -datetime.fromisoformat(moment).timestamp())
        return self.of_commit(commits[at]) if at < len(commits) else None

    @cached_property
    def _line(self) -> tuple[list[str], list[int]]:
        """The first parents, newest first, with their times negated so that they rise."""
        head = self.today.snapshot.revision
        log = git(self.today.root, "rev-list", "--first-parent", "--timestamp", head, "--") if head else b""
        words = log.decode().split()
        return words[1::2], list(accumulate((-int(time) for time in words[::2]), max))

    def _stored(self, blob: str, path: str) -> bytes | None:
        (content,) = read_objects(self.today.root, [blob])
        fits = content is not None and len(content) <= size_limit(path, self.today.settings.max_file_bytes)
        return as_source(content, path) if content and fits and not is_binary(content) else None

    def _of_commit(self, name: str) -> Checkout | None:
        if not (self.today.snapshot.revision and (commit := commit_named(self.today.root, name))):
            return None
        if commit == self.today.snapshot.revision and not self.today.changed:
            return self.today
        entries = (line.split("\t", 1) for line in fields(git(self.today.root, "ls-tree", "-rz", commit)))
        files = {path: about.split()[2] for about, path in entries if about.startswith("100")}
        return PastCheckout(self, commit, files)


def place_only(anchor: Anchor) -> Anchor:
    """Its place alone, for a claim whose author saw we don't know what there. It is judged `unknown`."""
    return anchor if anchor.kind == "folder" else Anchor(anchor.path, anchor.symbol, found=anchor.found)
