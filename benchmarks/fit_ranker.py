"""Refits the ranker's three models from case files, and writes them into the package.

With --left-out DIR it also writes, for each repository, models that never saw it, for benchmarks.localize.
"""

import argparse
import pickle
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Workbench, first_line, read_cases
from benchmarks.ranker_training import Example, dump, fit
from memorix.codegraph.search import covering, files, lanes, symbols
from memorix.codegraph.search.model import WEIGHTS, Models, load_models
from memorix.codegraph.search.query import Query
from memorix.codegraph.search.scores import top
from memorix.codegraph.search.space import SearchSpace

FOLDS = 6
Labelled = tuple[str, str, Example]  # the model that it is for, and its repository


def examples_of(
    space: SearchSpace, read: Callable[[str], bytes | None], case: Case, using: Collection[str] = lanes.LANES
) -> Iterator[Labelled]:
    """A report of several lines is also asked by its first line alone, at half the weight."""
    corpus = space.corpus
    for task, weight in {first_line(case["task"]): 0.5, case["task"].strip(): 1.0}.items():

        def example(model, signals, names, wanted, weight=weight):
            small = {name: values.astype(np.float32) for name, values in signals.items()}
            return model, case["repo"], Example(small, np.array([name in wanted for name in names]), weight)

        found = lanes.gather(space, Query(task), using)
        numbers, signals = files.candidates(found)
        if not len(numbers):
            continue
        yield example("files", signals, [corpus.paths[n] for n in numbers], case["files"])

        # Tests are chosen given the starts, which the models in the package supply.
        chances = load_models().files.probabilities(signals)
        starts = {int(numbers[at]): chances[at] for at in top(chances, 5)}
        if case["tests"]:
            numbers, signals = covering.candidates(found, starts)
            yield example("tests", signals, [corpus.paths[n] for n in numbers], case["tests"])

        path = case["symbols"][0].partition("::")[0] if case["symbols"] else None
        if path in corpus.number_of_path and (defined := corpus.symbols(corpus.number_of_path[path])):
            places, signals = symbols.candidates(
                found, corpus.number_of_path[path], defined, read(path) or b""
            )
            yield example("symbols", signals, [f"{path}::{defined[n].name}" for n in places], case["symbols"])


def collect(bench: Workbench, cases: Path, kept: Path) -> list[Labelled]:
    if not kept.exists():
        examples = []
        for case in bench.in_order(read_cases(cases)):
            project = bench.at(case["repo"], case["base_commit"])
            checkout = project.checkout(finish_scan=True)
            examples += examples_of(project.code_search.prepare(checkout), checkout.source, case)
        kept.write_bytes(pickle.dumps(examples))
    return pickle.loads(kept.read_bytes())


def fit_all(examples: Sequence[Labelled]) -> str:
    return dump({name: fit([e for model, _, e in examples if model == name]) for name in Models._fields})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="FILE[=WEIGHT]")
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="keeps signals: empty it if a lane changes")
    parser.add_argument("--left-out", type=Path, metavar="DIR")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Workbench(options.repos, options.work)
    examples: list[Labelled] = []
    for argument in options.cases:
        name, _, weight = argument.partition("=")
        for model, repo, example in collect(bench, Path(name), options.work / f"{Path(name).stem}.signals"):
            examples.append((model, repo, example._replace(weight=example.weight * float(weight or 1))))
    bench.close()
    WEIGHTS.write_text(fit_all(examples), encoding="utf-8", newline="\n")
    if options.left_out:
        options.left_out.mkdir(parents=True, exist_ok=True)
        by_size = [repo for repo, _ in Counter(repo for _, repo, _ in examples).most_common()]
        for fold in range(min(FOLDS, len(by_size))):
            unseen = by_size[fold::FOLDS]
            models = fit_all([example for example in examples if example[1] not in unseen])
            for repo in unseen:
                (options.left_out / f"{repo.replace('/', '__')}.json").write_text(models, encoding="utf-8")


if __name__ == "__main__":
    main()
