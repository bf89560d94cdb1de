"""Imports JSON Lines of notes, each as if it had been given to `remember`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from memorix.capture.imports.intake import Tally, located, values
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.past import place_only
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import IMPORT, MARK
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.notes import Note, validated
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.knowledge.claims.sources import observation
from memorix.knowledge.claims.writing import Entry, prepare, write
from memorix.knowledge.purge.quotes import outline

_FEW_LINES = 100
_SINGULARS = {"anchor": "anchors", "tag": "tags", "link": "links", "alternative": "alternatives"}


class NoteLine(NamedTuple):
    number: int
    note: Note
    what: str = "lines"
    undated: bool = False  # it was said at some time in the past, not now


def notes_in(memory: Memory, text: str, name: str, tally: Tally) -> Iterator[NoteLine]:
    unknown: set[str] = set()
    for line, value in values(text, name):
        fields = _fields(value)
        with located(f"{name}, line {line}"):
            note = validated(Note, fields, memory.clock())
            for reference in (*note.links, *note.supersedes):
                memory.find(reference)
        for key in sorted(fields.keys() - Note.model_fields.keys() - unknown):
            unknown.add(key)
            tally.warnings.append(f"{name}, line {line}: a claim has no {one_line(key, 40)!r}; ignored.")
        yield NoteLine(line, note)


def import_notes(
    memory: Memory, lines: Iterable[NoteLine], name: str, checkout: Callable[[], Checkout], tally: Tally
) -> None:
    def add(recorder: Recorder, entries: list[tuple[NoteLine, Entry]]) -> None:
        for line, entry in entries:
            # Asked again under the lock, since the same file may be coming in twice at once.
            if _source_of(recorder.shelf, entry.cited[0].source["hash"] or ""):
                tally.count(line.what, "skipped")
            else:
                written = write(recorder, entry, memory.usage.just_served)
                tally.count(line.what, written.outcome)
                tally.claims.append(written.claim.id)

    for batch in batches(_entries(memory, lines, name, checkout, tally)):
        for (scope, undated), entries in groupby(
            batch, key=lambda pair: ("user" if pair[1].scope == "user" else "project", pair[0].undated)
        ):
            here = None if undated or scope == "user" else checkout()
            memory.write(scope, IMPORT, partial(add, entries=list(entries)), here)


def _entries(
    memory: Memory, lines: Iterable[NoteLine], name: str, checkout: Callable[[], Checkout], tally: Tally
) -> Iterator[tuple[NoteLine, Entry]]:
    repeats: Counter[str] = Counter()
    previous = name  # then the source of the line before
    for line in lines:
        note, where = line.note, f"{name}, line {line.number}"
        # By what it says, not where it stands: a file with lines added or moved brings only the new.
        said = digest(note.text, note.topic_key or "", *sorted(note.anchors))
        repeats[said] += 1
        mark = digest(said, str(repeats[said]))
        if known := next(filter(None, (_source_of(shelf, mark) for shelf in memory.shelves())), None):
            tally.count(line.what, "skipped")
            previous = known
            continue
        # A purge by 1.2.0 marked a line by the one before it and its length.
        marks = (outline(note.text), digest(previous, str(len(note.text))))
        ledger = memory.shelf(note.scope or "project").ledger
        if purged := next(filter(None, (ledger.record(MARK, one) for one in marks)), None):
            tally.leave(line.what, "it was purged")
            tally.warnings.append(f"{where} was purged here. If it is another, `memorix remember` stores it.")
            previous = str(purged.get("source"))
            continue
        source = observation(note.text, f"{name}#{line.number}", hash=mark)
        previous = source["id"]
        with located(where):
            entry = prepare(memory, note, source, checkout, in_bulk=line.number > _FEW_LINES)
        tally.warnings += [f"{where}: {item} It is kept as gone." for item in entry.unresolved]
        yield line, replace(entry, anchors=list(map(place_only, entry.anchors))) if line.undated else entry


def _source_of(shelf: Shelf, mark: str) -> str | None:
    """Under which id the line came in before, whatever has become of its claim since."""
    claims = (claim for live in (True, False) for claim in shelf.catalogue.keyed(f"said:{mark}", 1, live))
    return next((item.source for claim in claims for item in claim.evidence if item.hash == mark), None)


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    """`Text`, `topicKey` and `topic-key` are what they look like."""
    names = (re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower() for key in value)
    return {_SINGULARS.get(name, name): item for name, item in zip(names, value.values(), strict=True)}
