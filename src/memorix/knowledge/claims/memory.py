"""All that is known here, the project's ledger and the user's together: the way to read claims."""

import logging
import re
import sqlite3
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from memorix.codegraph.anchors import Anchor, bind_waiting
from memorix.core.clock import Clock, timestamp
from memorix.core.errors import MemorixError
from memorix.core.globs import covers
from memorix.core.operations import begin_writing
from memorix.core.text import one_line
from memorix.knowledge.claims import ageing
from memorix.knowledge.claims.activity import Holdings, Usage
from memorix.knowledge.claims.claim import Claim, wording_key
from memorix.knowledge.claims.events import in_order
from memorix.knowledge.claims.fold import fold, identity
from memorix.knowledge.claims.index.catalogue import Catalogue, Statistics
from memorix.knowledge.claims.index.shelf import Shelf
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.sharing.event_files import Worktree, event_files
from memorix.store.ledger import Ledger
from memorix.store.records import Event
from memorix.store.sqlite import is_busy, is_corrupt

if TYPE_CHECKING:
    from memorix.codegraph.checkout import Checkout

_log = logging.getLogger(__name__)

_POSTINGS = 3000
_MOST_GLOBS = 2000
_MOST_PERSONAL = 20
_DERIVED = 100  # the most derived claims that a lookup by anchor reads past
_SHORTEST_ID = 4
_P = ParamSpec("_P")
_T = TypeVar("_T")


class Conflict(NamedTuple):
    other: Claim | None  # None for a dispute that gives only a reason
    why: str


class Hit(NamedTuple):
    claim: Claim
    score: float  # BM25


def _fairly(claims: Iterable[Claim | None], limit: int) -> Iterator[Claim]:
    """The first `limit` stored claims, and as many derived ones: an ingest's hundreds must hide none."""
    taken = [0, 0]
    for claim in filter(None, claims):
        taken[is_derived := bool(claim.derived)] += 1
        if taken[is_derived] <= limit:
            yield claim
        if taken[False] >= limit:
            return


def _mending(method: Callable[Concatenate["Memory", _P], _T]) -> Callable[Concatenate["Memory", _P], _T]:
    """Rebuilds a corrupt index and tries again. The ledger explains its own errors."""

    @wraps(method)
    def mended(memory: "Memory", /, *args: _P.args, **options: _P.kwargs) -> _T:
        try:
            try:
                return method(memory, *args, **options)
            except sqlite3.DatabaseError as error:
                if not is_corrupt(error):
                    raise
                _log.warning("Rebuilding the claim index: %s", error)
            memory.discard_index()
            return method(memory, *args, **options)
        except (sqlite3.DatabaseError, OSError) as error:
            if isinstance(error, sqlite3.Error) and is_busy(error):
                raise MemorixError("Another process is holding the claim index.", "Try again.") from error
            raise MemorixError(
                f"Cannot use {memory.shelf('project').index}: {error}.",
                "Check its permissions and the free space.",
            ) from error

    return mended


class Memory:
    """Opens nothing until asked. Lookups are bounded, and see what was there at the first since `expire`."""

    def __init__(
        self,
        home: Path,
        data_dir: Path,
        clock: Clock,
        activity: sqlite3.Connection,
        worktree: Worktree | None = None,
    ) -> None:
        self.home = home
        self._worktree = worktree
        self.clock = clock
        self.usage = Usage(activity, clock)
        self.holdings = Holdings(activity, clock)
        self._project = Shelf(home, clock, personal=False, root=worktree.root if worktree else None)
        self._user = Shelf(data_dir / "user", clock, personal=True)
        self._stocked: list[Shelf] | None = None
        self._looked = False
        self._seen: weakref.ref[Checkout] | None = None
        self.behind = False  # the last `take_in` ran out of time

    def close(self) -> None:
        self._project.close()
        self._user.close()
        self._stocked = None

    def discard_index(self) -> None:
        self._project.discard_index()
        self._user.discard_index()
        self._stocked = None

    def now(self) -> str:
        return timestamp(self.clock())

    def shelf(self, scope: str) -> Shelf:
        return self._user if scope == "user" else self._project

    @property
    def ledger(self) -> Ledger:
        """The project's, for the records that are no claims: proposals, runs and the like."""
        return self._project.ledger

    @property
    def is_empty(self) -> bool:
        return not self.shelves()

    def expire(self) -> None:
        """The next lookup takes in what others have written."""
        self._stocked, self._looked = None, False
        self.usage.reload()

    def take_in(self, seconds: float | None = None, checkout: "Checkout | None" = None) -> bool:
        """What a first lookup does, for a caller with a deadline. False if some claims are not in yet.

        A `checkout` that was just taken spares another look for shared events.
        """
        self._look(checkout)
        caught_up = self._catch_up(seconds)
        if caught_up and self._worktree and self._project in self.shelves():
            self._bind_waiting()
        return caught_up

    def _bind_waiting(self) -> None:
        """Binds the anchors that were waiting for a half-written file, where that can be read by now."""
        for claim in self._of_each(lambda index: () if index.personal else index.keyed("waiting:")):
            anchors = bind_waiting(self._code(), claim.anchors, claim.text)
            if anchors == list(claim.anchors):
                continue

            def change(recorder: Recorder, claim: Claim = claim, anchors: list[Anchor] = anchors) -> None:
                if recorder.now(claim.id).anchors == claim.anchors:
                    stated = {"anchors": [anchor.to_json() for anchor in anchors]}
                    recorder.event("amended", claim, reason="Its file can be read again.", set=stated)

            try:
                self.write("project", "memorix", change)
            except MemorixError as error:  # it stays unchecked, and says so
                _log.warning("The claim %s is not bound yet: %s", claim.id, error)
                return

    def _code(self) -> "Checkout":
        """The checkout as it was at the last look. It is not held, since it maps the index's files."""
        assert self._worktree
        if not (checkout := self._seen and self._seen()):
            checkout = self._worktree.checkout()
            self._seen = weakref.ref(checkout)
        return checkout

    def _look(self, checkout: "Checkout | None" = None) -> None:
        if self._worktree:
            settings = checkout.settings if checkout else self._worktree.settings
            self._seen = weakref.ref(checkout) if checkout else None
            self._project.see(event_files(self._worktree.root, self.home, settings, self._code), self._code)
        self._looked = True

    @_mending
    def _catch_up(self, seconds: float | None = None) -> bool:
        self.usage.reload()
        stocked = [shelf for shelf in (self._project, self._user) if shelf.files or shelf.ledger.last()[0]]
        caught_up = [shelf.catch_up(seconds) for shelf in stocked]
        self._stocked, self.behind = stocked, not all(caught_up)
        return not self.behind

    @_mending
    def write(
        self, scope: str, by: str, change: Callable[[Recorder], _T], checkout: "Checkout | None" = None
    ) -> _T:
        """Runs `change` as one transaction on the ledger that holds claims of this scope.

        Its events are `by` that author. With a `checkout`, they record its snapshot and branch.
        """
        if not self._looked:
            self._look()
        shelf = self.shelf(scope)
        with shelf.writing():
            begin_writing()
            result = change(Recorder(shelf, self.now(), by, checkout))
        self._stocked = None
        self.usage.count_day()
        return result

    @property
    def count(self) -> int:
        """Of live claims."""
        return self.statistics(()).claims

    @property
    def version(self) -> str:
        """Changes whenever a claim does."""
        return " ".join(shelf.version() for shelf in self.shelves())

    @_mending
    def statistics(self, terms: Iterable[str]) -> Statistics:
        wanted = list(terms)
        parts = [catalogue.statistics(wanted) for catalogue in self._catalogues()]
        if len(parts) == 1:
            return parts[0]
        frequency = sum((Counter(part.frequency) for part in parts), Counter[str]())
        return Statistics(
            sum(part.claims for part in parts), sum(part.length for part in parts), dict(frequency)
        )

    @_mending
    def matching(
        self, weights: Mapping[str, float], limit: int = 40, postings: int = _POSTINGS, live: bool = True
    ) -> list[Hit]:
        """The best claims by BM25 for weighted terms, having read at most `postings` index entries."""
        statistics = self.statistics(weights)
        worth = {
            term: weight * statistics.idf(term)
            for term, weight in weights.items()
            if not live or term in statistics.frequency
        }
        scored = []
        for catalogue in self._catalogues():
            own = catalogue.statistics(weights) if len(self.shelves()) > 1 else statistics
            for row in catalogue.candidates(worth, own, limit * 3, postings, live):
                scored.append((statistics.bm25(weights, catalogue.terms(row)), row, catalogue))
        scored.sort(key=lambda item: (-item[0], item[1]))
        scores = {(catalogue.personal, row): score for score, row, catalogue in scored}
        best = _fairly((catalogue.at(row) for _, row, catalogue in scored), limit)
        return [Hit(claim, scores[claim.scope == "user", claim.number]) for claim in best]

    @_mending
    def terms(self, claim: Claim) -> dict[str, int]:
        return self.shelf(claim.scope).catalogue.terms(claim.number)

    def anchored(self, spec: str, limit: int = 20) -> list[Claim]:
        """Live claims bound to a path (its symbols included) or to `path::Symbol`, newest first."""
        key, most = f"anchor:{spec}", limit + _DERIVED
        return self._of_each(lambda index: _fairly(map(index.at, index.rows(key, most)), limit))

    def terms_from(self, start: str, limit: int) -> list[str]:
        return self._of_each(lambda index: index.terms_from(start, limit))

    def holding(self, words: Sequence[str], limit: int, live: bool = True) -> list[Claim]:
        return self._of_each(lambda index: index.holding(words, limit, live))

    def globs(self) -> list[str]:
        """The patterns by which rule files say where they apply."""
        keys = self._of_each(lambda index: index.keys_from("glob:", _MOST_GLOBS))
        return [key.removeprefix("glob:") for key in keys]

    def covering(self, path: str, limit: int) -> list[Claim]:
        """The live claims that apply to this file and not to every one: up to `limit` for each pattern."""
        keys = [f"glob:{glob}" for glob in self.globs() if covers([glob], path)]
        found = (claim for key in keys for claim in self._keyed(key, limit))
        return list({claim.id: claim for claim in found if covers(claim.globs, path)}.values())

    def on_files_named(self, name: str, limit: int) -> list[Claim]:
        """Live claims bound to a file of this base name, with or without its extension."""
        return self._keyed(f"file:{name.lower()}", limit)

    def archived(self, weights: Mapping[str, float], limit: int) -> list[Claim]:
        """The archived claims that match these terms best."""
        if not self._of_each(lambda index: index.rows("archived:", 1, live=False)):
            return []
        hits = self.matching(weights, 4 * limit, live=False)
        return [hit.claim for hit in hits if hit.claim.retired == "archived"][:limit]

    def pinned(self, limit: int = 20) -> list[Claim]:
        return self._keyed("pinned:", limit)

    def personal(self) -> list[Claim]:
        """The newest live claims of the user's scope."""
        return self._of_each(lambda index: index.newest(_MOST_PERSONAL) if index.personal else ())

    def last_changed(self, limit: int) -> list[Claim]:
        """Up to `limit` live claims of each ledger, found without decoding the rest."""
        return self._of_each(
            lambda index: index.claims(row for _, row in index.facets.select("live", {}, None, limit)[1])
        )

    @_mending
    def neighbours(self, claim: Claim) -> list[Claim]:
        """The live claims of its ledger that are close to it in words."""
        from memorix.knowledge.claims.conflicts import neighbours

        return neighbours(self.shelf(claim.scope).catalogue, claim)

    @_mending
    def undecided(self, claim: Claim) -> list[Claim]:
        from memorix.knowledge.claims.conflicts import undecided

        return undecided(self.shelf(claim.scope).catalogue, claim)

    @_mending
    def later_word(self, claim: Claim) -> Claim | None:
        catalogue = self.shelf(claim.scope).catalogue
        if not catalogue.keys_from("ends:", 1):  # as a rule, which spares a Workset the import
            return None
        from memorix.knowledge.claims.conflicts import later_word

        later = later_word(catalogue, claim)
        return later if later and later.servable(self.now()) and self.of_this_worktree([later]) else None

    def linked(self, claim: Claim, limit: int = 10) -> list[Claim]:
        """The live claims that it links to or that link to it. A link follows its target's revisions."""
        found = [self.standing(other) for id_ in claim.links[:limit] if (other := self.get(id_))]
        for id_ in dict.fromkeys((*claim.ids, *claim.replaces, *claim.lineage)):
            found += self._keyed(f"link:{id_}", limit)
        others = {other.id: other for other in found if other.live and other.id != claim.id}
        return list(others.values())[:limit]

    def standing(self, claim: Claim) -> Claim:
        """The claim that has taken its place, or itself."""
        seen = {claim.id}
        while claim.successor and (later := self.get(claim.successor)) and later.id not in seen:
            seen.add(later.id)
            claim = later
        return claim

    @_mending
    def conflicts(self, claim: Claim, limit: int = 10) -> list[Conflict]:
        if not claim.disputed:
            return []
        catalogue = self.shelf(claim.scope).catalogue
        rivals = catalogue.rivals(claim.number, limit)
        sides = [Conflict(other, rivals[other.number]) for other in catalogue.claims(rivals)]
        return sides + [Conflict(None, dispute.reason) for dispute in claim.disputes if not dispute.against]

    def live(self) -> Iterator[Claim]:
        """All of them, oldest first."""
        return (claim for catalogue in self._catalogues() for claim in catalogue.each())

    def unsettled(self) -> list[Claim]:
        """The live claims that are drafts or disputed."""
        return self._of_each(Catalogue.unsettled)

    def every(self, live: bool = True) -> list[Claim]:
        return self._of_each(lambda index: index.each(live))

    @_mending
    def shared(self) -> list[Claim]:
        """The live claims as a fresh clone of this worktree has them: without any private event."""
        shelf = self._project
        if shelf not in self.shelves() or not shelf.files:
            return []
        catalogue, found = shelf.catalogue, []
        for ours in catalogue.ever_keyed("shared:"):
            events = [
                event for twin in map(shelf.shared.events, ours.ids) if identity(twin) for event in twin
            ]
            if events and (claim := Claim.from_state(fold(events), number=ours.number, shared=True)).live:
                rivals = catalogue.claims(catalogue.rivals(ours.number)) if ours.disputed else []
                disputed = any(rival.shared for rival in rivals) or any(
                    not one.against for one in claim.disputes
                )
                scope = "project" if claim.scope == "user" else claim.scope
                found.append(replace(claim, disputed=disputed, scope=scope))
        return sorted(found, key=lambda claim: (claim.observed_at, claim.id))

    @_mending
    def unread(self) -> dict[str, str]:
        """The shared event files that were refused, each with the reason."""
        shelf = self._project
        return shelf.shared.faults() if shelf in self.shelves() and shelf.files else {}

    @_mending
    def as_of(self, moment: str, claims: Sequence[Claim]) -> list[Claim]:
        """These claims as they stood then, in the same order, without those not yet made."""
        past: dict[str, Claim | None] = {}
        for shelf in self.shelves():
            own = [claim for claim in claims if self.shelf(claim.scope) is shelf]
            with shelf.as_of(moment, own) as catalogue:
                for claim in own:
                    past[claim.id] = next(filter(None, map(catalogue.by_id, claim.ids)), None)
        return [then for claim in claims if (then := past.get(claim.id))]

    @_mending
    def get(self, id_: str) -> Claim | None:
        return next(filter(None, (catalogue.by_id(id_) for catalogue in self._catalogues())), None)

    def by_prefix(self, start: str, limit: int) -> list[Claim]:
        """Up to `limit` of each ledger whose id starts so; for an empty start, the newest live ones."""
        return self._of_each(lambda index: index.by_prefix(start, limit) if start else index.newest(limit))

    def worded(self, text: str) -> list[Claim]:
        """The claim of each ledger that has these very words, retired or not."""
        return self._of_each(lambda index: filter(None, [index.by_identity(wording_key(text))]))

    def citing(self, locator: str) -> list[Claim]:
        """Those with this locator, up to any `#`, in their evidence, retired or not."""
        return self._of_each(lambda index: index.ever_keyed(f"cites:{locator}"))

    def anchored_paths(self) -> list[str]:
        """The files that live claims are about, other than claims that were only derived from commits."""
        return self._of_each(Catalogue.paths)

    @_mending
    def history(self, claim: Claim) -> list[Event]:
        """Its events, each after those that it follows."""
        return in_order(self.shelf(claim.scope).history(claim))

    def find(self, reference: str | int) -> Claim:
        """The claim that an id, the start of one, or a number names, retired or not.

        An imported claim is also found by the id that its source gave it.
        """
        found, name = self._named(reference), one_line(str(reference), 40)
        if not found:
            raise MemorixError(f"No claim has the id {name!r}. `memorix search` lists ids.")
        if len(found) > 1:
            choices = ", ".join(map(self.short_id, found))
            raise MemorixError(
                f"Several claims' ids start with {name!r}, such as {choices}. Give more of it."
            )
        return found[0]

    def look_up(self, reference: str) -> Claim | None:
        """As `find`, for what a file cites: None unless it names one claim."""
        return found[0] if len(found := self._named(reference)) == 1 else None

    def _named(self, reference: str | int) -> list[Claim]:
        name = one_line(str(reference)).strip("[]# ").lower()
        if alias := re.fullmatch(r"(u?)([0-9]{1,15})", name):
            personal, number = bool(alias[1]), int(alias[2])
            found = self._of_each(
                lambda index: [index.by_number(number)] if index.personal == personal else ()
            )
            return list(filter(None, found))
        started = self.by_prefix(name, 5) if name else []
        return started or self._of_each(lambda index: index.ever_keyed(f"known-as:{name}", 1))[:1]

    def short_id(self, claim: Claim) -> str:
        """The shortest start of its id that names no other claim."""
        others = self._of_each(lambda index: index.ids_beside(claim.id))
        shared = max((len(commonprefix([claim.id, other])) for other in others), default=0)  # noqa: RUF071
        return claim.id[: max(_SHORTEST_ID, shared + 1)]

    def of_this_worktree(self, claims: list[Claim]) -> list[Claim]:
        """Without the derived claims whose document or commit only another worktree has."""
        return self.holdings.without_borrowed(self._worktree.root, claims) if self._worktree else claims

    def importance(self, claim: Claim) -> float:
        return ageing.importance(claim, self.usage.idle_days(claim), self.now())

    def served(self, task: str, why: Mapping[str, str]) -> None:
        """Logs a Workset's claims, by id, with the reason for each. Never waits and never fails."""
        self.usage.record_served(task, why)

    def shelves(self) -> list[Shelf]:
        """Those that hold anything."""
        if not self._looked:
            self.take_in()
        if self._stocked is None:  # taking in may itself have written
            self._catch_up()
        return self._stocked or []

    def _catalogues(self) -> list[Catalogue]:
        return [shelf.catalogue for shelf in self.shelves()]

    @_mending
    def _of_each(self, read: Callable[[Catalogue], Iterable[_T]]) -> list[_T]:
        """What the project's index gives, and then the user's."""
        return [found for shelf in self.shelves() for found in read(shelf.catalogue)]

    def _keyed(self, key: str, limit: int) -> list[Claim]:
        return self._of_each(lambda index: index.keyed(key, limit))
