"""What the activity file knows of claims: when they were served or used, and which worktree has their source.

It is disposable, and nothing here waits for its lock.
"""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from memorix.core.clock import Clock, timestamp
from memorix.core.redaction import redact
from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.store.ledger import redacted
from memorix.store.sqlite import transaction

_log = logging.getLogger(__name__)

_TABLES = (
    # In the order in which they were lived, which a clock that jumps doesn't change.
    "CREATE TABLE IF NOT EXISTS days (turn INTEGER PRIMARY KEY, day TEXT UNIQUE)",
    "CREATE TABLE IF NOT EXISTS claim_use (claim TEXT PRIMARY KEY, day TEXT, served_at TEXT) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS served (id INTEGER PRIMARY KEY, at TEXT, task TEXT, claims TEXT, shape TEXT)",
    "CREATE TABLE IF NOT EXISTS tasks_in_hand (caller TEXT PRIMARY KEY, at TEXT, task TEXT)",
    "CREATE TABLE IF NOT EXISTS tasks_of_use"
    " (id INTEGER PRIMARY KEY, claim TEXT, task TEXT, UNIQUE (claim, task))",
    "CREATE TABLE IF NOT EXISTS reflection (only INTEGER PRIMARY KEY, below INTEGER)",
)
_SERVED = "(SELECT * FROM served WHERE json_valid(claims))"  # damage inside a value passes SQLite's checks
_LOG_ENTRIES = 1000
_TASKS_OF_USE = 300
_TASK_CHARACTERS = 200
_JUST_SERVED = timedelta(hours=2)


class Serving(TypedDict):
    at: str
    task: str  # its start
    claims: dict[str, str]  # why each was served, by its id


class Shape(TypedDict):
    """What a Workset held beside claims. It quotes none, so a purge need not reach it."""

    tokens: int
    budget: int
    start: list[str]
    cautions: list[str]  # their kinds


class Usage:
    def __init__(self, db: sqlite3.Connection, clock: Clock) -> None:
        self.db = db
        self._clock = clock
        self._days: dict[str, int] | None = None  # how many days of use came after each

    def reload(self) -> None:
        self._days = None

    def count_day(self, claims: Iterable[str] = ()) -> None:
        """Counts today as a day of use for the project, and for these claims."""
        with self._recording(), self._writing():
            self._count_day(claims, served=False)

    def record_served(self, task: str, why: Mapping[str, str], shape: Shape | None = None) -> None:
        """Logs what was served for a task: the reason for each claim, by its id. It counts the day too."""
        with self._recording(), self._writing():
            self._count_day(why, served=True)
            if why or shape:
                reasons = json.dumps({id_: redact(reason) for id_, reason in why.items()})
                held = shape and json.dumps(redacted(shape))
                row = (timestamp(self._clock()), _start_of(task), reasons, held)
                last = self.db.execute("INSERT INTO served VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
                self.db.execute("DELETE FROM served WHERE id <= ?", (last - _LOG_ENTRIES,))

    def note_task(self, caller: str, task: str) -> None:
        """What this caller works on, until it states another task."""
        with self._recording(), self._writing():
            self.db.execute("DELETE FROM tasks_in_hand WHERE at < ?", (self._a_while_ago(),))
            row = (caller, timestamp(self._clock()), _start_of(task))
            self.db.execute("INSERT OR REPLACE INTO tasks_in_hand VALUES (?, ?, ?)", row)

    def task_in_hand(self, caller: str) -> str:
        query = "SELECT task FROM tasks_in_hand WHERE caller = ? AND at >= ?"
        return "".join(task for (task,) in _read(self.db, query, caller, self._a_while_ago()))

    def note_use(self, caller: str, claim: str) -> None:
        """The caller confirmed or opened the claim, so it belongs with the task that they have in hand.

        Some clients name their conversation to hooks and not to the server. Their latest then counts.
        """
        with self._recording(), self._writing():
            self.db.execute(
                "INSERT OR REPLACE INTO tasks_of_use (claim, task)"
                " SELECT ?1, task FROM tasks_in_hand WHERE instr(caller || '#', ?2 || '#') = 1 AND at >= ?3"
                " ORDER BY rowid DESC LIMIT 1",
                (claim, caller, self._a_while_ago()),
            )
            oldest = "(SELECT max(id) FROM tasks_of_use) - ?"
            self.db.execute(f"DELETE FROM tasks_of_use WHERE id <= {oldest}", (_TASKS_OF_USE,))

    def tasks_of_use(self) -> list[tuple[str, str]]:
        """Claims' ids, each with the start of a task in which it was confirmed or opened."""
        return _read(self.db, "SELECT claim, task FROM tasks_of_use ORDER BY id")

    def resume_point(self) -> int | None:
        """The number below which reflection has yet to examine the claims. None to start afresh."""
        return next((below for (below,) in _read(self.db, "SELECT below FROM reflection")), None)

    def resume_at(self, below: int | None) -> None:
        with self._recording(), self._writing():
            self.db.execute("INSERT OR REPLACE INTO reflection VALUES (1, ?)", (below,))

    def days_of_use(self) -> int:
        return len(self._used_days())

    def idle_days(self, claim: Claim) -> int:
        """The days on which the project was used since the claim was last served or written to."""
        days = self._used_days()
        # A teammate's or an imported claim may have been written on a day that wasn't used here.
        return min(
            days[last] if last in days else sum(day > last for day in days)
            for last in (claim.touched_at[:10], *(day for day, _ in self._use(claim)))
        )

    def just_served(self, claim: Claim) -> bool:
        since, until = (timestamp(self._clock() + span) for span in (-_JUST_SERVED, _JUST_SERVED))
        return any(served_at and since <= served_at <= until for _, served_at in self._use(claim))

    def is_served_since_written(self, claim: Claim) -> bool:
        return any(served_at and served_at > claim.touched_at for _, served_at in self._use(claim))

    def log(self, limit: int = _LOG_ENTRIES) -> list[Serving]:
        """What showed a claim, newest first."""
        query = f"SELECT at, task, claims FROM {_SERVED} WHERE claims != '{{}}' ORDER BY id DESC LIMIT ?"
        rows = _read(self.db, query, limit)
        return [{"at": at, "task": task, "claims": json.loads(claims)} for at, task, claims in rows]

    def worksets(self, limit: int) -> list[tuple[Serving, Shape]]:
        """Those that had something to say, newest first."""
        query = (
            f"SELECT at, task, claims, shape FROM {_SERVED} WHERE json_valid(shape) ORDER BY id DESC LIMIT ?"
        )
        return [
            ({"at": at, "task": task, "claims": json.loads(claims)}, json.loads(shape))
            for at, task, claims, shape in _read(self.db, query, limit)
        ]

    def erase(self, ids: Sequence[str]) -> None:
        """For a purge. Every task and learned command goes, since any of them may have quoted the text."""
        with self._writing():
            self.db.execute("UPDATE served SET task = ''")
            self.db.execute("DELETE FROM tasks_in_hand")
            self.db.execute("DELETE FROM tasks_of_use")
            self.db.execute("DROP TABLE IF EXISTS commands")
            self.db.executemany("DELETE FROM served WHERE instr(claims, ?)", [(id_,) for id_ in ids])
            self.db.executemany("DELETE FROM claim_use WHERE claim = ?", [(id_,) for id_ in ids])

    def _count_day(self, claims: Iterable[str], *, served: bool) -> None:
        now = timestamp(self._clock())
        self.db.execute(
            "INSERT OR REPLACE INTO days (day) SELECT ?1"
            " WHERE ?1 IS NOT (SELECT day FROM days ORDER BY turn DESC LIMIT 1)",
            (now[:10],),
        )
        self.db.executemany(
            "INSERT INTO claim_use VALUES (?1, ?2, ?3)"
            " ON CONFLICT (claim) DO UPDATE SET day = ?2, served_at = coalesce(?3, served_at)",
            [(id_, now[:10], now if served else None) for id_ in claims],
        )

    def _a_while_ago(self) -> str:
        return timestamp(self._clock() - _JUST_SERVED)

    def _used_days(self) -> dict[str, int]:
        if self._days is None:
            rows = _read(self.db, "SELECT day FROM days ORDER BY turn DESC")
            self._days = {day: later for later, (day,) in enumerate(rows)}
        return self._days

    @contextmanager
    def _recording(self) -> Iterator[None]:
        """Use that can't be recorded must not fail the caller."""
        try:
            yield
        except sqlite3.Error as error:
            _log.info("Use went unrecorded: %s", error)
        self.reload()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction(self.db):
            for table in _TABLES:
                self.db.execute(table)
            yield

    def _use(self, claim: Claim) -> list[tuple[str, str | None]]:
        query = "SELECT day, served_at FROM claim_use WHERE claim = ?"
        return [row for id_ in claim.ids for row in _read(self.db, query, id_)]


def _read(db: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    try:
        return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        _log.debug("No activity to read: %s", error)  # also before the first use
        return []


def _start_of(task: str) -> str:
    """Redacted with room to spare, since a cut through a secret would hide it from the rules."""
    return one_line(redact(task[: _TASK_CHARACTERS * 10]), _TASK_CHARACTERS)


_KEPT_SECONDS = 14 * 24 * 3600
_TABLE = "CREATE TABLE IF NOT EXISTS holdings (root BLOB PRIMARY KEY, at REAL, held TEXT, borrowed TEXT)"


class Holding(NamedTuple):
    held: set[str]  # the keys of versions of documents, and the ids of commits' claims
    borrowed: set[str]  # the ids of claims that stay for another worktree's sake alone


class Holdings:
    """What each worktree had at its last ingest, so that one doesn't retire what another still has.

    Without it, the ledger follows the next worktree that is ingested.
    """

    def __init__(self, activity: sqlite3.Connection, clock: Clock) -> None:
        self._db = activity
        self._clock = clock

    def note(self, root: Path, holding: Holding) -> None:
        now = self._clock().timestamp()
        lists = [json.dumps(sorted(names)) for names in holding]
        with suppress(sqlite3.Error):  # the next ingest notes it again
            self._db.execute(_TABLE)
            self._db.execute("DELETE FROM holdings WHERE at < ?", (now - _KEPT_SECONDS,))
            self._db.execute(
                "INSERT OR REPLACE INTO holdings VALUES (?, ?, ?, ?)", (os.fsencode(root), now, *lists)
            )

    def elsewhere(self, root: Path) -> set[str]:
        """What is held by the other worktrees that still exist and were ingested lately."""
        since = self._clock().timestamp() - _KEPT_SECONDS
        query = "SELECT root, held FROM holdings WHERE root != ? AND at >= ? AND json_valid(held)"
        rows = _read(self._db, query, os.fsencode(root), since)
        return {name for other, held in rows if os.path.lexists(other) for name in json.loads(held)}

    def without_borrowed(self, root: Path, claims: list[Claim]) -> list[Claim]:
        """A claim that someone has vouched for is theirs, in every worktree."""
        if not any(claim.derived for claim in claims):
            return claims
        query = "SELECT borrowed FROM holdings WHERE root = ? AND json_valid(borrowed)"
        borrowed = {id_ for (ids,) in _read(self._db, query, os.fsencode(root)) for id_ in json.loads(ids)}
        return [claim for claim in claims if not (claim.derived and claim.id in borrowed)]
