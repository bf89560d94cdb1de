"""Where a worktree keeps shared events, and how one is read. The files may come from anyone's branch."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from memorix.codegraph.anchors import Anchor
from memorix.core.errors import MemorixError
from memorix.core.ids import new_id
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.core.text import conflict_line, decode, one_line
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import ARCHIVING, FORMAT, OPENING, blanked
from memorix.knowledge.workspace.folder import UnusableWorkspace, find_workspace
from memorix.store.ledger import Record, redacted
from memorix.store.records import Event

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.core.config import Settings
    from memorix.knowledge.sharing.uncommitted import Arrivals


FOLDER = "events"
_NAME = re.compile(r"([0-9a-z]+)\.([0-9a-z_-]+)\.json")


class Worktree(Protocol):
    """See `api.Project`."""

    @property
    def root(self) -> Path: ...
    @property
    def settings(self) -> Settings: ...
    def checkout(self) -> Checkout: ...


class EventFiles(NamedTuple):
    """The event files of one worktree at one moment."""

    root: Path
    blobs: Mapping[str, str]  # path -> an id of its content
    version: str


def name_of(event: Event) -> str:
    """Within the workspace. Nobody else's event can have it, so branches merge without a conflict."""
    return f"{FOLDER}/{event['claim'][0]}/{event['claim']}.{event['id']}.json"


def claim_of(path: str) -> str:
    """Empty if the file isn't named as an event's."""
    named = _NAME.fullmatch(path.rpartition("/")[2])
    return named[1] if named else ""


def event_files(
    root: Path, home: Path, settings: Settings, look: Callable[[], Checkout]
) -> EventFiles | None:
    """None if there are none. They come from git's listing, so that a warm call reads no folder."""
    try:
        workspace = find_workspace(root, home, settings) if settings.workspace else None
    except UnusableWorkspace:
        return None  # whoever opens the workspace says so
    if not workspace or not (workspace.root / FOLDER).is_dir():
        return None
    checkout = look()
    if EventFiles not in checkout.memo:
        folder = f"{workspace.shown(FOLDER)}/"
        blobs = {
            path: blob
            for path, blob in checkout.files.items()
            if path.startswith(folder) and path.endswith(".json")
        }
        # A commit may bring the code that an event's anchor waits for.
        version = digest(checkout.snapshot.revision or "", *blobs, *blobs.values())
        checkout.memo[EventFiles] = EventFiles(checkout.root, blobs, version) if blobs else None
    found: EventFiles | None = checkout.memo[EventFiles]
    return found


def read_event(root: Path, path: str) -> Event:
    """The event in a file, redacted. Raises unless the fold and the anchors can take it."""
    from memorix.knowledge.claims.validation import check_record

    if not claim_of(path):
        raise MemorixError("It is not named CLAIM.EVENT.json, as an event's file is.")
    check_record(event := _load(root, path))
    _require_shareable(event, path)
    clean: Event = redacted(event)
    if clean != event:  # an id that looks like a secret would no longer be one
        check_record(clean)
    return clean


def _load(root: Path, path: str) -> Event:
    from memorix.codegraph.files import Skipped, read_bytes

    try:
        text = decode(read_bytes(root, path, LARGEST_EVENT_FILE))
        loaded = json.loads(text)
    except Skipped as why:
        raise MemorixError(f"It is {why}.") from None
    except json.JSONDecodeError as error:
        if line := conflict_line(text):
            raise MemorixError(f"It has an unfinished merge at line {line}. Keep one side.") from None
        raise MemorixError(f"It is not JSON: line {error.lineno}: {error.msg.lower()}.") from None
    except (ValueError, RecursionError):
        raise MemorixError("It holds a number or a nesting that is too large.") from None
    if not isinstance(loaded, dict) or loaded.get("type") != "event":
        raise MemorixError('It is not an object of the type "event".')
    return cast("Event", loaded)


def _require_shareable(event: Event, path: str) -> None:
    if name_of(event).rpartition("/")[2] != path.rpartition("/")[2]:
        raise MemorixError("Its name doesn't match the claim and the id inside it.")
    if event["kind"] in ARCHIVING:
        raise MemorixError("Archiving is private, and can't be shared.")
    stated = event.get("set", {}) if event["format"] <= FORMAT else {}
    if stated and event["kind"] in OPENING and not stated.get("text"):
        raise MemorixError("It opens a claim, and has no text.")
    anchors = map(Anchor.from_json, stated.get("anchors") or ())
    if not all(is_inside(one.path) for anchor in anchors for one in (anchor, *anchor.grounds)):
        raise MemorixError("One of its anchors is no path inside the project.")


def is_inside(path: str) -> bool:
    is_rooted = path.startswith(("/", "\\")) or path[1:2] == ":"
    return not ("\0" in path or is_rooted or ".." in path.split("/") or len(path) > 4096)


# A file has either an `event` or a `fault`. Paths are JSON, which can carry any name.
# While an event waits for its code to be committed, `blob` ends in the version at which it was read.
SCHEMA = """
CREATE TABLE IF NOT EXISTS shared (path TEXT PRIMARY KEY, blob TEXT, claim TEXT, event TEXT, fault TEXT);
CREATE INDEX IF NOT EXISTS shared_by_claim ON shared (claim);
CREATE INDEX IF NOT EXISTS shared_faults ON shared (path) WHERE fault IS NOT NULL;
CREATE TABLE IF NOT EXISTS shared_progress (only INTEGER PRIMARY KEY, version TEXT, root TEXT);
"""
TABLES = ("shared", "shared_progress")


class SharedEvents:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._arrivals: Arrivals | None = None

    @property
    def version(self) -> str:
        """That of the files, once all of them are in."""
        found = self._db.execute("SELECT version FROM shared_progress").fetchone()
        return found[0] if found else ""

    @property
    def root(self) -> str | None:
        found = self._db.execute("SELECT root FROM shared_progress").fetchone()
        return json.loads(found[0]) if found else None

    def events(self, claim: str) -> list[Event]:
        return list({event["id"]: event for event in map(json.loads, self._stored(claim))}.values())

    def _stored(self, claim: str) -> list[str]:
        query = "SELECT event FROM shared WHERE claim = ? AND event IS NOT NULL ORDER BY path"
        return [event for (event,) in self._db.execute(query, (claim,))]

    def everything(self) -> Iterator[Record]:
        rows = self._db.execute("SELECT event FROM shared WHERE event IS NOT NULL").fetchall()
        return (json.loads(event) for (event,) in rows)

    def faults(self) -> dict[str, str]:
        query = "SELECT path, fault FROM shared WHERE fault IS NOT NULL ORDER BY path"
        return {json.loads(path): fault for path, fault in self._db.execute(query)}

    def backlog(self, files: EventFiles) -> list[tuple[str, list[str]]]:
        """Each claim with its paths that are new, changed or gone.

        Claims that we already serve come first, since until then we serve them wrongly.
        """
        rows = self._db.execute("SELECT json_group_array(json(path)), json_group_array(blob) FROM shared")
        held = dict(zip(*map(json.loads, rows.fetchone()), strict=True))
        held = {path: blob.removesuffix(f" {files.version}") for path, blob in held.items()}
        waiting: dict[str, list[str]] = {}
        for path in {path for path, _ in held.items() ^ files.blobs.items()}:
            waiting.setdefault(claim_of(path), []).append(path)
        known = {id_ for (id_,) in self._db.execute("SELECT id FROM members")}
        return sorted(waiting.items(), key=lambda item: (item[0] not in known, item[0]))

    def take(self, files: EventFiles, claim: str, paths: Sequence[str]) -> bool:
        """Reads these files of a claim anew. False if its events are as they were."""
        before = self._stored(claim)
        for path in paths:
            if path not in files.blobs:
                self._db.execute("DELETE FROM shared WHERE path = ?", (json.dumps(path),))
                continue
            blob = files.blobs[path]
            try:
                read = read_event(files.root, path)
                if not self._complete(read, files, path):
                    blob += f" {files.version}"
                event, fault = json.dumps(read), None
            except MemorixError as error:
                event, fault = None, one_line(str(error), 200)
            row = (json.dumps(path), blob, claim, event, fault)
            self._db.execute("INSERT OR REPLACE INTO shared VALUES (?, ?, ?, ?, ?)", row)
        return self._stored(claim) != before

    def _complete(self, event: Event, files: EventFiles, path: str) -> bool:
        """Gives its anchors the code that was uncommitted when it was shared. False while any still waits."""
        anchors = event.get("set", {}).get("anchors") if event["format"] <= FORMAT else None
        if not any("uncommitted" in anchor for anchor in anchors or ()):
            return True
        from memorix.knowledge.sharing.uncommitted import Arrivals

        self._arrivals = self._arrivals or Arrivals(files.root, path.rpartition(f"/{FOLDER}/")[0])
        settled = self._arrivals.complete(event, path)
        event["set"] = redacted(event["set"])
        return settled

    def reached(self, files: EventFiles, whole: bool) -> None:
        row = (files.version if whole else new_id(), json.dumps(str(files.root)))
        self._db.execute("INSERT OR REPLACE INTO shared_progress VALUES (1, ?, ?)", row)

    def rewrite(self, without: Callable[[Record], Record]) -> list[str]:
        """For a purge of our own, in all claims' events. Returns the claims that changed."""
        changed = []
        query = "SELECT path, claim, event FROM shared WHERE event IS NOT NULL"
        for path, claim, held in self._db.execute(query).fetchall():
            if (rest := without(event := json.loads(held))) != event:
                self._db.execute("UPDATE shared SET event = ? WHERE path = ?", (json.dumps(rest), path))
                changed.append(claim)
        return changed

    def blank(self, claim: str) -> None:
        """For a purge of our own: the files may keep the text, but the index must not."""
        query = "SELECT path, event FROM shared WHERE claim = ? AND event IS NOT NULL"
        for path, event in self._db.execute(query, (claim,)).fetchall():
            remains = json.dumps(blanked(json.loads(event)))
            self._db.execute("UPDATE shared SET event = ? WHERE path = ?", (remains, path))
