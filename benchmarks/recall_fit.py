"""Fits recall's weights on what `benchmarks.recall --features` wrote, leaving one repository out at a time.

python -m benchmarks.recall_fit FEATURES...
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, read_cases
from benchmarks.recall import HEADER, Outcome, row
from memorix.workset.recall.ranking import chance, passing
from memorix.workset.tuning import WEIGHTS

_PENALTY = 0.1


def fit(sets: list[list[Case]], names: list[str]) -> dict[str, float]:
    """Logistic regression. A task's relevant notes share their weight, or a much-noted file would rule."""
    rows = [
        (values, note in task["relevant"], len(task["relevant"]))
        for tasks in sets
        for task in tasks
        for note, values in task["found"]
    ]
    x = np.array([[values[name] for name in names] for values, *_ in rows])
    y = np.array([relevant for _, relevant, _ in rows], float)
    counted = np.array([among**-0.5 if relevant else 1 for _, relevant, among in rows])
    return logistic(names, x, y, counted)


def logistic(names: list[str], x: np.ndarray, y: np.ndarray, counted: np.ndarray) -> dict[str, float]:
    weights = np.zeros(len(names))
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * p * (1 - p) * counted) @ x + _PENALTY * np.eye(len(names))
        weights -= np.linalg.solve(curvature, x.T @ ((p - y) * counted) + _PENALTY * weights)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def outcome(task: Case, weights: dict[str, float]) -> Outcome:
    kept = passing([(chance(values, weights), values["bar"]) for _, values in task["found"]])
    return set(task["relevant"]), {task["found"][at][0] for at in kept[:3]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="+", type=Path)
    paths = parser.parse_args().features
    sets = [read_cases(path) for path in paths]
    without = {
        repo: fit([[task for task in tasks if task["repo"] != repo] for tasks in sets], list(WEIGHTS))
        for repo in {task["repo"] for tasks in sets for task in tasks}
    }
    print(HEADER)
    for path, tasks in zip(paths, sets, strict=True):
        print(row(f"{path.stem}, left out", [outcome(task, without[task["repo"]]) for task in tasks]))
    print(f"\nWEIGHTS = {fit(sets, list(WEIGHTS))}")


if __name__ == "__main__":
    main()
