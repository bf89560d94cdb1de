"""The one exception to "never changed": blanks a claim's text and fingerprints, and keeps its ids."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memorix.core.clock import Clock
from memorix.core.errors import MemorixError
from memorix.knowledge.claims.activity import Usage
from memorix.knowledge.claims.answers import Answer, Remains, answer
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.events import MARK, blanked, is_blank, new_event
from memorix.knowledge.claims.index import shelf as files
from memorix.knowledge.claims.index.shelf import Shelf, scrub
from memorix.knowledge.claims.memory import Memory
from memorix.knowledge.claims.recorder import Recorder
from memorix.knowledge.claims.sources import tool_row
from memorix.knowledge.conversation_state import erase_words
from memorix.knowledge.purge.conversations import clear_passages
from memorix.knowledge.purge.quotes import TELLING, Quotes, outline
from memorix.knowledge.workspace.folder import PRIVATE_NAME, UnusableWorkspace, Workspace, private_workspace
from memorix.knowledge.workspace.pages import merging
from memorix.repo.git import GitError, fields, git
from memorix.store import registry, restoring
from memorix.store.faults import MERGED_NAME, LedgerError
from memorix.store.ledger import LEDGER_NAME, Ledger, Record, text_in
from memorix.store.sqlite import open_disposable, transaction

if TYPE_CHECKING:
    from memorix.project import Project


_log = logging.getLogger(__name__)

_MOST_IGNORED = 200  # files


class Purged(NamedTuple):
    claims: list[Claim]  # as they were: the one that was named, then its earlier wordings
    quotes: Quotes
    holders: list[str]  # the ids of other claims whose own wording has what was erased


def purge(memory: Memory, claim: Claim, by: str) -> Purged:
    """Erases a claim with the earlier wordings that it revised."""

    def erase(recorder: Recorder) -> tuple[list[Claim], Quotes]:
        shelf = recorder.shelf
        doomed = _with_earlier_wordings(shelf, shelf.catalogue.by_id(claim.id) or claim)
        ids = [id_ for one in doomed for id_ in one.ids if not _is_purged(shelf, id_)]
        quotes = blank(shelf, [id_ for one in doomed for id_ in one.ids])
        for id_ in ids:
            shelf.ledger.append(blanked(new_event("purged", id_, shelf.events(id_), recorder.at, by)))
        return doomed, quotes

    doomed, quotes = memory.write(claim.scope, by, erase)
    return Purged(doomed, quotes, sweep(memory, memory.shelf(claim.scope), doomed, quotes))


def again(memory: Memory, shelf: Shelf, known: Sequence[Claim]) -> None:
    """After a restore, purges what came back with it: of the ledger's purged claims, and of those `known`."""
    if shelf not in memory.shelves():
        return
    held = [claim for claim in shelf.catalogue.each(live=False) if claim.retired == "purged"]
    for id_ in {claim.id for claim in (*known, *held)}:
        revived = not all(map(is_blank, shelf.ledger.events(id_)))
        if revived and (claim := shelf.catalogue.by_id(id_)):
            purge(memory, claim, "restore")


def clear_workspace(find: Callable[[], Workspace | None], purged: Purged) -> list[str]:
    """Takes the claims out of the generated pages. Returns the files in which people wrote their words."""
    try:
        workspace = find()
    except UnusableWorkspace as error:
        _log.warning("No page was searched for copies: %s", error)
        return []
    if workspace is None:
        return []
    merging.erase(workspace, purged.claims, purged.quotes)
    return [workspace.shown(name) for name in merging.holding(workspace, purged.quotes)]


def copies(root: Path, purged: Purged) -> list[str]:
    """The files in the worktree that still hold these claims, and those that they were imported from."""
    claims = purged.claims
    lines = (max(claim.text.splitlines(), key=len, default="").strip() for claim in claims)
    signs = [*(line for line in lines if len(line) >= TELLING), *(id_ for one in claims for id_ in one.ids)]
    try:
        found = _grep(root, signs)
        found += [path for path in _grep(root, purged.quotes.words.secrets, "-iw") if path not in found]
    except GitError as error:
        _log.warning("The worktree was not searched for copies: %s", error)
        found = []
    evidence = [item for claim in claims for item in claim.evidence if item.kind == "observation"]
    imported = {
        item.locator.partition("#")[0] for item in evidence if "#" in item.locator and not tool_row(item)
    }
    return found + sorted(imported - {"stdin", *(path.rpartition("/")[2] for path in found)})


def other_projects(memory: Memory, purged: Purged) -> list[str]:
    """Those whose ledger has the claims too, since it began as a copy of this one or imported them."""
    homes = [home for home in registry.homes(memory.home.parents[1]) if home != memory.home]
    having = [home for home in homes if _has_any(home, memory.clock, purged.quotes.ids)]
    places = ((home, registry.names_of(home).places) for home in having)
    return [registry.last_path(str(known[0][0])) if known else str(home) for home, known in places]


def blank(shelf: Shelf, ids: Iterable[str]) -> Quotes:
    """Blanks these claims' events and sources, and takes their words out of all other records."""
    quotes = Quotes(ids, chain(shelf.ledger.everything(), shelf.shared.everything()))
    _unquote(shelf.ledger, quotes)
    return quotes


def sweep(memory: Memory, shelf: Shelf, claims: Sequence[Claim], quotes: Quotes) -> list[str]:
    """Clears every file in which the claims' words could linger. Doing it again does no harm.

    Returns the ids of the claims whose own wording has those words.
    """
    user = memory.shelf("user").folder
    # The user's claims are served in every project, so any of them may have quoted, logged or cached one.
    homes = sorted(memory.home.parent.iterdir()) if shelf.personal else [memory.home]
    holders = quotes.holders()
    try:
        _refresh_indexes(shelf, memory.clock, quotes)
        shelf.scrub()
        erase_words(memory.home.parents[1])
        for home in homes:
            _clear_home(home, memory.clock, claims, quotes)
        for folder in (*homes, user):
            if folder != shelf.folder:
                holders += _clear_ledger(Shelf(folder, memory.clock, folder == user), memory.clock, quotes)
            clear_set_aside(folder, memory.clock, claims, quotes)
    except (sqlite3.Error, OSError) as error:
        raise MemorixError(
            f"The claim is purged, but a copy may remain beside the ledger: {error}. Run the purge again."
        ) from error
    return holders


def clear_set_aside(folder: Path, clock: Clock, claims: Sequence[Claim], known: Quotes) -> None:
    """Purges the claims from the ledgers and workspaces that a restore or a merge replaced."""

    def changes(records: Sequence[Record]) -> list[Record]:
        quotes = Quotes(known.ids, records, known)
        return [rest for record in records if (rest := quotes.without(record)) != record]

    aside = folder / restoring.SET_ASIDE
    for path in sorted(aside.rglob("ledger-*.db")):
        restoring.rewrite(path, clock, is_valid, changes, [*known.ids, *known.words.secrets])
    for path in sorted(aside.rglob(f"{PRIVATE_NAME}-*/")):
        merging.erase(Workspace(path.resolve(), folder, folder, versioned=False), claims, known)


def _has_any(home: Path, clock: Clock, ids: Iterable[str]) -> bool:
    if (home / MERGED_NAME).exists() or not (home / LEDGER_NAME).exists():
        return False
    try:
        with closing(Ledger(home, clock)) as ledger:
            return any(not is_blank(event) for id_ in ids for event in ledger.events(id_))
    except LedgerError as error:
        _log.warning("Another project's ledger was not searched for copies: %s", error)
        return False


def _clear_home(home: Path, clock: Clock, claims: Sequence[Claim], quotes: Quotes) -> None:
    for activity in home.glob("activity.db"):
        with closing(open_disposable(activity, "")) as db:
            Usage(db, clock).erase(sorted(quotes.ids))
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'job_failures'").fetchall():
                db.execute("UPDATE job_failures SET error = NULL")  # any of them may quote it
            scrub(db)
    clear_passages(home, quotes)
    for cache in home.glob("index-embeddings*"):
        cache.unlink(missing_ok=True)
    for cache in home.glob("index-code-*/cache.db"):  # it has what cautions quoted of the code
        with closing(open_disposable(cache, "")) as db:
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'cache'").fetchall():
                db.execute("DELETE FROM cache")
            scrub(db)
    if (home / PRIVATE_NAME).is_dir():  # also one that a versioned workspace has taken over from
        merging.erase(private_workspace(home, home), claims, quotes)


def _clear_ledger(shelf: Shelf, clock: Clock, known: Quotes) -> list[str]:
    """Of another ledger. Returns the claims there whose own wording has the purged ones' words."""
    with closing(shelf):
        if not (shelf.folder / LEDGER_NAME).exists() or (shelf.folder / MERGED_NAME).exists():
            return []
        with shelf.ledger.writing():
            quotes = Quotes(known.ids, shelf.ledger.everything(), known)
            changed = _unquote(shelf.ledger, quotes)
        if changed:
            _refresh_indexes(shelf, clock, quotes)
            shelf.scrub()
        return quotes.holders()


def _refresh_indexes(shelf: Shelf, clock: Clock, quotes: Quotes) -> None:
    """An index folds a claim when it gains an event, so it can't notice that one has lost words."""
    erased = shelf.ledger.erased_from()
    for path in files.indexes(shelf.folder):
        with closing(Shelf(shelf.folder, clock, shelf.personal)) as other:
            other.index = path
            other.catch_up()
            with transaction(other.catalogue.db):
                touched = [*erased, *other.shared.rewrite(quotes.without)]
                other.refold(touched)


def _grep(root: Path, signs: Iterable[str], *options: str) -> list[str]:
    """Also in ignored files such as `.env`, but not in ignored folders, which may be huge."""
    # On stdin, since other users can read a command line.
    feed = "\n".join(signs).encode("utf-8", "replace")

    def search(*where: str) -> list[str]:
        return fields(git(root, "grep", *options, "-lzIF", "-f", "-", *where, feed=feed, ok=(0, 1)))

    if not feed:
        return []
    if not (root / ".git").exists():
        return search("--no-index")
    listed = fields(git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    ignored = [path for path in listed if not path.endswith("/")][:_MOST_IGNORED]
    return search("--untracked") + (search("--no-index", "--", *ignored) if ignored else [])


def is_valid(record: Any) -> bool:
    """Of one that was read from a damaged ledger."""
    from memorix.knowledge.claims.validation import check_record

    try:
        check_record(record)
    except MemorixError:
        return False
    return True


def _is_purged(shelf: Shelf, id_: str) -> bool:
    """By us. A teammate's purge only hides the claim in the worktrees that have it."""
    return any(event["kind"] == "purged" for event in shelf.ledger.events(id_))


def _unquote(ledger: Ledger, quotes: Quotes) -> bool:
    changed = [(was, rest) for was in ledger.everything() if (rest := quotes.without(was)) != was]
    for was, rest in changed:
        # So that importing its file again doesn't revive it.
        if "#" in text_in(was, "locator") and was.get("kind") == "observation" and "text" not in rest:
            ledger.append({"type": MARK, "id": outline(text_in(was, "text")), "source": was["id"]})
    ledger.blank(rest for _, rest in changed)
    return bool(changed)


def _with_earlier_wordings(shelf: Shelf, claim: Claim) -> list[Claim]:
    found = [claim]
    for later in found:
        for earlier in filter(None, map(shelf.catalogue.by_id, later.replaces)):
            # One that was restored, or that another revision also replaced, has a life of its own.
            if earlier.successor in later.ids and earlier not in found:
                found.append(earlier)
    return found


def purge_claim(project: Project, claim: Claim, by: str) -> Answer:
    """Purges it, and names the copies that are out of reach."""
    memory = project.memory
    purged = purge(memory, claim, by)
    project.signal("claim_written")
    quotes = purged.quotes
    pages = clear_workspace(project.workspace, purged)
    signs = [*quotes.words.secrets, *(text.lower() for text in quotes.texts if len(text) >= TELLING)]
    set_aside = restoring.set_aside_holding(memory.shelf(claim.scope).folder, signs)
    remains: Remains = {
        "holders": [memory.short_id(one) if (one := memory.get(id_)) else id_ for id_ in purged.holders],
        "copies": list(dict.fromkeys([*map(str, set_aside), *pages, *copies(project.root, purged)])),
        "tools": sorted({row.tool for one in purged.claims for row in map(tool_row, one.evidence) if row}),
        "projects": other_projects(memory, purged),
        "had_secret": bool(quotes.words.secrets),
        "was_shared": any(one.shared for one in purged.claims),
    }
    # Looked up anew, so that the answer has none of their words.
    claim, *earlier = (memory.find(one.id) for one in purged.claims)
    return answer(project, claim, "purged", "purged", earlier, remains=remains)
