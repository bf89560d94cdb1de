"""Makes a set of changes to files, all or none, and keeps the receipts by which uninstall undoes them."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import accumulate, count
from pathlib import Path

from rapidfuzz.distance import Postfix, Prefix

from memorix.core.errors import MemorixError
from memorix.core.files import remedy, write_whole
from memorix.core.redaction import redact
from memorix.core.text import decode, one_line


@dataclass(frozen=True)
class Receipt:
    """It holds only what setup took out of the file, so no copy of the keys of other servers."""

    written: str  # the hash of what setup left there
    undo: list[tuple[int, int, str]]  # spans of that, and the bytes (as Latin-1) that stood there before
    created: bool
    folders: list[str]  # that setup made for it

    def original(self, content: bytes | None) -> bytes | None:
        """What was there before setup, if the file is still as setup left it."""
        content = content or b""
        if _digest(content) != self.written:
            return None
        for start, end, old in reversed(self.undo):
            content = content[:start] + old.encode("latin-1") + content[end:]
        return content


def receipt_for(original: bytes | None, written: bytes | None, folders: list[str]) -> Receipt:
    new, old = ((content or b"").splitlines(keepends=True) for content in (written, original))
    offsets = [0, *accumulate(map(len, new))]
    undo = []
    for tag, first, last, old_first, old_last in SequenceMatcher(None, new, old).get_opcodes():
        if tag != "equal":
            now = b"".join(new[first:last]).decode("latin-1")
            was = b"".join(old[old_first:old_last]).decode("latin-1")
            head = Prefix.similarity(now, was)
            tail = Postfix.similarity(now[head:], was[head:])
            undo.append((offsets[first] + head, offsets[last] - tail, was[head : len(was) - tail]))
    return Receipt(_digest(written or b""), undo, original is None, folders)


class Receipts:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "setup"

    def get(self, path: Path) -> Receipt | None:
        try:
            return Receipt(**json.loads(self._file(path).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None  # our entries can still be taken out one by one

    def put(self, path: Path, receipt: Receipt | None) -> None:
        if receipt:
            write_whole(self._file(path), json.dumps(asdict(receipt)).encode(), private=True)
        else:
            self._file(path).unlink(missing_ok=True)

    def back_up(self, path: Path, content: bytes) -> None:
        """Keeps a numbered copy, and never replaces one. A copy with secrets masked says so in its name."""
        masked = redact(text := decode(content))
        copy, label = (content, "") if masked == text else (masked.encode(), ".redacted")
        for number in count(1):
            file = self._file(path).with_name(f"{number}{label}-{path.name}")
            if not file.exists():
                write_whole(file, copy, private=True)
            if file.read_bytes() == copy:
                return

    def _file(self, path: Path) -> Path:
        return self.folder / f"{path.name.lstrip('.')}-{_digest(os.fsencode(path))[:16]}" / "receipt.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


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
