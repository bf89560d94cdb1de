"""Contradictions caught and false conflicts, on model-labelled pairs, beside a fuzzy-ratio baseline.

python -m benchmarks.conflicts [PAIRS...] [--misses]
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from memorix.knowledge.claims.compare import Statement, compare

Pair = dict[str, Any]
DATA = Path(__file__).parent / "data"


def ours(pair: Pair) -> str:
    a, b = (Statement(pair[side], anchors=tuple(pair.get(f"{side}_anchors", ()))) for side in "ab")
    return compare(a, b).relation


def fuzzy(pair: Pair) -> str:
    """Nearly the same text is the same claim; a similar one is a conflict."""
    ratio = fuzz.token_sort_ratio(pair["a"].lower(), pair["b"].lower())
    return "same" if ratio >= 95 else "conflict" if ratio >= 70 else "unrelated"


def is_right(label: str, answer: str) -> bool:
    # `agree` pairs say one thing in different words: merging them and keeping both are equally safe.
    return answer != "conflict" if label == "agree" else answer == label


def row(name: str, judge: Callable[[Pair], str], pairs: list[Pair]) -> str:
    answers = [(pair["label"], judge(pair)) for pair in pairs]

    def share(answer: str, *labels: str) -> str:
        given = [said for label, said in answers if label in labels]
        return f"{given.count(answer) / max(1, len(given)):.1%} ({given.count(answer)}/{len(given)})"

    cells = (
        share("conflict", "conflict"),
        share("conflict", "unrelated", "same", "agree"),
        share("same", "same"),
        share("same", "conflict", "unrelated"),
    )
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", type=Path, default=sorted(DATA.glob("pairs_*.jsonl")))
    parser.add_argument(
        "--misses", action="store_true", help="list the wrong answers; not for held-back pairs"
    )
    args = parser.parse_args()
    print("| pairs | contradictions caught | false conflicts | repeats merged | wrong merges |")
    print("| --- | --- | --- | --- | --- |")
    compare(Statement("Load the"), Statement("vocabulary"))
    seconds = count = 0.0
    for path in args.pairs:
        pairs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        started = time.process_time()
        print(row(f"{path.stem}, Memorix", ours, pairs))
        seconds, count = seconds + time.process_time() - started, count + len(pairs)
        print(row(f"{path.stem}, fuzzy ratio", fuzzy, pairs))
        for pair in pairs if args.misses else ():
            if not is_right(pair["label"], answer := ours(pair)):
                print(f"{pair['label']}, not {answer}: {pair['a']} | {pair['b']}")
    print(f"\n{seconds / count * 1e6:.0f} µs a pair, reading both texts included")


if __name__ == "__main__":
    main()
