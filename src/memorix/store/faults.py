"""What can be wrong with a ledger, in words that name the way out."""

import json
import sqlite3
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.store.sqlite import is_busy, is_corrupt, remedy

RESTORE_COMMAND = "memorix backup restore"
USER_FOLDER = "user"  # in the data directory; the projects' folders are named by ids
UNREGISTERED = "unregistered"  # stands in for the folder of a project that could not be given one
MERGED_NAME = "merged-into"  # a file that is left in the folder of a ledger that another has taken in

FAILURES = (sqlite3.Error, OSError, json.JSONDecodeError)  # what `explained` takes


class LedgerError(MemorixError):
    """A ledger can't be used now. `brief` is short enough for a Workset."""

    def __init__(
        self, problem: str, fix: str, brief: str = "the ledger can't be read; run `memorix doctor`"
    ) -> None:
        super().__init__(problem, fix)
        self.brief = brief


class DamagedLedger(LedgerError):
    """It is corrupt or missing, and a restore would help."""

    def __init__(self, path: Path, state: str, more: str = "") -> None:
        command = RESTORE_COMMAND + " --user" * (path.parent.name == USER_FOLDER)
        super().__init__(
            f"The ledger {path} is {state}.",
            f"Run `{command}`.{more}",
            f"the ledger is damaged; tell the user to run `{command}`",
        )


def missing(path: Path) -> DamagedLedger:
    more = f" To start with no memory instead, delete {path.with_name('backups')}."
    return DamagedLedger(path, "missing or empty, though it has backups", more)


def merged(path: Path) -> LedgerError:
    return LedgerError(f"The ledger {path} was merged into another.", "Nothing was changed. Try again.")


def unregistered(path: Path) -> LedgerError:
    return LedgerError(
        f"Cannot write in the data directory {path.parents[2]}: it is read-only, or its disk is full.",
        "Nothing was stored. Mend that, or set MEMORIX_DATA_DIR to a folder that you can write to.",
    )


def explained(error: Exception, path: Path, waited: float) -> LedgerError:
    if is_busy(error):
        return LedgerError(
            f"Another process has held {path} for over {waited:g} s.",
            "Nothing was changed. Try again when it is done.",
            "another process is holding the ledger",
        )
    emptied = str(error).startswith(("no such table: records", "no such table: claim_numbers"))
    if is_corrupt(error) or emptied or isinstance(error, json.JSONDecodeError):
        # The message of a value that isn't UTF-8 goes on to quote it.
        return DamagedLedger(
            path, f"corrupt ({str(error).partition(' with text')[0]}), and was left untouched"
        )
    cause = error.strerror if isinstance(error, OSError) else error
    return LedgerError(
        f"Cannot use the ledger {path}: {cause}.",
        f"Nothing was changed. {remedy(error)} MEMORIX_DATA_DIR says where the data goes.",
    )
