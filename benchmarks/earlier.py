"""Measures whether a Workset quotes the rule that a task hinges on, beside BM25 over turns.

python -m benchmarks.earlier CASES.jsonl... --repos CLONES --work WORK [--show]
"""

import argparse
import math
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import quantiles

from benchmarks.cases import Case
from benchmarks.earlier_cases import messages, of_type, staged
from memorix.core.terms import terms
from memorix.core.tokens import count_tokens
from memorix.project import Project
from memorix.workset.context import context
from memorix.workset.tuning import DEFAULT_BUDGET

KINDS = ("conversation", "amendment", "commit")


def holds(text: str, fragment: str) -> bool:
    return f" {_plain(fragment)} " in f" {_plain(text)} "


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.lower()).strip()


def outcome(task: Case, quotes: list[str]) -> dict[str, bool]:
    """A replaced rule counts as the outcome if nothing of the settled one is in or above its quotation."""
    if task["kind"] == "none":
        return {"quiet": not quotes}
    settled = [any(holds(quote, part) for group in task["must"] for part in group) for quote in quotes]
    wrong = [any(holds(quote, part) for part in task["wrong"]) for quote in quotes]
    return {
        task["kind"]: all(any(holds(" | ".join(quotes), part) for part in group) for group in task["must"]),
        "some of it": any(settled),
        "wrong": any(is_wrong and not any(settled[: at + 1]) for at, is_wrong in enumerate(wrong)),
    }


def bm25(rows: list[Case], project: Project) -> Callable[[str], list[tuple[float, str]]]:
    """Gives the two best turns or commit messages, each with its score."""
    turns = [turn for row in of_type("conversation", rows) for turn in row["turns"]]
    texts = [" ".join([turn["user"], *messages(turn)]) for turn in turns]
    texts += [" ".join(one.said_by("person")) for one in project.passages.select("commit_id != ''")]
    counts = [Counter(terms(text)) for text in texts]
    frequency, mean = (
        Counter(term for one in counts for term in one),
        sum(map(Counter.total, counts)) / len(texts),
    )

    def score(asked: set[str], own: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * own.total() / mean)
        return sum(
            math.log(1 + (len(texts) - frequency[term] + 0.5) / (frequency[term] + 0.5))
            * (2.2 * own[term] / (own[term] + damping))
            for term in asked & own.keys()
        )

    def best(task: str) -> list[tuple[float, str]]:
        asked = set(terms(task))
        return sorted(zip((score(asked, own) for own in counts), texts, strict=True), reverse=True)[:2]

    return best


def above(least: float, ranked: list[tuple[float, str]]) -> list[str]:
    """As far as they fit the whole budget."""
    found = [text for value, text in ranked if value > least]
    while count_tokens(" ".join(found)) > DEFAULT_BUDGET:
        found = [*found[:-1], found[-1][:-50]] if len(found[-1]) > 50 else found[:-1]
    return found


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="a folder for checkouts and data")
    return parser


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--show", action="store_true", help="print the tasks that went wrong")
    options = parser.parse_args()
    answered = []
    for file in options.cases:
        project, rows = staged(file, options.repos, options.work)
        with project:
            baseline = bm25(rows, project)
            for task in of_type("task", rows):
                workset = context(project, task["task"])
                quotes = [one["text"] for one in workset["earlier"]]
                answered.append((task, quotes, baseline(task["task"])))
                ours = outcome(task, quotes)
                if options.show and (ours.get("wrong") or not next(iter(ours.values()))):
                    print(f"\n{file.stem} {task['id']} {ours}: {task['task'][:300]}\n{task.get('must', '')}")
                    print(*re.findall(r"(?m)^- \[\w+\] \d{4}-.*", workset["prompt"]), sep="\n")
    # The baseline gets its threshold with hindsight, from these very tasks.
    least = quantiles((ranked[0][0] for task, _, ranked in answered if task["kind"] == "none"), n=10)[-1]
    report(
        {
            "Workset": [outcome(task, quotes) for task, quotes, _ in answered],
            "BM25 over turns": [outcome(task, above(0, ranked)) for task, _, ranked in answered],
            "BM25, quiet 9 times in 10": [
                outcome(task, above(least, ranked)) for task, _, ranked in answered
            ],
        }
    )


def report(results: dict[str, list[dict[str, bool]]]) -> None:
    measures = (*KINDS, "some of it", "wrong", "quiet")
    print("| |", " | ".join(measures), "|")
    for name, outcomes in results.items():
        columns = ([one[measure] for one in outcomes if measure in one] for measure in measures)
        print(f"| {name} |", " | ".join(f"{sum(column)}/{len(column)}" for column in columns), "|")


if __name__ == "__main__":
    main()
