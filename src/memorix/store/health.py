"""Whether a ledger is sound, and whether it can be written to. Neither check changes a record."""

from contextlib import closing
from pathlib import Path

from memorix.core.clock import system_clock
from memorix.core.errors import MemorixError
from memorix.store.faults import RESTORE_COMMAND
from memorix.store.ledger import Ledger

__all__ = ["RESTORE_COMMAND", "ledger_fault", "write_fault"]


def ledger_fault(folder: Path) -> str | None:
    """What is wrong with the ledger in `folder` and what to do about it. It reads the whole file."""
    with closing(Ledger(folder, system_clock)) as ledger:
        try:
            ledger.check()
        except MemorixError as error:
            return str(error)
    return None


def write_fault(folder: Path, wait: float = 2.0) -> str | None:
    """Why a claim could not be stored in `folder` now, found by a real write."""
    with closing(Ledger(folder, system_clock, wait=wait)) as ledger:
        try:
            ledger.probe()
        except MemorixError as error:
            return str(error)
    return None
