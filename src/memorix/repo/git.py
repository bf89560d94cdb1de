"""Runs git: no stdin of ours, no prompt, no network, no program of the repository's, and a timeout.

Questions about objects go to processes that stay for the whole operation, however many are asked.
"""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar

from memorix.core.errors import MemorixError
from memorix.core.operations import interrupted_by, operation_scope
from memorix.core.programs import find_program
from memorix.repo.pinned import pinned

_PROGRAM_KEYS = r"^(filter|hook|lfs\.extension)\."
_MAY_NAME_PROGRAMS = re.compile(rb"filter|hook|lfs|include|worktreeconfig", re.IGNORECASE)
_T = TypeVar("_T")
_PIPE = 4000  # bytes that any system's pipe takes without blocking
_HEADER = re.compile(rb"([0-9a-f]{40,64}) \w+ (\d+)\n|.* (?:missing|ambiguous|submodule)\n")
_END = b"-\n"  # `diff-tree` repeats a line that names no commit


class GitError(MemorixError):
    """Git is missing, failed or took too long."""

    def __init__(self, problem: str, fix: str = "", *, output: bytes = b"") -> None:
        super().__init__(problem, fix)
        self.output = output


class GitTimeout(GitError):
    """Asking again would take as long."""


def garbled() -> GitError:
    return GitError(
        "The `git` on PATH prints more than git does.", "Make a wrapper print to stderr, or remove it."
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
    process = _start(root, args, subprocess.DEVNULL if feed is None else subprocess.PIPE, env=env)
    with process:
        try:
            if meanwhile:
                meanwhile()
            with interrupted_by(process.terminate):
                output, errors = process.communicate(feed, timeout)
        except subprocess.TimeoutExpired as error:
            raise GitTimeout(
                f"git took more than {timeout:g} s in {root}.", output=error.stdout or b""
            ) from error
        finally:
            process.kill()
    if process.returncode not in ok:
        cause = errors.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git failed in {root}: {cause}", output=output)
    return output


def _start(
    root: Path,
    args: Sequence[str],
    stdin: int,
    stderr: int = subprocess.PIPE,
    env: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    words, environment = pinned(args, os.environ)
    if not (program := find_program("git", environment)):
        raise GitError("Cannot run git: it was not found.", "Install it and put it on PATH.")
    try:
        return subprocess.Popen(
            [program, *words],
            cwd=root,
            env={**environment, **(env or {})},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}.", "Install it and put it on PATH.") from error


def git_status(
    root: Path,
    *args: str,
    settings: Iterable[str] = (),
    index: Path | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> bytes:
    """`git status`, which left to itself runs the filters that the repository or a submodule defines.

    Git may save its caches to `index`, a copy of its own.
    """
    keys = _program_keys(root)
    filters = {key.rpartition(".")[0] if key.startswith("filter.") else "filter.lfs" for key in keys}
    if any("=" in name for name in filters):
        raise GitError(
            "A filter in git's settings has `=` in its name, so it can't be kept off.", "Rename it."
        )
    off = [f"{name}.{key}" for name in sorted(filters) for key in ("clean=", "process=", "required=false")]
    env = {"GIT_INDEX_FILE": str(index)} if index else {}
    if index and not any(key.startswith("hook.") for key in keys):  # saving an index would set one off
        env["GIT_OPTIONAL_LOCKS"] = "1"
    options = [word for setting in (*settings, *off) for word in ("-c", setting)]
    return git(root, *options, "status", "--ignore-submodules=all", *args, env=env, meanwhile=meanwhile)


def _program_keys(root: Path) -> list[str]:
    """The repository's own settings that name programs. Those of the user and the system are trusted."""
    config = root / ".git" / "config"
    with suppress(OSError):  # as a rule, a glance saves a process
        is_all = config.is_file() and not config.with_name("commondir").exists()
        if is_all and config.stat().st_size < 1 << 20 and not _MAY_NAME_PROGRAMS.search(config.read_bytes()):
            return []
    asked = ("config", "-z", "--show-scope", "--name-only", "--get-regexp", _PROGRAM_KEYS)
    listed = fields(git(root, *asked, ok=(0, 1), timeout=10))
    pairs = zip(listed[::2], listed[1::2], strict=False)
    return [key for scope, key in pairs if scope not in ("system", "global")]


def ignored(root: Path, paths: Iterable[str], *, even_tracked: bool = False) -> list[str]:
    """Those of `paths` that git's rules leave out. They need not exist."""
    feed = "".join(f"./{path}\0" for path in paths).encode("utf-8", "surrogateescape")
    asked = ("check-ignore", *["--no-index"] * even_tracked, "-z", "--stdin")
    found = git(root, *asked, feed=feed, ok=(0, 1))
    return [path.removeprefix("./") for path in fields(found)]


def fields(output: bytes) -> list[str]:
    """The fields of a `-z` listing. Bytes that are not UTF-8 survive the way back to the file system."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def read_objects(root: Path, names: Iterable[str], timeout: float = 30) -> list[bytes | None]:
    """The content of each object (an id, or `REVISION:PATH`); None where there is none."""

    def content(output: IO[bytes]) -> bytes | None:
        size = _header(output)[2]
        if size is not None and len(read := output.read(int(size) + 1)) <= int(size):
            raise EOFError
        return None if size is None else read[:-1]

    return _ask(root, ("cat-file", "--batch"), [*map(_line, names)], content, timeout)


def object_ids(root: Path, names: Iterable[str], timeout: float = 30) -> list[str | None]:
    ids = _ask(
        root, ("cat-file", "--batch-check"), [*map(_line, names)], lambda out: _header(out)[1], timeout
    )
    return [id_.decode() if id_ else None for id_ in ids]


def differences(root: Path, pairs: Iterable[Sequence[str]], timeout: float = 30) -> list[dict[str, str]]:
    """For each commit's id and an earlier one's, the paths that differ, with git's letter for how."""

    def listing(output: IO[bytes]) -> dict[str, str]:
        read = b""
        while not (read.rpartition(b"\0")[2] == _END and read.count(b"\0") % 2 == 0):
            if not (line := output.readline()):
                raise EOFError
            read += line
        listed = fields(read)
        return dict(zip(listed[1::2], listed[::2], strict=True))

    options = ("--stdin", "-r", "-z", "--root", "--no-commit-id", "--name-status", "--no-renames")
    return _ask(
        root, ("diff-tree", *options), [_line(" ".join(pair)) + _END for pair in pairs], listing, timeout
    )


def _line(name: str) -> bytes:
    """A name with a line break can't be asked for, and an empty one is answered as missing."""
    return b"\n" if "\n" in name else name.encode("utf-8", "surrogateescape") + b"\n"


def _header(output: IO[bytes]) -> re.Match[bytes]:
    if not (line := output.readline()):
        raise EOFError
    if not (header := _HEADER.fullmatch(line)):
        raise garbled()
    return header


def _ask(
    root: Path, args: tuple[str, ...], lines: list[bytes], read: Callable[[IO[bytes]], _T], timeout: float
) -> list[_T]:
    """`read` takes one answer. It runs in a thread, since only so can a pipe be waited for on any system."""
    answers: list[_T] = []
    failures: list[Exception] = []

    def exchange() -> None:
        assert process.stdin and process.stdout
        step = max(1, _PIPE // max(map(len, lines)))
        try:
            for at in range(0, len(lines), step):
                process.stdin.write(b"".join(part := lines[at : at + step]))
                process.stdin.flush()
                answers.extend([read(process.stdout) for _ in part])
        except (OSError, EOFError, GitError) as error:
            failures.append(error)

    if not lines:
        return []
    with operation_scope() as scope:
        key = (root, args, threading.get_ident())
        if key not in scope.kept:
            scope.kept[key] = _start(root, args, subprocess.PIPE, subprocess.DEVNULL)
            scope.callback(lambda: _end(scope.kept.pop(key)) if key in scope.kept else None)
        process, worker = scope.kept[key], threading.Thread(target=exchange, daemon=True)
        worker.start()
        try:
            with interrupted_by(process.terminate):
                worker.join(timeout)
            if worker.is_alive():
                raise GitTimeout(f"git took more than {timeout:g} s in {root}.")
            if failures:
                raise GitError(f"git {args[0]} failed in {root}. {failures[0]}".strip())
        except BaseException:
            # A wrapper's child may keep the pipe open, so nobody waits for the thread that reads it.
            scope.kept.pop(key).kill()
            threading.Thread(target=_end, args=(process, worker), daemon=True).start()
            raise
    return answers


def _end(process: subprocess.Popen[bytes], reader: threading.Thread | None = None) -> None:
    if reader:
        reader.join()
    with suppress(OSError), process:
        process.kill()
