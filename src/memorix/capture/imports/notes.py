"""Imports JSON Lines of notes, each as if it had been given to `remember`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.capture.imports.intake import Tally, Text, located, values
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.past import place_only
from memorix.core.operations import stop_if_cancelled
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
from memorix.store.records import Source

if TYPE_CHECKING:
    from memorix.project import Project

WINDOW = 5000  # lines that are held at a time, and anchored file by file
_FEW_LINES = 20  # for more, it pays to finish the scan, and to leave their grounds to history
_SINGULARS = {"anchor": "anchors", "tag": "tags", "link": "links", "alternative": "alternatives"}


class NoteLine(NamedTuple):
    number: int
    note: Note
    what: str = "lines"
    undated: bool = False  # it was said at some time in the past, not now


def notes_in(memory: Memory, text: Text, name: str, tally: Tally) -> Iterator[NoteLine]:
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


def import_notes(project: Project, lines: Iterable[NoteLine], name: str, tally: Tally) -> None:
    memory = project.memory

    def add(recorder: Recorder, entries: list[tuple[NoteLine, Entry]]) -> None:
        for line, entry in entries:
            # Asked again under the lock, since the same file may be coming in twice at once.
            if _source_of(recorder.shelf, entry.cited[0].source["hash"] or ""):
                tally.count(line.what, "skipped")
            else:
                written = write(recorder, entry, memory.usage.just_served)
                tally.count(line.what, written.outcome)
                tally.claims.append(written.claim.id)

    in_bulk = False
    checkout = cache(lambda: project.checkout(finish_scan=in_bulk))
    for window in batches(_new_lines(memory, lines, name, tally), WINDOW):
        in_bulk = in_bulk or len(window) > _FEW_LINES
        for batch in batches(_entries(memory, window, name, checkout, in_bulk, tally)):
            for (scope, undated), entries in groupby(
                batch, key=lambda pair: ("user" if pair[1].scope == "user" else "project", pair[0].undated)
            ):
                here = None if undated or scope == "user" else checkout()
                memory.write(scope, IMPORT, partial(add, entries=list(entries)), here)


def _entries(
    memory: Memory,
    window: list[tuple[NoteLine, Source]],
    name: str,
    checkout: Callable[[], Checkout],
    in_bulk: bool,
    tally: Tally,
) -> Iterator[tuple[NoteLine, Entry]]:
    """In the lines' order. They are anchored in that of their files, so that each is parsed once."""
    entries: dict[int, Entry] = {}
    for at, (line, source) in sorted(enumerate(window), key=lambda item: item[1][0].note.anchors[:1]):
        stop_if_cancelled()
        with located(f"{name}, line {line.number}"):
            entries[at] = prepare(memory, line.note, source, checkout, in_bulk)
    for at, (line, _) in enumerate(window):
        entry = entries.pop(at)
        tally.warnings += [
            f"{name}, line {line.number}: {one} It is kept as gone." for one in entry.unresolved
        ]
        yield line, replace(entry, anchors=list(map(place_only, entry.anchors))) if line.undated else entry


def _new_lines(
    memory: Memory, lines: Iterable[NoteLine], name: str, tally: Tally
) -> Iterator[tuple[NoteLine, Source]]:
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
        yield line, source


def _source_of(shelf: Shelf, mark: str) -> str | None:
    """Under which id the line came in before, whatever has become of its claim since."""
    claims = (claim for live in (True, False) for claim in shelf.catalogue.keyed(f"said:{mark}", 1, live))
    return next((item.source for claim in claims for item in claim.evidence if item.hash == mark), None)


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    """`Text`, `topicKey` and `topic-key` are what they look like."""
    names = (re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower() for key in value)
    return {_SINGULARS.get(name, name): item for name, item in zip(names, value.values(), strict=True)}
