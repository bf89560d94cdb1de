"""What setup did to a file, kept in the data directory so that uninstall can undo just that."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import accumulate, count
from pathlib import Path

from rapidfuzz.distance import Postfix, Prefix

from memorix.core.files import write_whole
from memorix.core.redaction import redact
from memorix.core.text import decode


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
            now, was = (
                b"".join(lines).decode("latin-1") for lines in (new[first:last], old[old_first:old_last])
            )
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
