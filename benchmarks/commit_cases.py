"""Derives localisation cases from history: a commit's message is the task, at its parent.

By default the task is the subject. With --reports it is the whole message of a fix that explains itself.
"""

import argparse
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.cases import Case, borrow, git, sharing
from memorix.codegraph import providers
from memorix.codegraph.files import skip_reason
from memorix.codegraph.roles import role_of
from memorix.repo.git import read_objects
from memorix.repo.history import Commit, ancestors, read_commits

ROUTINE = re.compile(
    r"\b(?:bump|release|merge|revert|typos?|changelog|lint|clippy|fmt|format(?:ting)?|style|wip|deps|review|"
    r"address|pre-commit|prepare|pep8|flake8)\b|^v?\d+\.\d+",
    re.IGNORECASE,
)
FIX = re.compile(
    r"\b(?:fix(?:e[sd])?|bug|crash|panic|regression|incorrect(?:ly)?|wrong|broken)\b", re.IGNORECASE
)
TRAILER = re.compile(r"^[A-Za-z-]+-by:.*\n?|^-{5,}\n?| ?\(#\d+\)", re.MULTILINE | re.IGNORECASE)
CHANGELOG = re.compile(r"change|news|history|whats_?new|release|authors", re.IGNORECASE)
MOST_FILES = 3


def changed_symbols(source: Path, commit: str, path: str) -> list[str]:
    """The innermost symbols around the lines that the commit changed."""
    [old] = read_objects(source, [f"{commit}^:{path}"])
    if old is None:
        return []
    offsets = [0, *(found.end() for found in re.finditer(b"\n", old)), len(old)]
    symbols = providers.outline(path, old).symbols
    diff = git(source, "diff", "-U0", f"{commit}^", commit, "--", path, check=False)
    names = set()
    for first, count in re.findall(r"^@@ -(\d+)(?:,(\d+))?", diff, re.MULTILINE):
        for line in range(max(1, int(first)), int(first) + max(1, int(count or 1))):
            around = [s for s in symbols if s.start < offsets[line] and offsets[line - 1] < s.end]
            names.update(f"{path}::{symbol.name}" for symbol in around[-1:])
    return sorted(names)


def case_of(source: Path, repo: str, commit: Commit, reports: bool) -> Case | None:
    message = TRAILER.sub("", commit.message).strip()
    subject, _, body = message.partition("\n")
    if len(subject.split()) < 4 or ROUTINE.search(subject) or not 0 < len(commit.paths) <= 10:
        return None
    if reports and not (len(body) >= 200 and FIX.search(message) and not body.strip().startswith("* ")):
        return None
    before = set(git(source, "ls-tree", "-rz", "--name-only", f"{commit.id}^", check=False).split("\0"))
    roles = {path: role_of(path, before) for path in commit.paths if not skip_reason(path)}
    files = [path for path, role in roles.items() if role == "source"]
    tests = [path for path, role in roles.items() if role == "test"] if files else []
    if not files and not reports:  # the task is about tests, docs or config
        files = [path for path in roles if not CHANGELOG.search(path)]
    if not 0 < len(files) <= MOST_FILES or not before.issuperset(files):
        return None
    return {
        "id": f"{repo}@{commit.id[:10]}",
        "repo": repo,
        "base_commit": git(source, "rev-parse", f"{commit.id}^").strip(),
        "task": message if reports else subject,
        "files": files,
        "symbols": [name for path in files for name in changed_symbols(source, commit.id, path)],
        "tests": tests,
    }


def derive(source: Path, repo: str, revision: str, reports: bool) -> Iterator[Case]:
    ids = ancestors(source, revision, 3000)
    for at in range(0, len(ids), 150):
        found = (
            case_of(source, repo, commit, reports) for commit in read_commits(source, ids[at : at + 150])
        )
        yield from filter(None, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", metavar="OWNER/NAME@COMMIT")
    parser.add_argument("--repos", type=Path, required=True, help="the folder of clones")
    parser.add_argument("--count", type=int, default=100, help="the newest cases to take from each")
    parser.add_argument("--reports", action="store_true")
    parser.add_argument("--work", type=Path, required=True, help="for repositories that borrow the clones")
    parser.add_argument("--sharing", type=int, default=1, help="how many cases are asked at one commit")
    options = parser.parse_args()
    for name in options.names:
        repo, _, revision = name.partition("@")
        cases = derive(borrow(options.repos, repo, options.work), repo, revision, options.reports)
        for case in sharing([*islice(cases, options.count)][::-1], options.sharing):
            print(json.dumps(case))


if __name__ == "__main__":
    main()
