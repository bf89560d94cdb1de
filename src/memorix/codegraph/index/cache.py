"""Small results that are slow to work out again, in the index's SQLite file."""

import io
import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorix import __version__
from memorix.store.sqlite import discard, is_corrupt, open_disposable, transaction

_MOST_ROWS = 200_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value NOT NULL);"


class Cache:
    """Never waits and never fails: whatever goes wrong is a miss."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None

    def get(self, key: str) -> str | None:
        value: str | None = self.get_many([key]).get(key)
        return value

    def put(self, key: str, value: str) -> None:
        self.put_many([(key, value)])

    def get_many(self, keys: Sequence[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        try:
            for at in range(0, len(keys), 500):
                some = {_storable(key): key for key in keys[at : at + 500]}
                marks = ",".join("?" * len(some))
                rows = self._open().execute(f"SELECT key, value FROM cache WHERE key IN ({marks})", [*some])
                found.update((some[key], value) for key, value in rows)
        except (sqlite3.Error, OSError) as error:
            self._miss(error)
        return found

    def put_many(self, entries: Iterable[tuple[str, str | bytes]]) -> None:
        try:
            db = self._open()
            with transaction(db):
                rows = ((_storable(key), value) for key, value in entries)
                db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", rows)
                db.execute(
                    "DELETE FROM cache WHERE rowid <= (SELECT max(rowid) FROM cache) - ?", (_MOST_ROWS,)
                )
        except (sqlite3.Error, OSError, UnicodeEncodeError) as error:
            self._miss(error)

    def arrays(self, key: str, source: bytes, make: Callable[[], list[NDArray[Any]]]) -> list[NDArray[Any]]:
        """What `make` gives, which depends on `source` alone. Only the last is kept under a key."""
        seed = zlib.crc32(source + __version__.encode())
        file = io.BytesIO(kept := self.get_many([key]).get(key, b""))
        if file.read(4) == zlib.crc32(kept[4:], seed).to_bytes(4):
            return [np.load(file) for _ in range(file.read(1)[0])]
        made, file = make(), io.BytesIO()
        file.write(bytes([len(made)]))
        for array in made:
            np.save(file, array)
        self.put_many([(key, zlib.crc32(file.getvalue(), seed).to_bytes(4) + file.getvalue())])
        return made

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _open(self) -> sqlite3.Connection:
        if self._db is None:
            self._db = open_disposable(self._path, _SCHEMA)
            self._db.execute("PRAGMA busy_timeout = 0")
        return self._db

    def _miss(self, error: Exception) -> None:
        logging.getLogger(__name__).info("The index's cache did not serve: %s", error)
        if isinstance(error, sqlite3.Error) and is_corrupt(error):
            self.close()
            discard(self._path)


def _storable(key: str) -> str:
    """A key may hold a file name that is not UTF-8."""
    return key if key.isascii() else key.encode("unicode_escape").decode()
