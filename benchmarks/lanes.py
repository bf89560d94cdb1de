"""What a lane is worth: refits the ranker's models without it, and scores them on repositories left out.

The first row of each case file has percentages, and the others the change from it with its 95% interval.
`symbol` is the first choice within the fixed file, and `test` the first choice of a test file.
"""

import argparse
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.cases import Workbench, read_cases
from benchmarks.fit_ranker import Labelled, examples_of
from benchmarks.ranker_training import fit
from memorix.codegraph.search.lanes import LANES
from memorix.codegraph.search.model import Model, Models
from memorix.codegraph.search.scores import top

FOLDS = 4
SHARING = 20  # cases that are asked at the oldest of their base commits, since indexing is most of the cost
COLUMNS = {"first": ("files", 1), "in five": ("files", 5), "symbol": ("symbols", 1), "test": ("tests", 1)}


def collect(bench: Workbench, cases: Path, without: list[str]) -> Iterator[tuple[str, list[Labelled]]]:
    for repo, own in groupby(bench.in_order(read_cases(cases)), lambda case: case["repo"]):
        for at, case in enumerate(own):
            if at % SHARING == 0:
                project = bench.at(repo, case["base_commit"])
                checkout = project.checkout(finish_scan=True)
                space = project.code_search.prepare(checkout)
            if any(path in checkout.corpus.number_of_path for path in case["files"]):
                for lanes in without:
                    using = LANES.keys() - set(lanes.split("+"))
                    yield lanes, list(examples_of(space, checkout.source, case, using))


def left_out_models(examples: list[Labelled], folds: list[list[str]]) -> dict[str, dict[str, Model]]:
    """For each repository, models that never saw it."""
    models = {}
    for unseen in folds:
        seen = [(model, example) for model, repo, example in examples if repo not in unseen]
        fitted = {name: fit([example for model, example in seen if model == name]) for name in Models._fields}
        models |= dict.fromkeys(unseen, fitted)
    return models


def hit_rate(examples: list[Labelled], models: dict[str, dict[str, Model]], name: str, depth: int) -> float:
    """Of one case, which may be asked whole and by its first line. NaN if it has no such label."""
    hits = [
        example.wanted.any()
        and example.wanted[top(models[repo][name].probabilities(example.signals), depth)].any()
        for model, repo, example in examples
        if model == name
    ]
    return 100 * float(np.mean(hits)) if hits else np.nan


def row(hits: np.ndarray, whole: np.ndarray | None) -> list[str]:
    """`hits` has a row for each case. `whole` is the same with every lane."""
    if whole is None:
        return [f"{mean:.1f}" for mean in np.nanmean(hits, axis=0)]
    change = hits - whole
    errors = 1.96 * np.nanstd(change, axis=0) / np.sqrt(np.isfinite(change).sum(axis=0))
    return [
        f"{mean:+.1f} ±{error:.1f}" for mean, error in zip(np.nanmean(change, axis=0), errors, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="keeps signals: empty it if a lane changes")
    parser.add_argument("--without", nargs="+", required=True, metavar="LANE[+LANE]")
    options = parser.parse_args()
    without = ["nothing", *options.without]
    bench, examples = Workbench(options.repos, options.work), defaultdict(list)
    for cases in options.cases:
        kept = options.work / f"{cases.stem}-{'-'.join(without)}.signals"
        if not kept.exists():
            kept.write_bytes(pickle.dumps(list(collect(bench, cases, without))))
        for lanes, own in pickle.loads(kept.read_bytes()):
            examples[lanes].append((cases.name, own))
    bench.close()

    by_size = Counter(repo for _, own in examples["nothing"] for _, repo, _ in own).most_common()
    folds = [[repo for repo, _ in by_size[fold::FOLDS]] for fold in range(min(FOLDS, len(by_size)))]
    files = np.array([name for name, _ in examples["nothing"]])
    groups = {name: files == name for name in dict.fromkeys(files)} | {"all": files != ""}
    print(f"| without | cases | {' | '.join(COLUMNS)} |", "| --- " * (len(COLUMNS) + 2) + "|", sep="\n")
    hits = {}
    for lanes in without:
        models = left_out_models([one for _, own in examples[lanes] for one in own], folds)
        hits[lanes] = np.array(
            [[hit_rate(own, models, *column) for column in COLUMNS.values()] for _, own in examples[lanes]]
        )
        for name, chosen in groups.items():
            figures = row(hits[lanes][chosen], None if lanes == "nothing" else hits["nothing"][chosen])
            print(f"| {lanes} | {name}: {chosen.sum()} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
