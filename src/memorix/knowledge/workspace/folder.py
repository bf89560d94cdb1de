"""The one place that says where the workspace is, and the only way to a file inside it."""

import codecs
import logging
import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memorix.core.config import CONFIG_NAME, Settings
from memorix.core.errors import MemorixError
from memorix.core.files import DRAFTS, remedy, write_whole
from memorix.core.text import decode, one_line

PRIVATE_NAME = "workspace"
INDEX, LOG, SCHEMA, MEMORY = "index.md", "log.md", "schema.md", "MEMORY.md"

_LOCK_SECONDS = 60
LOG_HEAD = "# Log\n\nWhat was changed in this workspace, oldest first. Lines are only ever added.\n\n"


class UnusableWorkspace(MemorixError):
    """The configured workspace is missing or not allowed. No other stands in for it."""


@dataclass(frozen=True)
class Workspace:
    root: Path
    project_root: Path
    home: Path  # the project's private folder
    versioned: bool

    @property
    def mode(self) -> str:
        return "versioned" if self.versioned else "private"

    def file(self, name: str) -> Path:
        """The path of `name`, which is relative to the workspace. It need not exist."""
        path = self.root / name
        # A branch can bring a symbolic link to anywhere.
        if "\0" in name or not path.is_relative_to(self.root) or Path(os.path.realpath(path)) != path:
            raise MemorixError(
                f"{one_line(name)} leads out of the workspace or through a symbolic link.",
                "Use a plain file.",
            )
        return path

    def files(self, folder: str = "", suffix: str = ".md") -> list[str]:
        """The sorted names of the files under `folder`, without hidden ones and symbolic links."""
        found = []
        pending = [] if (self.root / folder).is_symlink() else [f"{folder}/" if folder else ""]
        for prefix in pending:
            try:
                entries = list(os.scandir(self.root / prefix))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                logging.getLogger(__name__).warning("Left out %s: %s.", self.shown(prefix), error.strerror)
                continue
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{entry.name}/")
                elif entry.name.lower().endswith(suffix) and entry.is_file(follow_symlinks=False):
                    found.append(prefix + entry.name)
        return sorted(found)

    def shown(self, name: str = "") -> str:
        """A file's path for people: from the project's root if it is versioned, else absolute."""
        path = self.root / name
        return (path.relative_to(self.project_root) if self.versioned else path).as_posix()

    def log(self, now: str, what: str, key: str = "") -> None:
        """Appends a line, unless one with this `key` is there. Quote no claim: the log is never purged."""
        from memorix.core.redaction import redact

        path = self.file(LOG)
        mark = f" <!-- {re.sub(r'[^A-Za-z0-9:]', '', key)} -->" if key else ""
        line = f"- {now[:16].replace('T', ' ')} {one_line(redact(what))}{mark}\n"
        try:
            held = path.read_bytes() if path.is_file() else b""
            if held.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                held = decode(held).encode()
            if not (mark and mark.encode() in held):
                lead = LOG_HEAD if not held else "" if held.endswith(b"\n") else "\n"
                write_whole(path, held + (lead + line).encode())
        except OSError as error:
            raise MemorixError(f"Cannot add to {path}: {error.strerror}. {remedy(error)}") from error

    def sweep(self, seconds: float = 60) -> None:
        """Removes what a killed write left behind, once it is that old."""
        for path in self.root.rglob(DRAFTS):
            with suppress(FileNotFoundError):
                if not seconds or abs(time.time() - path.stat().st_mtime) > seconds:
                    path.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps our other processes from writing here. It ends with its process, and does not nest."""
        import sqlite3

        from memorix.store.sqlite import is_busy, locked, remedy

        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.home / "workspace.lock", _LOCK_SECONDS))
            except (sqlite3.Error, OSError) as error:
                if is_busy(error):
                    raise MemorixError("Another process is writing to the workspace. Try again.") from error
                raise MemorixError(
                    f"Cannot lock the workspace in {self.home}: {error}. {remedy(error)}"
                ) from error
            yield


def find_workspace(root: Path, home: Path, settings: Settings) -> Workspace | None:
    """The versioned workspace that `memorix.toml` names, else the private one if it has been made."""
    if "workspace" in settings.lost:
        raise UnusableWorkspace(settings.faults[-1])
    if settings.workspace is None:
        return private_workspace(root, home) if (home / PRIVATE_NAME).is_dir() else None
    try:
        workspace = versioned_workspace(root, home, settings.workspace)
    except UnusableWorkspace as error:
        raise UnusableWorkspace(f"{CONFIG_NAME}, [knowledge] path: {error.problem}", error.fix) from error
    if not workspace.root.is_dir():
        name = one_line(workspace.shown())
        raise UnusableWorkspace(
            f"The workspace {name}, which {CONFIG_NAME} names, is missing.",
            "Restore it from git or add it to the sparse checkout, "
            f"make it anew with `memorix knowledge init --path {shlex.quote(name)}`, or remove that setting.",
        )
    return workspace


def private_workspace(root: Path, home: Path) -> Workspace:
    return Workspace((home / PRIVATE_NAME).resolve(), root, home, versioned=False)


def versioned_workspace(root: Path, home: Path, path: str) -> Workspace:
    """The workspace that would be at `path`, which is absolute or relative to the project's root."""
    name = one_line(path)
    if not path.isprintable():
        raise UnusableWorkspace(f"{name!r} holds a control character.", "Choose a plain name.")
    folder = Path(os.path.realpath(root / path.replace("\\", "/")))
    if not folder.is_relative_to(root):
        raise UnusableWorkspace(f"{name} lies outside the project {root}.", "Choose a folder inside it.")
    parts = folder.relative_to(root).parts
    if not parts or any(part.lower().rstrip(". ") == ".git" for part in parts):
        raise UnusableWorkspace(
            f"{name!r} is the project's root or git's own folder.", "Choose another, such as docs/knowledge."
        )
    return Workspace(folder, root, home, versioned=True)
