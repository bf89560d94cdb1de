"""The precious file: an append-only sequence of JSON records, and the one place that writes to it."""

import json
import logging
import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from memorix.core.clock import Clock
from memorix.core.redaction import redact
from memorix.core.text import storable
from memorix.store import backups, faults, migrations
from memorix.store.backups import LEDGER_NAME as LEDGER_NAME
from memorix.store.records import Event
from memorix.store.sqlite import BUSY_SECONDS, begin, connect, discard, is_busy, is_corrupt, locked, verify

_log = logging.getLogger(__name__)

Record = dict[str, Any]  # of any type, which it names in `type`, with an `id`

STAGING_NAME = "restoring"  # the folder in which a restore builds its result
ERASURES = "erasures"  # the field that counts the purges which took words out of a record
_PAGE = 2000
_CHECKED_WHOLE_BELOW = 8_000_000  # bytes; above, damage is found where it is met
_NO_SECRET = re.compile(r"[0-9a-z_]{0,20}|[0-9]{4}-[0-9T:.-]{18}Z")  # our own words, ids and times


class Ledger:
    """Opened on first use. Reading one that doesn't exist yet finds nothing, and creates nothing."""

    def __init__(
        self,
        folder: Path,
        clock: Clock,
        steps: Sequence[migrations.Migration] | None = None,
        wait: float = BUSY_SECONDS,
    ) -> None:
        self.path = folder / LEDGER_NAME
        self._clock = clock
        self._steps = steps or migrations.MIGRATIONS
        self._wait = wait
        self._db: sqlite3.Connection | None = None
        self._inode = 0
        self._verified = False
        self._suspect = False  # a backup of it failed its checks

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._verified = None, False

    def last(self) -> tuple[int, str]:
        """The sequence number and id of the latest record."""
        if self._db and not self._db.in_transaction and self._replaced():
            self.close()
        rows = self._rows("SELECT seq, id FROM records ORDER BY seq DESC LIMIT 1")
        return (rows[0][0], rows[0][1]) if rows else (0, "")

    def since(self, seq: int, limit: int) -> list[tuple[int, str, str | None]]:
        """The sequence number, id and claim of the records from `seq` on."""
        return self._rows(
            "SELECT seq, id, claim FROM records WHERE seq >= ? ORDER BY seq LIMIT ?", seq, limit
        )

    def events(self, claim: str) -> list[Event]:
        return self._bodies("SELECT body FROM records WHERE claim = ?", claim)

    def number(self, claim: str) -> int:
        """The claim's local alias."""
        return int(self._rows("SELECT number FROM claim_numbers WHERE claim = ?", claim)[0][0])

    def number_taken(self, number: int) -> bool:
        return bool(self._rows("SELECT 1 FROM claim_numbers WHERE number = ?", number))

    def prefer_number(self, claim: str, number: int) -> bool:
        """Gives a claim that has no event yet this alias, if it is free."""
        statement = "INSERT OR IGNORE INTO claim_numbers (number, claim) VALUES (?, ?)"
        return self._change(statement, (number, claim))

    def record(self, type_: str, id_: str) -> Record | None:
        return next(
            iter(self._bodies("SELECT body FROM records WHERE type = ? AND id = ?", type_, id_)), None
        )

    def records(self, type_: str, key: str | None = None) -> list[Record]:
        """Proposals, runs and the like, oldest first: all of a type, or those with this `key`."""
        query = f"SELECT body FROM records WHERE type = ? AND {migrations.KEYED}"
        if key is None:
            return self._bodies(f"{query} ORDER BY seq", type_)
        return self._bodies(f"{query} AND {migrations.KEY} = ? ORDER BY seq", type_, storable(key))

    def everything(self) -> Iterator[Record]:
        return map(json.loads, self.lines(self.last()[0]))

    def erased_from(self) -> list[str]:
        """The claims from whose events a purge of another took something."""
        query = "SELECT DISTINCT claim FROM records WHERE claim NOT NULL AND json_extract(body, ?)"
        return [claim for (claim,) in self._rows(query, f"$.{ERASURES}")]

    def lines(self, last: int) -> Iterator[str]:
        """The records up to `last` as JSON. No lock is held between pages: a slow reader stops nobody."""
        for start in range(0, last, _PAGE):
            query = "SELECT body FROM records WHERE seq > ? AND seq <= ? ORDER BY seq"
            yield from (body for (body,) in self._rows(query, start, min(start + _PAGE, last)))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps every other writer out. The lock is a file of its own, so it works on a corrupt ledger."""
        if self.path.parent.name == faults.UNREGISTERED:
            raise faults.unregistered(self.path)
        with ExitStack() as stack:
            with self.explained():
                stack.enter_context(locked(self.path.with_suffix(".lock"), self._wait, self._modified))
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, on disk when it ends."""
        self._prepare()  # outside the lock, since a migration or a check takes long
        with self.held():
            with self.explained():
                if self._replaced():
                    self.close()
                db = self._open(create=True)
                assert db is not None
                begin(db)
            try:
                with self.explained():
                    # A newer release may have migrated it.
                    migrations.version(db, self.path, len(self._steps))
                yield
                with self.explained():
                    db.execute("COMMIT")
            finally:
                if self._db is db and db.in_transaction:
                    db.execute("ROLLBACK")

    def check(self) -> int:
        """Reads the whole file, and raises if it is damaged. Returns how many records it has."""
        with self.explained():
            return backups.check(db) if (db := self._open()) else 0

    def probe(self) -> None:
        """A write that reaches the disk and changes nothing."""
        if self.last()[0]:
            with self.writing():
                self._change("PRAGMA user_version = 0", ())
            return
        # An empty ledger would count as the project's memory when it gains a remote, so none is made.
        scratch = self.path.with_name("probe.db")
        with self.held(), self.explained():
            discard(scratch)
            with closing(connect(scratch)) as db:
                db.execute("PRAGMA user_version = 0")
            discard(scratch)

    def back_up(self, label: str) -> backups.Backup:
        with self.explained():
            return backups.take(self.path.parent, self._clock(), label)

    def back_up_if_due(self) -> None:
        """For after a write, which it never fails."""
        try:
            if backups.is_due(self.path.parent, self.last()[0], self._clock()):
                backups.take(self.path.parent, self._clock(), backups.AUTOMATIC)
        except (*faults.FAILURES, faults.LedgerError) as error:
            if not is_busy(error):  # another process is taking it
                _log.warning("The ledger was not backed up: %s. Run `memorix doctor`.", error)
                self._suspect = is_corrupt(error)
                self.close()  # its cache would hide the damage from the next check

    def append(self, record: Mapping[str, Any]) -> bool:
        """Adds a record, redacted. False if one with its id is there already."""
        claim = record["claim"] if record["type"] == "event" else None
        row = (record["type"], record["id"], claim, encoded(redacted(record)))
        added = self._change("INSERT OR IGNORE INTO records (type, id, claim, body) VALUES (?, ?, ?, ?)", row)
        if added and claim:
            self._change("INSERT OR IGNORE INTO claim_numbers (claim) VALUES (?)", (claim,))
        return added

    def blank(self, remains: Iterable[Mapping[str, Any]]) -> None:
        """Puts each of these in the place of the record with its id: for a purge, or a void diff."""
        for record in remains:
            row = (encoded(redacted(record)), record["type"], record["id"])
            self._change("UPDATE records SET body = ? WHERE type = ? AND id = ?", row)

    def scrub(self) -> None:
        """Leaves nothing that was blanked in the file's free space or in a backup."""
        with self.held(), self.explained():
            shutil.rmtree(self.path.with_name(STAGING_NAME), ignore_errors=True)  # of a killed restore
            if db := self._open():
                db.execute("VACUUM")
        if db:
            with self.explained():
                backups.start_over(self.path.parent, self._clock())

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except faults.FAILURES as error:
            raise self._explain(error) from error

    def _bodies(self, query: str, *values: object) -> list[Any]:
        try:
            return [json.loads(body) for (body,) in self._rows(query, *values)]
        except json.JSONDecodeError as error:
            raise self._explain(error) from error

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            db = self._db or self._open()
            return db.execute(query, values).fetchall() if db else []
        except faults.FAILURES as error:
            raise self._explain(error) from error

    def _change(self, statement: str, values: Sequence[object]) -> bool:
        assert self._db is not None and self._db.in_transaction
        try:
            return self._db.execute(statement, values).rowcount > 0
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _prepare(self) -> None:
        """Sees that a damaged file is not written to."""
        with self.explained():
            db = self._open(create=True)
            assert db is not None
            if self._suspect:
                backups.check(db)
            elif not self._verified and self.path.stat().st_size < _CHECKED_WHOLE_BELOW:
                verify(db)
            self._verified, self._suspect = True, False

    def _open(self, create: bool = False) -> sqlite3.Connection | None:
        if self._db:
            return self._db
        # Looked for first: a backup that appears later is of a ledger that another process has just made.
        has_backups = bool(backups.listed(self.path.parent))
        if self.path.with_name(faults.MERGED_NAME).exists():
            raise faults.merged(self.path)
        if not self.path.exists():
            if has_backups:
                raise faults.missing(self.path)
            if not create:
                return None
            if self.path.parent.name == faults.UNREGISTERED:
                raise faults.unregistered(self.path)
        db = connect(self.path, wait=self._wait)
        try:
            applied = migrations.version(db, self.path, len(self._steps))
            if not applied and has_backups:
                raise faults.missing(self.path)
            if not applied and not create:
                return None
            # The default rollback journal stays: before SQLite 3.51.3, a race in WAL mode can lose writes.
            # With it, only EXTRA keeps the last commit through a power cut.
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA temp_store = MEMORY")
            db.execute("PRAGMA cache_spill = OFF")  # a spill would lock readers out until the commit
            if applied < len(self._steps):
                migrations.migrate(db, self.path, self._steps, self._clock())
            self._db, self._inode = db, self.path.stat().st_ino
        finally:
            if self._db is None:
                db.close()
        return db

    def _replaced(self) -> bool:
        """Whether the file was deleted, merged away or had another put in its place since we opened it."""
        try:
            return self.path.stat().st_ino != self._inode or self.path.with_name(faults.MERGED_NAME).exists()
        except FileNotFoundError:
            return True

    def _modified(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None

    def _explain(self, error: Exception) -> faults.LedgerError:
        fault = faults.explained(error, self.path, self._wait)
        if isinstance(fault, faults.DamagedLedger):
            self.close()  # so that nothing it has cached outlives a restore
        return fault


def redacted(value: Any) -> Any:
    if isinstance(value, str):
        return _redacted_text(value)
    if isinstance(value, dict):
        return {_redacted_text(key): redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return value


@lru_cache(maxsize=4096)  # an import repeats the same keys, paths and anchored code on every line
def _redacted_text(text: str) -> str:
    return text if _NO_SECRET.fullmatch(text) else redact(text)


def encoded(record: Mapping[str, Any]) -> str:
    return storable(json.dumps(record, ensure_ascii=False, separators=(",", ":")))


def erasures(record: Mapping[str, Any]) -> int:
    return count if isinstance(count := record.get(ERASURES), int) else 0


def text_in(record: Mapping[str, Any], name: str) -> str:
    """Empty unless the field is text: an import may have brought a record of any shape."""
    return value if isinstance(value := record.get(name), str) else ""


def items_in(record: Mapping[str, Any], name: str, kind: type = str) -> list[Any]:
    """Those of a list that are of this kind."""
    value = record.get(name)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
