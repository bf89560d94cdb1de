"""Replays history: before each commit, asks for context with its subject; after it, remembers what it did.

Each repository gets a log in WORK, from which `benchmarks.replay_report` makes the tables and the plot.
"""

import argparse
import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.cases import git
from benchmarks.commit_cases import CHANGELOG, ROUTINE
from benchmarks.replay_history import Commit, Edit, Oracle, walk
from memorix import api
from memorix.codegraph.checkout import Checkout
from memorix.codegraph.roles import role_of
from memorix.evaluation.ways import Context, contexts
from memorix.workset.pipeline import LANES
from memorix.workset.tuning import DEFAULT_BUDGET

MOST_FILES = 10  # a wider commit is a sweep: it has no place to start, and teaches nothing about one
MOST_ANCHORS = 3
NOTE_CHARACTERS = 400
# The notes repeat the commit messages, which code search reads too. Without them, only memory has that news.
SETTINGS = {"with history": LANES, "without history": LANES - {"history"}}


def main_edits(commit: Commit, checkout: Checkout) -> list[Edit]:
    """The edits to source; failing that, to tests, docs or config. A changelog is never the point."""
    if len(commit.edits) > MOST_FILES:
        return []
    edits = [edit for edit in commit.edits if edit.new or edit.old]
    source = [edit for edit in edits if role_of(edit.old or edit.new, checkout.files) == "source"]
    return source or [edit for edit in edits if not CHANGELOG.search(edit.old or edit.new)]


def places(checkout: Checkout, path: str, lines: Sequence[int]) -> Counter[str]:
    """How many of these lines each innermost symbol holds."""
    source, symbols = checkout.source(path) or b"", checkout.symbols(path)
    offsets = [0, *(found.end() for found in re.finditer(b"\n", source)), len(source)]
    found: Counter[str] = Counter()
    for line in (line for line in lines if 0 < line < len(offsets)):
        around = [one for one in symbols if one.start < offsets[line] and offsets[line - 1] < one.end]
        starting = [one for one in around if one.start >= offsets[line - 1]]  # `a = { b = 1, c = 2 }` is a's
        found.update(f"{path}::{symbol.name}" for symbol in starting[:1] or around[-1:])
    return found


def labels(commit: Commit, before: Checkout) -> dict[str, list[str]]:
    """Where the work was. Nothing for a commit that is routine, or whose subject says too little."""
    is_task = len(commit.subject.split()) >= 3 and not ROUTINE.search(commit.subject)
    edits = [edit for edit in main_edits(commit, before) if is_task and edit.old in before.files]
    return {
        "files": [edit.old for edit in edits],
        "symbols": [name for edit in edits for name in places(before, edit.old, edit.old_lines)],
    }


def learn(project: api.Project, commit: Commit, oracle: Oracle) -> None:
    """One note: the subject and the body's first paragraph, anchored to what the commit changed most."""
    after = project.checkout(finish_scan=True)
    edits = [edit for edit in main_edits(commit, after) if edit.new in after.files]
    changed: Counter[str] = Counter()
    for edit in edits:
        changed += places(after, edit.new, edit.new_lines) or Counter({edit.new: len(edit.new_lines)})
    anchors = [name for name, _ in changed.most_common(MOST_ANCHORS)]
    why = " ".join(commit.body.partition("\n\n")[0].split()).removeprefix("* ")
    text = commit.subject if why in commit.subject else f"{commit.subject.rstrip('.')}. {why}"
    if anchors:
        try:
            oracle.learn(api.remember(project, text[:NOTE_CHARACTERS], anchors)["id"], edits)
        except api.MemorixError as error:
            print(f"{commit.id[:7]} was not remembered: {error}", file=sys.stderr)


def outcome(context: Context, oracle: Oracle) -> dict[str, Any]:
    return {
        "starts": context.starts,
        "told": [oracle.standing(claim) for claim in context.known],
        "doubted": [oracle.standing(claim) for claim in context.stale],
        "tokens": context.tokens,
        "prompt": context.prompt,
    }


def replay(source: Path, commits: Sequence[Commit], work: Path, every: int) -> Iterator[dict[str, Any]]:
    """The worktree borrows the clone's objects and has no refs, so git shows it nothing after its HEAD."""
    root = work / "tree"
    root.mkdir(parents=True)
    git(root, "init", "-q")
    objects = source / git(source, "rev-parse", "--git-path", "objects").strip()
    (root / ".git/objects/info/alternates").write_text(f"{objects}\n", encoding="utf-8")
    git(root, "checkout", "-q", "--force", "--detach", commits[0].parent, check=False)
    oracle, now = Oracle(root), commits[0].time
    environ = {"MEMORIX_DATA_DIR": str(work / "data"), "MEMORIX_WORKER": "off"}
    with (
        api.Project(root, environ=environ, clock=lambda: now) as project,
        api.Project(root, environ=environ | {"MEMORIX_DATA_DIR": str(work / "blank")}) as blank,
    ):
        for at, commit in enumerate(commits):
            now = max(now, commit.time)
            before = project.checkout(finish_scan=True)
            if before.snapshot.revision != commit.parent:
                raise SystemExit(f"Cannot check out {commit.parent} of {source}.")
            if commit.subject and at % every == every - 1:
                api.index(project)
                row = {"at": at, "commit": commit.id, "task": commit.subject, "notes": project.memory.count}
                row |= labels(commit, before)
                for setting, lanes in SETTINGS.items():
                    given = contexts(project, commit.subject, DEFAULT_BUDGET, blank.memory, lanes)
                    row[setting] = {way: outcome(context, oracle) for way, context in given.items()}
                yield row
            # A clone that lacks its largest files makes git complain, but the rest is checked out.
            git(root, "checkout", "-q", "--force", "--detach", commit.id, check=False)
            oracle.follow(commit)
            learn(project, commit, oracle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="PATH[@COMMIT]", help="with the last commit to replay")
    parser.add_argument("--work", type=Path, required=True, help="for the logs")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="asks before one commit in N")
    options = parser.parse_args()
    for clone in options.clones:
        path, _, revision = clone.partition("@")
        source, scratch = Path(path).resolve(), options.work.resolve() / f"{Path(path).name}.tmp"
        commits = walk(source, revision or "HEAD", options.commits) if source.is_dir() else []
        if not commits:
            raise SystemExit(f"{clone} has no history to replay. Name a git clone, and a commit in it.")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        with scratch.with_suffix(".jsonl").open("w", encoding="utf-8") as log:
            for row in replay(source, commits, scratch, options.every):
                print(json.dumps(row), file=log, flush=True)
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
