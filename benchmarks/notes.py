"""Notes on real code, each with an edit that makes it false and one that doesn't: which are doubted?

A case gives `repo`, `commit`, `text` and `anchors`. Its `falsifying` and `harmless` each have `edits`
(replacements in files) or a later `commit`.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import Case, Workbench, git, read_cases
from memorix import api
from memorix.codegraph.anchors import HOLDING
from memorix.knowledge.claims.claim import Claim
from memorix.knowledge.claims.report import Judge

SIDES = ("falsifying", "harmless")


class Result(NamedTuple):
    case: Case
    side: str
    verdicts: dict[str, str]  # by method
    why: str


def apply(root: Path, side: Case) -> None:
    if "commit" in side:
        git(root, "checkout", "-q", "--force", "--detach", side["commit"], check=False)
    for edit in side.get("edits", ()):
        file = root / edit["path"]
        if edit["new"] is None:
            file.unlink()
        elif edit["old"] is None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(edit["new"].encode())
        else:
            text = file.read_bytes().decode()
            if not text.count(edit["old"]) or (text.count(edit["old"]) > 1 and not edit.get("all")):
                raise SystemExit(f"An edit of {edit['path']} doesn't apply: {edit['old']!r}")
            file.write_bytes(text.replace(edit["old"], edit["new"]).encode())


def judged(project: api.Project, claim: Claim) -> tuple[dict[str, str], str]:
    judge = Judge(lambda: project.checkout(finish_scan=True))
    judgement = judge.judgement(claim)
    bare = tuple(replace(anchor, grounds=(), traced=False) for anchor in claim.anchors)
    verdicts = {
        "the anchors' hashes": "holds" if judgement.freshness in HOLDING else "check",
        "the verdict": judgement.verdict,
        "the verdict, with grounds from history": judge.judgement(replace(claim, anchors=bare)).verdict,
    }
    return verdicts, "; ".join(f"{doubt.status.anchor.spec}: {doubt.summary}" for doubt in judgement.doubts)


def results(bench: Workbench, cases: Sequence[Case]) -> Iterator[Result]:
    """The cases are of one commit."""
    commit = cases[0]["commit"]
    project = bench.at(cases[0]["repo"], commit)
    api.index(project)
    claims = [project.memory.find(stored(project, case)) for case in cases]
    for case, claim in zip(cases, claims, strict=True):
        for side in SIDES:
            apply(project.root, case[side])
            yield Result(case, side, *judged(project, claim))
            git(project.root, "checkout", "-q", "--force", "--detach", commit, check=False)
            git(project.root, "clean", "-qfd")


def stored(project: api.Project, case: Case) -> str:
    """An agent whose anchor is refused names the file instead."""
    try:
        return api.remember(project, case["text"], case["anchors"])["id"]
    except api.MemorixError:
        return api.remember(project, case["text"], [one.partition("::")[0] for one in case["anchors"]])["id"]


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)} of {len(hits)})" if hits else "none"


def row(title: str, found: Sequence[Result], method: str) -> str:
    doubted = ([one.verdicts[method] != "holds" for one in found if one.side == side] for side in SIDES)
    right = [one.side == "falsifying" for one in found if one.verdicts[method] == "contradicted"]
    return f"| {title} | {' | '.join(map(share, (*doubted, right)))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones with full history")
    parser.add_argument("--misses", action="store_true", help="lists the cases that the verdict gets wrong")
    options = parser.parse_args()
    groups: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in (case for path in options.cases for case in read_cases(path)):
        groups[case["repo"], case["commit"]].append(case)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(options.repos, Path(scratch))
        found = [result for cases in groups.values() for result in results(bench, cases)]
        bench.close()
    for case, side, verdicts, why in found if options.misses else ():
        if (verdicts["the verdict"] == "holds") == (side == "falsifying"):
            print(json.dumps([case["id"], side, case[side]["why"], case["text"], why]))
    print("| | false notes doubted | true notes doubted | `contradicted` is right |\n|" + " --- |" * 4)
    for method in found[0].verdicts:
        print(row(method, found, method))
    for kind in sorted({one.case["kind"] for one in found}):
        print(row(kind, [one for one in found if one.case["kind"] == kind], "the verdict"))
    for title, field in (("real commits", "commit"), ("written edits", "edits")):
        print(row(title, [one for one in found if field in one.case[one.side]], "the verdict"))


if __name__ == "__main__":
    main()
