"""Says when another ledger may hold this project's memory."""

from __future__ import annotations

from contextlib import closing, suppress
from typing import TYPE_CHECKING

from memorix.core.text import one_line
from memorix.knowledge.claims.claim import Claim
from memorix.store.faults import LedgerError
from memorix.store.ledger import Ledger
from memorix.store.relatives import Relative, relatives

if TYPE_CHECKING:
    from memorix.project import Project


def unseen_ledgers(project: Project) -> list[Relative]:
    """Those that hold anything."""
    return [other for other in relatives(project.home, project.aliases) if not _is_empty(project, other)]


def unseen_by_newcomer(project: Project) -> list[Relative]:
    """For a Workset, which says it only on a project's first day of use, or while it has no claims."""
    memory = project.memory
    with suppress(LedgerError):  # the Workset says that instead
        # A claim that was never used has been idle for as long as the project has been in use.
        if memory.usage.idle_days(Claim("")) <= 1 or not memory.shelf("project").ledger.last()[0]:
            return unseen_ledgers(project)
    return []


def finding(other: Relative) -> str:
    name = one_line(other.known_as, 200)
    return {
        "same origin": f"Another clone of {name} has a memory of its own, which is not seen here",
        "former origin": f"The memory of {name}, which once had this project's origin, is not seen here",
        "checkout gone": f"The memory of {name}, which may be this project's earlier name, is not seen here",
    }[other.tie]


def _is_empty(project: Project, other: Relative) -> bool:
    with closing(Ledger(other.home, project.clock, wait=0)) as ledger, suppress(LedgerError):
        return not ledger.last()[0]
    return False
