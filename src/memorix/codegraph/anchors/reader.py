"""Reads a checkout and its history for anchors, and answers each question only once."""

from __future__ import annotations

import hashlib
import json
import logging
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from memorix.codegraph.anchors.model import Anchor
from memorix.codegraph.anchors.shapes import SCHEME, Version, framed, sides_of_conflict, version_of
from memorix.codegraph.files import as_source, size_limit
from memorix.codegraph.outline import Symbol
from memorix.core.operations import operation_scope
from memorix.core.text import is_binary
from memorix.repo.ancestry import Ancestry
from memorix.repo.git import GitError, GitTimeout, differences, git, object_ids, read_objects

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.codegraph.index.cache import Cache

T = TypeVar("T")
GIT_SECONDS = 3.0
_MOST_UNSAVED = 100


class CheckoutReader:
    """It lasts as long as its checkout. A method that runs git raises GitError if git fails."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout: Checkout = weakref.proxy(checkout)  # it holds us, and maps files until it is freed
        self.files = checkout.files
        self.head = checkout.snapshot.revision
        self.changed = frozenset(checkout.changed)
        self.ancestry = Ancestry(checkout.root, self.head or "HEAD", GIT_SECONDS)
        self.source = lru_cache(maxsize=64)(lambda path: self.checkout.source(path))
        self.stored = lru_cache(maxsize=64)(self._stored)
        self._answers: dict[object, Any] = {}
        self.unsaved: dict[str, str] = {}

    def once(self, question: object, answer: Callable[[], T]) -> T:
        """Kept in memory."""
        if question not in self._answers:
            self._answers[question] = answer()
        return cast("T", self._answers[question])

    def cached(self, question: tuple[object, ...], answer: Callable[[], T]) -> T:
        """Kept in the index as JSON, so `question` must name all that the answer depends on."""
        key = "anchors " + _digest(repr((SCHEME, question)).encode("utf-8", "surrogatepass"))
        kept = self.unsaved.get(key) or self.checkout.cache.get(key)
        if kept is None:
            kept = json.dumps(answer())
            if len(self.unsaved) >= _MOST_UNSAVED:
                _save(self.checkout.cache, self.unsaved)
            self.unsaved[key] = kept
        return cast("T", json.loads(kept))

    def version(self, path: str) -> Version | None:
        source = self.source(path) if path in self.files else None
        return None if source is None else version_of(path, source)

    def content_id(self, path: str) -> str:
        """Of the very bytes that we read: the file may have been written since it was listed."""
        return self.once(("content", path), lambda: _digest(self.source(path) or b""))

    def symbols(self, path: str) -> list[Symbol]:
        """Of a file in a merge conflict, those of both sides."""
        return self._in_conflict.get(path) or self.checkout.symbols(path)

    def defining(self, name: str) -> list[tuple[str, Symbol]]:
        """`Checkout.defining`, with the symbols that a merge conflict hides from the index."""
        found = [pair for pair in self.checkout.defining(name) if pair[0] not in self._in_conflict]
        return found + [
            (path, symbol)
            for path, symbols in self._in_conflict.items()
            for symbol in symbols
            if f".{symbol.name}".endswith(f".{name}")
        ]

    def is_half_written(self, path: str) -> bool:
        version = self.version(path) if path in self.changed else None
        return bool(version and version.is_torn)

    @cached_property
    def _in_conflict(self) -> dict[str, list[Symbol]]:
        found = {}
        for path in sorted(self.changed) if self.head else ():
            if sides := sides_of_conflict(self.source(path) or b""):
                named = {one.name: one for side in sides for one in version_of(path, side).outline.symbols}
                found[path] = list(named.values())
        return found

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The files, by the last part of their path in lower case."""
        named: dict[str, list[str]] = {}
        for path in self.files:
            named.setdefault(path.rpartition("/")[2].lower(), []).append(path)
        return named

    @cached_property
    def folders(self) -> frozenset[str]:
        folders: set[str] = set()
        for folder in {path.rpartition("/")[0] for path in self.files}:
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        return frozenset(folders)

    def git(self, *args: str, feed: bytes | None = None, ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self.checkout.root, *args, feed=feed, ok=ok, timeout=GIT_SECONDS)

    def _stored(self, name: str, path: str = "") -> bytes | None:
        """The source in `REVISION:PATH`, or in a blob of the file at `path`."""
        if not self.checkout.has_git:
            return None
        return self.readable(
            read_objects(self.checkout.root, [name], GIT_SECONDS)[0], path or name.partition(":")[2]
        )

    def readable(self, content: bytes | None, path: str) -> bytes | None:
        limit = size_limit(path, self.checkout.settings.max_file_bytes)
        if content is None or len(content) > limit or is_binary(content):
            return None
        return as_source(content, path)

    def has_commit(self, commit: str) -> bool:
        """A rebase, a squash or a shallow clone may have left it behind."""
        if not commit or not self.head:
            return False
        return commit == self.head or self.once(
            ("has", commit),
            lambda: any(object_ids(self.checkout.root, [f"{commit}^{{commit}}"], GIT_SECONDS)),
        )

    def merge_base(self, commit: str) -> str | None:
        return self.ancestry.merge_base(commit) if self.has_commit(commit) else None

    def differences(self, commit: str) -> dict[str, str] | None:
        """The paths that differ from `commit`, each with git's letter for how. None if we lack the commit."""

        def compare() -> dict[str, str] | None:
            try:
                pairs = [(str(self.head), commit)] * (commit != self.head)
                listed = next(iter(differences(self.checkout.root, pairs, GIT_SECONDS)), {})
            except GitTimeout:
                raise
            except GitError as error:  # a partial clone may have the commit without its trees
                logging.getLogger(__name__).info("Following code without history: %s", error)
                return None
            edits = {path: "M" if path in self.files else "D" for path in self.changed}
            return edits | {path: how if path in self.files else "D" for path, how in listed.items()}

        return self.once(("differences", commit), compare) if self.has_commit(commit) else None

    def original(self, anchor: Anchor, now: Version) -> tuple[Version, str] | None:
        """The anchored symbol as it was, read the way `now` is, and its name in that version."""
        assert anchor.symbol
        if anchor.blob and (source := self.stored(anchor.blob, anchor.path)) is not None:
            version = version_of(now.path, source, now.is_lite)
            if anchor.symbol in version.places:
                return version, anchor.symbol
        return (
            None
            if anchor.partial or not anchor.text
            else framed(now.path, anchor.symbol, anchor.text, now.is_lite)
        )

    def as_named_now(self, anchor: Anchor, version: Version) -> Anchor:
        """A member that an earlier parser took for a top-level symbol, with its class before its name."""
        if anchor.scheme == version.scheme or version.language != "kotlin" or anchor.symbol in version.places:
            return anchor
        names = [name for name in version.places if name.endswith(f".{anchor.symbol}")]
        return replace(anchor, symbol=names[0]) if len(names) == 1 else anchor

    def expected(self, anchor: Anchor, version: Version) -> str | None:
        """The anchor's shape in the scheme of `version`; None if too little was kept to work that out."""
        if anchor.scheme == version.scheme:
            return anchor.shape
        name = anchor.symbol or ""
        if name in version.places and version.shape(name, anchor.shallow) == anchor.shape:
            return anchor.shape
        was_plain, is_markdown = anchor.scheme == f"{SCHEME} plain", version.language == "markdown"
        if was_plain and not is_markdown and name in version.places:
            # The grammar could not read the file then, so only Lite's view of it can be compared.
            lite = version_of(version.path, version.source, True)
            if shapes := [lite.shape(one) for one in (name, name.rpartition(".")[2]) if one in lite.places]:
                return version.shape(name, anchor.shallow) if shapes[0] == anchor.shape else anchor.shape

        def rehash() -> str | None:
            old, name = self.original(anchor, version) or (None, "")
            return old.shape(name, anchor.shallow) if old and old.scheme == version.scheme else None

        # A kept text may lack what the symbol takes in today, so the earlier rules have the first word.
        is_revised = version.scheme.startswith(f"{anchor.scheme} /")
        if is_revised and _was_alike(anchor, version):
            return version.shape(name, anchor.shallow)
        if rehashed := self.once(("expected", anchor, version.scheme), rehash):
            return rehashed
        # Both readers of Markdown give a section the same tokens, and seldom end it in different places.
        return anchor.shape if is_revised or (was_plain and is_markdown) else None


@contextmanager
def checkout_reader(checkout: Checkout) -> Iterator[CheckoutReader]:
    if CheckoutReader not in checkout.memo:
        checkout.memo[CheckoutReader] = CheckoutReader(checkout)
    reader: CheckoutReader = checkout.memo[CheckoutReader]
    with operation_scope() as scope:
        if (key := ("unsaved", id(reader.unsaved))) not in scope.kept:  # one transaction for many claims
            scope.kept[key] = scope.callback(_save, checkout.cache, reader.unsaved)
        yield reader


def _save(cache: Cache, unsaved: dict[str, str]) -> None:
    if unsaved:
        cache.put_many([*unsaved.items()])
        unsaved.clear()


def _was_alike(anchor: Anchor, version: Version) -> bool:
    """Whether it has the anchor's shape by the rules from before its dialect's revision."""
    then = version.unrevised
    return anchor.symbol in then.places and then.shape(anchor.symbol or "", anchor.shallow) == anchor.shape


def content_key(anchor: Anchor) -> tuple[object, ...]:
    """What a cached answer about an anchor's content depends on."""
    return (
        anchor.path,
        anchor.symbol,
        anchor.shape,
        anchor.scheme,
        anchor.shallow,
        anchor.watched,
        anchor.marks,
    )


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()
