"""The one exception to "never changed": blanks a claim's text and fingerprints, and keeps its ids."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.knowledge.claims import Claim
from memorix.knowledge.conversation_state import erase_words
from memorix.knowledge.events import MARK, TYPESCRIPT, blanked, new_event
from memorix.knowledge.memory import Memory
from memorix.knowledge.quotes import TELLING, Quotes
from memorix.knowledge.shelf import Shelf, scrub
from memorix.knowledge.usage import Usage
from memorix.knowledge.wiki import erasing
from memorix.knowledge.workspace import PRIVATE_NAME, UnusableWorkspace, Workspace, private_workspace
from memorix.repo.git import GitError, fields, git
from memorix.store.ledger import LEDGER_NAME, Ledger, Record
from memorix.store.sqlite import open_disposable

_log = logging.getLogger(__name__)


def purge(memory: Memory, claim: Claim, by: str) -> list[Claim]:
    """Erases a claim with the earlier wordings that it revised, and returns them all as they were."""

    def erase(shelf: Shelf) -> list[Claim]:
        doomed = _with_earlier_wordings(shelf, shelf.catalogue.by_id(claim.id) or claim)
        ids = [id_ for one in doomed for id_ in one.ids if not _is_purged(shelf, id_)]
        blank(shelf, [id_ for one in doomed for id_ in one.ids], [one.text for one in doomed])
        for id_ in ids:
            shelf.ledger.append(blanked(new_event("purged", id_, shelf.events(id_), memory.now(), by)))
        return doomed

    doomed = memory.write(claim.scope, erase)
    sweep(memory, memory.shelf(claim.scope), doomed)
    return doomed


def again(memory: Memory, shelf: Shelf, known: Sequence[Claim]) -> None:
    """After a restore, purges what came back with it: of the ledger's purged claims, and of those `known`."""
    if shelf not in memory.shelves():
        return
    held = [claim for claim in shelf.catalogue.each(live=False) if claim.retired == "purged"]
    for id_ in {claim.id for claim in (*known, *held)}:
        revived = any(event != blanked(event) for event in shelf.ledger.events(id_))
        if revived and (claim := shelf.catalogue.by_id(id_)):
            purge(memory, claim, "restore")


def clear_workspace(find: Callable[[], Workspace | None], claims: Sequence[Claim]) -> list[str]:
    """Takes the claims out of the generated pages. Returns the files in which people wrote their words."""
    try:
        workspace = find()
    except UnusableWorkspace as error:
        _log.warning("No page was searched for copies: %s", error)
        return []
    if workspace is None:
        return []
    erasing.erase(workspace, claims)
    return [workspace.shown(name) for name in erasing.holding(workspace, claims)]


def copies(root: Path, claims: Sequence[Claim]) -> list[str]:
    """The files in the worktree that still hold these claims, and those that they were imported from."""
    lines = (max(claim.text.splitlines(), key=len, default="").strip() for claim in claims)
    signs = [*(line for line in lines if len(line) >= TELLING), *(id_ for one in claims for id_ in one.ids)]
    everywhere = ["--untracked"] if (root / ".git").exists() else ["--no-index"]
    try:
        # On stdin, since other users can read a command line.
        feed = "\n".join(signs).encode("utf-8", "replace")
        found = fields(git(root, "grep", *everywhere, "-lzIF", "-f", "-", feed=feed, ok=(0, 1)))
    except GitError as error:
        _log.warning("The worktree was not searched for copies: %s", error)
        found = []
    locators = (item.locator for claim in claims for item in claim.evidence if item.kind == "observation")
    imported = {locator.partition("#")[0] for locator in locators if "#" in locator}
    named = {"the TypeScript Memorix" if name.startswith(TYPESCRIPT) else name for name in imported}
    return found + sorted(named - {"stdin", *(path.rpartition("/")[2] for path in found)})


def blank(shelf: Shelf, ids: Sequence[str], said: Sequence[str] = ()) -> bool:
    """Blanks these claims' events, and the sources that hold their words or serve no other claim.

    Proposals and runs lose those words, and whatever else was `said`. False if the events were blank already.
    """
    events = [event for id_ in ids for event in shelf.ledger.events(id_)]
    texts = {text for event in events if (text := text_of(event))}
    for id_ in {source for event in events for source in cited_sources(event)}:
        if source := shelf.ledger.record("source", id_):
            shared = any(claim.id not in ids for claim in shelf.catalogue.ever_keyed(f"source:{id_}"))
            if not shared or any(text in str(source.get("text")) for text in texts):
                # So that importing its file again doesn't revive it. A place says nothing of the text.
                if isinstance(place := source.get("place"), str):
                    shelf.ledger.append({"type": MARK, "id": place, "source": id_})
                shelf.ledger.blank([blanked(source)])
    shelf.ledger.blank(map(blanked, events))
    _unquote(shelf.ledger, Quotes(ids, [*texts, *said]))
    return any(event != blanked(event) for event in events)


def sweep(memory: Memory, shelf: Shelf, claims: Sequence[Claim]) -> None:
    """Clears every file in which the claims' text could linger. Doing it again does no harm."""
    ids = [id_ for claim in claims for id_ in claim.ids]
    try:
        shelf.scrub()
        erase_words(memory.home.parents[1])
        # The user's claims are served in every project, so any of them may have logged or cached one.
        for home in memory.home.parent.iterdir() if shelf.personal else [memory.home]:
            for activity in home.glob("activity.db"):
                with closing(open_disposable(activity, "")) as db:
                    Usage(db, memory.clock).erase(ids)
                    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'job_failures'").fetchall():
                        db.execute("UPDATE job_failures SET error = NULL")  # any of them may quote it
                    scrub(db)
            for cache in home.glob("index-embeddings*"):
                cache.unlink(missing_ok=True)
            if (home / PRIVATE_NAME).is_dir():  # also one that a versioned workspace has taken over from
                erasing.erase(private_workspace(home, home), claims)
            if shelf.personal and (home / LEDGER_NAME).exists():
                with closing(Ledger(home, memory.clock)) as ledger:
                    with ledger.writing():
                        quoted = _unquote(ledger, Quotes(ids, [claim.text for claim in claims]))
                    if quoted:
                        ledger.scrub()
    except (sqlite3.Error, OSError) as error:
        raise MemorixError(
            f"The claim is purged, but a copy may remain beside the ledger: {error}. Run the purge again."
        ) from error


def cited_sources(event: Record, kind: str | None = None) -> list[str]:
    """Reads any format's events as far as it can: a purge must not depend on knowing them."""
    evidence = event.get("evidence")
    items = [item for item in evidence if isinstance(item, dict)] if isinstance(evidence, list) else []
    return [str(item.get("source")) for item in items if kind in (None, item.get("kind"))]


def text_of(event: Record) -> str | None:
    stated = event.get("set")
    return str(stated["text"]) if isinstance(stated, dict) and stated.get("text") else None


def _is_purged(shelf: Shelf, id_: str) -> bool:
    """By us. A teammate's purge only hides the claim in the worktrees that have it."""
    return any(event["kind"] == "purged" for event in shelf.ledger.events(id_))


def _unquote(ledger: Ledger, quotes: Quotes) -> bool:
    changed = [rest for record in ledger.others() if (rest := quotes.without(record)) != record]
    ledger.blank(changed)
    return bool(changed)


def _with_earlier_wordings(shelf: Shelf, claim: Claim) -> list[Claim]:
    found = [claim]
    for later in found:
        for earlier in filter(None, map(shelf.catalogue.by_id, later.replaces)):
            # One that was restored, or that another revision also replaced, has a life of its own.
            if earlier.successor in later.ids and earlier not in found:
                found.append(earlier)
    return found
