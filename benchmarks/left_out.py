"""Real changes with one file left out: does `also` name it, and is it empty when nothing is left out?

By default this runs the learning on kept history, with no checkout. With --real it asks `context` to review
a worktree instead. With --fit it prints the weights for workset/also/habits.py.
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.cases import Workbench, git
from benchmarks.left_out_cases import HELD_BACK, TUNING, Case, cases_of
from memorix.workset import tuning
from memorix.workset.also.habits import Habits
from memorix.workset.also.history import Kind, Touch, kind_of

Method = Callable[[Case, Sequence[Touch]], list[str]]
Tally = dict[str, list[bool]]
_TASK = "anything I forgot before the PR?"
_BOTH_LEFT_OUT = 0.3  # the weight in the fit of a change without its test and its changelog entry


def habits(case: Case, touches: Sequence[Touch]) -> list[str]:
    return [one.path for one in Habits(case.past, touches, case.files).lacking()[: tuning.MOST_ALSO]]


def near_certain(case: Case, touches: Sequence[Touch]) -> list[str]:
    """What the end of a turn would be told."""
    return [one.path for one in Habits(case.past, touches, case.files).lacking() if one.is_near_certain]


def co_change(case: Case, touches: Sequence[Touch]) -> list[str]:
    """The plain rule: the files that changed in half of some changed file's changes, and twice or more."""
    shares, own = Counter[str](), {one.path for one in touches}
    for path in own:
        places = case.past.by_path.get(path, [])
        for other, times in Counter(one for at in places for one in case.past.changes[at].kinds).items():
            if other not in own and other in case.files and times >= max(2, len(places) / 2):
                shares[other] = max(shares[other], 100 * times // len(places))
    return sorted(shares, key=lambda path: (-shares[path], path))[: tuning.MOST_ALSO]


def in_worktree(bench: Workbench, repo: str, command: Path | None) -> Method:
    """Asks the operation, or another build's command, with the change uncommitted on its parent."""
    from memorix import api

    def ask(case: Case, touches: Sequence[Touch]) -> list[str]:
        project = bench.at(repo, f"{case.id}^")
        git(project.root, "restore", "--source", case.id, "--", *(one.path for one in touches), check=False)
        if command:
            done = subprocess.run(
                [command, "context", _TASK, "--json"],
                cwd=project.root,
                env={**project.environ, "PATH": "/usr/bin:/bin"},
                capture_output=True,
                check=True,
            )
            return [one["path"] for one in json.loads(done.stdout).get("also", ())]
        api.index(project)
        return [one["path"] for one in api.context(project, _TASK)["also"]]

    return ask


def score(case: Case, method: Method, tally: Tally) -> None:
    """A file is left out if it is the only one of its kind. Its folder is the nearest one that exists."""
    kinds = Counter(case.labels.values())
    left_out = [path for path, kind in case.labels.items() if kinds[kind] == 1]
    for path in left_out:
        said = method(case, [one for one in case.touches if one.path != path])
        folders = (path[: at + 1] for at in range(len(path) - 1, 0, -1) if path[at] == "/")
        around = [*folders]
        own = next((one for one in around if any(file.startswith(one) for file in case.files)), "")
        for name in (case.labels[path], "all"):
            tally[name].append(path in said or own in said or not {*around[:1]}.isdisjoint(said))
        tally["all, or a folder above"].append(not {path, *around}.isdisjoint(said))
    is_empty = not method(case, case.touches)
    tally["empty on any whole change"].append(is_empty)
    tally["empty on those whole"] += [is_empty] * bool(left_out)


def examples(case: Case, kind: Kind) -> Iterator[tuple[dict[str, float], bool, float]]:
    kinds = {one.path: kind_of(one.path, case.files) for one in case.touches}
    for without, weight in (({kind}, 1.0), ({"test", "changelog"}, _BOTH_LEFT_OUT)):
        rest = [one for one in case.touches if kinds[one.path] not in without]
        if features := Habits(case.past, rest, case.files).features(kind):
            yield features, kind in kinds.values(), weight


def fitted(rows: list[tuple[dict[str, float], bool, float]]) -> dict[str, float]:
    """Logistic regression by Newton's method, with a ridge."""
    features, had, weight = zip(*rows, strict=True)
    values = np.array([[*one.values()] for one in features], float)
    weights, ridge = np.zeros(values.shape[1]), 2 * np.eye(values.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-values @ weights))
        slope = values.T @ (weight * (chance - had)) + ridge @ weights
        weights -= np.linalg.solve((values.T * weight * chance * (1 - chance)) @ values + ridge, slope)
    return dict(zip(features[0], weights.round(2).tolist(), strict=True))


def row(name: str, tally: Tally) -> str:
    shares = (f"{what} {np.mean(hits):.0%} of {len(hits)}" for what, hits in sorted(tally.items()) if hits)
    return f"{name}: {'; '.join(shares)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="where the cases are kept")
    parser.add_argument("--held-back", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--real", type=int, metavar="CASES", help="of each repository")
    parser.add_argument("--command", type=Path, help="with --real: another build's `memorix`")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    repos = options.only or (HELD_BACK if options.held_back else TUNING)
    totals: dict[str, Tally] = defaultdict(lambda: defaultdict(list))
    rows: dict[Kind, list[tuple[dict[str, float], bool, float]]] = {"changelog": [], "test": []}
    bench = Workbench(options.repos, options.work / "worktrees")
    for repo in repos:
        methods: dict[str, Method] = {"habits": habits, "co-change": co_change, "near-certain": near_certain}
        if options.real:
            methods = {"habits": habits, "context": in_worktree(bench, repo, options.command)}
        tallies: dict[str, Tally] = defaultdict(lambda: defaultdict(list))
        for case in islice(cases_of(repo, options.repos, options.work, 100), options.real):
            for kind, own in rows.items() if options.fit else ():
                own += examples(case, kind)
            for name, method in () if options.fit else methods.items():
                score(case, method, tallies[name])
        for name, tally in tallies.items():
            for what, hits in tally.items():
                totals[name][what] += hits
        if tallies:
            print(row(repo, tallies["context" if options.real else "habits"]), flush=True)
    bench.close()
    print(*(row(name, tally) for name, tally in totals.items()), sep="\n")
    if options.fit:
        print({kind: fitted(own) for kind, own in rows.items()})


if __name__ == "__main__":
    main()
