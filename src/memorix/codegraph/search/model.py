"""The fitted models that turn candidates' signals into probabilities. benchmarks/fit_ranker.py makes them."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memorix.codegraph.index.postings import Floats
from memorix.codegraph.search.scores import Signals

WEIGHTS = Path(__file__).with_name("weights.json")
# What is known of the best file, beside its lead, when it comes to how sure we are.
_GROUNDS = (
    *("prior.task_length", "prior.title_known", "prior.source", "words.title_share", "words.owned_title"),
    *("mentions.best_title", "mentions.path", "paths.stem_title", "phrases.run", "history.share"),
)


class Model(NamedTuple):
    """A linear score plus a hidden layer. A signal's row is its mean, scale, linear and hidden weights."""

    signals: list[str]
    rows: Floats
    bias: Floats
    output: Floats

    def scores(self, signals: Signals) -> Floats:
        """Of each candidate. A missing signal counts as its mean."""
        present = [row for row, name in enumerate(self.signals) if name in signals]
        rows = self.rows[present]
        values = (np.array([signals[self.signals[row]] for row in present]).T - rows[:, 0]) / rows[:, 1]
        # einsum needs no BLAS threads, and gives equal candidates equal scores.
        sums = np.einsum("cs,sh->ch", values, rows[:, 2:])
        return np.asarray(sums[:, 0] + (np.maximum(sums[:, 1:] + self.bias, 0) * self.output).sum(axis=1))

    def probabilities(self, signals: Signals) -> Floats:
        """That each candidate is the one wanted."""
        scores = self.scores(signals)
        odds: Floats = np.exp(scores - scores.max())
        return odds / float(odds.sum())


class Models(NamedTuple):
    files: Model
    symbols: Model
    tests: Model
    sureness: Model  # the log odds that the best file is right

    def calibrated(self, signals: Signals, chances: Floats) -> Floats:
        """The files' `chances` add up to 1 however vague the task. These need not, and keep the order."""
        best = chances.max()
        sure = 1 / (1 + np.exp(-self.sureness.scores(grounds(signals, chances))[0]))
        return np.where(chances == best, sure, chances * min(1, sure / best))


def grounds(signals: Signals, chances: Floats) -> Signals:
    """What `sureness` goes by."""
    second, first = np.clip(np.sort(np.append(chances, 0))[-2:], 0.002, 0.985)
    known = {name: signals[name][chances.argmax()] for name in _GROUNDS if name in signals}
    known |= {"odds": np.log(first / (1 - first)), "second": second, "one": 1}
    return {name: np.array([value], float) for name, value in known.items()}


@cache
def load_models(path: Path = WEIGHTS) -> Models:
    stored = json.loads(path.read_text(encoding="utf-8"))
    return Models(
        **{
            name: Model(
                list(model["signals"]),
                np.array(list(model["signals"].values())),
                np.array(model["bias"]),
                np.array(model["output"]),
            )
            for name, model in stored.items()
        }
    )
