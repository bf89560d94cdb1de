"""Whether a Workset tells the rule that applies, from the rule files of real repositories.

python -m benchmarks.rule_files TASKS --repos DIR [--work DIR] [--show] [--fit]
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Workbench, read_cases
from benchmarks.recall_fit import logistic
from memorix import api
from memorix.core.terms import terms
from memorix.project import Project, index
from memorix.workset.pipeline import build_workset
from memorix.workset.task import read_task
from memorix.workset.tuning import DEFAULT_BUDGET, RULE_WEIGHTS

_ENOUGH = 0.7  # of a text's words


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", re.sub(r"\]\([^)]*\)", "", text).lower()))


def quoted(root: Path, place: str) -> set[str]:
    """The words of `PATH:LINE` or `PATH:FIRST-LAST`."""
    path, _, lines = place.rpartition(":")
    first, _, last = lines.partition("-")
    text = (root / path).read_text(encoding="utf-8").split("\n")
    return words("\n".join(text[int(first) - 1 : int(last or first)]))


def is_within(inner: set[str], outer: set[str]) -> bool:
    return len(inner & outer) >= _ENOUGH * len(inner)


def is_relevant(root: Path, task: Case, line: str) -> bool:
    return any(is_within(words(line), quoted(root, place)) for place in task["relevant"])


def tells_the_rule(root: Path, task: Case, line: str) -> bool:
    return any(is_within(quoted(root, place), words(line)) for place in task["applies"])


def score(tally: Counter[str], root: Path, task: Case, lines: list[str]) -> bool:
    """Adds one task's result, and says whether it is the right one."""
    kind = "rule" if task["applies"] else "none"
    wrong = sum(not is_relevant(root, task, line) for line in lines)
    is_right = any(tells_the_rule(root, task, line) for line in lines) if task["applies"] else not wrong
    tally.update({kind: 1, f"{kind} right": is_right, "lines": len(lines), "lines right": len(lines) - wrong})
    return is_right


def told(project: Project, task: str) -> list[str]:
    """What the Workset quotes of each claim, without its id and its origin."""
    workset = api.context(project, task)
    ids = [one["id"] for one in workset["claims"]] + [
        id_ for one in workset["cautions"] for id_ in one["claims"]
    ]
    rows = re.findall(r"(?m)^- \[(\w+)\] (.*)$", workset["prompt"])
    rows = [row for start, row in rows if any(id_.startswith(start) for id_ in ids)]
    return [re.sub(r" \([^()]*\)$", "", row) for row in rows]


def by_bm25(project: Project, task: str) -> list[str]:
    hits = project.memory.matching(dict.fromkeys(terms(task), 1.0), 3, postings=10**6)
    return [hit.claim.text for hit in hits if hit.claim.derived == "document"][:3]


def examples(project: Project, task: Case) -> Iterator[tuple[list[float], float, float]]:
    """For the fit: each candidate's features, its label, and how much it counts."""
    for one in build_workset(project, read_task(task["task"]), DEFAULT_BUDGET).recalled.considered:
        if one.claim.derived == "document" and one.features:
            applies = tells_the_rule(project.root, task, one.claim.text)
            label = 1 if applies else 0.2 * is_relevant(project.root, task, one.claim.text)
            yield [one.features[name] for name in RULE_WEIGHTS], label, 3 if applies else 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--work", type=Path, help="keep checkouts and indexes here between runs")
    parser.add_argument("--show", action="store_true", help="print the misses and the conflicts")
    parser.add_argument("--fit", action="store_true", help="also print the weights that fit these tasks")
    args = parser.parse_args()
    rows = []
    ours: Counter[str] = Counter()
    baseline: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(args.repos, args.work or Path(scratch))
        for place, tasks in groupby(read_cases(args.tasks), lambda task: (task["repo"], task["base_commit"])):
            project = bench.at(*place)
            index(project)
            api.ingest(project, follow=False)
            claims = [claim for claim in project.memory.every() if claim.derived == "document"]
            doubted = [claim for claim in claims if claim.disputed or claim.review != "approved"]
            ours.update(
                claims=len(claims), disputed=sum(one.disputed for one in claims), doubted=len(doubted)
            )
            for claim in doubted if args.show else ():
                print("conflict" if claim.disputed else "draft", claim.text)
            for task in tasks:
                rows += examples(project, task) if args.fit else ()
                lines = told(project, task["task"])
                score(baseline, project.root, task, by_bm25(project, task["task"]))
                if not score(ours, project.root, task, lines) and args.show:
                    print(task["task"], *(f"    {line}" for line in lines), sep="\n")
        bench.close()
    print("| | the rule is told | lines are relevant | no wrong line where no rule applies |")
    print("| --- | --- | --- | --- |")
    for name, tally in (("Memorix", ours), ("BM25, top three", baseline)):
        shares = ((tally[f"{kind} right"], tally[kind]) for kind in ("rule", "lines", "none"))
        print(
            f"| {name} | " + " | ".join(f"{good / (of or 1):.0%} ({good}/{of})" for good, of in shares) + " |"
        )
    drafts = ours["doubted"] - ours["disputed"]
    print(f"\nOf {ours['claims']} statements, {ours['disputed']} are in a conflict and {drafts} are drafts.")
    if rows:
        print("RULE_WEIGHTS =", logistic([*RULE_WEIGHTS], *map(np.array, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
