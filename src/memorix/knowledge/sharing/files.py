"""Where a worktree keeps shared events, and how one is read. The files may come from anyone's branch."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple, Protocol

from memorix.core.errors import MemorixError
from memorix.core.limits import LARGEST_EVENT_FILE
from memorix.core.text import conflict_line, decode
from memorix.knowledge.claims.claim import digest
from memorix.knowledge.claims.events import ARCHIVING, FORMAT, OPENING
from memorix.knowledge.workspace.folder import UnusableWorkspace, find_workspace
from memorix.store.ledger import Record, redacted

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout
    from memorix.core.config import Settings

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


def name_of(event: Record) -> str:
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


def read_event(root: Path, path: str) -> Record:
    """The event in a file, redacted. Raises unless the fold and the anchors can take it."""
    from memorix.codegraph.files import Skipped, read_bytes
    from memorix.knowledge.claims.records import check_record

    if not claim_of(path):
        raise MemorixError("It is not named CLAIM.EVENT.json, as an event's file is.")
    try:
        text = decode(read_bytes(root, path, LARGEST_EVENT_FILE))
        event = json.loads(text)
    except Skipped as why:
        raise MemorixError(f"It is {why}.") from None
    except json.JSONDecodeError as error:
        if line := conflict_line(text):
            raise MemorixError(f"It has an unfinished merge at line {line}. Keep one side.") from None
        raise MemorixError(f"It is not JSON: line {error.lineno}: {error.msg.lower()}.") from None
    except (ValueError, RecursionError):
        raise MemorixError("It holds a number or a nesting that is too large.") from None
    if not isinstance(event, dict) or event.get("type") != "event":
        raise MemorixError('It is not an object of the type "event".')
    check_record(event)
    if name_of(event).rpartition("/")[2] != path.rpartition("/")[2]:
        raise MemorixError("Its name doesn't match the claim and the id inside it.")
    if event["kind"] in ARCHIVING:
        raise MemorixError("Archiving is private, and can't be shared.")
    stated = event.get("set", {}) if event["format"] <= FORMAT else {}
    if stated and event["kind"] in OPENING and not stated.get("text"):
        raise MemorixError("It opens a claim, and has no text.")
    if not all(is_inside(anchor["path"]) for anchor in stated.get("anchors") or ()):
        raise MemorixError("One of its anchors is no path inside the project.")
    clean: Record = redacted(event)
    if clean != event:  # an id that looks like a secret would no longer be one
        check_record(clean)
    return clean


def is_inside(path: str) -> bool:
    return not ("\0" in path or PureWindowsPath(path).anchor or ".." in path.split("/") or len(path) > 4096)
