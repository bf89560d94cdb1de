"""How often a Workset names what the real fix changed, beside BM25, at each task's base commit.

`file@k` has a fixed file among the first k starts, and `symbol@k` a fixed symbol among theirs.
`test` names a test file that the fix touched. Each is a percentage of the cases that have such a label.
`sure` has a first start that is no guess. Of those, `right` is `file@1`, and `beside` counts
the other source files.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.cases import Case, Workbench, first_line, read_cases
from memorix.codegraph.index.builder import split_words
from memorix.codegraph.index.postings import hashes
from memorix.codegraph.roles import role_of
from memorix.codegraph.search import engine
from memorix.codegraph.search.model import load_models
from memorix.codegraph.search.scores import rarity, saturation, top
from memorix.project import Project
from memorix.workset.context import context_by_lanes
from memorix.workset.pipeline import LANES
from memorix.workset.tuning import DEFAULT_BUDGET

DEPTHS = (1, 3, 5)
HONESTY = ("sure", "right", "beside")
COLUMNS = (
    *(f"{what}@{k}" for what in ("file", "symbol") for k in DEPTHS),
    "test",
    *HONESTY,
    "starts",
    "tokens",
)
Row = dict[str, float]


def bm25(project: Project, task: str) -> list[str]:
    """Over whole files of code, tests included, with words as they are written."""
    space = project.code_search.prepare(project.checkout())
    words, times = np.unique(hashes(w.decode() for w in split_words(task.encode())), return_counts=True)
    hits = space.corpus.lookup("words", words)
    weights = (times * rarity(hits, len(words), space.live_documents))[hits.term]
    scores = space.by_file(hits.row, weights * saturation(hits.times, space.document_length[hits.row]))
    return [space.corpus.paths[file] for file in top(scores * (space.source | space.layout.is_a["test"]), 5)]


def file_hits(case: Case, paths: list[str]) -> Row:
    return {f"file@{k}": 100 * any(path in case["files"] for path in paths[:k]) for k in DEPTHS}


def names(word: str, path: str) -> bool:
    """As a path, or as the dotted label that Django's runner takes."""
    return path in word or f"/{path}".endswith(f"/{word.replace('.', '/')}.py")


def judge(case: Case, workset: dict) -> Row:
    starts = workset["start"]
    row = file_hits(case, [start["path"] for start in starts])
    row["sure"] = 100 * (is_sure := bool(starts) and not starts[0]["guess"])
    if is_sure:
        row |= {"right": row["file@1"], "beside": sum(role_of(s["path"], ()) == "source" for s in starts[1:])}
    for k in DEPTHS if case.get("symbols") else ():
        named = {f"{start['path']}::{symbol['name']}" for start in starts[:k] for symbol in start["symbols"]}
        row[f"symbol@{k}"] = 100 * bool(named.intersection(case["symbols"]))
    if case.get("tests"):
        words = " ".join(one["command"] for one in workset["verify"]).split()
        row["test"] = 100 * any(names(word, path) for word in words for path in case["tests"])
    return row | {"starts": len(starts), "tokens": workset["tokens"]}


def run(project: Project, case: Case, without: list[str]) -> Iterator[tuple[str, Row]]:
    forms = {"": case["task"]}
    if first_line(case["task"]) != case["task"].strip():
        forms[", first line"] = first_line(case["task"])
    for form, task in forms.items():
        yield f"BM25{form}", file_hits(case, bm25(project, task))
        for lane in (None, *without):
            workset = context_by_lanes(project, task, DEFAULT_BUDGET, LANES - {lane})
            yield f"{f'without {lane}' if lane else 'Memorix'}{form}", judge(case, workset)


def table(rows: dict[str, list[Row]]) -> str:
    lines = [f"| | cases | {' | '.join(COLUMNS)} |", "| --- " * (len(COLUMNS) + 2) + "|"]
    for name, own in rows.items():
        values = ([row[column] for row in own if column in row] for column in COLUMNS)
        lines.append(f"| {name} | {len(own)} | {' | '.join(f'{mean(v):.1f}' if v else '' for v in values)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones")
    parser.add_argument("--work", type=Path, required=True, help="for checkouts and indexes")
    parser.add_argument("--left-out", type=Path, metavar="DIR", help="models from benchmarks.fit_ranker")
    parser.add_argument("--without", nargs="+", default=[], choices=engine.LANES, help="a row for each")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only one case in N")
    parser.add_argument("--log", type=Path, help="writes each case's results here, as JSON Lines")
    options = parser.parse_args()
    bench = Workbench(options.repos, options.work)
    by_system, by_repo, log = defaultdict(list), defaultdict(list), []
    cases = bench.in_order(read_cases(options.cases)[:: options.every])
    for done, case in enumerate(cases, 1):
        project = bench.at(case["repo"], case["base_commit"])
        if options.left_out:
            unseen = options.left_out / f"{case['repo'].replace('/', '__')}.json"
            project.code_search = engine.CodeSearch(load_models(unseen))
        project.checkout(finish_scan=True)
        rows = dict(run(project, case, options.without))
        for system, row in rows.items():
            by_system[system].append(row)
        by_repo[case["repo"]].append(rows["Memorix"])
        log.append(json.dumps({"id": case["id"], **rows}) + "\n")
        print(f"{done}/{len(cases)} {case['id']}", file=sys.stderr)
    bench.close()
    if options.log:
        options.log.write_text("".join(log), encoding="utf-8")
    print(table(by_system), table(by_repo), sep="\n\n")


if __name__ == "__main__":
    main()
