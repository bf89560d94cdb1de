"""The tables and the plot of `benchmarks.replay`, from its logs."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.cases import Case, read_cases
from benchmarks.replay import SETTINGS
from benchmarks.replay_plot import Estimate, Panel, plot
from memorix.evaluation.ways import WAYS

NAMES = {**WAYS, "control": "Workset with no memory"}
FULL, BARE = SETTINGS
STALE_BELOW = 0.5  # the share of its commit's lines that a note must keep
STAGES = 4
BLOCK = 10  # commits; neighbours are often one piece of work, so they are resampled together
Measure = Callable[[Case], float | None]  # None where a commit has nothing to be judged by


def estimate(rows: Sequence[Case], measure: Measure) -> Estimate:
    """Per hundred, with a 95% interval from a block bootstrap."""
    blocks = defaultdict(list)
    for row in rows:
        if (value := measure(row)) is not None:
            blocks[row["repo"], row["at"] // BLOCK].append(value)
    if not blocks:
        return Estimate(0, 0, 0)
    sums, sizes = np.array([(sum(values), len(values)) for values in blocks.values()], float).T
    picks = np.random.default_rng(0).integers(len(sums), size=(4000, len(sums)))
    low, high = np.percentile(sums[picks].sum(1) / sizes[picks].sum(1), [2.5, 97.5])
    return Estimate(100 * sums.sum() / sizes.sum(), 100 * low, 100 * high)


def file_in(depth: int, way: str, setting: str = FULL) -> Measure:
    def measure(row: Case) -> float | None:
        starts = [*row[setting][way]["starts"]][:depth]
        return float(any(path in starts for path in row["files"])) if row["files"] else None

    return measure


def symbol_in(way: str) -> Measure:
    def measure(row: Case) -> float | None:
        named = {f"{path}::{name}" for path, names in row[FULL][way]["starts"].items() for name in names}
        return float(not named.isdisjoint(row["symbols"])) if row["symbols"] else None

    return measure


def gain(depth: int, setting: str) -> Measure:
    """What memory adds, task by task."""
    full, control = file_in(depth, "workset", setting), file_in(depth, "control", setting)
    return lambda row: full(row) - control(row) if row["files"] else None


def count_stale(standings: Sequence[float | None]) -> int:
    return sum(standing is not None and standing < STALE_BELOW for standing in standings)


def stale(way: str) -> Measure:
    return lambda row: count_stale(row[FULL][way]["told"])


def stages(rows: Sequence[Case]) -> dict[str, list[Case]]:
    size = -(-(max(row["at"] for row in rows) + 1) // STAGES)
    parts = {
        f"{n * size + 1}–{(n + 1) * size}": [r for r in rows if r["at"] // size == n] for n in range(STAGES)
    }
    return {name: part for name, part in parts.items() if part}


def table(header: Sequence[str], lines: Sequence[Sequence[object]]) -> str:
    return "\n".join(
        f"| {' | '.join(map(str, cells))} |" for cells in (header, ["---"] * len(header), *lines)
    )


def tables(rows: Sequence[Case]) -> Iterator[str]:
    yield table(
        ["", "file first", "file in five", "symbol", "stale notes served", "tokens"],
        [
            [
                name,
                *(
                    estimate(rows, one)
                    for one in (file_in(1, way), file_in(5, way), symbol_in(way), stale(way))
                ),
                round(mean(row[FULL][way]["tokens"] for row in rows)),
            ]
            for way, name in NAMES.items()
        ],
    )
    repos = {repo: [row for row in rows if row["repo"] == repo] for repo in sorted({r["repo"] for r in rows})}
    gains = {f"{name}, {s}": gain(k, s) for s in SETTINGS for k, name in ((1, "first"), (5, "in five"))}
    yield table(
        ["memory adds", "tasks", "notes at the end", *gains],
        [
            [
                name,
                sum(bool(row["files"]) for row in part),
                round(mean({row["repo"]: row["notes"] for row in part}.values())),
                *(f"{estimate(part, one):+}" for one in gains.values()),
            ]
            for name, part in {**stages(rows), **repos, "all": rows}.items()
        ],
    )
    missed = [row for row in rows if file_in(5, "control")(row) == 0]
    findable = sum(file_in(5, "memories")(row) == 1 for row in missed)
    yield f"Code search misses {len(missed)} tasks. In {findable}, the five best notes name a changed file."
    served = {f"{NAMES[way]}: as true": (way, "told") for way in WAYS}
    lines = []
    for name, (way, key) in {**served, "full Workset: as stale": ("workset", "doubted")}.items():
        shares = [share for row in rows for share in row[FULL][way][key]]
        stale_ones, whole, unjudged = count_stale(shares), shares.count(1), shares.count(None)
        lines.append(
            [name, len(shares), whole, len(shares) - whole - stale_ones - unjudged, stale_ones, unjudged]
        )
    yield table(["notes served", "all", "every line stands", "some are gone", "stale", "not judged"], lines)


def panels(rows: Sequence[Case]) -> list[Panel]:
    def curves(measures: dict[str, Measure]) -> dict[str, list[Estimate]]:
        return {
            name: [estimate(part, one) for part in stages(rows).values()] for name, one in measures.items()
        }

    return [
        Panel("A changed file among the starts, %", curves({NAMES[way]: file_in(5, way) for way in NAMES})),
        Panel("Points that memory adds to that", curves({f"search {s}": gain(5, s) for s in SETTINGS})),
        Panel("Stale notes served per 100 tasks", curves({NAMES[way]: stale(way) for way in WAYS})),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path, help="writes an SVG here")
    options = parser.parse_args()
    rows = [row | {"repo": log.stem} for log in options.logs for row in read_cases(log)]
    if not rows:
        raise SystemExit("The logs are empty. Run benchmarks.replay first.")
    print(*tables(rows), sep="\n\n")
    if options.plot:
        options.plot.write_text(plot(panels(rows), [*stages(rows)], "commits replayed"), encoding="utf-8")


if __name__ == "__main__":
    main()
