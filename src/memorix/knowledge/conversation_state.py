"""What hooks keep between the events of a conversation. It is disposable, and spans projects as they can."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from memorix.store.sqlite import open_disposable, transaction

NAME = "conversations.db"
FAILURES_NAME = "hook-failures.jsonl"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS conversations (key TEXT PRIMARY KEY, at REAL, state TEXT);
CREATE TABLE IF NOT EXISTS watchlists (root TEXT, kind TEXT, state TEXT, PRIMARY KEY (root, kind));
CREATE TABLE IF NOT EXISTS originals (key TEXT, place TEXT, state TEXT, PRIMARY KEY (key, place));
"""
# SQLite's checks don't look inside a value. A garbled conversation starts again, and `json` has a garbled
# watchlist count as damage to the file.
_SOUND = "(SELECT * FROM conversations WHERE json_valid(state))"
_MOST_ORIGINALS = 1000
_KEPT_SECONDS = 30 * 86_400
_MOST_TOUCHED = 40


class Tested(TypedDict):
    command: str
    runner: str
    arguments: list[str]
    folder: str
    detail: str
    tests: list[str]  # those that failed
    source: str  # its id in the ledger
    snapshot: str


class Work(TypedDict):
    """In one project."""

    files: list[str]  # edited, latest first
    failing: list[Tested]
    proof: list[Tested]  # the last failure that was fixed and the run that showed it, else the last pass
    claims: list[str]  # the starts of the ids of those that the agent stored


class SeenError(TypedDict):
    root: str
    at: float
    command: str
    lines: list[str]  # the telling ones
    is_answered: bool  # a claim has been stored since


# What last happened to a file, by the number of its turn: it was `read`, `edited`, `spoken` of in the agent's
# answer, or `shown` as a start. `line` is that of its last edit.
Touch = dict[str, int]


class Watched(NamedTuple):
    """What a worktree's watchlists were made from."""

    home: str
    version: str
    is_crowded: bool  # so many were stored that some match any task by chance


class Conversation:
    """It is no dataclass, since importing that module would add a tenth to the time of most hooks."""

    def __init__(self, stored: str = "{}") -> None:
        self.task = ""
        self.latest = ""  # the last request, if it followed up on the task
        self.told: dict[str, list[str]] = {}  # by reader: what is in its context
        self.tokens: dict[str, int] = {}  # by reader: added since the last compaction
        self.compacted = False  # and not yet reminded of its rules and task
        self.reminded = False  # since the last prompt
        self.waiting = ""  # a prompt that came by an event which can't carry its answer
        self.unsaid: list[str] = []  # what such an event called for
        self.errors: list[SeenError] = []  # of the task in hand, latest first
        self.turn: list[list[str]] = []  # its prompts and files, until it ends and is kept
        self.lesson = ""  # what there is to learn from
        self.asked = False  # for the lesson
        self.stored = False  # a claim, by the agent
        self.unsaved = False  # something happened since the last checkpoint
        self.projects: dict[str, Work] = {}
        self.prompts = 0  # so far
        self.touched: dict[str, dict[str, Touch]] = {}  # by root and path, latest last
        vars(self).update(item for item in json.loads(stored).items() if item[0] in vars(self))

    def touch(self, root: Path, path: str, kind: str, **more: int) -> None:
        files = self.touched.setdefault(str(root), {})
        files[path] = {**files.pop(path, {}), kind: self.prompts, **more}
        if len(files) > _MOST_TOUCHED:
            del files[next(iter(files))]

    def work(self, root: Path) -> Work:
        return self.projects.setdefault(str(root), Work(files=[], failing=[], proof=[], claims=[]))


class Conversations:
    def __init__(self, data_dir: Path) -> None:
        self._db = open_disposable(data_dir / NAME, _SCHEMA, mends_itself=True)

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> Conversation:
        row = self._db.execute(f"SELECT state FROM {_SOUND} WHERE key = ?", (key,)).fetchone()
        return Conversation(*row or ())

    def named(self, id_: str) -> Conversation:
        """By its client's id alone, which is all that the command line knows."""
        query = f"SELECT state FROM {_SOUND} WHERE substr(key, instr(key, '#') + 1) = ? ORDER BY at DESC"
        row = self._db.execute(query, (id_,)).fetchone()
        return Conversation(*row or ())

    @contextmanager
    def editing(self, key: str) -> Iterator[Conversation]:
        """Under the write lock, since an agent's parallel tool calls start hooks at once. Keep it short."""
        with transaction(self._db):
            yield (conversation := self.get(key))
            row = (key, time.time(), json.dumps(vars(conversation)))
            self._db.execute("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?)", row)

    def recent(self, limit: int) -> list[tuple[str, float, Conversation]]:
        rows = self._db.execute(f"SELECT key, at, state FROM {_SOUND} ORDER BY at DESC LIMIT ?", (limit,))
        return [(key, at, Conversation(state)) for key, at, state in rows]

    def watched(self, root: Path) -> Watched | None:
        return Watched(*found) if (found := self.watchlist(root, "watched")) else None

    def watchlist(self, root: Path, kind: str) -> Any:
        query = "SELECT json(state) FROM watchlists WHERE root = ? AND kind = ?"
        row = self._db.execute(query, (json.dumps(str(root)), kind)).fetchone()
        return json.loads(row[0]) if row else []

    def watchlists(self, root: Path) -> dict[str, Any]:
        query = "SELECT json_group_object(kind, json(state)) FROM watchlists WHERE root = ?"
        return dict(json.loads(self._db.execute(query, (json.dumps(str(root)),)).fetchone()[0]))

    def note_watched(self, root: Path, watched: Watched, lists: Mapping[str, Any]) -> None:
        rows = [
            (json.dumps(str(root)), kind, json.dumps(state))
            for kind, state in {**lists, "watched": watched}.items()
        ]
        with transaction(self._db):
            self._db.executemany("INSERT OR REPLACE INTO watchlists VALUES (?, ?, ?)", rows)

    def originals(self, key: str) -> dict[Path, dict[str, str]]:
        """By project and path, what stands for a file as it was before a turn edited it."""
        found: dict[Path, dict[str, str]] = {}
        query = "SELECT place, state FROM originals WHERE key = ? AND json_valid(place)"
        for place, state in self._db.execute(query, (key,)):
            root, path = json.loads(place)
            found.setdefault(Path(root), {})[path] = state
        return found

    def note_original(self, key: str, root: Path, path: str, state: str, anew: bool = False) -> None:
        query = f"INSERT OR {'REPLACE' if anew else 'IGNORE'} INTO originals VALUES (?, ?, ?)"
        self._db.execute(query, (key, json.dumps([str(root), path]), state))

    def drop_originals(self, key: str) -> None:
        self._db.execute("DELETE FROM originals WHERE key = ?", (key,))

    def forget_old(self) -> None:
        self._db.execute(
            "DELETE FROM originals WHERE rowid <= (SELECT max(rowid) FROM originals) - ?", (_MOST_ORIGINALS,)
        )
        self._db.execute("DELETE FROM conversations WHERE at < ?", (time.time() - _KEPT_SECONDS,))
        roots = self._db.execute("SELECT DISTINCT root FROM watchlists WHERE json_valid(root)").fetchall()
        gone = [row for row in roots if not Path(json.loads(row[0])).is_dir()]
        self._db.executemany("DELETE FROM watchlists WHERE root = ?", gone)


def erase_words(data_dir: Path) -> None:
    """For a purge: any prompt, test output or failure may have quoted the text."""
    from memorix.knowledge.claims.index.shelf import scrub

    (data_dir / FAILURES_NAME).unlink(missing_ok=True)
    if not (data_dir / NAME).exists():
        return
    with closing(Conversations(data_dir)) as conversations:
        conversations._db.execute("DELETE FROM conversations WHERE NOT json_valid(state)")
        for key, _, _ in conversations.recent(-1):
            with conversations.editing(key) as one:
                one.task = one.latest = one.waiting = one.lesson = ""
                one.errors, one.unsaid, one.turn = [], [], []
                for work in one.projects.values():
                    work["failing"], work["proof"] = [], []
        conversations._db.execute("DELETE FROM watchlists")
        conversations._db.execute("DELETE FROM originals")
        scrub(conversations._db)
