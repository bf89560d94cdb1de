"""An anchor on uncommitted code travels without that code, and takes it from the commit that brings it.

Its shape is a hash, from which a short secret could be guessed, so the values that only the uncommitted code
has are left out of it. `uncommitted` in the anchor lists their positions as `withheld`. If the code that was
committed at the time differs in those values alone, its shape is listed as `unlike`. A commit that
was not pushed yet counts as none.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.anchors.shapes import Version, shape_of, version_of
from memorix.codegraph.anchors.values import lost, marks_of
from memorix.codegraph.files import Skipped, as_source, read_bytes
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.core.redaction import redact
from memorix.core.text import is_binary
from memorix.repo.git import GitError, fields, git, read_objects
from memorix.store.ledger import Record, items_in

_log = logging.getLogger(__name__)

FIELD = "uncommitted"
WITHHELD = "[withheld]"
_EXCERPT = 1500  # characters
_MOST_VERSIONS = 20


def masked_shape(texts: Sequence[str], withheld: Collection[int]) -> str:
    return shape_of(WITHHELD if at in withheld else text for at, text in enumerate(texts))


def taken_from(anchor: Anchor, version: Version) -> Anchor:
    """The anchor with all that it keeps of the code taken from this version of its file."""
    anchor = replace(anchor, scheme=version.scheme, rough=version.has_errors)
    if not anchor.symbol:
        return replace(anchor, marks=marks_of(version))
    whole = version.text(anchor.symbol)
    text = redact(whole[: 4 * _EXCERPT])  # first, so that the cut leaves no half of a secret behind
    if len(text) > _EXCERPT:
        text = text[:_EXCERPT].rpartition("\n")[0] or text[:_EXCERPT]
    return replace(
        anchor,
        shape=version.shape(anchor.symbol, anchor.shallow),
        line=version.symbols(anchor.symbol)[0].line,
        text=text,
        partial=text != whole,
    )


def fitted(anchor: Anchor, source: bytes) -> Anchor | None:
    """The whole anchor, if this content of its file is what it stands for."""
    given = anchor.extra.get(FIELD)
    gaps = given if isinstance(given, dict) else {}
    version = version_of(anchor.path, source)
    if anchor.symbol:
        texts = [token.text for token in version.tokens(anchor.symbol, anchor.shallow)]
        if not texts or masked_shape(texts, set(items_in(gaps, "withheld", int))) != anchor.shape:
            return None
    else:
        anchor = replace(anchor, watched=tuple(_filled(entry, source) for entry in anchor.watched))
        if lost(source, anchor.watched):
            return None
    whole = replace(taken_from(anchor, version), extra={})
    return None if essence(whole) in items_in(gaps, "unlike") else whole


def essence(anchor: Anchor) -> str:
    return anchor.shape if anchor.symbol else shape_of(anchor.watched)


class Arrivals:
    """Completes such anchors in the event files of one worktree."""

    def __init__(self, root: Path, folder: str) -> None:
        self._root = root
        self._folder = folder

    def complete(self, event: Record, file: str) -> bool:
        """Changes the event. False if a later commit may give another result."""
        settled = True
        anchors = event["set"]["anchors"]
        for at, given in enumerate(anchors):
            if FIELD in given:
                anchor = self._found(Anchor.from_json(given), file)
                anchors[at] = anchor.to_json()
                settled &= bool(anchor.blob)
        return settled

    def _found(self, anchor: Anchor, file: str) -> Anchor:
        try:
            for commit, content in self._versions(anchor, file):
                if whole := fitted(anchor, _readable(content)):
                    blob = git(self._root, "rev-parse", f"{commit}:{anchor.path}").decode().strip()
                    return replace(whole, commit=commit, blob=blob, dirty=False)
        except GitError as error:
            _log.info("The code of %s is not looked for in history: %s", file, error)
        try:
            whole = fitted(anchor, _readable(read_bytes(self._root, anchor.path, LARGEST_EVENT_FILE)))
        except Skipped:
            return anchor
        # Pages quote an anchor, and this code is in no commit yet.
        return replace(whole, text="", partial=bool(whole.symbol)) if whole else anchor

    def _versions(self, anchor: Anchor, file: str) -> Iterator[tuple[str, bytes]]:
        """As the commit that added the event's file has it, then as later ones do, then earlier ones."""
        if not (first := self._added.get(file)):
            return
        yield from self._read([first], anchor.path)
        spans = [("--reverse", f"{first}..HEAD"), (first, *([f"^{anchor.commit}"] if anchor.commit else []))]
        for span in spans:
            commits = git(self._root, "rev-list", "--ignore-missing", *span, "--", anchor.path).decode()
            yield from self._read(commits.split()[:_MOST_VERSIONS], anchor.path)

    def _read(self, commits: Sequence[str], path: str) -> list[tuple[str, bytes]]:
        contents = read_objects(self._root, [f"{commit}:{path}" for commit in commits])
        return [(commit, one) for commit, one in zip(commits, contents, strict=True) if one is not None]

    @cached_property
    def _added(self) -> dict[str, str]:
        """The first commit that has each event file."""
        options = ("-z", "--no-follow", "--no-renames", "--diff-filter=A", "--name-only", "--format=%H")
        output = git(self._root, "-c", "log.showRoot=true", "log", *options, "HEAD", "--", self._folder)
        added, commit = {}, ""
        for field in fields(output):
            if "/" in field:
                added[field.lstrip("\n")] = commit
            else:
                commit = field.strip()
        return added


def _filled(entry: str, source: bytes) -> str:
    name, _, value = entry.partition(" ")
    if value == WITHHELD:
        for _, _, present in lost(source, [entry]):
            if present is not None and len(present) < 2:  # none, if redaction would take it
                return " ".join([name, *present])
    return entry


def _readable(content: bytes) -> bytes:
    return b"" if len(content) > LARGEST_EVENT_FILE or is_binary(content) else as_source(content)
