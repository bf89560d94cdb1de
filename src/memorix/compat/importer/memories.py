"""Reads the TypeScript Memorix's observations, mini-skills, claims and long-term memories as notes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator

from memorix.capture.imports.intake import Tally
from memorix.compat.camel import Camel
from memorix.compat.importer.tables import Row, Tables, is_portable
from memorix.compat.observations import Observation, note_fields, text_of
from memorix.core.errors import MemorixError
from memorix.core.limits import LONGEST_TEXT, MOST_ITEMS
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import EvidenceKind, EvidenceRelation
from memorix.knowledge.claims.notes import Note, Texts, moment, validated
from memorix.knowledge.claims.validation import check_record

_LONGEST_FIELD = 2000
_COMMIT_FOOTER = re.compile(r"^\[[0-9a-f]{7,}\] .* @ .*$|^Files: \d+ changed .*$", re.M)
_COMMIT_FACTS = ("Commit: ", "Author: ", "Files: ", "Changes: ")
_RETIRED = ("resolved", "archived", "superseded")


def time_of(value: object) -> str | None:
    """None for what is no time: a memory is worth more than its date."""
    try:
        return moment(value) if isinstance(value, str) else None
    except MemorixError:
        return None


_Time = Annotated[str | None, BeforeValidator(time_of)]


@dataclass
class ImportedRow:
    """A row on its way to being a claim."""

    what: str
    key: str  # its name there, the same in every export and copy of the database
    note: Note
    original: Row
    at: str | None  # when it was last written
    seen: str | None  # when its author saw the code
    status: str | None = None
    revision: int = 1
    number: int | None = None
    commit: str | None = None
    links: Sequence[str] = ()  # keys
    promotes: str | None = None  # the key of an observation that it only repeats
    successor: str | None = None
    history: Sequence[Row] = ()
    code_refs: list[Row] = field(default_factory=list)

    @property
    def retired(self) -> bool:
        return self.status in _RETIRED


class _Dated(Camel):
    id: Annotated[str, AfterValidator(lambda id_: id_.removesuffix(".0"))]
    created_at: _Time = None
    updated_at: _Time = None
    status: Annotated[str | None, BeforeValidator(lambda value: value and str(value).lower())] = None
    superseded_by: str | None = None

    @property
    def at(self) -> str | None:
        return self.updated_at or self.created_at


class _Observation(Observation, _Dated):
    commit_hash: str | None = None
    revision_count: int | None = None
    admission_state: str | None = None
    source: str | None = None


class _Skill(_Dated):
    source_observation_ids: Texts
    source_entity: str | None = None
    title: str | None = None
    instruction: str | None = None
    trigger_desc: str | None = None
    facts: Texts
    tags: Texts


class _Claim(_Dated):
    subject: str
    predicate: str
    object_value: str
    scope: str | None = None
    confidence: float | None = None
    review_state: str | None = None
    observed_at: _Time = None
    valid_from: _Time = None
    valid_to: _Time = None


class _LongTerm(_Dated):
    scope: str | None = None
    kind: str | None = None
    state: str | None = None
    title: str | None = None
    content: str | None = None
    facts_json: Texts
    tags_json: Texts
    applicability: str | None = None


class MemoryReader:
    def __init__(self, tables: Tables, tally: Tally) -> None:
        self._tables = tables
        self._tally = tally
        self._observations: dict[str, ImportedRow] = {}
        self._grouped = cache(tables.grouped)

    def items(self) -> Iterator[ImportedRow]:
        yield from self._each("observations", "observations", self._observation)
        yield from self._each("mini_skills", "mini-skills", self._skill)
        yield from self._each("knowledge_claims", "claims", self._claim)
        yield from self._each("long_term_memories", "long-term memories", self._long_term)

    def _each(self, table: str, what: str, read: Callable[[Row], ImportedRow]) -> Iterator[ImportedRow]:
        for row in self._tables[table]:
            try:
                check_record({"type": "source", "id": "0", "original": row})
                yield read(row)
            except MemorixError as error:
                self._tally.leave(what, str(error).rstrip("."))
                self._tally.warnings.append(
                    f"Row {one_line(str(row.get('id', '?')), 40)} of the {what} was left out. {error}"
                )

    def _observation(self, original: Row) -> ImportedRow:
        row = validated(_Observation, original)
        if row.source == "git":  # the commit is its evidence, and says who changed how much
            row.narrative = _COMMIT_FOOTER.sub("", row.narrative or "")
            row.facts = [fact for fact in row.facts if not fact.startswith(_COMMIT_FACTS)]
        fields = note_fields(row, row.commit_hash)
        if row.admission_state in ("ephemeral", "candidate"):
            fields["review"] = "draft"
        what = "reasoning" if row.type == "reasoning" else "observations"
        item = self._observations[row.id] = ImportedRow(
            "Git memories" if row.source == "git" else what,
            f"{'git' if row.source == 'git' else 'obs'}/{row.id}@{row.created_at or ''}",
            _note(fields, row.created_at),
            original,
            row.at,
            # Resolving it also moves its time, and looks at no code.
            row.at if (row.revision_count or 1) > 1 and row.status not in _RETIRED else row.created_at,
            row.status,
            revision=row.revision_count or 1,
            number=int(row.id) if re.fullmatch(r"[1-9][0-9]{0,8}", row.id) else None,
            commit=row.commit_hash,
            code_refs=self._grouped("observation_code_refs", "observationId").get(row.id, []),
        )
        return item

    def _skill(self, original: Row) -> ImportedRow:
        row = validated(_Skill, original)
        trigger = [f"when:{one_line(row.trigger_desc, 200)}"] if row.trigger_desc else []
        entity = [] if row.source_entity == "unknown" else [row.source_entity]
        # It puts a label before an observation's words, and "Avoid:" would turn a gotcha on its head.
        told = (row.instruction or "").partition(": ")[2].strip()
        sources = [self._observations[id_] for id_ in row.source_observation_ids if id_ in self._observations]
        repeated = next((one for one in sources if told and told in one.note.text), None)
        fields = {
            "text": text_of(None, told if repeated else row.instruction or row.title, row.facts),
            "kind": "mini-skill",
            "tags": [*entity, *row.tags, *trigger],
        }
        key = f"skill/{row.id}@{row.created_at or ''}"
        item = self._resting("mini-skills", key, row, fields, original, row.source_observation_ids)
        item.promotes = repeated.key if repeated and len(sources) == 1 else None
        return item

    def _claim(self, original: Row) -> ImportedRow:
        row = validated(_Claim, original)
        whole = self._with_history(original, row.id, "knowledge_claim", "claimId")
        evidence = whole["evidence"]
        said = {"subject": row.subject, "predicate": row.predicate, "value": row.object_value}
        fields = {
            "text": f"{row.subject} {row.predicate.replace('_', ' ')} {row.object_value}",
            **(said if max(map(len, said.values())) <= _LONGEST_FIELD else {}),
            **row.model_dump(include={"scope", "confidence", "observed_at", "valid_from", "valid_to"}),
            "review": "needs-review"
            if row.status == "unknown" and row.review_state in (None, "approved")
            else row.review_state,
            "evidence": list(filter(None, map(_citation, evidence))),
        }
        if row.valid_to and row.valid_to <= (row.valid_from or ""):  # superseded in the same instant
            fields["valid_from"] = None
        supporting = (str(one.get("evidenceId")) for one in evidence if one.get("relation") != "contradicts")
        ids = [name.removeprefix("observation:") for name in supporting if name.startswith("observation:")]
        item = self._resting("claims", f"claim/{row.id}", row, fields, whole, ids)
        item.successor, item.history = row.superseded_by and f"claim/{row.superseded_by}", whole["events"]
        return item

    def _long_term(self, original: Row) -> ImportedRow:
        row = validated(_LongTerm, original)
        row.status = row.state
        whole = self._with_history(original, row.id, "long_term_memory", "memoryId")
        applies = [f"Applies: {row.applicability}"] if row.applicability else []
        personal = "user" if is_portable(original) else "workspace"
        fields = {
            "text": text_of(row.title, row.content, [*row.facts_json, *applies]),
            "kind": "convention" if row.kind == "procedural" else None,
            "scope": personal if row.scope == "user" else row.scope,
            "tags": row.tags_json,
            "review": "draft" if row.state == "candidate" else None,
        }
        item = self._resting("long-term memories", f"long-term/{row.id}", row, fields, whole, ())
        item.successor, item.history = row.superseded_by and f"long-term/{row.superseded_by}", whole["events"]
        return item

    def _with_history(self, original: Row, id_: str, table: str, column: str) -> Row:
        parts = {
            part: self._grouped(f"{table}_{part}", column).get(id_, []) for part in ("evidence", "events")
        }
        return original | parts

    def _resting(
        self, what: str, key: str, row: _Dated, fields: dict[str, Any], original: Row, ids: Sequence[str]
    ) -> ImportedRow:
        """What was made from observations is about their files, and knows no later code than they did."""
        sources = [self._observations[id_] for id_ in ids if id_ in self._observations]
        fields["anchors"] = list(dict.fromkeys(path for item in sources for path in item.note.anchors))
        note = _note(fields, fields.get("observed_at") or row.created_at)
        seen = min(filter(None, [note.observed_at, *(item.seen for item in sources)]), default=None)
        return ImportedRow(
            what, key, note, original, row.at, seen, row.status, links=[item.key for item in sources]
        )


def _note(fields: dict[str, Any], observed_at: str | None) -> Note:
    """What is cut here is still in the claim's source."""
    lists = {
        name: [item[:_LONGEST_FIELD] for item in fields.get(name, ()) if item][:MOST_ITEMS]
        for name in ("anchors", "tags", "alternatives")
    }
    cut = {"text": fields["text"][:LONGEST_TEXT], "evidence": fields.get("evidence", [])[:MOST_ITEMS]}
    return validated(Note, {**fields, **lists, **cut, "observed_at": observed_at})


def _citation(row: Row) -> dict[str, str] | None:
    """None for an observation, which is linked instead."""
    kind, name = row.get("evidenceKind"), str(row.get("evidenceId", ""))
    relation = row["relation"] if row.get("relation") in get_args(EvidenceRelation) else "supports"
    # What verified it then says nothing of today's code.
    relation = "supports" if relation == "verifies" else relation
    if kind == "git" and (commit := name.removeprefix("git:")[:64]):
        return {"kind": "commit", "locator": commit, "hash": commit, "relation": relation}
    locator = one_line(str(row.get("locator") or name), _LONGEST_FIELD)
    if kind == "observation" or kind not in get_args(EvidenceKind) or not locator:
        return None
    return {"kind": str(kind), "locator": locator, "relation": relation}
