"""The worktree at one moment, with what the index knows of it, and a grep for what it hasn't seen yet."""

import math
import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from memorix.codegraph import providers
from memorix.codegraph.files import Skipped, as_source, read_bytes
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.index.corpus import Corpus
from memorix.codegraph.index.postings import Flags, Ints, hashes
from memorix.codegraph.outline import Outline, Symbol, with_last_lines
from memorix.codegraph.selection import Selection
from memorix.codegraph.snapshot import Listing, Snapshot
from memorix.core.config import Settings
from memorix.core.text import is_binary

_MOST_WORDS = 16
_LARGEST_FILE = 4_000_000
_GREP_SECONDS = 1.0  # of CPU, so that a busy machine gives the same answer
_MOST_PARSED_FOR_A_NAME = 40
_NEVER_FOLLOWED = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def _holding(corpus: Corpus, documents: Ints, word: str) -> Flags:
    has = np.zeros(len(corpus.live_documents), bool)
    has[corpus.lookup("words", hashes([word])).row] = True
    return has.take(documents)


class Checkout:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        listing: Listing,
        snapshot: Snapshot,
        corpus: Corpus,
        skipped: dict[str, str],
        selection: Selection,
        cache: Cache,
    ) -> None:
        self.root = root
        self.settings = settings
        self.snapshot = snapshot
        self.has_git = listing.has_git
        self.files = listing.files
        self.searched = listing.searched  # with those of submodules
        self.changed = listing.changed
        self._listing = listing
        self.corpus = corpus
        self.skipped = skipped
        self.selection = selection
        self.cache = cache
        self.memo: dict[Any, Any] = {}  # for whatever holds as long as the worktree is unchanged
        self._outlines: dict[str, Outline | None] = {}
        self._symbols = lru_cache(maxsize=256)(corpus.symbols)
        self._grepped: dict[str, set[str]] = {}

    def source(self, path: str) -> bytes | None:
        """UTF-8 with `\\n` line ends; None if it is absent, binary, oversized, secret or outside the root."""
        try:
            content = read_bytes(self.root, path, self.settings.max_file_bytes)
            file = self.corpus.number_of_path.get(path)
            if file is not None and zlib.crc32(content) == self.corpus.notes[file].checksum:
                return content  # it is the very source that was indexed
            return as_source(content, path)
        except Skipped:
            return None

    def why_left_out(self, path: str) -> str | None:
        """By its path alone, so it may be of a file that is gone."""
        return None if path in self.files and path not in self.skipped else self.selection.judge(path)[0]

    @cached_property
    def unseen(self) -> dict[str, str]:
        """The files and folders that we can't look into from here, each with the cause."""
        unseen = self._listing.special.copy()
        for path in self._listing.absent:
            while path and path not in unseen:
                unseen[path] = "sparse checkout"
                path = path.rpartition("/")[0]
        return unseen

    @cached_property
    def is_whole(self) -> bool:
        """False if some of the project's code is in a submodule or not checked out."""
        return {"submodule", "sparse checkout"}.isdisjoint(self.unseen.values())

    def hidden_by(self, path: str) -> str | None:
        """Why a path that isn't among the files may exist all the same."""
        cause, special = self.unseen.get(path), self._listing.special
        while not cause and (path := path.rpartition("/")[0]):
            cause = special.get(path)
        return cause

    def is_on_disk(self, path: str) -> bool:
        """Listed or not. It never looks outside the root."""
        if path.startswith(("/", "\\")) or ".." in path.split("/") or "\0" in path:
            return False
        file = self.root / path
        return Path(os.path.realpath(file.parent)).is_relative_to(self.root) and os.path.lexists(file)

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines:
            if len(self._outlines) > 256:
                self._outlines.clear()
            source = self.source(path)
            found = None if source is None else providers.outline(path, source)
            self._outlines[path] = found and found._replace(
                symbols=tuple(with_last_lines(found.symbols, source or b""))
            )
        return self._outlines[path]

    def symbols(self, path: str) -> list[Symbol]:
        """The symbols of `outline`, from the index where it has them."""
        if (file := self.corpus.number_of_path.get(path)) is not None:
            return self._symbols(file)
        outline = self.outline(path)
        return list(outline.symbols) if outline else []

    def defining(self, name: str, among: Iterable[str] | None = None) -> list[tuple[str, Symbol]]:
        """The symbols called `name`, or `Something.name`, in the project's own files.

        With `among`, those of all the index, submodules included, and of just these unscanned files.
        """
        corpus = self.corpus
        parts = name.split(".")
        chunks = corpus.lookup("defines", hashes({name, ".".join(parts[-2:])})).row
        paths = [corpus.paths[file] for file in corpus.files_of(corpus.document_of_chunk[chunks])]
        if among is None:
            unscanned = self.unscanned_with(re.findall(r"\w+", " ".join(parts[-2:])) or parts)
            paths += sorted(set.intersection(*unscanned.values()))[:_MOST_PARSED_FOR_A_NAME]
        return [
            (path, symbol)
            for path in sorted([*paths, *(among or ())])
            if among is not None or path in self.files
            for symbol in self.symbols(path)
            if symbol.name == name or symbol.name.endswith("." + name)
        ]

    def containing(self, words: Iterable[str], limit: int) -> list[str]:
        """The files that hold most of these exact words, best first."""
        corpus, holders = self.corpus, self.unscanned_with(words)
        if "in order" not in self.memo:
            paths = sorted(corpus.number_of_path.keys() & self.files.keys())
            numbers = [corpus.number_of_path[path] for path in paths]
            self.memo["in order"] = (
                paths,
                lru_cache(32)(partial(_holding, corpus, corpus.document_of_file[numbers])),
            )
        paths, holding = self.memo["in order"]
        # In arrays, since a word like `return` is in every file.
        total, scores, best = (
            len(corpus.paths) + len(corpus.pending),
            np.zeros(len(paths), np.int32),
            Counter[str](),
        )
        for word, found in holders.items():
            has, unscanned = holding(word), found & self.files.keys()
            worth = round(100 * math.log(1 + total / max(1, int(np.count_nonzero(has)) + len(unscanned))))
            np.add(scores, worth, out=scores, where=has)
            best.update(dict.fromkeys(unscanned, worth))
        [held] = np.nonzero(scores > 0)
        leading = held[np.argsort(-scores[held], kind="stable")[:limit]]
        best.update({paths[at]: int(scores[at]) for at in leading})
        return sorted(best, key=lambda path: (-best[path], path))[:limit]

    def grep(
        self, paths: Sequence[str], words: Iterable[str], seconds: float = _GREP_SECONDS
    ) -> tuple[dict[str, set[str]], int]:
        """For each word, those of `paths` that hold it whole; and how many there was no time for."""
        found: dict[str, set[str]] = {word: set() for word in words}
        wanted = [(word, re.escape(word.encode(errors="replace"))) for word in found if word][:_MOST_WORDS]
        # With the word first, the search skips ahead as a plain one does.
        patterns = [(word, re.compile(rb"%b(?<!\w%b)(?!\w)" % (own, own)).search) for word, own in wanted]
        done = 0
        for path, content in self.contents(paths if wanted else (), seconds):
            done += 1
            for word, search in patterns:
                if search(content):
                    found[word].add(path)
        return found, len(paths) - done if wanted else 0

    def contents(self, paths: Sequence[str], seconds: float = _GREP_SECONDS) -> Iterator[tuple[str, bytes]]:
        """The bytes of listed files, to search and never to show, for as many as there is time."""
        cpu, wall = time.thread_time() + seconds, time.monotonic() + 10 * seconds
        for done, path in enumerate(paths):
            if not done % 16 and (time.thread_time() > cpu or time.monotonic() > wall):
                return
            content = b""
            with suppress(OSError, ValueError):  # the scan reports it
                file = os.open(f"{self.root}/{path}", _NEVER_FOLLOWED)
                try:
                    content = os.read(file, min(os.fstat(file).st_size, _LARGEST_FILE))
                finally:
                    os.close(file)
            yield path, b"" if is_binary(content) else content

    def unscanned_with(self, words: Iterable[str]) -> dict[str, set[str]]:
        words = list(words)
        if self.corpus.pending and (new := [word for word in words if word not in self._grepped]):
            self._grepped.update(self.grep(self.corpus.pending, new)[0])
        return {word: self._grepped.get(word, set()) for word in words}
