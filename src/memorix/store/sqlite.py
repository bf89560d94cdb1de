"""Opens SQLite files and runs transactions on them."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorix.core import files

if TYPE_CHECKING:
    from sqlite_utils import Database

BUSY_SECONDS = 15.0
_MOST_WAITS = 8  # of that length, behind writers that keep finishing
_CHECKED_WHOLE_BELOW = 1_000_000  # bytes of a disposable file; above, damage is found where it is met
_UNWRITABLE = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM),
)


def connect(
    path: Path, *, wait: float | None = None, factory: type[sqlite3.Connection] = sqlite3.Connection
) -> sqlite3.Connection:
    """A connection in autocommit mode, to a file that only its owner can read."""
    if not path.exists():
        files.make_folder(path.parent, private=True)
        # Closing any descriptor of a file drops the process's locks on it, so only a new file is opened.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600))
    timeout = BUSY_SECONDS if wait is None else wait
    return sqlite3.connect(
        path, timeout=timeout, isolation_level=None, check_same_thread=False, factory=factory
    )


def peek(path: Path) -> sqlite3.Connection:
    """Reads a file that nobody is writing to, with no lock, no journal and no change to it."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True, isolation_level=None)


def tables(db: sqlite3.Connection) -> "Database":
    """sqlite-utils on this connection. It is slow to import, so a Workset or a hook must not come here."""
    from sqlite_utils import Database

    return Database(db, execute_plugins=False, recursive_triggers=False)


def begin(db: sqlite3.Connection, progress: Callable[[], object] | None = None) -> None:
    """Takes the write lock at once: a reader that upgrades later can fail without waiting.

    SQLite keeps no queue, so one of many writers can lose every turn. While `progress` changes, the holder is
    not stuck, and the wait starts again.
    """
    seen = progress() if progress else None
    for waits in range(1, _MOST_WAITS + 1):
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not (progress and is_busy(error)) or waits == _MOST_WAITS or seen == (seen := progress()):
                raise
        else:
            return


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    begin(db)
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


@contextmanager
def waiting(db: sqlite3.Connection, milliseconds: int) -> Iterator[None]:
    """Inside the block, the connection waits at least this long for another's lock."""
    (before,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {max(before, milliseconds)}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {before}")


@contextmanager
def locked(
    path: Path, wait: float | None = None, progress: Callable[[], object] | None = None
) -> Iterator[None]:
    """Excludes others who lock this empty file. It ends with its process, and does not nest."""
    with suppress(FileNotFoundError):
        if path.stat().st_size:  # SQLite would take what is in it for a corrupt database
            os.truncate(path, 0)
    with closing(connect(path, wait=wait)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        begin(lock, progress)
        yield


def copy(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """One transaction on each side."""

    def give_up(status: int, *_: int) -> None:  # Python would wait for a lock without end
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise failure(status, "database is locked")

    source.backup(target, progress=give_up)


def verify(db: sqlite3.Connection, check: str = "quick_check") -> None:
    """Raises what SQLite would on meeting the damage."""
    verdict = db.execute(f"PRAGMA {check}(1)").fetchone()[0]
    db.execute("PRAGMA shrink_memory")  # or the connection would keep the whole file
    if verdict != "ok":
        raise failure(sqlite3.SQLITE_CORRUPT, " ".join(verdict.replace("*", "").split()))


def failure(code: int, message: str) -> sqlite3.OperationalError:
    error = sqlite3.OperationalError(message)
    error.sqlite_errorcode = code
    return error


def is_busy(error: BaseException) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def is_corrupt(error: BaseException) -> bool:
    # SQLite's checks don't look inside a value, so damage there shows only when it is read.
    garbled = isinstance(error, sqlite3.Error) and str(error).startswith(("Could not decode", "malformed"))
    return garbled or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_unwritable(error: BaseException) -> bool:
    """Whether the disk is full or the folder read-only."""
    return isinstance(error, OSError) or _code(error) in _UNWRITABLE


def remedy(error: BaseException) -> str:
    """What to do about a file that could not be used."""
    if isinstance(error, OSError):
        return files.remedy(error)
    if _code(error) == sqlite3.SQLITE_FULL:
        return files.FULL
    if _code(error) == sqlite3.SQLITE_IOERR:
        return "The disk may be full, over a quota or failing: free some space."
    return files.READ_ONLY if is_unwritable(error) else "Check its permissions and the free space."


def open_disposable(path: Path, schema: str, *, mends_itself: bool = False) -> sqlite3.Connection:
    """Opens a file whose loss costs only time, and starts it afresh if it is corrupt.

    `schema` is a script of `CREATE ... IF NOT EXISTS` statements. Opening a file that already has them
    takes no write lock. Without one, its users make their tables as they go. That file, and one that
    `mends_itself`, empties itself under them when a statement meets damage.
    """
    mends_itself |= not schema
    try:
        return _open_with_schema(path, schema, mends_itself)
    except sqlite3.DatabaseError as error:
        # A file that was made for WAL mode elsewhere is of no use without shared memory.
        if not (is_corrupt(error) or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHMMAP):
            raise
    discard(path)
    return _open_with_schema(path, schema, mends_itself)


def discard(path: Path) -> None:
    # The file goes last, or its successor could be made beside the old log.
    for suffix in ("-wal", "-shm", "-journal", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


class _SelfEmptying(sqlite3.Connection):
    path: Path
    schema: str

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        with self._watched():
            return super().execute(sql, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:
        with self._watched():
            return super().executemany(sql, parameters)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if is_corrupt(error):
                _log("Starting %s afresh: %s", self.path, error)
                # In place, so that the processes that have it open are mended too.
                with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as empty:
                    self.rollback()
                    empty.executescript(self.schema)
                    copy(empty, self)
            raise


def _open_with_schema(path: Path, schema: str, mends_itself: bool) -> sqlite3.Connection:
    db = connect(path, factory=_SelfEmptying if mends_itself else sqlite3.Connection)
    if isinstance(db, _SelfEmptying):
        db.path, db.schema = path, schema
        db.text_factory = lambda text: text.decode(errors="replace")  # fetching a row must not fail
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            if db.execute("PRAGMA journal_mode").fetchone()[0] != "wal" and _shares_memory(path.parent):
                db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.executescript(schema)
            if path.stat().st_size < _CHECKED_WHOLE_BELOW:
                verify(db)
        except sqlite3.Error as error:
            # Switching to WAL does not wait for a lock, and several processes may start at once.
            if not is_busy(error) or time.monotonic() > deadline:
                db.close()
                raise
            time.sleep(0.01)
        else:
            return db


def _shares_memory(folder: Path) -> bool:
    """WAL mode needs a shared, writable mapping, which some network and virtual file systems refuse."""
    import mmap
    import tempfile

    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"\0")
            with mmap.mmap(file.fileno(), 1) as mapped:
                mapped[0] = 1
    except OSError as error:
        _log("No shared memory in %s, so no WAL mode: %s", folder, error)
        return False
    return True


def _log(message: str, *values: object) -> None:
    import logging  # which a hook with nothing to do is spared

    logging.getLogger(__name__).info(message, *values)


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
