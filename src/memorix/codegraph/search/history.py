"""The messages and paths of the commits behind one revision, ready to search."""

import logging
from functools import cached_property
from pathlib import Path

import numpy as np

from memorix.codegraph.index import postings
from memorix.codegraph.index.cache import Cache
from memorix.codegraph.index.postings import Floats, Ints, Postings
from memorix.codegraph.search.layout import Layout, lasting_name
from memorix.codegraph.search.scores import Signals, highest, total
from memorix.core.terms import terms
from memorix.repo.git import GitError
from memorix.repo.history import Commit, ancestors, read_commits

_DEPTH = 3000
_MOST_PATHS = 30  # a wider commit is a sweep, and says nothing about any one file
_READ_CHARACTERS = 400
_FIXES = "fix bug regression crash incorrect wrong handle"
_RECENT_COMMITS = 200  # a half-life


class CommitIndex:
    """Commit 0 is the newest. `commit`, `path` and `name` run side by side, by changed file."""

    def __init__(self, records: list[bytes]) -> None:
        self.size = len(records)
        values = np.frombuffer(b"".join(records), np.uint32).astype(np.int64)
        ends = np.cumsum([len(record) // 4 for record in records], dtype=np.int64)
        starts = np.concatenate([[0], ends])[:-1]
        first_path = starts + 1 + values[starts]
        commit, positions = postings.spans(starts + 1, first_path)
        self.terms: Postings = postings.build(values[positions], commit)
        self.lengths: Floats = values[starts].astype(float)
        commit, positions = postings.spans(first_path, ends)
        self.commit: Ints = commit[::2]
        self.path: Ints = values[positions[::2]]
        self.name: Ints = values[positions[1::2]]
        self.width: Ints = (ends - first_path) // 2


class FileHistory:
    """A history, as it bears on the present files. `commit` and `file` run side by side, by commit."""

    def __init__(self, history: CommitIndex, layout: Layout) -> None:
        self.history = history
        self.layout = layout
        files, [sources] = len(layout.paths), np.nonzero(layout.source)
        # A path that is gone counts for the one source file that has its name.
        names = postings.hashes(lasting_name(layout.paths[file]) for file in sources.tolist())
        moved = np.append(sources, -1)[_only_place(names, history.name)]
        file = _only_place(layout.path_hashes, history.path)
        file = np.where(file < 0, moved, file)
        changes = postings.distinct((history.commit * files + file)[file >= 0])
        self.commit, self.file = np.divmod(changes, files)
        self.share: Floats = 1 / np.sqrt(history.width[self.commit])  # of its commit's meaning
        self.sources: Ints = np.bincount(self.commit[layout.source[self.file]], minlength=history.size)
        self.churn = total(self.file, self.share, files)
        self._first = self.commit.searchsorted(np.arange(history.size + 1))

    def changes_of(self, commits: Ints) -> tuple[Ints, Ints]:
        """The places in `file` of those commits' changes, each after its commit's position in `commits`."""
        return postings.spans(self._first[commits], self._first[commits + 1])

    def changed_with(self, weights: Floats) -> Floats:
        """Per file, the weight of the other files in its commits."""
        own = weights[self.file]
        others = total(self.commit, own, self.history.size)[self.commit] - own
        return np.maximum(0, total(self.file, others * self.share**2, len(weights)))

    @cached_property
    def priors(self) -> Signals:
        layout, files = self.layout, len(self.churn)
        recent = total(self.file, self.share * 0.5 ** (self.commit / _RECENT_COMMITS), files)
        # A commit that comes with a test changes behaviour, which is what most tasks are after.
        has_test = postings.among(self.commit, self.commit[layout.is_a["test"][self.file]])
        tested = total(self.file, has_test / np.maximum(self.sources, 1)[self.commit], files) * layout.source
        of_folder = total(layout.folder, tested, 0) / (total(layout.folder, layout.source * 1.0, 0) + 1)
        alone = 1 / np.maximum(self.sources, 1)[self.commit]
        fixes = postings.lookup(self.history.terms, postings.hashes(terms(_FIXES))).row
        is_fix = postings.among(self.commit, fixes)
        fixed = total(self.file, is_fix * alone * 0.5 ** (self.commit / _DEPTH * 3), files)
        return {
            "history.fixed": layout.relative(np.log1p(fixed)),
            "history.share": np.sqrt(fixed / (fixed[layout.source].sum() + 5)),
            "history.alone": total(self.file, alone, files) / (np.bincount(self.file, minlength=files) + 2),
            "history.churn": layout.relative(np.log1p(self.churn)),
            "history.recent": layout.relative(np.log1p(recent)),
            "history.latest": highest(self.file, 1 / np.sqrt(1 + self.commit), files),
            "history.tested": layout.relative(np.log1p(tested)),
            "history.tested_folder": layout.relative(np.log1p(of_folder)[layout.folder]),
        }


def _only_place(values: Ints, wanted: Ints) -> Ints:
    """Where each is in `values`, or -1 if it isn't there exactly once."""
    order = np.argsort(values, kind="stable")
    first, end = (values[order].searchsorted(wanted, side) for side in ("left", "right"))
    return np.where(end - first == 1, np.append(order, -1)[first], -1)


def read_history(root: Path, revision: str, cache: Cache) -> CommitIndex:
    """Only the revision's own ancestors count, whichever commits the cache holds."""
    try:
        # One entry serves a worktree's every new process until HEAD moves.
        head, *ids = (cache.get(f"ancestors:{root}") or "-").split()
        if head != revision or len(ids) < _DEPTH:  # a short history may be a shallow clone's, and grow
            ids = ancestors(root, revision, _DEPTH)
            cache.put(f"ancestors:{root}", " ".join([revision, *ids]))
        records = cache.get_many([f"changed:{id_}" for id_ in ids])
        unread = [id_ for id_ in ids if f"changed:{id_}" not in records]
        new = {f"changed:{commit.id}": _record(commit) for commit in read_commits(root, unread)}
    except GitError as error:
        logging.getLogger(__name__).info("Ranking without history: %s", error)
        return CommitIndex([])
    if new:
        cache.put_many(new.items())
    records |= new
    return CommitIndex([records[f"changed:{id_}"] for id_ in ids])


def _record(commit: Commit) -> bytes:
    """The number of terms, their hashes, then those of each path and its lasting name."""
    if len(commit.paths) > _MOST_PATHS:
        return bytes(4)
    found = terms(commit.message[:_READ_CHARACTERS])
    places = (one for path in commit.paths for one in (path, lasting_name(path)))
    return np.array([len(found), *map(postings.term_hash, (*found, *places))], np.uint32).tobytes()
