"""Runs git: no stdin of ours, no prompt, no network, no program of the repository's, and a timeout."""

import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from memorix.core.cancellation import interrupted_by
from memorix.core.errors import MemorixError

_OPTIONS = (
    *("-c", "core.fsmonitor=false"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "color.ui=false"),
    *("-c", "log.showSignature=false"),
    *("-c", "protocol.allow=never"),
)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# Set when we run inside a git hook, where they would point every call at the hook's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(MemorixError):
    """Git is missing, failed or took too long."""

    def __init__(self, message: str, output: bytes = b"") -> None:
        super().__init__(message)
        self.output = output


class GitTimeout(GitError):
    """Asking again would take as long."""


def garbled() -> GitError:
    return GitError(
        "The `git` on PATH prints more than git does. Make a wrapper print to stderr, or remove it."
    )


def git(
    root: Path,
    *args: str,
    feed: bytes | None = None,
    timeout: float = 30,
    ok: Iterable[int] = (0,),
    env: Mapping[str, str] | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> bytes:
    """The output of `git *args` in `root`.

    `ok` lists the exit statuses that are no failure. `meanwhile` is called while git runs.
    """
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    try:
        process = subprocess.Popen(
            ["git", *_OPTIONS, *args],
            cwd=root,
            env={**environment, **_ENVIRONMENT, **(env or {})},
            stdin=subprocess.DEVNULL if feed is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}. Install it and put it on PATH.") from error
    with process:
        try:
            if meanwhile:
                meanwhile()
            with interrupted_by(process.terminate):
                output, errors = process.communicate(feed, timeout)
        except subprocess.TimeoutExpired as error:
            raise GitTimeout(f"git took more than {timeout:g} s in {root}.", error.stdout or b"") from error
        finally:
            process.kill()
    if process.returncode not in ok:
        cause = errors.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git failed in {root}: {cause}", output)
    return output


def fields(output: bytes) -> list[str]:
    """The fields of a `-z` listing. Bytes that are not UTF-8 survive the way back to the file system."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def read_objects(root: Path, names: Iterable[str], timeout: float = 30) -> list[bytes | None]:
    """The content of each object (an id, or `REVISION:PATH`) from one process; None where there is none."""
    asked = list(names)
    lines = [name.encode("utf-8", "surrogateescape") + b"\n" for name in asked if "\n" not in name]
    output = git(root, "cat-file", "--batch", feed=b"".join(lines), timeout=timeout) if lines else b""
    contents: list[bytes | None] = []
    at = 0
    for name in asked:
        content = None
        if "\n" not in name:
            end = output.index(b"\n", at)
            size = output[at:end].rpartition(b" ")[2]
            at = end + 1
            if size.isdigit():
                content = output[at : at + int(size)]
                at += int(size) + 1
        contents.append(content)
    return contents
