"""Finds where a claim index no longer says what its ledger says, and has it built again."""

import sqlite3

from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.fold import identity
from memorix.knowledge.claims.index.catalogue import claim_terms
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.store.sqlite import is_corrupt

_MOST_REFOLDED = 5000
_NO_RECORD = 2**62
_DAMAGED = "the file is damaged"

_TERMS = "SELECT term.key, live, row FROM claims, json_each(claims.terms) term"
_KEYS = "SELECT key, live, row FROM keys WHERE NOT instr(key, ':')"
_TALLIES = "SELECT key, count(*) FROM keys WHERE live AND NOT instr(key, ':') GROUP BY key"
_COUNTS = "SELECT key, count FROM counts WHERE NOT instr(key, ':')"
_DIFFERENCES = {
    "some claims can't be found by their words": f"{_TERMS} EXCEPT {_KEYS}",
    "some words lead to claims that don't have them": f"{_KEYS} EXCEPT {_TERMS}",
    "the counts of words are off": f"{_TALLIES} EXCEPT {_COUNTS}",
    "some ids lead to no claim": "SELECT row FROM members EXCEPT SELECT row FROM claims",
}


def drift(shelf: Shelf) -> str | None:
    """The first difference. Every table is read whole; of many claims, an even sample is folded again."""
    db = shelf.catalogue.db
    db.execute("BEGIN")
    try:
        if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            return _DAMAGED
        for difference, query in _DIFFERENCES.items():
            if db.execute(f"{query} LIMIT 1").fetchone():
                return difference
        found = _against_ledger(shelf)
        # What another process has just appended is no drift.
        return found if shelf.progress() == shelf.ledger.last() else None
    except sqlite3.DatabaseError as error:
        if not is_corrupt(error):
            raise
        return _DAMAGED
    finally:
        db.execute("ROLLBACK")


def rebuild(shelf: Shelf) -> None:
    """In place where the file is sound, so that a running server sees the new tables too."""
    if drift(shelf) == _DAMAGED:
        shelf.discard_index()
    else:  # as if the ledger had been replaced
        shelf.catalogue.db.execute("INSERT OR REPLACE INTO progress VALUES (1, ?, '')", (_NO_RECORD,))
    shelf.catch_up()


def _against_ledger(shelf: Shelf) -> str | None:
    catalogue = shelf.catalogue
    members = dict(catalogue.db.execute("SELECT id, row FROM members"))
    recorded = {claim for *_, claim in shelf.ledger.since(1, -1) if claim}
    if any(identity(shelf.events(id_)) for id_ in recorded - members.keys()):
        return "some of the ledger's claims are missing"
    rows = sorted(set(members.values()))
    for held in catalogue.claims(rows[:: len(rows) // _MOST_REFOLDED + 1]):
        if not (events := shelf.history(held)):
            return "some claims are not in the ledger"
        true = Claim.from_state(shelf.wordings.view(held.ids).state(events), number=held.number)
        if (held.text, held.live, catalogue.terms(held.number)) != (true.text, true.live, claim_terms(true)):
            return "some claims differ from the ledger's"
    return None
