"""Imports JSON Lines of notes, each as if it had been given to `remember`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from memorix.capture.tally import Tally, batches
from memorix.capture.values import located, values
from memorix.codegraph.checkout import Checkout
from memorix.core.text import one_line
from memorix.knowledge.claims import digest
from memorix.knowledge.events import IMPORT
from memorix.knowledge.memory import Memory
from memorix.knowledge.notes import Note, validated
from memorix.knowledge.recorder import Recorder
from memorix.knowledge.shelf import Shelf
from memorix.knowledge.sources import observation
from memorix.knowledge.writing import Entry, prepare, write

_SINGULARS = {"anchor": "anchors", "tag": "tags", "link": "links", "alternative": "alternatives"}


def import_lines(
    memory: Memory, text: str, name: str, checkout: Callable[[], Checkout], tally: Tally
) -> None:
    """Every line is checked before the first is written."""
    unknown: dict[str, int] = {}
    for line, value in values(text, name):
        fields = _fields(value)
        with located(f"{name}, line {line}"):
            note = validated(Note, fields, memory.clock())
            for reference in (*note.links, *note.supersedes):
                memory.find(reference)
        for key in fields.keys() - Note.model_fields.keys():
            unknown.setdefault(key, line)
    tally.warnings += [
        f"{name}, line {line}: a claim has no {one_line(key, 40)!r}; ignored."
        for key, line in unknown.items()
    ]

    def add(shelf: Shelf, entries: list[Entry]) -> None:
        recorder = Recorder(shelf, memory.now(), IMPORT, checkout())
        for entry in entries:
            # Asked again under the lock, since the same file may be coming in twice at once.
            if _has(shelf, entry.cited[0].source["hash"]):
                tally.counts["skipped"] += 1
            else:
                written = write(recorder, entry, memory.usage.just_served)
                tally.counts[written.outcome] += 1
                tally.claims.append(written.claim.id)

    for batch in batches(_entries(memory, text, name, checkout, tally)):
        for personal, entries in groupby(batch, key=lambda entry: entry.scope == "user"):
            memory.write("user" if personal else "project", partial(add, entries=list(entries)))


def _entries(
    memory: Memory, text: str, name: str, checkout: Callable[[], Checkout], tally: Tally
) -> Iterator[Entry]:
    repeats: Counter[str] = Counter()
    for line, value in values(text, name):
        with located(f"{name}, line {line}"):
            note = validated(Note, _fields(value), memory.clock())
            # By what it says, not where it stands: a file with lines added or moved brings only the new.
            said = digest(note.text, note.topic_key or "", *sorted(note.anchors))
            repeats[said] += 1
            mark = digest(said, str(repeats[said]))
            if any(_has(shelf, mark) for shelf in memory.shelves()):
                tally.counts["skipped"] += 1
                continue
            entry = prepare(memory, note, observation(note.text, f"{name}#{line}", hash=mark), checkout)
        tally.warnings += [f"{name}, line {line}: {item} It is kept as gone." for item in entry.unresolved]
        yield entry


def _has(shelf: Shelf, mark: str) -> bool:
    """Whether the line came in before, whatever has become of its claim since."""
    return any(shelf.catalogue.rows(f"said:{mark}", 1, live) for live in (True, False))


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    """`Text`, `topicKey` and `topic-key` are what they look like."""
    names = (re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower() for key in value)
    return {_SINGULARS.get(name, name): item for name, item in zip(names, value.values(), strict=True)}
