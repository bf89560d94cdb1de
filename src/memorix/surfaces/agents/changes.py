"""A change to one file: how it is shown, and how a set of them is made, all or none."""

import os
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.files import remedy, write_whole
from memorix.core.redaction import redact
from memorix.core.text import decode, one_line
from memorix.surfaces.agents.receipts import Receipt, Receipts


@dataclass(frozen=True)
class Change:
    path: Path  # with links resolved
    shown: str
    about: str  # what of ours it concerns
    old: bytes | None  # None: there is no such file
    new: bytes | None
    receipt: Receipt | None = None  # to keep from now on
    folders: tuple[str, ...] = ()  # to remove if this leaves them empty

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "edit"

    def diff(self) -> list[str]:
        """With secrets masked, since an agent may be the one who runs setup."""
        old, new = (redact(decode(content or b"")).splitlines() for content in (self.old, self.new))
        lines = [line.expandtabs(4) for line in list(unified_diff(old, new, n=1, lineterm=""))[2:]]
        return [
            line[0] + " " * (len(line) - 1 - len(line[1:].lstrip())) + one_line(line[1:]) for line in lines
        ]


def contents(path: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise MemorixError(f"{path} is not a file. Move it away.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise MemorixError(
            f"Cannot read {path}: {error.strerror}. Check its permissions and folders."
        ) from error


def missing_folders(path: Path) -> list[str]:
    return [str(folder) for folder in path.parents if not folder.exists()]


def apply(changes: list[Change], receipts: Receipts) -> None:
    for change in changes:
        if contents(change.path) != change.old:
            raise MemorixError(f"{change.shown} was edited just now, so nothing was changed. Run this again.")
        if change.old is not None and not (
            os.access(change.path, os.W_OK) and change.path.stat().st_mode & 0o222
        ):
            raise MemorixError(f"{change.shown} is read-only, so nothing was changed. Make it writable.")
    made = [folder for change in changes for folder in missing_folders(change.path)]
    begun: list[tuple[Change, Receipt | None]] = []
    try:
        for change in changes:
            begun.append((change, receipts.get(change.path)))
            if change.old and change.receipt:
                receipts.back_up(change.path, change.old)
            receipts.put(change.path, change.receipt)
            _write(change.path, change.new)
    except (OSError, KeyboardInterrupt) as error:
        stuck = [change.shown for change, receipt in begun if not _put_back(change, receipt, receipts)]
        _remove_empty(made)
        if not isinstance(error, OSError):
            raise
        outcome = f"These stay changed: {', '.join(stuck)}." if stuck else "Nothing was changed."
        place = error.filename if str(receipts.folder.parent) in str(error.filename) else begun[-1][0].shown
        raise MemorixError(f"Cannot write {place}: {error.strerror}. {outcome} {remedy(error)}") from error
    _remove_empty([folder for change in changes for folder in change.folders])


def _put_back(change: Change, receipt: Receipt | None, receipts: Receipts) -> bool:
    with suppress(OSError):
        _write(change.path, change.old)
        receipts.put(change.path, receipt)
    return contents(change.path) == change.old


def _write(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    elif content != contents(path):
        write_whole(path, content)


def _remove_empty(folders: list[str]) -> None:
    for folder in sorted(set(folders), key=len, reverse=True):
        with suppress(OSError):  # it holds something of the user's
            Path(folder).rmdir()
