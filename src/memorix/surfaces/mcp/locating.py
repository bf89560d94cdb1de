"""Decides which project a call is about, or asks. A guess would file a claim under the wrong one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memorix.core.errors import MemorixError
from memorix.core.text import one_line
from memorix.repo.root import find_root, is_marked
from memorix.surfaces.folders import holds_work, is_no_project, was_used
from memorix.surfaces.mcp.callers import Caller
from memorix.surfaces.mcp.tools import PathArguments

_PATH = re.compile(r"(?:[A-Za-z]:)?[\w.~@+/\\-]+")
_MOST_PATHS = 50
_MOST_ENTRIES = 300  # of a folder, in the look for repositories below it
_NAMED = 5


class ServerFolder(NamedTuple):
    """Where the server was started."""

    folder: Path
    pinned: bool  # named by `--project` or MEMORIX_PROJECT_ROOT


class Located(NamedTuple):
    root: Path
    obvious: bool  # it is the repository that the client works in, so no answer need name it


class Clues(NamedTuple):
    """What a call says about its project."""

    project: str | None = None
    files: Sequence[str] = ()
    prose: str = ""

    @classmethod
    def of(cls, project: str | None, arguments: Mapping[str, Any], paths: PathArguments) -> "Clues":
        lists = _file_lists(arguments, paths).values()
        files = [str(item).partition("::")[0] for items in lists for item in items]
        return cls(project, files, " ".join(str(arguments.get(name, "")) for name in paths.prose))


def locate(start: ServerFolder, caller: Caller, clues: Clues) -> Located:
    folders, chosen = _folders(start, caller)
    if clues.project:
        caller.connection.names_projects = True
        return Located(_root(folders[0] / Path(clues.project).expanduser()), obvious=False)
    if chosen:
        return Located(_root(folders[0]), obvious=not caller.shares_server or folders[0] != start.folder)
    roots = _roots(folders)
    if len(roots) == 1 and is_marked(roots[0]):
        return Located(roots[0], obvious=not caller.shares_server or bool(caller.folders))
    if len(touched := _touched(folders, clues)) == 1:
        return Located(touched[0], obvious=False)
    choices = touched or (roots if len(roots) > 1 else [*islice(_repositories(roots), _NAMED)])
    # A plain folder is a project too, unless the client has shown that its projects are elsewhere.
    if roots and not (choices or caller.connection.names_projects) and _is_project(roots[0], caller):
        return Located(roots[0], obvious=False)
    why = (
        f"It could be {' or '.join(one_line(str(root)) for root in choices[:_NAMED])}."
        if choices
        else f"{one_line(str(folders[0]))} is not a project."
    )
    raise MemorixError(f"Which project? {why} Call again with its folder as the `project` argument.")


def from_root(
    root: Path, start: ServerFolder, caller: Caller, arguments: Mapping[str, Any], paths: PathArguments
) -> dict[str, Any]:
    """`arguments`, with the files that were named from the client's folder named from the project's."""
    folders, _ = _folders(start, caller)

    def relative(anchor: Any) -> Any:
        path, mark, symbol = str(anchor).partition("::")
        if os.path.isabs(path) or not os.path.lexists(root / path):  # noqa: PTH117
            for file in _existing(folders, [path]):
                if file != root and file.is_relative_to(root):
                    return f"{file.relative_to(root).as_posix()}{mark}{symbol}"
        return anchor

    lists = _file_lists(arguments, paths)
    return {**arguments, **{name: list(map(relative, anchors)) for name, anchors in lists.items()}}


def _file_lists(arguments: Mapping[str, Any], paths: PathArguments) -> dict[str, list[Any]]:
    return {name: arguments[name] for name in paths.lists if isinstance(arguments.get(name), list)}


def _folders(start: ServerFolder, caller: Caller) -> tuple[Sequence[Path], bool]:
    """The folders that the client works in, and whether somebody chose the one as the project."""
    if chosen := caller.connection.bound or caller.pinned:
        return [start.folder / chosen.expanduser()], True
    if start.pinned:
        return [start.folder], True
    # The client's own word outranks our folder, which a launcher such as `uv --directory` changes,
    # unless ours is a repository within it.
    within = [
        root
        for root in ([] if caller.shares_server or caller.has_moved else _roots([start.folder]))
        if is_marked(root) and any(root.is_relative_to(os.path.realpath(one)) for one in caller.folders)
    ]
    return [start.folder] if within or not caller.folders else caller.folders, False


def _root(folder: Path) -> Path:
    try:
        return find_root(folder)
    except (OSError, ValueError, RuntimeError) as error:
        raise MemorixError(f"{one_line(str(folder), 200)!r} cannot be a project's folder.") from error


def _roots(folders: Iterable[Path]) -> list[Path]:
    found = {}
    for folder in folders:
        try:
            found[_root(folder)] = True
        except MemorixError:
            continue  # a home directory, or one that is gone
    return list(found)


def _is_project(folder: Path, caller: Caller) -> bool:
    """An empty folder is one if the client works in it, but not for being where the server was started."""
    return not is_no_project(folder) and (bool(caller.folders) or holds_work(folder) or was_used(folder))


def _touched(folders: Sequence[Path], clues: Clues) -> list[Path]:
    """The repositories of the files that a call lists, or else of those that its text names."""
    words = _PATH.findall(clues.prose)
    named = dict.fromkeys(word.rstrip(".") for word in words if re.search(r"\w[/\\]", word))
    # A traceback also names the files of libraries, which may be in repositories of their own.
    below = (
        file
        for file in _existing(folders, named)
        if any(file.is_relative_to(os.path.realpath(one)) for one in folders if one != one.parent)
    )
    files = _existing(folders, clues.files) if clues.files else below
    return [root for root in _roots(files) if is_marked(root)]


def _existing(folders: Sequence[Path], paths: Iterable[str]) -> Iterator[Path]:
    for path in islice(paths, _MOST_PATHS):
        files = (folder / path for folder in folders)
        yield from (file.parent.resolve() / file.name for file in files if os.path.lexists(file))


def _repositories(folders: Iterable[Path], depth: int = 2) -> Iterator[Path]:
    for folder in folders:
        try:
            with os.scandir(folder) as entries:
                seen = islice(entries, _MOST_ENTRIES)
                below = sorted(Path(one) for one in seen if one.is_dir() and not one.name.startswith("."))
        except OSError:
            continue
        for child in below:
            if is_marked(child):
                yield child
            elif depth > 1:
                yield from _repositories([child], depth - 1)
