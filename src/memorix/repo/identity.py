"""What a project can be recognised by: its origin, its root commit, its place on disk.

A mark tells a folder from another that was made at its path later. A move within a disk changes no mark.
"""

import logging
import os
import re
import struct
import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from memorix.core.redacted_names import distinct_name
from memorix.repo.git import GitError, garbled, git
from memorix.repo.root import git_dirs

_log = logging.getLogger(__name__)

# A password can hold `@` and `/`, and so can a path.
_URL = re.compile(
    r"(?i)[a-z][a-z0-9+.-]*://(?:(?![^/:@]*(?::\d+)?/).*@)?(?P<host>\[[^\]]*\]|[^/:]+)(?::\d*)?(?P<path>[^?#]*)"
)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/\\:]{2,}):(?P<path>.*)")  # one letter would be a Windows drive
_QUERY = r"[?;][\w.-]+=[^/]*$"
_REMOTE_URL = re.compile(r'(?im)^[ \t]*\[remote "(.+)"\](?:[^\[\n]*\n)+?[ \t]*url[ \t]*=[ \t]*"?([^"\r\n]+)')


@dataclass(frozen=True)
class Aliases:
    """The cheap facts about a project, and the dearer questions to ask when those have changed."""

    root: Path
    place: str  # the same for all worktrees of a repository
    origin: str | None = None
    head: str | None = None
    git_dir: Path | None = None
    readable: bool = True  # False: there is a repository, but git can't tell us about it
    remote: str | None = None  # its origin, or its first remote if none has that name

    def has(self, commit: str) -> bool:
        if not (self.git_dir and self.readable):
            return False
        return bool(git(self.root, "rev-parse", "--verify", "-q", f"{commit}^{{commit}}", ok=(0, 1)))

    def root_commit(self, since: str | None = None) -> str | None:
        """Where HEAD's history starts, unless `since` shares that start. A shallow boundary is none.

        Only first parents count: a project that merged another one's history is not that project.
        """
        if self.head is None or self.git_dir is None:
            return None
        walk = ["rev-list", "--first-parent", "--max-parents=0", self.head, *([f"^{since}"] if since else [])]
        try:
            commit = git(self.root, *walk, "--", timeout=120).decode().strip()
        except GitError as error:
            _log.warning("No root commit: %s", error)
            return None
        shallow = self.git_dir / "shallow"
        return None if not commit or (shallow.is_file() and commit in shallow.read_text()) else commit

    @cached_property
    def marks(self) -> list[str]:
        """What survives a move and a new checkout lacks, the best first."""
        try:
            folder = Path(_unspelled(self.place))
            found = [git_mark(self.git_dir) if self.git_dir else None, folder_mark(folder)]
            if not (self.head and found[1]):
                found.append(content_mark(folder, self.git_dir or folder))
        except OSError as error:
            _log.info("%s has no mark: %s", self.place, error)
            return []
        return [mark for mark in found if mark]

    def existed_at(self, time_ns: int, *, as_repository: bool) -> bool:
        try:
            if as_repository and self.git_dir:
                return git_made_at(self.git_dir) <= time_ns
            return made_at(Path(_unspelled(self.place))) <= time_ns
        except OSError:
            return False

    def look_at(self, place: str, remote: str | None) -> "Aliases | None":
        """What stands at a place, without its head. Git is asked only if `remote` seems to have changed."""
        root = Path(_unspelled(place))
        if os.path.exists(root / ".git"):  # noqa: PTH110 (it never raises)
            git_dir = git_dirs(root)[1]
        elif os.path.isfile(root / "HEAD") and os.path.isdir(root / "objects"):  # noqa: PTH112, PTH113
            git_dir = root  # of a submodule, or a bare repository with worktrees
        else:
            return Aliases(root, place) if os.path.isdir(root) else None  # noqa: PTH112
        found = _without_git(root, git_dir)
        if found.remote == remote:
            return found
        try:
            urls = _urls(root, "--includes", "--file", str(git_dir / "config"))
        except GitError as error:
            _log.info("Going by the text of %s: %s", git_dir / "config", error)
            return found
        return _with_remotes(replace(found, readable=True), urls)

    def cloned_from(self) -> "Aliases | None":
        """The working copy on this machine that this is a clone of."""
        if not (self.readable and self.remote and self.remote.startswith("file:")):
            return None
        folder = Path(_unspelled(self.remote.removeprefix("file:")))
        if not (folder / ".git").exists():
            return None
        source = aliases(folder)
        fetched = git(self.root, "for-each-ref", "--count=5", "--format=%(objectname)", "refs/remotes")
        return source if any(source.has(commit) for commit in fetched.decode().split()) else None


def aliases(root: Path) -> Aliases:
    """Costs two short git calls, whatever the size of the history."""
    root = root.resolve()
    if not (root / ".git").exists():
        return Aliases(root, _spelled(root))
    try:
        found = git(root, "rev-parse", "--git-common-dir", "--verify", "-q", "HEAD", ok=(0, 1), timeout=10)
        common, _, head = os.fsdecode(found).partition("\n")
        if not re.fullmatch(r"[0-9a-f]*\n?", head) or not os.path.isdir(root / common / "objects"):  # noqa: PTH112
            raise garbled()
        urls = _urls(root)
    except GitError as error:
        _log.warning("Recognising the project without git: %s", error)
        return _without_git(root, git_dirs(root)[1])
    git_dir = (root / common).resolve()
    return _with_remotes(Aliases(root, _place(git_dir), head=head.strip() or None, git_dir=git_dir), urls)


def _urls(root: Path, *options: str) -> list[tuple[str, str]]:
    """Each remote's name with a URL of it, in the order of the settings."""
    listed = git(root, "config", *options, "-z", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1), timeout=10)
    entries = (entry.partition("\n") for entry in os.fsdecode(listed).split("\0")[:-1])
    return [(key.removeprefix("remote.").removesuffix(".url"), url) for key, _, url in entries]


def _without_git(root: Path, git_dir: Path) -> Aliases:
    """Reads the remotes as git itself writes them, and follows no `include`."""
    found = Aliases(root, _place(git_dir), git_dir=git_dir, readable=False)
    try:
        config = git_dir / "config"
        settings = os.fsdecode(config.read_bytes()) if config.is_file() else ""
    except OSError as error:
        _log.info("No remotes in %s: %s", git_dir, error)
        return found
    return _with_remotes(
        found, [(name, url.replace("\\\\", "\\")) for name, url in _REMOTE_URL.findall(settings)]
    )


def _with_remotes(found: Aliases, urls: list[tuple[str, str]]) -> Aliases:
    # A relative path starts from the main worktree, so that all worktrees have one origin.
    start = Path(_unspelled(found.place))
    remotes = [(name, normalise_origin(url.strip(), start)) for name, url in urls if url.strip()]
    origin = next((remote for name, remote in remotes if name == "origin"), None)
    return replace(found, origin=origin, remote=origin or next((remote for _, remote in remotes), None))


def normalise_origin(url: str, root: Path) -> str:
    """`host/owner/name` for each way to spell a remote, with no credentials; `file:PATH` for a local one."""
    url = re.sub(r"^[\w+.-]+::(?=.*[:@])", "", url)  # a remote helper, as in `hg::https://`
    url = re.sub(r"^(?:https?:/|(file://))?[^/:@]+:[^/\\@]+@", r"\1", url)  # the login of a mistyped URL
    if url.lower().startswith("file://"):
        url = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url[len("file://") :]))
    elif remote := _URL.match(re.sub(_QUERY, "", url)) or _SCP.match(re.sub(_QUERY, "", url)):
        name = f"{remote['host']}/{remote['path'].strip('/')}"
        return distinct_name(name).lower().removesuffix(".git").rstrip("/")
    folder = (root / url).resolve()
    return "file:" + _spelled(folder.parent if folder.name == ".git" else folder)


def _place(git_dir: Path) -> str:
    return _spelled(git_dir.parent if git_dir.name == ".git" else git_dir)


def _spelled(path: Path) -> str:
    """As text that SQLite takes, even if the name's bytes are not UTF-8."""
    return os.path.normcase(path).encode("utf-8", "backslashreplace").decode()


def _unspelled(text: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), text)


_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


def folder_mark(folder: Path) -> str | None:
    """File systems reuse inode numbers at once, so the number alone would join unrelated folders."""
    birth = _birth(folder)
    return f"folder:{folder.stat().st_ino}:{birth}" if birth else None


def git_mark(git_dir: Path) -> str:
    return f"git:{git_dir.stat().st_ino}:{git_made_at(git_dir)}"


def content_mark(folder: Path, listed: Path) -> str | None:
    """For a file system that keeps no time of birth. It lasts until the oldest entry is edited."""
    oldest = _oldest_entry(listed)
    return f"{folder.stat().st_ino}:{oldest!a}" if oldest else None


def made_at(folder: Path) -> int:
    """In nanoseconds. Where the file system doesn't say, a time by which the folder existed."""
    return _birth(folder) or (_oldest_entry(folder) or (folder.stat().st_mtime_ns, ""))[0]


def git_made_at(git_dir: Path) -> int:
    description = git_dir / "description"  # git writes it once
    return _birth(git_dir) or (description.stat().st_mtime_ns if description.exists() else made_at(git_dir))


def _oldest_entry(folder: Path) -> tuple[int, str] | None:
    try:
        with os.scandir(folder) as entries:
            return min(
                ((one.stat(follow_symlinks=False).st_mtime_ns, one.name) for one in entries), default=None
            )
    except OSError as error:
        _log.warning("Cannot list %s: %s", folder, error)
        return None


def _birth(path: Path) -> int:
    """0 if the file system doesn't say."""
    if sys.platform == "win32":
        found = path.stat()
        return int(getattr(found, "st_birthtime_ns", found.st_ctime_ns))
    if not (statx := _statx()):
        return int(getattr(path.stat(), "st_birthtime", 0) * 1e9)
    import ctypes

    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", answer)[0] & _STATX_BTIME else 0


@cache
def _statx() -> Any:
    """Linux gives the time of birth through this call alone, which `os` lacks."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
