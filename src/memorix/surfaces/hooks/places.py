"""Which project an event is about. Nobody asked a hook to run here, so it is slower to call a folder one."""

from contextlib import suppress
from pathlib import Path

from memorix.core.config import CONFIG_NAME
from memorix.core.errors import MemorixError
from memorix.repo.root import find_root, git_dirs, is_marked
from memorix.surfaces.folders import has_project_sign, is_no_project, was_used


def project_at(folder: Path) -> Path | None:
    """None for a home directory, a folder of downloads, a program's folder or a folder of repositories."""
    try:
        root = find_root(folder)
    except (MemorixError, ValueError):
        return None
    if is_marked(root) or (has_project_sign(root) and not any(root.glob("*/.git"))):
        return root
    return root if not is_no_project(root) and was_used(root) else None


def place_of(file: Path, own: Path | None) -> tuple[Path, str] | None:
    """The repository that holds a file, or else the conversation's `own` project, and its path there."""
    with suppress(MemorixError, OSError, ValueError, RuntimeError):
        file = file.expanduser().resolve()
        root = find_root(next(folder for folder in file.parents if folder.is_dir()))
        if not is_marked(root):
            root = own or root
        if (root == own or is_marked(root)) and ".git" not in (path := file.relative_to(root)).parts:
            return root, path.as_posix()
    return None


def version(root: Path, home: str) -> str:
    """Changes with the project's ledger, its checked-out commit and its remotes. It runs no git."""
    own, common = git_dirs(root)
    files = (Path(home, "ledger.db"), root / CONFIG_NAME, own / "HEAD", own / "logs/HEAD", common / "config")
    return " ".join(map(_stamp, files))


def _stamp(file: Path) -> str:
    try:
        found = file.stat()
    except OSError:
        return "-"
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}"
