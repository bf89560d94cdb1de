"""Writes imported rows into the ledger, each with its number, dates, history and the code that it saw."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby

from memorix.capture.imports.intake import Tally
from memorix.codegraph.anchors import Anchor, bind
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.files import Skipped, read_bytes
from memorix.codegraph.past import Past, place_only
from memorix.compat.importer.memories import ImportedRow, time_of
from memorix.compat.importer.tables import TYPESCRIPT, Row, Tables
from memorix.core.ids import new_id
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.events import IMPORT, MARK
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.knowledge.claims.sources import Cited, cite, observation
from memorix.knowledge.claims.writing import record_opening

_REFS = "code references"
_THERE = "in the TypeScript Memorix"
_RENUMBERED_NAMED = 10


class Anchoring:
    def __init__(self, today: Checkout, tables: Tables, tally: Tally) -> None:
        self._today = today
        self._past = Past(today)
        self._tally = tally
        self._files = {row.get("id"): row for row in tables["code_files"]}
        self._symbols = {row.get("id"): row for row in tables["code_symbols"]}
        self._hash = cache(self._hash_today)
        self.unchecked = 0  # memories whose code could not be found as it was

    def anchors(self, item: ImportedRow) -> list[Anchor]:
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
        anchors = {anchor.spec: anchor for anchor in (*(bound if then else map(place_only, bound)), *missing)}
        # The hash that it took of a file proves that the file is as its author saw it, committed or not.
        if proven := {spec.partition("::")[0] for spec, same in referred.items() if same}:
            anchors = {spec: anchor for spec, anchor in anchors.items() if anchor.path not in proven}
            fresh = bind(self._today, text, given).anchors
            anchors |= {anchor.spec: anchor for anchor in fresh if anchor.path in proven}
        self.unchecked += any(not one.resolved and one.path in self._today.files for one in anchors.values())
        return list(anchors.values())

    def _referred(self, item: ImportedRow, paths: list[str]) -> Iterator[tuple[str, bool]]:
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


def claims_from(memory: Memory, key: str) -> list[tuple[int, Claim]]:
    """The claims made from a row, each with the row's revision, the latest last."""
    found = (
        (item.locator.partition("#"), claim)
        for claim in memory.citing(TYPESCRIPT + key)
        for item in claim.evidence
    )
    own = [(int(at), claim) for (row, _, at), claim in found if row == TYPESCRIPT + key and at.isdecimal()]
    return sorted(own, key=lambda pair: pair[0])


class MemoryWriter:
    def __init__(self, memory: Memory, tally: Tally) -> None:
        self._memory = memory
        self._tally = tally
        self._ids: dict[str, str] = {}  # by key
        self._earlier: dict[str, list[Claim]] = {}
        self._renumbered: list[str] = []

    def write(self, items: Sequence[ImportedRow], anchoring: Anchoring) -> None:
        memory, new, known = self._memory, [], []
        for item in items:
            earlier = claims_from(memory, item.key)
            self._earlier[item.key] = [claim for _, claim in earlier]
            has_come = memory.shelf(_scope(item)).ledger.record("source", _source_id(item))
            if has_come or (earlier and earlier[-1][0] >= item.revision):
                known.append(item)
                self._ids |= {item.key: earlier[-1][1].id} if earlier else {}
            else:
                new.append(item)
                self._ids[item.key] = new_id()
        anchors = {}
        for item in sorted(new, key=lambda item: item.seen or ""):
            anchors[item.key] = anchoring.anchors(item)
            if self._tally.progress:
                self._tally.progress(len(anchors), len(new))
        # Those that need a new number go last, so that they take nobody's.
        taken = memory.ledger.number_taken
        new.sort(key=lambda item: (_scope(item), not item.number or taken(item.number)))
        for scope, group in groupby(new, _scope):
            for batch in batches(group):
                # With no checkout, since today's snapshot is no part of its evidence.
                memory.write(scope, IMPORT, partial(self._add, items=batch, anchors=anchors))
        for item in known:
            self._follow(item)
        if self._renumbered:
            self._tally.warnings.append(
                f"{len(self._renumbered)} of its numbers were taken here: "
                + ", ".join(self._renumbered[:_RENUMBERED_NAMED])
                + (", and so on." if len(self._renumbered) > _RENUMBERED_NAMED else ".")
            )

    def _add(self, recorder: Recorder, items: list[ImportedRow], anchors: dict[str, list[Anchor]]) -> None:
        for item in items:
            # Asked again under the lock, since the same rows may be coming in twice at once.
            if recorder.ledger.record("source", _source_id(item)):
                self._tally.count(item.what, "skipped")
                continue
            if self._promote(recorder, item):
                self._tally.count(item.what, "promoted")
                continue
            claim = Claim(self._ids[item.key])
            kept = item.number and recorder.ledger.prefer_number(claim.id, item.number)
            outcome = self._open(recorder, item, claim, anchors[item.key])
            if item.number and not kept and not self._earlier[item.key]:
                self._renumbered.append(f"#{item.number} is now #{recorder.ledger.number(claim.id)}")
            self._tally.count(item.what, outcome)
            self._tally.claims.append(claim.id)

    def _promote(self, recorder: Recorder, item: ImportedRow) -> bool:
        """A mini-skill that only repeats a claim in use is that claim, or a Workset would say it twice."""
        if not item.promotes:
            return False
        recorder.shelf.absorb()
        claim = recorder.catalogue.by_id(self._ids.get(item.promotes, ""))
        if not (claim and claim.live):
            return False
        changes = {"kind": item.note.kind, "tags": list(dict.fromkeys([*claim.tags, *item.note.tags]))}
        recorder.dated(item.at or recorder.at).event(
            "amended", claim, [_cited(item)], reason=f"It was promoted {_THERE}.", set=changes
        )
        return True

    def _open(self, recorder: Recorder, item: ImportedRow, claim: Claim, anchors: list[Anchor]) -> str:
        note, at = item.note, item.at or recorder.at
        links = [self._ids[key] for key in item.links if key in self._ids]
        stated = {
            "text": note.text,
            **note.stated(),
            "anchors": [anchor.to_json() for anchor in anchors],
            "links": links,
        }
        # Its topic key revises nothing of ours: being imported later doesn't make it right.
        replaced = [old for old in self._earlier[item.key] if old.live and old.text != note.text]
        record_opening(
            recorder.dated(at if item.revision > 1 else note.observed_at or at),
            {name: value for name, value in stated.items() if value != []},
            [_cited(item), *(cite(citation, None, recorder.shelf.folder) for citation in note.evidence)],
            under=claim,
            in_place_of=replaced,
            distinct=links,  # it was made from them
        )
        for event in sorted(item.history, key=lambda event: str(event.get("createdAt"))):
            said = ": ".join(str(event[name]) for name in ("kind", "detail") if event.get(name))
            recorder.dated(time_of(event.get("createdAt")) or at).event(
                "amended", claim, reason=one_line(f"There, {said or 'changed'}", 500)
            )
        recorder = recorder.dated(at)
        if item.retired:
            return self._retire(recorder, item, claim)
        if item.status == "disputed":
            recorder.event("disputed", claim, reason=f"It was disputed {_THERE}.")
        return "conflict" if recorder.now(claim.id).disputed else "revised" if replaced else "stored"

    def _retire(self, recorder: Recorder, item: ImportedRow, claim: Claim) -> str:
        recorder.ledger.append({"type": MARK, "id": _retired_id(item)})
        successor = self._ids.get(item.successor or "")
        kind = "superseded" if item.status == "superseded" and successor else "archived"
        recorder.event(kind, claim, reason=f"It was {item.status} {_THERE}.", successor=successor)
        return kind

    def _follow(self, item: ImportedRow) -> None:
        """One that was retired there since the last import is retired here, once."""
        memory, earlier = self._memory, self._earlier[item.key]
        is_news = item.retired and not memory.shelf(_scope(item)).ledger.record(MARK, _retired_id(item))

        def retire(recorder: Recorder) -> str:
            return self._retire(recorder.dated(item.at or recorder.at), item, earlier[-1])

        follows = is_news and earlier and earlier[-1].live
        self._tally.count(item.what, memory.write(_scope(item), IMPORT, retire) if follows else "skipped")


def _scope(item: ImportedRow) -> str:
    return "user" if item.note.scope == "user" else "project"


def _cited(item: ImportedRow) -> Cited:
    locator = f"{TYPESCRIPT}{item.key}#{item.revision}"
    return Cited(observation(item.note.text, locator, id=_source_id(item), original=item.original))


def _source_id(item: ImportedRow) -> str:
    """From its ids, not from its words, so it outlives a purge and keeps the row out."""
    return "s" + digest(TYPESCRIPT, item.key, str(item.revision))[1:]


def _retired_id(item: ImportedRow) -> str:
    return digest(_source_id(item), "retired")
