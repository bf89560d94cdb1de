"""Ties an old memory to the code that its author saw, so that what has changed since shows as changed."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

from memorix.capture.imports.tally import Tally
from memorix.codegraph.anchors import Anchor, bind
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import Skipped, read_bytes
from memorix.codegraph.past import Past, unseen
from memorix.compat.importer.memories import Item
from memorix.compat.importer.tables import Row, Tables

_REFS = "code references"


class Anchoring:
    def __init__(self, today: Checkout, tables: Tables, tally: Tally) -> None:
        self._today = today
        self._past = Past(today)
        self._tally = tally
        self._files = {row.get("id"): row for row in tables["code_files"]}
        self._symbols = {row.get("id"): row for row in tables["code_symbols"]}
        self._hash = cache(self._hash_today)
        self.unchecked = 0  # memories whose code could not be found as it was

    def anchors(self, item: Item) -> list[Anchor]:
        if item.note.scope == "user":
            return []
        text, paths = item.note.text, list(map(self._relative, item.note.anchors))
        referred = dict(self._referred(item, paths))
        given = list(dict.fromkeys([*paths, *referred]))
        at_commit = self._past.of_commit(item.commit) if item.commit else None
        then = at_commit or (self._past.at(item.seen) if item.seen else None)
        bound, unresolved = bind(then or self._today, text, given)
        # A commit's files include those that it deleted, and what git ignores can't be judged.
        missing = [one.anchor for one in unresolved if not (at_commit or self._is_ignored(one.anchor.path))]
        anchors = {anchor.spec: anchor for anchor in (*(bound if then else map(unseen, bound)), *missing)}
        # The hash that it took of a file proves that the file is as its author saw it, committed or not.
        if proven := {spec.partition("::")[0] for spec, same in referred.items() if same}:
            anchors = {spec: anchor for spec, anchor in anchors.items() if anchor.path not in proven}
            fresh = bind(self._today, text, given).anchors
            anchors |= {anchor.spec: anchor for anchor in fresh if anchor.path in proven}
        self.unchecked += any(not one.resolved and one.path in self._today.files for one in anchors.values())
        return list(anchors.values())

    def _referred(self, item: Item, paths: list[str]) -> Iterator[tuple[str, bool]]:
        """The place of each code reference, and whether its file is still what it was."""
        for ref in item.code_refs:
            symbol = self._symbols.get(ref.get("symbolId"), {})
            file = self._files.get(ref.get("fileId") or symbol.get("fileId"), {})
            captured = ref.get("capturedFileHash")
            path = _first(file, "path") or _first(symbol, "path")
            path = path or next((path for path in paths if captured and self._hash(path) == captured), "")
            if not path:
                self._tally.leave(_REFS, "its index no longer says which file is meant")
                continue
            self._tally.count(_REFS, "anchored")
            path, name = self._relative(path), _first(symbol, "qualifiedName", "name")
            yield f"{path}::{name}" if name else path, bool(captured) and self._hash(path) == captured

    def _relative(self, written: str) -> str:
        """An absolute path may be from another machine or clone."""
        path = written.replace("\\", "/")
        if not re.match(r"/|[A-Za-z]:/", path):
            return written
        parts = path.split("/")
        endings = ("/".join(parts[at:]) for at in range(1, len(parts)))
        is_here = path.startswith(f"{self._today.root.as_posix()}/")
        return written if is_here else next((one for one in endings if one in self._today.files), written)

    def _is_ignored(self, path: str) -> bool:
        try:
            return path not in self._today.files and (self._today.root / path).exists()
        except (OSError, ValueError):
            return False

    def _hash_today(self, path: str) -> str | None:
        try:
            content = read_bytes(self._today.root, path, self._today.settings.max_file_bytes)
        except Skipped:
            return None
        return hashlib.sha256(content).hexdigest()


def _first(row: Row, *columns: str) -> str:
    return next((row[column] for column in columns if isinstance(row.get(column), str)), "")
