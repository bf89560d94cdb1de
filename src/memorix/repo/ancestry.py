"""Where a commit parts from HEAD, and which commits since touched a path, in a bounded number of git's runs.

Git answers one such question best itself. After a few, HEAD's graph is read once, and answers the rest alike.
"""

import heapq
import logging
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memorix.repo.git import GitError, differences, fields, git, read_objects

_ASKED_ALONE = 4
_MOST_LISTED = 256
_LARGEST_GRAPH = 50_000
_LONGEST_LINE = 5000  # commits whose changes are compared one by one
_LONGEST_BRANCH = 200
_GRAPH_SECONDS = 10


class LoggedCommit(NamedTuple):
    id: str
    parents: list[str]
    subject: str


class Ancestry:
    """A method raises GitError if git fails."""

    def __init__(self, root: Path, head: str, seconds: float) -> None:
        self._root, self._head, self._seconds = root, head, seconds
        self._runs = 0
        self._bases: dict[str, str | None] = {head: head}
        self._lines: dict[tuple[str | None, str], list[LoggedCommit] | None] = {}
        self._changes: dict[str, dict[str, str]] = {}
        self._logs: dict[tuple[str, ...], list[LoggedCommit]] = {}

    def merge_base(self, commit: str) -> str | None:
        """Of HEAD and a commit that this clone has."""
        if commit not in self._bases:
            found = self._fork_in_graph(commit) if self._runs >= _ASKED_ALONE else None
            self._bases[commit] = (
                found or self._git("merge-base", commit, self._head).decode().strip() or None
            )
        return self._bases[commit]

    def touching(
        self, paths: list[str], base: str | None, tip: str | None = None, first_parent: bool = False
    ) -> list[LoggedCommit]:
        """The newest commits in `base..tip` that changed these files, or files in a `folder/`."""
        tip = tip or self._head
        if self._runs >= _ASKED_ALONE and (line := self._line(base, tip)) is not None:
            folders = tuple(path for path in paths if path.endswith("/"))
            found = [
                commit
                for commit in line
                if not (changed := self._changes[commit.id]).keys().isdisjoint(paths)
                or (folders and any(path.startswith(folders) for path in changed))
            ]
            # Where no merge changed them, git follows only first parents too.
            if first_parent or all(len(commit.parents) < 2 for commit in found):
                return found[:_MOST_LISTED]
        span = f"{base}..{tip}" if base else tip
        asked = (f"-n{_MOST_LISTED}", *["--first-parent"] * first_parent, span, "--", *paths)
        if asked not in self._logs:
            self._logs[asked] = self._log(*asked)
        return self._logs[asked]

    def _git(self, *args: str, seconds: float = 0) -> bytes:
        self._runs += 1
        return git(self._root, *args, ok=(0, 1), timeout=seconds or self._seconds)

    def _log(self, *args: str, seconds: float = 0) -> list[LoggedCommit]:
        commits = []
        for record in fields(self._git("log", "-z", "--format=%H %P%n%s", *args, seconds=seconds)):
            ids, _, subject = record.partition("\n")
            commit, *parents = ids.split()
            commits.append(LoggedCommit(commit, parents, subject))
        return commits

    @cached_property
    def _graph(self) -> dict[str, tuple[int, LoggedCommit]]:
        """Each commit with its place, which is before those of its parents."""
        try:
            listed = self._log(
                "--date-order", f"-n{_LARGEST_GRAPH}", self._head, "--", seconds=_GRAPH_SECONDS
            )
        except GitError as error:
            logging.getLogger(__name__).info("Asking git about each commit: %s", error)
            return {}
        return {commit.id: (place, commit) for place, commit in enumerate(listed)}

    def _fork_in_graph(self, commit: str) -> str | None:
        """None unless all ways back from it lead to one commit of the graph."""
        reached, forks = [commit], set()
        for one in reached:
            if one in self._graph:
                forks.add(one)
                continue
            if len(reached) > _LONGEST_BRANCH or not (read := read_objects(self._root, [one])[0]):
                return None
            parents = re.findall(r"(?m)^parent (\w+)$", read.partition(b"\n\n")[0].decode(errors="replace"))
            reached += [parent for parent in parents if parent not in reached]
        return forks.pop() if len(forks) == 1 else None

    def _line(self, base: str | None, tip: str) -> list[LoggedCommit] | None:
        """The first parents in `base..tip`, with their changes read. None if git had better look itself."""
        if (base, tip) not in self._lines:
            self._lines[base, tip] = None
            if (line := self._first_parents(base, tip)) is not None:
                new = [commit for commit in line if commit.id not in self._changes]
                pairs = ((commit.id, *commit.parents[:1]) for commit in new)
                self._changes.update(
                    zip((one.id for one in new), differences(self._root, pairs), strict=True)
                )
                self._lines[base, tip] = line
        return self._lines[base, tip]

    def _first_parents(self, base: str | None, tip: str) -> list[LoggedCommit] | None:
        graph, line = self._graph, list[LoggedCommit]()
        if base and base not in graph:
            return None
        had, waiting = {base}, [graph[base]] if base else []
        while tip in graph and len(line) < _LONGEST_LINE:
            place, commit = graph[tip]
            while waiting and waiting[0][0] < place:  # the base's ancestors, as far back as this commit
                for parent in set(heapq.heappop(waiting)[1].parents).difference(had):
                    had.add(parent)
                    if parent in graph:
                        heapq.heappush(waiting, graph[parent])
            if tip in had:
                return line
            line.append(commit)
            if not commit.parents:
                return line
            tip = commit.parents[0]
        return None
