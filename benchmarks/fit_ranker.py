"""Refits the ranker's models from case files, writes them into the package, and scores them.

The scores are of models that never saw the task's repository, in percent. `sure` is how many first starts are
no guess, `right` how many of those are right, and `beside` how many other source files come with one.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from benchmarks.ranker_examples import Example, collect
from benchmarks.ranker_training import dump, fit, fit_sureness
from memorix.codegraph.search.model import WEIGHTS, Models, grounds
from memorix.workset.starts import worth_showing
from memorix.workset.tuning import SURE_START

FOLDS = 4
FORMS = {"whole": 1, "first line": 0.5, "sloppy": 0.3, "no history": 0.7}  # the weight of each
USUAL_CASES = 30  # those of a repository that has more count for less
COLUMNS = ("first", "in five", "chance", "sure", "right", "beside")


def weighted(examples: Sequence[Example], weight: float) -> list[Example]:
    cases = Counter(one.repo for one in examples if one.model == "files" and one.form == "whole")
    shares = {repo: min(1, USUAL_CASES / count) ** 0.5 for repo, count in cases.items()}
    return [one._replace(weight=weight * FORMS[one.form] * shares.get(one.repo, 1)) for one in examples]


def is_other(example: Example) -> bool:
    """Whether its answer is a test, a document or configuration."""
    if example.model != "files" or not example.wanted.any():
        return False
    return not example.values[example.wanted, example.names.index("prior.source")].any()


def without(example: Example, prefixes: tuple[str, ...]) -> Example:
    kept = [at for at, name in enumerate(example.names) if not name.startswith(prefixes)]
    return example._replace(names=tuple(example.names[at] for at in kept), values=example.values[:, kept])


def folds_of(examples: Sequence[Example]) -> list[set[str]]:
    weights: Counter[str] = Counter()
    for one in examples:
        weights[one.repo] += one.weight
    by_weight = sorted(weights, key=lambda repo: (-round(weights[repo], 3), repo))
    return [set(by_weight[fold::FOLDS]) for fold in range(FOLDS)]


def fit_all(examples: Sequence[Example], unseen: Collection[str] = ()) -> Models:
    """Without `sureness`, which is fitted on how these do on repositories that they never saw."""
    seen = [one for one in examples if one.repo not in unseen]
    return Models(*(fit([one for one in seen if one.model == name]) for name in Models._fields[:-1]), None)


def judged(example: Example, chances: np.ndarray) -> dict[str, float]:
    order = np.argsort(-chances, kind="stable")
    right = 100 * example.wanted[order[0]]
    if example.model != "files":
        return {"first": right}
    shown = order[: len(worth_showing({example.candidates[at]: chances[at] for at in order[:5]}))]
    is_sure = chances.max() >= SURE_START
    row = {"first": right, "in five": 100 * example.wanted[shown].any(), "chance": 100 * chances.max()}
    sources = example.values[shown[1:], example.names.index("prior.source")].sum()
    return row | {"sure": 100 * is_sure} | ({"right": right, "beside": float(sources)} if is_sure else {})


def table(rows: dict[str, list[dict[str, float]]]) -> str:
    lines = [f"| | tasks | {' | '.join(COLUMNS)} |", "| --- " * (len(COLUMNS) + 2) + "|"]
    for name, own in sorted(rows.items()):
        values = ([row[column] for row in own if column in row] for column in COLUMNS)
        lines.append(
            f"| {name} | {len(own)} | {' | '.join(f'{np.mean(v):.1f}' if v else '' for v in values)} |"
        )
    return "\n".join(lines)


def left_out(sets: dict[str, list[Example]]) -> dict[str, Models]:
    """For each repository, models that never saw it. Prints how they do."""
    examples, models = [one for own in sets.values() for one in own], {}
    for unseen in folds_of(examples):
        models |= dict.fromkeys(unseen, fit_all(examples, unseen))
    rows, asked = defaultdict(list), []
    for name, own in sets.items():
        for one in own:
            if one.model == "files":
                signals = one.signals()
                asked.append((name, one, signals, models[one.repo].files.probabilities(signals)))
            elif one.wanted.any() and one.form == "whole":
                chances = getattr(models[one.repo], one.model).probabilities(one.signals())
                rows[f"{one.model} of {name}"].append(judged(one, chances))
    # A short request counts in full here, since that is what people type.
    facts = [
        (grounds(signals, chances), one.wanted[chances.argmax()], one.weight / FORMS[one.form])
        for _, one, signals, chances in asked
    ]
    sureness = fit_sureness(*zip(*facts, strict=True))
    models = {repo: own._replace(sureness=sureness) for repo, own in models.items()}
    for name, one, signals, chances in asked:
        rows[f"{name}, {one.form}"].append(row := judged(one, models[one.repo].calibrated(signals, chances)))
        if is_other(one):
            rows[f"{name}, {one.form}, not source"].append(row)
    print(table(rows), flush=True)
    return models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="FILE[=WEIGHT]")
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="remove its `signals` if a lane changes")
    parser.add_argument("--left-out", type=Path, metavar="DIR", help="gets models for benchmarks.localize")
    parser.add_argument("--without", nargs="+", metavar="PREFIX", help="only scores, without these signals")
    options = parser.parse_args()
    sets = {}
    for name, _, weight in (argument.partition("=") for argument in options.cases):
        examples = weighted([*collect(Path(name), options.repos, options.work)], float(weight or 1))
        sets[Path(name).stem] = (
            [without(one, (*options.without,)) for one in examples] if options.without else examples
        )
    unseen = left_out(sets)
    if not options.without:
        models = fit_all([one for own in sets.values() for one in own])
        models = models._replace(sureness=next(iter(unseen.values())).sureness)
        WEIGHTS.write_text(dump(models), encoding="utf-8", newline="\n")
    for repo, models in unseen.items() if options.left_out else ():
        options.left_out.mkdir(parents=True, exist_ok=True)
        (options.left_out / f"{repo.replace('/', '__')}.json").write_text(dump(models), encoding="utf-8")


if __name__ == "__main__":
    main()
