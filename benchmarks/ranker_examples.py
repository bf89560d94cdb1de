"""Turns cases into what the ranker's models are fitted on: each candidate's signals, and which were right."""

import pickle
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, Workbench, borrow, first_line, read_cases
from benchmarks.revisions import Revision, revisions
from memorix.codegraph.search import covering, files, lanes, symbols
from memorix.codegraph.search.history import CommitIndex, FileHistory
from memorix.codegraph.search.query import Query
from memorix.codegraph.search.scores import Signals, leaders
from memorix.codegraph.search.space import SearchSpace
from memorix.codegraph.search.task_signals import TaskSignals

# An area before a colon, and whatever looks like code: somebody who knows these doesn't need a start.
KNOWING = re.compile(r"^\S+:|\[.*?\]|`.*?`|\S*(?:\w[_./(]\w|[a-z][A-Z]|::|\(\)|#\d)\S*")
SLOPPY_WORDS = 9
WITHOUT_HISTORY = 12  # one case in so many is also asked as in a shallow clone


class Example(NamedTuple):
    model: str
    repo: str
    form: str
    candidates: list[str]
    wanted: np.ndarray  # which of them the fix changed
    names: tuple[str, ...]
    values: np.ndarray  # a row for each candidate, and a column for each of `names`
    weight: float = 1

    def signals(self) -> Signals:
        return dict(zip(self.names, self.values.T.astype(float), strict=True))


def forms_of(task: str) -> dict[str, str]:
    """The task whole, its first line or sentence, and the start of that with no name from the code."""
    line = first_line(task)
    short = re.split(r"(?<=\w\w[.:]) ", line)[0] if len(line) > 160 else line
    sloppy = KNOWING.sub(" ", short).lower().split()[:SLOPPY_WORDS]
    forms = {"whole": task.strip()} | ({"first line": short} if short != task.strip() else {})
    return forms | ({"sloppy": " ".join(sloppy)} if len(sloppy) > 2 else {})


def examples_of(revision: Revision, case: Case) -> Iterator[Example]:
    space = revision.space
    asked = [(form, task, space) for form, task in forms_of(case["task"]).items()]
    if (lot := zlib.crc32(case["id"].encode())) % WITHOUT_HISTORY == 0:
        shallow = SearchSpace(space.corpus, space.layout, FileHistory(CommitIndex([]), space.layout))
        asked.append(("no history", asked[lot // WITHOUT_HISTORY % len(asked)][1], shallow))
    for form, task, own in asked:
        found = lanes.gather(own, Query(task))
        numbers, signals = files.candidates(found)
        if not len(numbers):
            continue
        yield _example("files", case, form, [space.corpus.paths[n] for n in numbers], signals)
        if form != "sloppy":
            yield from _within(revision, case, form, found)


def _within(revision: Revision, case: Case, form: str, found: TaskSignals) -> Iterator[Example]:
    """Symbols and tests are chosen given the starts: here the fixed file, and the best matches."""
    corpus = found.space.corpus
    fixed = [corpus.number_of_path[path] for path in case["files"] if path in corpus.number_of_path]
    if fixed and case.get("tests"):
        best, weights = leaders(found.seed * found.space.source, 3, 6)
        starts = dict(zip(best.tolist(), 0.6 * weights / weights.sum(), strict=True))
        numbers, signals = covering.candidates(found, starts | {fixed[0]: 0.4 + starts.get(fixed[0], 0)})
        yield _example("tests", case, form, [corpus.paths[n] for n in numbers], signals)
    path = case["symbols"][0].partition("::")[0] if case.get("symbols") else None
    if (file := corpus.number_of_path.get(path)) is not None and (defined := corpus.symbols(file)):
        source = revision.read(path) if found.of_files("phrases.run")[file] else b""
        places, signals = symbols.candidates(found, file, defined, source)
        yield _example("symbols", case, form, [f"{path}::{defined[n].name}" for n in places], signals)


def _example(model: str, case: Case, form: str, candidates: list[str], signals: Signals) -> Example:
    wanted = np.array([one in case[model] for one in candidates], bool)
    values = np.column_stack([*signals.values()]).astype(np.float16)
    return Example(model, case["repo"], form, candidates, wanted, tuple(signals), values)


def collect(cases: Path, repos: Path, work: Path) -> Iterator[Example]:
    """`work` keeps them, under `signals`."""
    every = read_cases(cases)
    for repo in dict.fromkeys(case["repo"] for case in every):
        kept = work / "signals" / f"{cases.stem}-{repo.replace('/', '__')}.pickle"
        if not kept.exists():
            print(cases.name, repo, file=sys.stderr)
            own = Workbench(repos, work).in_order([case for case in every if case["repo"] == repo])
            commits = [*dict.fromkeys(case["base_commit"] for case in own)]
            root = borrow(repos, repo, work)
            examples = [
                example
                for revision in revisions(root, commits, root / ".git/segments")
                for case in own
                if case["base_commit"] == revision.commit and revision.keys.keys() & set(case["files"])
                for example in examples_of(revision, case)
            ]
            kept.parent.mkdir(exist_ok=True)
            kept.write_bytes(pickle.dumps(examples))
        yield from pickle.loads(kept.read_bytes())
