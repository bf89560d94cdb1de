"""Keeps the index in step with one worktree, and hands out its present Checkout."""

import logging
import os
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from memorix.codegraph import providers
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.index.builder import Builder
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.index.corpus import Corpus
from memorix.codegraph.index.parsing import OWN, Progress, Wanted, parse_in_parallel, parse_into
from memorix.codegraph.index.segment import ParseNote, SegmentFolder
from memorix.codegraph.selection import Selection
from memorix.codegraph.snapshot import Completeness, Listing, Snapshot, Worktree, digest, record_snapshot
from memorix.core.clock import Clock, timestamp
from memorix.core.config import Settings
from memorix.core.errors import MemorixError

_FOLDER = "index-code-v"
_FORMAT = 6  # of segments, the terms in them, and what the cache keeps
# What a call parses on the spot. These count work, not time, so that the outcome is repeatable.
_SPOT_FILES = 100
_SPOT_BYTES = 1_500_000
_OVER_LIMIT = "over max_files"
_MOST_SUBMODULES = 24  # each costs every call a `git status`
_MOST_CRASHES = 20
_MONTH_SECONDS = 30 * 86_400


class Scanner:
    def __init__(self, root: Path, home: Path, activity: sqlite3.Connection, clock: Clock) -> None:
        self._root = root
        self._activity = activity
        self._clock = clock
        self._name = digest(root)
        folder = home / f"{_FOLDER}{_FORMAT}.{providers.VERSION}"
        self._worktree_at = cache(lambda at: Worktree(at, folder / "worktrees" / digest(at)))
        self._segments = SegmentFolder(folder)
        self._cache = Cache(folder / "cache.db")
        self._unwanted: dict[str, str] = {}  # submodules, each with the reason to leave it out
        self._selection: tuple[object, Selection] | None = None
        self._last: tuple[object, Checkout] | None = None
        self._listing: Listing | None = None
        self._keys: dict[str, str] = {}

    def checkout(self, settings: Settings, guess: Callable[[Checkout], object] | None = None) -> Checkout:
        """The worktree now. A few new files are parsed on the spot; more are left pending.

        While git looks for changes, `guess` may be called with the last checkout, which is usually this one.
        """
        last = self._last[1] if self._last else None
        meanwhile = partial(guess, last) if guess and last else self._segments.present
        self._listing = self._look(settings, meanwhile)
        if self._last and self._last[0] == self._state(settings):
            return self._last[1]
        checkout = self._assemble(settings)
        pending = checkout.corpus.pending
        if pending and len(self._within_bound(pending)) == len(pending):
            return self._parse_here(settings, pending, tried=True)
        return checkout

    def widen(self, checkout: Checkout, paths: Sequence[str]) -> Checkout:
        """`checkout` after parsing as many of these pending files as a call has time for."""
        return self._parse_here(checkout.settings, self._within_bound(paths), tried=False)

    def finish(self, settings: Settings, progress: Progress | None = None) -> Checkout:
        """The worktree now, with nothing left pending."""
        self._segments.drop_mended(providers.grammar_loads)
        checkout = self.checkout(settings)
        for _ in range(_MOST_CRASHES):
            if not checkout.corpus.pending:
                break
            wanted = self._wanted(checkout.corpus.pending)
            crashed = parse_in_parallel(
                self._segments.folder, self._root, wanted, settings.max_file_bytes, progress
            )
            if not crashed:
                break
            builder = Builder()
            for file in crashed:
                logging.getLogger(__name__).warning("The parser crashed or hung on %r.", file.path)
                builder.skip(file.key, "parser crashed")
            self._segments.add(builder.segment())
            checkout = self._assemble(settings)
        else:
            raise MemorixError("The parsers keep crashing.", "Reinstall Memorix, or check the free memory.")
        del checkout
        self._last = None  # it maps segments that the merge removes
        self._segments.tidy(set(self._keys.values()), quick=False)
        self._remove_other_formats()
        return self._assemble(settings, tried=True)

    def close(self) -> None:
        self._last = None
        self._segments.close()
        self._cache.close()

    def _look(self, settings: Settings, meanwhile: Callable[[], object]) -> Listing:
        outer = self._worktree_at(self._root).look(settings, meanwhile)
        self._unwanted = {}
        if not outer.submodules:
            return outer
        if not self._selection or self._selection[0] != (outer.fingerprint, settings):
            self._selection = (
                (outer.fingerprint, settings),
                Selection(self._root, outer, settings, self._cache),
            )
        selection, room = self._selection[1], iter(range(_MOST_SUBMODULES))

        def entered(listing: Listing, around: str) -> Listing:
            inner = {}
            for name in listing.submodules:
                folder = self._root / (path := around + name)
                if reason := selection.against(path):
                    self._unwanted[path] = reason
                elif (
                    os.path.lexists(folder / ".git")
                    and folder.resolve() == folder
                    and next(room, None) is not None
                ):
                    inner[name] = entered(self._worktree_at(folder).look(settings), f"{path}/")
            return listing.with_inner(inner) if inner else listing

        return entered(outer, "")

    def _remove_other_formats(self) -> None:
        """Another release's index, once that release has not written to it for a month."""
        for folder in self._segments.folder.parent.glob(f"{_FOLDER}*"):
            with suppress(OSError):
                if folder != self._segments.folder and time.time() - folder.stat().st_mtime > _MONTH_SECONDS:
                    shutil.rmtree(folder)

    def _state(self, settings: Settings) -> object:
        assert self._listing
        return self._listing.fingerprint, settings, self._segments.present()

    def _wanted(self, paths: Iterable[str]) -> list[Wanted]:
        assert self._listing
        files = self._listing.searched
        return list(
            {self._keys[path]: Wanted(self._keys[path], path, files[path]) for path in paths}.values()
        )

    def _within_bound(self, paths: Sequence[str]) -> list[str]:
        chosen, room = [], _SPOT_BYTES
        for path in paths[:_SPOT_FILES]:
            file = self._root / path
            size = file.stat().st_size if os.path.isfile(file) else 0  # noqa: PTH113 (it never raises)
            if size <= room:
                chosen.append(path)
                room -= size
        return chosen

    def _parse_here(self, settings: Settings, paths: Sequence[str], *, tried: bool) -> Checkout:
        builder = Builder()
        for file in self._wanted(paths):
            parse_into(builder, self._root, file, settings.max_file_bytes)
        if builder.keys:
            self._segments.add(builder.segment())
            self._segments.tidy((), quick=True)
        return self._assemble(settings, tried=tried)

    def _assemble(self, settings: Settings, *, tried: bool = False) -> Checkout:
        """`tried` says that every file has had its turn, so one that is still missing is unreadable."""
        listing = self._listing
        assert listing
        selection = Selection(self._root, listing, settings, self._cache)
        self._keys, skipped = self._select(listing, settings, selection)
        state = self._state(settings)
        corpus = Corpus(self._segments.present(), self._keys)
        skipped |= corpus.skipped
        if tried:
            skipped |= dict.fromkeys(corpus.pending, "unreadable")
            corpus.pending = []
        snapshot = record_snapshot(self._activity, self._name, self._describe(listing, corpus, skipped))
        checkout = Checkout(self._root, settings, listing, snapshot, corpus, skipped, selection, self._cache)
        self._last = state, checkout
        return checkout

    def _select(
        self, listing: Listing, settings: Settings, selection: Selection
    ) -> tuple[dict[str, str], dict[str, str]]:
        """The index key of each file that belongs in the index, and why each other doesn't."""
        keys: dict[str, str] = {}
        skipped = listing.unsearched
        for path, blob in sorted(listing.searched.items()):
            reason, is_own = selection.judge(path)
            if reason or len(keys) >= settings.max_files:
                skipped[path] = reason or _OVER_LIMIT
            else:
                # With the limit in the key, raising it brings back the files that were too large.
                keys[path] = (
                    f"{blob[:24]}:{providers.language_of(path)}:{settings.max_file_bytes}{OWN * is_own}"
                )
        skipped |= {path: why for path, why in self._unwanted.items() if path in skipped}
        return keys, skipped

    def _describe(self, listing: Listing, corpus: Corpus, skipped: dict[str, str]) -> Snapshot:
        reasons = Counter(skipped.values())
        served = Counter(note.provider for note in corpus.notes)
        failures = Counter(note.failure for note in corpus.notes if note.failure)
        errors = [f"{failure} ({count} files)" for failure, count in sorted(failures.items())[:5]]
        coverage = sum(note.coverage for note in corpus.notes) / len(corpus.notes) if corpus.notes else 1
        return Snapshot(
            id=digest(listing.revision, listing.fingerprint)[:12],
            provider="lite" if served["lite"] and not served["tree-sitter"] else "tree-sitter",
            revision=listing.revision,
            fingerprint=listing.fingerprint,
            worktree=listing.state,
            changed_paths=len(listing.changed),
            time=timestamp(self._clock()),
            confidence=round(sum(map(_confidence, corpus.notes)) / len(corpus.notes), 3)
            if corpus.notes
            else 1.0,
            completeness=Completeness(
                indexed=len(corpus.paths),
                pending=len(corpus.pending),
                limits=("max_files",) if reasons[_OVER_LIMIT] else (),
                skipped=dict(sorted(reasons.items())),
                providers=dict(sorted(served.items())),
                parser_coverage=round(coverage, 4),
                errors=(listing.error, *errors) if listing.error else tuple(errors),
            ),
        )


def _confidence(note: ParseNote) -> float:
    return 0.5 if note.failure else 0.6 if note.provider == "lite" else (1 + note.coverage) / 2
