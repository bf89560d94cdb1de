"""The disposable tables that hold folded claims, and the bounded ways to look one up."""

import heapq
import json
import math
import re
import sqlite3
from array import array
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from memorix.codegraph.verdicts import with_settings
from memorix.core.globs import EVERYWHERE
from memorix.core.languages import phrase_terms, prose_terms, translated_terms
from memorix.core.operations import operation_scope
from memorix.core.terms import is_unspaced
from memorix.core.text import storable
from memorix.knowledge.claims.claim import Claim, digest, fingerprint
from memorix.knowledge.claims.fold import State
from memorix.knowledge.claims.sources import tool_row

# A claim's `stamp` stands for its anchors, and is empty if it has none.
_FACETS_SCHEMA = """
CREATE TABLE IF NOT EXISTS facets (
    row INTEGER PRIMARY KEY, live INTEGER, draft INTEGER, questioned INTEGER, pinned INTEGER,
    kind TEXT, scope TEXT, day TEXT, touched_at TEXT, stamp TEXT);
CREATE INDEX IF NOT EXISTS facets_by_time ON facets (live, touched_at);
CREATE TABLE IF NOT EXISTS places (
    path TEXT, blob TEXT, row INTEGER, PRIMARY KEY (path, blob, row)) WITHOUT ROWID;
"""

DISPUTED = "(questioned OR row IN (SELECT row FROM conflicts))"
STANDINGS = {
    "in-use": "live = 1 AND NOT draft",
    "live": "live = 1",
    "disputed": f"live = 1 AND {DISPUTED}",
    "draft": "live = 1 AND draft",
    "pinned": "live = 1 AND pinned",
    "retired": "live = 0",
    "all": "1",
}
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

    def places(self, rows: Collection[int]) -> list[tuple[str, str, list[int]]]:
        """Each path that these rows are tied to and the blob that it was, with its rows."""
        query = f"SELECT path, blob, json_group_array(row) FROM places WHERE +{_AMONG} GROUP BY path, blob"
        found = self._db.execute(query, (json.dumps([*rows]),))
        return [(path, blob, json.loads(tied)) for path, blob, tied in found]

    def stamps(self) -> dict[int, str]:
        """Of the live claims that are anchored."""
        return dict(self._db.execute("SELECT row, stamp FROM facets WHERE +live AND stamp != ''"))

    def drafts(self) -> set[int]:
        return self._rows("facets WHERE +live AND draft")

    def unsettled(self) -> tuple[int, int]:
        """How many conflicts and how many drafts there are."""
        pairs = "SELECT count(*) FROM conflicts WHERE row < other"
        query = f"SELECT total(questioned) + ({pairs}), total(draft) FROM facets WHERE +live"
        conflicts, drafts = self._db.execute(query).fetchone()
        return int(conflicts), int(drafts)

    def days(self) -> list[tuple[str, int, int, int]]:
        """Each day on which claims were learned, with how many are in use, drafts, and retired."""
        counts = "sum(live AND NOT draft), sum(live AND draft), sum(NOT live)"
        return self._db.execute(f"SELECT day, {counts} FROM facets GROUP BY day").fetchall()

    def having(self, term: str) -> set[int]:
        return self._rows("keys WHERE key = ?", term)

    def starting(self, start: str, live: bool | None = None) -> set[int]:
        """The rows with a term that starts so; or, given a `name:` prefix, with such a key."""
        return self._rows(
            "keys WHERE key >= ?1 AND key < ?1 || char(1114111) AND (instr(?1, ':') OR NOT instr(key, ':'))"
            + ("" if live is None else f" AND live = {live:d}"),
            start,
        )

    def stemmed_from(self, word: str) -> set[int]:
        """The rows with a term that, but for its last letter, is how `word` starts: it may be its stem."""
        return self._rows(
            "keys WHERE key >= ?1 AND key < ?1 || char(1114111)"
            " AND instr(?2, substr(key, 1, length(key) - 1)) = 1",
            word[:3],
            word,
        )

    def wordings(self, rows: Collection[int] | None) -> list[tuple[int, str]]:
        """The text, the `when` and the anchored symbols of these rows, or of all."""
        said = "json_extract(state, '$.text') || ' ' || coalesce(json_extract(state, '$.when'), '')"
        symbols = "SELECT group_concat(json_extract(value, '$.symbol')) FROM json_each(state, '$.anchors')"
        query = f"SELECT row, coalesce({said} || ' ' || coalesce(({symbols}), ''), '') FROM claims"
        if rows is None:
            return self._db.execute(query).fetchall()
        return self._db.execute(f"{query} WHERE {_AMONG}", (json.dumps([*rows]),)).fetchall()

    def _rows(self, source: str, *values: str) -> set[int]:
        found = self._db.execute(f"SELECT json_group_array(row) FROM {source}", [*map(storable, values)])
        return set(json.loads(found.fetchone()[0]))

    def select(
        self, standing: str, equal: Mapping[str, str], among: Collection[int] | None, limit: int
    ) -> tuple[int, list[tuple[str, int]]]:
        """How many match, and the time and row of the latest."""
        conditions = [STANDINGS[standing], *(f"{column} = ?" for column in equal)]
        values = [storable(value) for value in equal.values()]
        if among is not None:
            conditions.append(_AMONG)
            values.append(json.dumps([*among]))
        matching = f"FROM facets WHERE {' AND '.join(conditions)}"
        (total,) = self._db.execute(f"SELECT count(*) {matching}", values).fetchone()
        latest = f"SELECT touched_at, row {matching} ORDER BY touched_at DESC, row DESC LIMIT ?"
        return total, self._db.execute(latest, (*values, min(limit, total))).fetchall()


def _places(claim: Claim) -> set[tuple[str, str, int]]:
    return {(storable(anchor.path), anchor.blob, claim.number) for anchor in claim.anchors if claim.live}


# A claim's row is the lowest number among its twins. `keys` holds search terms, and under a `name:` prefix
# everything else that a claim is looked up by.
SCHEMA = f"""{_FACETS_SCHEMA}
CREATE TABLE IF NOT EXISTS claims (
    row INTEGER PRIMARY KEY, identity TEXT UNIQUE, live INTEGER, terms TEXT, state TEXT);
CREATE TABLE IF NOT EXISTS members (id TEXT PRIMARY KEY, number INTEGER UNIQUE, row INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS keys (
    key TEXT, live INTEGER, row INTEGER, PRIMARY KEY (key, live, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS counts (key TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS conflicts (
    row INTEGER, other INTEGER, why TEXT, PRIMARY KEY (row, other)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, seq INTEGER, record TEXT);
"""
TABLES = ("claims", "members", "keys", "counts", "conflicts", "progress", "facets", "places")
_CLAIMS, _LENGTH = ":claims", ":length"  # totals in `counts`, beside the live claims that have each term
_SELECT = "SELECT row, state, EXISTS (SELECT 1 FROM conflicts c WHERE c.row = claims.row) FROM claims"
_SLICED_TERMS = 3
_LONG_RUN = 50  # claims, after which it pays to read all of a term's rows once
_MANY_POSTINGS = 400
_MOST_WARM = 30_000
_K1, _B = 1.2, 0.75


class Statistics(NamedTuple):
    """Over the live claims."""

    claims: int
    length: int
    frequency: Mapping[str, int]

    @property
    def average_length(self) -> float:
        return self.length / self.claims if self.length else 1.0

    def idf(self, term: str) -> float:
        having = self.frequency.get(term, 0)
        return math.log(1 + (self.claims - having + 0.5) / (having + 0.5))

    def bm25(self, weights: Mapping[str, float], counts: Mapping[str, int]) -> float:
        damping = _K1 * (1 - _B + _B * sum(counts.values()) / self.average_length)
        return sum(
            weights[term] * self.idf(term) * count * (_K1 + 1) / (count + damping)
            for term, count in counts.items()
            if term in weights
        )


class _Warm:
    """What a long run of writes has read, kept in step with what it writes."""

    def __init__(self) -> None:
        self.added = 0
        self.claims: dict[int, Claim | None] = {}
        self.rows: dict[str, array[int]] = {}  # of the live claims that have a term, rising


class Catalogue:
    def __init__(self, db: sqlite3.Connection, personal: bool) -> None:
        self.db = db
        self.facets = Facets(db)
        self.personal = personal  # of the user's ledger
        self._warm: _Warm | None = None

    @contextmanager
    def warmed(self, version: Callable[[], str]) -> Iterator[None]:
        """Inside a write transaction. The operation's next one goes on from it, unless others wrote."""

        def stamp() -> tuple[object, ...]:
            return self.db.execute("PRAGMA data_version").fetchone(), self.db.total_changes, version()

        with operation_scope() as scope:
            was, warm = scope.kept.pop(self, (None, None))
            self._warm = warm if warm and was == stamp() and len(warm.claims) < _MOST_WARM else _Warm()
            try:
                yield
                scope.kept[self] = stamp(), self._warm
                if self._is_long_run:  # a server is not to keep the readings of a whole team's claims
                    from memorix.knowledge.claims.compare.clauses import read

                    scope.callback(read.cache_clear)
            finally:
                self._warm = None

    def clear(self, tables: Iterable[str]) -> None:
        for table in tables:
            self.db.execute(f"DELETE FROM {table}")
        self._warm = self._warm and _Warm()

    def add(self, identity: str, state: State, numbers: Mapping[str, int]) -> Claim:
        if self.personal != (state.get("scope") == "user"):  # a claim's scope says which ledger has it
            state = {**state, "scope": "user" if self.personal else "project"}
        claim = _claim(min(numbers.values()), state, in_conflict=False)
        counts = claim_terms(claim)
        row = (claim.number, identity, claim.live, terms := json.dumps(counts), json.dumps(state))
        self.db.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?)", row)
        members = [(id_, number, claim.number) for id_, number in numbers.items()]
        self.db.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
        self.db.executemany("INSERT INTO keys VALUES (?, ?, ?)", _key_rows(claim))
        self.db.execute(
            "INSERT INTO keys SELECT key, ?, ? FROM json_each(?)", (claim.live, claim.number, terms)
        )
        self._count(claim, counts, 1)
        self.facets.add(claim)
        if warm := self._warm:
            warm.added += 1
            warm.claims[claim.number] = claim
            for term in warm.rows.keys() & counts.keys() if claim.live else ():
                insort(warm.rows[term], claim.number)
        return claim

    def remove(self, claim: Claim) -> None:
        counts = self.terms(claim.number)
        if warm := self._warm:
            for row in (claim.number, *self.rivals(claim.number)):
                warm.claims.pop(row, None)
            for term in warm.rows.keys() & counts.keys() if claim.live else ():
                del warm.rows[term][bisect_left(warm.rows[term], claim.number)]
        self.db.execute("DELETE FROM claims WHERE row = ?", (claim.number,))
        self.db.executemany("DELETE FROM members WHERE id = ?", [(id_,) for id_ in claim.ids])
        keys = [*_key_rows(claim), *((term, claim.live, claim.number) for term in counts)]
        self.db.executemany("DELETE FROM keys WHERE key = ? AND live = ? AND row = ?", keys)
        self.db.executemany(
            "DELETE FROM conflicts WHERE row = ? AND other = ?",
            [pair for other in self.rivals(claim.number) for pair in _both_ways(claim.number, other)],
        )
        self._count(claim, counts, -1)
        self.facets.remove(claim)
        self.db.executemany("DELETE FROM counts WHERE key = ? AND count = 0", [(term,) for term in counts])

    def add_conflict(self, row: int, other: int, why: str) -> None:
        """One direction of it: `why` speaks from the side of `row`."""
        self.db.execute("INSERT OR REPLACE INTO conflicts VALUES (?, ?, ?)", (row, other, storable(why)))
        if self._warm:
            self._warm.claims.pop(row, None)

    def rivals(self, row: int, limit: int = -1) -> dict[int, str]:
        """The rows in conflict with this one, and why."""
        return dict(self.db.execute("SELECT other, why FROM conflicts WHERE row = ? LIMIT ?", (row, limit)))

    def at(self, row: int) -> Claim | None:
        known = self._warm.claims if self._warm else {}
        if row not in known:
            known[row] = self._one("row = ?", row)
        return known[row]

    def claims(self, rows: Iterable[int]) -> list[Claim]:
        return [claim for row in rows if (claim := self.at(row))]

    def by_id(self, id_: str) -> Claim | None:
        return self._one("row = (SELECT row FROM members WHERE id = ?)", id_)

    def by_number(self, number: int) -> Claim | None:
        return self._one("row = (SELECT row FROM members WHERE number = ?)", number)

    def by_identity(self, identity: str) -> Claim | None:
        return self._one("identity = ?", identity)

    def by_prefix(self, prefix: str, limit: int) -> list[Claim]:
        query = "SELECT DISTINCT row FROM members WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2"
        return self.claims([row for (row,) in self.db.execute(query, (storable(prefix), limit))])

    def ids_beside(self, id_: str) -> list[str]:
        """The ids that sort just before and after this one."""
        query = (
            "SELECT (SELECT max(id) FROM members WHERE id < ?1), (SELECT min(id) FROM members WHERE id > ?1)"
        )
        return [other for other in self.db.execute(query, (id_,)).fetchone() if other]

    def rows(self, key: str, limit: int = -1, live: bool = True) -> list[int]:
        """Newest first."""
        query = "SELECT row FROM keys WHERE key = ? AND live = ? ORDER BY row DESC LIMIT ?"
        return [row for (row,) in self.db.execute(query, (storable(key), live, limit))]

    def keyed(self, key: str, limit: int = -1, live: bool = True) -> list[Claim]:
        return self.claims(self.rows(key, limit, live))

    def ever_keyed(self, key: str, limit: int = -1) -> list[Claim]:
        """The live ones, then the others."""
        return [*self.keyed(key, limit), *self.keyed(key, limit, live=False)]

    def keys_from(self, prefix: str, limit: int) -> list[str]:
        query = "SELECT DISTINCT key FROM keys WHERE key >= ?1 AND key < ?1 || char(1114111) LIMIT ?2"
        return [key for (key,) in self.db.execute(query, (storable(prefix), limit))]

    def terms_from(self, start: str, limit: int) -> list[str]:
        """The terms of live claims that start so."""
        query = "SELECT key FROM counts WHERE key >= ?1 AND key < ?1 || char(1114111) LIMIT ?2"
        return [term for (term,) in self.db.execute(query, (storable(start), limit))]

    def holding(self, wanted: Sequence[str], limit: int, live: bool) -> list[Claim]:
        """The newest claims whose text has all these words. It reads every claim, so terms come first."""
        edges = ("" if is_unspaced(word) else r"(?:\b|_)" for word in wanted)
        patterns = [
            re.compile(f"{edge}{re.escape(word)}{edge}", re.IGNORECASE)
            for word, edge in zip(wanted, edges, strict=True)
        ]
        query = "SELECT row, json_extract(state, '$.text') FROM claims WHERE live = ? ORDER BY row DESC"
        texts = self.db.execute(query, (live,)).fetchall()
        found = (row for row, text in texts if all(one.search(text or "") for one in patterns))
        return self.claims(islice(found, limit))

    def paths(self) -> list[str]:
        """Those that live claims are anchored to, other than claims that were only derived from commits."""
        query = """
            SELECT substr(key, 8)
            FROM (SELECT DISTINCT key FROM keys WHERE key > 'anchor:' AND key < 'anchor;') one
            WHERE NOT instr(key, '::') AND EXISTS (
                SELECT 1 FROM keys JOIN claims USING (row), json_each(state, '$.evidence')
                WHERE keys.key = one.key AND keys.live = 1 AND (json_extract(state, '$.pinned')
                    OR json_extract(value, '$[1]') != 'commit' OR json_extract(value, '$[2]') != 'derives'))
        """
        return [path for (path,) in self.db.execute(query)]

    def each(self, live: bool = True) -> Iterator[Claim]:
        """Oldest first, a page at a time."""
        after = 0
        query = f"{_SELECT} WHERE row > ? AND live = ? ORDER BY row LIMIT 1000"
        while page := self.db.execute(query, (after, live)).fetchall():
            yield from map(_decoded, page)
            after = page[-1][0]

    def newest(self, limit: int, before: int = 2**62) -> list[Claim]:
        query = f"{_SELECT} WHERE live AND row < ? ORDER BY row DESC LIMIT ?"
        return [_decoded(found) for found in self.db.execute(query, (before, limit))]

    def unsettled(self) -> list[Claim]:
        """The live claims that are drafts or disputed, found without decoding the rest."""
        query = f"{_SELECT} WHERE row IN (SELECT row FROM facets WHERE live AND (draft OR {DISPUTED}))"
        return [_decoded(found) for found in self.db.execute(f"{query} ORDER BY row")]

    def terms(self, row: int) -> dict[str, int]:
        found = self.db.execute("SELECT terms FROM claims WHERE row = ?", (row,)).fetchone()
        return json.loads(found[0]) if found else {}

    def statistics(self, wanted: Iterable[str]) -> Statistics:
        query = "SELECT counts.key, count FROM json_each(?) asked JOIN counts ON counts.key = asked.value"
        found = dict(self.db.execute(query, (json.dumps([_CLAIMS, _LENGTH, *wanted]),)))
        return Statistics(found.pop(_CLAIMS, 0), found.pop(_LENGTH, 0), found)

    def candidates(
        self,
        weights: Mapping[str, float],
        statistics: Statistics,
        limit: int,
        postings: int,
        live: bool = True,
    ) -> dict[int, float]:
        """The rows that share most with a query, and that share's weight, from at most `postings` entries.

        Rare terms are read whole, first. When the next would not fit, what is left goes to the newest
        entries of a few more: the common terms that follow would add little to any score.
        """
        having = statistics.frequency
        asked = sorted((having.get(term, 0), term) for term in weights if not live or term in having)
        read: list[tuple[Sequence[int], float]] = []
        sliced = 0
        for count, term in asked:
            if postings <= 0 or sliced == _SLICED_TERMS:
                break
            whole = count <= postings and not sliced
            rows = self._postings(term, postings if whole else postings // (_SLICED_TERMS - sliced), live)
            sliced += not whole
            postings -= len(rows)
            read.append((rows, weights[term]))
        is_much = live and self._is_long_run and sum(len(rows) for rows, _ in read) > _MANY_POSTINGS
        return (_best_in_arrays if is_much else _best)(read, limit)

    @property
    def _is_long_run(self) -> bool:
        return bool(self._warm and self._warm.added > _LONG_RUN)

    def _postings(self, term: str, limit: int, live: bool) -> Sequence[int]:
        if not (live and self._warm and self._is_long_run):
            return self.rows(term, limit, live)
        if term not in self._warm.rows:
            self._warm.rows[term] = array("q", reversed(self.rows(term)))
        return self._warm.rows[term][: -limit - 1 : -1]

    def _one(self, condition: str, value: object) -> Claim | None:
        found = self.db.execute(f"{_SELECT} WHERE {condition}", (value,)).fetchone()
        return _decoded(found) if found else None

    def _count(self, claim: Claim, counts: Mapping[str, int], sign: int) -> None:
        if claim.live:
            changes = {**dict.fromkeys((_CLAIMS, *counts), sign), _LENGTH: sign * sum(counts.values())}
            self.db.execute(
                "INSERT INTO counts SELECT key, value FROM json_each(?) WHERE 1"
                " ON CONFLICT (key) DO UPDATE SET count = count + excluded.count",
                (json.dumps(changes),),
            )


def _best(read: Sequence[tuple[Sequence[int], float]], limit: int) -> dict[int, float]:
    """The rows with the most weight in all. Of equals, the one that was read first comes first."""
    scores: dict[int, float] = {}
    for rows, worth in read:
        for row in rows:
            scores[row] = scores.get(row, 0.0) + worth
    return {row: scores[row] for row in heapq.nlargest(limit, scores, key=scores.__getitem__)}


def _best_in_arrays(read: Sequence[tuple[Sequence[int], float]], limit: int) -> dict[int, float]:
    """`_best`, for a long run of writes, which pays for importing NumPy."""
    import numpy as np

    every = np.concatenate([rows for rows, _ in read])
    rows, first, places = np.unique(every, return_index=True, return_inverse=True)
    scores = np.bincount(places, np.repeat([worth for _, worth in read], [len(own) for own, _ in read]))
    leading = np.flatnonzero(scores >= (np.partition(scores, -limit)[-limit] if len(scores) > limit else 0))
    best = leading[np.lexsort((first[leading], -scores[leading]))[:limit]]
    return dict(zip(rows[best].tolist(), scores[best].tolist(), strict=True))


def claim_terms(claim: Claim) -> dict[str, int]:
    """The terms of its text, and once each those that only its other fields have."""
    names = [anchor.symbol or anchor.path.rpartition("/")[2].partition(".")[0] for anchor in claim.anchors]
    labels = [claim.subject, claim.predicate, claim.value, claim.topic_key, *claim.alternatives, *claim.tags]
    labelled = " ".join(filter(None, [claim.when, *labels, *names]))
    return _terms_of(claim.text, labelled).copy()


@lru_cache(maxsize=8)  # a write asks to find a repeat, to index, and to find rivals
def _terms_of(text: str, labelled: str) -> dict[str, int]:
    whole = f"{text} {labelled}"
    others = [*prose_terms(labelled), *translated_terms(whole), *phrase_terms(whole)]
    return {**dict.fromkeys(others, 1), **Counter(prose_terms(text))}


def subject_key(claim: Claim) -> str | None:
    if claim.subject and claim.predicate:
        return "subject:" + digest(fingerprint(claim.subject), fingerprint(claim.predicate))
    return None


def line_keys(claim: Claim) -> list[str]:
    """Claims that share one of these are wordings of one matter, of which one should stand."""
    roots = (*claim.lineage, *(claim.ids if claim.corrected else ()))
    return [*([f"topic:{claim.topic_key}"] if claim.topic_key else []), *(f"line:{root}" for root in roots)]


def _key_rows(claim: Claim) -> list[tuple[str, bool, int]]:
    """All but its terms."""
    from memorix.knowledge.claims.compare.replacements import replacements  # a reader doesn't need it

    keys = {
        *line_keys(claim),
        *(f"anchor:{spec}" for anchor in claim.anchors for spec in (anchor.path, anchor.spec)),
        *(f"anchor:{one.path}" for one in with_settings(claim.anchors)),
        *(f"file:{name}" for anchor in claim.anchors for name in _base_names(anchor.path)),
        *(f"ends:{min(one.old)}" for one in replacements(claim.text)),
        *(f"glob:{glob}" for glob in claim.globs if glob != EVERYWHERE and not glob.startswith("!")),
        *(f"link:{other}" for other in claim.links),
        *(f"against:{dispute.against}" for dispute in claim.disputes if dispute.against),
        *(f"source:{item.source}" for item in claim.evidence),
        *(f"cites:{item.locator.partition('#')[0]}" for item in claim.evidence),
        *(f"known-as:{row.id.lower()}" for row in map(tool_row, claim.evidence) if row and row.id),
        *(f"said:{item.hash}" for item in claim.evidence if item.kind == "observation"),
        *filter(None, [subject_key(claim), "pinned:" * claim.pinned, "shared:" * claim.shared]),
        *(["waiting:"] if any(anchor.waiting for anchor in claim.anchors) else []),
        *(["archived:"] if claim.retired == "archived" else []),
        *(["unshared:"] if claim.unshared or (claim.scope == "team" and not claim.shared) else []),
    }
    live = claim.live
    return [(key, live, claim.number) for key in set(map(storable, keys))]


@lru_cache(maxsize=256)
def _base_names(path: str) -> tuple[str, str]:
    file = PurePosixPath(path.lower())
    return file.name, file.stem


def _decoded(found: tuple[Any, ...]) -> Claim:
    return _claim(found[0], json.loads(found[1]), found[2])


def _claim(row: int, state: Mapping[str, Any], in_conflict: bool) -> Claim:
    questioned = "retired" not in state and any(against is None for *_, against in state.get("disputes", ()))
    return Claim.from_state(state, number=row, disputed=bool(in_conflict or questioned))


def _both_ways(row: int, other: int) -> tuple[tuple[int, int], ...]:
    return (row, other), (other, row)
