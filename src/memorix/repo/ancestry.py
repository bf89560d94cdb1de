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
_COMMITS_PER_RUN = 1000  # a long line's changes are read once git has been asked often enough to pay for it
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
        self._read: set[tuple[str | None, str]] = set()  # the lines whose changes are in
        self._changes: dict[tuple[str, ...], dict[str, str]] = {}  # by commit and parent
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
        if self._runs >= _ASKED_ALONE and (found := self._walk(paths, base, tip, first_parent)) is not None:
            return sorted(found, key=lambda commit: self._graph[commit.id][0])[:_MOST_LISTED]
        span = f"{base}..{tip}" if base else tip
        asked = (f"-n{_MOST_LISTED}", *["--first-parent"] * first_parent, span, "--", *paths)
        if asked not in self._logs:
            self._logs[asked] = self._log(*asked)
        return self._logs[asked]

    def _walk(
        self, paths: list[str], base: str | None, tip: str, first_parent: bool
    ) -> list[LoggedCommit] | None:
        """As git does, it follows only that side of a merge from which the files came as they were."""
        folders = tuple(path for path in paths if path.endswith("/"))

        def differs(commit: LoggedCommit, *parent: str) -> bool:
            if (pair := (commit.id, *parent)) not in self._changes:
                (self._changes[pair],) = differences(self._root, [pair])
            changed = self._changes[pair]
            is_inside = bool(folders) and any(path.startswith(folders) for path in changed)
            return is_inside or not changed.keys().isdisjoint(paths)

        found: dict[str, LoggedCommit] = {}
        tips = [tip]
        for start in tips:
            if (line := self._line(base, start)) is None:
                return None
            for commit in (one for one in line if differs(one, *one.parents[:1])):
                if commit.id in found:
                    break
                others = [] if first_parent else commit.parents[1:]
                alike = [parent for parent in others if not differs(commit, parent)]
                tips += [parent for parent in alike[:1] or others if parent not in tips]
                if alike:
                    break
                found[commit.id] = commit
        return [*found.values()]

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
            self._lines[base, tip] = self._first_parents(base, tip)
        if (line := self._lines[base, tip]) is None or (base, tip) in self._read:
            return line
        if len(line) > _COMMITS_PER_RUN * self._runs:
            return None
        new = [pair for one in line if (pair := (one.id, *one.parents[:1])) not in self._changes]
        seconds = 30 + len(new) / 100
        self._changes.update(zip(new, differences(self._root, new, seconds), strict=True))
        self._read.add((base, tip))
        return line

    def _first_parents(self, base: str | None, tip: str) -> list[LoggedCommit] | None:
        graph, line = self._graph, list[LoggedCommit]()
        if base and base not in graph:
            return None
        had, waiting = {base}, [graph[base]] if base else []
        while tip in graph:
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
