"""Where a purge and the kept conversations meet: a claim's words in them, and their words elsewhere."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from memorix.knowledge.claims.activity import Usage
from memorix.knowledge.claims.index.shelf import scrub
from memorix.knowledge.conversation_state import erase_words
from memorix.knowledge.passages.store import PassageStore
from memorix.knowledge.purge.quotes import Quotes
from memorix.store.ledger import ERASURES, erasures
from memorix.store.sqlite import open_disposable

if TYPE_CHECKING:
    from memorix.project import Project

_SAID = {"task": "", "latest": "", "summary": "", "failing": []}  # of a checkpoint


def clear_passages(home: Path, quotes: Quotes) -> None:
    """Takes the purged claims' sentences and secrets out of the passages of one project."""
    with closing(PassageStore(home)) as store:
        store.drop_damaged()
        if store.exists():
            with store.scrubbing():
                store.rewrite(quotes.without_secrets)


def erase_traces(project: Project, conversations: Collection[str]) -> None:
    """Hooks and Worksets keep the start of a prompt too: in checkpoints, and in the log of tasks."""
    ledger = project.memory.ledger
    with ledger.writing():
        said = [
            one
            for key in conversations
            for one in ledger.records("checkpoint", key)
            if any(map(one.get, _SAID))
        ]
        ledger.blank({**one, **_SAID, ERASURES: erasures(one) + 1} for one in said)
    if said:
        ledger.scrub()
    erase_words(project.settings.data_dir)
    for activity in project.home.glob("activity.db"):
        with closing(open_disposable(activity, "")) as db:
            Usage(db, project.clock).erase([])
            scrub(db)
