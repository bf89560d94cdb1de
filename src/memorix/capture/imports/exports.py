"""Our own export: a header, then the ledger's records in order, one JSON object to a line."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from memorix.capture.imports.intake import Tally, Text, located, values
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import IMPORT, is_blank
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder, batches
from memorix.knowledge.purge import erasing
from memorix.knowledge.purge.quotes import Quotes
from memorix.store.ledger import Ledger, Record

FORMAT = 1
_HEADER = "memorix-export"


def ledger_lines(ledger: Ledger, scope: str) -> Iterator[str]:
    """Holds no time and no ledger id, so equal ledgers give equal exports."""
    last, _ = ledger.last()
    header = {"type": _HEADER, "format": FORMAT, "scope": scope, "records": last}
    yield json.dumps(header, separators=(",", ":"))
    yield from ledger.lines(last)


def is_export(first: dict[str, Any]) -> bool:
    return first.get("type") == _HEADER


def import_export(memory: Memory, text: Text, name: str, tally: Tally) -> None:
    """Adds the records that the ledger lacks. The whole file is checked before the first is written."""
    scope, purged, claims = _survey(text, name)
    shelf = memory.shelf(scope)
    if shelf in memory.shelves():
        purged |= {
            id_ for id_ in claims if (known := shelf.catalogue.by_id(id_)) and known.retired == "purged"
        }

    def records() -> Iterator[Record]:
        return (record for _, record in values(text, name) if not is_export(record))

    coming = Quotes(purged, records()) if purged else None
    held: list[Quotes] = []  # what this ledger had of the claims that the export purges
    erased: list[Claim] = []

    def add(recorder: Recorder, batch: list[Record]) -> None:
        purges = []
        for record in batch:
            claim = record["claim"] if record["type"] == "event" else None
            added = recorder.ledger.append(coming.without(record) if coming else record)
            tally.counts["added" if added else "skipped"] += 1
            if added and claim:
                tally.claims.append(claim)
                if record["kind"] == "purged":
                    purges.append(claim)
        if had := [id_ for id_ in purges if not all(map(is_blank, shelf.ledger.events(id_)))]:
            erased.extend(shelf.catalogue.by_id(id_) or Claim(id_) for id_ in had)
            held.append(erasing.blank(shelf, had))

    for batch in batches(records(), 1000):
        memory.write(scope, IMPORT, partial(add, batch=batch))
    if erased:
        tally.warnings.append(
            f"{name} records the purge of {len(erased)} of this ledger's claims, now purged here too."
        )
    for quotes in held:
        erasing.sweep(memory, shelf, erased, quotes)


def _survey(text: Text, name: str) -> tuple[str, set[str], set[str]]:
    """The export's scope, the claims that it says were purged, and all its claims."""
    from memorix.knowledge.claims.notes import validated
    from memorix.knowledge.claims.validation import Header, check_record

    scopes, purged, claims = set(), set(), set()
    missing = 0
    for line, record in values(text, name):
        with located(f"{name}, line {line}"):
            if is_export(record):
                if isinstance(record.get("format"), int) and record["format"] > FORMAT:
                    raise MemorixError("This export is from a newer Memorix. Upgrade to read it.")
                header = validated(Header, record)
                scopes.add(header.scope)
                missing += header.records
                continue
            check_record(record)
        missing -= 1
        if record["type"] == "event":
            claims.add(record["claim"])
            if record["kind"] == "purged":
                purged.add(record["claim"])
    if missing > 0:
        raise MemorixError(
            f"{name} lacks {missing} of the records that its first line counts. Export it again."
        )
    if len(scopes) > 1:
        raise MemorixError(f"{name} holds both a user's export and a project's. Import them one at a time.")
    return scopes.pop(), purged, claims
