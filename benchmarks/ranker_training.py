"""Fits one of the ranker's models: a softmax over each case's candidates, by Adam."""

from collections.abc import Sequence

import numpy as np

from benchmarks.ranker_examples import Example
from memorix.codegraph.search.model import Model, Models
from memorix.codegraph.search.scores import Signals

HIDDEN, MEMBERS = 24, 4  # the members are fitted apart and then averaged, which makes one wider layer
EPOCHS, BATCH, RATE = 8, 48, 0.006
LINEAR_DECAY, HIDDEN_DECAY = 0.04, 0.008
DROPOUT = 0.15  # of signals: it also teaches the model to do without a lane
SURENESS_DECAY = 30
LEAST_SCALE = 0.15


def fit(examples: Sequence[Example]) -> Model:
    examples = [example for example in examples if example.wanted.any()]
    names = list(examples[0].names)
    shape = len(examples), max(len(example.wanted) for example in examples)
    values = np.zeros((*shape, len(names)), np.float32)
    wanted, present = np.zeros(shape, np.float32), np.zeros(shape, bool)
    for at, example in enumerate(examples):
        count = len(example.wanted)
        values[at, :count] = example.values
        wanted[at, :count], present[at, :count] = example.wanted, True
    mean, scale = values[present].mean(0), np.maximum(values[present].std(0), LEAST_SCALE)
    values = (values - mean) / scale
    weights = np.array([example.weight for example in examples], np.float32)
    members = [_member(values, wanted, present, weights / weights.mean(), seed) for seed in range(MEMBERS)]
    linear, hidden, bias, output = zip(*members, strict=True)
    rows = np.column_stack([mean, scale, np.mean(linear, axis=0), *hidden]).astype(float)
    return Model(names, rows, np.concatenate(bias).astype(float), np.concatenate(output) / float(MEMBERS))


def _member(values, wanted, present, weights, seed):
    random = np.random.default_rng(seed)
    cases, _, width = values.shape
    start = (np.zeros(width), random.normal(size=(width, HIDDEN)) / (2 * width**0.5), np.zeros(HIDDEN))
    parts = [part.astype(np.float32) for part in (*start, random.normal(size=HIDDEN) / 10)]
    linear, hidden, bias, output = parts
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in parts]
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(random.permutation(cases), -(-cases // BATCH))
    ]
    for step, batch in enumerate(batches, 1):
        kept = ((random.random((len(batch), 1, width)) > DROPOUT) / (1 - DROPOUT)).astype(np.float32)
        inputs = (values[batch] * kept).reshape(-1, width)
        active = np.maximum(inputs @ hidden + bias, 0)
        scores = np.where(present[batch], (inputs @ linear + active @ output).reshape(len(batch), -1), -1e4)
        chances = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -20))
        chances /= chances.sum(1, keepdims=True)
        # Any one of a fix's files will do, so the target leans to the one that is already ahead.
        target = wanted[batch] * np.sqrt(chances + 1e-9)
        error = ((chances - target / target.sum(1, keepdims=True)) * weights[batch, None]).ravel() / len(
            batch
        )
        back = (active > 0) * error[:, None] * output
        gradients = (
            error @ inputs + LINEAR_DECAY * linear,
            inputs.T @ back + HIDDEN_DECAY * hidden,
            back.sum(0),
            error @ active + HIDDEN_DECAY * output,
        )
        rate = RATE * min(1, 2 * (1 - step / len(batches)) + 0.01)
        for part, gradient, (first, second) in zip(parts, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            part -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-7)
    return parts


def fit_sureness(grounds: Sequence[Signals], right: Sequence[bool], weights: Sequence[float]) -> Model:
    """Logistic regression, by Newton's method."""
    values = np.array([np.concatenate([*one.values()]) for one in grounds])
    mean, scale = values.mean(0) * (values.std(0) > 0), np.maximum(values.std(0), LEAST_SCALE)
    values, weights, linear = (values - mean) / scale, np.array(weights), np.zeros(len(mean))
    for _ in range(10):
        chances = 1 / (1 + np.exp(-values @ linear))
        curve = (values.T * weights * chances * (1 - chances)) @ values + SURENESS_DECAY * np.eye(len(mean))
        linear -= np.linalg.solve(curve, (weights * (chances - right)) @ values + SURENESS_DECAY * linear)
    return Model([*grounds[0]], np.column_stack([mean, scale, linear]), np.zeros(0), np.zeros(0))


def dump(models: Models) -> str:
    """JSON with a line for each signal."""

    def row(numbers: np.ndarray) -> str:
        return "[" + ",".join(f"{round(number, 3) + 0.0:g}" for number in numbers.tolist()) + "]"

    def one(model: Model) -> str:
        rows = ",\n".join(
            f'"{name}": {row(own)}' for name, own in zip(model.signals, model.rows, strict=True)
        )
        return f'{{\n"bias": {row(model.bias)},\n"output": {row(model.output)},\n"signals": {{\n{rows}\n}}}}'

    return "{" + ",\n".join(f'"{name}": {one(model)}' for name, model in models._asdict().items()) + "}\n"
