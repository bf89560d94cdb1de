"""Does an anchor notice that its code changed, and only that?

    python -m benchmarks.anchors CASES --repos DIR

A case has `repo`, the commits `old` and `new`, an `anchor` at `old`, and a `label`: `same`, `changed`,
`changed_or_gone`, or `moved` with `now`. Each is bound at `old`, stored as JSON, and judged at `new`.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import Case, Workbench, read_cases
from memorix.codegraph.anchors import Anchor, bind, judge

METHODS = ("Memorix", "name only", "whole file")
MEASURES = {
    "changed": "changed or deleted code flagged",
    "same": "unchanged code flagged",
    "moved": "moved code followed",
}
Answer = tuple[str, str | None]  # a state, and where it is now


def answers(bench: Workbench, cases: list[Case], seconds: Counter[str]) -> Iterator[dict[str, Answer]]:
    """For cases that share their two commits, what each method says."""
    first = cases[0]
    checkout = bench.at(first["repo"], first["old"]).checkout(finish_scan=True)
    started = time.process_time()
    bindings = [bind(checkout, "", [case["anchor"]]) for case in cases]
    seconds["bind"] += time.process_time() - started
    stored = [json.dumps((found.anchors or [found.unresolved[0].anchor])[0].to_json()) for found in bindings]
    anchors = [Anchor.from_json(json.loads(text)) for text in stored]

    checkout = bench.at(first["repo"], first["new"]).checkout(finish_scan=True)
    for name in ("judge", "judge again"):
        checkout.memo.clear()  # as in a new process, which has only the index's cache
        started = time.process_time()
        statuses = judge(checkout, anchors)
        seconds[name] += time.process_time() - started
    for anchor, status in zip(anchors, statuses, strict=True):
        named = anchor.path in checkout.files and any(
            s.name == anchor.symbol for s in checkout.symbols(anchor.path)
        )
        yield {
            "Memorix": (status.state if anchor.resolved else "unbound", status.now),
            "name only": ("current" if named else "gone", None),
            "whole file": ("current" if checkout.files.get(anchor.path) == anchor.blob else "changed", None),
        }


def counts(case: Case, answer: Answer) -> bool:
    """`unknown` is held against us both ways: as a miss, and as a false alarm."""
    state, now = answer
    if case["label"] == "same":
        return state != "current"
    if case["label"] == "moved":
        return state == "moved" and now == case["now"]
    return state in ("changed", "gone")


def row(title: str, results: list[tuple[Case, Answer]]) -> str:
    cells = []
    for measure in MEASURES:
        hits = [counts(case, answer) for case, answer in results if case["label"].startswith(measure)]
        cells.append(f"{sum(hits) / len(hits):.1%} ({sum(hits)} of {len(hits)})" if hits else "no cases")
    return f"| {title} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones with full history")
    parser.add_argument("--work", type=Path, help="keeps checkouts, indexes and cached statuses")
    parser.add_argument("--misses", action="store_true", help="lists the cases that Memorix gets wrong")
    options = parser.parse_args()

    groups: dict[tuple[str, str, str], list[Case]] = defaultdict(list)
    for case in read_cases(options.cases):
        groups[case["repo"], case["old"], case["new"]].append(case)
    results: list[tuple[Case, dict[str, Answer]]] = []
    seconds: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(options.repos, options.work or Path(scratch))
        for cases in groups.values():
            cases.sort(key=lambda case: case["anchor"])
            for case, said in zip(cases, answers(bench, cases, seconds), strict=True):
                results.append((case, said))
                if options.misses and counts(case, said["Memorix"]) == (case["label"] == "same"):
                    print(json.dumps({**case, "said": said["Memorix"]}), flush=True)
        bench.close()

    print(f"| | {' | '.join(MEASURES.values())} |\n|{' --- |' * (1 + len(MEASURES))}")
    for method in METHODS:
        print(row(method, [(case, said[method]) for case, said in results]))
    by_suffix = defaultdict(list)
    for case, said in results:
        by_suffix[Path(case["anchor"].partition("::")[0]).suffix].append((case, said["Memorix"]))
    for suffix in sorted(by_suffix) if len(by_suffix) > 1 else ():
        print(row(f"Memorix, `{suffix}`", by_suffix[suffix]))
    each = ", ".join(f"{name} {1000 * spent / len(results):.2f}" for name, spent in seconds.items())
    print(f"\nCPU ms per anchor, git's own time apart: {each}")


if __name__ == "__main__":
    main()
