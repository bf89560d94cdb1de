"""An anchor on uncommitted code travels without that code, and takes it from the commit that brings it.

Its shape is a hash, from which a short secret could be guessed, so the values that only the uncommitted code
has are left out of it. `uncommitted` in the anchor lists their positions as `withheld`. If the code that was
committed at the time differs in those values alone, its shape is listed as `unlike`. A commit that
was not pushed yet counts as none.
"""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import cast

from memorix.codegraph.anchors import Anchor
from memorix.codegraph.anchors.history import blobs_at, holds
from memorix.codegraph.anchors.reader import CheckoutReader
from memorix.codegraph.anchors.shapes import Version, shape_of, version_of
from memorix.codegraph.anchors.summaries import plain_value
from memorix.codegraph.anchors.values import lost, marks_of, stated_values
from memorix.codegraph.files import Skipped, as_source, read_bytes
from memorix.codegraph.providers.languages import language_role
from memorix.codegraph.verdicts.model import USERS
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.core.redaction import redact
from memorix.core.text import is_binary
from memorix.knowledge.claims.events import fields_of
from memorix.knowledge.claims.sources import path_in, versioned_source
from memorix.knowledge.sharing.event_files import is_inside
from memorix.repo.git import GitError, fields, git, read_objects
from memorix.store.ledger import Ledger, items_in
from memorix.store.records import Event, Reference

_log = logging.getLogger(__name__)

FIELD = "uncommitted"
WITHHELD = "[withheld]"
_EXCERPT = 1500  # characters
_MOST_VERSIONS = 20
_MOST_PUSHED_VERSIONS = 50  # of one file
_HARMLESS = re.compile(r'[A-Za-z_]+|"?.{0,3}')  # in parsed code: a name, a keyword, a tiny value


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

    def complete(self, event: Event, file: str) -> bool:
        """Changes the event. False if a later commit may give another result."""
        settled = True
        anchors = event["set"]["anchors"] or []
        for at, given in enumerate(anchors):
            if FIELD in given:
                anchor = self._found(Anchor.from_json(given), file)
                anchors[at] = anchor.to_json()
                settled &= bool(anchor.blob)
        return settled

    def _found(self, anchor: Anchor, file: str) -> Anchor:
        try:
            for commit, content in self._versions(anchor, file):
                if whole := fitted(anchor, _readable(content, anchor.path)):
                    blob = git(self._root, "rev-parse", f"{commit}:{anchor.path}").decode().strip()
                    return replace(whole, commit=commit, blob=blob, dirty=False)
        except GitError as error:
            _log.info("The code of %s is not looked for in history: %s", file, error)
        try:
            whole = fitted(
                anchor, _readable(read_bytes(self._root, anchor.path, LARGEST_EVENT_FILE), anchor.path)
            )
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
        options = ("-z", "--no-renames", "--diff-filter=A", "--name-only", "--format=%H")
        output = git(self._root, "log", *options, "HEAD", "--", self._folder)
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


def _readable(content: bytes, path: str) -> bytes:
    return b"" if len(content) > LARGEST_EVENT_FILE or is_binary(content) else as_source(content, path)


class PushedCode:
    """Cuts an event down to what the team's commits show anyway: no other code, and no hash of any.

    Only those of HEAD's ancestors count that were pushed. Any other commit may yet be amended away.
    """

    def __init__(self, reader: CheckoutReader, ledger: Ledger) -> None:
        self._reader = reader
        self._ledger = ledger
        self._versions = cache(self._versions_of)
        self._is_pushed = cache(self._is_ancestor)
        self.anchor = cache(self._anchor)

    def event(self, event: Event, words: str) -> Event:
        """`words` are the claim's, which are shared with it."""
        event = event.copy()
        event.pop("on", None)  # names a local branch
        event.pop("approves", None)  # is one user's trust
        if isinstance(outdated := event.get("outdated"), dict):  # a blob's id is a hash of its code
            event["outdated"] = {spec: blob for spec, blob in outdated.items() if not blob}
        if held := fields_of(event).get("anchors"):
            anchors = [self.anchor(Anchor.from_json(one), words).to_json() for one in held]
            event["set"] = {**event["set"], "anchors": anchors}
        if "evidence" in event:
            event["evidence"] = [self._evidence(item, words) for item in event["evidence"]]
        if source := self._ledger.record("source", str(event.get("source"))):  # one that is detached
            detached = cast("Reference", {**source, "source": source["id"]})
            event["source"] = self._evidence(detached, words)["source"]
        return event

    def _evidence(self, item: Reference, words: str) -> Reference:
        """A snapshot's id is a hash of the uncommitted files, and only this ledger has its record."""
        item = item.copy()
        item.pop("snapshot", None)
        if not item.get("hash") or item["kind"] == "commit":
            return item
        if item["kind"] == "observation":
            if (self._ledger.record("source", item["source"]) or {}).get("text") == words:
                return item
        elif item["hash"] in self._versions(path_in(item["locator"]), ""):
            return item
        else:  # its id was made from the hash
            item["source"] = versioned_source(item["kind"], item["locator"], None)["id"]
        del item["hash"]
        return item

    def _anchor(self, anchor: Anchor, words: str) -> Anchor:
        if FIELD in anchor.extra and not anchor.blob:  # a teammate's, which is cut down already
            return replace(anchor, text="")
        place = Anchor(anchor.path, anchor.symbol, anchor.kind, found=anchor.found, shallow=anchor.shallow)
        if not anchor.resolved:
            return place
        commit = anchor.commit if self._is_pushed(anchor.commit) else ""
        place = replace(place, commit=commit, twins=tuple(filter(self._is_committed, anchor.twins)))
        if anchor.kind == "folder":
            names = (mark for mark in anchor.marks if self._versions(f"{anchor.path}/{mark}", commit))
            return replace(place, marks=tuple(names), dirty=anchor.dirty)
        # If some of what the claim rests on isn't pushed, a teammate finds it from the commit that brings it.
        grounds = [self._ground(ground, words) for ground in anchor.grounds if not ground.found]
        if all(grounds) and (whole := self._committed(anchor, place)):
            return replace(whole, grounds=tuple(filter(None, grounds)), traced=anchor.traced)
        place = replace(
            place, commit=commit or self._pushed or "", dirty=True, scheme=anchor.scheme, rough=anchor.rough
        )
        known = self._pushed_source(anchor.path)
        cut = (self._symbol if anchor.symbol else self._file)(anchor, place, known, words)
        # Told apart from what it replaced, or taking the edit back would look like committing it.
        sources = dict.fromkeys([known, self._reader.stored(f"HEAD:{anchor.path}") or b""])
        others = (fitted(cut, one) for one in sources if not holds(self._reader, anchor, one))
        if unlike := sorted({essence(other) for other in others if other}):
            return replace(cut, extra={FIELD: {**cut.extra[FIELD], "unlike": unlike}})
        return cut

    def _ground(self, ground: Anchor, words: str) -> Anchor | None:
        if ground.kind == USERS:
            return ground if all(map(self._is_committed, ground.marks)) else None
        whole = self.anchor(ground, words)
        return None if FIELD in whole.extra or not (whole.symbol or whole.blob == ground.blob) else whole

    def _committed(self, anchor: Anchor, place: Anchor) -> Anchor | None:
        """Taken anew from the commit, since even code of the same shape may have had another comment."""
        reader, versions = self._reader, self._versions(anchor.path, place.commit)
        exact = [anchor.blob] if anchor.blob in versions else []
        for blob in exact or (versions if anchor.symbol else ()):
            source = reader.stored(blob, anchor.path)
            if holds(reader, anchor, source or b""):
                whole = replace(place, commit=versions[blob], blob=blob, watched=anchor.watched)
                return taken_from(whole, version_of(anchor.path, source)) if source else whole
        return None

    def _symbol(self, anchor: Anchor, place: Anchor, known: bytes, words: str) -> Anchor:
        reader = self._reader
        now = reader.version(anchor.path)
        if now and holds(reader, anchor, now.source):
            version, name = now, anchor.symbol or ""
        elif original := reader.original(anchor, now or version_of(anchor.path, known)):
            version, name = original
        else:
            return replace(place, shape=WITHHELD, extra={FIELD: {}})
        texts = [token.text for token in version.tokens(name, anchor.shallow)]
        public = self._public(map(plain_value, set(texts)), known, words)
        has_names = _tells_names_from_values(version)
        withheld = [
            at
            for at, text in enumerate(texts)
            if re.search(r"\w", text)
            and not text.startswith("\0")
            and plain_value(text) not in public
            and not (has_names and _HARMLESS.fullmatch(text))
        ]
        shape = masked_shape(texts, set(withheld))
        return replace(place, shape=shape, scheme=version.scheme, extra={FIELD: {"withheld": withheld}})

    def _file(self, anchor: Anchor, place: Anchor, known: bytes, words: str) -> Anchor:
        settings = [entry.partition(" ") for entry in anchor.watched]
        public = self._public((value for _, _, value in settings), known, words)
        watched = (f"{name}{gap}{value if value in public else WITHHELD}" for name, gap, value in settings)
        marks = (mark for mark in anchor.marks if mark.encode() in known)
        return replace(place, watched=tuple(watched), marks=tuple(marks), extra={FIELD: {}})

    def _public(self, values: Iterable[str], known: bytes, words: str) -> set[str]:
        """Those that the claim or the committed file has."""
        stated, shown = stated_values(words), f"{words}\n{known.decode('utf-8', 'replace')}"
        return {
            value
            for value in values
            if not value or value in stated or re.search(rf"(?<!\w){re.escape(value)}(?!\w)", shown)
        }

    def _versions_of(self, path: str, commit: str) -> dict[str, str]:
        """The file's blobs, each with a commit that has it: at `commit`, then the latest, oldest first."""
        reader = self._reader
        if not (self._pushed and path) or not is_inside(path):
            return {}
        listed = git(reader.checkout.root, "rev-list", f"-n{_MOST_PUSHED_VERSIONS}", self._pushed, "--", path)
        commits = [commit or self._pushed, *reversed(listed.decode().split())]
        versions: dict[str, str] = {}
        for blob, holder in zip(blobs_at(reader, commits, path), commits, strict=True):
            if blob:
                versions.setdefault(blob, holder)
        return versions

    @cached_property
    def _pushed(self) -> str | None:
        """The latest such commit. Where nothing was ever fetched or pushed, every commit counts."""
        reader = self._reader
        if not reader.head or not reader.git("for-each-ref", "--count=1", "refs/remotes"):
            return reader.head
        listed = git(reader.checkout.root, "rev-list", "--boundary", "HEAD", "--not", "--remotes").decode()
        return next(iter(re.findall(r"(?m)^-(\w+)", listed)), None) if listed else reader.head

    def _pushed_source(self, path: str) -> bytes:
        return (self._reader.stored(f"{self._pushed}:{path}") if self._pushed else None) or b""

    def _is_ancestor(self, commit: str) -> bool:
        reader = self._reader
        if not (self._pushed and reader.has_commit(commit)):
            return False
        return reader.git("merge-base", commit, self._pushed, ok=(0, 1)).decode().strip() == commit

    def _is_committed(self, spec: str) -> bool:
        path, _, symbol = spec.partition("::")
        if path not in self._paths or not symbol:
            return path in self._paths
        return symbol in version_of(path, self._pushed_source(path)).places

    @cached_property
    def _paths(self) -> set[str]:
        if not self._pushed:
            return set()
        return set(fields(self._reader.git("ls-tree", "-rz", "--name-only", self._pushed)))


def _tells_names_from_values(version: Version) -> bool:
    """In a shell script, a config file or prose, a bare word may be a password."""
    return language_role(version.path) == "code" and version.language != "shell" and not version.is_lite
