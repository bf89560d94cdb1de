"""Runs git: no stdin of ours, no prompt, no network, no program of the repository's, and a timeout."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from memorix.core.errors import MemorixError
from memorix.core.operations import interrupted_by
from memorix.core.programs import find_program
from memorix.repo.pinned import pinned

_PROGRAM_KEYS = r"^(filter|hook|lfs\.extension)\."
_MAY_NAME_PROGRAMS = re.compile(rb"filter|hook|lfs|include|worktreeconfig", re.IGNORECASE)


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
    words, environment = pinned(args, os.environ)
    if not (program := find_program("git", environment)):
        raise GitError("Cannot run git: it was not found.", "Install it and put it on PATH.")
    try:
        process = subprocess.Popen(
            [program, *words],
            cwd=root,
            env={**environment, **(env or {})},
            stdin=subprocess.DEVNULL if feed is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}.", "Install it and put it on PATH.") from error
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
