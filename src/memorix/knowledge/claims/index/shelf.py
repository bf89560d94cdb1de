"""One ledger and this worktree's shared events, with the catalogue that is kept in step with both.

Each worktree has an index file of its own, since shared events and wordings differ between them.
"""

from __future__ import annotations

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.core.clock import Clock
from memorix.core.errors import MemorixError
from memorix.core.operations import operation_scope
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.fold import identity
from memorix.knowledge.claims.index import catalogue, wordings
from memorix.knowledge.claims.index.catalogue import SCHEMA, TABLES, Catalogue
from memorix.knowledge.claims.index.wordings import HeldEvents, View, Wordings, state_of
from memorix.knowledge.sharing import event_files
from memorix.knowledge.sharing.event_files import EventFiles, SharedEvents
from memorix.store.ledger import Ledger
from memorix.store.records import Event
from memorix.store.sqlite import (
    BUSY_SECONDS,
    begin,
    connect,
    copy,
    discard,
    is_busy,
    is_unwritable,
    open_disposable,
    peek,
    transaction,
)

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout


# Raise the number when the tables, the fold, the terms or the comparison change: the files are then rebuilt.
_STEM = "index-claims-v12"
_SCHEMA = catalogue.SCHEMA + event_files.SCHEMA + wordings.SCHEMA


def index_path(folder: Path, worktree: Path | None) -> Path:
    return folder / (f"{_STEM}-{digest(str(worktree))[:12]}.db" if worktree else f"{_STEM}.db")


def open_index(path: Path) -> sqlite3.Connection:
    db = open_disposable(path, _SCHEMA)
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -64000")
    return db


def in_memory(path: Path, opened: sqlite3.Connection | None) -> sqlite3.Connection:
    """Stands in for an index that can't be written to, starting from as much of it as can be read."""
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    try:
        log = path.with_name(f"{path.name}-wal")
        if opened:
            copy(opened, db)
        elif not (log.exists() and log.stat().st_size):  # or the file alone may be torn
            with closing(peek(path)) as source:
                copy(source, db)
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).info("The claim index starts empty: %s", error)
    db.executescript(_SCHEMA)
    return db


def indexes(folder: Path) -> list[Path]:
    return [*folder.glob(f"{_STEM}.db"), *folder.glob(f"{_STEM}-*.db")]


def discard_other_formats(folder: Path) -> None:
    for older in set(folder.glob("index-claims-v*.db")) - set(indexes(folder)):
        discard(older)


def seed(path: Path) -> None:
    """Starts a worktree's index as a copy of the largest, so that only the difference is folded.

    It then removes the indexes of worktrees that are gone.
    """
    draft = path.with_name(f"index-claims-vseed-{os.getpid()}.db")
    try:
        others = sorted(indexes(path.parent), key=lambda other: other.stat().st_size)
        if others:
            with closing(connect(others[-1])) as source, closing(connect(draft)) as db:
                copy(source, db)
                db.execute("DELETE FROM shared_progress")
            os.link(draft, path)  # fails if another process was quicker
        else:
            discard_other_formats(path.parent)
        for other in others:
            with closing(open_index(other)) as db:
                root = event_files.SharedEvents(db).root
            if root and not Path(root).exists():
                discard(other)
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).info("No index was copied for this worktree: %s", error)
    finally:
        discard(draft)


_log = logging.getLogger(__name__)

_STEP = 200  # records
_SHARED_STEP = 100  # claims; one step is taken however long it needs, so a small team's are never partial
_LONGEST_HOLD = 1.0  # seconds for which one process keeps the write lock while catching up
_READER_WAIT = 0.25


class Shelf:
    def __init__(self, folder: Path, clock: Clock, personal: bool, root: Path | None = None) -> None:
        """`root` is the worktree whose shared events and code it follows."""
        self.folder = folder
        self.personal = personal
        self.scope = "user" if personal else "project"
        self.ledger = Ledger(folder, clock)
        self.index = index_path(folder, root)
        self.files: EventFiles | None = None
        self._root = root
        self._checkout: Callable[[], Checkout] | None = None
        self._clock = clock
        self._catalogue: Catalogue | None = None
        self._backlog: tuple[object, list[tuple[str, list[str]]]] = None, []  # of the shared files
        self._in_memory = False  # the catalogue is, because its file can't be written to

    @property
    def catalogue(self) -> Catalogue:
        if self._catalogue is None:
            if self._root and not self.index.exists():
                seed(self.index)
            try:
                self._catalogue = Catalogue(open_index(self.index), self.personal)
            except (sqlite3.Error, OSError) as error:
                return self._move_to_memory(error)
        return self._catalogue

    @property
    def shared(self) -> SharedEvents:
        return SharedEvents(self.catalogue.db)

    @property
    def wordings(self) -> Wordings:
        return Wordings(self.catalogue.db, self._history_of)

    def see(self, files: EventFiles | None, checkout: Callable[[], Checkout]) -> None:
        """From now on the catalogue follows these event files too, and the code that claims have followed."""
        self.files, self._checkout = files, checkout

    def follow(self, checkout: Checkout) -> None:
        """Gives claims the wordings that this code bears out, within a transaction of the catalogue's."""
        wordings = self.wordings
        if wordings.has_code_changes() and wordings.progress()[0] != (stamp := self._stamp(checkout)):
            self.refold(wordings.follow(checkout, stamp))

    def close(self) -> None:
        self.ledger.close()
        if self._catalogue:
            self._catalogue.db.close()
        self._catalogue, self._in_memory = None, False

    def discard_index(self) -> None:
        self.close()
        discard(self.index)
        if self._root:  # a copy of another index may be where the damage came from
            open_index(self.index).close()

    def progress(self) -> tuple[int, str]:
        """The last record that the catalogue has taken in."""
        return self.catalogue.db.execute("SELECT seq, record FROM progress").fetchone() or (0, "")

    def version(self) -> str:
        return self.progress()[1] + (self.shared.version if self.files else "") + self.wordings.progress()[1]

    @operation_scope()
    def catch_up(self, seconds: float | None = None) -> bool:
        """Takes in what is new in the ledger and the files. With `seconds`, may give up and return False."""
        deadline = None if seconds is None else time.monotonic() + seconds
        # Under a steady stream of writes, it is enough to reach what was there when we were asked.
        goal = self.ledger.last()
        before = None
        while not self._has_reached(goal):
            if before is not None and deadline is not None and time.monotonic() >= deadline:
                return False
            before = self.version()
            checkout = self._code()  # before the lock is taken
            try:
                with (
                    self._waiting(BUSY_SECONDS if deadline is None else _READER_WAIT),
                    transaction(self.catalogue.db),
                    self.catalogue.warmed(self.version),
                ):
                    until = min(time.monotonic() + _LONGEST_HOLD, deadline or float("inf"))
                    self.absorb(until)
                    self._absorb_files(until)
                    if checkout:
                        self.follow(checkout)
                    goal = min(goal, self.ledger.last())
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    self._move_to_memory(error)
                elif deadline is None and self.version() == before:
                    raise
        return True

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds both files, so that what a writer looks up is still so when it appends."""
        self.catch_up()
        try:
            begin(self.catalogue.db, self.version)
        except sqlite3.OperationalError as error:
            begin(self._move_to_memory(error).db)
        db = self.catalogue.db
        try:
            with self.ledger.writing(), self.catalogue.warmed(self.version):
                self.absorb()
                yield
                self.absorb()
            try:
                db.execute("COMMIT")
            except sqlite3.Error as error:
                _log.warning("The write is safe in the ledger; the claim index will catch up: %s", error)
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")
        self.ledger.back_up_if_due()

    def absorb(self, until: float | None = None, near: Sequence[Claim] | None = None) -> None:
        """Folds the claims that have new events in the ledger, within a transaction of the catalogue's.

        `near` spares the search for neighbours when the writer has just made it.
        """
        reached = self.progress()
        if not self._is_of_ledger(reached):  # a backup took the ledger's place
            self.catalogue.clear((*TABLES, *event_files.TABLES, *wordings.TABLES))
            reached = (0, "")
        while records := self.ledger.since(reached[0] + 1, _STEP):
            touched = dict.fromkeys(claim for *_, claim in records if claim)
            self.refold(touched, near)
            reached = records[-1][:2]
            self.catalogue.db.execute("INSERT OR REPLACE INTO progress VALUES (1, ?, ?)", reached)
            if len(records) < _STEP or (until is not None and time.monotonic() >= until):
                return

    def refold(self, ids: Iterable[str], near: Sequence[Claim] | None = None) -> None:
        """Folds these claims anew, within a transaction of the catalogue's."""
        self._refold(self.catalogue, ids, self._for_folding, near)

    def events(self, id_: str) -> list[Event]:
        """Ours and the team's."""
        return self._held(id_).all

    def history(self, claim: Claim) -> list[Event]:
        return [event for id_ in claim.ids for event in self.events(id_)]

    def precedents(self, claim: Claim) -> list[Event]:
        """What a new event follows. No teammate's event stands for others, since it may never be merged."""
        held = [self._held(id_) for id_ in claim.ids]
        own = {event["id"]: event for one in held for event in one.own}
        shared: list[Event] = [{**event, "follows": []} for one in held for event in one.shared]
        return [*shared, *own.values()]

    def own_id(self, claim: Claim) -> str:
        """The twin to add an event to: ours if there is one, since a teammate's leaves with its branch."""
        return next((id_ for id_ in claim.ids if claim.twins and self._held(id_).is_ours), claim.id)

    @contextmanager
    def as_of(self, moment: str, claims: Iterable[Claim]) -> Iterator[Catalogue]:
        """A catalogue of these claims alone, from the events that had happened by `moment`."""

        def known(id_: str) -> HeldEvents:
            return HeldEvents(
                *([event for event in part if event["at"] <= moment] for part in self._held(id_))
            )

        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(SCHEMA)
            past = Catalogue(db, self.personal)
            self._refold(past, [id_ for claim in claims for id_ in claim.ids], known)
            yield past

    def scrub(self) -> None:
        """After a purge: leaves nothing of it in free pages, journals, backups or any worktree's index."""
        self.ledger.scrub()
        discard_other_formats(self.folder)
        for path in set(indexes(self.folder)) - {None if self._in_memory else self.index}:
            with closing(Shelf(self.folder, self._clock, self.personal)) as other:
                other.index = path
                other.catch_up()
                if other._in_memory:
                    other.discard_index()
                    continue
                scrub(other.catalogue.db)
        scrub(self.catalogue.db)

    def _move_to_memory(self, error: Exception) -> Catalogue:
        """So that a full disk or a read-only folder stops no reading. Any other error is raised."""
        if self._in_memory or not is_unwritable(error):
            raise error
        _log.info("Keeping the claim index in memory: %s", error)
        on_disk = self._catalogue.db if self._catalogue else None
        self._catalogue = Catalogue(in_memory(self.index, on_disk), self.personal)
        self._in_memory = True
        if on_disk:
            on_disk.close()
        return self._catalogue

    def _has_reached(self, goal: tuple[int, str]) -> bool:
        reached = self.progress()
        if not (reached == goal or (reached > goal and self._is_of_ledger(reached))):
            return False
        if self._event_files and self.shared.version != self._event_files.version:
            return False
        checkout = self._code()
        return not checkout or self.wordings.progress()[0] == self._stamp(checkout)

    @property
    def _event_files(self) -> EventFiles | None:
        """A worktree that has none may have had some, or have copied its index from one that has."""
        return self.files or (EventFiles(self._root, {}, "none") if self._root and self._checkout else None)

    def _code(self) -> Checkout | None:
        """None where no claim's wording depends on it."""
        return self._checkout() if self._checkout and self.wordings.has_code_changes() else None

    def _stamp(self, checkout: Checkout) -> str:
        return f"{checkout.snapshot.id} {self.progress()[1]} {self.shared.version}"

    def _history_of(self, id_: str) -> list[Event]:
        claim = self.catalogue.by_id(id_)
        return self.history(claim) if claim else self.events(id_)

    def _is_of_ledger(self, reached: tuple[int, str]) -> bool:
        return reached[0] == 0 or [record[:2] for record in self.ledger.since(reached[0], 1)] == [reached]

    def _absorb_files(self, until: float) -> None:
        """A claim's files come in together, so it is never served without what retired it."""
        files, shared = self._event_files, self.shared
        if not files or shared.version == files.version:
            return
        # Each unfinished step leaves a version of its own, so this one says that nobody has gone on since.
        stamp, backlog = self._backlog
        backlog = backlog if stamp == (files.version, shared.version) else shared.backlog(files)
        # A fresh clone has no ledger, and would look for one on disk at each claim.
        held_by = (
            self._for_folding if self.ledger.last()[0] else lambda id_: HeldEvents([], shared.events(id_))
        )
        while backlog:
            step, backlog = backlog[:_SHARED_STEP], backlog[_SHARED_STEP:]
            touched = [claim for claim, paths in step if shared.take(files, claim, paths)]
            self._refold(self.catalogue, touched, held_by)
            if time.monotonic() >= until:
                break
        shared.reached(files, whole=not backlog)
        self._backlog = (files.version, shared.version) if backlog else None, backlog

    def _held(self, id_: str) -> HeldEvents:
        return HeldEvents(self.ledger.events(id_), self.shared.events(id_))

    def _for_folding(self, id_: str) -> HeldEvents:
        held = self._held(id_)
        if held.shared and any(event["kind"] == "purged" for event in held.own):
            self.shared.blank(id_)
        return held

    def _refold(
        self,
        catalogue: Catalogue,
        touched: Iterable[str],
        held_by: Callable[[str], HeldEvents],
        near: Sequence[Claim] | None = None,
    ) -> None:
        """Replaces the rows of these claims, and of all that they are or were twins of."""
        from memorix.knowledge.claims.conflicts import neighbours, note_conflicts  # a reader needs neither

        groups, stale = _with_twins(catalogue, touched, held_by)
        is_present = catalogue is self._catalogue  # and not a view of the past
        # A conflict may have been found from its other side, so the old ones are tried again.
        rivals = {id_: catalogue.rivals(old.number) for old in stale.values() for id_ in old.ids}
        for old in stale.values():
            catalogue.remove(old)
            if is_present:
                self.wordings.drop_code_changes(old.ids)
        for words, twins in groups.items():
            numbers: dict[str, int] = {}
            for id_, held in twins.items():
                numbers[id_] = (
                    self.ledger.number(id_)
                    if held.is_ours
                    else _number(catalogue, id_, held, numbers.values())
                )
            view = self.wordings.view(twins) if is_present else View()
            claim = catalogue.add(words, state_of(list(twins.values()), view, self.ledger), numbers)
            if is_present:
                self.wordings.note_code_changes(
                    claim.ids, [event for held in twins.values() for event in held.all]
                )
            if claim.live:
                close = neighbours(catalogue, claim) if near is None else near
                earlier = catalogue.claims({row for id_ in twins for row in rivals.get(id_, ())})
                note_conflicts(catalogue, claim, [*close, *earlier])

    @contextmanager
    def _waiting(self, seconds: float) -> Iterator[None]:
        self.catalogue.db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        try:
            yield
        finally:
            self.catalogue.db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")


def scrub(db: sqlite3.Connection) -> None:
    """Rewrites a file and empties its write-ahead log, where deleted rows linger."""
    db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise MemorixError(
            "The claim is purged from the ledger, but another process is reading an index that held it."
            " Run the purge again."
        )


def _number(catalogue: Catalogue, id_: str, held: HeldEvents, taken: Iterable[int]) -> int:
    """A teammate's claim has no number in the ledger. This one survives a rebuild, and grows by the day."""
    day = min(event["at"] for event in held.all)[2:10].replace("-", "")
    number = int(f"1{day}{int(digest(id_), 16) % 100_000:05}")
    while number in taken or catalogue.by_number(number):
        number += 1
    return number


def _with_twins(
    catalogue: Catalogue, touched: Iterable[str], held_by: Callable[[str], HeldEvents]
) -> tuple[dict[str, dict[str, HeldEvents]], dict[int, Claim]]:
    """The events of these claims and of their twins, grouped by wording, and the rows that they outdate."""
    groups: dict[str, dict[str, HeldEvents]] = {}
    stale: dict[int, Claim] = {}
    waiting = list(touched)
    seen: set[str] = set()
    for id_ in waiting:
        if id_ in seen:
            continue
        seen.add(id_)
        held = held_by(id_)
        if words := identity(held.all):
            groups.setdefault(words, {})[id_] = held
        for old in filter(None, (catalogue.by_id(id_), catalogue.by_identity(words) if words else None)):
            stale[old.number] = old
            waiting += old.ids
    return groups, stale
