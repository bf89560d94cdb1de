"""The lane of work in progress: uncommitted edits, and the commits that only this branch has.

Its weights are set by judgement, not fitted: a case made from history has no work in progress.
"""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memorix.codegraph.files import ADAPTER_PREFIX
from memorix.codegraph.index.corpus import Corpus
from memorix.codegraph.index.postings import Floats, Ints
from memorix.codegraph.search.query import Query
from memorix.codegraph.search.scores import top
from memorix.repo.git import GitError
from memorix.repo.history import branch_paths

# What `setup` writes is nobody's work in progress.
OUR_FILE = re.compile(rf"(?:^|/)(?:memorix\.toml$|{ADAPTER_PREFIX})|^\.[^/]+/.*memorix")
AGENTS_SETTINGS = re.compile(r"\.mcp\.json|opencode\.jsonc?|\.\w+/[\w.-]+\.(?:jsonc?|toml)")
_RESUMES = re.compile(
    r"^\W*(?:\w+\W+){0,2}?(?:continue|resume|finish|carry on|keep going|pick up)\b"
    r"|\bwhere (?:I|we|you) left off"
    r"|\b(?:my|our|these|uncommitted|staged|local|current) (?:changes|edits|work|diff)\b"
    r"|\b(?:my|our|this) (?:branch|PR)\b|\bWIP\b|继续|続き",
    re.IGNORECASE,
)
_COMMITTED = 0.5  # a file that the branch changed, against one that is being edited
_ODDS = 3.0  # what being the only edited file adds to a file's odds
_WHEN_RESUMING = 0.7  # the share of the probability that then goes to the changed files
_MOST_CANDIDATES = 20


def read_branch(root: Path, revision: str) -> list[str]:
    try:
        return branch_paths(root, revision)
    except GitError as error:
        logging.getLogger(__name__).info("Ranking without the branch's changes: %s", error)
        return []


class Changes:
    def __init__(self, corpus: Corpus, edited: Sequence[str], committed: Sequence[str], query: Query) -> None:
        self._weights = np.zeros(len(corpus.paths))
        for paths, weight in ((committed, _COMMITTED), (edited, 1)):
            own = (path for path in paths if not (OUR_FILE.search(path) or AGENTS_SETTINGS.fullmatch(path)))
            self._weights[[corpus.number_of_path[p] for p in own if p in corpus.number_of_path]] = weight
        self.resumes = bool(self._weights.any() and _RESUMES.search(query.title))

    def likeliest(self, seed: Floats) -> Ints:
        return top(self._weights * (seed + 0.1 * self.resumes), _MOST_CANDIDATES)

    def adjust(self, files: Ints, chances: Floats, seed: Floats) -> Floats:
        """A changed file gains only if it matches the task, unless the task is to go on with the work."""
        weights = self._weights[files]
        adjusted: Floats = chances * (1 + _ODDS * weights / np.sqrt(max(1, self._weights.sum())))
        adjusted /= max(adjusted.sum(), 1e-12)
        if self.resumes:
            among_changed = weights * (np.sqrt(adjusted) + 0.1 * seed[files] + 0.02)
            adjusted = (1 - _WHEN_RESUMING) * adjusted + _WHEN_RESUMING * among_changed / among_changed.sum()
        return adjusted

    def describe(self, file: int) -> str | None:
        return {1: "has uncommitted edits", _COMMITTED: "changed on this branch"}.get(self._weights[file])
