"""What a project can be recognised by: its origin, its root commit, its place on disk."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from memorix.core.names import distinct_name
from memorix.repo.git import GitError, garbled, git
from memorix.repo.root import git_dirs

_log = logging.getLogger(__name__)

# A password can hold `@` and `/`, and so can a path.
_URL = re.compile(
    r"(?i)[a-z][a-z0-9+.-]*://(?:(?![^/:@]*(?::\d+)?/).*@)?(?P<host>\[[^\]]*\]|[^/:]+)(?::\d*)?(?P<path>[^?#]*)"
)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/\\:]{2,}):(?P<path>.*)")  # one letter would be a Windows drive
_QUERY = r"[?;][\w.-]+=[^/]*$"


@dataclass(frozen=True)
class Aliases:
    """The cheap facts about a project, and the dearer questions to ask when those have changed."""

    root: Path
    place: str  # the same for all worktrees of a repository
    origin: str | None = None
    head: str | None = None
    git_dir: Path | None = None
    readable: bool = True  # False: there is a repository, but git can't tell us about it

    def has(self, commit: str) -> bool:
        if self.git_dir is None:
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

    def folder_mark(self) -> str | None:
        """Stands in for a root commit where there is none: it survives a move, and a new folder lacks it."""
        if self.head:
            return None
        # File systems reuse inode numbers at once, so the number alone would join unrelated folders.
        try:
            with os.scandir(self.git_dir or self.root) as entries:
                ages = [(entry.stat(follow_symlinks=False).st_mtime_ns, entry.name) for entry in entries]
            return f"{self.root.stat().st_ino}:{min(ages)!a}" if ages else None
        except OSError as error:
            _log.warning("Cannot list %s: %s", self.root, error)
            return None

    def cloned_from(self) -> "Aliases | None":
        """The working copy on this machine that this is a clone of."""
        if not self.origin or not self.origin.startswith("file:"):
            return None
        folder = Path(self.origin.removeprefix("file:"))
        if not (folder / ".git").exists():
            return None
        source = aliases(folder)
        fetched = git(self.root, "for-each-ref", "--count=5", "--format=%(objectname)", "refs/remotes/origin")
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
        urls = git(root, "config", "--get-all", "remote.origin.url", ok=(0, 1))
    except GitError as error:
        _log.warning("Recognising the project by its path alone: %s", error)
        return Aliases(root, _place(git_dirs(root)[1]), readable=False)
    git_dir = (root / common).resolve()
    url = os.fsdecode(urls).partition("\n")[0].strip()
    return Aliases(
        root,
        place=_place(git_dir),
        origin=normalise_origin(url, root) if url else None,
        head=head.strip() or None,
        git_dir=git_dir,
    )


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
