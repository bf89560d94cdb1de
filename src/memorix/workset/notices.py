"""Cautions about what a Workset could not see: code that was not scanned, and memory that is not used."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memorix.codegraph.checkout import Checkout
from memorix.ledgers.relatives import unseen_by_newcomer
from memorix.store.faults import LedgerError
from memorix.workset.lines import LIMIT, Caution, Reason
from memorix.workset.quoting import inert
from memorix.workset.verify.manifests import Manifests

if TYPE_CHECKING:
    from memorix.project import Project


def partial_scan(checkout: Checkout) -> list[Caution]:
    """No Workset of a partial scan is shown without this."""
    seen = checkout.snapshot.completeness
    if checkout.snapshot.complete:
        return []
    if seen.pending:
        text = f"Partial: {seen.indexed} of {seen.indexed + seen.pending} files indexed; the rest is queued."
    elif seen.limits:
        text = f"Partial: max_files in memorix.toml left {seen.skipped['over max_files']} files unscanned."
    else:
        text = f"Partial: {seen.skipped['unreadable']} files could not be read."
    return [Caution("incomplete", text)]


def no_memory(error: LedgerError) -> Caution:
    reason = Reason("ledger fault", LIMIT.text)
    return Caution("incomplete", f"Memory is unavailable: {error.brief}.", reason=reason)


def other_memory(project: Project) -> Iterator[Caution]:
    """Advice to merge a memory that may be this project's. Only the user can tell a rename from a fork."""
    for other in unseen_by_newcomer(project)[:1]:
        ask = f"if the user says that it is this project's, run `{other.command}`"
        text = f"The memory of {inert(other.known_as, 80)} is not used here; {ask}."
        reason = Reason("news", LIMIT.text)
        yield Caution("incomplete", text, (f"Other memory exists: {ask}.",), reason=reason)


def blind_spots(checkout: Checkout, starts: Sequence[str]) -> Iterator[Caution]:
    """What else was missed, where it bears on this task."""
    # Where the workspace's path is lost, the caution about the workspace names the fault.
    if checkout.settings.faults and "workspace" not in checkout.settings.lost:
        yield Caution("incomplete", inert(checkout.settings.faults[0], 200))
    if not checkout.has_git and (checkout.root / ".git").exists():
        yield Caution("provider", f"No history or changes: {checkout.snapshot.completeness.errors[0]}")
    if starts and (fault := Manifests(checkout).fault_above(starts[0])):
        yield Caution("incomplete", inert(f"Verify can't use {fault}.", 200))
    corpus = checkout.corpus
    notes = (corpus.notes[corpus.number_of_path[path]] for path in starts if path in corpus.number_of_path)
    if failure := next((note.failure for note in notes if note.failure), None):
        yield Caution("provider", f"Symbols may be off: {failure}")
