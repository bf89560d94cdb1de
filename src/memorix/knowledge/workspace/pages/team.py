"""The conflicts that a fresh clone sees among the shared claims, though private events end them here."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import count

from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.conflicts import neighbours, note_conflicts
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.claims.index.catalogue import SCHEMA, Catalogue
from memorix.knowledge.claims.memory import Memory


def team_rivals(memory: Memory, shared: Sequence[Claim]) -> dict[str, list[Claim]]:
    """By claim id, for each conflict with a side that stands otherwise here. The index knows the others."""
    changed = {
        claim.id
        for claim in shared
        if (ours := memory.get(claim.id)) and (ours.unshared or ours.review != claim.review)
    }
    if not changed:
        return {}
    files, numbers = memory.shelf("project").shared, count(1)
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        catalogue, claims = Catalogue(db, personal=False), []
        for claim in shared:
            twins = {id_: events for id_ in claim.ids if identity(events := files.events(id_))}
            state = fold(event for events in twins.values() for event in events)
            claims.append(catalogue.add(claim.id, state, {id_: next(numbers) for id_ in twins}))
        for claim in claims:
            if claim.id in changed:
                note_conflicts(catalogue, claim, neighbours(catalogue, claim))
        return {
            claim.id: rivals
            for claim in claims
            if (rivals := catalogue.claims(catalogue.rivals(claim.number)))
        }
