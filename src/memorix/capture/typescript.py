"""Imports the export file of the TypeScript Memorix. Each of its rows is kept whole as a source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from memorix.capture.tally import Tally, batches
from memorix.capture.values import located
from memorix.codegraph.checkout import Checkout
from memorix.core.errors import MemorixError
from memorix.core.redaction import redact
from memorix.knowledge.claims import Claim, digest
from memorix.knowledge.dates import moment
from memorix.knowledge.events import IMPORT
from memorix.knowledge.memory import Memory
from memorix.knowledge.notes import LONGEST_TEXT, MOST_ITEMS, Note, listed, validated
from memorix.knowledge.recorder import Recorder
from memorix.knowledge.records import check_record
from memorix.knowledge.shelf import Shelf
from memorix.knowledge.sources import observation
from memorix.knowledge.writing import Entry, prepare, write
from memorix.store.ledger import Record

KINDS = {
    "decision": "decision",
    "trade-off": "decision",
    "gotcha": "gotcha",
    "problem-solution": "fix",
    "how-it-works": "how-it-works",
    "why-it-exists": "reasoning",
    "reasoning": "reasoning",
}
ALTERNATIVE = "Alternative considered: "
_TELLING = 8  # characters; a shorter value may be in the text by chance
_STOPS = ".!?:;。！？"
_Texts = Annotated[list[str], BeforeValidator(listed), Field(default_factory=list)]


class Observation(BaseModel):
    """A row of its export, or the arguments of its store tool."""

    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    title: str | None = None
    narrative: str | None = None
    type: str | None = None
    entity_name: str | None = None
    facts: _Texts
    files_modified: _Texts
    concepts: _Texts
    related_commits: _Texts
    related_entities: _Texts
    topic_key: str | None = None


class _Stored(Observation):
    id: int
    commit_hash: str | None = None
    revision_count: int | None = None
    status: str | None = None
    admission_state: str | None = None
    project_id: str | None = None
    created_at: str | None = None
    updated_at: str | None = None


class _Row(NamedTuple):
    entry: Entry
    at: str
    hidden: str | None  # the status that kept it out of searches there


def is_typescript_export(first: dict[str, Any]) -> bool:
    return "observations" in first and "text" not in first


def import_typescript(
    memory: Memory, export: dict[str, Any], name: str, checkout: Callable[[], Checkout], tally: Tally
) -> None:
    """Every row is checked before the first is written."""
    rows = list(_rows(memory, export, name, checkout, tally))
    sessions = [_session(session) for session in _objects(export, "sessions", name)]

    def add(shelf: Shelf, rows: list[_Row]) -> None:
        for entry, at, hidden in rows:
            source = entry.cited[0].source
            earlier = _other_revisions(shelf, source["locator"])
            if shelf.ledger.record("source", source["id"]) or any(newer for _, newer in earlier):
                tally.counts["skipped"] += 1
                continue
            recorder = Recorder(shelf, at, IMPORT, checkout())
            entry = replace(entry, supersedes=[claim.id for claim, _ in earlier if claim.live])
            written = write(recorder, entry, memory.usage.just_served)
            if hidden and written.outcome != "confirmed":
                recorder.event(
                    "archived", written.claim, reason=f"It was {hidden} in the TypeScript Memorix."
                )
                shelf.absorb()
            tally.counts["archived" if hidden else written.outcome] += 1
            tally.claims.append(written.claim.id)

    def keep(shelf: Shelf, sources: list[Record]) -> None:
        for source in sources:
            tally.counts["sessions" if shelf.ledger.append(source) else "skipped"] += 1

    for batch in batches(rows):
        memory.write("project", partial(add, rows=batch))
    for sources in batches(sessions):
        memory.write("project", partial(keep, sources=sources))


def _rows(
    memory: Memory, export: dict[str, Any], name: str, checkout: Callable[[], Checkout], tally: Tally
) -> Iterator[_Row]:
    for index, original in enumerate(_objects(export, "observations", name), 1):
        place = f"{name}, observation {index}"
        with located(place):
            row = validated(_Stored, original)
            made = moment(row.created_at) if row.created_at else None
            at = moment(row.updated_at) if row.updated_at else made or memory.now()
            locator = (
                f"typescript-memorix:{row.project_id or ''}/{row.id}@{made or ''}#{row.revision_count or 1}"
            )
            fields = note_fields(row, row.commit_hash)
            text = fields["text"]
            if row.admission_state in ("ephemeral", "candidate"):
                fields["review"] = "draft"
            # Its id comes from their ids, not from its words, so it outlives a purge and keeps the row out.
            source = observation(text, locator, id="s" + digest(locator)[1:], original=original)
            check_record(source)
        try:
            note = validated(Note, {**fields, "text": text[:LONGEST_TEXT], "observed_at": made})
        except MemorixError as error:
            tally.warnings.append(f"{place} was left out. {error}")
            tally.counts["left out"] += 1
            continue
        entry = prepare(memory, note, source, checkout)
        tally.warnings += [f"{place}: {item} It is kept as gone." for item in entry.unresolved]
        status = (row.status or "").lower()
        # Its topic key revises nothing of ours: being imported later doesn't make it right.
        entry = replace(entry, revises_topic=False)
        yield _Row(entry, at, status if status in ("resolved", "archived") else None)


def _text(row: Observation) -> str:
    """The title, the narrative and the facts that add something, each ending like a sentence."""
    title, narrative = (row.title or "").strip(), (row.narrative or "").strip()
    parts = [narrative] if narrative.startswith(title) else [title, narrative]
    told = " ".join(parts)
    for fact in map(str.strip, row.facts):
        value = fact.partition(": ")[2]
        if not (fact.startswith(ALTERNATIVE) or fact in told or (len(value) >= _TELLING and value in told)):
            parts.append(fact)
    *others, last = [part for part in parts if part] or [""]
    return redact("\n".join([*(part if part[-1] in _STOPS else f"{part}." for part in others), last]))


def note_fields(row: Observation, commit: str | None = None) -> dict[str, Any]:
    """The same as what `remember` takes."""
    commits = [one for one in (commit, *row.related_commits) if one and re.fullmatch(r"\w+", one)]
    return {
        "text": _text(row),
        "kind": KINDS.get((row.type or "").lower()),
        "anchors": row.files_modified[:MOST_ITEMS],
        "tags": list(dict.fromkeys([row.entity_name, *row.concepts, *row.related_entities]))[:MOST_ITEMS],
        "alternatives": [
            fact.removeprefix(ALTERNATIVE) for fact in row.facts if fact.startswith(ALTERNATIVE)
        ],
        "topic_key": row.topic_key,
        "evidence": [{"kind": "commit", "locator": one, "hash": one} for one in commits[:MOST_ITEMS]],
        "review": "draft" if row.type == "probe" else None,
    }


def _other_revisions(shelf: Shelf, locator: str) -> list[tuple[Claim, bool]]:
    """The claims made from this row by other exports, and whether from a later state of it."""
    row, _, revision = locator.partition("#")
    claims = [claim for live in (True, False) for claim in shelf.catalogue.keyed(f"cites:{row}", live=live)]
    cited = [(claim, item.locator.partition("#")) for claim in claims for item in claim.evidence]
    return [
        (claim, int(other) > int(revision))
        for claim, (its, _, other) in cited
        if its == row and other.isdecimal()
    ]


def _session(session: dict[str, Any]) -> Record:
    """Evidence with no claim: a session's summary says what was done, not what is true."""
    locator = f"typescript-memorix:{session.get('projectId', '')}/session/{session.get('id', '')}"
    text = redact(str(session.get("summary") or ""))
    id_ = "s" + digest(locator, str(session.get("endedAt")))[1:]
    source = observation(text, locator, id=id_, kind="run", original=session)
    check_record(source)
    return source


def _objects(export: dict[str, Any], key: str, name: str) -> list[dict[str, Any]]:
    items = listed(export.get(key))
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise MemorixError(f'{name}: "{key}" must be a list of objects. Export it again.')
    return items
