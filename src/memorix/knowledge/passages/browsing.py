"""Kept conversations for a person to look through: search as it is typed, and read one turn by turn."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import TYPE_CHECKING, TypedDict

from memorix.codegraph.anchors.model import spec_of
from memorix.core.errors import MemorixError
from memorix.core.limits import checked_limit
from memorix.core.operations import operation
from memorix.core.terms import unaccented, word_terms, words
from memorix.core.text import one_line, storable
from memorix.knowledge.claims.answers import Mention
from memorix.knowledge.passages.forgetting import citing, is_forgotten, require_passage
from memorix.knowledge.passages.keeping import may_quote
from memorix.knowledge.passages.passage import FIRM, Kind, Passage, Speaker

if TYPE_CHECKING:
    from memorix.project import Project

_MOST_WORDS = 12
_SHORTEST_STEM = 3
_EXCERPT = 300  # characters
_AROUND = 20  # turns on either side


class FoundPassage(TypedDict):
    id: str
    kind: Kind
    client: str
    at: str
    excerpt: str
    settles: bool


class FoundPassages(TypedDict):
    passages: list[FoundPassage]  # those that settle something first, then the newest
    total: int


class Said(TypedDict):
    by: Speaker
    text: str
    settles: bool  # a Workset may quote it


class Turn(TypedDict):
    id: str
    turn: int
    at: str
    sentences: list[Said]
    places: list[str]  # the code that it was about, as anchors
    gist: str  # the words to start a claim from
    claims: list[Mention]  # those in use that cite it


class Conversation(TypedDict):
    id: str  # of the passage that was asked for
    kind: Kind
    client: str
    commit: str
    author: str
    forgotten: bool
    is_quoted: bool  # False if it is forgotten, or conversations are switched off
    length: int  # in turns
    turns: list[Turn]  # around that passage
    before: str | None  # a passage from which to read the turns that come before these
    after: str | None
    claims: list[Mention]  # that cite any of its turns, retired or not


@operation
def find_passages(project: Project, query: str, offset: int = 0, limit: int = 25) -> FoundPassages:
    """Those that have all the words, of which the last may be half written, or are about such a file."""
    store, limit = project.passages, checked_limit(limit)
    said = [word for word in words(query) if word_terms(word)][:_MOST_WORDS]
    if not (said and store.exists()):
        return {"passages": [], "total": 0}
    wanted = ["(" + " AND ".join(f'"{term}"' for term in word_terms(word)) + ")" for word in said]
    start = unaccented(said[-1]).lower()
    # What was typed may be longer than the stem in the index, so the text must bear such a match out.
    stems = {term for end in range(_SHORTEST_STEM, len(start)) for term in word_terms(start[:end])}
    begun = " OR ".join(f'"{stem}"*' for stem in stems or [start])
    matching = """(number IN (SELECT rowid FROM words WHERE words MATCH ?)
        OR number IN (SELECT rowid FROM words WHERE words MATCH ?) AND instr(lower(sentences), ?)
        OR number IN (SELECT passage FROM places WHERE instr('/' || lower(path), '/' || ?)))"""
    values = (
        " AND ".join([*wanted[:-1], f'({wanted[-1]} OR "{start}"*)']),
        " AND ".join([*wanted[:-1], f"({begun})"]),
        start,
        storable(query.strip().lower()) if re.search(r"[./]", query) else "/",
    )
    with store.explained(), store.reading():
        (total,) = store.db.execute(f"SELECT count(*) FROM passages WHERE {matching}", values).fetchone()
        order = f"ORDER BY firmness >= {FIRM} DESC, at DESC LIMIT ? OFFSET ?"
        found = store.select(f"{matching} {order}", *values, limit, min(max(offset, 0), total))
    return {"passages": [_found(one, said) for one in found], "total": total}


@operation
def read_conversation(project: Project, id: str) -> Conversation:
    """The conversation or commit message that a passage is from, around that passage."""
    passage, store = require_passage(project, id), project.passages
    with store.explained(), store.reading():
        every = store.turns(passage.source)
    if passage not in every:
        raise MemorixError("That conversation has just changed. Open it again.")
    first = max(0, every.index(passage) - _AROUND)
    end = first + 2 * _AROUND + 1
    forgotten, files = is_forgotten(project, passage.source), project.checkout().files
    return {
        "id": passage.id,
        "kind": passage.kind,
        "client": passage.client,
        "commit": passage.commit,
        "author": passage.author,
        "forgotten": forgotten,
        "is_quoted": not forgotten and bool(passage.commit or may_quote(project)),
        "length": len(every),
        "turns": [_turn(project, one, files) for one in every[first:end]],
        "before": every[first - 1].id if first else None,
        "after": every[end].id if end < len(every) else None,
        "claims": citing(project, every),
    }


def gist(passage: Passage) -> str:
    """What it settled, or else what the person said."""
    firm = [one.text for one in passage.sentences if one.firmness >= FIRM]
    return " ".join(firm or passage.said_by("person") or passage.said_by("agent"))


def _turn(project: Project, passage: Passage, files: Container[str]) -> Turn:
    places = [one for one in passage.places if one.path in files]
    specs = (spec_of(one.path, one.symbol) for one in places)
    return {
        "id": passage.id,
        "turn": passage.turn,
        "at": passage.at,
        "sentences": [
            {"by": one.by, "text": one.text, "settles": one.firmness >= FIRM} for one in passage.sentences
        ],
        "places": list(dict.fromkeys(specs)),
        "gist": gist(passage),
        "claims": citing(project, [passage], live=True),
    }


def _found(passage: Passage, said: list[str]) -> FoundPassage:
    starts = [word_terms(word)[0][:5] for word in said]
    held = [
        sum(start in one.text.lower() for start in starts) + one.firmness / 2 for one in passage.sentences
    ]
    best = held.index(max(held)) if held else 0
    return {
        "id": passage.id,
        "kind": passage.kind,
        "client": passage.client,
        "at": passage.at,
        "excerpt": one_line(
            "… " * bool(best) + " ".join(one.text for one in passage.sentences[best:]), _EXCERPT
        ),
        "settles": passage.is_firm,
    }
