"""The secret that a client of the HTTP server must send, in a file that only its owner can read."""

import os
import re
import secrets
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.files import make_folder, write_whole

_SHAPE = re.compile(rb"memorix_[\w-]{43}")
_REPLACE = "Run `memorix token --new`, and give your clients the new one."


def token_file(data_dir: Path) -> Path:
    return data_dir / "http-token"


def ensure_token(data_dir: Path, *, new: bool = False) -> str:
    """The one that is kept, made first if there is none. With `new`, another takes its place."""
    from memorix.store.sqlite import locked  # a server that only starts needs no store

    file = token_file(data_dir)
    if new or not file.exists():
        make_folder(data_dir, private=True)
        with locked(file.with_suffix(".lock")):  # a server and its client may both be the first to ask
            if new or not file.exists():
                write_whole(file, f"memorix_{secrets.token_urlsafe(32)}\n".encode(), private=True)
    return read_token(data_dir)


def read_token(data_dir: Path) -> str:
    file = token_file(data_dir)
    about = file.stat()
    # Windows has no modes: there the file is as private as the user's profile that holds it.
    if os.name == "posix" and (about.st_mode & 0o077 or about.st_uid != os.getuid()):
        raise MemorixError(
            f"{file} is not yours alone, so another account may know it. {_REPLACE}"
            " MEMORIX_DATA_DIR must be on a disk that keeps permissions."
        )
    if not _SHAPE.fullmatch(token := file.read_bytes().strip()):
        raise MemorixError(f"{file} is damaged. {_REPLACE}")
    return token.decode()
