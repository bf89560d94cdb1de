"""Cautions about what the scan could not see."""

import re

from memorix.codegraph.checkout import Checkout
from memorix.ledgers.relatives import Relative
from memorix.store.faults import LedgerError
from memorix.workset.quoting import inert
from memorix.workset.recall import Caution
from memorix.workset.starts import Start
from memorix.workset.task import Task
from memorix.workset.verify.manifests import Manifests

_PATH = re.compile(r"(?<![\w.-])[\w.-]{1,100}[/\\][\w./\\-]{1,200}")
_WORTH_SAYING = ("oversized", "generated", "parser crashed", "excluded")


def incomplete(checkout: Checkout) -> list[Caution]:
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
    return Caution("incomplete", f"Memory is unavailable: {error.brief}.")


def unseen_memory(other: Relative) -> Caution:
    """Only the user can tell a renamed project from a fork."""
    ask = f"if the user says that it is this project's, run `{other.command}`"
    text = f"The memory of {inert(other.known_as, 80)} is not used here; {ask}."
    return Caution("incomplete", text, briefer=(f"Other memory exists: {ask}.",))


def blind_spots(checkout: Checkout, task: Task, starts: list[Start]) -> list[Caution]:
    """What else was missed, where it bears on this task."""
    # Where the workspace's path is lost, the caution about the workspace names the fault.
    faults = () if "workspace" in checkout.settings.lost else checkout.settings.faults[:1]
    cautions = [Caution("incomplete", inert(fault, 200)) for fault in faults]
    if not checkout.has_git and (checkout.root / ".git").exists():
        cautions.append(
            Caution("provider", f"No history or changes: {checkout.snapshot.completeness.errors[0]}")
        )
    if "left out" not in checkout.memo:
        checkout.memo["left out"] = [path for path, why in checkout.skipped.items() if why in _WORTH_SAYING]
    if named := next((path for path in checkout.memo["left out"] if path in task.text), None):
        cautions.append(Caution("incomplete", f"{named} was not searched: {checkout.skipped[named]}."))
    if checkout.unseen:
        paths = (path.replace("\\", "/").strip("./") for path in _PATH.findall(task.text)[:100])
        if named := next((path for path in paths if checkout.hidden_by(path) not in (None, "symlink")), None):
            cautions.append(Caution("incomplete", f"{named} was not searched: {checkout.hidden_by(named)}."))
    if starts and (fault := Manifests(checkout).fault_above(starts[0].path)):
        cautions.append(Caution("incomplete", inert(f"Verify can't use {fault}.", 200)))
    corpus = checkout.corpus
    notes = (corpus.notes[corpus.number_of_path[s.path]] for s in starts if s.path in corpus.number_of_path)
    if failure := next((failure for _, _, failure in notes if failure), None):
        cautions.append(Caution("provider", f"Symbols may be off: {failure}"))
    return cautions
