"""The file that holds a project's passages, with their index and how far each source has been read."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.limits import MOST_PASSAGES
from memorix.knowledge.passages.index import SCHEMA as INDEX_SCHEMA
from memorix.knowledge.passages.index import TURNS_BEFORE, PassageIndex, marks
from memorix.knowledge.passages.passage import FIRM, Passage, Place, Sentence
from memorix.store.sqlite import BUSY_SECONDS, connect, is_corrupt, remedy, transaction

NAME = "passages.db"
DAMAGED_NAME = "passages-damaged.db"
UNREAD_NAME = "passages-damaged-unread.db"  # until `salvaging` has been through it
SWEPT = "swept at"  # the note of when all transcripts were last looked at
COMMITS_READ = "commits read"  # the note of the heads whose history has been read
LATEST_COMMIT = "latest commit"  # the note of its time
_FORMAT = 1  # a change to the tables, the index's included, needs a new one and a migration
_READER_WAIT_MS = 1000
PASSAGES = """
CREATE TABLE IF NOT EXISTS passages (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, source TEXT NOT NULL, turn INTEGER NOT NULL,
    at TEXT NOT NULL, sentences TEXT NOT NULL, places TEXT NOT NULL, commit_id TEXT NOT NULL,
    author TEXT NOT NULL, errors TEXT NOT NULL,
    firmness REAL NOT NULL DEFAULT 0, reverses INTEGER NOT NULL DEFAULT 0)"""
# It has a rollback journal and overwrites what it deletes, so that an erased word is in no log or free page.
_SCHEMA = f"""
BEGIN IMMEDIATE;
{PASSAGES};
CREATE INDEX IF NOT EXISTS passages_in_order ON passages (source, turn);
CREATE INDEX IF NOT EXISTS passages_by_worth ON passages (firmness >= {FIRM}, at);
CREATE TABLE IF NOT EXISTS sources (
    key TEXT PRIMARY KEY, file TEXT, offset INTEGER, tail INTEGER, folder TEXT, served TEXT,
    evicted INTEGER, passed_over INTEGER);
CREATE INDEX IF NOT EXISTS sources_by_file ON sources (file);
CREATE TABLE IF NOT EXISTS other_files (file TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS erased (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
{INDEX_SCHEMA}
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
COLUMNS = "id, source, turn, at, sentences, places, commit_id, author, errors"
_log = logging.getLogger(__name__)


class Progress(NamedTuple):
    """How far a conversation has been read."""

    key: str
    file: str = ""  # empty if hooks gave it
    offset: int = 0
    tail: int = 0  # a hash of the bytes before the offset, which shows that the file has only grown
    folder: str = ""  # where it was at work
    served: str = "[]"  # JSON: the marks of the lines that we served it
    evicted: int = 0  # the last turn that a compaction took out of its context
    passed_over: int = 0  # lines


class PassageStore:
    """Reading makes no file. Every method but `writing` and `scrubbing` may raise `sqlite3.Error`."""

    def __init__(self, home: Path) -> None:
        self.path = home / NAME
        self._db: sqlite3.Connection | None = None
        self._file: int | None = None  # the inode that is open

    def exists(self) -> bool:
        """It also follows a file that was deleted or replaced."""
        if (file := self._inode()) != self._file:
            self.close()
        return file is not None

    def _inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            db = connect(self.path)
            try:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > _FORMAT:
                    raise sqlite3.NotSupportedError("a newer Memorix wrote it")
                db.executescript(
                    "PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF;" + _SCHEMA * (not version)
                )
            except sqlite3.Error:
                db.close()
                raise
            self._db, self._file = db, self.path.stat().st_ino
        return self._db

    @property
    def index(self) -> PassageIndex:
        return PassageIndex(self.db)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = self._file = None

    @contextmanager
    def explained(self) -> Iterator[None]:
        """A damaged file is set aside, and the next sweep takes from it what can be read."""
        self.exists()
        file = self._inode()
        try:
            yield
        except sqlite3.NotSupportedError as error:
            raise MemorixError(f"Cannot use {self.path}: {error}.", "Upgrade Memorix.") from error
        except (sqlite3.Error, OSError) as error:
            if not is_corrupt(error):
                raise MemorixError(f"Cannot use {self.path}: {error}.", remedy(error)) from error
            self.close()
            unread = self.path.with_name(UNREAD_NAME)
            with suppress(OSError):  # then the next to meet the damage does it
                if self._inode() == file:  # or another process has done it
                    self.path.replace(unread.with_name(DAMAGED_NAME) if unread.exists() else unread)
            raise MemorixError(
                f"The kept conversations in {self.path} were damaged.",
                "`memorix conversations` brings back what can be read, and an ingest reads the rest again.",
            ) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.explained(), transaction(self.db):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Inside it nothing changes. It waits only briefly for a writer."""
        self.db.executescript(f"PRAGMA busy_timeout = {_READER_WAIT_MS}; BEGIN")
        try:
            yield
        finally:
            self.db.rollback()
            self.db.execute(f"PRAGMA busy_timeout = {int(BUSY_SECONDS * 1000)}")

    # Passages.

    def put(self, passages: Sequence[Passage]) -> list[Passage]:
        """Adds turns of one source, in order, or replaces their earlier state. Returns those that are new.

        It leaves out what was erased, and the copy of a turn that another conversation has.
        """
        new = []
        for passage in passages:
            known = self.db.execute(
                "SELECT source, turn FROM passages WHERE id = ?", (passage.id,)
            ).fetchone()
            is_erased = self.db.execute("SELECT 1 FROM erased WHERE id = ?", (passage.id,)).fetchone()
            if is_erased or known not in (None, (passage.source, passage.turn)):
                continue
            self._delete("id = ?", passage.id)
            row = _row(passage)
            added = self.db.execute(f"INSERT INTO passages ({COLUMNS}) VALUES ({marks(row)})", row)
            self.index.add_words(added.lastrowid or 0, passage)
            new += [] if known else [passage]
        if passages:
            self._judge(passages[0].source, passages[0].turn - 1)
        return new

    def named(self, start: str) -> list[Passage]:
        """Those whose id starts so."""
        return self.select("id >= ? AND id < ? LIMIT 2", start, start + "~")

    def turns(self, source: str, first: int = 0, last: int = 2**31) -> list[Passage]:
        return self.select("source = ? AND turn BETWEEN ? AND ? ORDER BY turn", source, first, last)

    def last_turn(self, source: str) -> Passage | None:
        return next(iter(self.select("source = ? ORDER BY turn DESC LIMIT 1", source)), None)

    def select(self, condition: str, *values: object) -> list[Passage]:
        return [*self.numbered(condition, *values).values()]

    def numbered(self, condition: str, *values: object) -> dict[int, Passage]:
        rows = self.db.execute(f"SELECT number, {COLUMNS} FROM passages WHERE {condition}", values)
        return {number: passage_in(*row) for number, *row in rows}

    def hide(self, source: str) -> None:
        """Takes its passages out of the index, and keeps them."""
        for number in self.numbered("source = ?", source):
            self.index.remove_words(number)
            self.index.remove_thread(number)

    def show(self, source: str) -> None:
        self.put(self.turns(source))

    def rewrite(self, clean: Callable[[str], str]) -> None:
        """Applies `clean` to every sentence. The marks of the lines that were served go too."""
        self.db.execute("UPDATE sources SET served = '[]'")
        for (source,) in self.db.execute("SELECT DISTINCT source FROM passages").fetchall():
            was = self.numbered("source = ? ORDER BY turn", source)
            now = [
                replace(one, sentences=tuple(said._replace(text=clean(said.text)) for said in one.sentences))
                for one in was.values()
            ]
            if now != [*was.values()]:
                self._put_like(now, self.index.has(min(was)))

    def take_in(self, other: "PassageStore") -> None:
        """For a merge. What either had forgotten or erased stays so."""
        with other.explained():
            erased, sources = (
                other.db.execute(f"SELECT * FROM {table}").fetchall() for table in ("erased", "sources")
            )
            self.keep_out(erased)
            self.db.execute("DELETE FROM other_files")
            for progress in map(Progress._make, sources):
                if turns := other.numbered("source = ? ORDER BY turn", progress.key):
                    self.adopt(progress, [*turns.values()], other.index.has(min(turns)))
        self.trim()

    def keep_out(self, erased: Iterable[tuple[str]]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO erased VALUES (?)", erased)
        self._delete("id IN erased")

    def adopt(self, progress: Progress, turns: Sequence[Passage], is_shown: bool) -> None:
        """A conversation from another file, unless this one has it."""
        if not self.last_turn(progress.key):
            self._put_like(turns, is_shown)
            self.save(progress)

    def _put_like(self, passages: Sequence[Passage], is_shown: bool) -> None:
        self.put(passages)
        if not is_shown:
            self.hide(passages[0].source)

    def conversations(self) -> list[tuple[str, str, int]]:
        """Each with the time of its last turn and the number of turns, newest first."""
        spans = "SELECT source, max(at), count(*) FROM passages WHERE commit_id = '' GROUP BY source"
        return self.db.execute(f"{spans} ORDER BY 2 DESC").fetchall()

    def drop_commits(self) -> None:
        """The next ingest that may read the history reads all of it."""
        self._delete("commit_id != ''")
        self.set_note(COMMITS_READ, "")

    def drop(self, source: str) -> None:
        self._delete("source = ?", source)

    def erase(self, source: str) -> None:
        """Its passages' ids stay, so that no copy in a fork of the conversation brings them back."""
        self.db.execute("INSERT OR IGNORE INTO erased SELECT id FROM passages WHERE source = ?", (source,))
        self.db.execute("UPDATE sources SET served = '[]', folder = '' WHERE key = ?", (source,))
        self.drop(source)

    @contextmanager
    def scrubbing(self) -> Iterator[None]:
        """A write that erases. Once it counts, nothing is left in the index or in a damaged copy."""
        with self.writing():
            self.drop_damaged()
            yield
            self.index.rebuild()
        with self.explained():
            self.db.execute("VACUUM")

    def drop_damaged(self) -> None:
        for name in (UNREAD_NAME, DAMAGED_NAME):
            self.path.with_name(name).unlink(missing_ok=True)

    def trim(self) -> None:
        """Past the bound, the oldest go, and those that settle nothing go first."""
        if (excess := self.index.size() - MOST_PASSAGES) > 0:
            self._delete(f"TRUE ORDER BY firmness >= {FIRM}, at LIMIT ?", excess)

    def _delete(self, condition: str, *values: object) -> None:
        for (number,) in self.db.execute(f"SELECT number FROM passages WHERE {condition}", values).fetchall():
            self.index.remove_words(number)
            self.index.remove_thread(number)
            self.db.execute("DELETE FROM passages WHERE number = ?", (number,))

    def _judge(self, source: str, first: int) -> None:
        """From this turn on. What a turn settles depends on the turns before it, and on the reply to it."""
        from memorix.knowledge.passages.settling import judged, reverses

        turns = [
            *self.numbered("source = ? AND turn >= ? ORDER BY turn", source, first - TURNS_BEFORE).items()
        ]
        places = [at for at, (_, passage) in enumerate(turns) if passage.turn >= first]
        for at in places:
            number, passage = turns[at]
            before = [one for _, one in turns[max(0, at - TURNS_BEFORE) : at]]
            following = turns[at + 1][1] if at + 1 < len(turns) else None
            turns[at] = number, (passage := replace(passage, sentences=judged(passage, before, following)))
        for at in places:
            number, passage = turns[at]
            is_reversal = reverses(passage)
            self.db.execute(
                "UPDATE passages SET sentences = ?, firmness = ?, reverses = ? WHERE number = ?",
                (_json(passage.sentences), passage.firmness, is_reversal, number),
            )
            self.index.remove_thread(number)
            if passage.is_firm or is_reversal:
                around = [*turns[max(0, at - TURNS_BEFORE) : at], *turns[at + 1 : at + 2]]
                self.index.add_thread(number, passage, [] if passage.commit else around)

    # How far things have been read.

    def progress(self, key: str) -> Progress:
        row = self.db.execute("SELECT * FROM sources WHERE key = ?", (key,)).fetchone()
        return Progress(*row) if row else Progress(key)

    def save(self, progress: Progress) -> None:
        self.db.execute(f"INSERT OR REPLACE INTO sources VALUES ({marks(progress)})", progress)

    def offsets(self) -> dict[str, int | None]:
        """By transcript. It is None for one that is not ours to read."""
        others = "SELECT file, NULL FROM other_files"
        return dict(self.db.execute(f"SELECT file, offset FROM sources UNION ALL {others}"))

    def rule_out(self, files: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO other_files VALUES (?)", ((file,) for file in files))

    def note(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_note(self, name: str, value: str | float) -> None:
        self.db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))


def passage_in(id_: str, source: str, turn: int, at: str, *rest: str) -> Passage:
    said, places, commit, author, errors = rest
    try:
        sentences = tuple(Sentence(*one) for one in json.loads(said))
        tied = tuple(
            Place._make(tuple(part) if isinstance(part, list) else part for part in one)
            for one in json.loads(places)
        )
        return Passage(id_, source, int(turn), at, sentences, tied, commit, author, tuple(json.loads(errors)))
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError("malformed passage") from error


def _row(one: Passage) -> tuple[object, ...]:
    said, places, errors = map(_json, (one.sentences, one.places, one.errors))
    return one.id, one.source, one.turn, one.at, said, places, one.commit, one.author, errors


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
