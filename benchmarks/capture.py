"""What a Workset gains from an ingest: its derived lines, their tokens, and whether its starts suffer.

Each task is asked at its base commit, so its own fix is never ingested. A repository is ingested at its
first task, and then only follows. The lines are printed for someone to judge.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.cases import Case, Workbench, first_line, read_cases
from memorix.capture.ingest.ingesting import ingest
from memorix.codegraph.search.engine import LANES as CODE_LANES
from memorix.project import Project, index
from memorix.workset.context import context, context_by_lanes


def measure(project: Project, case: Case, totals: Counter[str]) -> None:
    index(project)
    started = time.process_time()
    done = ingest(project, follow=False)
    between = time.process_time()
    ingest(project, follow=False)
    seconds = f"{between - started:.1f} s, again {time.process_time() - between:.2f} s"
    counts = {name: count for name, count in done["counts"].items() if count}
    print(f"\n{case['id']}: {done['read']['commits']} commits in {seconds} of CPU, {counts}")
    print(f"  {first_line(case['task'])}")
    bare = context_by_lanes(project, case["task"], 400, CODE_LANES)
    workset = context(project, case["task"])
    lines = [line for line in workset["prompt"].split("\n") if line.startswith("- [")]
    print("".join(f"  {line}\n" for line in lines), end="")
    totals.update(tasks=1, lines=len(lines), cautions=sum(bool(one["claims"]) for one in workset["cautions"]))
    for name, one in (("without", bare), ("with", workset)):
        paths = [start["path"] for start in one["start"]]
        totals[f"tokens {name}"] += one["tokens"]
        totals[f"fixed file first {name}"] += bool(set(paths[:1]) & set(case["files"]))
        totals[f"fixed file shown {name}"] += bool(set(paths) & set(case["files"]))
    totals["same starts"] += bare["start"] == workset["start"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, help="JSON Lines with `repo`, `base_commit`, `task` and `files`")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--repo", action="append", required=True, help="owner/name; may be repeated")
    parser.add_argument("--tasks", type=int, default=10, help="how many of each repository's latest")
    options = parser.parse_args()
    cases = read_cases(options.cases)
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        bench = Workbench(options.repos, Path(folder))
        for repo in options.repo:
            for case in bench.in_order([case for case in cases if case["repo"] == repo])[-options.tasks :]:
                measure(bench.at(repo, case["base_commit"]), case, totals)
        bench.close()
    print("\n" + "\n".join(f"{name}: {count}" for name, count in sorted(totals.items())))


if __name__ == "__main__":
    main()
