"""Finds the memory files that Claude Code keeps for a project."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from memorix.capture.ingest.documents import DocumentFile
from memorix.core.files import Unreadable, read_text
from memorix.core.limits import LARGEST_DOCUMENT
from memorix.knowledge.documents.instructions import CLAUDE_MEMORY
from memorix.repo.git import GitError, git
from memorix.repo.history import worktrees

_LOCAL_SETTINGS = ".claude/settings.local.json"
_STARTED_IN = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_SETTING = re.compile(r'"autoMemoryDirectory"\s*:\s*("(?:[^"\\]|\\.)*")')
_HEAD = 1 << 18  # bytes of a transcript, which say where it started
_MOST_FILES = 500  # of one folder
_log = logging.getLogger(__name__)


def memory_files(root: Path, environ: Mapping[str, str], read_before: Iterable[str]) -> list[DocumentFile]:
    """With those of the locators `read_before` whose file has been deleted since."""
    home = Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())
    config = Path(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    trees = worktrees(root)
    projects = (config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(tree)) for tree in trees)
    folders = [project / "memory" for project in projects if project.is_dir() and _is_ours(project, trees)]
    if chosen := next(_chosen_folders(root, home, config), None):
        folders = [chosen] if chosen.is_dir() else folders
    if not folders:  # this process may have another home than Claude Code's, so nothing counts as deleted
        return []
    gone = [
        folders[0] / name.removeprefix(CLAUDE_MEMORY).rpartition("/")[2]
        for name in read_before
        if name.startswith(CLAUDE_MEMORY) and name.endswith(".md")
    ]
    found = [file for folder in folders for file in sorted(folder.glob("*.md"))[:_MOST_FILES]]
    files = {CLAUDE_MEMORY + file.name: file for file in (*gone, *found)}
    return [DocumentFile(locator, file, "memory") for locator, file in files.items()]


def _chosen_folders(root: Path, home: Path, config: Path) -> Iterator[Path]:
    """What `autoMemoryDirectory` says, the setting that counts first.

    A file that came with the repository may name only a folder inside it, or it could have any folder read.
    """
    for file, is_the_users in (
        (root / _LOCAL_SETTINGS, not _git(root, "ls-files", "--", _LOCAL_SETTINGS)),
        (root / ".claude/settings.json", False),
        (config / "settings.json", True),
    ):
        try:
            # Found by its pattern, since people leave comments and trailing commas in their settings.
            values = _SETTING.findall(re.sub(r"(?m)^[ \t]*//.*", "", read_text(file, LARGEST_DOCUMENT)))
            for named in map(json.loads, values[-1:]):
                folder = home / named[2:] if named.startswith(("~/", "~\\")) else Path(named)
                if folder.is_absolute() and (is_the_users or folder.resolve().is_relative_to(root)):
                    yield folder
        except (Unreadable, ValueError, OSError, RuntimeError) as error:
            _log.debug("%s names no memory folder: %s", file, error)


def _is_ours(project: Path, trees: list[Path]) -> bool:
    """`my-app` and `my_app` have one folder, and only its conversations can say whose it is."""
    is_another = False
    for file in filter(Path.is_file, project.glob("*.jsonl")):
        try:
            with file.open("rb") as stream:
                found = _STARTED_IN.search(stream.read(_HEAD))
            if found and any(map(Path(json.loads(found[1])).resolve().is_relative_to, trees)):
                return True
            is_another |= bool(found)
        except (OSError, ValueError) as error:
            _log.info("%s was passed over: %s", file, error)
    return not is_another


def _git(root: Path, *arguments: str) -> str:
    """Empty outside a repository."""
    try:
        return git(root, *arguments).decode(errors="surrogateescape")
    except GitError:
        return ""
