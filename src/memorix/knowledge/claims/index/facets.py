"""The catalogue's narrow tables, by which claims are counted and filtered without decoding one."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence

from memorix.core.text import storable
from memorix.knowledge.claims.claim import Claim, digest

# A claim's `stamp` stands for its anchors, and is empty if it has none.
SCHEMA = """
CREATE TABLE IF NOT EXISTS facets (
    row INTEGER PRIMARY KEY, live INTEGER, draft INTEGER, questioned INTEGER, pinned INTEGER,
    kind TEXT, scope TEXT, day TEXT, touched_at TEXT, stamp TEXT);
CREATE INDEX IF NOT EXISTS facets_by_time ON facets (live, touched_at);
CREATE TABLE IF NOT EXISTS places (
    path TEXT, blob TEXT, row INTEGER, PRIMARY KEY (path, blob, row)) WITHOUT ROWID;
"""

DISPUTED = "(questioned OR row IN (SELECT row FROM conflicts))"
STANDINGS = {
    "in-use": "live = 1",
    "disputed": f"live = 1 AND {DISPUTED}",
    "draft": "live = 1 AND draft",
    "pinned": "live = 1 AND pinned",
    "retired": "live = 0",
    "all": "1",
}
_HAVING = "SELECT row FROM keys WHERE key BETWEEN ? AND ? AND NOT instr(key, ':')"
_AMONG = "row IN (SELECT value FROM json_each(?))"


class Facets:
    """A purged claim has none, and only a live one has places."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, claim: Claim) -> None:
        if claim.retired == "purged":
            return
        row = (
            *(claim.number, claim.live, claim.review in ("draft", "needs-review")),
            *(any(not dispute.against for dispute in claim.disputes), claim.pinned),
            *map(storable, (claim.kind, claim.scope, claim.observed_at[:10], claim.touched_at)),
            digest(repr(claim.anchors)) if claim.anchors else "",
        )
        self._db.execute("INSERT INTO facets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._db.executemany("INSERT INTO places VALUES (?, ?, ?)", _places(claim))

    def remove(self, claim: Claim) -> None:
        self._db.execute("DELETE FROM facets WHERE row = ?", (claim.number,))
        self._db.executemany("DELETE FROM places WHERE path = ? AND blob = ? AND row = ?", _places(claim))

    def places(self) -> list[tuple[str, str, list[int]]]:
        """Each anchored path and the blob that it was, with the rows that are tied to it."""
        query = "SELECT path, blob, json_group_array(row) FROM places GROUP BY path, blob"
        return [(path, blob, json.loads(rows)) for path, blob, rows in self._db.execute(query)]

    def stamps(self, rows: Collection[int]) -> dict[int, str]:
        return dict(self._db.execute(f"SELECT row, stamp FROM facets WHERE {_AMONG}", (json.dumps([*rows]),)))

    def days(self) -> list[tuple[str, int, int]]:
        """Each day on which claims were learned, with how many are live and how many are not."""
        return self._db.execute("SELECT day, sum(live), sum(NOT live) FROM facets GROUP BY day").fetchall()

    def select(
        self,
        standing: str,
        equal: Mapping[str, str],
        terms: Sequence[str],
        named: Collection[int],
        among: Collection[int] | None,
        limit: int,
    ) -> tuple[int, list[tuple[str, int]]]:
        """How many match, and the time and row of the latest.

        A row must have all `terms`, of which the last may be the start of one, or else be `named`.
        """
        conditions = [STANDINGS[standing], *(f"{column} = ?" for column in equal)]
        values = [storable(value) for value in equal.values()]
        if terms or named:
            having = " INTERSECT ".join([_HAVING] * len(terms))
            conditions.append(f"row IN ({having}{' UNION ' * bool(having)}SELECT value FROM json_each(?))")
            for place, term in enumerate(map(storable, terms), 1):
                values += [term, term + "\U0010ffff" * (place == len(terms))]
            values.append(json.dumps([*named]))
        if among is not None:
            conditions.append(_AMONG)
            values.append(json.dumps([*among]))
        matching = f"FROM facets WHERE {' AND '.join(conditions)}"
        (total,) = self._db.execute(f"SELECT count(*) {matching}", values).fetchone()
        latest = f"SELECT touched_at, row {matching} ORDER BY touched_at DESC, row DESC LIMIT ?"
        return total, self._db.execute(latest, (*values, min(limit, total))).fetchall()


def _places(claim: Claim) -> set[tuple[str, str, int]]:
    return {(storable(anchor.path), anchor.blob, claim.number) for anchor in claim.anchors if claim.live}
